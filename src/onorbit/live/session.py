"""What a live run keeps from one episode to the next."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from onorbit.live.episode import Episode, Nodes, Watcher, unwatched
from onorbit.live.playback import Playback
from onorbit.parts.topics import Subscription
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run_result import RunResult
from onorbit.results.run_steps import Ending, check_duration, record
from onorbit.results.stepper import Progress, Stepper
from onorbit.simulation import Simulation

MakeWatcher = Callable[[Simulation, Playback], Watcher]  # is called as each episode begins


@dataclass(frozen=True)
class Session:
    playback: Playback
    duration: float | None  # in place of the scenario's
    interrupts: Interrupts
    progress: Progress | None
    watch: MakeWatcher | None

    def duration_of(self, sim: Simulation) -> float | None:
        """None goes on until Ctrl-C."""
        seconds = sim._scenario.keys.duration if self.duration is None else self.duration
        if seconds is not None:
            check_duration(sim, seconds)
        return seconds

    def record_episode(
        self,
        sim: Simulation,
        out: str | os.PathLike[str] | None,
        join: Callable[[Recorder], Nodes] = lambda _: Nodes(),
        inputs: Sequence[Subscription] = (),
    ) -> RunResult:
        seconds = self.duration_of(sim)
        if (context := sim._parts).keys.compare:
            context.notes.add("ignored", "a live run has no variants", context.where("compare"))
        watcher = self.watch(sim, self.playback) if self.watch else unwatched

        def drive(recorder: Recorder) -> Ending:
            with closing(join(recorder)) as nodes:
                stepper = Stepper(sim, recorder, seconds, self.progress)
                return Episode(sim, self.playback, nodes, watcher).run(stepper, self.interrupts)

        return record(sim, out, seconds, drive, inputs, self.playback.running_time)
