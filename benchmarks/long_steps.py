"""Ten orbits of a parked ETS-VII with automatic steps, gravity gradient and drag, against bare steps of 10 ms.

Bare `mj_step` costs the same at every step, so it is timed over 1,000 of them and scaled to the ten orbits.
"""

import math
import sys
import time

import numpy as np
from timing import bare_steps, best_times, load, verdict

import onorbit

ORBIT = 2 * math.pi * math.sqrt(6928137.0**3 / 3.986004418e14)  # s
FIXED_STEP, BARE_STEPS, ROUNDS = 0.01, 1000, 3
PARKED = {
    "models.ets7.trajectories": [],
    "models.ets7.brakes": "*",
    "environment.drag": True,
    "environment.gravity_gradient": True,
}


def parked(step: float | str) -> onorbit.Simulation:
    return load(onorbit.example_path("ets7"), PARKED | {"step": step})


def attitude_after_one_orbit(step: float | str) -> np.ndarray:
    sim = parked(step)
    sim.advance(round(ORBIT))
    return sim.model("ets7").state("world").orientation


def main() -> bool:
    automatic, fixed = attitude_after_one_orbit("auto"), attitude_after_one_orbit(FIXED_STEP)
    angle = 4 * math.asin(min(np.linalg.norm(automatic - fixed), np.linalg.norm(automatic + fixed)) / 2)

    # With no brakes, since those are constraints that would slow MuJoCo down.
    bare_job = bare_steps(load(onorbit.example_path("ets7")), BARE_STEPS)
    bare = ours = math.inf
    for _ in range(ROUNDS):
        bare = min(bare, best_times({"bare": bare_job}, 5)["bare"] / BARE_STEPS * 10 * ORBIT / FIXED_STEP)
        sim, began = parked("auto"), time.process_time()
        sim.advance(10 * ORBIT)
        ours = min(ours, time.process_time() - began)
    print(sim.summary_lines()[0])
    detail = f"{ours:.2f} s against {bare:.1f} s, which is 1/{bare / ours:.0f}"
    return all(
        [
            verdict("ten orbits / bare mj_step", ours / bare, 1 / 30, detail),
            verdict("attitude after one orbit, from the fixed step's, in rad", angle, 1e-3),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
