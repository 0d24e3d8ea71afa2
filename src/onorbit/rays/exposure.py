"""The moments of the surface that a parallel stream strikes: each patch's exact ones, less what rays find shaded.

So a patch that is wholly lit or wholly dark is exact however thin it is, and only the edges of shadows are sampled.
`source` is the unit vector towards where the stream comes from.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, accumulate, dot, load, norm, times
from onorbit.rays.geometry import Geometry, Instance
from onorbit.rays.shadows import BATCH, Shadows, find_neighbours, find_screens, shade
from onorbit.rays.simd import WIDTH, each_below, each_floor, each_root, four, load_four, store_four, total
from onorbit.rays.surface import (
    APEX,
    AREA,
    CENTROID,
    FIRST_MOMENT,
    LEFT,
    LENGTH,
    MOMENTS_SIZE,
    NORMAL,
    RIGHT,
    SECOND_MOMENTS,
    SPREAD,
)

GOLDEN = (math.sqrt(5) - 1) / 2  # the step of a lattice that no straight edge lines up with
MAX_RAYS_ALONG = 256.0
EDGE_ON = 1e-12  # a cosine that is only rounding


class Exposure(Block):
    geometry: Geometry
    shadows: Shadows
    triangles: FloatRows  # of every distinct surface
    patches: FloatRows
    first_triangle: Ints  # of each patch, and one past the last
    first_patch: Ints  # of each part
    patch_count: Ints
    is_convex: Ints
    surface_area: Floats
    facing: Floats  # scratch: the moments of one patch's side that faces the stream
    moments: Floats  # what `expose` found

    def __init__(self, parts: Sequence[Instance]) -> None:
        surfaces = list(dict.fromkeys(part.surface for part in parts))
        first_patch = dict(zip(surfaces, np.cumsum([0, *(len(each.patches) for each in surfaces)]), strict=False))
        geometry = Geometry(parts)
        super().__init__(
            geometry=geometry,
            shadows=Shadows(geometry),
            triangles=np.concatenate([surface.triangles for surface in surfaces]),
            patches=np.concatenate([surface.patches for surface in surfaces]),
            first_triangle=np.cumsum(np.concatenate([[0], *(surface.patch_sizes for surface in surfaces)])),
            first_patch=np.array([first_patch[part.surface] for part in parts], np.int64),
            patch_count=np.array([len(part.surface.patches) for part in parts], np.int64),
            is_convex=np.array([part.surface.is_convex for part in parts], np.int64),
            surface_area=np.array([part.surface.area for part in parts]),
            facing=np.zeros(MOMENTS_SIZE + 1),  # in whole fours
            moments=np.zeros(MOMENTS_SIZE + 1),
        )


@routine
def rough_area(exposure: Exposure, part: int, source_world: Vec) -> float:
    """Half the projected area of all a part's triangles: its outline, if it is convex."""
    source, total, first = times(exposure.geometry.pose[part], source_world), 0.0, exposure.first_patch[part]
    for patch in range(first, first + exposure.patch_count[part]):
        area, spread = load(exposure.patches[patch], AREA), exposure.patches[patch, SPREAD]
        # Seen edge-on, the ripples of a sheet cancel in its patches' sums.
        total += max(abs(dot(area, source)), 0.0 if exposure.is_convex[part] else 0.1 * spread * norm(area))
    return total / 2


@routine
def expose(exposure: Exposure, part: int, source_world: Vec, ray_area: float) -> None:
    """Fill `exposure.moments`, in the part's axes, with one ray for each `ray_area` that might be shaded."""
    shadows, facing, moments = exposure.shadows, exposure.facing, exposure.moments
    source, is_convex = times(exposure.geometry.pose[part], source_world), exposure.is_convex[part] != 0
    find_neighbours(shadows, part, source_world)
    for i in range(0, MOMENTS_SIZE, WIDTH):
        store_four(moments, i, 0.0)
    for patch in range(exposure.first_patch[part], exposure.first_patch[part] + exposure.patch_count[part]):
        projected = _face(exposure, patch, source, is_convex)
        if projected <= 0.0:
            continue
        find_screens(shadows, exposure.patches[patch], source)
        share = 1.0
        if shadows.screen_count or not is_convex:
            # A strip that is narrower than the rays are apart still gets them at that spacing along its length.
            along = min(exposure.patches[patch, LENGTH] / math.sqrt(ray_area), MAX_RAYS_ALONG)
            count = math.ceil(max(projected / ray_area, along))
            share, shift = _sample(exposure, patch, source, projected, count)
            _add_outer(moments, shift, load(facing, AREA))
        for i in range(0, MOMENTS_SIZE, WIDTH):
            store_four(moments, i, load_four(moments, i) + share * load_four(facing, i))


