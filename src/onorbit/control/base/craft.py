"""A floating model and its actuators, as a base controller finds them when it is set up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from onorbit.base.block import Floats
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose
from onorbit.control.base.keys import BaseKeys
from onorbit.control.base.stack import make_stack, weigh
from onorbit.control.context import ControlContext
from onorbit.control.frame import TrackedFrame
from onorbit.model.description import SCOPE
from onorbit.parts.thrusters.rig import ThrusterRig
from onorbit.parts.wheels.wheels import WheelRig
from onorbit.physics.hooks import Component

ACROSS = 0.01  # the least part of a unit vector that counts as lying along another


class ControlledCraft:
    def __init__(self, context: ControlContext, model: str) -> None:
        self._context, self._engine, self._model = context, context.parts.engine, model
        assembly = context.assembly(model)
        if not assembly.floats:
            raise KeyProblem(f"the base of '{model}' does not float", "Give the model `root: free`.")
        self.stack, self.weigh = make_stack(self._engine, assembly.root), weigh.address
        self.thrusters: ThrusterRig | None = self._rig("thrusters")
        self.wheels: WheelRig | None = self._rig("wheels")

    def frame_on_base(self, link: str | None, offset: Pose) -> TrackedFrame:
        name, groups = link or self._engine.mechanism.link_name(self.stack.base), self.stack.latches.rigid_groups
        frame = self._context.frame(name, self._model, offset)
        if frame.body <= 0 or groups[frame.body] != groups[self.stack.base]:
            mend = "Name a link or frame with no moving joint between it and the root link."
            raise KeyProblem(f"'{name}' is not fixed to the base of '{self._model}'", mend)
        return frame

    def turns_by_wheels(self, keys: BaseKeys, turn_count: int, prefers_wheels: bool) -> bool:
        """Decide where the torque about this many controlled axes comes from."""
        if not (self.wheels or self.thrusters or keys.torque_from):
            raise KeyProblem(f"'{self._model}' has no wheels or thrusters", "Give them in the model's entry.")
        if keys.torque_from == "wheels" and not self.wheels:
            raise KeyProblem(f"'{self._model}' has no wheels", "Give the model `wheels`.", ["torque_from"])
        if not (turn_count and self.wheels) or keys.torque_from == "thrusters":
            if keys.unloading:
                raise KeyProblem("this controller turns no wheels", "Remove it.", ["unloading"])
            return False
        if keys.torque_from or not self.thrusters or keys.unloading:
            return True
        return prefers_wheels and bool(np.linalg.matrix_rank(self._wheel_axes(), ACROSS) >= turn_count)

    def wheel_capacity(self) -> float:
        """Return the momentum that the wheels can store about the weakest direction that they span, in N·m·s."""
        assert self.wheels
        axes, each = self._wheel_axes(), np.array([wheel.inertia * wheel.max_speed for wheel in self.wheels.parts])
        return float(np.linalg.svd(each[:, None] * axes, compute_uv=False)[np.linalg.matrix_rank(axes, ACROSS) - 1])

    def axes_turned(self, own: TrackedFrame, controlled: Floats) -> NDArray[np.bool_]:
        """Tell which of the base's axes have a part in those axes of `own` that are controlled."""
        axes_world = self._rotation(own.body) @ Rotation.from_quat(own.pose[3:]).as_matrix()
        return np.asarray(np.abs(self._rotation(self.stack.base).T @ axes_world) @ controlled > ACROSS)

    def attach_before_actuators(self, component: Component) -> None:
        """So that a command acts in the step in which it is given."""
        wheels = self.wheels.law if self.wheels else None
        self._engine.attach(component, before=self.thrusters.commands if self.thrusters else wheels)

    def _rig(self, kind: str) -> Any:
        return getattr(self._context.parts.devices.get(f"{self._model}{SCOPE}{kind}"), "_rig", None)

    def _rotation(self, body: int) -> Floats:
        return np.asarray(self._engine.data.xmat[body].reshape(3, 3))

    def _wheel_axes(self) -> Floats:
        assert self.wheels
        law = self.wheels.law
        return np.array([self._rotation(law.bodies[row]) @ law.axes[row] for row in self.wheels.rows])
