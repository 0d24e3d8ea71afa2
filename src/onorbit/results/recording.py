"""Reads a recording back as arrays, by topic and field."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.events import Event
from onorbit.base.notes import OnorbitWarning
from onorbit.base.tables import as_pandas, joined_in_time
from onorbit.results.channels import own_checksum
from onorbit.results.commands import COMMAND, padded_fields
from onorbit.results.mcap.framing import Messages, checksum, gathered
from onorbit.results.mcap.reader import McapReader
from onorbit.results.pictures import CLOUD, IMAGE
from onorbit.results.run_folder import find_recording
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
    from_json,
)
from onorbit.results.topic_data import RecordedTopic, TopicData, joined
from onorbit.ros.layout import Layout
from onorbit.ros.messages import types_from_definitions
from onorbit.ros.selection import match_topics
from onorbit.ros.stamps import NANOSECONDS

if TYPE_CHECKING:
    import pandas
    import pyarrow
    from rosbags.typesys.store import Typestore


class Recording:
    """A recording, whole or torn. `recording["/joint_states"]` reads one topic."""

    def __init__(self, reader: McapReader) -> None:
        self.path, self._reader = reader.path, reader
        self._layouts: dict[int, Layout] = {}
        try:
            about = reader.metadata[INFO_RECORD]
            self._check_format(int(about["format"]))
            channels, count = list(reader.channels.values()), int(about.get("channels", len(reader.channels)))
            if about["checksum"] != checksum([*reader.schemas.values(), *channels[:count]], about["run"]):
                raise ValueError("wrong checksum")
            for channel in channels[count:]:
                if channel.metadata.get("checksum") != own_checksum(channel):
                    reader.drop_channel(channel.id)
            self.info = from_json(RunInfo, about["run"])
            self._channels = {number: self._describe(number) for number in reader.channels}
        except InputError:
            raise
        except (KeyError, ValueError):
            cause = "is cut off or damaged in its description of the run, so its messages cannot be read"
            raise InputError(cause, Location(self.path), "Run the scenario again.") from None
        self.topics = {topic.name: topic for topic in self._channels.values()}
        self.outcome = self._read_outcome()

    @property
    def is_indexed(self) -> bool:
        """Whether other programs can open it. If not, `onorbit recover` mends that."""
        return self._reader.is_indexed

    def __repr__(self) -> str:
        return f"<Recording {self.path}: {len(self.topics)} topics>"

    def __iter__(self) -> Iterator[str]:
        return iter(self.topics)

    def __getitem__(self, topic: str) -> TopicData:
        found = self.read([topic])
        if len(found) > 1:
            raise InputError(f"'{topic}' matches {len(found)} topics", Location(self.path), "Use read() for several.")
        return next(iter(found.values()))

    def read(self, topics: Iterable[str] | None = None) -> dict[str, TopicData]:
        """Return the topics that match these names or globs, or all, in one pass over the file."""
        pieces: dict[str, list[TopicData]] = {name: [] for name in self._select(topics)}
        for piece in self._pieces(pieces):
            pieces[piece.topic.name].append(piece)
        return {name: joined(self.topics[name], found) for name, found in pieces.items()}

    def pieces(self, topics: Iterable[str] | None = None) -> Iterator[TopicData]:
        """Yield what `read` returns a few megabytes at a time, each topic in order of time."""
        return self._pieces(self._select(topics))

    def to_arrow(self, topics: Iterable[str] | None = None) -> "pyarrow.Table":
        """Return one table of these topics, or of all but images and clouds, with a row for each time that any has.

        A column is named `topic:field`. It is empty at the times when its topic has no message.
        """
        names = [
            name for name in self._select(topics) if topics is not None or self.topics[name].type not in (IMAGE, CLOUD)
        ]
        return joined_in_time({name: data._columns() for name, data in self.read(names).items()})

    def to_pandas(self, topics: Iterable[str] | None = None) -> "pandas.DataFrame":
        """Return `to_arrow`'s table as a data frame. It needs the extra `pandas`."""
        return as_pandas(self.to_arrow(topics))

    @cached_property
    def _types(self) -> "Typestore":
        return types_from_definitions({each.name: each.data.decode() for each in self._reader.schemas.values()})

    def _select(self, topics: Iterable[str] | None) -> list[str]:
        if topics is None:
            return list(self.topics)
        return match_topics([topics] if isinstance(topics, str) else topics, self.topics, Location(self.path))

    def _pieces(self, names: Iterable[str]) -> Iterator[TopicData]:
        commands: dict[int, list[Messages]] = {}  # each is one piece, padded to its longest message
        for batch in gathered(self._chunks(names)):
            if self._channels[batch.channel].quantity == COMMAND:
                commands.setdefault(batch.channel, []).append(batch)
            else:
                yield self._decode(batch)
        for number, batches in commands.items():
            topic, times = self._channels[number], np.concatenate([batch.times for batch in batches])
            yield TopicData(topic, times / NANOSECONDS, padded_fields(self._types, topic.name, topic.type, batches), {})

    def _chunks(self, names: Iterable[str]) -> Iterator[list[Messages]]:
        """Yield the named topics' messages as they are stored, and then warn of any damage."""
        wanted = set(names)
        if channels := {number for number, topic in self._channels.items() if topic.name in wanted}:
            yield from self._reader.chunks(channels)
        if damage := self._damage():
            warnings.warn(f"{self.path}: {damage}", OnorbitWarning, stacklevel=2)

    def _damage(self) -> str:
        """Say what has been skipped so far, if anything."""
        if not self._reader.damaged:
            return ""
        text = f"skipped what is torn or damaged at byte {min(self._reader.damaged):,}"
        return f"{text} and {others} more places" if (others := len(self._reader.damaged) - 1) else text

    def _read_outcome(self) -> Outcome | None:
        if OUTCOME_RECORD not in self._reader.metadata:
            return None
        try:
            return from_json(Outcome, self._reader.metadata[OUTCOME_RECORD]["outcome"])
        except (KeyError, ValueError):
            warnings.warn(f"{self.path}: the record of how the run ended is damaged", OnorbitWarning, stacklevel=4)
            return None

    def _peaks(self) -> RunPeaks:
        """A run that was killed, or is of version 0.1, has none. Its samples then have to do."""
        try:
            return from_json(RunPeaks, self._reader.metadata[PEAKS_RECORD]["peaks"])
        except (KeyError, ValueError):
            return RunPeaks(joints={}, wrenches={}, contacts={})

    def _logged_events(self) -> list[Event] | None:
        """It is None for a recording of version 0.1."""
        events: list[Event] = []
        for name, content in self._reader.metadata.items():
            if name.startswith(EVENTS_RECORD):
                try:
                    events += from_json(LoggedEvents, content["events"]).events
                except (KeyError, ValueError):
                    warnings.warn(f"{self.path}: a record of events is damaged", OnorbitWarning, stacklevel=3)
        return events if self.info._logs_events else None

    def _check_format(self, version: int) -> None:
        if version > FORMAT:
            cause = f"has recording format {version}, and this onorbit reads up to {FORMAT}"
            raise InputError(cause, Location(self.path), "Upgrade onorbit.")

    def _describe(self, number: int) -> RecordedTopic:
        channel = self._reader.channels[number]
        about = json.loads(channel.metadata[INFO_RECORD])
        message_type = self._reader.schemas[channel.schema_id].name
        return RecordedTopic(
            channel.topic,
            message_type,
            about["quantity"],
            tuple(about["subjects"]),
            about["rate"],
            about.get("unit", ""),
        )

    def _decode(self, batch: Messages) -> TopicData:
        topic, layout = self._channels[batch.channel], self._layouts.get(batch.channel)
        if layout is None or layout.size != batch.data.shape[1]:
            layout = self._layouts[batch.channel] = Layout(self._types, topic.type, batch.data[0].tobytes())
        return TopicData(topic, batch.times / NANOSECONDS, layout.read(batch.data), layout.texts)


def read_recording(folder_or_file: str | os.PathLike[str]) -> Recording:
    """Open a run's folder or its recording.mcap, even while it is being written or after its run was killed."""
    return Recording(McapReader(find_recording(folder_or_file)))
