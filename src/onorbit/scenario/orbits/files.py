"""Gathers an orbit's keys from a scenario, the orbit file that it names, and the overrides on both."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.documents.document import INCLUDE, read_document
from onorbit.documents.paths import resolve_path
from onorbit.scenario.orbits.omm import is_omm
from onorbit.scenario.orbits.path_points.points import MAX_FILE_BYTES
from onorbit.scenario.orbits.types.keys import OrbitContext

ONORBITROS_SPELLINGS = {"semi_major_axix": "semi_major_axis", "rate_argument_Of_perigee": "rate_argument_of_perigee"}
SNIFFED_LENGTH = 10_000  # characters, within which a file shows its format

_TLE_SUFFIXES = (".tle", ".2le", ".3le")
_DATA_SUFFIXES = (".csv", ".tsv", ".oem", ".omm", ".kvn", ".xml", ".txt", *_TLE_SUFFIXES)
_TLE_START = re.compile(r"^ *1 +\w?\d+[UCS] ", re.MULTILINE)
_JSON_OMM = re.compile(r'\s*(\[|\{[^{]*"MEAN_MOTION")', re.IGNORECASE)  # keys are a mapping, with any OMM below it


def is_data_file(path: Path) -> bool:
    """Tell a file that is an orbit by itself from one that holds keys."""
    if path.suffix.lower() == ".json":
        return bool(_JSON_OMM.match(_head(path)))
    return path.suffix.lower() in _DATA_SUFFIXES


def text_of(path: Path, context: OrbitContext) -> str:
    if not os.path.isfile(path):
        raise context.error("file", f"there is no file {path}", "Give the path of an ephemeris or of element sets.")
    return read_text(path, MAX_FILE_BYTES, context.notes)


def gather_keys(context: OrbitContext) -> OrbitContext:
    """Return a context whose value is one mapping, with the `type` that the content of its `file` implies."""
    context = _merged(context)
    keys = context.document.get(context.at)
    if keys.get("type") is None and isinstance(keys.get("file"), str) and _holds_element_sets(Path(keys["file"])):
        return with_keys(context, keys | {"type": "tle"})
    return context


def _holds_element_sets(path: Path) -> bool:
    if path.suffix.lower() in (".omm", ".json", *_TLE_SUFFIXES):
        return True
    head = _head(path)
    return "CCSDS_OEM_VERS" not in head and (is_omm(head) or bool(_TLE_START.search(head)))


def _head(path: Path) -> str:
    return read_text(path, MAX_FILE_BYTES, Notes())[:SNIFFED_LENGTH] if os.path.isfile(path) else ""


def _merged(context: OrbitContext) -> OrbitContext:
    """Put an included file's keys under those written beside its name."""
    given = context.document.get(context.at)
    if isinstance(given, str):
        given = {INCLUDE: given}
    if not isinstance(given, dict | None):
        raise InputError("is not an orbit", context.where(), "Give its keys, or the path of an orbit file.")
    context = _respelt(with_keys(context, given or {}))
    own = dict(context.document.get(context.at))
    if INCLUDE not in own:
        return context
    if not isinstance(name := own.pop(INCLUDE), str):
        raise context.error(INCLUDE, "is not a path", "Give the path of an orbit file.")
    path = resolve_path(name, context.where(INCLUDE), context.document)
    if not os.path.exists(path):
        raise InputError(f"there is no file {path}", context.where(), "Give an orbit file's path, or the orbit's keys.")
    if is_data_file(path):
        return with_keys(context, own if "lines" in own else {"file": str(path)} | own)
    included = replace(context, document=read_document(path, context.notes, for_rosparam=True), at=())
    if INCLUDE in included.document.data:
        raise included.error(INCLUDE, "an included orbit file cannot include another", "Include that file directly.")
    included = _respelt(with_keys(included, included.document.data))
    return replace(included, document=included.document.with_values(_changes(context, own, included.document.data)))


def with_keys(context: OrbitContext, keys: dict[str, Any]) -> OrbitContext:
    """Return the context with other keys, whose relative `file` is made absolute while its origin is known."""
    data: Any = dict(keys)
    if isinstance(keys.get("file"), str):
        data["file"] = str(resolve_path(keys["file"], context.where("file"), context.document))
    for key in reversed(context.at):
        data = {key: data}
    return replace(context, document=replace(context.document, data=data))


def _respelt(context: OrbitContext) -> OrbitContext:
    keys, origins = dict(context.document.get(context.at)), dict(context.document.origins)
    for wrong, right in ONORBITROS_SPELLINGS.items():
        if wrong not in keys:
            continue
        # An override's origin has no line. It wins in either spelling.
        overrides = [key for key in (wrong, right) if key in keys and context.where(key).line is None]
        if right in keys and len(overrides) != 1:
            raise context.error(wrong, f"is another spelling of {right}, which is also given", "Keep one.")
        winner = overrides[0] if overrides else wrong
        keys[right], origins[(*context.at, right)] = keys[winner], context.where(winner)
        del keys[wrong]
        context.notes.add("info", f"read as {right}", context.where(wrong))
    return with_keys(replace(context, document=replace(context.document, origins=origins)), keys)


def _changes(
    context: OrbitContext, own: dict[str, Any], base: Any, at: tuple[str, ...] = ()
) -> Iterator[tuple[str, Any, Location]]:
    """Yield `own` as dotted keys, reaching into the mappings and lists that `base` has already.

    An override stays the dotted key that it was, so that one below a single value is refused here as anywhere.
    """
    if isinstance(base, list):
        base = {str(index): item for index, item in enumerate(base)}
    for key, value in own.items():
        keys, below = (*at, key), base.get(key) if isinstance(base, dict) else None
        if isinstance(value, dict) and below is not None:
            if isinstance(below, dict | list) or (*context.at, *keys) in context.document.implied:
                yield from _changes(context, value, below, keys)
                continue
            context.notes.add("ignored", f"the included file's '{below}' is replaced as a whole", context.where(*keys))
        yield ".".join(keys), value, context.where(*keys)
