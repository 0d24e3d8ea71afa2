"""Which points of a part the other parts, and the part itself, hide from a parallel stream.

All is in the axes of the part that is being shaded, and `source` is the unit vector that points upstream. The rays are
parallel, so whatever decides if one strikes a solid is a linear form f·p + f₀ of the point p where it starts. Those
forms are found once for each pair of parts.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, each_times, load, norm, store, times, transposed_times
from onorbit.rays.embree import first_hit, is_blocked
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, Geometry, box_reach, find_ahead
from onorbit.rays.simd import (
    WIDTH,
    Four,
    each_below,
    each_larger,
    each_size,
    each_smaller,
    four,
    load_four,
    store_four,
    total,
)
from onorbit.rays.solids import TINY
from onorbit.rays.surface import HALF_SIZE, INNER_RADIUS, MIDDLE, NORMAL, SPREAD

BATCH = 512  # points
TOUCHING = 1e-5  # of the larger part's radius: surfaces closer than this coincide, and the earlier part is struck
FLAT = 1e-9  # the spread of a patch that lies in one plane

# A neighbour's row begins with its pose, and then says how far upstream it must be to shade.
_CLEARANCE = POSE_SIZE
# Two sets of three axes may separate its outline from a box's. Each set is five fours: the axes' x, y and z, and the
# middle and the half-width of the outline along them.
_AXES, _SET_SIZE = _CLEARANCE + 1, 5 * WIDTH
# Each of its three slabs is the form of the distance at which a ray is halfway through, and half the way through.
_SLABS, _SLAB_SIZE = _AXES + 2 * _SET_SIZE, 5
# Where a round shape has radius 1, three forms give a ray's start: along the ray, and twice across it. A unit of
# distance has the length `_SCALE` there.
_ROUND, _FORM_SIZE = _SLABS + 3 * _SLAB_SIZE, 4
_SCALE = _ROUND + 3 * _FORM_SIZE


class Shadows(Block):
    geometry: Geometry
    part: int = 0
    neighbour_count: int = 0
    neighbours: Ints  # the parts that may shade `part`
    neighbour_rows: FloatRows  # in the same order
    screen_count: int = 0
    screens: Ints  # the places among them of those that may shade one patch
    points: FloatRows  # x, y and z
    triangle: Floats  # on which each point lies, as its part numbers them
    entry: Floats  # scratch: how far each point's ray goes before it is within one mesh's bounds
    is_met: Floats  # scratch: 1 if it gets there at all
    lit: Floats  # 1 or 0 for each point

    def __init__(self, geometry: Geometry) -> None:
        count, rows = geometry.body.size, np.zeros((7, BATCH + WIDTH))  # a four may begin at any point
        super().__init__(
            geometry=geometry,
            neighbours=np.zeros(count, np.int64),
            neighbour_rows=np.zeros((count, _SCALE + 1)),
            screens=np.zeros(count, np.int64),
            points=rows[:3],
            triangle=rows[3],
            entry=rows[4],
            is_met=rows[5],
            lit=rows[6],
        )


@routine
def find_neighbours(shadows: Shadows, part: int, source_world: Vec) -> None:
    geometry, neighbours = shadows.geometry, shadows.neighbours
    pose, half_size, kept = geometry.pose[part], load(geometry.half_size[part], 0), 0
    middle, source = load(pose, ORIGIN), times(pose, source_world)
    for index in range(find_ahead(geometry, middle, geometry.radius[part], source_world, neighbours)):
        other = neighbours[index]
        if other == part:
            continue
        row, size = shadows.neighbour_rows[kept], load(geometry.half_size[other], 0)
        a, b, c = _axes(pose, geometry.pose[other])
        origin = times(pose, load(geometry.pose[other], ORIGIN) - middle)
        for at in range(_AXES, _SLABS, _SET_SIZE):
            edges = (a, b, c) if at > _AXES else (Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1))
            u, v, w = cross(edges[0], source), cross(edges[1], source), cross(edges[2], source)
            x, y, z = four(u.x, v.x, w.x, 0), four(u.y, v.y, w.y, 0), four(u.z, v.z, w.z, 0)
            width = size.x * each_size(_dots(x, y, z, a)) + size.y * each_size(_dots(x, y, z, b))
            store_four(row, at, x)
            store_four(row, at + WIDTH, y)
            store_four(row, at + 2 * WIDTH, z)
            store_four(row, at + 3 * WIDTH, _dots(x, y, z, origin))
            store_four(row, at + 4 * WIDTH, width + size.z * each_size(_dots(x, y, z, c)) + FLAT)
        if _may_shade(row, Vec(0, 0, 0), half_size):
            store(row, 0, a)
            store(row, 3, b)
            store(row, 6, c)
            store(row, ORIGIN, origin)
            _write_forms(row, geometry, part, other, source)
            neighbours[kept] = other
            kept += 1
    shadows.part, shadows.neighbour_count = part, kept


@inlined
def _axes(pose: Floats, other: Floats) -> tuple[Vec, Vec, Vec]:
    return times(pose, load(other, 0)), times(pose, load(other, 3)), times(pose, load(other, 6))


@inlined
def _write_forms(row: Floats, geometry: Geometry, part: int, other: int, source: Vec) -> None:
    row[_CLEARANCE], direction = shading_gap(geometry, part, other), times(row, source)
    margin = abs(row[_CLEARANCE]) if geometry.scene[other] else 0.0
    for axis in range(3):
        at, inverse = _SLABS + axis * _SLAB_SIZE, 1.0 / (dot(load(row, 3 * axis), source) + TINY)
        _write_form(row, at, -inverse * load(row, 3 * axis))
        row[at + _FORM_SIZE] = (geometry.half_size[other, axis] + margin) * abs(inverse)
    if geometry.curvature[other, 0]:
        # The points lie on facets. A true round shape is taken around them if it wins ties, and within them if not.
        curvature = (1.0 / (1.0 + TOUCHING if other < part else INNER_RADIUS)) * load(geometry.curvature[other], 0)
        heading = each_times(curvature, direction) + Vec(TINY, 0, 0)
        row[_SCALE] = norm(heading)
        along = (1.0 / row[_SCALE]) * heading
        across = (1.0 / math.sqrt(heading.x * heading.x + heading.y * heading.y)) * Vec(-heading.y, heading.x, 0)
        _write_form(row, _ROUND, transposed_times(row, each_times(curvature, along)))
        _write_form(row, _ROUND + _FORM_SIZE, transposed_times(row, each_times(curvature, across)))
        _write_form(row, _ROUND + 2 * _FORM_SIZE, transposed_times(row, each_times(curvature, cross(along, across))))


@inlined
def _write_form(row: Floats, at: int, slope: Vec) -> None:
    """One that is zero at the neighbour's middle."""
    store(row, at, slope)
    row[at + 3] = -dot(slope, load(row, ORIGIN))


