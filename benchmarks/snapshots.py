"""What snapshots cost on each example, against loading it again."""

import sys
import tempfile
from pathlib import Path

from timing import best_times, load, verdict

import onorbit
from onorbit.examples import example_names, example_path
from onorbit.results.checkpoints import DEFAULT_INTERVAL

RESTORES = 50


def measure(name: str, file: Path) -> bool:
    sim = load(example_path(name))
    sim.advance(1.0)
    snapshot = sim.snapshot()
    jobs = {
        "load": lambda: load(example_path(name)),
        "snapshot": sim.snapshot,
        "restore": lambda: [sim.restore(snapshot) for _ in range(RESTORES)],
        "copy": sim.copy,
        "save": lambda: snapshot.save(file),
        "open": lambda: onorbit.load_snapshot(file),
    }
    times = best_times(jobs, rounds=3)
    times["restore"] /= RESTORES
    figures = ", ".join(f"{job} {1e3 * seconds:.3g} ms" for job, seconds in times.items())
    return verdict(
        f"{name}: a restore, as a share of a load",
        times["restore"] / times["load"],
        0.02,
        f"{figures}, {file.stat().st_size / 1e6:.2f} MB; a save is {times['save'] / DEFAULT_INTERVAL:.2%} of a minute",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [measure(name, Path(folder) / "snapshot") for name in example_names()]
    sys.exit(not all(verdicts))
