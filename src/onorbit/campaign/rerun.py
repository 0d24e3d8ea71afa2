"""Does one of a sweep's runs again by itself, with a full recording."""

import json
import os
import warnings
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.base.notes import OnorbitWarning
from onorbit.campaign.bundle import read_unpacked
from onorbit.campaign.definition import plan_of
from onorbit.campaign.folder import FILES
from onorbit.campaign.jobs import CURVES, Row
from onorbit.campaign.journal import read_rows
from onorbit.campaign.manifest import read_manifest
from onorbit.campaign.running.runner import Runner, RunnerDied

if TYPE_CHECKING:
    from onorbit.results.run_result import RunResult


def rerun(folder: str | os.PathLike[str], run: int, out: str | os.PathLike[str] | None = None) -> "RunResult":
    """Record a run in `out`, by default beside the table, from the sweep's own copy of the files.

    A run that fails on the way is returned with that status. A warning says where it differs from its row.
    """
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    plan, rows = plan_of(manifest), read_rows(folder)[0]
    if run not in rows and run not in range(plan.keys.count):
        raise InputError(f"has no run {run}", Location(folder), f"Give a number from 0 to {plan.keys.count - 1}.")
    run, root = int(run), Path(os.path.realpath(folder / FILES))
    read_unpacked(manifest.bundle, root)  # which refuses a changed copy
    place = folder / f"run-{run}" if out is None else Path(out).expanduser()
    with closing(Runner(shows_output=True)) as runner:
        try:
            runner.ask("use_copy", manifest.bundle, root)
            row, result = runner.ask("record", plan.job(run), place.absolute())
        except RunnerDied as death:
            raise SimulationError(
                f"run {run} failed: {death}. `onorbit recover {place}` mends its recording."
            ) from None
    if run in rows and (column := _first_difference(rows[run], row)):
        change = manifest.version_change()
        why = f"It was made with {change}" if change else "Another processor, or a controller's own state, can do that"
        warnings.warn(f"run {run} differs from its row, first in {column}. {why}.", OnorbitWarning, stacklevel=2)
    return result


def _first_difference(first: Row, second: Row) -> str | None:
    """A recording may add warnings of its own. As JSON, floats compare by their bits and NaN equals itself."""
    first, second = _without_labels(first), _without_labels(second)
    added = (name for name in second if not name.startswith("physical."))  # an older row lacks those
    names = (name for name in (*first, *added) if name not in ("run", "wall_time", "warnings"))
    return next((name for name in names if json.dumps(first.get(name)) != json.dumps(second.get(name))), None)


def _without_labels(row: Row) -> Row:
    """A curve's unit and the wording of its demand are no results, and may differ between versions."""
    return row | {CURVES: {name: curve["values"] for name, curve in row.get(CURVES, {}).items()}}
