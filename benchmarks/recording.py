"""What recording costs on ETS-VII: time against stepping alone, and peak memory when the run is ten times longer."""

import resource
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import onorbit
from onorbit.examples import example_path
from onorbit.results.report.page import write_report
from onorbit.results.run import run
from onorbit.simulation import Simulation

MAX_ADDED_TIME = 2.0  # × the stepping time
MAX_MEMORY_GROWTH = 1.1  # × the peak of the run that is ten times shorter
REPEATS = 5


def load() -> Simulation:
    with warnings.catch_warnings(action="ignore"):
        return onorbit.load(example_path("ets7"))


def seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    start = perf_counter()
    function(*arguments, **options)
    return perf_counter() - start


def one_round() -> tuple[float, float, float]:
    """Return the wall time of stepping alone, of a recorded run, and of its report."""
    sim = load()
    with tempfile.TemporaryDirectory() as folder:
        stepping = seconds(sim.advance, sim._scenario.duration)
        return stepping, seconds(run, load(), folder, report=False), seconds(write_report, folder)


def peak_memory(multiple: int) -> int:
    sim = load()
    with tempfile.TemporaryDirectory() as folder:
        run(sim, folder, multiple * sim._scenario.duration)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    # Each in a new process, and before this one has grown: a child inherits its parent's peak. The first compiles.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        _, short, long = pool.map(peak_memory, (0, 1, 10))
    stepping, recorded, report = map(min, zip(*(one_round() for _ in range(REPEATS)), strict=True))
    added, growth = recorded / stepping - 1, long / short
    print(f"best of {REPEATS}: stepping {stepping:.2f} s, with recording {recorded:.2f} s, report {report:.2f} s")
    print(f"recording adds {added:.2f} × the stepping time (target: at most {MAX_ADDED_TIME})")
    print(f"peak memory, report included: {short / 1e6:.0f} MB, and {long / 1e6:.0f} MB for ten times the duration")
    print(f"memory grows {growth:.3f} × (target: at most {MAX_MEMORY_GROWTH})")
    return int(added > MAX_ADDED_TIME or growth > MAX_MEMORY_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
