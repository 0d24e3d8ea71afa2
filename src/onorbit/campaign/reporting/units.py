"""The unit of a swept key, as the key's own description gives it."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel

from onorbit.base.keys import KeyPath
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.scenario.json_schema import TYPED_ENTRIES, key_descriptions
from onorbit.scenario.keys.top_level import ScenarioKeys
from onorbit.scenario.orbits.types.keys import OrbitKeys

_SYMBOL = r"(?:km|kg|rad|deg|Hz|[msNATJV])[²³]?"
_PRODUCT = rf"(?:{_SYMBOL}|1(?=/))(?:[·/]√?{_SYMBOL})*(?![\w/·'])"
_UNIT = rf"{_PRODUCT}(?: (?:per|for each) (?:√?{_PRODUCT}|\({_PRODUCT}\)²))?"
_LISTED = rf"(?>{_UNIT}(?:(?:,| or| and) {_UNIT})*)"  # it depends on the joint, or on the component
# A unit after "or in", or before either of the last two phrases, is not that of the key as a whole.
_STATED = re.compile(rf"(?<!or )\b[Ii]n ({_LISTED})(?!, for a unit of| to this power)|\b(deg)rees\b")


def input_units(plan: SweepPlan) -> dict[str, str]:
    return {key: unit_of(place, plan.scenario) for key, place in plan.places.items()}


def unit_of(place: KeyPath, scenario: Mapping[str, Any]) -> str:
    """Return "" unless the description states just one unit. `scenario` is the resolved one."""
    kinds: list[Any] = [ScenarioKeys]
    node: Any = scenario
    descriptions: list[str] = []
    for part in place:
        kinds = [each for kind in kinds for each in _alternatives(kind)]
        if isinstance(node, dict) and isinstance(name := node.get("type"), str):
            kinds += [TYPED_ENTRIES[kind][1](name) for kind in kinds if kind in TYPED_ENTRIES]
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
    return units.pop().replace("for each", "per") if len(units) == 1 else ""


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
