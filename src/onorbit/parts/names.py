"""What devices are called."""

import itertools
from collections.abc import Container

from onorbit.model.description import SCOPE


def flat_name(*parts: str) -> str:
    """Return a device's name, as `wet_paint_camera_link` for `wet_paint::camera` and `link`."""
    return "_".join(filter(None, parts)).replace(SCOPE, "_")


def unused_name(wanted: str, taken: Container[str], ending: str = "") -> str:
    """Return the first of `wanted`, `wanted_2` and so on, followed by `ending`, that is not taken."""
    numbered = (f"{wanted}_{number}" for number in itertools.count(2))
    return next(stem + ending for stem in itertools.chain([wanted], numbered) if stem + ending not in taken)
