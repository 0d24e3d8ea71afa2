"""What a sweep keeps on each Dask worker: the copy of its files, and a runner for each busy thread."""

import os
import tempfile
import threading
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin, get_worker

from onorbit.base.errors import SimulationError
from onorbit.base.versions import installed_versions
from onorbit.campaign.bundle import Bundle, Contents, unpack
from onorbit.campaign.jobs import Job, Row, failed_row
from onorbit.campaign.running.runner import Runner, RunnerDied, RunnerHung


class SweepPlugin(WorkerPlugin):
    """The scheduler hands it to every worker, also to those that join later."""

    def __init__(self, bundle: Bundle, contents: Contents, versions: dict[str, str]) -> None:
        self._bundle, self._contents, self._versions = bundle, contents, versions

    def setup(self, worker: Any) -> None:
        self._lock, self._is_over = threading.Lock(), False
        self._idle: list[Runner] = []
        self._busy: set[Runner] = set()
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        self._scratch, self._address = worker.local_directory, worker.address

    def teardown(self, worker: Any) -> None:
        with self._lock:
            self._is_over = True
            for runner in self._busy:
                runner.kill()
            while self._idle:
                self._idle.pop().close()
            if self._copy:
                self._copy.cleanup()

    def run(self, job: Job) -> Row | None:
        """A crash is put down to the run only if it happens again in a fresh process."""
        row = None
        for _ in range(2):
            if (taken := self._take(is_fresh=row is not None)) is None:
                return None
            (runner, root), has_started, is_sound = taken, False, False
            try:
                runner.ask("use_copy", self._bundle, root)
                has_started = True
                row, is_sound = runner.ask("run", job), True
                break
            except RunnerDied as death:
                if row is not None and not has_started and not self._is_over:
                    raise SimulationError(f"the worker {self._address} cannot start a run: {death}") from None
                row = failed_row(str(death).replace(str(root), ""))
                if isinstance(death, RunnerHung):
                    break
            finally:
                self._give_back(runner, is_sound)
        return row if is_sound or not self._is_over else None

    def _take(self, is_fresh: bool) -> tuple[Runner, Path] | None:
        with self._lock:
            if self._is_over:
                return None
            if self._copy is None:
                self._check_versions()
                copy = tempfile.TemporaryDirectory(prefix="onorbit-", dir=self._scratch, ignore_cleanup_errors=True)
                unpack(self._bundle, self._contents, Path(copy.name))
                self._copy = copy
            self._busy.add(runner := self._idle.pop() if self._idle and not is_fresh else Runner())
            return runner, Path(os.path.realpath(self._copy.name))

    def _give_back(self, runner: Runner, is_sound: bool) -> None:
        with self._lock:
            self._busy.remove(runner)
            if is_sound and not self._is_over:
                self._idle.append(runner)
            else:
                runner.close()

    def _check_versions(self) -> None:
        for name, here in installed_versions().items():
            if here != self._versions[name]:
                cause = f"the worker {self._address} has {name} {here}, and the driver {self._versions[name]}"
                raise SimulationError(
                    f"{cause}. Install the same on both, so that results do not depend on the worker."
                )


def run_on_worker(plugin_name: str, job: Job) -> Row | None:
    """Return None if this worker is going down, which says nothing of the run."""
    plugin = get_worker().plugins.get(plugin_name)
    return plugin.run(job) if isinstance(plugin, SweepPlugin) else None
