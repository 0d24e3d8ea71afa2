"""The `rate_damping` controller: torque = −k·(H − I·ω_frame), as far as the actuators reach.

H is a blend of two momenta that agree while the stack is rigid. One is the stack's true momentum, whose rate is just
the torque, so no give in an arm can upset its loop. The other is I·ω of the base, which also calms a load that sways
on the arm. It gets as much weight as the base alone can bear.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from onorbit.base.kernel import Callback, call, kernel, routine
from onorbit.base.vec import Vec, norm, times
from onorbit.control.base import actuation as a
from onorbit.control.base.actuation import act, gain, survey_actuators
from onorbit.control.base.allocators.allocator import TORQUE
from onorbit.control.base.base_controller import BaseController
from onorbit.control.base.feedback import base_spin_share
from onorbit.control.base.keys import RateDampingKeys
from onorbit.control.base.notch import notched
from onorbit.control.base.stack import angular_momentum, base_spin, holds, in_base
from onorbit.control.context import ControlContext, below
from onorbit.control.frame import TrackedFrame, locate_frame
from onorbit.control.values import AXES
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.hooks import Hook
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import TICK, Scene

BANDWIDTH = 0.5  # 1/s, by default


@dataclass(frozen=True)
class DampingStatus:
    time: float
    active: float  # 1 or 0
    force: float  # N, in the controller's last run, as are the next two
    torque: float  # N·m
    saturated: float  # 1 while the actuators give less than is wanted
    spin_error: float  # rad/s, of the base against the frame
    momentum: float  # N·m·s that are still to be taken out


class Damper(a.BaseLaw):
    frame: TrackedFrame

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _damp, self.period)]


class DamperProbe(Probe):
    law: Damper

    @property
    def measure(self) -> Callback:
        return _measure


class RateDamping(BaseController):
    _section = RateDampingKeys
    _changeable = ("active", "gains")

    def __init__(self, name: str, keys: RateDampingKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context, controlled=AXES[3:], prefers_wheels=False)
        with below("frame"):
            frame = context.frame(keys.frame, self._model)
        self._law = law = Damper(period=self._period, actuation=self._actuation, frame=frame)
        self._attach(law)
        make_probe = partial(DamperProbe, width=6, law=law)
        self.outputs = {"status": LoopOutput(context.parts.clock, None, make_probe, _as_status)}

    @property
    def gains(self) -> dict[str, float]:
        """Those in use now, by their keys."""
        return {"bandwidth": _bandwidth(self._actuation), "max_torque": self._actuation.gains.item(a.CAP + 1)}


def _as_status(time: Any, rows: Any) -> DampingStatus:
    return DampingStatus(time, *rows.T)


@kernel
def _bandwidth(actuation: a.Actuation) -> float:
    k = gain(actuation, a.BANDWIDTH, TORQUE)
    return min(BANDWIDTH, a.DEFAULT_PHASE / actuation.delay, actuation.avoidance.ceilings[1]) if math.isnan(k) else k


@routine
def _excess(scene: Scene, law: Damper) -> tuple[Vec, Vec]:
    """Return the base's spin and the stack's momentum, beyond those of turning with the frame."""
    stack = law.actuation.stack
    wanted = (
        Vec(0, 0, 0) if holds(stack, law.frame.body) else in_base(scene, stack, locate_frame(scene, law.frame).spin)
    )
    return base_spin(scene, stack) - wanted, angular_momentum(scene, stack) - times(stack.inertia, wanted)


@Callback
def _damp(scene: Scene, law: Damper) -> None:
    actuation, stack, k = law.actuation, law.actuation.stack, _bandwidth(law.actuation)
    if not law.active:
        return
    survey_actuators(scene, actuation)
    spin, momentum = _excess(scene, law)
    share = base_spin_share(actuation, k)
    torque = (-k * share) * times(stack.inertia, spin) - (k * (1.0 - share)) * momentum
    act(scene, law, Vec(0, 0, 0), notched(actuation.avoidance.notches, TORQUE, torque), True)


@Callback
def _measure(scene: Scene, probe: DamperProbe) -> None:
    row, law = probe.rows[next_row(scene, probe)], probe.law
    call(law.actuation.weigh, scene, law.actuation.stack)
    spin, momentum = _excess(scene, law)
    row[0], row[1], row[2], row[3] = law.active, law.force, law.torque, law.saturated
    row[4], row[5] = norm(spin), norm(momentum)
