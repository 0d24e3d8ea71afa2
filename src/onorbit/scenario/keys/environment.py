"""The keys of a scenario's `environment`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.custom.keys import OwnPartKeys
from onorbit.environment.surroundings import Trim
from onorbit.scenario.gravity import GravityChoice
from onorbit.scenario.keys.headings import HeadingKeys

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Coefficient = Annotated[float, Field(ge=0, le=100)]


class ConstantDensityKeys(Keys):
    type: Literal["constant"]
    """The same density at every place and time."""
    density: Annotated[float, Field(ge=0, le=2)]
    """In kg/m³."""


class NrlmsisKeys(Keys):
    type: Literal["nrlmsis"]
    """NRLMSIS 2.1, with steady indices or those of a file."""
    f107: Annotated[float, Field(ge=50, le=500)] | None = None
    """The daily F10.7, in solar flux units."""
    f107a: Annotated[float, Field(ge=50, le=500)] | None = None
    """The 81-day mean of F10.7, in solar flux units."""
    ap: Annotated[float, Field(ge=0, le=400)] | None = None
    """The daily geomagnetic index Ap. With `file`, it is only for the monthly predictions, which have none."""
    file: str | None = None
    """A CelesTrak space-weather file, such as SW-All.csv or SW-All.txt, which gives the indices of each date."""
    ap_history: bool | None = None
    """With `file`: follow the last 57 hours of the three-hourly ap, as by default, or else the daily Ap alone."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("f107", "f107a", "ap"):
            if self.file is None and getattr(self, key) is None:
                raise KeyProblem("is missing", "Give f107, f107a and ap, or a space-weather `file`.", [key])
            if self.file is not None and key != "ap" and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `file`", "Keep one of the two.", [key])
        if self.file is None and self.ap_history is not None:
            raise KeyProblem("needs a space-weather `file`", "Add one, or remove this.", ["ap_history"])
        return self


def _by_type(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Only a `type` that is not built in may have keys of its own."""
    if not isinstance(given, dict):
        return handler(given)
    built_in: dict[str, type[Keys]] = {"constant": ConstantDensityKeys, "nrlmsis": NrlmsisKeys, "ussa76": NrlmsisKeys}
    name = str(given.get("type", "constant" if "density" in given else "nrlmsis"))
    return built_in.get(name.lower(), OwnPartKeys).model_validate(given)


class RaysKeys(Keys):
    geometry: Literal["visual", "collision"] = "visual"
    """The shapes that the rays strike."""
    density: Annotated[float, Field(ge=0.1, le=30)] = 1.0
    """A factor on the number of rays along each side of their matrix."""
    every_step: bool = False
    """Cast the rays at every step, and not only when the geometry has moved against them."""


class FluidKeys(Keys):
    density: Annotated[float, Field(gt=0, le=30_000)] | None = None
    """In kg/m³. By default the world's, or 1.204 for air and 1000 for water."""
    surface: Number | None = None
    """The height of a flat free surface, in m. By default the world's, or none."""
    current: tuple[Number, Number, Number] | None = None
    """A uniform flow, in m/s and world axes. By default the world's, or none."""
    drag_coefficient: Coefficient | None = None
    """One for all shapes, where 0 turns drag off. By default each shape has its own."""
    added_mass: Coefficient = 1.0
    """A factor on the added mass of ideal flow."""
    trim: Trim | dict[str, Trim] = "none"
    """What is made neutrally buoyant: each whole model, or each link. It may be given by model."""


class EnvironmentKeys(HeadingKeys):
    gravity: GravityChoice = "point_mass"
    """The Earth's field: a point mass, with its oblateness (j2), none, or spherical harmonics with the Sun and Moon."""
    relative_motion: bool = True
    """Apply the force that makes each link follow its own orbit."""
    gravity_gradient: bool = True
    """Apply each link's own gravity-gradient torque."""
    drag: bool = True
    """Apply the drag of the Earth's atmosphere."""
    solar_pressure: bool = False
    """Apply the pressure of sunlight."""
    contacts: bool = True
    """Let collision shapes touch: those of different models, and links that collide with their own model."""
    animations: bool = False
    """Play the paths of a Stonefish file's animated bodies."""
    atmosphere: Annotated[
        Literal["ussa76"] | ConstantDensityKeys | NrlmsisKeys | OwnPartKeys, WrapValidator(_by_type)
    ] = "ussa76"
    """The model of the air's density: the U.S. Standard Atmosphere 1976, a constant, NRLMSIS, or your own."""
    dynamic_pressure_factor: PositiveFloat = 0.5
    """The factor on ρ C_D A v² in drag. OnOrbitROS's manual prints 0.25."""
    reflectivity_coefficient: Annotated[float, Field(ge=0, le=2)] = 1.3
    """For solar pressure: 1 absorbs all light, and 2 sends it all straight back."""
    rays: RaysKeys = Field(default_factory=RaysKeys)
    """The rays by which drag, solar pressure and plumes find the surfaces that they load."""
    medium: Literal["vacuum", "air", "water"] | None = None
    """What surrounds the models. By default the world's, or vacuum."""
    uniform_gravity: tuple[Number, Number, Number] | None = None
    """For tests on the ground, in m/s² and world axes. By default the world's in air or water, or none."""
    fluid: FluidKeys = Field(default_factory=FluidKeys)
    """The state of the air or water, and how the models take to it."""

    @model_validator(mode="before")
    @classmethod
    def _explain_atmosphere(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("atmosphere") == "nrlmsis":
            mend = "Write {type: nrlmsis, f107: 150, f107a: 150, ap: 4}, or {type: nrlmsis, file: SW-All.csv}."
            raise KeyProblem("NRLMSIS needs its solar indices", mend, ["atmosphere"])
        if isinstance(given, dict) and given.get("atmosphere") == "constant":
            mend = "Write {type: constant, density: 1.4e-12}."
            raise KeyProblem("a constant atmosphere needs its density", mend, ["atmosphere"])
        return given
