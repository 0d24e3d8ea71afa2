"""What lies behind the models: the Sun's disc, and an Earth of the true shape with invented lands and clouds.

Colours are as a display shows them, from 0 to 1, so light enters by its square root.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, dot, load, norm, times
from onorbit.orbit.constants import EARTH_FLATTENING, EARTH_RADIUS
from onorbit.rays.packets import SingleRows

STRETCH = 1 / (1 - EARTH_FLATTENING)  # of z, which makes the WGS-84 ellipsoid a sphere
AIR_HEIGHT = 16e3 / EARTH_RADIUS  # over which the glow of the limb falls by e
CELLS, OCTAVES, OCTAVE_RATIO, COARSEST = 64, 5, 4.7, 15.0  # of the noise; the last is in cells per Earth radius
_WRAP = CELLS - 1


class Sky(Block):
    noise: SingleRows  # a cube that repeats, row by row, with a column for land and one for cloud
    background: Floats
    earth_from_sensor: Floats  # a rotation into Earth-fixed axes, in which the next two are
    position: Floats  # of the sensor, in equatorial radii, with z stretched
    sun: Floats
    sun_radius: float = 0.0  # rad; 0 hides it
    has_earth: bool = False

    def __init__(self, has_earth: bool) -> None:
        super().__init__(
            noise=_noise_cube() if has_earth else np.zeros((0, 2), np.float32),
            background=np.zeros(3),
            earth_from_sensor=np.eye(3).ravel(),
            position=np.zeros(3),
            sun=np.zeros(3),
            has_earth=has_earth,
        )


@functools.cache
def _noise_cube() -> NDArray[np.float32]:
    """Two fields of unit variance, each with the wavelengths of one octave."""
    cycles = np.fft.fftfreq(CELLS, 1 / CELLS) ** 2
    wavenumber = np.sqrt(cycles[:, None, None] + cycles[:, None] + cycles[: CELLS // 2 + 1])
    weight = ((wavenumber >= 3) & (wavenumber < 3 * OCTAVE_RATIO)) / np.maximum(wavenumber, 1) ** 1.95
    white = np.random.default_rng(7).standard_normal((2, CELLS, CELLS, CELLS))
    fields = np.fft.irfftn(np.fft.rfftn(white, axes=(1, 2, 3)) * weight, axes=(1, 2, 3)).reshape(2, -1)
    return np.ascontiguousarray(fields.T / fields.std(axis=1), np.float32)


@inlined
def sky_color(sky: Sky, ray: Vec, pixel_angle: float) -> Vec:
    """`ray` is a unit vector in the sensor's frame."""
    sun, heading, color = load(sky.sun, 0), times(sky.earth_from_sensor, ray), load(sky.background, 0)
    if sky.sun_radius > 0.0 and dot(heading, sun) > 0.99:
        beyond = norm(heading - sun) - sky.sun_radius
        disc = _clamp(0.5 - beyond / pixel_angle)
        color += max(disc, 0.5 * math.exp(-max(beyond, 0.0) / sky.sun_radius)) * Vec(1, 1, 1)
    return _earth_before(color, sky, heading, pixel_angle) if sky.has_earth else color


@inlined
def _earth_before(color: Vec, sky: Sky, heading: Vec, pixel_angle: float) -> Vec:
    sun, eye, heading = load(sky.sun, 0), load(sky.position, 0), Vec(heading.x, heading.y, STRETCH * heading.z)
    if dot(eye, eye) - min(dot(eye, heading), 0.0) ** 2 / dot(heading, heading) > (1 + 8 * AIR_HEIGHT) ** 2:
        return color
    heading = 1.0 / norm(heading) * heading
    to_lowest = max(-dot(eye, heading), 0.0)
    lowest = eye + to_lowest * heading
    height = norm(lowest) - 1.0
    if height >= 0.0:
        thickness = math.exp(-height / AIR_HEIGHT)
        return color + _air(dot(lowest, sun) + 3.0 * height, thickness)
    slant = math.sqrt(1.0 - dot(lowest, lowest))  # the cosine of the view's angle from the vertical
    distance = max(to_lowest - slant, 0.0)
    place = lowest - slant * heading
    sun_height = dot(place, sun)
    if sun_height < -0.15:
        return Vec(0.008, 0.012, 0.022)
    ground = _ground(sky, place, distance * pixel_angle / math.sqrt(slant + 0.01))
    warmth = _clamp(1.0 - 6.0 * sun_height)
    daylight = math.sqrt(max(sun_height, 0.0) + 0.06 * _clamp(1.0 - abs(sun_height) / 0.15) ** 3)
    lit = daylight * Vec(ground.x, (1.0 - 0.25 * warmth) * ground.y, (1.0 - 0.35 * warmth) * ground.z)
    haze = 0.085 / (slant + 0.085)
    return _mix(lit, _air(sun_height, 0.3 + 0.7 * haze) / (0.65 + 0.35 * haze), haze) + Vec(0.008, 0.012, 0.022)


