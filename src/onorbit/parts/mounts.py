"""Finds the MuJoCo body that carries each actuator, and groups actuators by body."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import Block, Ints
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.pose import Pose, Vector, as_unit_quaternion
from onorbit.parts.kind import Craft, DeviceContext


class OnLink(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def link(self) -> str: ...
    @property
    def pose(self) -> Pose: ...
    @property
    def where(self) -> Location: ...


Part = TypeVar("Part", bound=OnLink, covariant=True)


@dataclass(frozen=True)
class Mounted(Generic[Part]):
    part: Part  # as it was declared
    body: int


class Carriers(Block):
    """The bodies that carry actuators of one kind. Number c carries the rows `members[starts[c] : starts[c + 1]]`."""

    bodies: Ints
    starts: Ints
    members: Ints


def carriers_of(mounted: Sequence[Mounted[OnLink]]) -> Carriers:
    bodies, counts = np.unique(bodies_of(mounted), return_counts=True)
    members = np.argsort(bodies_of(mounted), kind="stable")
    return Carriers(bodies=bodies, starts=np.append(0, np.cumsum(counts)), members=members)


def bodies_of(mounted: Sequence[Mounted[OnLink]]) -> NDArray[np.int64]:
    return np.array([each.body for each in mounted], np.int64)


def mount(
    groups: Iterable[Sequence[Part]], context: DeviceContext
) -> tuple[list[Mounted[Part]], list[tuple[Craft, range]]]:
    """Given each craft's parts, return them all with their bodies, and the rows of each craft that has any."""
    mounted: list[Mounted[Part]] = []
    spans = []
    for craft, parts in zip(context.crafts, groups, strict=True):
        if parts:
            spans.append((craft, range(len(mounted), len(mounted) + len(parts))))
        for part in parts:
            links, scoped = context.mechanism.links, craft.placement.scoped
            link = links.get(scoped(part.link)) or links.get(scoped(part.link.removeprefix(scoped(""))))
            if link is None:
                mend = list_choices(part.link, (each.name for each in craft.placement.description.links))
                raise InputError(f"'{part.name}' is on '{part.link}', which is no link of its model", part.where, mend)
            mounted.append(Mounted(part, context.mechanism.section_at(link.link.name, part.pose.position).body))
    return mounted, spans


def pointing(position: Vector, direction: Vector) -> Pose:
    """Return a pose whose x axis is along `direction`."""
    x, y, z = np.divide(direction, np.linalg.norm(direction))
    # The shortest turn from x or, where that is ill-conditioned, a half turn about z and the shortest from −x.
    return Pose(position, as_unit_quaternion((0, -z, y, 1 + x) if x >= 0 else (z, 0, 1 - x, y)))


def axis_of(pose: Pose) -> Vector:
    return pose.rotate((1.0, 0.0, 0.0))


def table(rows: ArrayLike, width: int) -> Array:
    """Return an (n, width) array, even of no rows."""
    return np.array(rows, float).reshape(-1, width)
