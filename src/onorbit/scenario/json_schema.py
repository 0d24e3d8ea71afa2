"""A JSON Schema of scenarios, for editors. It is a guide to keys and types: only loading judges a scenario.

It keeps to draft 7, the one that editors support in full.
"""

import ast
import inspect
import itertools
import json
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from onorbit.base.keys import SYNONYMS, as_list, as_named_list, as_named_mapping, for_each_axis
from onorbit.control.keys import ControlEntryKeys
from onorbit.control.registry import CONTROLLERS, controller_section
from onorbit.documents.document import INCLUDE
from onorbit.parts.sensors.keys import SensorKeys
from onorbit.parts.sensors.registry import SENSOR_TYPES, load_kind
from onorbit.scenario.keys.headings import HeadingKeys
from onorbit.scenario.keys.top_level import ScenarioKeys
from onorbit.scenario.orbits.files import ONORBITROS_SPELLINGS
from onorbit.scenario.orbits.types.keys import OrbitKeys
from onorbit.scenario.orbits.types.registry import ORBIT_TYPES, load_orbit_type

Schema = dict[str, Any]

_DIALECT = "http://json-schema.org/draft-07/schema#"
_REFERENCE = "#/definitions/{model}"
# These entries have the keys of their `type` too. For each: the names of its types, and what imports a type's keys.
TYPED_ENTRIES: dict[type[BaseModel], tuple[Collection[str], Callable[[str], type[BaseModel]]]] = {
    OrbitKeys: (ORBIT_TYPES, load_orbit_type),
    ControlEntryKeys: (CONTROLLERS, controller_section),
    SensorKeys: (SENSOR_TYPES, lambda name: load_kind(name).settings),
}


def scenario_json_schema() -> Schema:
    types_of = {entry: {name: keys_of(name) for name in names} for entry, (names, keys_of) in TYPED_ENTRIES.items()}
    sections: list[type[BaseModel]] = [ScenarioKeys, *types_of]
    sections += [section for types in types_of.values() for section in types.values()]
    references, whole = models_json_schema(
        [(section, "validation") for section in sections], ref_template=_REFERENCE, schema_generator=_ForEditors
    )
    definitions = whole["$defs"]
    of = {section: definitions[target["$ref"].rpartition("/")[2]] for (section, _), target in references.items()}
    _allow_orbit_files(of[OrbitKeys], [of[section] for section in types_of[OrbitKeys].values()])
    for entry, types in types_of.items():
        _choose_keys_by_type(of[entry], {name: of[section] for name, section in types.items()})
    of[ScenarioKeys]["properties"]["orbit"]["anyOf"] = [
        references[OrbitKeys, "validation"],
        {"type": ["string", "null"]},
    ]
    top = definitions.pop(ScenarioKeys.__name__)
    return {"$schema": _DIALECT, **top, "definitions": definitions}


def _allow_orbit_files(orbit: Schema, types: list[Schema]) -> None:
    """An included file may give any of the keys, so none is required."""
    included = {"type": "string", "description": "An orbit file, whose keys those beside it change."}
    orbit["properties"] = {"type": orbit["properties"]["type"], INCLUDE: included}
    for schema in (orbit, *types):
        schema.pop("required")
    for keys in (schema["properties"] for schema in types):
        for wrong, right in ONORBITROS_SPELLINGS.items():
            if right in keys:
                keys[wrong] = _other_spelling(keys[right], f"OnOrbitROS's spelling of `{right}`.")


def _other_spelling(key: Schema, description: str) -> Schema:
    return key | {"description": description, "doNotSuggest": True}


