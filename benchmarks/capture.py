"""The `capture` example over 20 seeds of tumble axis and navigation noise: how often it succeeds, and how fast."""

import sys
import time

from timing import load, verdict

from onorbit.examples import example_path

SEEDS = range(20)
MAX_FAILURES = 1
LEAST_SPEED = 50  # times real time


def main() -> int:
    load(example_path("capture")).advance(1)  # compiles
    failures, speeds = 0, []
    for seed in SEEDS:
        sim = load(example_path("capture"), {"seed": seed})
        began = time.process_time()
        sim.advance(sim._scenario.duration)
        speeds.append(sim.time / (time.process_time() - began))
        mission = sim.mission
        succeeded = mission.is_complete and mission.passed and sim.device("chaser_gripper").latched
        failures += not succeeded
        values = ", ".join(f"{one.name} {one.value:.3g}" for one in mission.verdicts if one.value is not None)
        print(f"seed {seed:2}: {'done' if succeeded else 'FAILED'} at {sim.time:.0f} s, {speeds[-1]:.0f}×; {values}")
    detail = f"the slowest ran {min(speeds):.0f} times faster than real time, and the fastest {max(speeds):.0f}"
    results = [
        verdict(f"failures in {len(SEEDS)} seeds", failures, MAX_FAILURES),
        verdict("CPU time over simulated time", 1 / min(speeds), 1 / LEAST_SPEED, detail),
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
