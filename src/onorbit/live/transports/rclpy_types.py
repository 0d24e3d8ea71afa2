"""The types that a ROS 2 installation has."""

import importlib
import re
from functools import reduce
from typing import Any

_PARTS = {
    "SendGoal": "Impl.SendGoalService",
    "GetResult": "Impl.GetResultService",
    "FeedbackMessage": "Impl.FeedbackMessage",
}
_IDL_NAMES = {"boolean": "bool", "double": "float64", "float": "float32", "octet": "byte"}
_IDL_TYPE = re.compile(r"(sequence<)?([\w/]+)(?:<\d+>)?(\[\d+\])?.*")


def installed_class(type_name: str) -> Any:
    """Return None for a type that is not installed. `Name_Part` is a part of a service or action."""
    package, kind, name = type_name.split("/")
    name, _, part = name.partition("_")
    try:
        module = importlib.import_module(f"{package}.{kind}")
        return reduce(getattr, filter(None, [name, *_PARTS.get(part, part).split(".")]), module)
    except (ImportError, AttributeError):
        return None


def installed_definition(type_name: str) -> str | None:
    if (found := installed_class(type_name)) is None:
        return None
    return "\n".join(
        _IDL_TYPE.sub(_as_in_msg, kind) + f" {name}" for name, kind in found.get_fields_and_field_types().items()
    )


def _as_in_msg(idl: re.Match[str]) -> str:
    return _IDL_NAMES.get(idl[2], idl[2]) + ("[]" if idl[1] else idl[3] or "")
