"""Publishes the topic table. A topic is sampled only while somebody subscribes to it."""

import math
import struct
from dataclasses import dataclass, replace
from typing import Any

from onorbit.live.settings import LiveTopics
from onorbit.live.transports.transport import CDR_HEADER, QUEUE_DEPTH, Publisher
from onorbit.live.wire import RosWire
from onorbit.parts.outputs import Output
from onorbit.parts.topics import Topic
from onorbit.physics.tap import Tap
from onorbit.ros.messages import CONTROLLER_STATE, TRAJECTORY_STATE
from onorbit.ros.topic import NANOSECONDS, Serializer

_SENSOR_DEPTH = 5  # as in ROS 2's sensor profile
_CLOCK = struct.Struct("<4siI")

_TapKey = tuple[Output[Any] | None, int]  # a source, and a period in steps


@dataclass
class _Outlet:
    topic: Topic
    publisher: Publisher
    period: int  # steps
    subscribers: int = 0
    serialize: Serializer | None = None


class Outlets:
    """/clock, and each topic with no rate of its own, goes out once a frame."""

    def __init__(self, plan: LiveTopics, wire: RosWire) -> None:
        self._sim, self._steps, self._store, self._frame = plan.sim, plan.clock, wire.store, plan.frame
        self._clock, self._clock_subscribers = wire.publisher("/clock", "rosgraph_msgs/msg/Clock"), 0
        self._outlets: list[_Outlet] = []
        self._taps: dict[_TapKey, tuple[Tap[Any], list[_Outlet]]] = {}
        self._published_tick = plan.clock.tick
        self._wire = wire
        for topic in plan.topics.values():
            self._open(topic)

    def put(self, topic: Topic) -> None:
        """It takes the place of one with its name."""
        self._outlets = [outlet for outlet in self._outlets if outlet.topic.name != topic.name]
        self._open(topic)

    def _open(self, topic: Topic) -> None:
        if topic.type == TRAJECTORY_STATE:  # a peer has its own distribution's layout
            topic = replace(topic, type=CONTROLLER_STATE)
        rate = topic.rate or (topic.source and topic.source.rate)
        period = self._steps.period(rate) if rate else self._frame
        depth = max(_SENSOR_DEPTH, 2 * math.ceil(self._frame / period)) if topic.sensor_qos else QUEUE_DEPTH
        if publisher := self._wire.publisher(topic.name, topic.type, 1 if topic.latched else depth, topic.latched):
            outlet = _Outlet(topic, publisher, period)
            if topic.latched:
                self._send_present([outlet])
            else:
                self._outlets.append(outlet)

    def subscriber_counts(self) -> list[int]:
        """Of /clock, and then of each topic that is not latched."""
        counts = [outlet.publisher.subscriber_count() for outlet in self._outlets]
        return [self._clock.subscriber_count() if self._clock else 0, *counts]

    def steps_to_next_sample(self) -> int:
        tick = self._steps.tick
        keys = (None, self._frame), *self._taps
        return min(period - (tick - _latency(source)) % period for source, period in keys)

    def follow_subscribers(self, may_repeat: bool) -> None:
        """Start and stop sampling. A topic's first subscriber gets the present sample at once.

        With `may_repeat` a later one does too, and so the earlier ones get that sample twice.
        """
        self.publish()
        clock_count, *counts = self.subscriber_counts()
        if _is_owed_present(self._clock_subscribers, clock_count, may_repeat):
            self._send_clock()
        self._clock_subscribers = clock_count
        wanted: dict[_TapKey, list[_Outlet]] = {}
        owed: dict[_TapKey, list[_Outlet]] = {}
        for outlet, count in zip(self._outlets, counts, strict=True):
            if count:
                wanted.setdefault((outlet.topic.source, outlet.period), []).append(outlet)
            if _is_owed_present(outlet.subscribers, count, may_repeat):
                owed.setdefault((outlet.topic.source, outlet.period), []).append(outlet)
            outlet.subscribers = count
        for key in self._taps.keys() - wanted.keys():
            self._taps.pop(key)[0].close(sample_now=False)
        for key, outlets in wanted.items():
            if key not in self._taps:
                self._taps[key] = self._tap(outlets[0]), outlets
                self._send(self._taps[key][0], outlets)
            else:
                self._taps[key] = self._taps[key][0], outlets
                if key in owed:
                    self._send_present(owed[key])

    def publish(self) -> None:
        """Send the time, and then the samples since the last call."""
        tick, before = self._steps.tick, self._published_tick
        if tick == before:
            return
        self._published_tick = tick
        if self._clock_subscribers:
            self._send_clock()
        for (source, period), (tap, outlets) in self._taps.items():
            if (tick - _latency(source)) // period != (before - _latency(source)) // period:
                self._send(tap, outlets)

    def close(self) -> None:
        for tap, _ in self._taps.values():
            tap.close(sample_now=False)

    def _tap(self, outlet: _Outlet) -> Tap[Any]:
        return (outlet.topic.source or self._sim).tap(1 / (outlet.period * self._sim.step))

    def _send_present(self, outlets: list[_Outlet]) -> None:
        tap = self._tap(outlets[0])
        tap.close(sample_now=False)
        self._send(tap, outlets)

    def _send(self, tap: Tap[Any], outlets: list[_Outlet]) -> None:
        samples = tap.drain()
        if len(samples.time):
            for outlet in outlets:
                outlet.serialize = outlet.serialize or Serializer(self._store, outlet.topic)
                for message in outlet.serialize(samples):
                    outlet.publisher.send(message.tobytes())

    def _send_clock(self) -> None:
        if self._clock:
            self._clock.send(_CLOCK.pack(CDR_HEADER, *divmod(round(self._sim.time * NANOSECONDS), NANOSECONDS)))


def _latency(source: Output[Any] | None) -> int:
    return source._latency if source else 0


def _is_owed_present(subscribers_before: int, subscribers: int, may_repeat: bool) -> bool:
    return subscribers > subscribers_before and (may_repeat or not subscribers_before)
