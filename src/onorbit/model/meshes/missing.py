"""One warning for all the meshes that a model lacks, since an absent package takes a hundred with it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from onorbit.base.notes import Note
from onorbit.model.description import Model

MAX_FILES_LISTED = 8

_MISSING = re.compile(
    r"left out a (?P<role>visual|collision) mesh[^:]*: (?P<cause>cannot find '(?P<uri>.*?)'(?: \(.*)?)"
)


def with_missing_meshes_grouped(notes: Iterable[Note], models: Sequence[Model]) -> Iterator[Note]:
    by_model: dict[str, list[tuple[Note, re.Match[str]]]] = {}
    starts: dict[object, list[tuple[int, str]]] = {}  # by file, each link's line and model
    for model in models:
        for link in model.links:
            starts.setdefault(link.where.file, []).append((link.where.line or 0, model.name))
    for note in notes:
        if models and (match := _MISSING.fullmatch(note.text)):
            above = (start for start in starts.get(note.where.file, ()) if start[0] <= (note.where.line or 0))
            owner = max(above, default=(0, models[0].name))[1] if len(models) > 1 else models[0].name
            by_model.setdefault(owner, []).append((note, match))
        else:
            yield note
    for owner, missing in by_model.items():
        first = missing[0][0]
        yield first if len(missing) == 1 else Note("warning", _summary(owner, [one for _, one in missing]), first.where)


def _summary(model: str, missing: Sequence[re.Match[str]]) -> str:
    collisions = sum(one["role"] == "collision" for one in missing)
    permitted = f", {collisions} of them for collision, which only `allow_missing_meshes` permits" if collisions else ""
    others = [uri.rpartition("/")[2] for uri in dict.fromkeys(one["uri"] for one in missing)][1:]
    more = f" and {len(others) - MAX_FILES_LISTED} more" if len(others) > MAX_FILES_LISTED else ""
    also = f", nor {', '.join(others[:MAX_FILES_LISTED])}{more}" if others else ""
    return f"left out {len(missing)} meshes of '{model}'{permitted}: {missing[0]['cause']}{also}"
