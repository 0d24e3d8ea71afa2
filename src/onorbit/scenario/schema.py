"""The keys of a scenario file. Each larger section has a file of its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from onorbit.base.section import as_list
from onorbit.scenario.actuator_sections import ActuatorKeys
from onorbit.scenario.control_sections import ControlKeys
from onorbit.scenario.environment_section import EnvironmentSection
from onorbit.scenario.gripper_sections import GripperKeys
from onorbit.scenario.link_sections import LinkKeys
from onorbit.scenario.mission_sections import MissionKeys
from onorbit.scenario.profile_sections import ProfileKeys
from onorbit.scenario.recording_section import RecordingSection
from onorbit.scenario.ros_sections import RosKeys
from onorbit.scenario.sensor_sections import SensorKeys
from onorbit.scenario.servo_sections import ServoSection, TrajectorySection
from onorbit.scenario.validation import KeyProblem, Section

FORMAT = 1
DEFAULT_STEP = 0.01
MIN_STEP, MAX_STEP = 1e-7, 100.0  # s
MAX_COMPONENT = 1e9  # m, m/s or rad/s

Component = Annotated[float, Field(ge=-MAX_COMPONENT, le=MAX_COMPONENT)]
Triple = tuple[Component, Component, Component]


class WorldSection(Section):
    file: str
    args: dict[str, Any] = Field(default_factory=dict)


class RandomSpinSection(Section):
    random_axis: Annotated[float, Field(ge=0, le=MAX_COMPONENT)]  # rad/s, about an axis that the seed draws


class ModelSection(SensorKeys, ActuatorKeys, GripperKeys, LinkKeys):
    """With no `file`, it adjusts the world's model of that name."""

    name: str | None = None
    file: str | None = None
    args: dict[str, Any] = Field(default_factory=dict)
    frame: Literal["lvlh", "world"] | None = None
    position: Triple | None = None
    orientation: tuple[float, float, float, float] | None = None
    velocity: Triple | None = None
    angular_velocity: Triple | RandomSpinSection | None = None
    root: Literal["free", "fixed", "lvlh"] | None = None
    mount: str | None = None
    decompose: bool | tuple[str, ...] = False
    joint_positions: dict[str, Annotated[tuple[Component, ...], BeforeValidator(as_list)]] = Field(default={})
    joint_velocities: dict[str, Annotated[tuple[Component, ...], BeforeValidator(as_list)]] = Field(default={})
    servos: dict[str, ServoSection | None] | str = Field(default_factory=dict)
    brakes: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    trajectories: tuple[TrajectorySection, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.name is None:
            raise KeyProblem("is missing", "Name the model's URDF, xacro, SDF or Stonefish file.", ["file"])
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


class ScenarioSection(RosKeys, ProfileKeys, ControlKeys, MissionKeys):
    format: int = FORMAT
    duration: NonNegativeFloat | None = None
    step: Annotated[float, Field(ge=MIN_STEP, le=MAX_STEP)] | Literal["auto"] | None = None
    fixed_step: Annotated[float, Field(ge=MIN_STEP, le=MAX_STEP)] | None = None  # what `auto` falls back to
    tolerance: Annotated[float, Field(ge=1e-14, le=1e-3)] = 1e-10
    seed: NonNegativeInt = 0
    orbit: Any = None
    environment: EnvironmentSection = Field(default_factory=EnvironmentSection)
    packages: dict[str, str] = Field(default_factory=dict)
    search_paths: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    allow_missing_meshes: bool = False
    world: Annotated[WorldSection | None, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)] = None
    models: tuple[ModelSection, ...] = ()
    controllers: tuple[ControllerSection, ...] = ()
    recording: RecordingSection = Field(default_factory=RecordingSection)
    compare: dict[str, dict[str, Any]] = Field(default_factory=dict)  # variants by name, each a set of overrides
    versions: dict[str, Any] = Field(default_factory=dict, exclude=True)  # written into a run's copy, for people

    @model_validator(mode="before")
    @classmethod
    def _check_format(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
            raise KeyProblem(f"this onorbit reads format {FORMAT}", "For a later format, upgrade onorbit.", ["format"])
        # A heading whose lines are all commented out is as good as absent.
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
