"""The vector environment against `mujoco.rollout`, on the same model and threads.

The environment plays whole episodes of the reach task with random actions: servos, gravity, observations, rewards
and resets all count. The rollout takes as many RK4 steps from the same first states, in one call, with no forces.
"""

import copy
import math
import os
import sys
import time
from collections.abc import Mapping

import gymnasium
import mujoco
import mujoco.rollout
import numpy as np
from timing import Job, verdict

import onorbit.learning  # noqa: F401

ENVIRONMENTS, ROUNDS = 32, 5


def least_times(jobs: Mapping[str, Job]) -> dict[str, np.ndarray]:
    """Return each job's least CPU time and least wall time, since threads that wait use none of the first."""
    best = dict.fromkeys(jobs, np.full(2, math.inf))
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            began = np.array([time.process_time(), time.perf_counter()])
            job()
            best[name] = np.minimum(best[name], [time.process_time(), time.perf_counter()] - began)
    return best


def compare(threads: int, tolerance: float = 1e-6) -> bool:
    overrides = {"tolerance": tolerance}
    envs = gymnasium.make_vec("onorbit/Reach-v0", ENVIRONMENTS, threads=threads, succeeded=None, overrides=overrides)
    envs.reset(seed=0)
    sim = envs.sims[0]
    count, steps = (round(sim._scenario.duration * rate) for rate in (envs.task.rate, 1 / sim.step))
    actions = np.random.default_rng(0).uniform(-1, 1, (count, *envs.action_space.shape)).astype(np.float32)

    model = copy.copy(sim._engine.mechanism.model)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    datas = [mujoco.MjData(model) for _ in range(threads)]
    starts = np.array([[0.0, *each._engine.data.qpos, *each._engine.data.qvel] for each in envs.sims])
    states = np.zeros((ENVIRONMENTS, steps, starts.shape[1]))

    def play() -> None:
        envs.reset(seed=0)
        for action in actions:
            envs.step(action)

    with mujoco.rollout.Rollout(nthread=threads) as pool:
        times = least_times(
            {"env": play, "rollout": lambda: pool.rollout(model, datas, starts, nstep=steps, state=states)}
        )
    envs.close()
    passed = True
    for kind, ours, theirs in zip(
        ("CPU", "wall"), *np.array([*times.values()]) / ENVIRONMENTS / steps * 1e6, strict=True
    ):
        detail = f"{ours:.1f} µs against {theirs:.1f} µs for each step of physics, at a tolerance of {tolerance:g}"
        passed &= verdict(f"environment / rollout, threads: {threads}, {kind} time", ours / theirs, 1.5, detail)
    return passed


if __name__ == "__main__":
    passes = [compare(threads) for threads in sorted({1, min(4, os.cpu_count() or 1)})]
    compare(1, 1e-3)  # for comparison: it is the default that has the target
    sys.exit(not all(passes))
