"""A change to a controller is checked at once, and applied when its time comes."""

from functools import partial
from typing import Any

import numpy as np

from onorbit.base.block import Floats
from onorbit.parts.commands import Change


def overwriting(numbers: Floats, given: Any) -> Change:
    """`given` has the shape of `numbers`, with None for each that keeps its value."""
    values = np.array(given, float)
    return partial(np.copyto, numbers, values, where=~np.isnan(values))
