"""The cost and accuracy of drag: ETS-VII with its arm moving, and how the cost grows with the number of craft."""

import sys
from pathlib import Path

import numpy as np
from timing import bare_steps, best_times, load, verdict

import onorbit

sys.path.append(str(Path(__file__).parents[1]))
from validation import drag_scenes

STEPS, ROUNDS = 2200, 12  # the arm's whole outward move


def ets7(**overrides: object) -> onorbit.Simulation:
    """The example, with the wait before its manoeuvre cut out and the manoeuvre repeated."""
    poses = ([0, 0, 0], [0.2638, -0.3207, 0.0568])
    points = [{"time": 22.6 * index, "positions": poses[index % 2]} for index in range(2 * ROUNDS)]
    return load(onorbit.example_path("ets7"), {"models.0.trajectories.0.points": points, **overrides})


def cost() -> bool:
    sim = ets7()
    times = best_times({"bare": bare_steps(sim, STEPS), "onorbit": lambda: sim.advance(STEPS * sim.step)}, ROUNDS)
    detail = ", ".join(f"{name} {seconds / STEPS * 1e6:.1f} µs" for name, seconds in times.items())
    return verdict("step with drag / bare mj_step", times["onorbit"] / times["bare"], 1.5, detail)


def cost_with_a_fast_arm() -> bool:
    """The whole arm swings to and fro at 0.3 rad/s about its shoulder."""
    points = [{"time": 4 * index, "positions": [-1.2 * (index % 2)]} for index in range(2 * ROUNDS + 1)]
    sim, steps = ets7(**{"models.0.trajectories.0.points": points, "models.0.trajectories.0.joints": ["joint2"]}), 800
    times = best_times({"bare": bare_steps(sim, steps), "onorbit": lambda: sim.advance(steps * sim.step)}, ROUNDS)
    return verdict("the same with the arm at 0.3 rad/s", times["onorbit"] / times["bare"], 1.5)


def accuracy() -> bool:
    sims = ets7(), ets7(**{"environment.rays": {"density": 10, "every_step": True}})
    worst = 0.0
    for _ in range(STEPS):
        for sim in sims:
            sim.advance(sim.step)
        usual, fine = (np.array([link.wrenches()["drag"].force for link in sim.links.values()]) for sim in sims)
        # The links' errors are added, so that none can hide another.
        worst = max(worst, np.linalg.norm(usual - fine, axis=1).sum() / np.linalg.norm(fine.sum(axis=0)))
    return verdict("worst drag error against a ten times finer cast at every step, %", 100 * worst, 2)


def growth() -> bool:
    def swarm(count: int) -> onorbit.Simulation:
        rng = np.random.default_rng(0)
        places = rng.uniform(-6, 6, (count, 3)) * (count**0.5, 10, count**0.5)
        cube = drag_scenes.box((1, 1, 1))
        return drag_scenes.load(
            [drag_scenes.craft(cube, position=place, angular_velocity=rng.normal(0, 0.1, 3)) for place in places]
        )

    few, many = swarm(20), swarm(200)
    times = best_times({"few": lambda: few.advance(1), "many": lambda: many.advance(1)})
    return verdict("cost per tumbling craft, 200 / 20 of them", times["many"] / times["few"] / 10, 2)


if __name__ == "__main__":
    sys.exit(not all([cost(), cost_with_a_fast_arm(), accuracy(), growth()]))
