"""Records a simulation's topics in an MCAP file."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from io import FileIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from mcap.records import Channel, Schema
from pydantic import TypeAdapter

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, SimulationError
from onorbit.parts.outputs import Output
from onorbit.parts.topics import NUMBER, NUMBERS, Subscription, Topic
from onorbit.physics.peaks import watch_peaks
from onorbit.physics.tap import Tap
from onorbit.results.channels import LoggedChannels, channel_metadata
from onorbit.results.commands import COMMAND, command_batches
from onorbit.results.event_watch import FaultWatch
from onorbit.results.load_watch import LoadWatch
from onorbit.results.mcap.framing import MESSAGE_HEAD, Messages, checksum
from onorbit.results.mcap.writer import McapWriter
from onorbit.results.run_info import (
    EVENTS_RECORD,
    FORMAT,
    INFO_RECORD,
    OUTCOME_RECORD,
    PEAKS_RECORD,
    LoggedEvents,
    Outcome,
    RunInfo,
    RunPeaks,
    as_json,
)
from onorbit.results.topic_choice import Choice
from onorbit.ros.messages import ros2_types
from onorbit.ros.serializer import Serializer
from onorbit.ros.stamps import NANOSECONDS, nanoseconds
from onorbit.ros.table import topic_table
from onorbit.simulation import Simulation


@dataclass
class _Stream:
    channel: int
    topic: Topic
    rate: float
    serialize: Serializer
    _earlier: Any = None  # the last batch, where the topic needs it

    @property
    def tap_key(self) -> tuple[Output[Any] | None, float]:
        return self.topic.source, self.rate

    def messages(self, batch: Any) -> Messages:
        if self.topic.as_recorded:
            batch = self._earlier = self.topic.as_recorded(self._earlier, batch)
        count = 1 if self.topic.latched else None
        return Messages(self.channel, nanoseconds(batch.time[:count]), self.serialize(batch)[:count])


class Recorder:
    """Takes samples from now on, and holds them until `flush`. Topics of one source and rate share their samples."""

    def __init__(
        self, sim: Simulation, choice: Choice, file: FileIO, info: RunInfo, inputs: Sequence[Subscription] = ()
    ) -> None:
        self._listen(sim, dict(enumerate(choice, 1)), info)
        self.path, types = Path(str(file.name)), self._types
        type_names = [*(topic.type for topic, _ in choice), *(each.type for each in inputs), NUMBER, NUMBERS]
        schemas = {
            name: Schema(number, types.generate_msgdef(name, ros_version=2)[0].encode(), "ros2msg", name)
            for number, name in enumerate(dict.fromkeys(type_names), 1)
        }
        channels = [
            Channel(each.channel, each.topic.name, "cdr", self._about(each), schemas[each.topic.type].id)
            for each in self._streams
        ]
        self._inputs = {each.name: number for number, each in enumerate(inputs, len(channels) + 1)}
        channels += [
            Channel(
                self._inputs[each.name], each.name, "cdr", channel_metadata(COMMAND, (), None), schemas[each.type].id
            )
            for each in inputs
        ]
        ids = {name: schema.id for name, schema in schemas.items()}
        self._logged = LoggedChannels(sim._parts, types, ids, [each.topic for each in channels])
        about = {"format": str(FORMAT), "run": as_json(info), "channels": str(len(channels))}
        about["checksum"] = checksum([*schemas.values(), *channels], about["run"])
        try:
            self.writer = McapWriter(file, list(schemas.values()), channels)
            self.writer.add_metadata(INFO_RECORD, about)
        except OSError:
            self._detach(sample_now=False)
            raise

    def _listen(self, sim: Simulation, choice: Mapping[int, tuple[Topic, float]], info: RunInfo) -> None:
        self.failure = ""  # why nothing more can be written
        self.info, self._types = info, ros2_types()
        self._commands: list[tuple[int, int, bytes]] = []  # channel, time in ns, message
        self._streams = [
            _Stream(number, topic, rate, Serializer(self._types, topic)) for number, (topic, rate) in choice.items()
        ]
        keys = dict.fromkeys(stream.tap_key for stream in self._streams)
        self._taps: dict[Any, Tap[Any]] = {(source, rate): (source or sim).tap(rate) for source, rate in keys}
        self._engine, self._peaks = sim._engine, watch_peaks(sim._engine)
        self._engine.attach(self._peaks)
        self._loads = LoadWatch(sim._parts, sim._scenario.recording.rate) if LoadWatch.is_needed(sim._parts) else None
        self._faults, self._event_records = FaultWatch(sim._parts), 0
        self.bytes_per_second = sum(  # of simulated time, before compression
            (stream.serialize.message_size + MESSAGE_HEAD.itemsize) * self._taps[stream.tap_key].rate
            for stream in self._streams
        )

    def progress(self) -> dict[str, Any]:
        """For a checkpoint, just after a flush."""
        streams = [
            {
                "channel": each.channel,
                "topic": (each.topic.name, each.topic.type),
                "rate": each.rate,
                "last_tick": self._taps[each.tap_key]._progress[1],
                "held": self._taps[each.tap_key]._progress[2],  # no samples, but perhaps a part of the next
                "earlier": each._earlier and vars(each._earlier),
            }
            for each in self._streams
        ]
        peaks = [values.copy() for values in self._peaks.arrays]
        extremes: dict[str, Any] = {"peaks": peaks, "loads": self._loads and self._loads.progress()}
        extremes["event_records"] = self._event_records
        return {"info": asdict(self.info), "streams": streams, "logged": self._logged.progress(), **extremes}

    @classmethod
    def resumed(cls, sim: Simulation, progress: Mapping[str, Any]) -> Self:
        """Return one that lacks only its `path` and `writer`."""
        topics, streams = {(one.name, one.type): one for one in topic_table(sim).values()}, progress["streams"]
        for name, kind in {each["topic"] for each in streams} - topics.keys():
            raise InputError(f"records {name} as {kind}, and there is no such topic now")
        recorder, info = cls.__new__(cls), TypeAdapter(RunInfo).validate_python(progress["info"])
        recorder._listen(sim, {each["channel"]: (topics[each["topic"]], each["rate"]) for each in streams}, info)
        for stream, each in zip(recorder._streams, streams, strict=True):
            (tap := recorder._taps[stream.tap_key]).drain()
            tap._progress = True, each["last_tick"], each.get("held", tap._progress[2])
            stream._earlier = each["earlier"] and SimpleNamespace(**each["earlier"])
        recorder._logged = LoggedChannels(sim._parts, recorder._types, {}, ())
        recorder._logged.resume(progress["logged"])
        recorder._faults.drain()  # the recording has them already
        recorder._event_records = progress.get("event_records", 0)
        for values, earlier in zip(recorder._peaks.arrays, progress.get("peaks", ()), strict=False):
            values[...] = earlier
        if recorder._loads and progress.get("loads"):
            recorder._loads.resume(progress["loads"])
        elif recorder._loads:  # an older checkpoint has none, and the peaks of half a run would mislead
            recorder._loads.close(sample_now=False)
            recorder._loads = None
        return recorder

    def add_command(self, topic: str, time: float, cdr: bytes) -> None:
        self._commands.append((self._inputs[topic], round(time * NANOSECONDS), cdr))

    def flush(self) -> None:
        samples = {key: tap.drain() for key, tap in self._taps.items()}
        batches = [each.messages(samples[each.tap_key]) for each in self._streams if len(samples[each.tap_key].time)]
        self._streams = [stream for stream in self._streams if not stream.topic.latched]
        batches += command_batches(self._commands)
        self._commands.clear()
        if self._loads:
            self._loads.gather()
        try:
            self.writer.add_chunk([*batches, *self._logged.messages(self.writer)])
            self._write_events()
        except OSError as problem:
            self.failure = (
                f"{self.path} cannot be written after {self.writer.last_time / NANOSECONDS:g} s: {problem.strerror}."
                " Free some space, or record less with recording.rate or recording.topics."
            )
            raise SimulationError(self.failure) from None

    def close(self, sample_now: bool) -> None:
        """Write what is held, and take no more. After a failure the present state is not worth a sample."""
        self._detach(sample_now)
        if not self.failure:
            with suppress(SimulationError):
                self.flush()

    def finish(self, outcome: Outcome) -> None:
        with suppress(OSError):
            self.writer.add_metadata(PEAKS_RECORD, {"peaks": as_json(self._named_peaks())})
        # Room was kept for this. Where the file system takes it back, the file stays readable without its index.
        with suppress(OSError):
            self.writer.add_metadata(OUTCOME_RECORD, {"outcome": as_json(outcome)}, reserve=False)
        with suppress(OSError):
            self.writer.finish()

    def _write_events(self) -> None:
        if events := (*self._faults.drain(), *(self._loads.events if self._loads else ())):
            name = f"{EVENTS_RECORD}.{self._event_records}"
            self.writer.add_metadata(name, {"events": as_json(LoggedEvents(events))})
            self._event_records += 1
            if self._loads:
                self._loads.events.clear()

    def _detach(self, sample_now: bool) -> None:
        self._faults.close()
        for tap in (*self._taps.values(), self._logged.tap):
            tap.close(sample_now)
        self._engine.detach(self._peaks)
        if self._loads:
            self._loads.close(sample_now)

    def _named_peaks(self) -> RunPeaks:
        mechanism, peaks = self._engine.mechanism, self._peaks
        bodies = [link.body for link in mechanism.links.values()]

        def named(names: Iterable[str], rows: Array) -> dict[str, Any]:
            return {name: tuple(row) for name, row in zip(names, rows.tolist(), strict=False) if any(row)}

        wrenches = zip(self.info.wrench_sources, np.sqrt(peaks.squared_wrenches[:, bodies]), strict=True)
        return RunPeaks(
            joints=named((each.name for each in mechanism.coordinates), peaks.joints),
            wrenches={source: named(mechanism.links, rows) for source, rows in wrenches},
            contacts=named(mechanism.links, peaks.contacts[:, :3]),
            loads=self._loads.result() if self._loads else None,
        )

    def _about(self, stream: _Stream) -> dict[str, str]:
        topic = stream.topic
        rate = None if topic.latched else self._taps[stream.tap_key].rate
        return channel_metadata(topic.quantity, topic.subjects, rate, topic.latched, topic.unit)
