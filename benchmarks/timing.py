"""Shared by the benchmarks: every figure is a ratio of times measured side by side in one run."""

import copy
import subprocess
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import mujoco

import onorbit

Job = Callable[[], object]

ROOT, RELEASE = Path(__file__).resolve().parents[1], "c237b89"


def released_source(folder: Path) -> Path:
    """Write the source of version 0.1 into a folder, and return what to put on Python's path."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src"


def load(path: Path, overrides: Mapping[str, Any] | None = None) -> onorbit.Simulation:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", onorbit.OnorbitWarning)
        return onorbit.load(path, overrides)


def best_times(jobs: Mapping[str, Job], rounds: int = 15) -> dict[str, float]:
    """Return each job's least CPU time. They take turns, so a busy spell on the machine falls on all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - began)
    return best


def bare_steps(sim: onorbit.Simulation, count: int) -> Job:
    """Return a job of `count` calls to MuJoCo's own RK4 step, looped in C, on the simulation's model with no orbit."""
    model = copy.copy(sim._engine.mechanism.model)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    data = mujoco.MjData(model)
    position, velocity = sim._engine.data.qpos.copy(), sim._engine.data.qvel.copy()

    def job() -> None:
        data.qpos[:], data.qvel[:] = position, velocity
        mujoco.mj_step(model, data, nstep=count)

    return job


def verdict(name: str, value: float, limit: float, detail: str = "") -> bool:
    print(f"{'ok  ' if value <= limit else 'MISS'} {name}: {value:.3g} (at most {limit:g}){detail and '; '}{detail}")
    return value <= limit
