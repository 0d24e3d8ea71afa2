"""Shares the compiling of callbacks among the machine's cores.

Numba compiles one function at a time in a process. So further processes compile into the cache, and this one loads
what they leave there. Whatever they fail to leave is compiled here when it is asked for.
"""

import contextlib
import os
import pkgutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from onorbit.base.kernel import Callback

_PER_PROCESS = 5  # callbacks. Starting a process costs as much as two or three of them
_MOST_PROCESSES = 4  # beyond that, all wait for the step loop
_PATIENCE = 30.0  # s, for the others to finish their last


def compile_together(callbacks: Iterable[Callback]) -> None:
    """This process begins with the first, and the others with the last."""
    waiting = deque(callback for callback in dict.fromkeys(callbacks) if callback.awaits_cache)
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(waiting) // _PER_PROCESS) - 1
    if count < 1:
        return
    with contextlib.suppress(OSError), ThreadPoolExecutor(count) as threads, contextlib.ExitStack() as cleanup:
        feeding = []
        for _ in range(count):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            cleanup.callback(process.kill)
            feeding.append(threads.submit(_feed, process, waiting))
        while callback := _take(waiting, is_last=False):
            _ = callback.address
        wait(feeding, _PATIENCE)


def _take(waiting: deque[Callback], is_last: bool) -> Callback | None:
    with contextlib.suppress(IndexError):
        return waiting.pop() if is_last else waiting.popleft()
    return None


def _feed(process: subprocess.Popen[bytes], waiting: deque[Callback]) -> None:
    """Each line from the process asks for the name of another callback."""
    assert process.stdin
    assert process.stdout
    with contextlib.suppress(OSError), process:
        while process.stdout.readline() and (callback := _take(waiting, is_last=True)):
            process.stdin.write(f"{callback.function.__module__}:{callback.function.__qualname__}\n".encode())
        process.kill()


if __name__ == "__main__":
    while name := input("\n"):
        _ = pkgutil.resolve_name(name).address
