"""When a group of parts must be cast again: once the area that can have passed between light and shade matters.

That area is summed step by step, as each part's width times its movement across the stream. Movement is measured
in the frame of the group's anchor, its largest part, so a craft that keeps its attitude to the stream costs nothing.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.rays.exposure import Exposure
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, box_reach, find_ahead

TOLERANCE = 0.01  # of a group's struck area

# A group's memory: the last direction of the source, the area swept since the cast, the area that the cast
# found (0 before the first), a checksum of the other groups' parts that were upstream, and what the last step swept.
SOURCE, SWEPT, AREA, STRANGERS, LAST_SWEPT, GROUP_SIZE = 0, 3, 4, 5, 6, 7
# A part's movement in the last step: its middle's, and its turn as a vector.
SHIFT, TURN, MOVEMENT_SIZE = 0, 3, 6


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
        track_part(geometry.pose[part], last_poses[part * POSE_SIZE :], groups.movement[part])


@inlined
def track_part(pose: Floats, last: Floats, movement: Floats) -> None:
    turn, trace = Vec(0, 0, 0), 0.0
    for at in range(0, ORIGIN, 3):
        turn, trace = turn + cross(load(last, at), load(pose, at)), trace + dot(load(last, at), load(pose, at))
    store(movement, SHIFT, load(pose, ORIGIN) - load(last, ORIGIN))
    # That sum is twice the sine of the turn, which past a right angle would shrink again.
    store(movement, TURN, 0.5 * turn if trace > 1.0 else Vec(1, 1, 1))
    for at in range(0, POSE_SIZE, 3):
        store(last, at, load(pose, at))


@routine
def is_stale(groups: Groups, group: int, source: Vec, memory: Floats) -> bool:
    """Add the last step to a group's `memory`. The caller resets `SWEPT` and sets `AREA` when it casts.

    Where there are several groups, `enclose` must have been called.
    """
    geometry, anchor, found = groups.exposure.geometry, groups.anchor[group], groups.exposure.shadows.neighbours
    first, stop = groups.first_part[group], groups.first_part[group + 1]
    centre, anchor_turn = load(geometry.pose[anchor], ORIGIN), load(groups.movement[anchor], TURN)
    swing = source - load(memory, SOURCE) - cross(anchor_turn, source)
    swung, swept, furthest, extent = norm(swing), 0.0, 0.0, 0.0
    for part in range(first, stop):
        moved, turned, distance = _movement(groups, part, anchor, source, swing, swung)
        moved, radius = moved * (part != anchor), geometry.radius[part]
        swept += groups.exposure.surface_area[part] * turned + 2.0 * radius * moved
        furthest, extent = max(furthest, moved), max(extent, distance + radius)
    # A small link counts for little area, but its own load is reported too.
    swept = max(swept, furthest * math.sqrt(memory[AREA]))

    strangers, by_strangers, fastest = 0.0, 0.0, 0.0
    for index in range(find_ahead(geometry, centre, extent, source, found) if groups.anchor.size > 1 else 0):
        part = found[index]
        if not first <= part < stop:
            moved = _movement(groups, part, anchor, source, swing, swung)[0]
            by_strangers += 2.0 * min(geometry.radius[part], extent) * moved
            strangers, fastest = strangers + math.sqrt(part + 2.0), max(fastest, moved)
    swept += min(by_strangers, 2.0 * extent * fastest)  # shadows that lie on each other move as one
    store(memory, SOURCE, source)
    memory[SWEPT] += swept if strangers == memory[STRANGERS] else math.inf
    memory[STRANGERS], memory[LAST_SWEPT] = strangers, swept
    return not memory[SWEPT] < TOLERANCE * memory[AREA]


@inlined
def _movement(
    groups: Groups, part: int, anchor: int, source: Vec, swing: Vec, swung: float
) -> tuple[float, float, float]:
    """Return the most that a part's points slid across the stream, its turn against it, and its distance.

    All are taken from the anchor's frame, in which the source has moved by `swing`, of length `swung`.
    """
    geometry, own, anchors = groups.exposure.geometry, groups.movement[part], groups.movement[anchor]
    pose = geometry.pose[part]
    offset, turn = load(pose, ORIGIN) - load(geometry.pose[anchor], ORIGIN), norm(load(own, TURN) - load(anchors, TURN))
    shift = load(own, SHIFT) - load(anchors, SHIFT) - cross(load(anchors, TURN), offset) - dot(offset, source) * swing
    half_depth = box_reach(load(geometry.half_size[part], 0), times(pose, source))
    return norm(cross(shift, source)) + geometry.radius[part] * turn + half_depth * swung, turn + swung, norm(offset)
