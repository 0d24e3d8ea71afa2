"""The one sample from which everything is read at the simulation's present time."""

from onorbit.physics.engine import Engine
from onorbit.physics.sampler import SampleIndex, Sampler, make_sampler


class Present:
    def __init__(self, engine: Engine, index: SampleIndex) -> None:
        self.engine = engine
        self._sampler = make_sampler(index, len(engine.wrench_sources), period=1, capacity=1)

    def sample(self) -> Sampler:
        """Return a buffer whose row 0 is now. It is overwritten later, so copy what is kept."""
        if self._sampler.last_tick != self.engine.scene.tick:
            self._sampler.count = 0
            self.engine.sample_now(self._sampler)
        return self._sampler

    def forget(self) -> None:
        """Call this when a command has changed the forces."""
        self._sampler.last_tick = -1
