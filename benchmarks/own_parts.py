"""What a user's spring adds to a step of ETS-VII, compiled and as plain Python."""

import math
import sys

from timing import best_times, load, verdict

import onorbit
from onorbit import extend

SECONDS = 10.0


class Spring(extend.Force):
    """Ties the base to world's origin, at about 0.5 Hz."""

    def __init__(self, keys: extend.Keys, setup: extend.Setup) -> None:
        self.end = setup.frame(position="center")
        self.stiffness = self.end.mass * math.pi**2

    def evaluate(self, time: float) -> None:
        self.end.force = -self.stiffness * self.end.position


def main() -> bool:
    def job(parts: dict[str, object]):  # noqa: ANN202
        sim = load(onorbit.example_path("ets7"), {"models.0.parts": parts})
        sim.advance(sim.step)
        start = sim.snapshot()

        def run() -> None:
            sim.restore(start)
            sim.advance(SECONDS)

        return run, SECONDS / sim.step

    ways = {
        "bare": {},
        **{way: {"spring": {"type": Spring, "compiled": way == "compiled"}} for way in ("compiled", "plain")},
    }
    jobs = {way: job(parts) for way, parts in ways.items()}
    steps = jobs["bare"][1]
    times = {
        way: 1e6 * seconds / steps
        for way, seconds in best_times({way: run for way, (run, _) in jobs.items()}, 40).items()
    }
    print(f"     a step with a plain Python spring / a bare one: {times['plain'] / times['bare']:.3g}")
    detail = f"{times['compiled']:.1f} µs against {times['bare']:.1f} µs"
    return verdict("a step with a compiled spring / a bare one", times["compiled"] / times["bare"], 1.05, detail)


if __name__ == "__main__":
    sys.exit(not main())
