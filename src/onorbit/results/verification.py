"""How far a run's answers moved at a tighter tolerance. It is kept in a file, from which the report reads it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from onorbit.base.errors import InputError, Location
from onorbit.base.replacing import replacing
from onorbit.results.run_folder import VERIFICATION


@dataclass(frozen=True, kw_only=True)
class Verification:
    """Each number is the size of the difference between the two runs."""

    tolerance: float
    tighter_tolerance: float
    requirements: dict[str, float | None]  # of the worst value; None if a run has none
    states: dict[str, float]  # at the end, by their names in `sim.state`, and `time`
    units: dict[str, str]  # of those states
    disagreements: tuple[str, ...]  # verdicts that changed, or why the second run failed


def write_verification(verification: Verification, folder: Path) -> None:
    with replacing(folder / VERIFICATION) as temporary:
        temporary.write_text(json.dumps(asdict(verification), indent=1), encoding="utf-8")


def read_verification(folder: Path) -> Verification | None:
    """Return None for a run that was not verified."""
    try:
        return TypeAdapter(Verification).validate_python(json.loads((folder / VERIFICATION).read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        mend = "Delete it, or run the scenario again with --verify."
        raise InputError("is damaged or cannot be read", Location(folder / VERIFICATION), mend) from None
