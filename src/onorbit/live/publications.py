"""Publishes the topic table. A topic is sampled only while somebody subscribes to it."""

import math
import struct
from dataclasses import dataclass, replace
from typing import Any

from onorbit.live.settings import LivePlan
from onorbit.live.transports.transport import CDR_HEADER, QUEUE_DEPTH, Publisher
from onorbit.live.wire import RosWire
from onorbit.parts.outputs import Output
from onorbit.parts.topics import Topic
from onorbit.physics.tap import Tap
from onorbit.ros.messages import CONTROLLER_STATE, TRAJECTORY_STATE
from onorbit.ros.serializer import Serializer
from onorbit.ros.stamps import NANOSECONDS

_SENSOR_DEPTH = 5  # as in ROS 2's sensor profile
_CLOCK = struct.Struct("<4siI")

_TapKey = tuple[Output[Any] | None, int]  # a source, and a period in steps


@dataclass
class _Publication:
    topic: Topic
    publisher: Publisher
    period: int  # steps
    subscribers: int = 0
    serialize: Serializer | None = None


class Publications:
    """/clock, and each topic with no rate of its own, goes out once a frame."""

    def __init__(self, plan: LivePlan, wire: RosWire) -> None:
        self._sim, self._steps, self._store, self._frame = plan.sim, plan.clock, wire.store, plan.frame
        self._clock, self._clock_subscribers = wire.publisher("/clock", "rosgraph_msgs/msg/Clock"), 0
        self._publications: list[_Publication] = []
        self._taps: dict[_TapKey, tuple[Tap[Any], list[_Publication]]] = {}
        self._published_tick = plan.clock.tick
        self._wire = wire
        for topic in plan.topics.values():
            self._open(topic)

    def put(self, topic: Topic) -> None:
        """It takes the place of one with its name."""
        self._publications = [publication for publication in self._publications if publication.topic.name != topic.name]
        self._open(topic)

    def _open(self, topic: Topic) -> None:
        if topic.type == TRAJECTORY_STATE:  # a peer has its own distribution's layout
            topic = replace(topic, type=CONTROLLER_STATE)
        rate = topic.rate or (topic.source and topic.source.rate)
        period = self._steps.period(rate) if rate else self._frame
        depth = max(_SENSOR_DEPTH, 2 * math.ceil(self._frame / period)) if topic.sensor_qos else QUEUE_DEPTH
        if publisher := self._wire.publisher(topic.name, topic.type, 1 if topic.latched else depth, topic.latched):
            publication = _Publication(topic, publisher, period)
            if topic.latched:
                self._send_present([publication])
            else:
                self._publications.append(publication)

    def subscriber_counts(self) -> list[int]:
        """Of /clock, and then of each topic that is not latched."""
        counts = [publication.publisher.subscriber_count() for publication in self._publications]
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
        wanted: dict[_TapKey, list[_Publication]] = {}
        owed: dict[_TapKey, list[_Publication]] = {}
        for publication, count in zip(self._publications, counts, strict=True):
            if count:
                wanted.setdefault((publication.topic.source, publication.period), []).append(publication)
            if _is_owed_present(publication.subscribers, count, may_repeat):
                owed.setdefault((publication.topic.source, publication.period), []).append(publication)
            publication.subscribers = count
        for key in self._taps.keys() - wanted.keys():
            self._taps.pop(key)[0].close(sample_now=False)
        for key, publications in wanted.items():
            if key not in self._taps:
                self._taps[key] = self._tap(publications[0]), publications
                self._send(self._taps[key][0], publications)
            else:
                self._taps[key] = self._taps[key][0], publications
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
        for (source, period), (tap, publications) in self._taps.items():
            if (tick - _latency(source)) // period != (before - _latency(source)) // period:
                self._send(tap, publications)

    def close(self) -> None:
        for tap, _ in self._taps.values():
            tap.close(sample_now=False)

    def _tap(self, publication: _Publication) -> Tap[Any]:
        return (publication.topic.source or self._sim).tap(1 / (publication.period * self._sim.step))

    def _send_present(self, publications: list[_Publication]) -> None:
        tap = self._tap(publications[0])
        tap.close(sample_now=False)
        self._send(tap, publications)

    def _send(self, tap: Tap[Any], publications: list[_Publication]) -> None:
        samples = tap.drain()
        if len(samples.time):
            for publication in publications:
                publication.serialize = publication.serialize or Serializer(self._store, publication.topic)
                for message in publication.serialize(samples):
                    publication.publisher.send(message.tobytes())

    def _send_clock(self) -> None:
        if self._clock:
            self._clock.send(_CLOCK.pack(CDR_HEADER, *divmod(round(self._sim.time * NANOSECONDS), NANOSECONDS)))


def _latency(source: Output[Any] | None) -> int:
    return source._latency if source else 0


def _is_owed_present(subscribers_before: int, subscribers: int, may_repeat: bool) -> bool:
    return subscribers > subscribers_before and (may_repeat or not subscribers_before)
