"""The cost of a step of ETS-VII, with gravity and servos and its arm moving, against MuJoCo's bare RK4 step."""

import sys

from timing import bare_steps, best_times, load, verdict

import onorbit

STEPS, ROUNDS = 200, 40  # together they span the manoeuvre


def main() -> bool:
    sim = load(onorbit.example_path("ets7"), {"environment.drag": False})
    sim.advance(683)
    times = best_times({"bare": bare_steps(sim, STEPS), "onorbit": lambda: sim.advance(STEPS * sim.step)}, ROUNDS)
    detail = ", ".join(f"{name} {seconds / STEPS * 1e6:.1f} µs" for name, seconds in times.items())
    return verdict("step / bare mj_step", times["onorbit"] / times["bare"], 1.25, detail)


if __name__ == "__main__":
    sys.exit(not main())
