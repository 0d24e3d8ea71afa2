"""The keys of a scenario's `environment`."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, model_validator

from onorbit.base.notes import Notes
from onorbit.environment.atmosphere import Nrlmsis, Ussa76
from onorbit.environment.medium import Medium
from onorbit.forces.context import Environment
from onorbit.model.description import World
from onorbit.scenario.document import Document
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


class EnvironmentSection(Section):
    gravity: Literal["point_mass", "j2", "none"] = "point_mass"
    relative_motion: bool = True
    gravity_gradient: bool = True
    drag: bool = True
    solar_pressure: bool = False
    contacts: bool = True
    medium: Literal["vacuum"] = "vacuum"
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
    if world:
        fields = {"gravity": world.gravity, "wind": world.wind, "magnetic field": world.magnetic_field}
        if dropped := [name for name, vector in fields.items() if any(vector)]:
            text = f"the world's {' and '.join(dropped)}: in orbit there is only the scenario's environment"
            notes.add("ignored", text, world.where)
    air = keys.atmosphere
    return Environment(
        **keys.model_dump(exclude={"contacts", "medium", "atmosphere", "rays"}),
        atmosphere=Ussa76() if air == "ussa76" else Nrlmsis(air.f107, air.f107a, air.ap),
        drag_coefficient=orbit.drag_coefficient,
        atmosphere_angular_velocity=orbit.atmosphere_angular_velocity,
        ray_geometry=keys.rays.geometry,
        ray_density=keys.rays.density,
        recast_every_step=keys.rays.every_step,
        medium=Medium(),
    )
