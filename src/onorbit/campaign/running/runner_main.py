"""The process that simulates. It answers its parent's requests, and ends when the parent does."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
import warnings
from pathlib import Path
from typing import IO, Any

from onorbit.base.errors import InputError, OnorbitError
from onorbit.campaign.bundle import Bundle, Needs
from onorbit.campaign.jobs import Job, Row, failed_row
from onorbit.campaign.running.mirror import Mirror
from onorbit.campaign.running.tracing import Tracer
from onorbit.campaign.running.trial import Trial

STALL_SECONDS = 600.0  # enough for a first compilation on a slow machine


def _allow(seconds: float = STALL_SECONDS) -> None:
    """End the process unless this is called again in time.

    The watchdog is a C thread, so it also ends code that hangs holding the interpreter's lock.
    """
    faulthandler.dump_traceback_later(seconds, exit=True)


class _Requests:
    _tracer: Tracer
    _mirror: Mirror

    def start_tracing(self, scenario: Path) -> None:
        self._tracer = Tracer(scenario)

    def try_out(self, job: Job) -> tuple[dict[str, Any], list[str]]:
        return self._tracer.try_out(job)

    def needs(self) -> Needs:
        return self._tracer.needs()

    def use_copy(self, bundle: Bundle, root: Path) -> None:
        self._mirror = Mirror(bundle, root)

    def run(self, job: Job) -> Row:
        with self._mirror.entered():
            try:
                trial = Trial(self._mirror.load(job.changes), job)
                if (timeout := job.timeout) is None:
                    row = trial.run(on_progress=_allow)
                else:
                    row = trial.run(on_start=lambda: _allow(timeout))
            except BaseException as problem:  # whatever users' code raises is only this run's failure
                row = failed_row(str(problem) if isinstance(problem, OnorbitError) else f"it raised {problem!r}")
        return self._as_on_driver(row)

    def record(self, job: Job, out: Path) -> Any:
        with self._mirror.entered():
            try:
                trial = Trial(self._mirror.load(job.changes), job)
            except InputError as problem:  # worded as in its row, with the user's own paths
                raise InputError(self._mirror.as_on_driver(str(problem))) from None
            row, result = trial.record(out, on_progress=_allow)
        return self._as_on_driver(row), result

    def _as_on_driver(self, row: Row) -> Row:
        return {key: self._mirror.as_on_driver(cell) if isinstance(cell, str) else cell for key, cell in row.items()}


def _listen(pipe: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(pipe))
    finally:
        os._exit(0)


def main() -> None:
    # The pipes are moved out of reach of controllers that print or ask for input.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    faulthandler.enable()
    requests, inbox = _Requests(), queue.SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(incoming, inbox), daemon=True).start()
    while True:
        name, arguments = inbox.get()
        _allow()
        try:
            answer = getattr(requests, name)(*arguments)
        except OnorbitError as problem:
            answer = problem
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()
        outgoing.write(pickle.dumps(answer))
        outgoing.flush()


if __name__ == "__main__":
    main()
