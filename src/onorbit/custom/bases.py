"""The classes that users derive their own parts from."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import ConfigDict, ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from onorbit.base import keys as base_keys
from onorbit.base.arrays import Array

if TYPE_CHECKING:
    from onorbit.custom.setup import Setup


class Keys(base_keys.Keys):
    """The keys of a part, as a pydantic model. A `Path` is taken from the folder of the file that gives it."""

    model_config = ConfigDict(validate_default=True, ser_json_inf_nan="constants")

    @field_validator("*", mode="wrap")
    @classmethod
    def _take_any_default(cls, given: Any, check: ValidatorFunctionWrapHandler, about: ValidationInfo) -> Any:
        """A default gets its field's type, so that 2 compiles as 2.0. One such as infinity or None stays as it is."""
        try:
            return check(given)
        except ValidationError:
            if repr(given) == repr(cls.model_fields[str(about.field_name)].default):
                return given
            raise


class Part:
    """What all five kinds share. Derive from one of those.

    `__init__` declares all that the part reads, remembers and sets. After it the attributes are fixed: the
    integrator goes back and forth within a step, so whatever changes has to be a declared state.
    """

    Keys: ClassVar[type[base_keys.Keys]] = Keys  # replace it by an inner class, with a field for each key

    keys: Any  # the scenario's keys for this part, checked. It is set before `__init__` is called
    compiled: bool = False  # whether Numba compiles the methods
    update_rate: float | None = None  # Hz, of `update` and of new random numbers. None is every step
    longest_step: float = 0.0  # s that `step: auto` may span. Raise it only if the part has no jumps in time

    _is_frozen = False

    def __init__(self, keys: Any, setup: "Setup") -> None:
        """Declare the part's frames, joints, states, commands and outputs through `setup`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_frozen:
            raise AttributeError(
                f"`self.{name}` cannot be assigned after `__init__`. Declare what changes with `setup.state` or "
                "`setup.discrete_state`, and assign to its `derivative` or `value`"
            )
        super().__setattr__(name, value)

    def evaluate(self, time: float) -> None:
        """Set forces, efforts, derivatives and outputs, which all start from zero, from the state at `time`.

        It is called at every stage of the integrator and whenever something is read, so it may remember nothing.
        """

    def update(self, time: float, period: float) -> None:
        """Set discrete states. It is called once every `period` seconds, and sees what `evaluate` has just set."""

    def _evaluate(self, time: float) -> None:
        self.evaluate(time)


class Force(Part):
    """Pushes on frames and joints by a law of its own, as a spring, a tether or an electric charge does."""


class Actuator(Force):
    """A force that takes commands, which it declares with `setup.command`."""


class Sensor(Part):
    """Measures. It is evaluated once accelerations are known, so its frames have those too, and it cannot push."""


class Controller(Part):
    """Sets the commands of joints and devices, which it claims with `setup.drive`, and so cannot push by itself."""


class Atmosphere(Part):
    """The density of the air, for drag. It is named as the `type` of `environment.atmosphere`."""

    _air: Any

    def density(self, time: float, position: Array, altitude: float) -> float:
        """Return kg/m³ at a position in eci, which is `altitude` above the ellipsoid. Both are in m."""
        raise NotImplementedError("an atmosphere needs a method `density(self, time, position, altitude)`")

    def _evaluate(self, time: float) -> None:
        self.evaluate(time)
        air = self._air
        for point in range(len(air.density)):
            air.density[point] = self.density(time, air.position[point], air.altitude[point])
            if air.density[point] < 0.0:
                raise ValueError("`density` returned a negative number")
