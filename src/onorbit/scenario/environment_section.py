"""The keys of a scenario's `environment`."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, model_validator

from onorbit.base.notes import Notes
from onorbit.environment.atmosphere import Nrlmsis, Ussa76
from onorbit.forces.context import Environment
from onorbit.model.description import World
from onorbit.scenario.document import Document
from onorbit.scenario.medium_section import MediumKeys, read_fluid, read_medium
from onorbit.scenario.orbit_section import OrbitSetup
from onorbit.scenario.validation import KeyProblem, Section


class NrlmsisSection(Section):
    type: Literal["nrlmsis"]
    f107: Annotated[float, Field(ge=50, le=500)]
    f107a: Annotated[float, Field(ge=50, le=500)]
    ap: Annotated[float, Field(ge=0, le=400)]


class RaysSection(Section):
    geometry: Literal["visual", "collision"] = "visual"
    density: Annotated[float, Field(ge=0.1, le=30)] = 1.0
    every_step: bool = False


class EnvironmentSection(MediumKeys):
    gravity: Literal["point_mass", "j2", "none"] = "point_mass"
    relative_motion: bool = True
    gravity_gradient: bool = True
    drag: bool = True
    solar_pressure: bool = False
    contacts: bool = True
    animations: bool = False
    atmosphere: Literal["ussa76"] | NrlmsisSection = "ussa76"
    dynamic_pressure_factor: PositiveFloat = 0.5
    reflectivity_coefficient: Annotated[float, Field(ge=0, le=2)] = 1.3
    rays: RaysSection = Field(default_factory=RaysSection)

    @model_validator(mode="before")
    @classmethod
    def _explain_nrlmsis(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("atmosphere") == "nrlmsis":
            mend = "Write {type: nrlmsis, f107: 150, f107a: 150, ap: 4}."
            raise KeyProblem("NRLMSIS needs its solar indices", mend, ["atmosphere"])
        return given


def read_environment(
    keys: EnvironmentSection, orbit: OrbitSetup, world: World | None, document: Document, notes: Notes
) -> Environment:
    in_orbit = not orbit.orbit.is_free_space
    medium = read_medium(keys, in_orbit, world, document, notes)
    is_outside = medium.name == "vacuum"
    if in_orbit and not is_outside:
        text = "air in orbit is a cabin's: it is at rest in lvlh, and keeps off the atmosphere's drag and the sunlight"
        notes.add("info", text, document.where(["environment", "medium"]))
    air = keys.atmosphere
    return Environment(
        **keys.model_dump(
            exclude={"contacts", "drag", "solar_pressure", "atmosphere", "rays", *MediumKeys.model_fields}
        ),
        drag=keys.drag and is_outside,
        solar_pressure=keys.solar_pressure and is_outside,
        atmosphere=Ussa76() if air == "ussa76" else Nrlmsis(air.f107, air.f107a, air.ap),
        drag_coefficient=orbit.drag_coefficient,
        atmosphere_angular_velocity=orbit.atmosphere_angular_velocity,
        ray_geometry=keys.rays.geometry,
        ray_density=keys.rays.density,
        recast_every_step=keys.rays.every_step,
        medium=medium,
        fluid=read_fluid(keys.fluid, document),
    )
