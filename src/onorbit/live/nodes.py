"""One simulation on the wire: what its ROS nodes hear, what they say, and when time must wait for them."""

import math
from collections.abc import Callable
from time import perf_counter

from onorbit.base.errors import InputError
from onorbit.live.controls import Controls
from onorbit.live.episode import LONGEST_WAIT, Nodes
from onorbit.live.lockstep import SETTLE_SECONDS, Lockstep
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.publications import Publications
from onorbit.live.ros_control.ros_control import KeptOverResets, RosControl
from onorbit.live.settings import LivePlan
from onorbit.live.simulation_interfaces import SimulationInterfaces
from onorbit.live.stonefish_services import StonefishServices
from onorbit.live.subscriptions import Subscriptions
from onorbit.live.wire import TYPES_MEND, RosWire
from onorbit.results.recorder import Recorder
from onorbit.results.stepper import Stepper
from onorbit.ros.table import subscription_table, topic_table

_MAX_FRAMES = 100  # that are published in one burst when the run is behind


class RosNodes(Nodes):
    """`plan_anew` loads the scenario again for a reset, and its result is kept as `successor`."""

    def __init__(
        self,
        plan: LivePlan,
        wire: RosWire,
        controls: Controls,
        kept: KeptOverResets,
        recorder: Recorder,
        plan_anew: Callable[[], LivePlan],
    ) -> None:
        sim = self._sim = plan.sim
        self._plan, self._wire, self._controls, self._plan_anew = plan, wire, controls, plan_anew
        self._first_time, self._look_due = sim.time, -math.inf
        self._peer_warnings = PeerWarnings(sim)
        for row in plan.inputs.values():
            wire.subscribe(row)
        self._publications = Publications(plan, wire)
        self._subscriptions = Subscriptions(sim, wire.store, plan.inputs, recorder, self._peer_warnings)
        self._lockstep = Lockstep(plan.lockstep, plan.timeout, self._subscriptions.apply, self._peer_warnings)
        controls.attach(plan.clock)
        self._control = RosControl(plan, wire, kept, self._subscriptions, self._peer_warnings, self._add_topics)
        if not wire.is_ros1:
            SimulationInterfaces(sim, wire, controls, self._subscriptions, self._peer_warnings)
        StonefishServices(sim._parts, wire, self._subscriptions, self._peer_warnings)
        self.successor: LivePlan | None = None
        if left_out := wire.left_out():
            names, types = zip(*left_out, strict=True)
            cause = f"this ROS 2 lacks {', '.join(sorted(set(types)))}, or has other fields in it"
            self._peer_warnings.warn(f"{cause}, so these are not on the wire: {', '.join(names)}. {TYPES_MEND}")
        controls.end_reset(True, "Reset.")

    def listen(self, timeout: float) -> float:
        if perf_counter() >= self._look_due:
            self._look_at_peers()
        self._receive(timeout)
        self._control.keep_alive()
        if self._controls.wants_end:
            self.ending = "stopped", "a node asked it to quit"
        elif self._controls.wants_reset:
            self._reset()
        return 0.0

    def is_waiting(self) -> bool:
        return self._lockstep.is_waiting()

    def has_answered(self) -> bool:
        return self._lockstep.has_heard

    def limit_factor(self, factor: float) -> float:
        """With nobody left to wait for, an unpaced run would be over before its node could come back."""
        return 1.0 if factor == math.inf and self._lockstep.is_abandoned else factor

    def fewest_steps(self) -> int:
        return self._publications.steps_to_next_sample()

    def advance(self, stepper: Stepper, most: float) -> int:
        frame, is_in_lockstep = self._plan.frame, bool(self._plan.lockstep)
        self._lockstep.release()
        # Goals are judged at every frame, however far the run is behind.
        by_frames = is_in_lockstep or self._control.has_goals
        steps = stepper.advance(min(most, frame - self._plan.clock.tick % frame if by_frames else _MAX_FRAMES * frame))
        if not is_in_lockstep or self._is_at_frame():
            self._publications.publish()
        if self._is_at_frame():
            self._control.watch()
            self._lockstep.ask()
        return steps

    def finish(self) -> None:
        self._lockstep.release()
        self._publications.publish()

    def close(self) -> None:
        self._control.close()
        self._wire.forget_handlers()
        self._publications.close()
        self._peer_warnings.sum_up()

    def _look_at_peers(self) -> None:
        began, lockstep = perf_counter(), self._lockstep
        publishers = self._wire.publisher_counts()
        if not self._plan.lockstep:
            self._publications.follow_subscribers(may_repeat=self._controls.playback.is_halted)
        else:
            lockstep.see_peers(publishers, [] if lockstep.is_connected else self._publications.subscriber_counts())
            if lockstep.is_connected:
                if lockstep.has_heard and not self._is_at_frame():
                    return  # a node would answer a state from between two frames, so look again at the next turn
                is_first_state = self._sim.time == self._first_time and not lockstep.has_heard
                self._publications.follow_subscribers(may_repeat=is_first_state)
        # With thousands of topics, looking takes a small share of the time all the same.
        self._look_due = began + max(LONGEST_WAIT, min(20 * (perf_counter() - began), SETTLE_SECONDS))

    def _is_at_frame(self) -> bool:
        return self._plan.clock.tick % self._plan.frame == 0 or self._sim.time == self._first_time

    def _receive(self, timeout: float) -> None:
        self._controls.announce()
        for event in self._wire.transport.receive(timeout):
            if message := self._wire.dispatch(event, self._peer_warnings):
                self._lockstep.take(message)

    def _add_topics(self, controller: str) -> None:
        def is_its(name: str) -> bool:
            return name.startswith(f"{controller}/") or name in renamed

        renamed = {new for old, new in self._sim._parts.keys.ros.remap.items() if old.startswith(f"{controller}/")}
        for topic in (topic for name, topic in topic_table(self._sim).items() if is_its(name)):
            self._publications.put(topic)
        for row in (row for name, row in subscription_table(self._sim).items() if is_its(name)):
            self._wire.subscribe(row)
            self._subscriptions.add(row)

    def _reset(self) -> None:
        """A scenario that no longer loads leaves this one running."""
        if self._sim.time == 0 and not (self._subscriptions.has_applied or self._lockstep.has_heard):
            self._controls.end_reset(True, "Nothing has happened yet.")
            return
        try:
            self.successor = self._plan_anew()
        except InputError as problem:
            self._peer_warnings.add("a reset failed", str(problem))
            self._controls.end_reset(False, str(problem))
            return
        self.ending = "stopped", "it was reset"
        # What is on its way was meant for this simulation.
        deadline = perf_counter() + SETTLE_SECONDS
        self._receive(0)
        while self._lockstep.is_owed and perf_counter() < deadline:
            self._receive(LONGEST_WAIT)