@routine
def find_screens(shadows: Shadows, patch: Floats, source: Vec) -> None:
    geometry, kept = shadows.geometry, 0
    middle, half_size, normal = load(patch, MIDDLE), load(patch, HALF_SIZE), load(patch, NORMAL)
    if dot(normal, source) < 0.0:
        normal = -normal
    for index in range(shadows.neighbour_count):
        row = shadows.neighbour_rows[index]
        if not _may_shade(row, middle, half_size):
            continue
        height = dot(load(row, ORIGIN) - middle, normal) + box_reach(half_size, normal)
        height += box_reach(load(geometry.half_size[shadows.neighbours[index]], 0), times(row, normal))
        shadows.screens[kept] = index
        kept += not (patch[SPREAD] < FLAT and height < row[_CLEARANCE])  # or else it lies behind the patch
    shadows.screen_count = kept


@inlined
def _may_shade(row: Floats, middle: Vec, half_size: Vec) -> bool:
    """Whether a neighbour's bounding box covers any of a box, by the axes that could separate their outlines."""
    apart = four(0, 0, 0, 0)
    for at in range(_AXES, _SLABS, _SET_SIZE):
        x, y, z = load_four(row, at), load_four(row, at + WIDTH), load_four(row, at + 2 * WIDTH)
        reach = _dots(each_size(x), each_size(y), each_size(z), half_size) + load_four(row, at + 4 * WIDTH)
        apart = apart + each_below(reach, each_size(_dots(x, y, z, middle) - load_four(row, at + 3 * WIDTH)))
    return total(apart) == 0.0


@inlined
def shading_gap(geometry: Geometry, part: int, other: int) -> float:
    """How far upstream of a point of `part` the surface of `other` must be to shade it."""
    gap = TOUCHING * max(geometry.radius[part], geometry.radius[other])
    return -gap if other < part else gap


