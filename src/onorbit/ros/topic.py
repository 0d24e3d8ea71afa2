"""One row of the topic table, and its serialisation. Neither knows where the messages go."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rosbags.typesys.store import Typestore

from onorbit.parts.device import Output
from onorbit.ros.layout import Layout
from onorbit.ros.messages import build_message

NANOSECONDS = 1_000_000_000  # in a second
LAST_STAMP = 2**31 - 1  # s: what a ROS time can hold


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    quantity: str  # what it holds, whatever its name: readers find it by this
    values: Callable[[Any], Mapping[str, ArrayLike]]  # the fields that change, named as `Layout` names them
    constants: Mapping[str, Any] = field(default_factory=dict)  # the rest, with each list at its length
    subjects: tuple[str, ...] = ()  # the true names of the links, joints or models in it, in its order
    rate: float | None = None  # Hz; None leaves it to the recorder or transport
    latched: bool = False  # sent once, and kept for those who come late
    source: Output[Any] | None = None  # whose batches `values` is given; None for the general `Samples`
    recorded_by_default: bool = True  # if not, only a pattern other than a bare * selects it
    sensor_qos: bool = False  # live, only the newest messages matter
    as_recorded: Callable[[Any, Any], Any] | None = None  # given the batch before, or None, changes one for a recording


@dataclass(frozen=True)
class Subscription:
    """An input. `apply` gets a message, always in its ROS 2 form, between steps, and drops it by InputError."""

    name: str
    type: str
    apply: Callable[[Any], None]


def nanoseconds(seconds: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(seconds * NANOSECONDS).astype(np.int64)


class Serializer:
    """Turns samples into a topic's CDR messages. Every stamp is the simulated time."""

    def __init__(self, store: Typestore, topic: Topic) -> None:
        example = store.serialize_cdr(build_message(store, topic.type, topic.constants), topic.type, little_endian=True)
        self._values = topic.values
        self._layout = Layout(store, topic.type, bytes(example))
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
        return self._layout.write(len(seconds), {**stamps, **self._values(samples)})
