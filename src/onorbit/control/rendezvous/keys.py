"""The keys of the `rendezvous` controller."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.base.keys import AttitudeGainKeys, PilotKeys
from onorbit.control.rendezvous.state_keys import HORIZON, Orbits, RelativeStateKeys, Speed
from onorbit.control.values import Amount, Positive, as_switched

MAX_CORRECTIONS = 100


class BurnKeys(Keys):
    delta_v: tuple[Speed, Speed, Speed]
    """In m/s."""
    frame: Literal["lvlh", "world"] = "lvlh"
    """Of `delta_v`: the craft's own lvlh at the middle of the burn, or world."""
    delay: Annotated[float, Field(ge=0, le=1e7)] | None = None
    """From the command to the middle of the burn, in s. By default it burns as soon as it has turned."""


class TransferKeys(RelativeStateKeys):
    time: Annotated[float, Field(ge=1, le=1e7)] | None = None
    """From the middle of the first burn to that of the last, in s."""
    orbits: Orbits | None = None
    """That time, in the client's orbits."""
    corrections: Annotated[int, Field(ge=0, le=MAX_CORRECTIONS)] = 0
    """How many more burns aim it anew, at even times on the way."""

    @model_validator(mode="after")
    def _check_time(self) -> Self:
        if (self.time is None) == (self.orbits is None):
            raise KeyProblem("needs one time of flight", "Give either `time` or `orbits`.")
        return self


class AbortKeys(Keys):
    distance: Annotated[float, Field(ge=0.01, le=1e6)] = 100.0
    """Beyond which the craft stays from half an orbit on, in m."""


class BurnGainKeys(AttitudeGainKeys):
    max_force: Positive | None = None
    """The most that it asks of thrusters other than the engine, in N. At first there is no cap."""


def _as_burn(given: Any) -> Any:
    return given if given is None or isinstance(given, dict | BurnKeys) else {"delta_v": given}


class RendezvousKeys(PilotKeys):
    client: str = "lvlh"
    """The model, frame or estimate that it manoeuvres about. By default the reference orbit."""
    engine: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The names or globs of the rockets that it turns the craft to aim. By default it pushes without turning."""
    engine_threshold: Amount = 0.0
    """A Δv in m/s. If given, the other thrusters give smaller burns, aborts and what the engine has left over."""
    pointing_tolerance: Annotated[float, Field(gt=0, le=1)] = 0.02
    """The engine fires only within this angle of the burn's direction, in rad."""
    tolerance: Positive = 1e-5
    """The Δv that a burn may leave, in m/s, unless the least impulse is more."""
    horizon: Orbits = HORIZON
    """How many orbits ahead the status's `passive_safety` looks."""
    gains: BurnGainKeys | None = None
    """One that is left out keeps its value."""
    burn: Annotated[
        BurnKeys | None, BeforeValidator(_as_burn, json_schema_input_type=BurnKeys | tuple[float, float, float] | None)
    ] = None
    """One change of velocity."""
    transfer: TransferKeys | None = None
    """Two burns, which take the craft to a state against the client."""
    abort: Annotated[AbortKeys | None, BeforeValidator(as_switched, json_schema_input_type=AbortKeys | bool | None)] = (
        None
    )
    """Switches it on, and leaves the client with one burn."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("burn", "transfer", "abort") if getattr(self, key)]
        if len(given) > 1:
            raise KeyProblem(f"cannot go with `{given[0]}`", "Give one manoeuvre at a time.", [given[1]])
        if self.engine_threshold and not self.engine:
            raise KeyProblem("needs `engine`", "Name the engine, or remove it.", ["engine_threshold"])
        return self
