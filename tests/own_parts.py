"""Scenarios with parts of a user's own, given as classes."""

import tempfile
from pathlib import Path

import pytest
from scenes import link, load_quietly, robot

from onorbit import extend

BALL = robot(link("ball", 2.0, (0.1, 0.2, 0.25)))
both_ways = pytest.mark.parametrize("compiled", [False, True], ids=["plain", "compiled"])


def with_parts(xml, parts, model=None, others=(), **keys):
    """Load one model, `craft`, with these parts. Each is a class, or its entry."""
    entries = {name: entry if isinstance(entry, dict) else {"type": entry} for name, entry in parts.items()}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "craft.xml").write_text(xml)
        first = {"name": "craft", "file": file, "parts": entries} | (model or {})
        return load_quietly({"models": [first, *({"file": file} | other for other in others)], **keys})


class Spring(extend.Force):
    """Ties a link's centre of mass to world's origin."""

    longest_step = float("inf")

    class Keys(extend.Keys):
        stiffness: float

    def __init__(self, keys, setup):
        self.end = setup.frame(position="center")

    def evaluate(self, time):
        self.end.force = -self.keys.stiffness * self.end.position
