"""`onorbit sweep`"""

import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onorbit.base.errors import InputError, SimulationError
from onorbit.cli.progress import shown_progress
from onorbit.cli.run_summary import exit_unless_passed, summarize
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.campaign.sweep import SweepResult


def sweep_scenario(
    source: Annotated[
        str,
        typer.Argument(metavar="SWEEP", help="A sweep file, an example's name, or a sweep's folder."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The sweep's folder, where it resumes. By default, a new one under ./runs."),
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Draws at each point, in place of the file's.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key in every run.")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local workers. By default, one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler, or scheduler file.")
    ] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Serve Dask's dashboard, on loopback.")] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="On resuming, try again the runs that could not be run.")
    ] = False,
    rerun: Annotated[int | None, typer.Option(metavar="N", help="Record run N of a sweep's folder in full.")] = None,
) -> None:
    """Run a scenario many times, over a grid or with random dispersions."""
    if rerun is not None:
        if overrides or dashboard or retry or (runs, workers, scheduler) != (None, None, None):
            raise InputError("--rerun repeats a run as it was, here", mend="Give it no other option but --out.")
        _rerun(source, rerun, out)
        return
    from onorbit.campaign.sweep import sweep
    from onorbit.documents.document import parse_override

    changes = dict(map(parse_override, overrides or ()))
    try:
        with shown_warnings(), shown_progress(lambda done, total: f"{done:,} of {total:,} runs") as progress:
            result = sweep(
                source,
                out,
                runs=runs,
                overrides=changes,
                workers=workers,
                scheduler=scheduler,
                dashboard=dashboard,
                retry=retry,
                progress=progress,
                log=lambda text: print(text, file=sys.stderr),
            )
    except KeyboardInterrupt:
        typer.echo("Interrupted. Finished runs are kept: `onorbit sweep FOLDER` goes on from there.", err=True)
        raise typer.Exit(128 + signal.SIGINT) from None
    _summarize_sweep(result)


def _rerun(folder: str, run: int, out: Path | None) -> None:
    from onorbit.campaign.rerun import rerun

    with shown_warnings():
        result = rerun(folder, run, out)
    summarize(result)
    exit_unless_passed([result])


def _summarize_sweep(result: "SweepResult") -> None:
    from onorbit.campaign.folder import TABLE
    from onorbit.campaign.reporting.statistics import interval_text, percent

    judged, line = result.runs - result.errors, "No run could be run"
    if judged:
        line = f"{result.successes:,} of {judged:,} runs succeeded: {percent(result.success_rate)}"
    if result.interval:
        line += f", or {interval_text(result.interval)} with 95 % confidence"
    typer.secho(f"{line}.", fg="green" if result.successes == result.runs else "yellow", bold=True)
    rows = result.table.select(["run", "status", "success", "reason"]).to_pylist()
    for label, found in (
        ("failed", [row for row in rows if row["status"] != "failed" and not row["success"]]),
        ("not run", [row for row in rows if row["status"] == "failed"]),
    ):
        if found:
            reason = "; ".join(found[0]["reason"].splitlines())
            typer.echo(f"  {label:11}{len(found):,}, such as run {found[0]['run']}: {reason}")
    typer.echo(f"  table      {result.folder / TABLE}\n  report     {result.report}")
    if result.errors:
        raise SimulationError(
            f"{result.errors:,} of {result.runs:,} runs could not be run, and are left out of the success rate. "
            f"`onorbit sweep {shlex.quote(str(result.folder))} --retry` tries them again."
        )
