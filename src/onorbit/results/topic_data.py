"""A recorded topic, and its messages as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, list_choices
from onorbit.base.tables import Columns, Tabular
from onorbit.parts.topics import FLEXURE_SIGNAL, LOGGED, SIGNAL, TANK_SIGNAL
from onorbit.results.commands import COMMAND, command_columns
from onorbit.results.pictures import CLOUD, IMAGE, pixels_of, records_of
from onorbit.ros.layout import fields_below


@dataclass(frozen=True)
class RecordedTopic:
    name: str
    type: str
    quantity: str
    subjects: tuple[str, ...]  # the true names of its links, joints or models
    rate: float | None  # Hz; None if it was written once, or as commands came or signals were logged
    unit: str = ""  # of a logged signal, or one of a user's own part


@dataclass(frozen=True, eq=False)
class TopicData(Tabular):
    """A topic's messages. `data["pose.position.x"]` is one field, and `data["pose.position"]` stacks x, y and z.

    An Image also has "pixels", (n, height, width) and 3 for colour. A PointCloud2 has "points", (n, height, width, 3).
    """

    topic: RecordedTopic
    time: NDArray[np.float64]  # (n,) s, simulated
    fields: Mapping[str, NDArray[Any]]  # each (n,), with one more axis for a list
    texts: Mapping[str, str | tuple[str, ...]]  # names and frames, which are the same in every message

    def __getitem__(self, path: str) -> NDArray[Any]:
        if path in self.fields:
            return self.fields[path]
        if path in self.texts:
            return np.array(self.texts[path])
        if (path, self.topic.type) == ("pixels", IMAGE) and self.fields:
            return pixels_of(self.fields, str(self.texts["encoding"]))
        if (path, self.topic.type) == ("points", CLOUD) and self.fields:
            records = records_of(self.fields, tuple(self.texts["fields.name"]))
            return np.stack([records[axis] for axis in "xyz"], axis=-1)
        if below := fields_below(path, self.fields):
            return np.stack([self.fields[name] for name in below], axis=-1)
        raise InputError(f"{self.topic.name} has no field '{path}'", mend=list_choices(path, self.fields))

    def _columns(self, as_text: Callable[[str], str] = str) -> Columns:
        """A user's name comes last in a heading, in brackets, where no spreadsheet takes it for a formula."""
        if self.topic.quantity == COMMAND:
            return {"time": self.time, **command_columns(self.fields, as_text)}
        if self.topic.type in (IMAGE, CLOUD):
            raise InputError(f"{self.topic.name} does not fit a table", mend='Use its "pixels" or "points".')
        fields = {path: values for path, values in self.fields.items() if "header.stamp." not in path}
        if fields and self.topic.quantity in (LOGGED, SIGNAL, FLEXURE_SIGNAL, TANK_SIGNAL):
            fields = {"data": fields["data"]}
        columns = {"time": self.time, **{path: values for path, values in fields.items() if values.ndim == 1}}
        lists = {path: values.reshape(len(values), -1).T.copy() for path, values in fields.items() if values.ndim > 1}
        by_subject = {path: values for path, values in lists.items() if len(values) == len(self.topic.subjects)}
        for index, subject in enumerate(self.topic.subjects):
            columns |= {f"{path}[{subject}]": values[index] for path, values in by_subject.items()}
        for path in (path for path in lists if path not in by_subject):
            columns |= {f"{path}[{index}]": values for index, values in enumerate(lists[path])}
        return columns


def joined(topic: RecordedTopic, pieces: Sequence[TopicData]) -> TopicData:
    if not pieces:
        return TopicData(topic, np.empty(0), {}, {})
    fields = {path: np.concatenate([piece.fields[path] for piece in pieces]) for path in pieces[0].fields}
    return TopicData(topic, np.concatenate([piece.time for piece in pieces]), fields, pieces[0].texts)
