"""Runs per second with two workers against one. With --capture, a long sweep that loses a worker on the way."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

import onorbit

SPEED_UP = 1.8
ROUNDS, RUNS_PER_WORKER = 3, 12
ETS7 = {
    "scenario": "ets7",
    "vary": {
        "models.ets7.links.*.mass_scale": {"type": "normal", "sigma": 0.05},
        "models.ets7.angular_velocity": {"type": "direction", "length": 0.002},
    },
    "set": {"duration": 400},
}


@contextmanager
def separate_cluster(folder: Path, workers: int = 2) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """Start a scheduler and workers on loopback with Dask's own commands. Give the address, and the workers."""
    from distributed import Client

    folder.mkdir(exist_ok=True)
    file = folder / "scheduler.json"
    common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    with (folder / "log").open("w") as log:
        processes = [
            subprocess.Popen([sys.executable, "-m", "dask", *words, *common], cwd=folder, stdout=log, stderr=log)
            for words in (["scheduler", "--port", "0"], *[worker] * workers)
        ]
    try:
        deadline = time.monotonic() + 120
        while not file.exists():
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def results_of(table: pa.Table) -> str:
    """All that must not depend on who did the runs. As JSON, floats compare by their bits and NaN equals itself."""
    return json.dumps(table.drop_columns("wall_time").to_pylist())


def throughput(workers: int, out: Path) -> tuple[float, pa.Table]:
    """Start-up is left out: each worker's first two runs, and its last, while the other may be idle."""
    times: list[float] = []
    result = onorbit.sweep(
        ETS7,
        out,
        runs=workers * (RUNS_PER_WORKER + 3),
        workers=workers,
        report=False,
        progress=lambda done, _: times.append(time.perf_counter()) if done else None,
    )
    assert result.successes == result.runs
    steady = times[2 * workers - 1 : -workers]
    return 1 / np.polyfit(range(len(steady)), steady, 1)[0], result.table


def scaling(folder: Path) -> bool:
    """Wall time, the best of a few rounds that take turns. It needs two idle cores."""
    best, tables = {1: 0.0, 2: 0.0}, {}
    for round_ in range(ROUNDS):
        for workers in best:
            rate, tables[workers] = throughput(workers, folder / f"{round_}-{workers}")
            best[workers] = max(best[workers], rate)
    ratio, is_same = best[2] / best[1], results_of(tables[1]) == results_of(tables[2][: len(tables[1])])
    print(
        f"{'ok  ' if ratio >= SPEED_UP else 'MISS'} two workers over one: {ratio:.3g} (at least {SPEED_UP}); ", end=""
    )
    print(f"{best[1]:.2f} and {best[2]:.2f} runs a second, start-up left out")
    print(f"{'ok  ' if is_same else 'MISS'} the rows are the same to the bit")
    return ratio >= SPEED_UP and is_same


def capture(folder: Path, runs: int, out: Path) -> bool:
    with separate_cluster(folder / "cluster") as (address, workers):

        def progress(done: int, total: int) -> None:
            if done >= total // 2 and workers[0].poll() is None:
                workers[0].kill()
                workers[0].wait()
                print(f"     killed a worker after {done} runs", flush=True)

        began = time.perf_counter()
        result = onorbit.sweep("capture", out, runs=runs, scheduler=address, progress=progress)
        was_killed = workers[0].poll() is not None
    statuses = result.table["status"].to_pylist()
    is_whole = was_killed and result.table["run"].to_pylist() == list(range(runs)) and "failed" not in statuses
    low, high = result.interval or (0, 1)
    print(
        f"{'ok  ' if is_whole else 'MISS'} {result.runs} rows of {runs}, {statuses.count('failed')} failed to run; ",
        end="",
    )
    print(f"{result.successes} succeeded ({low:.1%} to {high:.1%}), in {time.perf_counter() - began:.0f} s")
    return is_whole


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--capture", type=int, nargs="?", const=200, metavar="RUNS", help="by default 200")
    parser.add_argument("--out", type=Path, help="keep the capture sweep in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.capture:
            return int(not capture(folder, options.capture, options.out or folder / "capture"))
        return int(not scaling(folder))


if __name__ == "__main__":
    sys.exit(main())
