"""Runs a sweep, or goes on with one, and leaves a folder with its table and report."""

import importlib.util
import math
import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onorbit.base.errors import InputError, Location
from onorbit.base.extras import how_to_install
from onorbit.base.notes import OnorbitWarning
from onorbit.base.replacing import replacing
from onorbit.base.versions import installed_versions
from onorbit.campaign.bundle import Contents, read_unpacked
from onorbit.campaign.definition import adjusted, checked_keys, definition_in, origins_of, plan_of, read_definition
from onorbit.campaign.folder import FILES, TABLE, begin_or_resume, claim
from onorbit.campaign.journal import Journal
from onorbit.campaign.manifest import Manifest, read_manifest
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.preflight import preflight
from onorbit.results.run_folder import REPORT, SWEEP_MANIFEST

if TYPE_CHECKING:
    import pyarrow

MAX_WORKERS = 1024


@dataclass(frozen=True)
class SweepResult:
    folder: Path
    table: "pyarrow.Table"  # as in runs.parquet
    report: Path | None
    runs: int
    successes: int
    interval: tuple[float, float] | None  # 95 % confidence, of the success rate; None for a grid with nothing drawn
    errors: int = 0  # runs that could not be run to their end, and so say nothing of the mission

    @property
    def success_rate(self) -> float:
        """Among the runs that could be run. It is NaN if none could."""
        return self.successes / (self.runs - self.errors) if self.runs > self.errors else math.nan


def sweep(
    source: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    runs: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    dashboard: bool = False,
    retry: bool = False,
    report: bool = True,
    progress: Callable[[int, int], None] | None = None,
    log: Callable[[str], None] | None = None,
) -> SweepResult:
    """Do every run that `out` does not hold yet. `source` is a sweep file, its keys, or a begun sweep's folder.

    `scheduler` is a Dask address, scheduler file or Client; without one, `workers` local processes do the work.
    `retry` tries again the runs that could not be run. `progress` is given the runs done and their total, and `log`
    remarks. However it ends, the table and the report of the finished runs are written first.
    """
    _check_options(workers, scheduler, dashboard)
    folder, manifest, contents = _prepare(source, out, runs, overrides or {})
    tell, show = log or (lambda _: None), progress or (lambda *_: None)
    with closing(claim(folder, manifest.name)) as journal:
        folder = journal.folder
        manifest = begin_or_resume(journal, manifest, contents)
        plan, rows = plan_of(manifest), journal.rows
        total = plan.keys.count
        left = [run for run in range(total) if run not in rows or (retry and rows[run]["status"] == "failed")]
        tell(f"{total:,} runs in {folder}" + f", of which {total - len(left):,} are done" * (len(left) < total))
        try:
            if left:
                from onorbit.campaign.running.cluster import connected, finished_runs
                from onorbit.campaign.running.worker import SweepPlugin

                if mixed := manifest.version_change():
                    mixed = f"the sweep began with {mixed}, so its earlier and later runs may differ for that reason"
                    warnings.warn(mixed, OnorbitWarning, stacklevel=2)
                contents = read_unpacked(manifest.bundle, folder / FILES)
                plugin = SweepPlugin(manifest.bundle, contents, installed_versions())
                show(total - len(left), total)
                with (
                    connected(scheduler, workers, len(left), dashboard, tell) as client,
                    closing(finished_runs(client, f"onorbit-{manifest.token}", plugin, left, plan.job, tell)) as found,
                ):
                    for done, (run, row) in enumerate(found, total - len(left) + 1):
                        if mixed:
                            row["warnings"] = f"{row.get('warnings') or ''}\n{mixed}".lstrip()
                        journal.add(run, row)
                        show(done, total)
        except BaseException:
            if rows:
                _conclude(journal, manifest, plan, report)
            raise
        return _conclude(journal, manifest, plan, report)


def _check_options(workers: int | None, scheduler: Any, dashboard: bool) -> None:
    if importlib.util.find_spec("distributed") is None:
        raise InputError("a sweep needs Dask, which is not installed", mend=how_to_install("sweep"))
    if scheduler is not None and (workers is not None or dashboard):
        raise InputError("a scheduler has its own workers and dashboard", mend="Leave out --workers and --dashboard.")
    if workers is not None and workers not in range(1, MAX_WORKERS + 1):
        raise InputError(f"a sweep cannot have {workers!r} workers", mend=f"Give from 1 to {MAX_WORKERS}.")
    if dashboard and importlib.util.find_spec("bokeh") is None:
        raise InputError("Dask's dashboard needs Bokeh, which is not installed", mend="Run `pip install bokeh`.")


def _prepare(
    source: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None,
    runs: int | None,
    overrides: Mapping[str, Any],
) -> tuple[Path | None, Manifest, Contents]:
    """Check what was asked for, and write nothing yet."""
    folder = None if out is None else Path(out).expanduser()
    if not isinstance(source, Mapping) and os.path.isfile((begun := Path(source).expanduser()) / SWEEP_MANIFEST):
        if folder is not None and os.path.realpath(folder) != os.path.realpath(begun):
            raise InputError("is a sweep's folder, where it goes on", Location(begun), "Leave out --out.")
        manifest = read_manifest(begun)
        document = adjusted(definition_in(manifest), runs, overrides)
        checked_keys(document)
        return begun, replace(manifest, definition=document.data), {}
    document = adjusted(read_definition(source), runs, overrides)
    nominal, bundle, contents = preflight(document, checked_keys(document))
    scenario = Path(bundle.scenario)
    name = next(filter(None, (_own_name(document.path), _own_name(scenario), scenario.parent.name)), "sweep")
    keys, origins = document.data, origins_of(document)
    manifest = Manifest(name, str(document.path), keys, origins, nominal, bundle, installed_versions())
    if document.get(["envelopes"]):
        from onorbit.campaign.reporting.maps import check_axes

        check_axes(SweepPlan(document, checked_keys(document), nominal))
    return folder, manifest, contents


def _own_name(path: Path) -> str:
    return "" if path.stem in ("sweep", "scenario") else path.stem


def _conclude(journal: Journal, manifest: Manifest, plan: SweepPlan, report: bool) -> SweepResult:
    import pyarrow.parquet

    from onorbit.campaign.reporting.columns import judged_runs
    from onorbit.campaign.reporting.statistics import success_interval
    from onorbit.campaign.reporting.table import build_table

    folder, table = journal.folder, build_table(plan, journal.rows)
    with replacing(folder / TABLE) as temporary, temporary.open("wb") as file:
        pyarrow.parquet.write_table(table, file, compression="zstd")
    if report:
        from onorbit.campaign.reporting.page import report_page

        with replacing(folder / REPORT) as temporary:
            temporary.write_text(report_page(manifest, plan, table), encoding="utf-8", errors="replace")
    successes, judged = sum(table["success"].to_pylist()), len(judged_runs(table))
    interval = success_interval(successes, judged) if plan.is_drawn and judged else None
    page = folder / REPORT if report else None
    return SweepResult(folder, table, page, len(table), successes, interval, errors=len(table) - judged)
