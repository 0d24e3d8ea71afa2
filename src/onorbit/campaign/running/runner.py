"""Keeps a child process that simulates, so that a run which crashes or hangs takes nothing else with it."""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

import onorbit
from onorbit.base.errors import OnorbitError, SimulationError

_LOG_TAIL = 20_000  # bytes
# One thread each: runs fill the cores, and a sum's order must not depend on the machine.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class RunnerDied(SimulationError):
    """Its text says how."""


class RunnerHung(RunnerDied):
    """Its watchdog ended it."""


class Runner:
    def __init__(self, shows_output: bool = False) -> None:
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "onorbit.campaign.running.runner_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if shows_output else self._log,
            env=os.environ | dict.fromkeys(_THREAD_VARIABLES, "1") | {"PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl-C is for the driver to deal with
        )

    def ask(self, request: str, *arguments: Any) -> Any:
        """Call a method of `runner_main._Requests`. Its errors are raised here."""
        assert self._process.stdin
        assert self._process.stdout
        message = pickle.dumps((request, arguments))
        try:
            self._log.truncate(0)
            self._process.stdin.write(message)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._post_mortem() from None
        if isinstance(answer, OnorbitError):
            raise answer
        return answer

    def kill(self) -> None:
        """Any thread may call this. One that waits in `ask` then gets RunnerDied."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for file in filter(None, (self._process.stdin, self._process.stdout, self._log)):
            with suppress(OSError):
                file.close()

    def _post_mortem(self) -> RunnerDied:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.kill()
        code = self._process.wait()
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _LOG_TAIL))
        log = self._log.read().decode(errors="replace")
        # In a dump of the threads, the main one comes last.
        stack = log.partition("C stack trace")[0].rpartition("(most recent call first)")[2]  # Python 3.14 adds C's
        frames = re.findall(r'File "(.*)", line (\d+) in ', stack)
        ours = (os.path.dirname(onorbit.__file__), sys.prefix, sys.base_prefix, "<")
        place = next((f", at {file}:{line}" for file, line in frames if not file.startswith(ours)), "")
        if code == 1 and (waited := re.search(r"Timeout \((\d+):(\d+):([\d.]+)\)!", log)):
            seconds = 3600 * int(waited[1]) + 60 * int(waited[2]) + float(waited[3])
            return RunnerHung(f"it timed out after {seconds:g} s of wall time{place}")
        if code < 0:
            hint = ", perhaps for lack of memory" * (code == -9)
            return RunnerDied(f"its process was ended by signal {-code} ({signal.strsignal(-code)}){hint}{place}")
        last_words = "".join(f": {line}" for line in log.strip().splitlines()[-1:])
        return RunnerDied(f"its process exited with status {code}{last_words[:300]}")
