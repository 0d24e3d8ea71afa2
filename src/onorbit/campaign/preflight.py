"""Checks a sweep before anything runs, and gathers the files that its runs will read."""

import glob
import itertools
import json
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.base.notes import OnorbitWarning
from onorbit.campaign.bundle import MAX_FILES, Bundle, Contents, Needs, pack
from onorbit.campaign.jobs import Change, Job
from onorbit.campaign.planning.dispersions import is_number, is_vector
from onorbit.campaign.planning.keys import SweepKeys
from onorbit.campaign.planning.plan import SweepPlan, fixed_changes
from onorbit.campaign.running.runner import Runner, RunnerDied
from onorbit.documents.document import Document
from onorbit.documents.paths import resolve_path
from onorbit.examples import example_names, example_path
from onorbit.results.run_folder import RECORDING, SWEEP_MANIFEST

MAX_COMBINATIONS = 32  # of listed values that are all loaded; beyond that, each value is loaded once
_TRIES = 5  # values of a key, one of which must load


def preflight(document: Document, keys: SweepKeys) -> tuple[dict[str, Any], Bundle, Contents]:
    """Return the scenario's nominal values, and the files."""
    scenario, listed = _scenario_path(document, keys), list(_listed_files(document, keys))
    with closing(_Prober(scenario, document, keys)) as prober:
        nominal, texts = prober.load(fixed_changes(document, keys))
        for text in texts:
            warnings.warn(text, OnorbitWarning, stacklevel=3)
        plan = SweepPlan(document, keys, nominal)
        _check_keys(plan, prober)
        for inputs in _cases_with_other_files(plan):
            prober.fault_of(plan.changes_for(inputs))
    return nominal, *pack(scenario, prober.needs | Needs({*listed, str(document.path.parent)}))


class _Prober:
    """Loads cases in a child process, and adds up what they need, which outlasts a child that crashes."""

    def __init__(self, scenario: Path, document: Document, keys: SweepKeys) -> None:
        self._scenario, self._document = scenario, document
        self._metrics = keys.plain_metrics
        self.needs = Needs()
        self._start()

    def load(self, changes: list[Change]) -> tuple[dict[str, Any], list[str]]:
        """Return the case's nominal values and its warnings."""
        try:
            answer = self._runner.ask("try_out", Job(changes, self._metrics))
        except InputError as problem:
            self._gather()
            if (key := problem.where.key or "").startswith("metrics["):
                index, _, rest = key.removeprefix("metrics[").partition("]")
                where = self._document.where(("metrics", int(index), *filter(None, rest.split("."))))
                raise InputError(problem.cause, where, problem.mend) from None
            raise
        except RunnerDied as death:
            self.close()
            self._start()
            raise RunnerDied(f"{self._scenario}: the scenario cannot be started: {death}") from None
        self._gather()
        return answer

    def fault_of(self, changes: list[Change]) -> InputError | None:
        """A crash is no fault of the sweep's: it is that run's outcome."""
        try:
            self.load(changes)
        except InputError as problem:
            return problem
        except SimulationError:
            pass
        return None

    def close(self) -> None:
        self._runner.close()

    def _start(self) -> None:
        self._runner = Runner()
        self._runner.ask("start_tracing", self._scenario)

    def _gather(self) -> None:
        self.needs |= self._runner.ask("needs")


def _check_keys(plan: SweepPlan, prober: _Prober) -> None:
    """Refuse a key that no value suits, such as a misspelt one. A bad value here and there only fails its run."""
    if prober.fault_of(plan.changes_for(plan.inputs(0))) is None:
        return
    suspects = []
    for key in plan.inputs(0):
        values = _spread(plan.options[key]) if key in plan.options else [plan.inputs(n)[key] for n in range(_TRIES)]
        faults = []
        for value in values:
            if (fault := prober.fault_of(plan.changes_for({key: value}))) is None:
                break
            faults.append(fault)
        else:
            suspects.append(faults[0])
    # Some keys only work together.
    runs = _spread(range(plan.keys.count))
    if suspects and all(prober.fault_of(plan.changes_for(plan.inputs(run))) for run in runs):
        raise suspects[0]


def _spread(values: Any) -> list[Any]:
    return [values[index] for index in sorted({(len(values) - 1) * n // (_TRIES - 1) for n in range(_TRIES)})]


def _cases_with_other_files(plan: SweepPlan) -> Iterator[dict[str, Any]]:
    """Numbers lead to no other file, unless they are a model's arguments."""
    options = {
        key: list({json.dumps(value): value for value in values}.values())
        for key, values in plan.options.items()
        if "args" in key.split(".") or not all(is_number(value) or is_vector(value) for value in values)
    }
    if math.prod(map(len, options.values())) > MAX_COMBINATIONS:
        for index in range(max(map(len, options.values()))):
            yield {key: values[index % len(values)] for key, values in options.items()}
    elif options:
        yield from (dict(zip(options, values, strict=True)) for values in itertools.product(*options.values()))


def _scenario_path(document: Document, keys: SweepKeys) -> Path:
    where = document.where(["scenario"])
    path = resolve_path(keys.scenario, where, document)
    if not os.path.isfile(path):
        if keys.scenario in example_names():
            return example_path(keys.scenario)
        raise InputError(f"there is no file {path}", where, f"Give a scenario, or one of {', '.join(example_names())}.")
    if path.name.lower().endswith((".launch", ".launch.xml")):
        raise InputError("is a launch file", Location(path), "Make a scenario of it with `onorbit convert`.")
    return path


def _listed_files(document: Document, keys: SweepKeys) -> Iterator[str]:
    for index, name in enumerate(keys.files):
        where = document.where(("files", index))
        path = str(resolve_path(name, where, document))
        pattern = os.path.join(glob.escape(str(document.path.parent)), os.path.expanduser(name.strip()))
        matches = [path] if os.path.exists(path) else glob.iglob(pattern, recursive=True)
        found = list(itertools.islice((one for match in matches for one in _files_under(match)), MAX_FILES + 1))
        if not found:
            raise InputError(f"there is no file {path}", where, "Give a file, a folder or a pattern.")
        yield from found


def _files_under(path: str) -> Iterator[str]:
    """Hidden things, and the output of runs and sweeps, are left out."""
    if os.path.isfile(path):
        yield path
    for folder, inner, names in os.walk(path):
        is_output = SWEEP_MANIFEST in names or RECORDING in names
        inner[:] = [] if is_output else [name for name in inner if not name.startswith((".", "__pycache__"))]
        yield from (os.path.join(folder, name) for name in names if not is_output and not name.startswith("."))
