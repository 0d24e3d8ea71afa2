"""What a user's spring adds to a step of ETS-VII, compiled and as plain Python."""

import math
import statistics
import sys

from timing import Job, best_times, load, verdict

import onorbit
from onorbit import extend

STEPS = 1000
LOADS = 7  # of each, since where its arrays happen to lie in memory moves a time by a few per cent


class Spring(extend.Force):
    """Ties the base to world's origin, at about 0.5 Hz."""

    def __init__(self, keys: extend.Keys, setup: extend.Setup) -> None:
        self.end = setup.frame(position="center")
        self.stiffness = self.end.mass * math.pi**2

    def evaluate(self, time: float) -> None:
        self.end.force = -self.stiffness * self.end.position


def job(parts: dict[str, object]) -> Job:
    sim = load(onorbit.example_path("ets7"), {"models.0.parts": parts})
    sim.advance(sim.step)
    start = sim.snapshot()

    def run() -> None:
        sim.restore(start)
        sim.advance(STEPS * sim.step)

    return run


def main() -> bool:
    ways = {way: {"spring": {"type": Spring, "compiled": way == "compiled"}} for way in ("compiled", "plain")}
    ways["bare"] = {}
    best = best_times({f"{way} {number}": job(ways[way]) for number in range(LOADS) for way in ways}, 20)
    times = {way: 1e6 / STEPS * statistics.median(best[f"{way} {number}"] for number in range(LOADS)) for way in ways}
    print(f"     a step with a plain Python spring / a bare one: {times['plain'] / times['bare']:.3g}")
    detail = f"{times['compiled']:.1f} µs against {times['bare']:.1f} µs"
    return verdict("a step with a compiled spring / a bare one", times["compiled"] / times["bare"], 1.05, detail)


if __name__ == "__main__":
    sys.exit(not main())
