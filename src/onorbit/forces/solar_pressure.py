"""Solar radiation pressure: P C_R A away from the Sun on each lit patch, where A is its area as the Sun sees it."""

import math
from collections.abc import Sequence

from onorbit.base.kernel import Callback, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store
from onorbit.environment.sun import ASTRONOMICAL_UNIT, SPEED_OF_LIGHT, SUN_RADIUS
from onorbit.forces.stream import Stream, expect_recast, load_body, recast, withhold
from onorbit.forces.stream_setup import coefficients, stream_fields
from onorbit.orbit.constants import EARTH_RADIUS
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Hook
from onorbit.physics.scene import AFTER_STEP, PLAN, STAGE, Scene
from onorbit.physics.timetable import ORBIT_POSITION, vector

SOLAR_IRRADIANCE = 1361.0  # W/m² at 1 au, IAU 2015 nominal


class SolarPressure(Stream):
    _saved_as = "solar pressure"

    sun_channel: int
    has_earth: bool

    @property
    def source(self) -> str:
        return "solar_pressure"

    def hooks(self) -> Sequence[Hook]:
        return [
            Hook(AFTER_STEP, _face_the_sun),
            Hook(AFTER_STEP, recast),
            Hook(STAGE, _press),
            Hook(PLAN, expect_recast),
        ]


def make_solar_pressure(context: DeviceContext) -> SolarPressure | None:
    environment, orbit = context.environment, context.timetable.orbit
    coefficient = coefficients(context, "reflectivity_coefficient", environment.reflectivity_coefficient)
    if not environment.solar_pressure or (fields := stream_fields(context, coefficient)) is None:
        return None
    return SolarPressure(
        sun_channel=context.timetable.follow_sun(),
        has_earth=not orbit.is_free_space,
        **fields,
    )


@Callback
def _face_the_sun(scene: Scene, light: SolarPressure) -> None:
    for model in range(light.anchor_body.size):
        direction, pressure = _sunlight(scene, light, model)
        store(light.source_direction[model], 0, direction if pressure else Vec(0, 0, 0))


@Callback
def _press(scene: Scene, light: SolarPressure) -> None:
    for model in range(light.anchor_body.size):
        direction, pressure = _sunlight(scene, light, model)
        if pressure == 0.0:
            withhold(light, model)
            continue
        for index in range(light.first_body[model], light.first_body[model + 1]):
            load_body(light, scene.bodies, index, pressure, direction, Vec(0, 0, 0))


@routine
def _sunlight(scene: Scene, light: SolarPressure, model: int) -> tuple[Vec, float]:
    """The unit vector from a model to the Sun, and P C_R there."""
    position = vector(scene.timetable, ORBIT_POSITION) + load(scene.bodies.center[light.anchor_body[model]], 0)
    to_sun = vector(scene.timetable, light.sun_channel) - position
    distance = norm(to_sun)
    direction, nearness = to_sun / distance, ASTRONOMICAL_UNIT / distance
    in_view = _share_in_view(position, direction, SUN_RADIUS / distance) if light.has_earth else 1.0
    return direction, light.coefficient[model] * SOLAR_IRRADIANCE / SPEED_OF_LIGHT * nearness * nearness * in_view


@routine
def _share_in_view(position: Vec, to_sun: Vec, sun: float) -> float:
    """`environment.sun.sunlit_fraction` for the step loop. `sun` is the Sun's angular radius."""
    behind, aside = -dot(position, to_sun), norm(cross(position, to_sun))
    if behind < -sun * aside or aside > EARTH_RADIUS + 1.01 * sun * norm(position):
        return 1.0
    earth, apart = math.asin(min(EARTH_RADIUS / norm(position), 1.0)), math.atan2(aside, behind)
    if apart <= abs(earth - sun):
        return max(1.0 - earth * earth / (sun * sun), 0.0)
    # Each disc gives the segment beyond the chord that they share, which is empty if they are apart.
    to_chord = (apart * apart + sun * sun - earth * earth) / (2.0 * apart)
    hidden = _segment(sun, to_chord) + _segment(earth, apart - to_chord)
    return max(1.0 - hidden / (math.pi * sun * sun), 0.0)


@routine
def _segment(radius: float, to_chord: float) -> float:
    half_chord = math.sqrt(max((radius - to_chord) * (radius + to_chord), 0.0))
    return radius * radius * math.atan2(half_chord, to_chord) - to_chord * half_chord
