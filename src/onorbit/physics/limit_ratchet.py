"""Eases in the joints that start outside their limits, which would otherwise throw them back at speed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Discrete, FloatRows, IntRows
from onorbit.base.kernel import Callback
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import AFTER_STEP, PLAN, Scene


class LimitRatchet(Component):
    """Each limit starts where its joint is, and follows the joint back to its true place."""

    _saved_as = "limit ratchet"

    ranges: Discrete[FloatRows]
    joints: IntRows  # (MuJoCo joint, position index)
    true_ranges: FloatRows
    model_ranges: FloatRows

    def hooks(self) -> Sequence[Hook]:
        return [Hook(AFTER_STEP, _tighten), Hook(PLAN, expect_nothing)]


def ratchet_limits(mechanism: Mechanism, position: NDArray[np.float64]) -> LimitRatchet | None:
    model = mechanism.model
    start, ranges = position[model.jnt_qposadr], model.jnt_range
    outside = np.flatnonzero(model.jnt_limited & ((start < ranges[:, 0]) | (start > ranges[:, 1])))
    if not outside.size:
        return None
    true_ranges = ranges[outside]
    ranges[outside, 0] = np.minimum(true_ranges[:, 0], start[outside])
    ranges[outside, 1] = np.maximum(true_ranges[:, 1], start[outside])
    joints = np.column_stack([outside, model.jnt_qposadr[outside]])
    return LimitRatchet(ranges=ranges[outside], joints=joints, true_ranges=true_ranges, model_ranges=ranges)


@Callback
def _tighten(scene: Scene, ratchet: LimitRatchet) -> None:
    for row in range(len(ratchet.joints)):
        joint, position = ratchet.joints[row, 0], scene.state[ratchet.joints[row, 1]]
        lower = min(ratchet.true_ranges[row, 0], max(ratchet.ranges[row, 0], position))
        upper = max(ratchet.true_ranges[row, 1], min(ratchet.ranges[row, 1], position))
        ratchet.ranges[row, 0] = ratchet.model_ranges[joint, 0] = lower
        ratchet.ranges[row, 1] = ratchet.model_ranges[joint, 1] = upper
