"""Flies NASA's check-cases and measured orbits. Their data are other people's, so they lie in a folder outside.

Each case there has a scenario.yaml, and an expected.json that lists timed commands and published values.
"""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import onorbit
from validation.case import Case

INTRODUCTION = """\
NASA's are the orbital cases of *Check-Cases for Verification of 6-Degree-of-Freedom Flight Vehicle Simulations*
(NASA/TM-2015-218675), each against one of its simulations, with that report's μ and field. GRACE-FO's precise orbits
are by Papanikolaou (2023, doi:10.5278/8b4d5e8d-0010-4461-a58e-b5b39637bd51), GPS's by GFZ Potsdam, and Sentinel-1A's
is a restituted orbit from Copernicus. Each flight starts from one measured state, with a round guess at the mass and
area and nothing fitted. A row has the worst error of the times that are given. These data are not part of onorbit, so
this section is rewritten only by `python -m validation.page FOLDER`.
"""
_FLIGHTS = {"gps": "GPS PRN 5", "gracefo": "GRACE-FO", "sentinel": "Sentinel-1A"}


def cases(folder: Path) -> Iterator[Case]:
    for file in sorted(folder.glob("*/expected.json")):
        given, (kind, name) = json.loads(file.read_text()), file.parent.name.split("_")
        if kind == "flight":
            subject, source = _FLIGHTS[name], "Its measured orbit"
        else:
            about, simulation = given["source"].split(": ", 1)[1].split("; ")
            subject, source = f"{name.upper()}, {about.split(' (')[0]}", f"NASA's {simulation.split(',')[0]}"
        worst: dict[tuple[str, float], tuple[float, float]] = {}
        for quantity, time, error, limit in _errors(file.with_name("scenario.yaml"), given):
            key = quantity, limit
            worst[key] = max(time, worst.get(key, (0, 0))[0]), max(error, worst.get(key, (0, 0))[1])
        for (quantity, limit), (time, error) in worst.items():
            unit = "rad" if quantity == "attitude" else "m"
            yield Case(f"{subject}: {quantity} over {time / 3600:.3g} h", source, error, limit, unit)


def _errors(scenario: Path, given: dict) -> Iterator[tuple[str, float, float, float]]:
    with warnings.catch_warnings(action="ignore"):
        sim = onorbit.load(scenario)
    for event in sorted([*given["expect"], *given.get("commands", ())], key=lambda event: event["t"]):
        sim.advance(max(event["t"] - sim.time, 0))
        if "call" in event:
            getattr(sim.device(event["call"][1]), event["call"][2])(*event["args"])
            continue
        kind, name, other, *field = event["probe"]
        state = sim.link(name).state("eci")
        if field == ["orientation"]:
            turn = Rotation.from_quat(state.orientation) * Rotation.from_quat(event["value"]).inv()
            yield "attitude", event["t"], float(turn.magnitude()), event["tol"]
        else:
            origin = sim.link(other).state("eci").position if kind == "between" else 0.0
            error = float(np.linalg.norm(state.position - origin - event["value"]))
            yield "separation" if kind == "between" else "position", event["t"], error, event["tol"]
