"""The unit of a swept key, as the key's own description gives it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel

from onorbit.base.keys import KeyPath
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.control.keys import ControlEntryKeys
from onorbit.control.registry import controller_section
from onorbit.parts.sensors.keys import SensorKeys
from onorbit.parts.sensors.registry import load_kind
from onorbit.scenario.json_schema import key_descriptions
from onorbit.scenario.keys.top_level import ScenarioKeys
from onorbit.scenario.orbits.types.keys import OrbitKeys
from onorbit.scenario.orbits.types.registry import load_orbit_type

_SYMBOL = r"(?:km|kg|rad|deg|Hz|[msNATJ])[²³]?"
_UNIT = rf"(?:{_SYMBOL}|1(?=/))(?:[·/]{_SYMBOL})*"
_STATED = re.compile(rf"\b[Ii]n ({_UNIT}(?: or {_UNIT})?)(?![\w/·'])|\b(deg)rees\b")
# An entry of these has the keys of its `type` too.
_OF_TYPE: dict[Any, Callable[[str], type[BaseModel]]] = {
    OrbitKeys: load_orbit_type,
    ControlEntryKeys: controller_section,
    SensorKeys: lambda name: load_kind(name).settings,
}


def input_units(plan: SweepPlan) -> dict[str, str]:
    return {key: unit_of(place, plan.scenario) for key, place in plan.places.items()}


def unit_of(place: KeyPath, scenario: Mapping[str, Any]) -> str:
    """It is empty unless the description names just one unit. `scenario` is the resolved one."""
    kinds: list[Any] = [ScenarioKeys]
    node: Any = scenario
    descriptions: list[str] = []
    for part in place:
        kinds = [each for kind in kinds for each in _alternatives(kind)]
        if isinstance(node, dict) and isinstance(name := node.get("type"), str):
            kinds += [_OF_TYPE[kind](name) for kind in kinds if kind in _OF_TYPE]
        sections = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        if owners := [section for section in sections if part in section.model_fields]:
            descriptions = [key_descriptions(section).get(str(part), "") for section in owners]
            kinds = [section.model_fields[str(part)].annotation for section in owners]
        elif items := [each for kind in kinds if get_origin(kind) in (tuple, list, dict) for each in get_args(kind)]:
            kinds = items  # an entry or a component, which has the unit of the whole
        else:
            return ""
        kinds = [OrbitKeys] if node is scenario and part == "orbit" else kinds
        node = _child(node, part)
    units = {"".join(found) for text in descriptions for found in _STATED.findall(text)}
    return units.pop() if len(units) == 1 else ""


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) in (None, tuple, list, dict):
        yield kind
    else:
        for each in get_args(kind)[: 1 if get_origin(kind) is Annotated else None]:
            yield from _alternatives(each)


def _child(node: Any, part: str | int) -> Any:
    if isinstance(node, list) and isinstance(part, int):
        return node[part]
    return node.get(part) if isinstance(node, dict) else None
