"""Gets a sweep's keys: from its file, from Python, or from the folder where it was begun."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.campaign.manifest import Manifest
from onorbit.campaign.planning.keys import SweepKeys
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.documents.document import Document, read_document
from onorbit.documents.validation import validate
from onorbit.examples import example_names, example_path

SWEEP_FILE = "sweep.yaml"

_OVERRIDE = Location("override")


def read_definition(source: str | os.PathLike[str] | Mapping[str, Any]) -> Document:
    if isinstance(source, Mapping):
        empty = Document(Path.cwd() / "sweep", {})
        return empty.with_values((str(key), value, Location(empty.path)) for key, value in source.items())
    path = Path(source).expanduser()
    examples = {name: example_path(name).with_name(SWEEP_FILE) for name in example_names()}
    examples = {name: file for name, file in examples.items() if file.exists()}
    if os.path.isfile(path / SWEEP_FILE):
        path /= SWEEP_FILE
    elif str(source) in examples and not os.path.isfile(path):
        path = examples[str(source)]
    elif not os.path.exists(path) and not path.suffix:
        cause = "is not a sweep's file or folder, nor an example that has a sweep"
        raise InputError(cause, Location(path), list_choices(str(source), examples))
    return read_document(path.absolute(), Notes())


def adjusted(document: Document, runs: int | None, overrides: Mapping[str, Any]) -> Document:
    """Take in what was given beside the file: the number of runs, and more keys for `set`."""
    if runs is not None:
        document = document.with_values([("runs", runs, _OVERRIDE)])
    if not overrides or not isinstance(own := document.get(["set"]) or {}, dict):
        return document
    plain = Document(document.path, {}).with_values([("set", overrides, _OVERRIDE)]).data["set"]
    merged = {key: value for key, value in own.items() if key not in plain} | plain
    origins = dict(document.origins)
    origins.update((("set", key), _OVERRIDE) for key in plain)
    return Document(document.path, document.data | {"set": merged}, origins)


def checked_keys(document: Document) -> SweepKeys:
    keys = validate(SweepKeys, document)
    for group in ("set", "grid", "vary"):
        for key, value in (document.get([group]) or {}).items():
            try:
                json.dumps(value)  # as the manifest will
            except TypeError as problem:
                mend = "Give only numbers, text, booleans, paths, and lists and mappings of those."
                raise InputError(f"cannot be kept: {problem}", document.where((group, key)), mend) from None
    return keys


def origins_of(document: Document) -> list[tuple[list[str], str, int | None]]:
    places = ((keys, document.where(keys)) for keys in document.origins if len(keys) <= 2)
    return [(list(map(str, keys)), str(where.file), where.line) for keys, where in places]


def definition_in(manifest: Manifest) -> Document:
    path = Path(manifest.source)
    origins: dict[Any, Location] = {
        tuple(keys): Location(path if file == manifest.source else file, line) for keys, file, line in manifest.origins
    }
    return Document(path, manifest.definition, origins)


def plan_of(manifest: Manifest) -> SweepPlan:
    document = definition_in(manifest)
    return SweepPlan(document, checked_keys(document), manifest.nominal)
