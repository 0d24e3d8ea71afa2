"""The `attitude` and `flight` controllers: the base follows a target's orientation, or its whole pose."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from onorbit.base.pose import Pose, Vector
from onorbit.base.section import KeyProblem
from onorbit.control.standard.arm.keys import AXES
from onorbit.control.standard.base import pilot_law
from onorbit.control.standard.base.actuation import measure_strengths
from onorbit.control.standard.base.base_controller import BaseController
from onorbit.control.standard.base.keys import AttitudeKeys, FacingKeys, FlightKeys
from onorbit.control.standard.context import ControlContext, below
from onorbit.control.standard.controller import Change
from onorbit.control.standard.frame import Frame
from onorbit.control.standard.status import Status, status_output
from onorbit.control.standard.target import Limits, Target
from onorbit.control.standard.target_keys import LARGEST
from onorbit.forces.gravity import make_gravity
from onorbit.physics.hooks import Load

APPROACH_SHARE = 0.3  # of its strength, for an approach: the rest is left to feedback and to what is fed forward
RAMP_ANGLE = 0.15  # rad, over which a slew gathers its speed
MOMENTUM_SHARE = 0.5  # of what the smallest wheel can store, for a slew


@dataclass(frozen=True)
class PilotStatus(Status):
    """These four are of the controller's last run."""

    force: float  # N
    torque: float  # N·m
    saturated: float  # 1 while the actuators give less than is wanted
    facing_error: float  # rad


class _Pilot(BaseController):
    changeable: ClassVar[tuple[str, ...]] = ("active", "gains", "facing", "target")
    _law: pilot_law.Pilot

    def __init__(self, name: str, keys: AttitudeKeys | FlightKeys, context: ControlContext) -> None:
        controlled = np.array([axis in keys.controlled for axis in AXES], float)
        super().__init__(name, keys, context, pushes=bool(controlled[:3].any()), turns=bool(controlled[3:].any()))
        parts, own = context.parts, self._own_frame(keys.link, getattr(keys, "point", (0.0, 0.0, 0.0)))
        limits = self._limits()
        if not controlled[:3].any():  # an approach that nothing follows should take no time
            limits = replace(limits, speed=LARGEST, acceleration=LARGEST)
        if not controlled[3:].any():
            limits = replace(limits, turn_rate=LARGEST, turn_acceleration=LARGEST)
        target = self.targets[""] = Target(context, name, own, self.period, model=self.model, limits=limits)
        target.guidance.controlled[:] = controlled
        gravity = make_gravity(parts)
        if gravity:
            gravity.wrenches = np.zeros((parts.mechanism.model.nbody, 6))
        self._law = pilot_law.Pilot(
            held=np.zeros(pilot_law.HELD_SIZE),
            period=self.period,
            actuation=self._actuation,
            guidance=target.guidance,
            controlled=controlled,
            feeds_joints=keys.feed_forward,
            gravity=gravity or Load(),
            pull=gravity.hooks()[0].function.address if gravity else 0,
            faced=own,
            facing_axis=np.zeros(3),
        )
        parts.engine.detach(target.guidance)
        self._attach(target.guidance, self._law)
        self.outputs = {"status": status_output(parts.clock, self._law, [target], PilotStatus)}

    def _own_frame(self, link: str | None, point: Vector) -> Frame:
        stack = self._actuation.stack
        with below("link"):
            name = link or self._context.parts.mechanism.link_name(stack.base)
            frame = self._context.frame(name, self.model, Pose(point))
            if frame.body <= 0 or stack.rigid_groups[frame.body] != stack.rigid_groups[stack.base]:
                mend = "Name a link or frame with no moving joint between it and the root link."
                raise KeyProblem(f"'{name}' is not fixed to the base of '{self.model}'", mend)
        return frame

    def _limits(self) -> Limits:
        """Those that the actuators can keep to, for a target that gives none."""
        usual, (linear, angular) = Limits(), measure_strengths(self._context.parts.engine.scene, self._actuation)
        turn_acceleration = min(APPROACH_SHARE * angular or math.inf, usual.turn_acceleration)
        turn_rate = min(math.sqrt(2 * RAMP_ANGLE * turn_acceleration), usual.turn_rate)
        if self._wheels:
            capacity = min(wheel.inertia * wheel.max_speed for wheel in self._wheels.declared)
            turn_rate = min(turn_rate, MOMENTUM_SHARE * capacity / self._actuation.stack.inertia.max() or math.inf)
        acceleration = min(APPROACH_SHARE * linear or math.inf, usual.acceleration)
        return Limits(usual.speed, acceleration, turn_rate, turn_acceleration)

    def _prepare_key(self, key: str, value: Any) -> Change:
        return self._prepare_facing(value) if key == "facing" else super()._prepare_key(key, value)

    def _prepare_facing(self, keys: FacingKeys | Literal[False]) -> Change:
        law, target, frame, axis = self._law, self.targets[""], self._law.faced, np.zeros(3)
        if keys:
            if not law.controlled[3:].any():
                raise KeyProblem("this controller does not turn the base", "Add rx, ry and rz to `controlled`.")
            with below("frame"):
                frame, axis = self._context.frame(keys.frame, self.model), np.divide(keys.axis, math.hypot(*keys.axis))

        def apply() -> None:
            if law.facing_axis.any() and not keys:
                target.switch(self.active)  # its reference attitude was left behind
            law.faced, law.facing_axis[:] = frame, axis
            target.guidance.controlled[3:] = 0.0 if keys else law.controlled[3:]
            self._forget_facing_error()

        return apply

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._forget_facing_error()

    def _forget_facing_error(self) -> None:
        self._law.held[pilot_law.FACING_ERROR] = math.inf if self._law.facing_axis.any() else 0.0


class Attitude(_Pilot):
    Keys: ClassVar[type[AttitudeKeys]] = AttitudeKeys


class Flight(_Pilot):
    Keys: ClassVar[type[FlightKeys]] = FlightKeys
