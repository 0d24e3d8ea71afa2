"""Tells angles that were written in degrees where a format takes radians."""

import math
from contextlib import suppress

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model.xml.tree import Element, location_of
from onorbit.model.xml.values import parse_numbers

# Each format's angles, as an XPath to text whose last three numbers they are.
_ANGLES = (
    "//@rpy",
    "//pose[not(@degrees = 'true' or @degrees = '1' or @rotation_format = 'quat_xyzw')]/text()",
    "/mujoco[compiler/@angle = 'radian']//@euler",
)


def warn_of_degrees(root: Element, notes: Notes) -> None:
    for text in root.xpath(" | ".join(_ANGLES)):
        where = location_of(text.getparent())
        with suppress(InputError):  # the reader tells of what is no number
            warn_if_degrees(parse_numbers(" ".join(text.split()[-3:]), 3, where), where, notes)


def warn_if_degrees(angles: tuple[float, ...], where: Location, notes: Notes) -> None:
    """Nobody turns a frame by more than two whole turns, or by a round 10 rad."""
    if any(abs(angle) > 2 * math.tau + 0.1 or abs(angle) == 10 for angle in angles):
        written, meant = (" ".join(f"{one:.6g}" for one in each) for each in (angles, map(math.radians, angles)))
        notes.add("warning", f"the angles {written} are read as radians. If they are degrees, write {meant}", where)
