"""How a scenario names a user's part, and how its class is found and its keys are checked."""

import inspect
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, WithJsonSchema

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.keys import KeyPath, Keys, as_named_mapping
from onorbit.base.user_code import deferring_kind, exception_text, import_source, member_of
from onorbit.custom.bases import Atmosphere, Controller, Force, Part, Sensor
from onorbit.documents.document import Document
from onorbit.documents.paths import resolve_path
from onorbit.documents.validation import blaming, checked_keys

ENTRY_POINTS = "onorbit.parts"
ATMOSPHERE = ("environment", "atmosphere")


class OwnPartKeys(Keys):
    """Any further keys are those that its class declares."""

    model_config = ConfigDict(extra="allow")

    type: Annotated[Any, WithJsonSchema({"type": "string"})]
    """Its class, as file.py:Class or module:Class, or the name of an installed package's entry point."""
    compiled: bool | None = None
    """Whether Numba compiles it, which takes seconds and makes it many times faster. By default, as its class says."""
    update_rate: PositiveFloat | None = None
    """How often its `update` is called, in Hz. By default, as its class says, or else at every step."""
    active: bool | None = None
    """Whether a controller starts switched on, as it does by default."""


class ModelPartKeys(Keys):
    parts: Annotated[dict[str, OwnPartKeys], BeforeValidator(as_named_mapping)] = Field(default_factory=dict)
    """Forces, actuators, sensors and controllers of your own, by name."""


def own_entries(scenario_keys: Any) -> Iterator[tuple[KeyPath, OwnPartKeys]]:
    """Yield the place and the keys of each part in a scenario."""
    if isinstance(air := scenario_keys.environment.atmosphere, OwnPartKeys):
        yield ATMOSPHERE, air
    for index, model in enumerate(scenario_keys.models):
        yield from ((("models", index, "parts", name), entry) for name, entry in model.parts.items())


def source_of(entry: OwnPartKeys, at: KeyPath, document: Document) -> tuple[Path | str, str]:
    """Return the file or module, which is "" for an entry point, and the name in it."""
    if inspect.isclass(entry.type):
        return entry.type.__module__, entry.type.__qualname__
    where, (source, _, name) = document.where((*at, "type")), str(entry.type).strip().rpartition(":")
    if not isinstance(entry.type, str) or name.endswith(".py") or not name:
        raise InputError("does not name a class", where, "Write file.py:Class, module:Class or an entry point's name.")
    return resolve_path(source, where, document) if source.endswith(".py") else source, name


def load_classes(scenario_keys: Any, document: Document) -> dict[KeyPath, type[Part]]:
    """A file is run once for each scenario, however many of its classes are used."""
    modules: dict[Path | str, ModuleType] = {}
    classes = {}
    for at, entry in own_entries(scenario_keys):
        where, (source, name) = document.where((*at, "type")), source_of(entry, at, document)
        if inspect.isclass(entry.type):
            found = entry.type
        elif source:
            modules[source] = modules.get(source) or import_source(source, where)
            found = member_of(modules[source], source, name, where)
        else:
            found = _entry_point(name, where)
        classes[at] = _checked_class(found, name, at == ATMOSPHERE, where)
    return classes


def own_keys(kind: type[Part], entry: OwnPartKeys, at: KeyPath, document: Document) -> Keys:
    with blaming(document, at):
        keys: Keys = _with_whole_paths(checked_keys(kind.Keys, entry.model_extra or {}), at, document)
    return keys


def _with_whole_paths(value: Any, at: KeyPath, document: Document) -> Any:
    if isinstance(value, Path):
        return resolve_path(str(value), document.where(at), document)
    if isinstance(value, BaseModel):
        return value.model_copy(update=_with_whole_paths(dict(value), at, document))
    if type(value) is dict:
        return {key: _with_whole_paths(each, (*at, key), document) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_whole_paths(each, (*at, index), document) for index, each in enumerate(value))
    return value


def resolved_entry(kind: type[Part], entry: OwnPartKeys, at: KeyPath, document: Document) -> Mapping[str, Any]:
    """Return plain data with the defaults filled in, that names the class from any folder."""
    named = ":".join(map(str, source_of(entry, at, document))).removeprefix(":")
    common = {key: value for key in OwnPartKeys.model_fields if (value := getattr(entry, key)) is not None}
    return common | {"type": named} | own_keys(kind, entry, at, document).model_dump(mode="json", by_alias=True)


def _entry_point(name: str, where: Location) -> Any:
    offered = metadata.entry_points(group=ENTRY_POINTS)
    if not (found := {point.value: point for point in offered.select(name=name)}):
        mend = f"Write file.py:Class, or install the package that has it. {list_choices(name, sorted(offered.names))}"
        raise InputError(f"no installed package offers a part '{name}'", where, mend)
    if len(found) > 1:
        raise InputError(f"several packages offer a part '{name}'", where, f"Write one of {', '.join(found)}.")
    try:
        return found.popitem()[1].load()
    except Exception as problem:
        raise InputError(f"the part '{name}' cannot be imported: {exception_text(problem)}", where) from problem


def _checked_class(found: Any, name: str, is_atmosphere: bool, where: Location) -> type[Part]:
    bases = (Atmosphere,) if is_atmosphere else (Force, Sensor, Controller)
    if not (inspect.isclass(found) and issubclass(found, bases)):
        wanted = "Atmosphere" if is_atmosphere else "Force, Actuator, Sensor or Controller"
        raise InputError(
            f"'{name}' is not a part that can go here", where, f"Derive it from onorbit.extend's {wanted}."
        )
    if not (inspect.isclass(found.Keys) and issubclass(found.Keys, Keys)):
        raise InputError(f"the Keys of '{name}' would check nothing", where, "Derive them from onorbit.extend.Keys.")
    for key in found.Keys.model_fields.keys() & {*OwnPartKeys.model_fields, "name"}:
        raise InputError(f"'{name}' declares the key `{key}`, which every part has already", where, "Rename it.")
    if found.evaluate is Part.evaluate and found.update is Part.update and not is_atmosphere:
        raise InputError(f"'{name}' would do nothing", where, "Give it a method `evaluate(self, time)`.")
    for method in ("evaluate", "update"):
        if deferring_kind(getattr(found, method)):
            raise InputError(f"`{method}` of '{name}' would never run", where, "Write it with no `yield` or `async`.")
    return found
