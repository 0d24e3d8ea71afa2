"""The keys at the top of a scenario file. Each larger section has a file of its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.keys import ScenarioControlKeys
from onorbit.control.mission.keys import MissionKeys
from onorbit.devices.profiles.keys import ScenarioProfileKeys
from onorbit.scenario.keys.environment import EnvironmentKeys
from onorbit.scenario.keys.headings import HeadingKeys
from onorbit.scenario.keys.model import ModelKeys
from onorbit.scenario.keys.recording import RecordingKeys
from onorbit.scenario.keys.ros import RosKeys

FORMAT = 1
DEFAULT_STEP = 0.01  # s
SUBSTEP_TOLERANCE, LONG_STEP_TOLERANCE = 1e-6, 1e-10
LEAST_TOLERANCE = 1e-14

Step = Annotated[float, Field(ge=1e-7, le=100)]


class WorldKeys(Keys):
    file: str
    """An SDF or Stonefish world."""
    args: dict[str, Any] = Field(default_factory=dict)
    """The arguments of a xacro or Stonefish file."""


def _as_world(given: Any) -> Any:
    return {"file": given} if isinstance(given, str) else given


class PythonControllerKeys(Keys):
    python: str
    """The function or class, as file.py:name or module:name."""
    rate: PositiveFloat
    """How often it is called, in Hz."""
    args: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments for the class's constructor, or for each call of the function."""


class ScenarioKeys(HeadingKeys, ScenarioProfileKeys, ScenarioControlKeys, MissionKeys):
    format: int = FORMAT
    """The version of these keys."""
    duration: NonNegativeFloat | None = None
    """How long a run lasts, in s of simulated time."""
    step: Step | Literal["auto"] | None = None
    """In s, or auto for error-controlled steps. By default the world's, or 0.01."""
    fixed_step: Step | None = None
    """The step that `step: auto` falls back to, in s. By default the world's, or 0.01."""
    tolerance: Annotated[float, Field(ge=LEAST_TOLERANCE, le=1e-3)] | None = None
    """The error allowed in each substep, in m and rad. By default 1e-6, or 1e-10 for each step of `step: auto`."""
    seed: NonNegativeInt = 0
    """The seed of all noise."""
    orbit: Any = None
    """The reference orbit, in km and degrees, or the path of an orbit file. By default, free space."""
    environment: EnvironmentKeys = Field(default_factory=EnvironmentKeys)
    """Gravity, drag, sunlight and contacts, or the air or water of a test."""
    packages: dict[str, str] = Field(default_factory=dict)
    """The folder of each package, for package:// and $(find)."""
    search_paths: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Folders in which to look for packages, model:// and meshes."""
    allow_missing_meshes: bool = False
    """Only warn of a missing collision mesh, as of a missing visual one."""
    world: Annotated[WorldKeys, BeforeValidator(_as_world, json_schema_input_type=WorldKeys | str)] | None = None
    """A world, or its file's path. Its models keep their names, and their poses are in the world frame."""
    models: tuple[ModelKeys, ...] = ()
    """The spacecraft and robots."""
    controllers: tuple[PythonControllerKeys, ...] = ()
    """Controllers written in Python. The standard ones go under `control`."""
    ros: RosKeys = Field(default_factory=RosKeys)
    """Controllers that take commands from topics, and the names of topics."""
    recording: RecordingKeys = Field(default_factory=RecordingKeys)
    """Which topics are recorded, and how often."""
    compare: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Variants that run beside this scenario, by name. Each holds dotted keys and their other values."""
    versions: dict[str, Any] = Field(default_factory=dict, exclude=True)
    """The versions that made a run, written into its copy of the scenario. They need no editing."""

    @model_validator(mode="wrap")
    @classmethod
    def _check_format(cls, given: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        """This comes before the refusal of unknown keys, which it may explain."""
        if isinstance(given, dict) and "scenario" in given and not given.keys() & {"models", "world"}:
            mend = "Run it with `onorbit sweep`, or give the scenario that it names."
            raise KeyProblem("is a sweep, not a scenario", mend)
        if isinstance(given, dict) and given.get("format") not in (None, FORMAT, str(FORMAT)):
            raise KeyProblem(f"this onorbit reads format {FORMAT}", "For a later format, upgrade onorbit.", ["format"])
        return handler(given)


def tolerance_in_force(keys: ScenarioKeys) -> float:
    if keys.step == "auto":
        return keys.tolerance or LONG_STEP_TOLERANCE
    # Version 0.1 wrote the default of automatic steps into every run's scenario, where fixed steps ignored it.
    is_leftover = keys.tolerance == LONG_STEP_TOLERANCE and str(keys.versions.get("onorbit")).startswith("0.1.")
    return SUBSTEP_TOLERANCE if is_leftover or keys.tolerance is None else keys.tolerance
