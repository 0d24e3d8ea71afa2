"""One simulation on the wire, from its start to its end or to a reset. One thread steps, publishes and listens."""

import math
from collections.abc import Callable
from time import perf_counter

from onorbit.base.errors import InputError
from onorbit.live.controls import CONTROL_TOPICS, Controls
from onorbit.live.inlets import Inlets
from onorbit.live.lockstep import SETTLE_SECONDS, Lockstep
from onorbit.live.outlets import Outlets
from onorbit.live.pace import Pace
from onorbit.live.settings import Plan
from onorbit.live.transports.transport import Message
from onorbit.live.troubles import Troubles
from onorbit.live.wire import TYPES_MEND, Wire
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run import Ending, why_end
from onorbit.results.stepper import Stepper
from onorbit.simulation import Simulation

_LOOK_SECONDS = 0.05  # of wall time between looks at who is connected, and at Ctrl-C
_MAX_FRAMES = 100  # that are published in one burst when the run is behind

Start = tuple[Simulation, Plan]


class Episode:
    def __init__(self, start: Start, wire: Wire, controls: Controls, recorder: Recorder) -> None:
        self._sim, self._plan = sim, plan = start
        self._wire, self._controls, self._first_time = wire, controls, sim.time
        self._troubles = Troubles(sim)
        for row in plan.inputs.values():
            wire.subscriber(row.name, row.type)
        self._outlets = Outlets(sim, wire, plan.topics, plan.frame)
        self._inlets = Inlets(sim, wire.store, plan.inputs, recorder, self._troubles)
        self._lockstep = Lockstep(plan.lockstep, plan.timeout, self._inlets.apply, self._troubles)
        self._pace, self._look_due = Pace(sim.step), -math.inf
        self.successor: Start | None = None
        if left_out := wire.left_out():
            names, types = zip(*left_out, strict=True)
            cause = f"this ROS 2 lacks {', '.join(sorted(set(types)))}, or has other fields in it"
            self._troubles.warn(f"{cause}, so these are not on the wire: {', '.join(names)}. {TYPES_MEND}")

    def run(self, stepper: Stepper, interrupts: Interrupts, start_anew: Callable[[], Start]) -> Ending:
        self._controls.end_reset(True, "Reset.")
        try:
            while not (ending := why_end(self._sim, stepper, interrupts)):
                if perf_counter() >= self._look_due:
                    self._look_at_peers()
                self._listen(min(self._delay(), _LOOK_SECONDS))
                if self._controls.wants_reset and self._reset(start_anew):
                    break
                if self._delay() == 0:
                    self._step(stepper)
                stepper.flush_if_due()
            self._lockstep.release()
            self._outlets.publish()
            return ending or ("stopped", "it was reset")
        finally:
            self._outlets.close()
            self._troubles.sum_up()

    @property
    def _factor(self) -> float:
        """With nobody left to wait for, an unpaced run would be over before its node could come back."""
        is_adrift = self._lockstep.is_abandoned and self._plan.factor == math.inf
        return 1.0 if is_adrift else self._plan.factor

    def _look_at_peers(self) -> None:
        began, lockstep = perf_counter(), self._lockstep
        publishers = self._wire.publisher_counts()
        if self._plan.lockstep:
            lockstep.see_peers(publishers, [] if lockstep.is_connected else self._outlets.subscriber_counts())
            if lockstep.is_connected and (self._is_at_frame() or not lockstep.has_heard):
                self._outlets.follow_subscribers(
                    may_repeat=self._sim.time == self._first_time and not lockstep.has_heard
                )
            elif lockstep.is_connected:
                return
        else:
            self._outlets.follow_subscribers(may_repeat=self._controls.is_halted)
        # With thousands of topics, looking takes a small share of the time all the same.
        self._look_due = began + max(_LOOK_SECONDS, min(20 * (perf_counter() - began), SETTLE_SECONDS))

    def _is_at_frame(self) -> bool:
        return self._sim._clock.tick % self._plan.frame == 0 or self._sim.time == self._first_time

    def _delay(self) -> float:
        if self._controls.is_halted or self._lockstep.is_waiting():
            if self._controls.is_halted or not self._lockstep.has_heard:
                self._pace.restart()
            return math.inf
        return (
            0.0 if self._controls.steps_left else self._pace.delay(self._outlets.steps_to_next_sample(), self._factor)
        )

    def _listen(self, timeout: float) -> None:
        for event in self._wire.transport.receive(timeout):
            if isinstance(event, Message) and event.topic not in CONTROL_TOPICS:
                self._lockstep.take(event)
            else:
                self._controls.take(event, self._sim.time, self._troubles)

    def _step(self, stepper: Stepper) -> None:
        frame, factor = self._plan.frame, math.inf if self._controls.steps_left else self._factor
        most: float = max(self._outlets.steps_to_next_sample(), min(self._pace.steps_due(factor), _MAX_FRAMES * frame))
        if self._plan.lockstep:
            self._lockstep.release()
            most = min(most, frame - self._sim._clock.tick % frame)
        steps = stepper.advance(min(most, self._controls.steps_left or most))
        self._pace.stepped(steps, factor)
        if not self._plan.lockstep:
            self._outlets.publish()
        elif self._is_at_frame():
            self._outlets.publish()
            self._lockstep.ask()
        self._controls.stepped(steps, self._sim.time)

    def _reset(self, start_anew: Callable[[], Start]) -> bool:
        """Return whether there is a successor. A scenario that no longer loads leaves this one running."""
        if self._sim.time == 0 and not (self._inlets.has_applied or self._lockstep.has_heard):
            self._controls.end_reset(True, "Nothing has happened yet.")
            return False
        try:
            self.successor = start_anew()
        except InputError as problem:
            self._troubles.add("a reset failed", str(problem))
            self._controls.end_reset(False, str(problem))
            return False
        # What is on its way was meant for this simulation.
        deadline = perf_counter() + SETTLE_SECONDS
        self._listen(0)
        while self._lockstep.is_owed and perf_counter() < deadline:
            self._listen(_LOOK_SECONDS)
        return True
