"""The base of every mapping of keys that users write, and the spellings of a value that all of them share."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, model_validator

from onorbit.base.errors import list_choices

KeyPath = tuple[str | int, ...]

# Bounded, so that their products stay finite.
Positive = Annotated[float, Field(gt=0, le=1e15)]
NonNegative = Annotated[float, Field(ge=0, le=1e15)]

_PAIRS = (("link", "frame"), ("effort_limit", "max_torque"), ("speed_limit", "max_speed"))
SYNONYMS = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}


class OverridingKey(str):
    """A key that an override has added. It takes the place of its synonym, where a file would be refused for both."""


class KeyProblem(ValueError):
    """Raised in a validator to blame a key below it. With no key it blames the value being checked."""

    def __init__(self, cause: str, mend: str = "", key: Sequence[str | int] = ()) -> None:
        super().__init__(cause)
        self.cause, self.mend, self.key = cause, mend, tuple(key)


class Keys(BaseModel):
    """A mapping in a user's file. Unknown keys, NaN, infinity and booleans in place of numbers are refused."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    _with_synonyms: ClassVar[tuple[str, ...]] = ()  # the keys that may be written as their `SYNONYMS`

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_unknown_keys_and_booleans(cls, given: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return handler(given)
        for key in cls._with_synonyms:
            given = under_own_name(given, key)
        names = {field.alias or name: name for name, field in cls.model_fields.items()}
        for key in given:
            if key not in names and cls.model_config.get("extra") == "forbid":
                mend = "Put a space after the colon." if ":" in str(key) else list_choices(str(key), names)
                raise KeyProblem("unknown key", mend, [key])
        section = handler(given)
        read = {key: getattr(section, name) for key, name in names.items()}
        for path in _booleans_read_as_numbers(given, read, ()):
            raise KeyProblem("expected a number, not true or false", "Give a number.", path)
        return section


def as_list(given: Any) -> Any:
    """Take one value as a list of one."""
    return given if isinstance(given, list | tuple) else [given]


def as_named_list(given: Any) -> Any:
    """Take a mapping of entries by name as a list of entries that each have a `name`."""
    if not isinstance(given, dict) or not all(isinstance(entry, dict) for entry in given.values()):
        return given
    for name, entry in given.items():
        if entry.get("name", name) != name:
            raise KeyProblem(f"is not '{name}', under which this entry stands", "Remove it.", [name, "name"])
    return [entry | {"name": name} for name, entry in given.items()]


def as_named_mapping(given: Any) -> Any:
    """Take a list of entries that each have a `name` as a mapping by name. A bare name is an entry with no keys."""
    if not isinstance(given, list):
        return given
    by_name = {}
    for index, entry in enumerate(given):
        keys = dict(entry) if isinstance(entry, dict) else {"name": entry}
        if not isinstance(name := keys.pop("name", None), str | int):
            raise KeyProblem("is missing", "Give each entry of the list a name.", [index, "name"])
        if str(name) in by_name:
            raise KeyProblem(f"'{name}' is used twice", "Give each its own name.", [index, "name"])
        by_name[str(name)] = keys
    return by_name


def under_own_name(given: dict[str, Any], key: str) -> dict[str, Any]:
    """Return the keys with the synonym of `key` replaced by it."""
    spellings = [each for each in given if each in (key, SYNONYMS[key])]
    if len(spellings) == 2 and not isinstance(spellings[1], OverridingKey):
        raise KeyProblem(f"means the same as `{spellings[0]}`", "Keep one of the two.", [spellings[1]])
    return {key if each in spellings else each: value for each, value in given.items()}


def for_each_axis(given: Any) -> Any:
    """Take one value as that of all three axes."""
    return given if isinstance(given, list | tuple) else [given] * 3


def near_unit_length(factor: float) -> AfterValidator:
    """Refuse a quaternion whose length is further from 1 than this factor. It is kept as it was typed."""

    def check(quaternion: Sequence[float]) -> Sequence[float]:
        if not 1 / factor < math.hypot(*quaternion) < factor:
            raise KeyProblem("is not a rotation", "Give a unit quaternion as x, y, z, w; [0, 0, 0, 1] is no turn.")
        return quaternion

    return AfterValidator(check)


def _booleans_read_as_numbers(given: Any, read: Any, at: KeyPath) -> Iterator[KeyPath]:
    if isinstance(given, bool) and type(read) in (int, float):
        yield at
    elif isinstance(given, dict) and isinstance(read, dict):
        for key in given:
            yield from _booleans_read_as_numbers(given[key], read.get(key), (*at, key))
    elif isinstance(given, list | tuple) and isinstance(read, list | tuple):
        for index, (item, read_item) in enumerate(zip(given, read, strict=False)):
            yield from _booleans_read_as_numbers(item, read_item, (*at, index))
