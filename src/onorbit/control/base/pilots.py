"""The `attitude` and `flight` controllers: the base follows a target's orientation, or its whole pose."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from onorbit.base.keys import KeyProblem
from onorbit.base.pose import IDENTITY, Pose
from onorbit.base.stateful import Saved, saved
from onorbit.control.base import pilot_law
from onorbit.control.base.actuation import weigh_stack
from onorbit.control.base.allocators.allocator import FORCE, TORQUE
from onorbit.control.base.base_controller import GAINS, BaseController
from onorbit.control.base.feedback import INTEGRAL_SHARE, bandwidth_of
from onorbit.control.base.gravity_feed_forward import make_gravity_feed_forward
from onorbit.control.base.keys import AttitudeGainKeys, AttitudeKeys, FacingKeys, FlightGainKeys, FlightKeys, PilotKeys
from onorbit.control.base.pace import Pace, choose_limits
from onorbit.control.context import ControlContext, below
from onorbit.control.frame import room_for_frame
from onorbit.control.guidance.course import is_streamed
from onorbit.control.guidance.target import Target
from onorbit.control.guidance.watch import make_target_watch
from onorbit.control.status import Status, status_output
from onorbit.control.values import Axis
from onorbit.parts.commands import Change, in_turn

FAR_DISTANCE = 1.0  # m: a craft that stays farther from its reference has lost it


@dataclass(frozen=True)
class PilotStatus(Status):
    """These four are of the controller's last run."""

    force: float  # N
    torque: float  # N·m
    saturated: float  # 1 while the actuators give less than is wanted
    facing_error: float  # rad


class PilotController(BaseController):
    _changeable: ClassVar[tuple[str, ...]] = ("active", "gains", "facing", "target")
    _status: ClassVar[type[PilotStatus]] = PilotStatus
    _saved = saved(faced="_law.faced")
    _law: pilot_law.Pilot
    _gain_keys: type[AttitudeGainKeys]

    def __init__(self, name: str, keys: PilotKeys, context: ControlContext) -> None:
        point = Pose(keys.point) if isinstance(keys, FlightKeys) else IDENTITY
        super().__init__(name, keys, context, controlled=self._axes(keys), link=keys.link, point=point)
        self._targets[""] = target = Target(
            context,
            name,
            self._own,
            self._period,
            model=self._model,
            controlled=self._controlled,
            shaper=self._actuation.avoidance.shaper,
        )
        self._law = self._make_law(
            integrals=np.zeros(6),
            fed_momentum=np.zeros(6),
            period=self._period,
            actuation=self._actuation,
            guidance=target.guidance,
            controlled=self._controlled,
            feeds_joints=keys.feed_forward,
            gravity=make_gravity_feed_forward(context.parts),
            faced=self._own,
            facing_axis=np.zeros(3),
            added_wrench=np.zeros(6),
        )
        pace = Pace(
            actuation=self._actuation,
            guidance=target.guidance,
            pushes=bool(self._controlled[:3].any()),
            turns=bool(self._controlled[3:].any()),
            wheel_capacity=self._craft.wheel_capacity() if self._actuation.by_wheels else math.inf,
        )
        choose_limits(context.parts.engine.scene, pace)  # so that the status can tell the time left from the start
        self._attach(pace, target.guidance, self._law, make_target_watch(f"'{name}'", target.guidance, FAR_DISTANCE))
        self.outputs = {"status": status_output(context.parts.clock, self._law, [target], self._status)}

    def _axes(self, keys: Any) -> tuple[Axis, ...]:
        """Those along and about which it needs actuators."""
        return tuple(keys.controlled)

    def _make_law(self, **fields: Any) -> pilot_law.Pilot:
        return pilot_law.Pilot(**fields)

    @property
    def gains(self) -> dict[str, float]:
        """Those in use now, by their keys. The default `integral` is the attitude's, unless only position is held."""
        actuation = self._actuation
        weigh_stack(self._context.parts.engine.scene, actuation)
        gains = dict(zip(GAINS, actuation.gains.tolist(), strict=True))
        gains["position_bandwidth"], gains["bandwidth"] = (bandwidth_of(actuation, half) for half in (FORCE, TORQUE))
        if math.isnan(gains["integral"]):
            gains["integral"] = (
                INTEGRAL_SHARE * gains["bandwidth" if self._controlled[3:].any() else "position_bandwidth"]
            )
        return {key: gains[key] for key in self._gain_keys.model_fields}

    def _make_room(self, state: Saved) -> None:
        self._law.faced = room_for_frame(state["faced"], self._context.estimates, self._context.parts.engine)

    def _prepare_key(self, key: str, value: Any) -> Change:
        if key == "facing":
            return self._prepare_facing(value)
        change = super()._prepare_key(key, value)
        return in_turn(change, self._tune_for_target) if key == "target" else change

    def _tune_for_target(self) -> None:
        """The shaper may change only where a new approach begins. A stream is not worth the time."""
        if self._tunes and not is_streamed(self._law.guidance.progress, self._context.parts.engine.scene.time):
            self._tune()

    def _prepare_facing(self, keys: FacingKeys | Literal[False]) -> Change:
        law, target, frame = self._law, self._targets[""], self._own
        if keys:
            if not law.controlled[3:].any():
                raise KeyProblem("this controller does not turn the base", "Add rx, ry and rz to `controlled`.")
            with below("frame"):
                frame = self._context.frame(keys.frame, self._model)

        def apply() -> None:
            if law.facing_axis.any() and not keys:
                target.switch(self.active)  # its reference attitude was left behind
            law.faced, law.facing_axis[:] = frame, keys.axis if keys else 0.0
            target.guidance.controlled[3:] = 0.0 if keys else law.controlled[3:]
            self._forget_facing_error()

        return apply

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._forget_facing_error()

    def _forget_facing_error(self) -> None:
        self._law.facing_error = math.inf if self._law.facing_axis.any() else 0.0


class Attitude(PilotController):
    _section, _gain_keys = AttitudeKeys, AttitudeGainKeys


class Flight(PilotController):
    _section, _gain_keys = FlightKeys, FlightGainKeys
