"""ETS-VII latches the fixture of a small satellite that drifts and tumbles within its reach."""

from pathlib import Path
from typing import Any

from onorbit.learning.task import Step, Task
from onorbit.learning.tasks.makers import makers

LOST = 1.5  # m from the hand
BONUS, PENALTY = 100.0, 400.0  # losing the target must not be a cheap way out


def _reward(step: Step) -> Any:
    miss = step["gripper"].distance + 0.2 * step["gripper"].angle
    return BONUS * step.succeeded - PENALTY * step.failed - miss - 0.01 * (step.action[:, :-1] ** 2).sum(axis=1)


TASK = Task(
    Path(__file__).with_name("capture.yaml"),
    actions={
        "ets7::joint*": {"mode": "velocity", "range": [-0.3, 0.3]},
        "ets7_gripper": {"mode": "capture", "target": "target::fixture"},
    },
    observations={
        "arm": {"joints": "ets7::joint*"},
        "fixture": {"frame": "target::fixture", "to": "ets7::hand"},
        "base": {"frame": "ets7::base_link", "fields": ["orientation", "angular_velocity"]},
        "gripper": {"device": "ets7_gripper"},
    },
    scatter={
        "ets7::joint*": {"position": 0.05},
        "target": {"position": 0.1, "angle": 0.15, "velocity": 0.01, "angular_velocity": 0.02},
    },
    reward=_reward,
    succeeded=lambda step: step["gripper"].latched,
    failed=lambda step: step["gripper"].distance > LOST,
)
make, make_vector = makers(TASK)
