"""What a device adds to the linear model that `Simulation.linearize` makes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from onorbit.base.arrays import Array


@dataclass(frozen=True)
class PlantInput:
    value: float  # at the operating point
    write: Callable[[float], None]  # has the next evaluation of the derivative act on another


@dataclass(frozen=True)
class PlantShare:
    """Names are within the device. Whatever declared state it changes is put back afterwards."""

    states: Mapping[str, Array] = field(default_factory=dict)  # views of one number each, in the scene's state
    inputs: Mapping[str, PlantInput] = field(default_factory=dict)
    zeroed: Sequence[Array] = ()  # parameters with no slope to take, such as dry friction, that are zero meanwhile


def entries(name: str, values: Array, labels: Sequence[str] | None = None) -> dict[str, Array]:
    """Return a view of each number, as `name[label]`. The labels are its places, unless there is one for each."""
    if not values.ndim:
        return {name: values.reshape(1)}
    flat = values.reshape(-1)
    named = labels if labels is not None and len(labels) == flat.size else range(flat.size)
    return {f"{name}[{label}]": flat[place : place + 1] for place, label in enumerate(named)}


def table_input(table: Array, row: int, value: float | None = None) -> PlantInput:
    """For a number that a law reads at each stage. `value` stands in for what the table has now."""
    return PlantInput(float(table[row] if value is None else value), partial(np.put, table, row))
