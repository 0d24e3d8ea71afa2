"""Which points of a part the other parts, and the part itself, hide from a parallel stream.

All is in the axes of the part that is being shaded, and `source` is the unit vector that points upstream.
"""

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, store, times
from onorbit.rays.embree import first_hit, is_blocked
from onorbit.rays.geometry import ORIGIN, POSE_SIZE, Geometry, box_reach, find_ahead
from onorbit.rays.solids import larger, solid_span
from onorbit.rays.surface import HALF_SIZE, INNER_RADIUS, MIDDLE, NORMAL, SPREAD

BATCH = 512  # points
TOUCHING = 1e-5  # of the larger part's radius: surfaces closer than this coincide, and the earlier part is struck
FLAT = 1e-9  # the spread of a patch that lies in one plane


class Shadows(Block):
    geometry: Geometry
    part: int = 0
    neighbour_count: int = 0
    neighbours: Ints  # the parts that may shade `part`
    neighbour_pose: FloatRows  # per part
    screen_count: int = 0
    screens: Ints  # those of the neighbours that may shade one patch
    points: FloatRows  # (3, BATCH)
    triangle: Ints  # on which each point lies, as its part numbers them
    entry: Floats  # scratch: how far each point's ray goes before it is within one screen's bounds
    lit: Floats  # 1 or 0 for each point

    def __init__(self, geometry: Geometry) -> None:
        count = geometry.body.size
        super().__init__(
            geometry=geometry,
            neighbours=np.zeros(count, np.int64),
            neighbour_pose=np.zeros((count, POSE_SIZE)),
            screens=np.zeros(count, np.int64),
            points=np.zeros((3, BATCH)),
            triangle=np.zeros(BATCH, np.int64),
            entry=np.zeros(BATCH),
            lit=np.zeros(BATCH),
        )


@routine
def find_neighbours(shadows: Shadows, part: int, source_world: Vec) -> None:
    geometry, neighbours = shadows.geometry, shadows.neighbours
    pose, kept = geometry.pose[part], 0
    middle, source = load(pose, ORIGIN), times(pose, source_world)
    for index in range(find_ahead(geometry, middle, geometry.radius[part], source_world, neighbours)):
        other = neighbours[index]
        relative = shadows.neighbour_pose[other]
        for at in range(0, ORIGIN, 3):
            store(relative, at, times(pose, load(geometry.pose[other], at)))
        store(relative, ORIGIN, times(pose, load(geometry.pose[other], ORIGIN) - middle))
        if other != part and _may_shade(shadows, other, Vec(0, 0, 0), load(geometry.half_size[part], 0), source):
            neighbours[kept] = other
            kept += 1
    shadows.part, shadows.neighbour_count = part, kept


@routine
def find_screens(shadows: Shadows, patch: Floats, source: Vec) -> None:
    geometry, kept = shadows.geometry, 0
    middle, half_size, normal = load(patch, MIDDLE), load(patch, HALF_SIZE), load(patch, NORMAL)
    if dot(normal, source) < 0.0:
        normal = -normal
    for index in range(shadows.neighbour_count):
        other = shadows.neighbours[index]
        relative = shadows.neighbour_pose[other]
        height = dot(load(relative, ORIGIN) - middle, normal) + box_reach(half_size, normal)
        height += box_reach(load(geometry.half_size[other], 0), times(relative, normal))
        is_behind = patch[SPREAD] < FLAT and height < shading_gap(geometry, shadows.part, other)
        if not is_behind and _may_shade(shadows, other, middle, half_size, source):
            shadows.screens[kept] = other
            kept += 1
    shadows.screen_count = kept


@routine
def _may_shade(shadows: Shadows, other: int, middle: Vec, half_size: Vec, source: Vec) -> bool:
    """Whether the bounding box of `other` covers any of a box, by the axes that could separate their outlines."""
    relative, other_size = shadows.neighbour_pose[other], load(shadows.geometry.half_size[other], 0)
    offset = load(relative, ORIGIN) - middle
    for index in range(6):
        edge = load(relative, 3 * index) if index < 3 else Vec(index == 3, index == 4, index == 5)
        axis = cross(edge, source)
        if abs(dot(offset, axis)) > box_reach(half_size, axis) + box_reach(other_size, times(relative, axis)) + FLAT:
            return False
    return True


@inlined
def shading_gap(geometry: Geometry, part: int, other: int) -> float:
    """How far upstream of a point of `part` the surface of `other` must be to shade it."""
    gap = TOUCHING * max(geometry.radius[part], geometry.radius[other])
    return -gap if other < part else gap


@routine
def shade(shadows: Shadows, count: int, source: Vec, is_convex: bool) -> None:
    """Fill `lit` for the first `count` points."""
    geometry, lit, part, entry = shadows.geometry, shadows.lit, shadows.part, shadows.entry
    x, y, z = shadows.points[0], shadows.points[1], shadows.points[2]
    for i in range(count):
        lit[i] = 1.0
    for index in range(shadows.screen_count):
        other = shadows.screens[index]
        relative, half_size = shadows.neighbour_pose[other], load(geometry.half_size[other], 0)
        middle, across, up, along = load(relative, ORIGIN), load(relative, 0), load(relative, 3), load(relative, 6)
        direction, clearance, scene = times(relative, source), shading_gap(geometry, part, other), geometry.scene[other]
        # The points lie on facets. A true round shape is taken around them if it wins ties, and within them if not.
        curvature = load(geometry.curvature[other], 0) / (1.0 + TOUCHING if other < part else INNER_RADIUS)
        half_size += (scene != 0) * abs(clearance) * Vec(1, 1, 1)
        for i in range(count):
            offset = Vec(x[i], y[i], z[i]) - middle
            point = Vec(dot(across, offset), dot(up, offset), dot(along, offset))
            near, far = solid_span(half_size, curvature, point, direction)
            entry[i] = larger(near, clearance) if (near <= far) & (far > clearance) else np.inf
        if not scene:
            for i in range(count):
                lit[i] *= entry[i] == np.inf
            continue
        for i in range(count):
            if lit[i] and entry[i] < np.inf:
                start = times(relative, Vec(x[i], y[i], z[i]) - middle) + entry[i] * direction
                lit[i] = not is_blocked(scene, start, direction, np.inf)
    if is_convex:
        return
    # The first triangle that a ray meets takes it, so triangles that coincide share their rays.
    radius = geometry.radius[part]
    for i in range(count):
        if lit[i]:
            start = Vec(x[i], y[i], z[i]) + 2.01 * radius * source
            struck = first_hit(geometry.scene[part], start, -source, (2.01 + TOUCHING) * radius)[1]
            lit[i] = struck < 0 or struck == shadows.triangle[i]
