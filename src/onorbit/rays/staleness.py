"""When a group of parts must be cast again: once the area that can have passed between light and shade matters.

That area is summed step by step, as each part's width times its movement across the stream. Movement is measured
from the group's anchor, its largest part, so a craft that drifts as a whole costs nothing.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, dot, load, norm, store
from onorbit.rays.exposure import Exposure
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, enclose, find_ahead

TOLERANCE = 0.01  # of a group's struck area

# A group's memory: the last direction of the source, the area swept since the cast, the area that the cast
# found (0 before the first), and a checksum of the other groups' parts that were upstream.
SOURCE, SWEPT, AREA, STRANGERS, GROUP_SIZE = 0, 3, 4, 5, 6
# A part's movement in the last step: its middle's, and the angle it turned.
SHIFT, TURN, MOVEMENT_SIZE = 0, 3, 4


class Groups(Block):
    """Runs of parts that are cast together, along one direction."""

    exposure: Exposure
    first_part: Ints  # of each group, and one past the last
    anchor: Ints
    movement: FloatRows  # scratch, per part

    def __init__(self, exposure: Exposure, sizes: list[int]) -> None:
        first_part = np.cumsum([0, *sizes])
        anchor = first_part[:-1] + [areas.argmax() for areas in np.split(exposure.surface_area, first_part[1:-1])]
        movement = np.zeros((first_part[-1], MOVEMENT_SIZE))
        super().__init__(exposure=exposure, first_part=first_part, anchor=anchor, movement=movement)


@routine
def track(groups: Groups, last_poses: Floats) -> None:
    """Find how the placed parts have moved from `last_poses`, and bring those up to date."""
    geometry = groups.exposure.geometry
    for part in range(geometry.body.size):
        pose, at, squares = geometry.pose[part], part * POSE_SIZE, 0.0
        for i in range(ORIGIN):
            squares += (pose[i] - last_poses[at + i]) * (pose[i] - last_poses[at + i])
        store(groups.movement[part], SHIFT, load(pose, ORIGIN) - load(last_poses, at + ORIGIN))
        groups.movement[part, TURN] = math.sqrt(squares / 2)
        for i in range(POSE_SIZE):
            last_poses[at + i] = pose[i]
    if groups.anchor.size > 1:
        enclose(geometry)


@routine
def is_stale(groups: Groups, group: int, source: Vec, memory: Floats) -> bool:
    """Add the last step to a group's `memory`. The caller resets `SWEPT` and sets `AREA` when it casts."""
    exposure, movement = groups.exposure, groups.movement
    geometry, anchor, first, stop = (
        exposure.geometry,
        groups.anchor[group],
        groups.first_part[group],
        groups.first_part[group + 1],
    )
    centre, swing = load(geometry.pose[anchor], ORIGIN), source - load(memory, SOURCE)
    swung, swept, furthest, extent = norm(swing), 0.0, 0.0, 0.0
    for part in range(first, stop):
        radius, turn = geometry.radius[part], movement[part, TURN] + swung
        swept += exposure.surface_area[part] * turn
        extent = max(extent, norm(load(geometry.pose[part], ORIGIN) - centre) + radius)
        if part != anchor:
            moved = _slide(groups, part, anchor, source, swing) + radius * turn
            swept, furthest = swept + 2.0 * radius * moved, max(furthest, moved)
    # A small link counts for little area, but its own load is reported too.
    swept = max(swept, furthest * math.sqrt(memory[AREA]))

    strangers, found = 0.0, exposure.shadows.neighbours
    for index in range(find_ahead(geometry, centre, extent, source, found) if groups.anchor.size > 1 else 0):
        part = found[index]
        if not first <= part < stop:
            radius = geometry.radius[part]
            moved = _slide(groups, part, anchor, source, swing) + radius * (movement[part, TURN] + swung)
            swept += 2.0 * min(radius, extent) * moved
            strangers += math.sqrt(part + 2.0)
    store(memory, SOURCE, source)
    memory[SWEPT] += swept if strangers == memory[STRANGERS] else math.inf
    memory[STRANGERS] = strangers
    return not memory[SWEPT] < TOLERANCE * memory[AREA]


@inlined
def _slide(groups: Groups, part: int, anchor: int, source: Vec, swing: Vec) -> float:
    """How far a part's middle moved against the anchor's, as seen from the source."""
    pose = groups.exposure.geometry.pose
    depth = dot(load(pose[part], ORIGIN) - load(pose[anchor], ORIGIN), source)
    shift = load(groups.movement[part], SHIFT) - load(groups.movement[anchor], SHIFT) - depth * swing
    return norm(shift - dot(shift, source) * source)
