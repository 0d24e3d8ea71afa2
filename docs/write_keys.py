"""Writes reference/keys.md from the scenario's JSON Schema. Run it with `make docs`."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onorbit.scenario.json_schema import Schema, scenario_json_schema

PAGE = Path(__file__).parent / "reference/keys.md"

_OPENING = """\
# Scenario keys

This page lists every key of a [scenario](scenario.md). `make docs` generates it from the schema that editors use.
Units are SI and radians unless a key says otherwise. A heading gives the place of its keys, in which `*` stands for
each entry of a list or a mapping. Where the same keys serve in several places, they stand under the first. Bounds of
1e9 and beyond are not shown.
"""
_LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_FAR, _FEWEST_BORROWED = 1e9, 2
_TYPES = {"string": "text", "boolean": "true or false", "object": "mapping", "array": "list", "null": ""}


class _Page:
    def __init__(self, schema: Schema) -> None:
        self._definitions, self._places = schema["definitions"], dict[str, str]()
        self._tables: dict[str, dict[str, str]] = {}
        names = list(schema["properties"])
        first = names.index("format")  # the sections of missions and controllers come before it in the schema
        top = {name: schema["properties"][name] for name in names[first:] + names[:first]}
        self.text = "\n".join([_OPENING, *self._section("", {"properties": top})])

    def _section(self, place: str, section: Schema) -> Iterator[str]:
        """Yield its table, then those of its types, each followed by the sections that it is the first to name."""
        kinds = {
            case["if"]["properties"]["type"]["const"]: case["then"]
            for case in section.get("allOf", ())
            if "properties" in case["if"]
        }
        own = [kind["properties"] for kind in kinds.values()]
        common = {name: key for name, key in (own or [{}])[0].items() if key and all(key == of.get(name) for of in own)}
        keys = section["properties"] | common
        yield from self._table(place, f"`{place}`" if place else "Top level", keys, section.get("required", ()))
        for name, kind in kinds.items():
            particular = {key: value for key, value in kind["properties"].items() if key not in keys}
            yield from self._table(place, f"`{place}` of type `{name}`", particular, kind["required"])

    def _table(self, place: str, title: str, keys: Schema, required: Any) -> Iterator[str]:
        known = len(self._places)
        rows = {name: self._row(place, name, key, name in required) for name, key in keys.items()}
        yield f"{'###' if '.' in place.removesuffix('.*') else '##'} {title}\n"
        yield from self._borrowed(rows)
        if rows:
            yield "\n".join(["| Key | Value | Default | Meaning |", "| --- | --- | --- | --- |", *rows.values(), ""])
        elif not keys:
            yield "It has no further keys.\n"
        self._tables[title] = rows
        for reference, inner in list(self._places.items())[known:]:
            yield from self._section(inner, self._definitions[reference])

    def _borrowed(self, rows: dict[str, str]) -> Iterator[str]:
        """Take out the rows that an earlier table has, and point to it."""
        for title, earlier in self._tables.items():
            if len(same := [name for name, row in rows.items() if earlier.get(name) == row]) >= _FEWEST_BORROWED:
                names = "the whole table" if len(same) == len(earlier) else ", ".join(f"`{name}`" for name in same)
                yield textwrap.fill(f"It has {names} from", 120) + f"\n[{title}](#{_anchor(title)}).\n"
                for name in same:
                    del rows[name]

    def _row(self, place: str, name: str, key: Schema, is_required: bool) -> str:
        meaning, _, default = key["description"].partition(" Default: ")
        default = "required" if is_required else default and f"`{default[:-1]}`".replace('"', "")
        meaning = re.sub(r"`[^`]*`|[<*]", lambda found: "\\" * (len(found[0]) == 1) + found[0], meaning)
        cells = f"`{name}`", self._value(key, f"{place}.{name}".lstrip(".")), default, meaning
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    def _value(self, key: Schema, place: str) -> str:
        if "$ref" in key:
            reference = key["$ref"].rpartition("/")[2]
            if reference not in self._places:
                is_taken = place in self._places.values()
                self._places[reference] = f"{place} ({_in_words(reference)})" if is_taken else place
            return f"[keys](#{_anchor(self._places[reference])})"
        if choices := key.get("anyOf") or key.get("oneOf"):
            return " or ".join(filter(None, dict.fromkeys(self._value(choice, place) for choice in choices)))
        if "enum" in key or "const" in key:
            return ", ".join(f"`{choice}`" for choice in key.get("enum") or [key["const"]])
        kind = key.get("type", "any")
        kind = kind[0] if isinstance(kind, list) else kind
        inner = key.get("items") or key.get("additionalProperties")
        if isinstance(inner, dict) and (each := self._value(inner, f"{place}.*")) != "mapping":
            size = key.get("minItems") if key.get("minItems") == key.get("maxItems") else None
            each = f"({each})" if " or " in each or "`," in each else each
            return f"{size} × {each}" if size else f"{_TYPES[kind]} of {each}"
        bounds = {name: key[name] for name in _LIMITS if abs(key.get(name, _FAR)) < _FAR}
        if "exclusiveMinimum" in bounds:
            bounds.pop("minimum", None)
        limits = " and ".join(f"{_LIMITS[name]} {bound:g}" for name, bound in bounds.items())
        return f"{_TYPES.get(kind, kind)} {limits}".strip()


def _in_words(class_name: str) -> str:
    return " ".join(re.findall(r"[A-Z][a-z]*", class_name.removesuffix("Keys"))).lower()


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-")


def page_text() -> str:
    return _Page(scenario_json_schema()).text


if __name__ == "__main__":
    PAGE.write_text(page_text())
