"""The colour that each ray of a packet sees.

A matt surface shows its colour times the square root of the light on it, which is counted in Suns at normal
incidence. The root stands for a display's gamma, so a face square to the Sun shows its own colour.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, accumulate, dot, load, norm, store, transposed_times
from onorbit.rays.link_meshes import OPACITY
from onorbit.rays.packets import (
    ACTIVE,
    DIRECTION,
    FAR,
    INSTANCE,
    LANES,
    NORMAL,
    ORIGIN,
    TRIANGLE,
    Packet,
    U,
    V,
    aim,
    find_blocked,
    find_hits,
    lane_vector,
    set_lane_vector,
)
from onorbit.rays.paint import NORMALS, Paint, surface_color
from onorbit.rays.sky import Sky, sky_color
from onorbit.rays.visible_links import MAX_LAYERS, VisibleLinks, carry_on, is_housing

# A lane's row: the colour so far, the share of the ray that is still unseen, whether it has met no model, and what
# the present hit adds if it is in shadow and if it is not.
SEEN, UNSEEN, IS_SKY, _SHADED, _SUNLIT, _ROW_SIZE = 0, 3, 4, 5, 8, 11
LIFT = 2e-6  # of a shadow ray off its surface, as a share of the lengths whose rounding it must clear


class Lighting(Block):
    """Directions are unit vectors in the sensor's frame."""

    sky: Sky
    sun: Floats
    glow: Floats  # towards a broad source, such as the Earth
    sunlight: float = 0.0
    glow_light: float = 0.0
    ambient: float = 0.0  # on a face that is square to the view; half of it reaches one that is seen edge-on
    haze: float = 0.0  # per metre: the fading of what is seen into the background


class LitScene(Block):
    visible: VisibleLinks
    paint: Paint
    lighting: Lighting
    near: float
    far: float


class Scratch(Block):
    """What one thread works in."""

    sight: Packet
    shadow: Packet
    lanes: FloatRows

    def __init__(self) -> None:
        super().__init__(sight=Packet(), shadow=Packet(), lanes=np.zeros((LANES, _ROW_SIZE)))


@inlined
def start_lane(lit_scene: LitScene, scratch: Scratch, lane: int, ray: Vec) -> None:
    """A ray of NaN is left out, and its lane is black."""
    row = scratch.lanes[lane]
    store(row, SEEN, Vec(0, 0, 0))
    row[UNSEEN], row[IS_SKY] = 1.0, 1.0
    scratch.sight.words[ACTIVE, lane] = 0
    if not math.isnan(ray.x):
        set_lane_vector(scratch.sight.numbers, DIRECTION, lane, ray)
        aim(scratch.sight, lane, lit_scene.near, lit_scene.far)


@routine
def shade_lanes(lit_scene: LitScene, scratch: Scratch, spread: float) -> None:
    """Fill each lane's `SEEN`. Each ray stands for a cone that is `spread` wide, in rad."""
    sight, shadow, lanes = scratch.sight, scratch.shadow, scratch.lanes
    for _ in range(MAX_LAYERS):
        find_hits(sight, lit_scene.visible.scene)
        goes_on, asks_sun = 0, 0
        for lane in range(LANES):
            shadow.words[ACTIVE, lane] = 0
            if sight.words[ACTIVE, lane] == 0:
                continue
            sight.words[ACTIVE, lane] = 0
            if sight.words[INSTANCE, lane] >= 0:
                _shade_hit(lit_scene, scratch, lane, spread)
                goes_on, asks_sun = goes_on | sight.words[ACTIVE, lane], asks_sun | shadow.words[ACTIVE, lane]
            else:
                ray = lane_vector(sight.numbers, DIRECTION, lane)
                behind = sky_color(lit_scene.lighting.sky, 1.0 / norm(ray) * ray, spread)
                accumulate(lanes[lane], SEEN, lanes[lane, UNSEEN] * behind)
        if asks_sun:
            find_blocked(shadow, lit_scene.visible.scene)
            for lane in range(LANES):
                if shadow.words[ACTIVE, lane]:
                    is_blocked = shadow.numbers[FAR, lane] < 0.0
                    accumulate(lanes[lane], SEEN, load(lanes[lane], _SHADED if is_blocked else _SUNLIT))
        if not goes_on:
            break


@inlined
def _shade_hit(lit_scene: LitScene, scratch: Scratch, lane: int, spread: float) -> None:
    visible, lighting, sight, row = lit_scene.visible, lit_scene.lighting, scratch.sight, scratch.lanes[lane]
    instance = np.uint32(sight.words[INSTANCE, lane])
    triangle = np.uint64(visible.first_triangle[instance] + sight.words[TRIANGLE, lane])
    pose, paint = visible.pose[instance], lit_scene.paint.rows[triangle]
    finish = visible.finishes[np.uint32(visible.finish_of[triangle])]
    ray = lane_vector(sight.numbers, DIRECTION, lane)
    facet = transposed_times(pose, lane_vector(sight.numbers, NORMAL, lane))
    reach, from_behind = np.float64(sight.numbers[FAR, lane]), dot(facet, ray) > 0.0
    opacity = finish[OPACITY]
    if is_housing(visible, instance, finish, from_behind) or (from_behind and opacity < 1.0):
        carry_on(sight, lane, visible, instance, lit_scene.far)
        return
    second, third = np.float64(sight.numbers[U, lane]), np.float64(sight.numbers[V, lane])
    first, side, length = 1.0 - second - third, -1.0 if from_behind else 1.0, norm(ray)
    blend = first * load(paint, NORMALS) + second * load(paint, NORMALS + 3) + third * load(paint, NORMALS + 6)
    normal = side / (norm(blend) + 1e-30) * transposed_times(pose, blend)
    facing, distance = abs(dot(normal, ray)) / length, reach * length

    color = surface_color(lit_scene.paint, paint, second, third, distance * spread, facing)
    share = row[UNSEEN] * opacity
    row[UNSEEN], row[IS_SKY] = row[UNSEEN] - share, 0.0
    if lighting.haze > 0.0:
        clear = math.exp(-lighting.haze * distance)
        accumulate(row, SEEN, share * (1.0 - clear) * load(lighting.sky.background, 0))
        share *= clear

    sun, facet = load(lighting.sun, 0), side / norm(facet) * facet
    glow = lighting.glow_light * (1.0 + dot(normal, load(lighting.glow, 0)))
    diffuse = 0.5 * abs(lighting.ambient * (1.0 + facing) + glow)
    direct = lighting.sunlight * _sun_cosine(dot(normal, sun), dot(facet, sun))
    shaded = share * math.sqrt(diffuse) * color
    if direct > 0.0:
        store(row, _SHADED, shaded)
        store(row, _SUNLIT, share * math.sqrt(diffuse + direct) * color)
        lift = LIFT * (distance + visible.radius[instance])
        set_lane_vector(scratch.shadow.numbers, ORIGIN, lane, reach * ray + lift * facet)
        set_lane_vector(scratch.shadow.numbers, DIRECTION, lane, sun)
        aim(scratch.shadow, lane, 0.0, math.inf)
    else:
        accumulate(row, SEEN, shaded)
    if row[UNSEEN] > 0.002:
        carry_on(sight, lane, visible, instance, lit_scene.far)


@inlined
def _sun_cosine(smooth: float, flat: float) -> float:
    """The smoothed surface's, faded out as the facet itself turns away, or the facets would show as teeth there."""
    if smooth <= 0.0 or flat <= 0.0:
        return 0.0
    if flat >= smooth:
        return smooth
    share = flat / smooth
    return flat * (1.0 + share * (1.0 - share))
