"""A JSON Schema of scenarios, for editors. It is a guide to keys and types: only loading judges a scenario."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from onorbit.control.standard.registry import CONTROLLERS, load_controller_type
from onorbit.devices.sensors.registry import SENSORS, load_kind
from onorbit.scenario.control_sections import ControlEntry
from onorbit.scenario.orbit_types.registry import ORBIT_TYPES, load_orbit_type
from onorbit.scenario.schema import ScenarioSection
from onorbit.scenario.sensor_sections import SensorSection

Schema = dict[str, Any]


class _Lenient(GenerateJsonSchema):
    """A value that is converted before it is checked has other spellings too, which an editor must not flag."""

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        return inner if schema["schema"]["type"].startswith(("model", "function-before")) else {"anyOf": [inner, {}]}

    def function_plain_schema(self, schema: Any) -> Schema:
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def scenario_json_schema() -> Schema:
    controllers = {name: load_controller_type(name).Keys for name in CONTROLLERS}
    sensors = {name: load_kind(name).settings for name in SENSORS}
    orbits = {name: load_orbit_type(name) for name in ORBIT_TYPES}
    sections: list[type[BaseModel]] = [ScenarioSection, *orbits.values(), *controllers.values(), *sensors.values()]
    references, whole = models_json_schema([(one, "validation") for one in sections], schema_generator=_Lenient)
    definitions = whole["$defs"]

    def properties(section: type[BaseModel]) -> Schema:
        return definitions[references[section, "validation"]["$ref"].rpartition("/")[2]].get("properties", {})

    def by_type(kinds: Mapping[str, type[BaseModel]]) -> list[Schema]:
        return [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": {"properties": properties(keys)},
            }
            for name, keys in kinds.items()
        ]

    for section, kinds in ((ControlEntry, controllers), (SensorSection, sensors)):
        entry = definitions[section.__name__]
        entry["properties"]["type"], entry["allOf"] = {"enum": list(kinds)}, by_type(kinds)
    # `type` may be left out of an orbit, so the keys of every type are offered.
    orbit_keys: Schema = {key: {} for section in orbits.values() for key in properties(section)}
    orbit = {"properties": orbit_keys | {"type": {"enum": list(ORBIT_TYPES)}}, "allOf": by_type(orbits)}
    properties(ScenarioSection)["orbit"] = {"type": ["object", "string", "null"], **orbit}
    top = definitions.pop(ScenarioSection.__name__)
    return {"$schema": _Lenient.schema_dialect, **top, "title": "onorbit scenario", "$defs": definitions}