@inlined
def _air(sun_height: float, thickness: float) -> Vec:
    """Thin air is blue and thick air is pale, or red where the Sun is setting."""
    dense = _mix(Vec(0.72, 0.84, 1.0), Vec(1.0, 0.55, 0.25), _clamp(0.6 - 9.0 * sun_height))
    glow = _mix(Vec(0.1, 0.36, 1.0), dense, thickness)
    return math.sqrt(thickness) * _clamp((sun_height + 0.15) / 0.4) * glow


@routine
def _ground(sky: Sky, place: Vec, blur: float) -> Vec:
    """Detail that is finer than `blur`, in Earth radii, is left out."""
    land, cloud, grain, scale, land_weight, cloud_weight, climate = 0.0, 0.0, 0.0, COARSEST, 1.0, 0.75, 0.0
    polar, point = place.z * place.z, place
    for octave in range(OCTAVES):
        share = _clamp(1.6 - 0.6 * blur * scale)
        if share == 0.0:
            break
        fields = _noise(sky.noise, scale * point)
        first, second = fields.x, fields.y
        land, cloud = land + share * land_weight * first, cloud + share * cloud_weight * second
        if octave == 0:
            climate = second
            point += 0.4 / scale * Vec(second, first, 0.0)  # which draws the clouds out into streaks
        else:
            grain += share * 0.4 * first
        point = Vec(0.8 * point.y + 0.6 * point.z, 0.8 * point.z - 0.6 * point.y, point.x)  # to hide the grid
        scale, land_weight = OCTAVE_RATIO * scale, 0.3 * land_weight
        cloud_weight *= 0.9 if octave == 0 else 0.66
    dryness = _clamp(0.55 - 0.45 * climate - polar + 0.2 * grain)
    soil = (1.0 + 0.16 * grain) * _mix(Vec(0.2, 0.31, 0.17), Vec(0.66, 0.56, 0.39), dryness)
    sea = _mix(Vec(0.04, 0.14, 0.33), Vec(0.08, 0.33, 0.46), _clamp(8.0 * land - 2.6))
    surface = _mix(sea, soil, _clamp(60.0 * (land - 0.45)))
    ice = _clamp(40.0 * (polar + 0.03 * land - 0.88))
    cover = _clamp(0.7 * cloud - 0.2)
    return _mix(surface, Vec(0.97, 0.97, 0.97), max(ice, cover * (2.0 - cover)) * 0.96)


@inlined
def _noise(cube: SingleRows, point: Vec) -> Vec:
    """The two fields, as x and y."""
    x, y, z = np.floor(point.x), np.floor(point.y), np.floor(point.z)
    i, j, k = int(x), int(y), int(z)
    front = _mix(_along(cube, i, j, k, point.z - z), _along(cube, i, j + 1, k, point.z - z), point.y - y)
    back = _mix(_along(cube, i + 1, j, k, point.z - z), _along(cube, i + 1, j + 1, k, point.z - z), point.y - y)
    return _mix(front, back, point.x - x)


@inlined
def _along(cube: SingleRows, i: int, j: int, k: int, share: float) -> Vec:
    line = ((i & _WRAP) * CELLS + (j & _WRAP)) * CELLS
    first, second = np.uint64(line + (k & _WRAP)), np.uint64(line + (k + 1 & _WRAP))
    return _mix(Vec(cube[first, 0], cube[first, 1], 0), Vec(cube[second, 0], cube[second, 1], 0), share)


@inlined
def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inlined
def _mix(first: Vec, second: Vec, share: float) -> Vec:
    return first + share * (second - first)
