"""The keys of `environment` that put the models in air or water, or under uniform gravity."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import Vector, as_vector
from onorbit.environment.medium import DENSITIES, Medium
from onorbit.forces.context import Fluid, Trim
from onorbit.model.description import World
from onorbit.scenario.document import Document
from onorbit.scenario.validation import Section

Component = Annotated[float, Field(ge=-1e6, le=1e6)]
Coefficient = Annotated[float, Field(ge=0, le=100)]
_STATE_OF_FLUID = {"density", "surface", "current"}
_NO_GRAVITY = (0.0, 0.0, 0.0)
_INTO_FREE_SPACE = "Set `orbit: {type: fixed}`, which is free space"


class FluidSection(Section):
    """What is left out is as the world has it."""

    density: Annotated[float, Field(gt=0, le=30_000)] | None = None
    surface: Component | None = None
    current: tuple[Component, Component, Component] | None = None
    drag_coefficient: Coefficient | None = None
    added_mass: Coefficient = 1.0
    trim: Trim | dict[str, Trim] = "none"


class MediumKeys(Section):
    medium: Literal["vacuum", "air", "water"] | None = None
    uniform_gravity: tuple[Component, Component, Component] | None = None
    fluid: FluidSection = Field(default_factory=FluidSection)


def read_medium(keys: MediumKeys, in_orbit: bool, world: World | None, document: Document, notes: Notes) -> Medium:
    named = (world and world.medium) or Medium()
    name, fluid = keys.medium or named.name, keys.fluid
    if in_orbit and name == "water":
        whose = "" if keys.medium else "the world has an ocean, but "
        mend = f"{_INTO_FREE_SPACE}, or `environment.medium: vacuum` to fly in orbit."
        raise InputError(f"{whose}water cannot be in orbit", document.where(["environment", "medium"]), mend)
    if in_orbit and any(keys.uniform_gravity or ()):
        where = document.where(["environment", "uniform_gravity"])
        raise InputError("nothing has weight in orbit", where, f"{_INTO_FREE_SPACE}, or remove this key.")
    if in_orbit and name == "air" and fluid.surface is not None:
        raise InputError(
            "a cabin's air has no surface", document.where(["environment", "fluid", "surface"]), "Remove it."
        )

    gravity = keys.uniform_gravity or (world.gravity if world and name != "vacuum" and not in_orbit else _NO_GRAVITY)
    if world:
        _note_dropped_fields(world, keys.uniform_gravity is None and not any(gravity), notes)
    up = as_vector([-part / math.hypot(*gravity) + 0.0 for part in gravity]) if any(gravity) else named.up
    if name == "vacuum":
        if fluid != FluidSection():
            notes.add("ignored", "there is no fluid in vacuum", document.where(["environment", "fluid"]))
        return Medium(gravity=gravity, up=up)
    if name == "water" and not any(gravity) and keys.uniform_gravity is None:
        text = (
            "nothing sinks or floats, as there is no gravity. Set `environment.uniform_gravity: [0, 0, -9.81]` for it"
        )
        notes.add("info", text, document.where(["environment", "medium"]))
    base = named if named.name == name else Medium(name, DENSITIES[name])
    return replace(base, gravity=gravity, up=up, **fluid.model_dump(include=_STATE_OF_FLUID, exclude_none=True))


def read_fluid(keys: FluidSection, document: Document) -> Fluid:
    return Fluid(keys.drag_coefficient, keys.added_mass, keys.trim, document.where(["environment", "fluid", "trim"]))


def _note_dropped_fields(world: World, drops_gravity: bool, notes: Notes) -> None:
    fields: dict[str, Vector] = {"gravity": world.gravity} if drops_gravity else {}
    fields |= {"wind": world.wind, "magnetic field": world.magnetic_field}
    if dropped := [name for name, vector in fields.items() if any(vector)]:
        text = f"the world's {' and '.join(dropped)}: here there is only the scenario's environment"
        notes.add("ignored", text, world.where)
