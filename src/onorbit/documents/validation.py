"""Checks a document against pydantic sections, and words each fault as a place, a cause and a mend."""

import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.documents.document import Document, as_plain, has_key, written_key

_EXPECTED = {
    "float": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "text",
    "path": "a path",
    "list": "a list, such as [1, 2, 3]",
    "tuple": "a list, such as [1, 2, 3]",
    "dict": "keys and values",
    "model": "keys and values",
}


KeysT = TypeVar("KeysT", bound=BaseModel)


def validate(section: type[KeysT], document: Document, at: Sequence[str | int] = ()) -> KeysT:
    """Return the value at `at` as a section. An absent value is an empty mapping."""
    given = document.get(at)
    try:
        return section.model_validate({} if given is None else given)
    except ValidationError as problem:
        faults = [(_key_path(error, given), error) for error in problem.errors(include_url=False)]
    # Each branch of a union reports a fault. The one that got furthest is the one that the user meant.
    rivals = [fault for fault in faults if fault[0][: len(faults[0][0])] == faults[0][0]]
    keys, error = max(rivals, key=lambda fault: (len(fault[0]), not fault[1]["type"].endswith("_type")))
    cause, mend = _describe(error, [other for place, other in rivals if place == keys])
    raise InputError(cause, document.where((*at, *keys)), mend)


def _key_path(error: ErrorDetails, value: Any) -> KeyPath:
    """Return the error's place without the names of union branches, which pydantic mixes into it."""
    keys: list[str | int] = []
    tag_passed = False
    for part in error["loc"]:
        if not tag_passed and isinstance(value, dict) and value.get("type") == part:
            tag_passed = True
        elif has_key(value, key := written_key(value, part)):
            keys.append(key)
            value, tag_passed = value[key], False
    context = error.get("ctx", {})
    if error["type"] == "missing" and isinstance(error["loc"][-1], str):
        keys.append(error["loc"][-1])
    elif error["type"].startswith("union_tag"):
        keys.append(context["discriminator"].strip("'"))
    elif isinstance(context.get("error"), KeyProblem):
        keys.extend(context["error"].key)
    return tuple(keys)


def _describe(error: ErrorDetails, at_same_key: list[ErrorDetails]) -> tuple[str, str]:
    """Return the cause and the mend."""
    kind, context, given = error["type"], error.get("ctx", {}), error["input"]
    shown = "nothing" if given is None else reprlib.repr(given)
    if isinstance(raised := context.get("error"), KeyProblem | InputError):
        return raised.cause, raised.mend
    if isinstance(raised, Exception):
        return str(raised), ""
    if kind == "missing" and isinstance(error["loc"][-1], int):
        lacking = {other["loc"][-1] for other in at_same_key if other["type"] == "missing"}
        is_quaternion = error["loc"][-2:] == ("orientation", 3)
        hint = ": a quaternion as x, y, z, w, not roll, pitch and yaw" if is_quaternion else ""
        return f"has too few values: {shown}", f"Give {len(given) + len(lacking)}{hint}."
    if kind in ("missing", "union_tag_not_found"):
        return "is missing", "Add this key."
    if kind in ("too_long", "too_short"):
        bound = f"at most {context['max_length']}" if kind == "too_long" else f"at least {context['min_length']}"
        return f"has {context['actual_length']} values", f"Give {bound}."
    if kind in ("literal_error", "enum", "union_tag_invalid"):
        wrong, listed = context.get("tag", given), context.get("expected") or context["expected_tags"]
        choices = [choice.strip("'") for choice in re.split(", | or ", listed)]
        return f"{reprlib.repr(wrong)} is not one of the choices", list_choices(str(wrong), choices)
    if kind.endswith(("_type", "_parsing", "_from_float")) and (expected := _EXPECTED.get(kind.split("_")[0])):
        return f"expected {expected.split(',')[0]}, but found {shown}", _mend_of_type(given, expected, at_same_key)
    return f"{shown} is not allowed", error["msg"].replace("Input should", "It must", 1).rstrip(".") + "."


def _mend_of_type(given: Any, expected: str, at_same_key: list[ErrorDetails]) -> str:
    if isinstance(given, str) and re.fullmatch(r"[-+]?[\d.]+,[\d,.]+", given):
        return "Use a decimal point and no commas."
    if isinstance(given, dict) and expected == _EXPECTED["list"]:
        return "Begin each item with '- ', or write it like [1, 2, 3]."
    words = [other["ctx"]["expected"] for other in at_same_key if other["type"] == "literal_error"]
    return f"Give {', or '.join([expected, *words])}."


def checked_keys(keys_class: type[KeysT], given: Mapping[str, Any]) -> KeysT:
    """Check keys that may come from a scenario, a phase or Python. A fault is a KeyProblem, for the caller to place."""
    try:
        return validate(keys_class, Document(Path(), as_plain(given)))
    except InputError as problem:
        parts = re.findall(r"\[(\d+)\]|([^.\[]+)", problem.where.key or "")
        raise KeyProblem(problem.cause, problem.mend, [name or int(index) for index, name in parts]) from None


@contextmanager
def blaming(document: Document, at: KeyPath) -> Iterator[None]:
    """Give any KeyProblem its place in the document, below `at`."""
    try:
        yield
    except KeyProblem as problem:
        raise InputError(problem.cause, document.where((*at, *problem.key)), problem.mend) from problem.__cause__
