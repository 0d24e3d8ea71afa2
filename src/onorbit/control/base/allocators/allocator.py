"""What a control law sees of thrusters or wheels. Wrenches are in the base's axes, about the stack's centre."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec
from onorbit.control.base.stack import Stack
from onorbit.control.motion import unit
from onorbit.physics.hooks import Component, Hook

FORCE, TORQUE = 0, 3
# `held` begins with the most that it can give along each of the six axes, and then against each.
AGAINST, REACH_SIZE = 6, 12

SHORT = 1e-3  # of a torque: less than this is not missed


class Allocator(Component):
    """`survey` and `drive` are the addresses of callbacks, or 0 where the craft has no such actuators."""

    stack: Stack
    survey: int = 0  # brings it up to date with the stack
    drive: int = 0  # commands `wrench`, and leaves there what it will give of it
    wrench: Floats
    slack: Floats  # the torque about each axis that another allocator can take up for it
    falls_short: bool = False

    def hooks(self) -> Sequence[Hook]:
        return ()

    def let_go(self) -> None:
        """Command nothing, and forget all that went before."""

    def directions_out_of_reach(self, half: int) -> list[str]:
        """Name each axis of force or torque that it lacks in one sense or in both, as in "-x" and "±z"."""
        lacks = self.held[:REACH_SIZE].reshape(2, 6)[:, half : half + 3] == 0.0
        signs = {(True, False): "+", (False, True): "-", (True, True): "±"}
        return [
            signs[tuple(senses)] + axis for axis, senses in zip("xyz", lacks.T.tolist(), strict=True) if any(senses)
        ]


def no_allocator(stack: Stack) -> Allocator:
    return Allocator(held=np.zeros(REACH_SIZE), stack=stack, wrench=np.zeros(6), slack=np.zeros(3))


@inlined
def _part(vector: Vec, axis: int) -> float:
    return vector.x if axis == 0 else vector.y if axis == 1 else vector.z


@routine
def least_reach(allocator: Allocator, row: int) -> float:
    """Along or against an axis, whichever is less and is not zero. Infinite for an axis that it cannot act on."""
    along, against = allocator.held[row], allocator.held[AGAINST + row]
    return min(along if along > 0.0 else math.inf, against if against > 0.0 else math.inf)


@routine
def reachable(allocator: Allocator, half: int, vector: Vec) -> Vec:
    """Drop the parts along the axes that it cannot act on."""
    kept = Vec(0, 0, 0)
    for axis in range(3):
        if least_reach(allocator, half + axis) < math.inf:
            kept += _part(vector, axis) * unit(axis)
    return kept


@routine
def share_in_reach(allocator: Allocator, half: int, vector: Vec) -> float:
    """Return the factor, up to 1, that brings a force or torque within reach along each axis."""
    share = 1.0
    for axis in range(3):
        wanted = _part(vector, axis)
        reach = allocator.held[half + axis + (AGAINST if wanted < 0.0 else 0)]
        if 0.0 < reach < abs(wanted):
            share = min(share, reach / abs(wanted))
    return share
