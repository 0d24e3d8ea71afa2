"""ETS-VII brings its hand to rest at a point, while its base floats and turns in reaction."""

from pathlib import Path
from typing import Any

import numpy as np

from onorbit.learning.task import Step, Task
from onorbit.learning.tasks.makers import makers

NEAR, SLOW = 0.02, 0.05  # m and m/s
BONUS = 10.0


def _distance(step: Step) -> Any:
    return np.linalg.norm(step["goal"].position, axis=1)


def _has_arrived(step: Step) -> Any:
    return (_distance(step) < NEAR) & (np.linalg.norm(step["hand"].velocity, axis=1) < SLOW)


def _reward(step: Step) -> Any:
    return BONUS * step.succeeded - _distance(step) - 0.01 * (step.action**2).sum(axis=1)


TASK = Task(
    Path(__file__).with_name("reach.yaml"),
    actions={"ets7::joint*": {"mode": "velocity", "range": [-0.3, 0.3]}},
    observations={
        "arm": {"joints": "ets7::joint*"},
        "goal": {"frame": "goal", "to": "ets7::hand", "fields": "position"},
        "hand": {"frame": "ets7::hand", "to": "goal"},
        "base": {"frame": "ets7::base_link", "fields": ["orientation", "angular_velocity"]},
    },
    scatter={"ets7::joint*": {"position": 0.15}, "goal": {"position": 0.35}},
    reward=_reward,
    succeeded=_has_arrived,
)
make, make_vector = makers(TASK)
