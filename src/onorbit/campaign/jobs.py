"""What passes between the driver, Dask's workers and the processes that simulate. It imports nothing heavy."""

from dataclasses import dataclass
from typing import Any, NamedTuple

Row = dict[str, Any]  # a run's cells by column, with its curves under CURVES
CURVES = "curves"


class Change(NamedTuple):
    """A scenario key's value. Paths in it start from the `file` where it was written, or else from the scenario."""

    key: str
    value: Any
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Job:
    changes: list[Change]
    metrics: list[dict[str, Any]]
    timeout: float | None = None  # s of wall time


def failed_row(reason: str) -> Row:
    return {"status": "failed", "success": False, "reason": reason}
