"""What peers did wrong: told once when it happens, and counted for the run's notes."""

import warnings
from collections import Counter

from onorbit.base.notes import OnorbitWarning
from onorbit.simulation import Simulation

_MAX_DETAIL = 300  # characters, which may be a peer's


class PeerWarnings:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._counts: Counter[str] = Counter()

    def add(self, what: str, detail: str) -> None:
        """`what` is one of a few fixed texts, so that no peer can fill the terminal or the notes."""
        self._counts[what] += 1
        if self._counts[what] == 1:
            shown = "".join(letter if letter.isprintable() else "?" for letter in detail[:_MAX_DETAIL])
            self.warn(f"{what} at {self._sim.time:.10g} s: {shown}")

    def warn(self, text: str) -> None:
        self._sim._notes.add("warning", text)
        warnings.warn(text, OnorbitWarning, stacklevel=1)

    def sum_up(self) -> None:
        for what, count in self._counts.items():
            if count > 1:
                self.warn(f"{what} {count:,} times in all")
