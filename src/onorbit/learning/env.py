"""A task as one Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from onorbit.learning.actions import checked_actions
from onorbit.learning.batch import Batch
from onorbit.learning.rendering import RENDER_MODES
from onorbit.learning.task import Task
from onorbit.simulation import Simulation


class ScenarioEnv(gymnasium.Env[Any, Any]):
    """One simulation of a task, behind Gymnasium's interface."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, task: Task, *, render_mode: str | None = None) -> None:
        self._batch = batch = Batch(task, 1, 1, render_mode)
        self.task, self.render_mode = task, render_mode
        self.action_space, self.observation_space = batch.action_space, batch.layout.space
        self.action_names, self.observation_slices = batch.action_names, batch.layout.slices
        self.metadata = self.metadata | {"render_fps": 1 / batch.period}
        self._is_running = False

    @property
    def sim(self) -> Simulation:
        return self._batch.sims[0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.reset(0, self.np_random)
        self._is_running = True
        return _first(self._batch.observe()), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise ResetNeeded("Call `reset` before the first step.")
        outcome = self._batch.step(checked_actions(action, self.action_space.shape)[None], np.zeros(1, bool))
        info: dict[str, Any] = {"is_success": outcome.succeeded.item()}
        if outcome.stop_reasons:
            info["stop_reason"] = outcome.stop_reasons[0]
        ends = outcome.terminated.item(), outcome.truncated.item()
        return _first(outcome.observation), outcome.reward.item(), *ends, info

    def render(self) -> Any:
        return self._batch.render(0)

    def close(self) -> None:
        self._batch.close()


def _first(observation: Any) -> Any:
    return {key: value[0] for key, value in observation.items()} if isinstance(observation, dict) else observation[0]
