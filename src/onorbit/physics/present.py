"""The general samples, and the one from which everything is read at the simulation's present time."""

from functools import cached_property, partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment.surroundings import Environment
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.physics.engine import Engine
from onorbit.physics.sampler import Sampler, sample_index
from onorbit.physics.samples import POSITION, SampleNames, Samples


class Present:
    def __init__(self, engine: Engine, orbit: ReferenceOrbit, environment: Environment) -> None:
        self.engine, self._orbit, self.environment = engine, orbit, environment
        self._index = sample_index(engine.mechanism)
        self._revision = -1

    def sample(self) -> Sampler:
        """Return a buffer whose row 0 is now. It is overwritten later, so copy what is kept."""
        if self._revision != self.engine.revision:
            self._single.count = 0
            self.engine.sample_now(self._single)
            self._revision = self.engine.revision
        return self._single

    def forget(self) -> None:
        """Call this after attaching a load that has a source, which changes the size of a sample."""
        vars(self).pop("_single", None)

    @property
    def names(self) -> SampleNames:
        mechanism = self.engine.mechanism
        return SampleNames(
            models=tuple(placement.name for placement in mechanism.placements),
            root_links=tuple(placement.root_link for placement in mechanism.placements),
            links=tuple(mechanism.links),
            joints=tuple(coordinate.name for coordinate in mechanism.coordinates),
            joint_units=tuple(coordinate.unit for coordinate in mechanism.coordinates),
            wrench_sources=self.engine.wrench_sources,
        )

    def make_sampler(self) -> Sampler:
        return Sampler(index=self._index, source_count=len(self.engine.wrench_sources))

    def as_samples(
        self,
        time: Array,
        orbit: Array,
        links: Array,
        models: Array,
        momentum: Array,
        joints: Array,
        wrenches: Array,
        air: Array,
    ) -> Samples:
        """Name a sampler's columns."""
        sources = self.engine.wrench_sources
        by_source = wrenches.reshape(len(time), len(sources), links.shape[1], 6).swapaxes(0, 1)
        find_air = partial(self.air, time, orbit[:, POSITION], air)
        positions, velocities, efforts = joints.swapaxes(0, 1)
        named = dict(zip(sources, by_source, strict=True))
        return Samples(time, orbit, find_air, links, models, momentum, positions, velocities, efforts, named)

    def air(self, times: Array, positions_eci: Array, sampled: Array) -> tuple[Array, Array]:
        """Return the altitudes and the air's densities. `sampled` is a sampler's `air`."""
        if self._orbit.is_free_space or not times.size:
            return np.full_like(times, np.inf), np.zeros_like(times)
        altitudes = self.environment.gravity.altitude(positions_eci, self._orbit.epoch, times)
        if self.engine.scene.air_densities.size:
            return altitudes, sampled
        return altitudes, self.environment.atmosphere.density(positions_eci, self._orbit.epoch, times, altitudes)

    @cached_property
    def _single(self) -> Sampler:
        sampler = self.make_sampler()
        sampler.allocate(1)
        return sampler
