"""A task as many Gymnasium environments, which step on threads."""

import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from onorbit.base.errors import InputError, list_choices
from onorbit.learning.actions import checked_actions
from onorbit.learning.batch import Batch
from onorbit.learning.rendering import RENDER_MODES
from onorbit.learning.task import Task
from onorbit.simulation import Simulation

MAX_ENVIRONMENTS = 2**16


class ScenarioVectorEnv(VectorEnv[Any, Any, Any]):
    """With the seed s, environment i gives the bits of a single one with the seed s + i, on any number of threads."""

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        task: Task,
        num_envs: int,
        *,
        threads: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.num_envs = count = _count("num_envs", num_envs)
        threads = min(count, _count("threads", cores if threads is None else threads))
        try:
            self._autoreset = AutoresetMode(autoreset_mode)
        except ValueError:
            mend = list_choices(str(autoreset_mode), [mode.value for mode in AutoresetMode])
            raise InputError(f"there is no autoreset mode '{autoreset_mode}'", mend=mend) from None
        self._batch = batch = Batch(task, count, threads, render_mode)
        self.task, self.render_mode = task, render_mode
        self.single_action_space, self.single_observation_space = batch.action_space, batch.layout.space
        self.action_space = batch_space(batch.action_space, count)
        self.observation_space = batch_space(batch.layout.space, count)
        self.action_names, self.observation_slices = batch.action_names, batch.layout.slices
        self.metadata = self.metadata | {"render_fps": 1 / batch.period, "autoreset_mode": self._autoreset}
        self._randoms = [np.random.default_rng() for _ in range(count)]
        self._has_ended, self._has_begun = np.zeros((2, count), bool)

    @property
    def sims(self) -> tuple[Simulation, ...]:
        return self._batch.sims

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"reset_mask": flags}` resets only those."""
        seeds: Any = [None] * self.num_envs if seed is None else seed
        if isinstance(seeds, Integral):
            super().reset(seed=int(seeds))
            seeds = range(int(seeds), int(seeds) + self.num_envs)
        chosen = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs))
        if np.shape(seeds) != (self.num_envs,) or chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            mend = f"Give one seed or {self.num_envs}, and {self.num_envs} booleans as the mask."
            raise InputError("the seeds or `reset_mask` do not fit the environments", mend=mend)
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None:
                self._randoms[index] = seeding.np_random(int(seeds[index]))[0]
        self._reset(chosen)
        return self._batch.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions, rests = checked_actions(actions, self.action_space.shape), self._has_ended.copy()
        if not self._has_begun.all() or (self._autoreset == AutoresetMode.DISABLED and rests.any()):
            raise ResetNeeded("Call `reset` for each environment that has ended, and before the first step.")
        self._reset(rests)
        outcome = self._batch.step(actions, rests)
        observation, self._has_ended = outcome.observation, outcome.terminated | outcome.truncated
        info: dict[str, Any] = {"is_success": outcome.succeeded, "_is_success": ~rests}
        for index, reason in outcome.stop_reasons.items():
            self._add_info(info, {"stop_reason": reason}, index)
        if self._autoreset == AutoresetMode.SAME_STEP and self._has_ended.any():
            for index, last in enumerate(iterate(self.observation_space, observation)):
                if self._has_ended[index]:
                    final_info = {"is_success": outcome.succeeded[index].item()}
                    self._add_info(info, {"final_obs": last, "final_info": final_info}, index)
            self._reset(self._has_ended)
            observation = self._batch.observe()
        return observation, outcome.reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        return tuple(map(self._batch.render, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_options: Any) -> None:
        self._batch.close()

    def _reset(self, chosen: np.ndarray) -> None:
        for index in np.flatnonzero(chosen).tolist():
            self._batch.reset(index, self._randoms[index])
            self._has_ended[index], self._has_begun[index] = False, True


def _count(name: str, given: Any) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or not 1 <= int(given) <= MAX_ENVIRONMENTS:
        raise InputError(f"`{name}` cannot be {given!r}", mend=f"Give a whole number from 1 to {MAX_ENVIRONMENTS}.")
    return int(given)
