"""What each plume does to each part, cast again when the part or its screens have moved as the source sees them.

A jet is a rocket that has a plume. Its responses are for one newton and in its own frame, so they serve every pulse,
and a craft's own rigid parts are cast only once.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, FloatTables, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.base.vec import Vec, cross, load, norm, times
from onorbit.forces.plume.cast import DEEP_SHADE, FORCE, NEAREST, RESPONSE_SIZE, SOLID_ANGLE, Caster, beyond_reach, cast
from onorbit.forces.plume.law import REACH, WIDTH
from onorbit.physics.scene import Bodies, angular_velocity, point_velocity
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, place_part
from onorbit.rays.staleness import MOVEMENT_SIZE, SHIFT, TOLERANCE, TURN, track_part
from onorbit.rays.viewpoint import (
    DISTANCE,
    GAP,
    HEADING,
    SINE,
    least_along,
    look_from,
    outline,
    screens_of_part,
)

# After the part's pose at the last look: how much its load can have changed since the cast, and a checksum of its
# screens, which is 0 while it has no cast.
CHANGE, SCREENS, MEMORY_SIZE = POSE_SIZE, POSE_SIZE + 1, POSE_SIZE + 2
CLOSEST = 1e-3  # m: a part that is nearer to the source counts as this near


class Jets(Block):
    memory: Discrete[FloatTables]  # (jet, part)
    responses: Discrete[FloatTables]
    caster: Caster
    body: Ints
    pose_in_body: FloatRows  # of each source. The plume leaves along x
    laws: FloatRows
    tolerance: float  # of the change that calls for a cast
    frame: Floats  # scratch, as are the rest: one source's pose in world
    movement: FloatRows  # per part
    slides: Floats
    in_reach: Ints

    def __init__(self, caster: Caster, body: Ints, poses: FloatRows, laws: FloatRows, every_step: bool) -> None:
        parts = caster.exposure.geometry.body.size
        super().__init__(
            memory=np.zeros((body.size, parts, MEMORY_SIZE)),
            responses=np.zeros((body.size, parts, RESPONSE_SIZE)),
            caster=caster,
            body=body,
            pose_in_body=poses,
            laws=laws,
            tolerance=0.0 if every_step else TOLERANCE,
            frame=np.zeros(POSE_SIZE),
            movement=np.zeros((parts, MOVEMENT_SIZE)),
            slides=np.zeros(parts),
            in_reach=np.zeros(parts, np.int64),
        )


@routine
def follow(jets: Jets, bodies: Bodies, jet: int) -> float:
    """Bring a jet's responses up to date with the placed parts. Return for how many seconds they will stay so."""
    caster, law, memory, responses = jets.caster, jets.laws[jet], jets.memory[jet], jets.responses[jet]
    view, count, seconds = caster.viewpoint, 0, math.inf
    place_source(jets, bodies, jet)
    look_from(view, jets.frame)
    for part in range(len(memory)):
        movement = jets.movement[part]
        track_part(view.pose[part], memory[part], movement)
        outside = beyond_reach(law, load(view.sight[part], HEADING), view.sight[part, SINE])
        is_behind = law[REACH] < math.sqrt(2.0) and least_along(view, part, Vec(-1, 0, 0)) > 0.0
        if outside or is_behind:
            clear(responses[part])
            memory[part, SCREENS] = 0.0
        else:
            outline(view, part)
            jets.slides[part] = _slide(jets, jet, part, load(movement, SHIFT), load(movement, TURN))
            jets.in_reach[count] = part
            count += 1
        seconds = min(seconds, (2.0 * TOLERANCE + outside / (2.0 * law[WIDTH])) / _pace(jets, bodies, jet, part))
    # What a body's earlier parts catch and fill, so that its trim is not cast as finely or as often as its bulk.
    body, caught, filled = -1, 0.0, 0.0
    for part in jets.in_reach[:count]:
        if view.geometry.body[part] != body:
            body, caught, filled = view.geometry.body[part], 0.0, 0.0
        caster.screen_counts[0] = screens_of_part(view, part, jets.in_reach[:count], caster.screens[0])
        checksum, swept, movement = 1.0, 0.0, jets.movement[part]
        for other in caster.screens[0, : caster.screen_counts[0]]:
            checksum = checksum + math.sqrt(other + 2.0)
            swept = max(swept, _swept(jets, jet, part, other, filled / 2.0))
        memory[part, CHANGE] += max(swept, _change(jets, jet, part, load(movement, SHIFT), load(movement, TURN)))
        if checksum != memory[part, SCREENS] or not memory[part, CHANGE] < jets.tolerance:
            cast(caster, law, part, responses[part], caught / 2.0)
            memory[part, CHANGE], memory[part, SCREENS] = 0.0, checksum
        caught, filled = caught + norm(load(responses[part], FORCE)), filled + responses[part, SOLID_ANGLE]
    return seconds


