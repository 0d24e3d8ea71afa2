"""What a tab costs a live run of ETS-VII at unlimited speed, in wall time and in memory. It needs an idle machine.

One run meets each kind of tab in turn, and a run with no viewer comes before each round. A case's figure is the wall
time for a simulated second, over that with no viewer, each in its best spell. A tab is a process that reads the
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
from typing import Any

from timing import load, verdict

import onorbit
from onorbit.live.run import record_live
from onorbit.live.settings import Settings
from onorbit.viewer.page.viewer import Viewer

ROUNDS, SPELLS = 2, 3
SPELL, SETTLING, STALL = 0.5, 2.5, 6.0  # wall seconds
MAX_COSTS = {
    "no tab": 1.05,
    "a tab that was closed": 1.05,
    "a tab that never reads": 1.05,
    "a tab that froze": 1.05,
    "a tab that reads": 1.5,
}
MAX_GROWTHS = {"messages held": 1.2, "peak memory": 1.05}  # the latter includes the run's own history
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

Figures = dict[str, float]


@contextmanager
def open_tab(viewer: Viewer, reads: bool) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, "-c", TAB, viewer.url, str(reads)], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def cost(sim: onorbit.Simulation, seconds: float) -> float:
    first, began = sim.time, time.perf_counter()
    time.sleep(seconds)
    return (time.perf_counter() - began) / (sim.time - first)


def least_cost(sim: onorbit.Simulation) -> float:
    return min(cost(sim, SPELL) for _ in range(SPELLS))


def unviewed_costs(sim: onorbit.Simulation, _: None) -> Figures:
    return {"no viewer": least_cost(sim)}


def viewed_costs(sim: onorbit.Simulation, viewer: Viewer) -> Figures:
    costs = {"no tab": least_cost(sim)}
    with open_tab(viewer, reads=True) as tab:
        costs["a tab that reads"] = cost(sim, 6 * SPELL)  # in one spell, which holds a painting of the sky
        tab.send_signal(signal.SIGSTOP)
        time.sleep(SETTLING)
        costs["a tab that froze"] = least_cost(sim)
    costs["a tab that was closed"] = least_cost(sim)
    with open_tab(viewer, reads=False):
        time.sleep(SETTLING)
        costs["a tab that never reads"] = least_cost(sim)
    return costs


def growths(_: onorbit.Simulation, viewer: Viewer) -> Figures:
    """A second tab keeps the frames coming, which is the worst case."""

    def sizes() -> tuple[int, int]:
        held = viewer._server.viser._websock_server.get_message_buffer().message_from_id
        return len(held), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    with open_tab(viewer, reads=True), open_tab(viewer, reads=False):
        while not viewer._display._backdrop._faces:  # its first painting may have to be compiled
            time.sleep(0.1)
        time.sleep(SETTLING)
        before = sizes()
        time.sleep(STALL)
        return {name: late / early for name, early, late in zip(MAX_GROWTHS, before, sizes(), strict=True)}


def during_a_run(measure: Callable[[onorbit.Simulation, Any], Figures], is_viewed: bool) -> Figures:
    sim, started = load(onorbit.example_path("ets7"), STEADY), threading.Event()

    def measure_and_end() -> Figures:
        try:
            started.wait()
            return measure(sim, viewer)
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
    grown = during_a_run(growths, True)  # first, while the peak of memory is its own
    rounds = [during_a_run(unviewed_costs, False) | during_a_run(viewed_costs, True) for _ in range(ROUNDS)]
    best = {case: min(each[case] for each in rounds) for case in rounds[0]}
    print(f"with no viewer: {1 / best['no viewer']:,.0f} × real time")
    passed = [verdict(case, best[case] / best["no viewer"], most) for case, most in MAX_COSTS.items()]
    passed += [verdict(f"{name} over {STALL:g} s of a stall", grown[name], most) for name, most in MAX_GROWTHS.items()]
    return all(passed)


if __name__ == "__main__":
    sys.exit(not main())
