"""A run's motion over time, in bounded memory, and its state at any one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.base.verdicts import PhaseSpan
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.results.scene import RunScene
from onorbit.viewer.bending import Bending

MAX_VALUES = 8_000_000  # in one series; past that, samples are left out
# A series is known by one of these, or by the name of a disturbance.
LINKS, ORBIT, VELOCITY, JOINTS, THRUST, CONTACTS = "links", "orbit", "velocity", "joints", "thrust", "contacts"
DEFLECTIONS, ROTATIONS = "deflection", "rotation"  # of the links with modes, named as the fields of their devices


class Series:
    """Values at rising times. One thread may append while others read."""

    def __init__(self, times: Array, values: Array) -> None:
        self._store, self.rows = (times, values), (times, values)

    def append(self, time: float, value: ArrayLike) -> None:
        """When it is full, every other sample goes, so the past thins out with age."""
        times, values = self.rows
        if len(times) == len(self._store[0]):
            if values.size > MAX_VALUES / 8 and len(times) > 16:
                times, values = times[::2], values[::2]
            self._store = np.concatenate([times, times]), np.concatenate([values, values])
        count = len(times)
        self._store[0][count], self._store[1][count] = time, value
        self.rows = self._store[0][: count + 1], self._store[1][: count + 1]

    def index(self, time: float) -> int:
        return _latest(self.rows[0], time)

    def held(self, time: float) -> Array:
        times, values = self.rows
        return values[_latest(times, time)]

    def blended(self, times: ArrayLike, columns: list[int] | None = None) -> Array:
        """Interpolate. Rows of seven are poses, whose quaternions take the short way round."""
        (known, values), times = self.rows, np.asarray(times, float)
        index = np.maximum(np.searchsorted(known, times, "right") - 1, 0)
        following = np.minimum(index + 1, len(known) - 1)
        before, after = (values[at] if columns is None else values[at[..., None], columns] for at in (index, following))
        share = np.clip((times - known[index]) / np.maximum(known[following] - known[index], 1e-12), 0, 1)
        share = np.reshape(share, times.shape + (1,) * (values.ndim - 1))
        if values.shape[-1] != ORIENTATION.stop:
            return before + share * (after - before)
        after, alignment = after.copy(), np.vecdot(before[..., ORIENTATION], after[..., ORIENTATION])
        after[..., ORIENTATION] *= np.copysign(1, alignment)[..., None]
        poses = before + share * (after - before)
        poses[..., ORIENTATION] /= np.linalg.norm(poses[..., ORIENTATION], axis=-1, keepdims=True)
        return poses


class Gatherer:
    """Joins pieces of a series, and keeps the last sample and every 2ⁿ-th, with the least n that fits."""

    def __init__(self, max_values: float = MAX_VALUES) -> None:
        self._max_values, self._seen, self._stride = max_values, 0, 1
        self._kept: list[tuple[Array, ...]] = []
        self._last: list[tuple[Array, ...]] = []  # unless it is kept anyway

    def add(self, times: Array, values: NDArray[Any]) -> None:
        chosen = slice(-self._seen % self._stride, None, self._stride)
        self._kept.append((times[chosen].copy(), values[chosen].copy()))
        self._seen += len(times)
        while self._seen / self._stride > max(self._max_values / max(values[0].size, 1), 16):
            self._kept = [tuple(np.concatenate(column)[::2] for column in zip(*self._kept, strict=True))]
            self._stride *= 2
        self._last = [(times[-1:], values[-1:])] if (self._seen - 1) % self._stride else []

    def series(self) -> Series | None:
        return Series(*map(np.concatenate, zip(*self._kept, *self._last, strict=True))) if self._seen else None


@dataclass(frozen=True)
class Moment:
    time: float
    phase: str | None  # of the mission
    links: Array  # (links, 7): position and orientation in world
    slices: Array  # likewise, of `Bending.slices`
    orbit: Pose  # lvlh in eci
    velocity: Array  # of the orbit, in eci
    joints: Array
    thrust: Array  # N, of each thruster
    contacts: Array  # (k, 6): a point and the force there, in world
    wrenches: Mapping[str, Array]  # by source, (links, 6) in world's axes


@dataclass
class Timeline:
    """Only `LINKS` must be among the series."""

    scene: RunScene
    series: dict[str, Series] = field(default_factory=dict)
    sources: tuple[str, ...] = ()  # the disturbances among them
    phases: tuple[PhaseSpan, ...] = ()
    magnification: float = 1.0  # of the bending in poses. The series stay true

    @cached_property
    def bending(self) -> Bending:
        return Bending(self.scene)

    def poses(self, times: ArrayLike, links: list[int] | None = None) -> Array:
        """Samples are magnified before they are blended, or the error of blending would be magnified too."""
        if (factor := self.magnification) == 1:
            return self.series[LINKS].blended(times, links)
        known, values = self.series[LINKS].rows
        after = np.searchsorted(known, np.ravel(times), "right")
        needed = np.unique(np.clip([after - 1, after], 0, len(known) - 1))
        return Series(known[needed], self.bending.magnified(values[needed], factor)).blended(times, links)

    @property
    def span(self) -> tuple[float, float]:
        times = self.series[LINKS].rows[0]
        return float(times[0]), float(times[-1])

    def sample_beside(self, time: float, direction: int) -> float:
        """Return the time of the next sample, or for a negative direction the one before."""
        times = self.series[LINKS].rows[0]
        index = np.searchsorted(times, time + direction * 1e-9) - (direction < 0)
        return float(times[np.clip(index, 0, len(times) - 1)])

    def at(self, time: float) -> Moment:
        facts, series = self.scene.facts, self.series

        def held(key: str, *shape: int) -> Array:
            return series[key].held(time) if key in series else np.zeros(shape)

        links, still = self.poses(time), np.zeros((len(facts.modal_links), 3))
        bends = np.hstack([series[key].blended(time) if key in series else still for key in (DEFLECTIONS, ROTATIONS)])
        return Moment(
            time=time,
            phase=next((each.name for each in reversed(self.phases) if each.start <= time), None),
            links=links,
            slices=self.bending.slice_poses(links, self.magnification * bends),
            orbit=pose_of(series[ORBIT].blended(time)) if ORBIT in series else Pose(),
            velocity=held(VELOCITY, 3),
            joints=held(JOINTS, len(facts.joints)),
            thrust=held(THRUST, len(facts.thrusters)),
            contacts=held(CONTACTS, 0, 6),
            wrenches={source: held(source) for source in self.sources},
        )


def _latest(times: Array, time: float) -> int:
    return max(int(np.searchsorted(times, time + 1e-9)) - 1, 0)


def pose_of(row: Array) -> Pose:
    return Pose(as_vector(row[POSITION]), as_unit_quaternion(row[ORIENTATION]))


def rotated(quaternions: ArrayLike, vectors: ArrayLike) -> Array:
    """Turn (..., 3) vectors by (..., 4) quaternions."""
    quaternions, vectors = np.asarray(quaternions, float), np.asarray(vectors, float)
    twice = 2 * np.cross(quaternions[..., :3], vectors)
    return vectors + quaternions[..., 3:] * twice + np.cross(quaternions[..., :3], twice)


def unrotated(quaternions: ArrayLike, vectors: ArrayLike) -> Array:
    return rotated(np.multiply(quaternions, (-1, -1, -1, 1)), vectors)
