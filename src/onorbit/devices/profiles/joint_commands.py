"""Rock's rules for a command to a set of joints."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.parts.arguments import names_of
from onorbit.parts.servos.servos import Mode


class InvalidCommand(Exception):
    pass


def read_command(joints: Sequence[str], fields: Mapping[Mode, Any]) -> list[tuple[Mode, float]]:
    """Return each joint's mode and value. None or an empty list leaves a field unset, and None or NaN an entry."""
    columns = {mode: _column(mode, given, len(joints)) for mode, given in fields.items() if given is not None}
    commands = []
    for index, joint in enumerate(joints):
        chosen = {mode: column[index] for mode, column in columns.items() if column and not math.isnan(column[index])}
        if len(chosen) != 1:
            found = " and ".join(chosen) or "nothing"
            raise InvalidCommand(f"'{joint}' was given {found}, but takes exactly one of position, velocity and effort")
        commands.append(chosen.popitem())
    return commands


def check_names(joints: Sequence[str], names: Iterable[str] | None) -> None:
    given = names_of(names)
    if given != list(joints):
        found = f"names {reprlib.repr(given)}" if given else "has no names"
        raise InvalidCommand(f"the command {found}, but must name {list(joints)} unless `ignore_joint_names` is set")


def _column(mode: Mode, given: Any, count: int) -> list[float]:
    try:
        values = np.atleast_1d(np.asarray(given, dtype=float))
    except (TypeError, ValueError, OverflowError):
        raise InvalidCommand(f"the {mode} is {reprlib.repr(given)}, which is not a list of numbers") from None
    if values.shape not in ((0,), (count,)):
        size = " × ".join(map(str, values.shape))
        raise InvalidCommand(f"the {mode} has a size of {size}, but the device's is {count}")
    if (np.abs(values) > MAX_MAGNITUDE).any():
        raise InvalidCommand(f"the {mode} is infinite, or beyond {MAX_MAGNITUDE:g}")
    return values.tolist()
