"""What a run needs from ROS, whichever library reaches it. Messages cross this interface as ROS 2 CDR bytes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

NODE_NAME = "onorbit"
CDR_HEADER = b"\0\1\0\0"  # little-endian
QUEUE_DEPTH = 1000  # messages that are kept for one topic, in or out
BATCH = 50  # messages that one topic may hand over at a time, so that a flood holds up nothing else
LINGER_SECONDS = 1.0  # for the last messages to reach their subscribers

Reply = Callable[[bool, str], None]  # is given whether it worked, and a sentence


@dataclass(frozen=True)
class Message:
    topic: str
    cdr: bytes
    type: str | None = None  # where its topic takes two


@dataclass(frozen=True)
class Request:
    service: str
    cdr: bytes
    respond: Callable[[bytes], None]


@dataclass(frozen=True)
class Notice:
    """Something that the user should hear of."""

    what: str  # one of a few fixed texts
    detail: str


def unheard_type(topic: str, theirs: str) -> Notice:
    mend = "Have all its publishers use one type, and install that type's package."
    return Notice(f"{topic}: a publisher is not heard", f"it sends {theirs}. {mend}")


Event = Message | Request | Notice


class Publisher(Protocol):
    def send(self, cdr: bytes) -> None:
        """Never wait for a subscriber: one that is slow loses the oldest messages."""

    def subscriber_count(self) -> int: ...


class Subscriber(Protocol):
    def publisher_count(self) -> int:
        """Look at who publishes, and suit them where need be."""


class Transport(Protocol):
    """Used by one thread. `advertise` and `subscribe` return None for a type that the library cannot carry."""

    def advertise(self, topic: str, type_name: str, depth: int, latched: bool) -> Publisher | None: ...

    def subscribe(
        self, topic: str, type_name: str, latched: bool = False, stand_in: str | None = None
    ) -> Subscriber | None:
        """With `stand_in`, it takes whichever of the two types its publishers use."""

    def serve(self, service: str, type_name: str, node: str | None) -> bool:
        """Return whether it can. ROS 2's tools see the service under `node`, or else under the run's own."""

    def receive(self, timeout: float) -> list[Event]:
        """Return what has come, messages first, waiting up to `timeout` seconds if nothing has."""

    def close(self) -> None: ...


@contextmanager
def environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    """ROS takes its network settings from environment variables alone. None unsets one."""

    def put(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in changes}
    put(changes)
    try:
        yield
    finally:
        put(before)