@inlined
def place_source(jets: Jets, bodies: Bodies, jet: int) -> None:
    place_part(jets.pose_in_body[jet], bodies.position[jets.body[jet]], bodies.rotation[jets.body[jet]], jets.frame)


@inlined
def _pace(jets: Jets, bodies: Bodies, jet: int, part: int) -> float:
    """`_change` per second, at the present velocities."""
    geometry, own = jets.caster.exposure.geometry, jets.body[jet]
    body, middle = geometry.body[part], load(geometry.pose[part], ORIGIN)
    if body == own:
        return 0.0
    velocity = times(jets.frame, point_velocity(bodies, body, middle) - point_velocity(bodies, own, middle))
    spin = times(jets.frame, angular_velocity(bodies, body) - angular_velocity(bodies, own))
    return _change(jets, jet, part, velocity, spin)


@inlined
def _change(jets: Jets, jet: int, part: int, shift: Vec, turn: Vec) -> float:
    """About the share by which a small movement can change the load on a part that nothing shades."""
    return max(_slide(jets, jet, part, shift, turn) / float(jets.laws[jet, WIDTH]), norm(turn))


@inlined
def _slide(jets: Jets, jet: int, part: int, shift: Vec, turn: Vec) -> float:
    """The most that a part's points move, over their distance. The second bound is for a large part nearby."""
    view, turned, gap = jets.caster.viewpoint, norm(turn), _gap(jets, jet, part)
    about_middle = (norm(shift) + float(view.geometry.radius[part]) * turned) / gap
    return min(about_middle, norm(shift - cross(turn, load(view.pose[part], ORIGIN))) / gap + turned)


@inlined
def _swept(jets: Jets, jet: int, part: int, other: int, least_solid_angle: float) -> float:
    """About the share of what is lit of a part that the shadow of another has crossed since the last look."""
    view, slides, own, others = jets.caster.viewpoint, jets.slides, jets.movement[part], jets.movement[other]
    # Where the two move together, only their turn as the source sees it slides the shadow.
    turn, middle = load(own, TURN), load(view.pose[part], ORIGIN)
    apart, of_source = load(view.pose[other], ORIGIN) - middle, cross(turn, middle) - load(own, SHIFT)
    of_screen = norm(load(others, SHIFT) - load(own, SHIFT) - cross(turn, apart))
    of_screen += view.geometry.radius[other] * norm(load(others, TURN) - turn)
    gap, far = _gap(jets, jet, other), view.sight[part, DISTANCE] + view.geometry.radius[part]
    slid = min((of_screen + norm(of_source) * max(1.0 - gap / far, 0.0)) / gap, slides[part] + slides[other])
    size = min(view.sight[part, SINE], jets.laws[jet, WIDTH])
    lit = max(jets.responses[jet, part, SOLID_ANGLE], size**2 * DEEP_SHADE, least_solid_angle)
    return float(slid * min(view.sight[other, SINE], size) / lit)


@inlined
def _gap(jets: Jets, jet: int, part: int) -> float:
    """From the source to a part. Where its bounding box holds the source, the last cast knows better."""
    view, nearest = jets.caster.viewpoint, jets.responses[jet, part, NEAREST]
    known = nearest or 0.02 * view.geometry.radius[part]
    return float(max(view.sight[part, GAP], known / 2.0, CLOSEST))
