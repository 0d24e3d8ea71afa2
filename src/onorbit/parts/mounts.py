"""Where actuators sit on MuJoCo's bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import Block, Ints
from onorbit.base.pose import Pose, Vector

Part = TypeVar("Part", covariant=True)


@dataclass(frozen=True)
class Mounted(Generic[Part]):
    part: Part  # as it was declared
    body: int


class Carriers(Block):
    """The bodies that carry actuators of one kind. Number c carries the rows `members[starts[c] : starts[c + 1]]`."""

    bodies: Ints
    starts: Ints
    members: Ints


def carriers_of(mounted: Sequence[Mounted[object]]) -> Carriers:
    bodies, counts = np.unique(bodies_of(mounted), return_counts=True)
    members = np.argsort(bodies_of(mounted), kind="stable")
    return Carriers(bodies=bodies, starts=np.append(0, np.cumsum(counts)), members=members)


def bodies_of(mounted: Sequence[Mounted[object]]) -> NDArray[np.int64]:
    return np.array([each.body for each in mounted], np.int64)


def axis_of(pose: Pose) -> Vector:
    return pose.rotate((1.0, 0.0, 0.0))


def table(rows: ArrayLike, width: int) -> Array:
    """Return an (n, width) array, even of no rows."""
    return np.array(rows, float).reshape(-1, width)
