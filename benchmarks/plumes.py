"""What plumes from all 16 pulsing thrusters add to the cost of the `capture` example."""

import sys
from collections.abc import Mapping
from typing import Any

from timing import Job, best_times, load, verdict

import onorbit
from onorbit.examples import example_path

THRUSTERS = 16
PLUMES = {f"models.chaser.thrusters.{index}.plume": {"gamma": 1.3, "limit_angle": 1.2} for index in range(THRUSTERS)}
MOST_COST = 2.0


def mission(overrides: Mapping[str, Any]) -> tuple[onorbit.Simulation, Job]:
    sim = load(example_path("capture"), overrides)
    sim.advance(1)  # compiles

    def job() -> None:
        sim.reset()
        sim.advance(sim._scenario.duration)

    return sim, job


def main() -> int:
    (plain, without), (struck, with_plumes) = mission({}), mission(PLUMES)
    times = best_times({"plain": without, "plumes": with_plumes}, rounds=3)
    for model in ("chaser", "target"):
        sample = struck.device(f"{model}::plume").read()
        print(f"{model}: {sample.impulse:.4g} N·s, and {sample.peak_pressure:.4g} Pa at most")
    # Plumes change the flight, and so how long it takes.
    ratio = (times["plumes"] / struck.time) / (times["plain"] / plain.time)
    detail = f"{times['plumes']:.2f} s for {struck.time:.0f} s, against {times['plain']:.2f} s for {plain.time:.0f} s"
    results = [
        verdict("missions that failed", sum(not sim.mission.is_complete for sim in (plain, struck)), 0),
        verdict("cost with plumes over that without", ratio, MOST_COST, detail),
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
