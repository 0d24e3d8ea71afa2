"""All that surrounds the models, as the scenario has set it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from onorbit.base.errors import Location
from onorbit.environment.atmosphere import DensityModel
from onorbit.environment.gravity import GravityField
from onorbit.environment.medium import Medium

Trim = Literal["none", "model", "links"]


@dataclass(frozen=True)
class Fluid:
    """How the models take to air or water."""

    drag_coefficient: float | None  # None: each shape's own
    added_mass: float  # a factor on that of ideal flow
    trim: Trim | Mapping[str, Trim]  # for all models, or by name
    trim_where: Location


@dataclass(frozen=True)
class Environment:
    gravity: GravityField
    relative_motion: bool
    gravity_gradient: bool
    drag: bool
    solar_pressure: bool
    atmosphere: DensityModel  # unless a user's own fills the scene's `air_densities`
    drag_coefficient: float
    atmosphere_angular_velocity: float  # rad/s about eci's z
    dynamic_pressure_factor: float
    reflectivity_coefficient: float  # 1 absorbs all light, 2 sends it all straight back
    ray_geometry: Literal["visual", "collision"]
    ray_density: float
    recast_every_step: bool
    medium: Medium
    fluid: Fluid
    animations: bool  # whether animated bodies follow their paths
