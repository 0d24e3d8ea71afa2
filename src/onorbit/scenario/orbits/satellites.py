"""Picks one satellite from a file that lists many."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from onorbit.base.errors import InputError, Location, list_choices, list_names

_LISTED = 8


@dataclass(frozen=True)
class Satellite:
    """What a file calls it. Any of these may be empty."""

    name: str
    number: str  # in NORAD's catalogue
    designator: str  # COSPAR's, such as 1998-067A

    @property
    def identity(self) -> str:
        return _plain(self.number or self.designator or self.name)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.number or self.designator, self.name)))


def pick(satellites: Sequence[Satellite], wanted: str | None, source: str, where: Location) -> list[int]:
    """Return the places in the list of the satellite that is wanted, or of the only one."""
    places = list(range(len(satellites)))
    if wanted is not None:
        plain = _plain(wanted)
        named = {one.identity for one in satellites if plain and plain in map(_plain, vars(one).values())}
        if not (places := [place for place in places if satellites[place].identity in named]):
            labels = list(dict.fromkeys(map(str, satellites)))
            near = [label for label in labels if wanted.strip().upper() in label.upper()]
            mend = f"Give the number of one of {list_names(near, _LISTED)}." if near else list_choices(wanted, labels)
            raise InputError(f"{source} has no satellite '{wanted}'", where, mend)
    found = list({satellites[place].identity: satellites[place] for place in places}.values())
    if len(found) > 1:
        cause = f"{source} holds {len(found):,} satellites" + (f" named '{wanted}'" if wanted else "")
        raise InputError(cause, where, f"Set `satellite` to the number or name of one: {list_names(found, _LISTED)}.")
    return places


def _plain(label: str) -> str:
    """Return one spelling for 5 and 00005, for A0005 and 100005, and for 1998-067A and 98067A."""
    from sgp4.alpha5 import from_alpha5

    label = " ".join(label.upper().split())
    if re.fullmatch(r"[A-HJ-NP-Z][0-9]{4}", label):
        return str(from_alpha5(label))
    if label.isdecimal():
        return label.lstrip("0") or "0"
    return re.sub(r"^\d\d(\d\d)-(\d{3})-?([A-Z]+)$", r"\1\2\3", label)
