"""What a tab costs a live run of ETS-VII at unlimited speed, in wall time and in memory.

One run meets each kind of tab in turn, and a run with no viewer comes between the rounds. A case's figure is the wall
time for a simulated second, over that with no viewer, each in its best round. A tab is a process that reads the
websocket and draws nothing, since a browser's own work would only compete for the cores.
"""

import math
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

from timing import load, verdict

import onorbit
from onorbit.live.run import record_live
from onorbit.live.settings import Settings
from onorbit.viewer.page.viewer import Viewer

ROUNDS, WINDOW, SETTLING, STALL = 3, 1.0, 1.5, 6.0  # the last three in wall seconds
LIMITS = {"no tab": 1.05, "a tab that never reads": 1.05, "a tab that reads": 1.5, "a tab that froze": 1.05}
LIMITS["a tab that was closed"] = 1.05
MAX_MEMORY_GROWTH = 1.02
# With no drag or manoeuvre, every simulated second costs the same.
STEADY = {"models.0.trajectories": [], "environment.drag": False, "recording.rate": 1, "duration": 1e7}
TAB = """
import importlib.metadata, sys, time
from websockets.sync.client import connect
version = "viser-v" + importlib.metadata.version("viser")
with connect(sys.argv[1].replace("http", "ws"), subprotocols=[version], max_size=None, proxy=None) as tab:
    print(flush=True)
    while True:
        tab.recv() if sys.argv[2] == "True" else time.sleep(60)
"""

Clock = Callable[[], float]  # gives the simulated time


@contextmanager
def open_tab(url: str, reads: bool) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, "-c", TAB, url, str(reads)], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def cost(now: Clock, settling: float = SETTLING, window: float = WINDOW) -> float:
    time.sleep(settling)
    first, began = now(), time.perf_counter()
    time.sleep(window)
    return (time.perf_counter() - began) / (now() - first)


def unviewed_costs(now: Clock, url: str) -> dict[str, float]:
    return {"no viewer": cost(now, 0.2)}


def viewed_costs(now: Clock, url: str) -> dict[str, float]:
    costs = {"no tab": cost(now, 0.2)}
    with open_tab(url, reads=True) as tab:
        costs["a tab that reads"] = cost(now, window=2 * WINDOW)  # long enough to hold a painting of the sky
        tab.send_signal(signal.SIGSTOP)
        costs["a tab that froze"] = cost(now)
    costs["a tab that was closed"] = cost(now, 0.2)
    with open_tab(url, reads=False):
        costs["a tab that never reads"] = cost(now)
    return costs


def memory_growth(now: Clock, url: str) -> dict[str, float]:
    """A second tab keeps the frames coming, which is the worst case."""
    with open_tab(url, reads=True), open_tab(url, reads=False):
        time.sleep(2 * SETTLING)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        time.sleep(STALL)
        return {"growth": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before}


def during_a_run(measure: Callable[[Clock, str], dict[str, float]], is_viewed: bool) -> dict[str, float]:
    sim, started = load(onorbit.example_path("ets7"), STEADY), threading.Event()

    def measure_and_end() -> dict[str, float]:
        try:
            started.wait()
            return measure(lambda: sim.time, viewer.url if viewer else "")
        finally:
            signal.raise_signal(signal.SIGINT)

    with (
        Viewer(port=0) if is_viewed else nullcontext() as viewer,
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(1) as pool,
    ):
        figures, settings = pool.submit(measure_and_end), Settings(real_time_factor=math.inf)
        watch = viewer.watch if viewer else None
        record_live(sim, folder, None, settings, report=False, progress=lambda *_: started.set(), watch=watch)
        return figures.result()


def main() -> bool:
    growth = during_a_run(memory_growth, True)["growth"]  # first, while the peak is its own; it also compiles the sky
    rounds = [during_a_run(unviewed_costs, False) | during_a_run(viewed_costs, True) for _ in range(ROUNDS)]
    best = {case: min(each[case] for each in rounds) for case in rounds[0]}
    print(f"with no viewer: {1 / best['no viewer']:,.0f} × real time")
    passed = [verdict(f"{case}, over no viewer", best[case] / best["no viewer"], most) for case, most in LIMITS.items()]
    return all([*passed, verdict(f"peak memory after {STALL:g} s behind a stalled tab", growth, MAX_MEMORY_GROWTH)])


if __name__ == "__main__":
    sys.exit(not main())