def _choose_keys_by_type(entry: Schema, types: Mapping[str, Schema]) -> None:
    """Let an entry have its own keys and those of its `type`. Where that may be left out, those of any type."""
    shared = entry["properties"]
    shared["type"] = {"description": shared["type"].get("description", ""), "enum": list(types)}

    def only(keys: Schema) -> Schema:
        return {"properties": keys | {name: {} for name in shared}, "additionalProperties": False}

    entry.pop("additionalProperties")
    entry["allOf"] = [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": only(schema["properties"]) | {"required": schema.get("required", [])},
        }
        for name, schema in types.items()
    ]
    if "type" not in entry.get("required", ()):
        of_any_type = _merged([schema["properties"] for schema in types.values()])
        entry["allOf"].append({"if": {"not": {"required": ["type"]}}, "then": only(of_any_type)})


def _merged(sets_of_keys: list[Schema]) -> Schema:
    meanings: dict[str, list[Schema]] = {}
    for name, meaning in (item for keys in sets_of_keys for item in keys.items()):
        if meaning not in meanings.setdefault(name, []):
            meanings[name].append(meaning)
    return {name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in meanings.items()}


class _ForEditors(GenerateJsonSchema):
    """Describes each key, and admits the other spellings that loading converts."""

    def model_schema(self, schema: Any) -> Schema:
        result, section = super().model_schema(schema), schema["cls"]
        for meant_for_developers in ("title", "description"):
            result.pop(meant_for_developers, None)
        descriptions = key_descriptions(section)
        for name, field in section.model_fields.items():
            key = result["properties"][field.alias or name]
            if key.get("default", ...) is None:  # the description says what happens then
                del key["default"]
            if issubclass(section, HeadingKeys):
                _admit_nothing(key)
            if name in descriptions:
                key["description"] = descriptions[name] + _default_in_words(key)
        for name in section._with_synonyms:
            result["properties"][SYNONYMS[name]] = _other_spelling(
                result["properties"][name], f"Another name for `{name}`."
            )
            if name in result.get("required", ()):
                result["required"].remove(name)
        return result

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def bool_schema(self, schema: Any) -> Schema:
        return {"type": ["boolean", "string"], "pattern": "^(on|off|yes|no)$"}

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | {"type": ["string", "number"]}  # a link may be named 1

    def tuple_schema(self, schema: Any) -> Schema:
        result = super().tuple_schema(schema)
        if items := result.pop("prefixItems", None):
            result["items"] = items[0] if items.count(items[0]) == len(items) else {"anyOf": items}
        return result

    def function_before_schema(self, schema: Any) -> Schema:
        result = super().function_before_schema(schema)
        convert = schema["function"]["function"]
        if convert in (as_list, for_each_axis):
            return {"anyOf": [result, result["items"]]}
        if convert is as_named_list:
            return {"anyOf": [result, {"type": "object", "additionalProperties": {"type": "object"}}]}
        if convert is as_named_mapping:
            return {"anyOf": [result, {"type": "array", "items": {"type": ["object", "string"], "required": ["name"]}}]}
        return result


def _default_in_words(key: Schema) -> str:
    """Editors show only the description on hover. A default that is itself a set of keys says nothing there."""
    text = json.dumps(key.get("default", {}))
    return "" if "{" in text or text == "[]" else f" Default: {text}."


def _admit_nothing(key: Schema) -> None:
    """Let a key stand with no value."""
    meaning = {word: key.pop(word) for word in list(key) if word != "default"}
    choices = meaning["anyOf"] if list(meaning) == ["anyOf"] else [meaning]
    key["anyOf"] = choices if {"type": "null"} in choices else [*choices, {"type": "null"}]


def key_descriptions(section: type[BaseModel]) -> dict[str, str]:
    """Return the docstring under each field. Pydantic could, but it would read the sources at every start."""
    descriptions: dict[str, str] = {}
    for base in reversed(section.__mro__):
        if base.__module__.startswith("onorbit."):
            descriptions |= _field_docstrings(base.__module__)[base.__name__]
    return descriptions


@cache
def _field_docstrings(module: str) -> dict[str, dict[str, str]]:
    """By class, and then by field."""
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            found[node.name] = {}
            for statements in itertools.pairwise(node.body):
                match statements:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        found[node.name][field] = " ".join(text.split())
    return found
