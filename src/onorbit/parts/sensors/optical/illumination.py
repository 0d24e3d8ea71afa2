"""The light around a camera: the Sun and the Earth in space, and lamps overhead in a tank or a cabin."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from onorbit.base.pose import Pose, Vector
from onorbit.environment.sun import ASTRONOMICAL_UNIT, SUN_RADIUS, sun_position, sunlit_fraction
from onorbit.orbit.constants import EARTH_RADIUS
from onorbit.orbit.frames import eci_from_earth_fixed
from onorbit.rays.shading import Lighting
from onorbit.rays.sky import STRETCH, Sky

EARTH_ALBEDO = 0.3  # the Earth's mean Bond albedo

# Not measured, but chosen so that shapes can be made out where the Sun does not reach. Light is in Suns.
AMBIENT_IN_ORBIT, AMBIENT_IN_FREE_SPACE, AMBIENT_INDOORS = 0.025, 0.15, 0.35
LAMP_LIGHT, CEILING_GLOW = 0.5, 0.2
WATER_HAZE = 0.05  # per metre
BACKGROUNDS = {"vacuum": (0.0, 0.0, 0.0), "air": (0.62, 0.65, 0.69), "water": (0.08, 0.33, 0.45)}


@dataclass(frozen=True)
class Surroundings:
    medium: str
    up: Vector  # in world
    is_free_space: bool
    epoch: datetime


def new_lighting(around: Surroundings, ambient: float | None) -> Lighting:
    medium = around.medium
    sky = Sky(has_earth=medium == "vacuum" and not around.is_free_space)
    sky.background[:] = BACKGROUNDS[medium]
    usual = AMBIENT_IN_ORBIT if sky.has_earth else AMBIENT_IN_FREE_SPACE if medium == "vacuum" else AMBIENT_INDOORS
    haze = WATER_HAZE if medium == "water" else 0.0
    return Lighting(
        sky=sky, sun=np.zeros(3), glow=np.zeros(3), ambient=usual if ambient is None else ambient, haze=haze
    )


def illuminate(lighting: Lighting, around: Surroundings, time: float, origin: Vector, camera: Pose) -> None:
    """Set the light for a camera with this pose in world, whose `origin` is given in eci."""
    world_from_camera, sky = camera.rotation, lighting.sky
    if around.medium != "vacuum":
        # A lamp straight overhead would only graze every wall.
        lamp = np.add(around.up, (0.3, 0.2, 0.1))
        lighting.sun[:], lighting.sunlight = lamp / np.linalg.norm(lamp) @ world_from_camera, LAMP_LIGHT
        lighting.glow[:], lighting.glow_light = around.up @ world_from_camera, CEILING_GLOW
        return
    epoch, now = around.epoch, np.array([time])
    position = np.add(origin, camera.position)
    sun = sun_position(epoch, now)
    distance = math.dist(sun[0], position)
    to_sun, strength = (sun[0] - position) / distance, (ASTRONOMICAL_UNIT / distance) ** 2
    lighting.sun[:], lighting.sunlight = to_sun @ world_from_camera, strength
    eci_from_earth = eci_from_earth_fixed(epoch, now)[0] if sky.has_earth else np.eye(3)
    sky.earth_from_sensor[:] = (eci_from_earth.T @ world_from_camera).ravel()
    sky.sun[:], sky.sun_radius = to_sun @ eci_from_earth, SUN_RADIUS / distance
    if sky.has_earth:
        radius = max(math.hypot(*position), EARTH_RADIUS)
        sky.position[:] = position @ eci_from_earth * (1, 1, STRETCH) / EARTH_RADIUS
        lighting.sunlight = strength * sunlit_fraction(position[None], sun)[0]
        lighting.glow[:] = -position / radius @ world_from_camera
        # What a level plate gets from matt ground that is all lit as the ground straight below is.
        sun_height = max(position @ to_sun / radius, 0.0)
        lighting.glow_light = strength * EARTH_ALBEDO * (EARTH_RADIUS / radius) ** 2 * sun_height
