"""Checks the commands that users and nodes send, and warns about them without flooding."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.keys import KeyProblem
from onorbit.base.notes import Notes, OnorbitWarning
from onorbit.parts.arguments import number_list, refuse_unknown_commands

MAX_WARNINGS = 20  # from one device


@dataclass(frozen=True)
class TopicNames:
    """Where a device publishes its state and takes its commands."""

    state: str | None
    commands: str | None
    thrusters_type: str  # of the message with thrusters' setpoints


class Cautions:
    """Gives each warning once. Texts must leave out the values that change from one command to the next."""

    def __init__(self, device: str, notes: Notes) -> None:
        self._device, self._notes = device, notes
        self._given: set[str] = set()

    def warn(self, text: str) -> None:
        if text in self._given or len(self._given) >= MAX_WARNINGS:
            return
        self._given.add(text)
        ending = "This is said once." if len(self._given) < MAX_WARNINGS else "It gives no more warnings."
        text = f"{self._device}: {text}. {ending}"
        self._notes.add("warning", text)
        warnings.warn(text, OnorbitWarning, stacklevel=2)

    def clamped(self, quantity: str, names: Sequence[str], asked: Array, kept: ArrayLike) -> None:
        for index in np.flatnonzero(asked != kept).tolist():
            self.warn(f"a {quantity} for '{names[index]}' was out of range, and was clamped")


def planned_command(
    keys: Mapping[str, Any], commands: Mapping[str, Callable[[ArrayLike], None]], names: Sequence[str]
) -> Callable[[], None]:
    """Check a mission phase's keys, which must be one of `commands` with its vector, and return what gives it."""
    refuse_unknown_commands(keys, commands)
    if len(keys) != 1:
        raise KeyProblem("needs one command", f"Give {' or '.join(f'`{key}`' for key in commands)}.")
    [(key, given)] = keys.items()
    return partial(commands[key], one_for_each(given, names, f"the {key}"))


def one_for_each(given: ArrayLike, names: Sequence[str], what: str) -> Array:
    values = number_list(given, what)
    if values.size != len(names):
        mend = f"Give {len(names)}, in the order {', '.join(names)}."
        raise InputError(f"{what} are the wrong number of values", mend=mend)
    return values
