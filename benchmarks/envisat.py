"""The sweep of the example `envisat`: how often the whole mission succeeds, and how fast it runs.

The speed is the simulated time of all runs over the CPU time of all processes, so it includes loading and the sweep's
own work. Name a new folder to keep the sweep and its report.
"""

import os
import sys
import tempfile

from timing import load, verdict

import onorbit

MAX_FAILURES = 1
LEAST_SPEED = 100  # times real time


def cpu_time() -> float:
    return sum(os.times()[:4])  # of this process, and of its children that have ended


def main(folder: str) -> int:
    load(onorbit.example_path("envisat")).advance(1)  # compiles
    os.makedirs(folder)  # one that held runs would be resumed, and seem faster
    began = cpu_time()
    result = onorbit.sweep("envisat", folder, workers=1)
    seconds, rows = cpu_time() - began, result.table.to_pylist()
    for row in rows:
        print(f"run {row['run']:2}: {'done' if row['success'] else 'FAILED'}; {row['reason']}")
    for name in (name for name in result.table.column_names if name.endswith(".worst") or name.startswith("metric.")):
        values = [row[name] for row in rows if row[name] is not None]
        print(f"{name}: from {min(values):.3g} to {max(values):.3g}")
    speed = sum(row["end_time"] or 0 for row in rows) / seconds
    results = [
        verdict(f"failures in {result.runs} runs", result.runs - result.successes, MAX_FAILURES),
        verdict("CPU time over simulated time", 1 / speed, 1 / LEAST_SPEED, f"{speed:.0f} times real time"),
    ]
    return int(not all(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1] if sys.argv[1:] else f"{scratch}/sweep"))
