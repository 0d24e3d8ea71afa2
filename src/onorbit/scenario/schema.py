"""The keys of a scenario file. Those of `orbit`, `recording` and the servos have files of their own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from onorbit.scenario.recording_section import RecordingSection
from onorbit.scenario.servo_sections import ServoSection, TrajectorySection
from onorbit.scenario.validation import KeyProblem, Section

FORMAT = 1
DEFAULT_STEP = 0.01
MIN_STEP, MAX_STEP = 1e-7, 100.0  # s
MAX_COMPONENT = 1e9  # m, m/s or rad/s

Component = Annotated[float, Field(ge=-MAX_COMPONENT, le=MAX_COMPONENT)]
Triple = tuple[Component, Component, Component]


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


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


class WorldSection(Section):
    file: str
    args: dict[str, Any] = Field(default_factory=dict)


class ModelSection(Section):
    """With no `file`, it adjusts the world's model of that name."""

    name: str | None = None
    file: str | None = None
    args: dict[str, Any] = Field(default_factory=dict)
    frame: Literal["lvlh", "world"] | None = None
    position: Triple | None = None
    orientation: tuple[float, float, float, float] | None = None
    velocity: Triple | None = None
    angular_velocity: Triple | None = None
    root: Literal["free", "fixed", "lvlh"] | None = None
    mount: str | None = None
    decompose: bool | tuple[str, ...] = False
    joint_positions: dict[str, Annotated[tuple[Component, ...], BeforeValidator(_as_list)]] = Field(default={})
    joint_velocities: dict[str, Annotated[tuple[Component, ...], BeforeValidator(_as_list)]] = Field(default={})
    servos: dict[str, ServoSection | None] | str = Field(default_factory=dict)
    trajectories: tuple[TrajectorySection, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.name is None:
            raise KeyProblem("is missing", "Name the model's URDF, xacro or SDF file.", ["file"])
        if self.name is not None and (not self.name.strip() or "::" in self.name):
            raise KeyProblem("is not a model's name", "Give a name that is not blank and has no '::'.", ["name"])
        for key in ("root", "frame", "velocity", "angular_velocity"):
            if self.mount and getattr(self, key) is not None:
                mend = "Remove it: a mounted model is posed in its host link's frame and moves with it."
                raise KeyProblem("cannot go with `mount`", mend, [key])
        return self


class ControllerSection(Section):
    python: str  # file.py:name or module:name
    rate: PositiveFloat
    args: dict[str, Any] = Field(default_factory=dict)


class ScenarioSection(Section):
    format: int = FORMAT
    duration: NonNegativeFloat | None = None
    step: Annotated[float, Field(ge=MIN_STEP, le=MAX_STEP)] | None = None
    seed: NonNegativeInt = 0
    orbit: Any = None
    environment: EnvironmentSection = Field(default_factory=EnvironmentSection)
    packages: dict[str, str] = Field(default_factory=dict)
    search_paths: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    allow_missing_meshes: bool = False
    world: Annotated[WorldSection | None, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)] = None
    models: tuple[ModelSection, ...] = ()
    controllers: tuple[ControllerSection, ...] = ()
    recording: RecordingSection = Field(default_factory=RecordingSection)
    versions: dict[str, Any] = Field(default_factory=dict, exclude=True)  # written into a run's copy, for people

    @model_validator(mode="before")
    @classmethod
    def _check_format(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
            raise KeyProblem(f"this onorbit reads format {FORMAT}", "For a later format, upgrade onorbit.", ["format"])
        if given.get("step") == "auto":
            raise KeyProblem("automatic steps are not available", "Give the step in seconds.", ["step"])
        # A heading whose lines are all commented out is as good as absent.
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
