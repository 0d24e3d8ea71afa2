"""What a user's part reads and sets. Each handle is a record in the part's one table of numbers.

The loop fills that table before it calls the part, and reads the results from it afterwards. So plain Python and
compiled code do the same things with the same numbers.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError

MAX_NUMBERS = 2**15  # of one part

# What the part is doing, which decides what it may set.
DECLARING, EVALUATE, UPDATE = "__init__", "evaluate", "update"

# The first numbers of every table.
STATUS, TIME, PERIOD, HEADER_SIZE = range(4)
NOT_RUN, DONE, RAISED = range(3)


class Slot(NamedTuple):
    offset: int  # from the start of its record
    shape: tuple[int, ...] = ()
    set_in: str | None = None  # the method that may assign to it

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class NumberTable:
    def __init__(self) -> None:
        self.numbers, self.size, self.method = np.zeros(MAX_NUMBERS), HEADER_SIZE, DECLARING

    def take(self, size: int) -> int:
        """Return the start of so many new numbers."""
        if self.size + size > MAX_NUMBERS:
            raise InputError(f"its states, signals and frames take more than the limit of {MAX_NUMBERS:,} numbers")
        self.size += size
        return self.size - size


class Handle:
    """A number is read as a float, and several as an array. Assignment copies."""

    _table: NumberTable
    _name: str
    _start: int
    _slots: Mapping[str, Slot]
    _views: Mapping[str, tuple[Array, Array]]  # of each slot: one that can be written, and one that cannot

    def __init__(self, table: NumberTable, name: str, slots: Mapping[str, Slot], size: int = 0) -> None:
        start, views = table.take(size or max(slot.offset + slot.size for slot in slots.values())), {}
        for field, slot in slots.items():
            view = table.numbers[start + slot.offset :][: slot.size].reshape(slot.shape)
            views[field] = view, np.broadcast_to(view, slot.shape)
        vars(self).update(_table=table, _name=name, _start=start, _slots=slots, _views=views)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.removesuffix('Handle')} {self._name}>"

    def _places(self, field: str) -> range:
        """Return where a field is in the table."""
        first = self._start + self._slots[field].offset
        return range(first, first + self._slots[field].size)

    def _slot(self, field: str) -> Slot:
        if field.startswith("_"):
            raise AttributeError(field)
        if field not in self._slots:
            whose = _ONLY_FOR.get(field) if field in type(self).__annotations__ else None
            raise AttributeError(f"{self} has no `{field}`: {whose or 'it has ' + ', '.join(self._slots)}")
        return self._slots[field]

    if not TYPE_CHECKING:  # so that editors know only the fields below

        def __getattr__(self, field: str) -> Any:
            slot, method = self._slot(field), self._table.method
            writable, fixed = self._views[field]
            if not slot.shape:
                return fixed.item()
            if method is DECLARING:  # it may be kept
                return fixed.copy()
            if method is UPDATE and slot.set_in is UPDATE:  # an earlier value may be compared with the new one
                return np.broadcast_to(fixed.copy(), slot.shape)
            return writable if slot.set_in is method else fixed

        def __setattr__(self, field: str, value: Any) -> None:
            slot = self._slot(field)
            if slot.set_in is not self._table.method:
                rule = f"can be set only in `{slot.set_in}`" if slot.set_in else "can only be read"
                raise AttributeError(f"`{field}` of {self} {rule}")
            if (shape := () if isinstance(value, float) else np.shape(value)) != slot.shape:
                raise ValueError(f"`{field}` of {self} has the shape {slot.shape}, and was given {shape}")
            self._views[field][0][...] = value


_ONLY_FOR = {
    **dict.fromkeys(("force", "torque", "effort"), "only a Force or an Actuator can push, and only on what moves"),
    **dict.fromkeys(("acceleration", "angular_acceleration"), "only a Sensor sees accelerations"),
}


class FrameHandle(Handle):
    """A frame's motion, measured in the world frame and in its axes. SI units and radians."""

    position: Array
    orientation: Array  # x, y, z, w
    rotation: Array  # 3 × 3: takes vectors from the frame's axes to the world's
    velocity: Array
    angular_velocity: Array
    acceleration: Array  # for a sensor
    angular_acceleration: Array
    mass: float  # of its link
    force: Any  # set by a force or actuator. It acts at the frame's origin
    torque: Any


class JointHandle(Handle):
    """One slide or hinge."""

    position: float
    velocity: float
    acceleration: float  # for a sensor
    effort: float  # set by a force or actuator. It acts between the joint's two links, beside any servo's


class StateHandle(Handle):
    """A continuous state, which the integrator advances together with the bodies."""

    value: Any
    derivative: Any  # set by `evaluate`


class Signal(Handle):
    """A discrete state, command, output, reading, drive or random number: `Setup` says who sets each."""

    value: Any
