"""Runs a task in any number of simulations. Both kinds of environment are faces of this."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import OnorbitWarning
from onorbit.learning.crew import Crew
from onorbit.learning.lane import Lane
from onorbit.learning.readings import Reading
from onorbit.learning.sections import at, check
from onorbit.learning.spaces import Layout
from onorbit.learning.task import Step, Task
from onorbit.simulation import Simulation, load

Flags = NDArray[np.bool_]
RENDER_MODES = ["rgb_array"]


@dataclass(frozen=True)
class Outcome:
    observation: Any
    reward: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    succeeded: Flags
    stop_reasons: dict[int, str]  # by environment


class Batch:
    def __init__(self, task: Task, count: int, threads: int, render_mode: str | None) -> None:
        self._task, self._keys = task, (keys := check(task))
        first = load(keys.scenario, keys.overrides)
        self.sims = [first, *(first.copy() for _ in range(count - 1))]
        self._lanes = [Lane(sim, keys) for sim in self.sims]
        self.action_names, self._gripper_columns = (
            tuple(self._lanes[0].actions.names),
            [*self._lanes[0].actions.grippers],
        )
        self.action_space = spaces.Box(-1.0, 1.0, (len(self.action_names),), np.float32)
        self.period = self._lanes[0].ticks * first.step
        if not math.isclose(self.period * keys.rate, 1, rel_tol=1e-6):
            text = f"the policy acts at {1 / self.period:.6g} Hz, as near to {keys.rate:g} as whole steps come"
            warnings.warn(text, OnorbitWarning, stacklevel=3)
        duration = keys.duration or first.scenario.duration
        self._most_steps = max(1, round(duration / self.period)) if duration else math.inf

        self._actions, self._steps = np.zeros((count, len(self.action_names))), np.zeros(count, np.int64)
        self._is_closed = np.zeros((count, len(self._gripper_columns)), bool)
        self._readings = {
            name: Reading(given, at(kind, name), first._parts, count)
            for kind in ("observations", "privileged")
            for name, given in getattr(keys, kind).items()
        }
        for index, lane in enumerate(self._lanes):
            lane.connect(index, self._actions[index], self._readings.values())
        self.layout = Layout({name: self._readings[name].batch() for name in keys.observations}, keys.flat)
        self._camera = _camera_name(first, keys.camera, render_mode)
        self._crew = Crew(count, threads)

    def reset(self, index: int, random: np.random.Generator) -> None:
        if self._task.draw_overrides:
            self._load_again(index, self._task.draw_overrides(random))
        lane = self._lanes[index]
        lane.restart(random)
        self._steps[index], self._is_closed[index] = 0, False
        if self._task.randomize:
            self._task.randomize(lane.sim, random)
            states = [gripper.read() for gripper, _ in lane.actions.grippers.values()]
            self._is_closed[index] = [state.armed or state.latched for state in states]
        lane.measure()
        lane.read_slow_outputs()

    def observe(self) -> Any:
        return self.layout.observe({name: self._readings[name].batch() for name in self._keys.observations})

    def step(self, actions: NDArray[np.float64], rests: Flags) -> Outcome:
        """Those that rest stay as they are, and get no reward and no end."""
        np.clip(actions, -1.0, 1.0, out=self._actions)
        lanes, moves = self._lanes, ~rests
        if self._gripper_columns:
            changes = ((self._actions[:, self._gripper_columns] > 0) != self._is_closed) & moves[:, None]
            self._is_closed ^= changes
            for index, which in np.argwhere(changes).tolist():
                lanes[index].grip(self._gripper_columns[which], self._is_closed[index, which])
        watched = self._crew.step(lanes, rests.tolist())
        self._steps += moves

        readings, count = {name: reading.batch() for name, reading in self._readings.items()}, len(lanes)
        observation, time = self.layout.observe(readings), self._steps.astype(float) * self.period
        is_late = self._steps >= self._most_steps
        step = Step(readings, self._actions.copy(), time, self.sims, np.zeros(count, int), *np.zeros((2, count), bool))
        reasons = {}
        for index in watched:
            if reason := lanes[index].failure or lanes[index].sim.stop_reason:
                reasons[index], step.failed[index] = str(reason), lanes[index].failure is not None
                time[index] = lanes[index].sim.time
        for index in np.flatnonzero(moves & ~step.failed).tolist() if lanes[0].has_mission else ():
            step.phases_completed[index], step.succeeded[index], step.failed[index] = lanes[index].judge(is_late[index])
        is_late[list(reasons)] = True

        step.failed = (step.failed | self._ask("failed", step, bool)) & moves
        step.succeeded = (step.succeeded | self._ask("succeeded", step, bool)) & moves & ~step.failed
        progress = step.phases_completed + 1.0 * step.succeeded - step.failed
        reward = np.where(moves, self._ask("reward", step, float) if self._task.reward else progress, 0.0)
        if not np.isfinite(reward).all():
            raise InputError("gave NaN or infinity", at("reward"), "Return finite numbers.")
        terminated = step.succeeded | step.failed
        return Outcome(observation, reward, terminated, is_late & moves & ~terminated, step.succeeded, reasons)

    def render(self, index: int) -> NDArray[np.uint8] | None:
        return self.sims[index].devices[self._camera].outputs["image"].read().pixels if self._camera else None

    def close(self) -> None:
        self._crew.close()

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
        lane = Lane(load(self._keys.scenario, {**self._keys.overrides, **drawn}), self._keys)
        if tuple(lane.actions.names) != self.action_names or not math.isclose(lane.ticks * lane.sim.step, self.period):
            raise InputError("changes the actions or their rate", at("draw_overrides"), "Keep those as they are.")
        lane.connect(index, self._actions[index], self._readings.values())
        self._lanes[index], self.sims[index] = lane, lane.sim


def checked_actions(given: ArrayLike, shape: Any) -> NDArray[np.float64]:
    try:
        actions = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError("the action is not an array of numbers", mend=f"Give one of the shape {shape}.") from None
    if actions.shape != shape:
        raise InputError(f"the action has the shape {actions.shape}", mend=f"Give one of the shape {shape}.")
    if not np.isfinite(actions).all():
        raise InputError("the action includes NaN or infinity", mend="Give numbers from −1 to 1.")
    return actions


def _camera_name(sim: Simulation, asked: str | None, render_mode: str | None) -> str | None:
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise InputError(f"there is no render mode '{render_mode}'", mend=list_choices(str(render_mode), RENDER_MODES))
    devices: Mapping[str, Any] = sim.devices
    cameras = [
        name for name, each in devices.items() if "image" in each.outputs and each.spec.settings.format == "rgb8"
    ]
    if asked is not None and asked not in cameras:
        raise InputError(f"there is no rgb8 camera '{asked}'", at("camera"), list_choices(asked, cameras))
    if render_mode and not cameras:
        raise InputError("the scenario has no rgb8 camera to render with", mend="Add one under a model's `sensors`.")
    return render_mode and (asked or cameras[0])