@routine
def _face(exposure: Exposure, patch: int, source: Vec, is_convex: bool) -> float:
    """Fill `exposure.facing`, and return its projected area."""
    row, facing = exposure.patches[patch], exposure.facing
    cosine = dot(load(row, NORMAL), source)
    if (-cosine if is_convex else -abs(cosine)) > row[SPREAD] - EDGE_ON:
        return 0.0
    side = _side(cosine, is_convex)
    for i in range(0, MOMENTS_SIZE, WIDTH):
        store_four(facing, i, side * load_four(row, i))
    if abs(cosine) < row[SPREAD]:
        # The outline crosses this patch. Its second moments matter only to spin damping, and stay the whole patch's.
        area = by_x = by_y = by_z = four(0, 0, 0, 0)
        for index in range(exposure.first_triangle[patch], exposure.first_triangle[patch + 1]):
            triangle = exposure.triangles[index]
            piece = _side(dot(load(triangle, AREA), source), is_convex) * load_four(triangle, AREA)
            at = load(triangle, CENTROID)
            area, by_x, by_y, by_z = area + piece, by_x + at.x * piece, by_y + at.y * piece, by_z + at.z * piece
        store_four(facing, AREA, area)  # each fourth number is written over
        store_four(facing, FIRST_MOMENT, by_x)
        store_four(facing, FIRST_MOMENT + 3, by_y)
        store_four(facing, FIRST_MOMENT + 6, by_z)
        facing[SECOND_MOMENTS] = side * row[SECOND_MOMENTS]
    return dot(load(facing, AREA), source)


@inlined
def _side(cosine: float, is_convex: bool) -> float:
    """1 where the front is struck, −1 where the back is, and 0 where neither can be."""
    return 1.0 if cosine > 0.0 else 0.0 if is_convex else -1.0


@inlined
def _add_outer(moments: Floats, point: Vec, area: Vec) -> None:
    accumulate(moments, FIRST_MOMENT, point.x * area)
    accumulate(moments, FIRST_MOMENT + 3, point.y * area)
    accumulate(moments, FIRST_MOMENT + 6, point.z * area)


@routine
def _sample(exposure: Exposure, patch: int, source: Vec, projected: float, count: int) -> tuple[float, Vec]:
    """Return the lit share of a patch, and that share times the shift from its centroid to the lit part's."""
    shadows = exposure.shadows
    x, y, z, is_lit = shadows.points[0], shadows.points[1], shadows.points[2], shadows.lit
    lit = lit_x = lit_y = lit_z = all_x = all_y = all_z = four(0, 0, 0, 0)
    for first in range(0, count, BATCH):
        batch = _scatter(exposure, patch, source, count / projected, first, min(first + BATCH, count))
        shade(shadows, batch, source, exposure.is_convex[shadows.part] != 0)
        for i in range(0, batch, WIDTH):
            counts = each_below(four(0, 1, 2, 3), batch - i)
            a, b, c, weight = load_four(x, i), load_four(y, i), load_four(z, i), counts * load_four(is_lit, i)
            lit, lit_x, lit_y, lit_z = lit + weight, lit_x + weight * a, lit_y + weight * b, lit_z + weight * c
            all_x, all_y, all_z = all_x + counts * a, all_y + counts * b, all_z + counts * c
    share = total(lit) / count
    shift = Vec(total(lit_x - share * all_x), total(lit_y - share * all_y), total(lit_z - share * all_z))
    return share, (1.0 / count) * shift


@routine
def _scatter(exposure: Exposure, patch: int, source: Vec, per_area: float, first: int, stop: int) -> int:
    """Lay out points `first` to `stop` of a lattice that is even in projected area. Return how many there are.

    Up to three more are written after them, which are finite and mean nothing.
    """
    shadows = exposure.shadows
    x, y, z, owner = shadows.points[0], shadows.points[1], shadows.points[2], shadows.triangle
    is_convex = exposure.is_convex[shadows.part] != 0
    base = exposure.first_triangle[exposure.first_patch[shadows.part]]
    end, done = -0.5 - first, 0
    for index in range(exposure.first_triangle[patch], exposure.first_triangle[patch + 1]):
        triangle = exposure.triangles[index]
        projected = dot(load(triangle, AREA), source)
        start, width = end, per_area * projected * _side(projected, is_convex)
        end += width
        if end <= done:
            continue
        upto, apex, per_point = min(math.ceil(end), stop - first), load(triangle, APEX), 1.0 / width
        side, foot = load(triangle, LEFT) - apex, load(triangle, RIGHT) - load(triangle, LEFT)
        phase = (first + patch) * GOLDEN + 0.3
        for i in range(done, upto, WIDTH):
            numbers = four(0, 1, 2, 3) + i
            # The golden step runs along the triangle, so that a fan of slivers with one point each is covered too.
            turns, across = phase + GOLDEN * numbers, per_point * (numbers - start)
            along = each_root(turns - each_floor(turns))
            store_four(x, i, apex.x + along * (side.x + foot.x * across))
            store_four(y, i, apex.y + along * (side.y + foot.y * across))
            store_four(z, i, apex.z + along * (side.z + foot.z * across))
            store_four(owner, i, index - base)
        done = upto
        if done == stop - first:
            break
    return done
