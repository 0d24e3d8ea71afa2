"""The outputs through which devices hand out typed, timestamped samples.

A sample is a frozen dataclass whose first field is `time`. A batch is the same class, with a first axis of time on
every array. An output costs nothing until it is read or tapped.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Generic, TypeVar

import numpy as np

from onorbit.physics.clock import Clock
from onorbit.physics.probe import Buffer
from onorbit.physics.tap import LoopTap, PythonTap, Tap

Sample = TypeVar("Sample")
MOTION_UNITS = {
    "position": "m",
    "velocity": "m/s",
    "angular_velocity": "rad/s",
    "acceleration": "m/s²",
    "angular_acceleration": "rad/s²",
}


class Output(Generic[Sample]):
    _units: Mapping[str, str] = MappingProxyType({})  # by field, where it declares them
    _labels: Sequence[str] | None = None  # of the entries of its vectors
    _only_by_name: Sequence[str] = ("physical",)  # fields that would change the input of a policy trained without them
    _averages = False  # whether a tap has the means over its period, where `read` has an instant
    _is_held = False  # whether `read` gives the last sample that arrived, and not the present
    _latency = 0  # ticks from a sample's time to its arrival

    def __init__(self, clock: Clock, rate: float | None) -> None:
        self._clock, self._rate = clock, rate

    @property
    def rate(self) -> float | None:
        """In Hz. None leaves it to the recorder or transport."""
        return self._rate

    def read(self) -> Sample:
        """Return the sample of the present time."""
        raise NotImplementedError

    def tap(self, rate: float | None = None) -> Tap[Sample]:
        """Start gathering samples: at `rate`, or else the output's own, or else at every step."""
        tap = self._tap((self.rate or 1 / self._clock.step) if rate is None else rate)
        tap._output, tap._labels = self, self._labels
        return tap

    def _finest_tap(self, rate: float | None = None) -> Tap[Sample]:
        """Return a tap for finding peaks. Its samples may be unevenly spaced, and some may share a time.

        It samples at each substep and at each tick, even inside a long step. A lower `rate` thins out the ticks.
        """
        return self.tap()

    def _tap(self, rate: float) -> Tap[Sample]:
        raise NotImplementedError


class LoopOutput(Output[Sample]):
    """Measured inside the loop by a buffer. `convert` makes a batch of its columns, and must be a pure function."""

    def __init__(
        self, clock: Clock, rate: float | None, make_buffer: Callable[[], Buffer], convert: Callable[..., Sample]
    ) -> None:
        super().__init__(clock, rate)
        self._make_buffer, self._convert = make_buffer, convert
        self._single: Buffer | None = None

    def read(self) -> Sample:
        if self._single is None:
            self._single = self._make_buffer()
            self._single.allocate(1)
        self._single.count = 0
        self._clock.engine.sample_now(self._single)
        return sample_at(self._convert(*(column.copy() for column in self._single.columns())), 0)

    def _tap(self, rate: float) -> Tap[Sample]:
        return LoopTap(self._clock, rate, self._make_buffer(), self._convert)

    def _finest_tap(self, rate: float | None = None) -> Tap[Sample]:
        return LoopTap(self._clock, rate or 1 / self._clock.step, self._make_buffer(), self._convert, by_substep=True)


class PythonOutput(Output[Sample]):
    """Measured by a Python function, as a camera's frame is. `empty` is the batch of no samples."""

    def __init__(self, clock: Clock, rate: float | None, measure: Callable[[], Sample], empty: Sample) -> None:
        super().__init__(clock, rate)
        self._measure, self._empty = measure, empty

    def read(self) -> Sample:
        return self._measure()

    def _tap(self, rate: float) -> Tap[Sample]:
        return PythonTap(self._clock, rate, self._measure, lambda found: stacked(found) if found else self._empty)


def joint_units(position_units: Iterable[str]) -> dict[str, str]:
    """Return the units of some joints' samples. Hinges and slides together have none."""
    match list(set(position_units)):
        case [unit]:
            return {"position": unit, "velocity": f"{unit}/s", "effort": "N" if unit == "m" else "N·m"}
    return {}


def sample_at(batch: Any, index: int) -> Any:
    """Return one sample of a batch. Fields that are not arrays, such as names, are common to all."""
    picked = {name: value[index] for name, value in vars(batch).items() if isinstance(value, np.ndarray)}
    return dataclasses.replace(batch, **{name: v.item() if v.ndim == 0 else v for name, v in picked.items()})


def stacked(samples: Sequence[Any]) -> Any:
    varying = [name for name, value in vars(samples[0]).items() if isinstance(value, np.ndarray | float)]
    return dataclasses.replace(samples[0], **{name: np.stack([vars(s)[name] for s in samples]) for name in varying})
