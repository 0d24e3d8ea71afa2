"""Works out what surrounds the models, from the scenario's `environment`, its orbit and its world."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import InputError
from onorbit.base.keys import KeyPath
from onorbit.base.notes import Notes
from onorbit.base.pose import Vector, as_vector
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.environment.atmosphere import ConstantDensity, DatedNrlmsis, DensityModel, Nrlmsis, Ussa76
from onorbit.environment.gravity import GravityField
from onorbit.environment.medium import DENSITIES, Medium
from onorbit.environment.surroundings import Environment, Fluid
from onorbit.model.description import World
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.keys.environment import ConstantDensityKeys, EnvironmentKeys, FluidKeys, NrlmsisKeys
from onorbit.scenario.orbits.reader import OrbitSetup
from onorbit.scenario.space_weather import read_space_weather

WEATHER_FILE = ("environment", "atmosphere", "file")

_STATE_OF_FLUID = {"density", "surface", "current"}
_NO_GRAVITY = (0.0, 0.0, 0.0)
_INTO_FREE_SPACE = "Set `orbit: {type: fixed}`, which is free space"


def read_environment(
    keys: EnvironmentKeys,
    gravity: GravityField,
    orbit: OrbitSetup,
    atmosphere: DensityModel,
    world: World | None,
    document: Document,
    notes: Notes,
) -> Environment:
    medium = _read_medium(keys, not orbit.orbit.is_free_space, world, document, notes)
    is_outside, fluid = medium.name == "vacuum", keys.fluid
    return Environment(
        gravity=gravity,
        relative_motion=keys.relative_motion,
        gravity_gradient=keys.gravity_gradient,
        drag=keys.drag and is_outside,
        solar_pressure=keys.solar_pressure and is_outside,
        atmosphere=atmosphere,
        drag_coefficient=orbit.drag_coefficient,
        atmosphere_angular_velocity=orbit.atmosphere_angular_velocity,
        dynamic_pressure_factor=keys.dynamic_pressure_factor,
        reflectivity_coefficient=keys.reflectivity_coefficient,
        ray_geometry=keys.rays.geometry,
        ray_density=keys.rays.density,
        recast_every_step=keys.rays.every_step,
        medium=medium,
        fluid=Fluid(
            fluid.drag_coefficient, fluid.added_mass, fluid.trim, document.where(["environment", "fluid", "trim"])
        ),
        animations=keys.animations,
    )


def read_atmosphere(
    keys: EnvironmentKeys,
    orbit: ReferenceOrbit,
    duration: float,
    locate: Callable[[KeyPath], Path],
    document: Document,
    inputs: Inputs,
    notes: Notes,
) -> DensityModel:
    match keys.atmosphere:
        case ConstantDensityKeys(density=density):
            return ConstantDensity(density)
        case NrlmsisKeys(f107=float(f107), f107a=float(f107a), ap=float(ap)):
            return Nrlmsis(f107, f107a, ap)
        case NrlmsisKeys() as air:
            path, where = locate(WEATHER_FILE), document.where(WEATHER_FILE)
            if not orbit.is_free_space:  # which has no air, and so needs no dates
                weather = read_space_weather(path, orbit.epoch, duration, air.ap, where, inputs, notes)
                return DatedNrlmsis(weather, uses_ap_history=air.ap_history is not False)
    return Ussa76()


def _read_medium(
    keys: EnvironmentKeys, in_orbit: bool, world: World | None, document: Document, notes: Notes
) -> Medium:
    of_world = (world and ((not in_orbit and world.implied_medium) or world.medium)) or Medium()
    name, where = keys.medium or of_world.name, document.where(["environment", "medium"])
    if in_orbit:
        _refuse_what_cannot_orbit(keys, name, document)
    gravity = keys.uniform_gravity or (world.gravity if world and name != "vacuum" and not in_orbit else _NO_GRAVITY)
    is_weightless_by_default = keys.uniform_gravity is None and not any(gravity)
    if world:
        _note_dropped_fields(world, is_weightless_by_default, notes)
    # Adding zero turns −0 into 0.
    up = as_vector([-part / math.hypot(*gravity) + 0.0 for part in gravity]) if any(gravity) else of_world.up
    if name == "vacuum":
        if keys.fluid != FluidKeys():
            notes.add("ignored", "there is no fluid in vacuum", document.where(["environment", "fluid"]))
        return Medium(gravity=gravity, up=up)
    if in_orbit:
        text = "air in orbit is a cabin's: it is at rest in lvlh, and keeps off the atmosphere's drag and the sunlight"
        notes.add("info", text, where)
    elif name == "water" and is_weightless_by_default:
        mend = "Set `environment.uniform_gravity: [0, 0, -9.81]` for it"
        notes.add("info", f"nothing sinks or floats, as there is no gravity. {mend}", where)
    base = of_world if of_world.name == name else Medium(name, DENSITIES[name])
    return replace(base, gravity=gravity, up=up, **keys.fluid.model_dump(include=_STATE_OF_FLUID, exclude_none=True))


def _refuse_what_cannot_orbit(keys: EnvironmentKeys, medium: str, document: Document) -> None:
    if medium == "water":
        whose = "" if keys.medium else "the world has an ocean, but "
        mend = f"{_INTO_FREE_SPACE}, or `environment.medium: vacuum` to fly in orbit."
        raise InputError(f"{whose}water cannot be in orbit", document.where(["environment", "medium"]), mend)
    if any(keys.uniform_gravity or ()):
        where = document.where(["environment", "uniform_gravity"])
        raise InputError("nothing has weight in orbit", where, f"{_INTO_FREE_SPACE}, or remove this key.")
    if medium == "air" and keys.fluid.surface is not None:
        where = document.where(["environment", "fluid", "surface"])
        raise InputError("a cabin's air has no surface", where, "Remove it.")


def _note_dropped_fields(world: World, drops_gravity: bool, notes: Notes) -> None:
    fields: dict[str, Vector] = {"gravity": world.gravity} if drops_gravity else {}
    fields |= {"wind": world.wind, "magnetic field": world.magnetic_field}
    if dropped := [name for name, vector in fields.items() if any(vector)]:
        text = f"the world's {' and '.join(dropped)}: here there is only the scenario's environment"
        notes.add("ignored", text, world.where)
