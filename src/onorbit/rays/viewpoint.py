"""The parts as seen from a point source, and which of them hide which.

All is in the source's frame, so every ray starts at the origin. A screen is a part that may hide something.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, FloatTables, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, each_times, load, norm, store, times, transposed_times
from onorbit.rays.embree import first_hit, is_blocked
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, Geometry, box_reach
from onorbit.rays.shadows import TOUCHING, shading_gap
from onorbit.rays.solids import larger, solid_span
from onorbit.rays.surface import INNER_RADIUS

# A part's sight: the source in the part's axes, and the direction and distance of its middle. Then come the sine and
# cosine of the angle that its bounding sphere spans about that, and the distance to its bounding box.
EYE, HEADING, DISTANCE, SINE, COSINE, GAP, SIGHT_SIZE = 0, 3, 6, 7, 8, 9, 10
OFFSET = 3  # in a plane's row, after its outward normal
MAX_PLANES = 9  # three faces of a box, and the six edges of its outline
HIDDEN = -1  # in place of a count of screens


class Viewpoint(Block):
    geometry: Geometry
    pose: FloatRows  # per part
    sight: FloatRows
    planes: FloatTables  # per part: those that bound its bounding box's shadow, as of the last `outline`
    plane_count: Ints

    def __init__(self, geometry: Geometry) -> None:
        count = geometry.body.size
        super().__init__(
            geometry=geometry,
            pose=np.zeros((count, POSE_SIZE)),
            sight=np.zeros((count, SIGHT_SIZE)),
            planes=np.zeros((count, MAX_PLANES, OFFSET + 1)),
            plane_count=np.zeros(count, np.int64),
        )


@routine
def look_from(view: Viewpoint, frame: Floats) -> None:
    """Look at the placed parts. `frame` is the source's pose in world."""
    geometry = view.geometry
    for part in range(geometry.body.size):
        in_world, pose, sight = geometry.pose[part], view.pose[part], view.sight[part]
        for at in range(0, ORIGIN, 3):
            store(pose, at, times(frame, load(in_world, at)))
        middle = times(frame, load(in_world, ORIGIN) - load(frame, ORIGIN))
        eye, half, distance = -times(pose, middle), load(geometry.half_size[part], 0), norm(middle)
        store(pose, ORIGIN, middle)
        store(sight, EYE, eye)
        store(sight, HEADING, (1.0 / distance if distance else 0.0) * middle)
        sine = min(geometry.radius[part] / distance, 1.0)
        sight[DISTANCE], sight[SINE], sight[COSINE] = distance, sine, math.sqrt(1.0 - sine * sine)
        out = Vec(abs(eye.x), abs(eye.y), abs(eye.z)) - half
        sight[GAP] = norm(Vec(larger(out.x, 0.0), larger(out.y, 0.0), larger(out.z, 0.0)))


@routine
def outline(view: Viewpoint, part: int) -> None:
    pose, sight, half, planes = view.pose[part], view.sight[part], view.geometry.half_size[part], view.planes[part]
    count = 0
    for front in range(3):
        height = abs(sight[EYE + front]) - half[front]
        if height <= 0.0:
            continue
        normal = math.copysign(1.0, sight[EYE + front]) * load(pose, 3 * front)
        store(planes[count], 0, normal)
        planes[count, OFFSET] = TOUCHING * view.geometry.radius[part] - height
        count += 1
        for face in range(6):
            axis, sign = face // 2, 1.0 - 2.0 * (face % 2)
            depth = half[axis] - sign * sight[EYE + axis]
            if axis != front and depth >= 0.0:  # the edge between a face that is seen and one that is not
                store(planes[count], 0, depth * normal + height * sign * load(pose, 3 * axis))
                planes[count, OFFSET] = 0.0
                count += 1
    view.plane_count[part] = count


@inlined
def least_along(view: Viewpoint, part: int, direction: Vec) -> float:
    """The least of p · direction over a part."""
    pose, half, curvature = view.pose[part], load(view.geometry.half_size[part], 0), view.geometry.curvature[part]
    own = times(pose, direction)
    if curvature[0] == 0.0:  # every round shape is round in x
        return dot(load(pose, ORIGIN), direction) - box_reach(half, own)
    rounded = Vec(own.x, own.y, own.z * (curvature[2] > 0.0))
    return dot(load(pose, ORIGIN), direction) - box_reach(half, own - rounded) - norm(each_times(half, rounded))


@routine
def screens_of_part(view: Viewpoint, part: int, among: Ints, found: Ints) -> int:
    """List those of the outlined parts that may hide any of this one. Return how many there are."""
    own, radius, count = view.sight[part], view.geometry.radius[part], 0
    for other in among:
        sight = view.sight[other]
        if other == part or sight[GAP] > own[DISTANCE] + radius:
            continue
        spanned = own[COSINE] * sight[COSINE] - own[SINE] * sight[SINE]
        if own[COSINE] * sight[COSINE] > 0.0 and dot(load(own, HEADING), load(sight, HEADING)) < spanned:
            continue
        is_apart = False
        for plane in view.planes[other, : view.plane_count[other]]:
            if least_along(view, part, load(plane, 0)) > plane[OFFSET]:
                is_apart = True
                break
        for plane in view.planes[part, : 0 if is_apart else view.plane_count[part]]:
            if plane[OFFSET] == 0.0 and least_along(view, other, load(plane, 0)) > 0.0:
                is_apart = True
                break
        found[count] = other
        count += not is_apart
    return count


