"""What makes a scenario a task for a policy, and what the task's own functions are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.names import look_up
from onorbit.simulation import Simulation


@dataclass
class Step:
    """Every environment at the end of one step. Each array's first axis is the environment, even if there is one."""

    _readings: Mapping[str, Any]
    action: Array  # clipped to ±1
    time: Array
    sims: Sequence[Simulation]
    phases_completed: NDArray[np.int64]  # in this step
    succeeded: NDArray[np.bool_]
    failed: NDArray[np.bool_]

    def __getitem__(self, name: str) -> Any:
        """Return an observation or a privileged reading, with its fields as attributes."""
        return look_up(name, self._readings, "reading")


@dataclass(frozen=True)
class Task:
    """docs/reference/learning.md describes the fields. They are checked when an environment is made."""

    scenario: str | PathLike[str] | Mapping[str, Any]
    _: KW_ONLY
    actions: Mapping[str, str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]]
    observations: Mapping[str, Mapping[str, Any]]
    privileged: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    flat: bool = True
    rate: float = 10.0
    duration: float | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    camera: str | None = None

    reward: Callable[[Step], ArrayLike] | None = None
    succeeded: Callable[[Step], ArrayLike] | None = None
    failed: Callable[[Step], ArrayLike] | None = None

    scatter: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    randomize: Callable[[Simulation, np.random.Generator], object] | None = None
    draw_overrides: Callable[[np.random.Generator], Mapping[str, Any]] | None = None
