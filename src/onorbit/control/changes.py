"""A change to a controller is checked at once, and applied when its time comes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.block import Floats

Change = Callable[[], None]


def in_turn(*changes: Change) -> Change:
    def apply() -> None:
        for change in changes:
            change()

    return apply


def overwriting(numbers: Floats, given: Any) -> Change:
    """`given` has the shape of `numbers`, with None for each that keeps its value."""
    values = np.array(given, float)
    return partial(np.copyto, numbers, values, where=~np.isnan(values))