@routine
def screens_of_triangle(view: Viewpoint, part: int, a: Vec, b: Vec, c: Vec, away: Vec, among: Ints, found: Ints) -> int:
    """Likewise for a triangle on a part, but return HIDDEN if one hides it all.

    It runs anticlockwise about its unit normal `away`, which points away from the source.
    """
    count = 0
    for other in among:
        is_apart, is_within = False, True
        for plane in view.planes[other, : view.plane_count[other]]:
            normal, offset = load(plane, 0), plane[OFFSET]
            beyond = int(dot(normal, a) > offset) + int(dot(normal, b) > offset) + int(dot(normal, c) > offset)
            is_within &= beyond == 0
            if beyond == 3:
                is_apart = True
                break
        if is_apart or least_along(view, other, away) > dot(away, a) - shading_gap(view.geometry, part, other):
            continue
        is_solid = is_within and _is_solid(view, other)
        if is_solid and _hides(view, other, part, a) and _hides(view, other, part, b) and _hides(view, other, part, c):
            return HIDDEN
        if (
            least_along(view, other, cross(b, a)) <= 0.0
            and least_along(view, other, cross(c, b)) <= 0.0
            and least_along(view, other, cross(a, c)) <= 0.0
        ):
            found[count] = other
            count += 1
    return count


@routine
def is_hidden(view: Viewpoint, part: int, screens: Ints) -> bool:
    """Whether one solid hides all of a part's bounding box."""
    pose, half = view.pose[part], view.geometry.half_size[part]
    for other in screens:
        is_covered = _is_solid(view, other)
        for corner in range(8):
            if is_covered:
                own = Vec(half[0] * (corner & 1), half[1] * (corner >> 1 & 1), half[2] * (corner >> 2))
                point = load(pose, ORIGIN) + transposed_times(pose, 2.0 * own - load(half, 0))
                is_covered = _hides(view, other, part, point)
        if is_covered:
            return True
    return False


@inlined
def _is_solid(view: Viewpoint, part: int) -> bool:
    """Whether it is convex and has the source outside it, so that its shadow is convex too."""
    return bool(not view.geometry.scene[part] and view.plane_count[part] > 0)


@routine
def is_in_the_open(view: Viewpoint, part: int, point: Vec, normal: Vec, screens: Ints) -> bool:
    """Whether rays reach all round a point on a part. A buried face is seen along its rim, where surfaces coincide."""
    radius = view.geometry.radius[part]
    for other in screens:
        radius = max(radius, view.geometry.radius[other])
    across = cross(normal, Vec(1, 0, 0) if abs(normal.x) < 0.5 else Vec(0, 1, 0))
    across = 10.0 * TOUCHING * radius / norm(across) * across
    for around in (across, cross(normal, across) - 0.5 * across, cross(across, normal) - 0.5 * across):
        for other in screens:
            if _hides(view, other, part, point + around):
                return False
        if view.geometry.scene[part] and _hides(view, part, part, point + around):
            return False
    return True


@routine
def is_seen(view: Viewpoint, part: int, triangle: int, point: Vec, screens: Ints) -> bool:
    """Whether a ray reaches a point on a part. `triangle` is the one that it lies on, or −1 if the part is convex."""
    for other in screens:
        if _hides(view, other, part, point):
            return False
    if triangle < 0:
        return True
    # The first triangle that a ray meets takes it, so triangles that coincide share their rays.
    distance, sight, radius = norm(point), view.sight[part], view.geometry.radius[part]
    direction, skipped = times(view.pose[part], point / distance), max(sight[DISTANCE] - 1.01 * radius, 0.0)
    start = load(sight, EYE) + skipped * direction
    struck = first_hit(view.geometry.scene[part], start, direction, distance - skipped + TOUCHING * radius)[1]
    return struck < 0 or struck == triangle


@routine
def _hides(view: Viewpoint, other: int, part: int, point: Vec) -> bool:
    geometry, distance = view.geometry, norm(point)
    eye, direction = load(view.sight[other], EYE), times(view.pose[other], (1.0 / distance) * point)
    half_size, gap, scene = (
        load(geometry.half_size[other], 0),
        shading_gap(geometry, part, other),
        geometry.scene[other],
    )
    if scene:
        near, far = solid_span(half_size + abs(gap) * Vec(1, 1, 1), Vec(0, 0, 0), eye, direction)
        near = larger(near, 0.0)
        if near > far or near >= distance - gap:
            return False
        return is_blocked(scene, eye + near * direction, direction, distance - gap - near)
    # The point lies on a facet. A true round shape is taken around the facets if it wins ties, and within them if
    # not, or if the source may lie between the two.
    curvature = load(geometry.curvature[other], 0)
    is_around = other < part and (view.sight[other, GAP] > 0.0 or norm(each_times(curvature, eye)) > 1.0 + TOUCHING)
    near, far = solid_span(
        half_size, (1.0 / (1.0 + TOUCHING) if is_around else 1.0 / INNER_RADIUS) * curvature, eye, direction
    )
    return near <= far and 0.0 < (near if near > 0.0 else far) < distance - gap
