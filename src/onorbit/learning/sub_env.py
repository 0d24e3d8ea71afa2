"""One sub-environment: a simulation, with the part of its reset and its step that needs Python."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import Block
from onorbit.base.errors import SimulationError
from onorbit.base.kernel import Callback
from onorbit.learning import loop
from onorbit.learning.actions import Actions
from onorbit.learning.keys import TaskKeys
from onorbit.learning.readings import Reading
from onorbit.learning.referee import Referee
from onorbit.learning.scatter import Scatter
from onorbit.parts.wiring import wirings, write_commands
from onorbit.physics.guard import Guard
from onorbit.physics.integrator import run_job
from onorbit.physics.scene import ENGINE_TROUBLE, HEALTHY
from onorbit.simulation import Simulation


class SubEnv:
    def __init__(self, sim: Simulation, keys: TaskKeys, task_has_goal: bool) -> None:
        self.context = context = sim._parts
        self.sim, self._clock, self._engine = sim, context.clock, context.engine
        self.actions, self._scatter = Actions(context, keys.actions), Scatter(context, keys.scatter)
        self.referee = Referee(sim.mission, context, task_has_goal)
        self.ticks = self._clock.period(keys.rate)
        self.period = self.ticks * sim.step
        duration = keys.duration or sim._scenario.duration
        self.most_steps = max(1, round(duration / self.period)) if duration else math.inf
        self.failure: SimulationError | None = None
        self._guard, self._revision = Guard(), -1

    def connect(self, index: int, action: Array, readings: Iterable[Reading]) -> None:
        """Take commands from `action`, and give samples as environment `index`. Episodes will start from here."""
        self._index, self._wirings = index, wirings(self.actions.wires, action)
        outputs = [(reading, reading.find(self.context)) for reading in readings]
        probes = [reading.probe_for(output, index) for reading, output in outputs]
        self._probes = [probe for probe in probes if probe]
        self.slow_outputs = [pair for pair, probe in zip(outputs, probes, strict=True) if not probe]
        self._stepping = loop.Stepping(
            scene=self._engine.scene,
            integrator=self._engine.integrator,
            run_job=run_job.address,
            ticks=self.ticks,
            acting=_table((write_commands, wiring) for wiring in self._wirings),
            measuring=_table((job, probe) for probe in self._probes for job in (loop.rewind, probe.measure)),
        )
        self._start = self.sim.snapshot()

    def restart(self, random: np.random.Generator) -> None:
        self.sim.restore(self._start)
        self.failure, self._revision = None, -1
        self.referee.restart()
        self._scatter.apply(random)
        salt = int(random.integers(2**63))
        for device in self.sim.devices.values():
            device._reseed(salt)

    def prepare(self) -> int:
        """Return the address of its Stepping if compiled code may take the coming step alone, and 0 if not."""
        engine = self._engine
        if engine.revision != self._revision:  # something else has given commands
            self.actions.take_over()
        engine.commanded()
        self._revision = engine.revision
        return 0 if self._clock.needs_python_before(engine.scene.tick + self.ticks) else self._stepping.address

    def step(self) -> None:
        """Take the step through the simulation's own clock, which runs controllers, phases and taps."""
        self._guard.run(loop.act, self._engine.scene, self._stepping)
        try:
            self.sim.advance(self.period)
        except SimulationError:
            if self._engine.failure is None:  # a controller's own fault
                raise
            self.failure = self._engine.failure
        self.measure()

    def recover(self, engine_message: str) -> None:
        """Have the engine explain a failure in compiled code, and go back to its last good state."""
        scene = self._engine.scene
        if scene.failure == HEALTHY:
            scene.failure = ENGINE_TROUBLE
        self.failure = self._engine.fail(engine_message)
        self.measure()

    def measure(self) -> None:
        self._guard.run(loop.measure, self._engine.scene, self._stepping)

    def read_slow_outputs(self) -> None:
        for reading, output in self.slow_outputs:
            reading.samples[self._index] = output.read()


def _table(rows: Iterable[tuple[Callback, Block]]) -> NDArray[np.int64]:
    return np.array([(job.address, block.address) for job, block in rows], np.int64).reshape(-1, 2)
