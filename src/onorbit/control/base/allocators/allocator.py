"""What a control law sees of thrusters or wheels. Wrenches are in the base's axes, about the stack's centre."""

import math
from typing import Any

import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec
from onorbit.control.base.stack import Stack
from onorbit.control.motion import unit

FORCE, TORQUE = 0, 3
SHORT = 1e-3  # of a torque: less than this is not missed


class Allocator(Block):
    """`survey` and `drive` are the addresses of callbacks, or 0 where the craft has no such actuators."""

    reach_along: Discrete[Floats]  # the most that it can give along each of the six axes
    reach_against: Discrete[Floats]
    stack: Stack
    survey: int = 0  # brings it up to date with the stack
    drive: int = 0  # commands `wrench`, and leaves there what it will give of it
    wrench: Floats
    slack: Floats  # the torque about each axis that another allocator can take up for it
    falls_short: bool = False

    def let_go(self) -> None:
        """Command nothing, and forget all that went before."""

    def directions_out_of_reach(self, half: int) -> list[str]:
        """Name each axis of force or torque that it lacks in one sense or in both, as in "-x" and "±z"."""
        lacks = np.array([self.reach_along, self.reach_against])[:, half : half + 3] == 0.0
        signs = {(True, False): "+", (False, True): "-", (True, True): "±"}
        return [
            signs[tuple(senses)] + axis for axis, senses in zip("xyz", lacks.T.tolist(), strict=True) if any(senses)
        ]


def idle_fields(stack: Stack) -> dict[str, Any]:
    """Those that every allocator has, as they are at first."""
    along, against, wrench = np.zeros((3, 6))
    return {"reach_along": along, "reach_against": against, "stack": stack, "wrench": wrench, "slack": np.zeros(3)}


def no_allocator(stack: Stack) -> Allocator:
    return Allocator(**idle_fields(stack))


@inlined
def _part(vector: Vec, axis: int) -> float:
    return vector.x if axis == 0 else vector.y if axis == 1 else vector.z


@routine
def least_reach(allocator: Allocator, row: int) -> float:
    """Along or against an axis, whichever is less and is not zero. Infinite for an axis that it cannot act on."""
    along, against = allocator.reach_along[row], allocator.reach_against[row]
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
        reach = allocator.reach_against[half + axis] if wanted < 0.0 else allocator.reach_along[half + axis]
        if 0.0 < reach < abs(wanted):
            share = min(share, reach / abs(wanted))
    return share
