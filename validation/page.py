"""Runs every `*_cases.py` beside it and writes docs/validation.md. Exits 1 if a case is past its limit."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from validation import published
from validation.case import Case

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "validation.md"
ORDER = (
    "dynamics",
    "orbit",
    "drag",
    "sensor",
    "optical",
    "actuator",
    "rotor",
    "magnetic",
    "plume",
    "media",
    "control",
    "base_control",
    "rendezvous",
    "linearization",
    "capture",
    "contact",
)
HEADINGS = {
    "orbit": "Orbits",
    "sensor": "Sensors",
    "optical": "Cameras and lidars",
    "actuator": "Actuators",
    "rotor": "CMGs, and friction and imbalance of wheels",
    "contact": "Contact, latches and drives",
    "magnetic": "Magnetism and eclipses",
    "plume": "Plumes",
    "linearization": "Linear models",
}

INTRODUCTION = """\
# Validation

Each row compares onorbit with something independent of it: a flown orbit, a closed form, a conservation law, a
published table or another library. Only those of the [last section](#onorbit-against-itself) do not. `make validation`
runs the cases in `validation/` and writes this page, and the tests hold each case to its limit. An error with no unit
is relative, or a ratio. There is flight data for orbits alone, and none for arms or contact.
"""
PUBLISHED = "## Published cases and flight"
NOT_INDEPENDENT = "These show that two ways agree, or what a feature gains, but not that either run is right.\n"


def row(case: Case) -> str:
    unit, mark = f" {case.unit}".rstrip(), "" if case.error <= case.limit else " **(missed)**"
    cells = (case.name, case.source, f"{case.error:.2g}{unit}{mark}", f"{case.limit:g}")
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def section(heading: str, cases: Sequence[Case], text: str = "") -> str:
    head = f"| Case | {'Independent source' if cases[0].is_independent else 'Against'} | Error | Limit |"
    return "\n".join([heading, "", *[text] * bool(text), head, "| --- " * 4 + "|", *map(row, cases), ""])


def main(published_folder: str | None = None) -> bool:
    topics = sorted(file.stem.removesuffix("_cases") for file in FOLDER.glob("*_cases.py"))
    if every := list(published.cases(Path(published_folder))) if published_folder else []:
        parts = [INTRODUCTION, section(PUBLISHED, every, published.INTRODUCTION)]
    else:
        parts = [INTRODUCTION, PUBLISHED + PAGE.read_text(encoding="utf-8").split(PUBLISHED)[1].split("\n## ")[0]]
    for topic in sorted(topics, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER)):
        every += (cases := list(importlib.import_module(f"validation.{topic}_cases").cases()))
        heading = f"## {HEADINGS.get(topic, topic.replace('_', ' ').capitalize())}"
        parts.append(section(heading, [case for case in cases if case.is_independent]))
    parts.append(
        section("## onorbit against itself", [case for case in every if not case.is_independent], NOT_INDEPENDENT)
    )
    PAGE.write_text("\n".join(parts), encoding="utf-8")
    print(f"Wrote {PAGE}")
    return all(case.error <= case.limit for case in every)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
