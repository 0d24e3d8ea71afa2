"""Shares the compiling of callbacks among the machine's cores.

Numba compiles one function at a time in a process. So further processes compile into the cache, and this one loads
what they leave there. Whatever they fail to leave is compiled here when it is asked for.
"""

import contextlib
import os
import pkgutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable
from typing import Self

from numba.core import config

from onorbit.base.kernel import Callback

_PER_PROCESS = 3  # callbacks. Starting a process costs as much as two or three of them
_MOST_PROCESSES = 4  # beyond that, all wait for the step loop
_PATIENCE = 30.0  # s, for each of the others to finish its last


class CompileQueue:
    """The other processes begin with the first callbacks as soon as they are added, and this one with the last."""

    def __init__(self) -> None:
        self._seen: set[Callback] = set()
        self._waiting: deque[Callback] = deque()
        self._others: dict[subprocess.Popen[bytes], threading.Thread] = {}
        self._changed, self._is_closed = threading.Condition(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        for process, feeder in self._others.items():
            process.kill()
            feeder.join()

    def add(self, callbacks: Iterable[Callback]) -> None:
        fresh = [callback for callback in dict.fromkeys(callbacks) if callback not in self._seen]
        self._seen.update(fresh)
        with self._changed:
            self._waiting.extend(callback for callback in fresh if callback.awaits_cache)
            self._changed.notify_all()
        wanted = min(config.NUMBA_DEFAULT_NUM_THREADS, _MOST_PROCESSES, len(self._waiting) // _PER_PROCESS) - 1
        with contextlib.suppress(OSError):
            for _ in range(len(self._others), wanted):
                self._start_another()

    def finish(self) -> None:
        self._close()
        while callback := self._take(is_last=True):
            _ = callback.address
        for feeder in self._others.values():
            feeder.join(_PATIENCE)

    def _close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _take(self, is_last: bool) -> Callback | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            return None if not self._waiting else self._waiting.pop() if is_last else self._waiting.popleft()

    def _start_another(self) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "MUJOCO_GL": "disable"},
        )
        feeder = threading.Thread(target=self._feed, args=[process], daemon=True)
        try:
            feeder.start()
            self._others[process] = feeder
        except RuntimeError:  # no more threads are allowed
            with process:
                process.kill()

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        """Each line from the process asks for the name of another callback."""
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(OSError), process:
            while process.stdout.readline() and (callback := self._take(is_last=False)):
                process.stdin.write(f"{callback.function.__module__}:{callback.function.__qualname__}\n".encode())
            process.kill()


if __name__ == "__main__":
    while name := input("\n"):
        _ = pkgutil.resolve_name(name).address