@routine
def shade(shadows: Shadows, count: int, source: Vec, is_convex: bool) -> None:
    """Fill `lit` for the first `count` points."""
    geometry, lit, part = shadows.geometry, shadows.lit, shadows.part
    x, y, z = shadows.points[0], shadows.points[1], shadows.points[2]
    for i in range(0, count, WIDTH):
        store_four(lit, i, 1.0)
    for index in range(shadows.screen_count):
        row, other = shadows.neighbour_rows[shadows.screens[index]], shadows.neighbours[shadows.screens[index]]
        if geometry.curvature[other, 0]:
            for i in range(0, count, WIDTH):
                misses = _misses_round(row, load_four(x, i), load_four(y, i), load_four(z, i))
                store_four(lit, i, misses * load_four(lit, i))
        elif not geometry.scene[other]:
            for i in range(0, count, WIDTH):
                near, far = _box_span(row, load_four(x, i), load_four(y, i), load_four(z, i))
                store_four(lit, i, each_below(far, near) * load_four(lit, i))
        else:
            _shade_by_mesh(shadows, row, geometry.scene[other], count, times(row, source))
    if is_convex:
        return
    # The first triangle that a ray meets takes it, so triangles that coincide share their rays.
    radius = geometry.radius[part]
    for i in range(count):
        if lit[i]:
            start = Vec(x[i], y[i], z[i]) + 2.01 * radius * source
            struck = first_hit(geometry.scene[part], start, -source, (2.01 + TOUCHING) * radius)[1]
            lit[i] = struck < 0 or struck == shadows.triangle[i]


@routine
def _shade_by_mesh(shadows: Shadows, row: Floats, scene: int, count: int, direction: Vec) -> None:
    x, y, z, lit = shadows.points[0], shadows.points[1], shadows.points[2], shadows.lit
    for i in range(0, count, WIDTH):
        near, far = _box_span(row, load_four(x, i), load_four(y, i), load_four(z, i))
        store_four(shadows.entry, i, near)
        store_four(shadows.is_met, i, 1.0 - each_below(far, near))
    for i in range(count):
        if lit[i] and shadows.is_met[i]:
            start = times(row, Vec(x[i], y[i], z[i]) - load(row, ORIGIN)) + shadows.entry[i] * direction
            lit[i] = not is_blocked(scene, start, direction, np.inf)


@inlined
def _box_span(row: Floats, x: Four, y: Four, z: Four) -> tuple[Four, Four]:
    """The distances at which rays enter and leave a neighbour's box. One misses if they are in the wrong order."""
    near, far = _slab_span(row, 0, x, y, z)
    for axis in range(1, 3):
        entry, leaving = _slab_span(row, axis, x, y, z)
        near, far = each_larger(near, entry), each_smaller(far, leaving)
    return each_larger(near, row[_CLEARANCE]), far


@inlined
def _misses_round(row: Floats, x: Four, y: Four, z: Four) -> Four:
    """1 for a ray that misses a cylinder or an ellipsoid: no point of it between their ends is within the radius."""
    near, far = _slab_span(row, 2, x, y, z)
    near, start, scale = each_larger(near, row[_CLEARANCE]), _form(row, _ROUND, x, y, z), row[_SCALE]
    along = each_larger(each_larger(start + scale * near, 0.0 - (start + scale * far)), 0.0)
    across, up = _form(row, _ROUND + _FORM_SIZE, x, y, z), _form(row, _ROUND + 2 * _FORM_SIZE, x, y, z)
    return each_larger(each_below(1.0, along * along + across * across + up * up), each_below(far, near))


@inlined
def _slab_span(row: Floats, axis: int, x: Four, y: Four, z: Four) -> tuple[Four, Four]:
    at = _SLABS + axis * _SLAB_SIZE
    halfway = _form(row, at, x, y, z)
    return halfway - row[at + _FORM_SIZE], halfway + row[at + _FORM_SIZE]


@inlined
def _form(row: Floats, at: int, x: Four, y: Four, z: Four) -> Four:
    return row[at] * x + (row[at + 1] * y + (row[at + 2] * z + row[at + 3]))


@inlined
def _dots(x: Four, y: Four, z: Four, vector: Vec) -> Four:
    return vector.x * x + vector.y * y + vector.z * z
