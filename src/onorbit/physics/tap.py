"""Hands out samples at a steady rate."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import SimulationError
from onorbit.physics.engine import Engine
from onorbit.physics.sampler import SampleIndex, make_sampler
from onorbit.physics.samples import MOTION_SIZE, POSITION, Samples

BUFFER_BYTES = 2**20

# (times, positions in eci) -> (altitudes, air densities)
AirModel = Callable[[NDArray[np.float64], NDArray[np.float64]], tuple[NDArray[np.float64], NDArray[np.float64]]]


class Tap:
    """Samples at once, and then whenever the tick is a multiple of `period`."""

    def __init__(self, engine: Engine, index: SampleIndex, air: AirModel, period: int) -> None:
        self._engine, self._air = engine, air
        self._sources = engine.wrench_sources
        link_bytes = 8 * (MOTION_SIZE + 6 * len(self._sources))
        self._capacity = max(2, BUFFER_BYTES // (link_bytes * (index.link_bodies.size + 2)))
        self._sampler = make_sampler(index, len(self._sources), period, self._capacity)
        self._batches: list[Sequence[NDArray[np.float64]]] = []
        self.is_open = True
        engine.sample_now(self._sampler)
        engine.attach(self._sampler)

    @property
    def rate(self) -> float:
        """In Hz."""
        return 1 / (self._sampler.period * self._engine.scene.step)

    def make_room(self) -> int:
        """Return the number of ticks that may pass before this is called again."""
        if self._sampler.count > self._capacity // 2:
            self._set_aside()
        return (self._capacity - self._sampler.count) * self._sampler.period

    def drain(self) -> Samples:
        """Return all samples since the last drain. Until then they are kept in memory."""
        self._set_aside()
        batches, self._batches = self._batches, []
        time, orbit, links, models, momentum, joints, wrenches = map(np.concatenate, zip(*batches, strict=True))
        altitude, air_density = self._air(time, orbit[:, POSITION])
        by_source = wrenches.reshape(len(time), len(self._sources), links.shape[1], 6).swapaxes(0, 1)
        named = dict(zip(self._sources, by_source, strict=True))
        return Samples(time, orbit, altitude, air_density, links, models, momentum, *joints.swapaxes(0, 1), named)

    def close(self) -> None:
        """Take a last sample, unless the present time has one, and stop sampling."""
        if not self.is_open:
            return
        self.is_open = False
        self._engine.detach(self._sampler)
        if self._sampler.last_tick != self._engine.scene.tick:
            self._set_aside()
            with contextlib.suppress(SimulationError):  # a failed run may have no state left to read
                self._engine.sample_now(self._sampler)

    def _set_aside(self) -> None:
        sampler = self._sampler
        parts = sampler.time, sampler.orbit, sampler.links, sampler.models, sampler.momentum, sampler.joints
        self._batches.append([part[: sampler.count].copy() for part in (*parts, sampler.wrenches)])
        sampler.count = 0
