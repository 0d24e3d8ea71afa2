"""Serialises the rows of the topic table. It does not know where the messages go."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.typesys.store import Typestore

from onorbit.parts.topics import Topic
from onorbit.ros.layout import Layout
from onorbit.ros.messages import CONTROLLER_STATE, TRAJECTORY_STATE, as_cdr
from onorbit.ros.stamps import NANOSECONDS, nanoseconds


class Serializer:
    """Turns samples into a topic's CDR messages. Every stamp is the simulated time."""

    def __init__(self, store: Typestore, topic: Topic) -> None:
        example = as_cdr(store, topic.type, topic.constants)
        self._values = topic.values
        self._layout = Layout(store, topic.type, example)
        # These come with the fields of every distribution.
        self._has_spare_values = topic.type in (CONTROLLER_STATE, TRAJECTORY_STATE)
        self.message_size = self._layout.size
        self._stamps = {  # by path, the shape in which a column of times fills it
            path.removesuffix(".sec"): (-1, *[1] * number.offsets.ndim)
            for path, number in self._layout.numbers.items()
            if path.endswith("header.stamp.sec")
        }

    def __call__(self, samples: Any) -> NDArray[np.uint8]:
        """Return one message for each sample, as (n, message_size) bytes."""
        seconds, rest = np.divmod(nanoseconds(samples.time), NANOSECONDS)
        stamps = {}
        for path, shape in self._stamps.items():
            stamps[f"{path}.sec"], stamps[f"{path}.nanosec"] = seconds.reshape(shape), rest.reshape(shape)
        values = self._values(samples)
        if self._has_spare_values:
            values = {path: value for path, value in values.items() if path in self._layout.numbers}
        return self._layout.write(len(seconds), {**stamps, **values})
