"""Runs every `*_cases.py` beside it and writes docs/validation.md. Exits 1 if a case is past its limit."""

import importlib
import sys
from pathlib import Path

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
}

INTRODUCTION = """\
# Validation

Each row compares onorbit with something independent of it: a closed form, a conservation law, a published table or
another library. `make validation` runs the cases in `validation/` and writes this page, and the tests hold each case to
its limit. An error with no unit is relative, or a ratio. No case uses flight data.
"""


def row(case: Case) -> str:
    unit, mark = f" {case.unit}".rstrip(), "" if case.error <= case.limit else " **(missed)**"
    cells = (case.name, case.source, f"{case.error:.2g}{unit}{mark}", f"{case.limit:g}")
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> bool:
    topics = sorted(file.stem.removesuffix("_cases") for file in FOLDER.glob("*_cases.py"))
    parts, passed = [INTRODUCTION], True
    for topic in sorted(topics, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER)):
        cases = list(importlib.import_module(f"validation.{topic}_cases").cases())
        passed &= all(case.error <= case.limit for case in cases)
        head = [
            f"## {HEADINGS.get(topic, topic.replace('_', ' ').capitalize())}",
            "",
            "| Case | Independent source | Error | Limit |",
            "| --- " * 4 + "|",
        ]
        parts.append("\n".join([*head, *map(row, cases), ""]))
    PAGE.write_text("\n".join(parts), encoding="utf-8")
    print(f"Wrote {PAGE}")
    return passed


if __name__ == "__main__":
    sys.exit(not main())
