"""A floating model and its actuators, as a base controller finds them when it is set up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from onorbit.base.block import Floats
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose
from onorbit.control.base.allocators.allocator import Allocator, no_allocator
from onorbit.control.base.allocators.cmgs import lay_out_cmgs, momentum_axes
from onorbit.control.base.allocators.wheels import lay_out_wheels
from onorbit.control.base.keys import BaseKeys
from onorbit.control.base.stack import make_stack, weigh
from onorbit.control.context import ControlContext
from onorbit.control.frame import TrackedFrame
from onorbit.model.description import SCOPE
from onorbit.parts.cmgs.cmgs import CmgRig
from onorbit.parts.thrusters.rig import ThrusterRig
from onorbit.parts.wheels.wheels import WheelRig
from onorbit.physics.hooks import Component

ACROSS = 0.01  # the least part of a unit vector that counts as lying along another


class ControlledCraft:
    def __init__(self, context: ControlContext, model: str, keys: BaseKeys) -> None:
        self._context, self._engine, self._model = context, context.parts.engine, model
        assembly = context.assembly(model)
        if not assembly.floats:
            raise KeyProblem(f"the base of '{model}' does not float", "Give the model `root: free`.")
        self.stack, self.weigh = make_stack(self._engine, assembly.root), weigh.address
        self.thrusters: ThrusterRig | None = self._rig("thrusters")
        self.wheels: WheelRig | None = self._rig("wheels")
        self.cmgs: CmgRig | None = self._rig("cmgs")
        self.uses_cmgs = self.cmgs is not None and keys.torque_from != "wheels"
        self.rotor_name = "CMGs" if self.uses_cmgs else "wheels"

    def frame_on_base(self, link: str | None, offset: Pose) -> TrackedFrame:
        name, groups = link or self._engine.mechanism.link_name(self.stack.base), self.stack.latches.rigid_groups
        frame = self._context.frame(name, self._model, offset)
        if frame.body <= 0 or groups[frame.body] != groups[self.stack.base]:
            mend = "Name a link or frame with no moving joint between it and the root link."
            raise KeyProblem(f"'{name}' is not fixed to the base of '{self._model}'", mend)
        return frame

    def turns_by_wheels(self, keys: BaseKeys, turn_count: int, prefers_wheels: bool) -> bool:
        """Decide where the torque about this many controlled axes comes from."""
        if not (self.wheels or self.cmgs or self.thrusters or keys.torque_from):
            raise KeyProblem(
                f"'{self._model}' has no wheels or thrusters, and no CMGs", "Give them in the model's entry."
            )
        if keys.torque_from == "wheels" and not self.wheels:
            raise KeyProblem(f"'{self._model}' has no wheels", "Give the model `wheels`.", ["torque_from"])
        if keys.torque_from == "cmgs" and not self.cmgs:
            raise KeyProblem(f"'{self._model}' has no CMGs", "Give the model `cmgs`.", ["torque_from"])
        if not (turn_count and (self.wheels or self.cmgs)) or keys.torque_from == "thrusters":
            if keys.unloading:
                raise KeyProblem("this controller turns no wheels", "Remove it.", ["unloading"])
            return False
        if keys.torque_from or not self.thrusters or keys.unloading:
            return True
        return prefers_wheels and bool(np.linalg.matrix_rank(self._rotor_axes()[0], ACROSS) >= turn_count)

    def wheel_capacity(self) -> float:
        """Return the momentum that the wheels can store about the weakest direction that they span, in N·m·s."""
        axes, each = self._rotor_axes()
        return float(np.linalg.svd(each[:, None] * axes, compute_uv=False)[np.linalg.matrix_rank(axes, ACROSS) - 1])

    def lay_out_rotors(self, keys: BaseKeys, period: float) -> tuple[Allocator, Allocator]:
        """Return the wheels or CMGs that it may turn by, and then the others."""
        wheels = lay_out_wheels(self.wheels, self.stack) if self.wheels else no_allocator(self.stack)
        cmgs = lay_out_cmgs(self.cmgs, self.stack, keys, period) if self.cmgs else no_allocator(self.stack)
        return (cmgs, wheels) if self.uses_cmgs else (wheels, cmgs)

    def axes_turned(self, own: TrackedFrame, controlled: Floats) -> NDArray[np.bool_]:
        """Tell which of the base's axes have a part in those axes of `own` that are controlled."""
        axes_world = self._rotation(own.body) @ Rotation.from_quat(own.pose[3:]).as_matrix()
        return np.asarray(np.abs(self._rotation(self.stack.base).T @ axes_world) @ controlled > ACROSS)

    def attach_before_actuators(self, component: Component) -> None:
        """So that a command acts in the step in which it is given."""
        wheels = self.wheels.law if self.wheels else self.cmgs.law if self.cmgs else None
        self._engine.attach(component, before=self.thrusters.commands if self.thrusters else wheels)

    def _rig(self, kind: str) -> Any:
        return getattr(self._context.parts.devices.get(f"{self._model}{SCOPE}{kind}"), "_rig", None)

    def _rotation(self, body: int) -> Floats:
        return np.asarray(self._engine.data.xmat[body].reshape(3, 3))

    def _rotor_axes(self) -> tuple[Floats, Floats]:
        """Return the directions in which momentum can be stored, in world, and how much in each."""
        if self.cmgs and self.uses_cmgs:
            return momentum_axes(self.cmgs, self._engine.data.xmat)
        assert self.wheels
        law, each = self.wheels.law, np.array([wheel.inertia * wheel.max_speed for wheel in self.wheels.parts])
        return np.array([self._rotation(law.bodies[row]) @ law.axes[row] for row in self.wheels.rows]), each
