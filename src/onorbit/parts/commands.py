"""The commands that a device declares. They are checked and clamped alike, whoever sends them."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_choices
from onorbit.base.names import patterns_by_name
from onorbit.base.notes import Notes, OnorbitWarning
from onorbit.base.stateful import Stateful, saved
from onorbit.parts.arguments import first_counted_tick, number_list
from onorbit.parts.wiring import Wire
from onorbit.physics.engine import Engine

MAX_WARNINGS = 20  # from one device

Change = Callable[[], None]  # it has been checked, and is applied when its time comes
Setpoints = ArrayLike | Mapping[str, float]


class Cautions(Stateful):
    """Gives each warning once. Texts must leave out the values that change from one command to the next."""

    _saved = saved(given="_given")

    def __init__(self, device: str, notes: Notes) -> None:
        self.device, self._notes = device, notes
        self._given: set[str] = set()

    def warn(self, text: str) -> None:
        if text in self._given or len(self._given) >= MAX_WARNINGS:
            return
        self._given.add(text)
        ending = "This is said once." if len(self._given) < MAX_WARNINGS else "It gives no more warnings."
        text = f"{self.device}: {text}. {ending}"
        self._notes.add("warning", text)
        warnings.warn(text, OnorbitWarning, stacklevel=2)


@dataclass(frozen=True)
class SideEffect:
    """What is written into another table with each entry of a command, such as its mode or when it lapses."""

    table: Array
    values: ArrayLike  # one for all entries, or one for each
    counts_ticks: bool = False  # the present tick is added


class Command(Stateful):
    """Numbers that a device takes, one for each of `names`. They hold until they are set again."""

    _saved = saved(warnings="_cautions")

    def __init__(
        self,
        quantity: str,
        unit: str,
        names: Sequence[str],
        limits: ArrayLike,
        *,
        engine: Engine,
        cautions: Cautions,
        table: Array,
        rows: Sequence[int],
        claims: Sequence[str],
        also: Sequence[SideEffect] = (),
        title: str = "",
        action_limits: Array | None = None,
        take_over: Change | None = None,
        rest: Callable[[], Array] | None = None,
    ) -> None:
        """The loop reads the command from these `rows` of a `table` of discrete state.

        `claims` says what each entry commands, such as "joint 'a::b'". Two active controllers cannot share a claim.
        `title` heads its sliders, and `action_limits` are the values that a policy's −1 and 1 stand for.
        `take_over` is called before wires begin to set it from inside the loop.
        `rest` returns the values at which a controller leaves it when switched off, if those are not zero.
        """
        self.unit, self.names = unit, tuple(names)
        self._quantity, self._limits, self._title = quantity, np.array(limits, float).reshape(-1, 2), title
        self._engine, self._cautions, self._table, self._rows = engine, cautions, table, np.array(rows, np.int64)
        self._claims, self._also, self._take_over = tuple(claims), also, take_over or in_turn()
        self._rest, self._action_limits = rest, self._limits if action_limits is None else action_limits
        self._drivers: list[tuple[Any, list[int]]] = []  # users' controllers, each with the entries that it drives

    def __repr__(self) -> str:
        return f"<Command {self._quantity} for {self._cautions.device}>"

    @property
    def limits(self) -> Array:
        """(n, 2): the lowest and the highest of each."""
        return self._limits.copy()

    def set(self, values: Setpoints) -> None:
        """Give one value for each of `names`, or some by name or glob. One that is out of range is clamped."""
        self._prepare(values, f"the {self._quantity.removesuffix('s')}s for {self._cautions.device}")()

    def _values(self) -> list[float]:
        """Return what is commanded now. An entry that is in another mode counts as zero."""
        modes = [other.table[self._rows] == other.values for other in self._also if not other.counts_ticks]
        values: list[float] = np.where(np.all(modes, axis=0), self._table[self._rows], 0.0).tolist()
        return values

    def _prepare(self, given: Setpoints, what: str) -> Change:
        return partial(self._write, *chosen_entries(given, self.names, what))

    def _write(self, entries: NDArray[np.int64], asked: Array) -> None:
        rows, tick = self._rows[entries], first_counted_tick(self._engine.scene)
        self._table[rows] = kept = np.clip(asked, *self._limits[entries].T)
        for other in self._also:
            other.table[rows] = np.broadcast_to(other.values, len(self.names))[entries] + tick * other.counts_ticks
        self._engine.commanded()
        for entry in entries[asked != kept].tolist():
            self._cautions.warn(f"the {self._quantity} for '{self.names[entry]}' was out of range, and was clamped")
        for driver, driven in self._drivers:
            if driver.active and np.isin(entries, driven).any():
                self._cautions.warn(f"the {self._quantity} that was set has no effect while '{driver.name}' drives it")

    def _let_go(self, entries: list[int]) -> None:
        at_rest = np.clip(self._rest() if self._rest else 0.0, *self._limits.T)
        self._table[self._rows[entries]] = at_rest[entries]

    def _excludes(self, other: "Command") -> bool:
        return self._table is other._table and bool(np.isin(self._rows, other._rows).any())

    def _wires(self, entry: int, column: int, offset: float = 0.0, scale: float = 1.0) -> Iterator[Wire]:
        """Yield what sets one entry from inside the loop, to offset + scale × a column of some source."""
        row, (lowest, highest) = int(self._rows[entry]), self._limits[entry]
        yield Wire(self._table, row, column, offset, scale, lowest, highest)
        for other in self._also:
            value = np.broadcast_to(other.values, len(self.names))[entry]
            yield Wire(other.table, row, column, value, per_tick=other.counts_ticks)


def in_turn(*changes: Change) -> Change:
    return partial(_apply, changes)


def _apply(changes: Sequence[Change]) -> None:
    for change in changes:
        change()


def chosen_entries(given: Setpoints, names: Sequence[str], what: str) -> tuple[NDArray[np.int64], Array]:
    """Return the places among `names` that are given, and their values."""
    if not isinstance(given, Mapping):
        return np.arange(len(names)), one_for_each(given, names, what)

    def unknown(pattern: str) -> InputError:
        return InputError(f"{what} name '{pattern}', which is not there", mend=list_choices(pattern, names))

    values = dict(zip(map(str, given), number_list(list(given.values()), what), strict=True))
    patterns = patterns_by_name(values, names, unknown)
    return np.array([*map(names.index, patterns)], np.int64), np.array([values[each] for each in patterns.values()])


def one_for_each(given: ArrayLike, names: Sequence[str], what: str) -> Array:
    values = number_list(given, what)
    if values.size != len(names):
        mend = f"Give {len(names)}, in the order {', '.join(names)}."
        raise InputError(f"{what} are the wrong number of values", mend=mend)
    return values
