"""Runs a task in any number of simulations. The single and the vector environment both wrap this."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.learning.keys import at, check
from onorbit.learning.pool import Pool
from onorbit.learning.readings import Reading
from onorbit.learning.rendering import camera_name
from onorbit.learning.spaces import ObservationLayout
from onorbit.learning.sub_env import SubEnv
from onorbit.learning.task import Step, Task
from onorbit.simulation import Simulation, load

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Outcome:
    observation: Any
    reward: Array
    terminated: Flags
    truncated: Flags
    succeeded: Flags
    stop_reasons: dict[int, str]  # by environment


class Batch:
    def __init__(self, task: Task, count: int, threads: int, render_mode: str | None) -> None:
        self._task, self._keys = task, (keys := check(task))
        first = load(keys.scenario, keys.overrides)
        self._camera = camera_name(first, keys.camera, render_mode)
        self.sims = (first, *(first.copy() for _ in range(count - 1)))
        self._sub_envs = [self._new_sub_env(sim) for sim in self.sims]
        self.action_names, self.period = tuple(self._sub_envs[0].actions.names), self._sub_envs[0].period
        self.action_space = spaces.Box(-1.0, 1.0, (len(self.action_names),), np.float32)
        if not math.isclose(self.period * keys.rate, 1, rel_tol=1e-6):
            text = f"the policy acts at {1 / self.period:.6g} Hz, as near to {keys.rate:g} as whole steps come"
            warnings.warn(text, OnorbitWarning, stacklevel=3)

        self._actions = np.zeros((count, len(self.action_names)))
        self._steps, self._most_steps = np.zeros(count, np.int64), np.zeros(count)
        self._has_mission = np.zeros(count, bool)
        self._switch_columns = list(self._sub_envs[0].actions.switches)
        self._is_on = np.zeros((count, len(self._switch_columns)), bool)
        self._readings = {
            name: Reading(given, at(kind, name), self._sub_envs[0].context, count)
            for kind in ("observations", "privileged")
            for name, given in getattr(keys, kind).items()
        }
        for index, sub_env in enumerate(self._sub_envs):
            sub_env.connect(index, self._actions[index], self._readings.values())
        self.layout = ObservationLayout(self._observations(), keys.flat)
        self._pool = Pool(count, threads)

    def reset(self, index: int, random: np.random.Generator) -> None:
        if self._task.draw_overrides:
            self._load_again(index, self._task.draw_overrides(random))
        sub_env = self._sub_envs[index]
        sub_env.restart(random)
        self._steps[index], self._is_on[index] = 0, False
        self._most_steps[index], self._has_mission[index] = sub_env.most_steps, sub_env.referee.has_mission
        if self._task.randomize:
            self._task.randomize(sub_env.sim, random)
            self._is_on[index] = [switch.is_on() for switch in sub_env.actions.switches.values()]
        sub_env.measure()
        sub_env.read_slow_outputs()

    def observe(self) -> Any:
        return self.layout.observe(self._observations())

    def step(self, actions: Array, rests: Flags) -> Outcome:
        """Environments that are marked in `rests` have just been reset. They take no step, and get no reward."""
        np.clip(actions, -1.0, 1.0, out=self._actions)
        moves = ~rests
        if self._switch_columns:
            self._work_switches(moves)
        watched = self._pool.step(self._sub_envs, rests.tolist())
        self._steps += moves

        readings, count = {name: reading.batch() for name, reading in self._readings.items()}, len(rests)
        observation, is_late = self.layout.observe(readings), self._steps >= self._most_steps
        time, phases_completed = self._steps.astype(float) * self.period, np.zeros(count, np.int64)
        step = Step(readings, self._actions.copy(), time, self.sims, phases_completed, *np.zeros((2, count), bool))
        stop_reasons = self._note_stops(step, watched)
        self._judge(step, moves, is_late)
        is_late[list(stop_reasons)] = True
        terminated = step.succeeded | step.failed
        truncated = is_late & moves & ~terminated
        return Outcome(observation, self._reward(step, moves), terminated, truncated, step.succeeded, stop_reasons)

    def render(self, index: int) -> NDArray[np.uint8] | None:
        return self.sims[index].devices[self._camera].outputs["image"].read().pixels if self._camera else None

    def close(self) -> None:
        self._pool.close()

    def _new_sub_env(self, sim: Simulation) -> SubEnv:
        return SubEnv(sim, self._keys, task_has_goal=self._task.succeeded is not None)

    def _observations(self) -> dict[str, Any]:
        return {name: self._readings[name].batch() for name in self._keys.observations}

    def _work_switches(self, moves: Flags) -> None:
        """A switch is commanded only when its action changes its sign, since that takes Python."""
        changes = ((self._actions[:, self._switch_columns] > 0) != self._is_on) & moves[:, None]
        self._is_on ^= changes
        for index, which in np.argwhere(changes).tolist():
            self._sub_envs[index].actions.switches[self._switch_columns[which]].set(self._is_on[index, which])

    def _note_stops(self, step: Step, watched: list[int]) -> dict[int, str]:
        """Return why each simulation that can go no further has stopped. One that diverged has failed."""
        reasons = {}
        for index in watched:
            sub_env = self._sub_envs[index]
            if reason := sub_env.failure or sub_env.sim.stop_reason:
                reasons[index] = str(reason)
                step.failed[index], step.time[index] = sub_env.failure is not None, sub_env.sim.time
        return reasons

    def _judge(self, step: Step, moves: Flags, is_late: Flags) -> None:
        for index in (moves & self._has_mission & ~step.failed).nonzero()[0].tolist():
            ruling = self._sub_envs[index].referee.rule(is_late[index])
            step.phases_completed[index], step.succeeded[index], step.failed[index] = ruling
        step.failed = (step.failed | self._ask("failed", step, bool)) & moves
        step.succeeded = (step.succeeded | self._ask("succeeded", step, bool)) & moves & ~step.failed

    def _reward(self, step: Step, moves: Flags) -> Array:
        if self._task.reward is None:
            return step.phases_completed + 1.0 * step.succeeded - step.failed
        reward = np.where(moves, self._ask("reward", step, float), 0.0)
        if not np.isfinite(reward).all():
            raise InputError("gave NaN or infinity", at("reward"), "Return finite numbers.")
        return reward

    def _ask(self, name: str, step: Step, kind: type) -> Any:
        if (function := getattr(self._task, name)) is None:
            return False
        answer = np.asarray(function(step))
        if answer.dtype.kind not in "biuf" or answer.shape not in ((), step.time.shape):
            mend = f"Return one number for each environment, in the shape {step.time.shape}."
            raise InputError(f"gave {answer.dtype} in the shape {answer.shape}", at(name), mend)
        return answer.astype(kind)

    def _load_again(self, index: int, drawn: Mapping[str, Any]) -> None:
        if not isinstance(drawn, Mapping):
            raise InputError(f"gave a {type(drawn).__name__}", at("draw_overrides"), "Return a dict of scenario keys.")
        sub_env = self._new_sub_env(load(self._keys.scenario, {**self._keys.overrides, **drawn}))
        if tuple(sub_env.actions.names) != self.action_names or not math.isclose(sub_env.period, self.period):
            raise InputError("changes the actions or their rate", at("draw_overrides"), "Keep those as they are.")
        sub_env.connect(index, self._actions[index], self._readings.values())
        self._sub_envs[index] = sub_env
        self.sims = tuple(each.sim for each in self._sub_envs)
