"""The run's topics on a transport. They outlast a reset, so that no node has to connect again."""

from collections.abc import Iterable

from rosbags.typesys.store import Typestore

from onorbit.live.transports.transport import QUEUE_DEPTH, Publisher, Subscriber, Transport

TYPES_MEND = "Install the type's package, build it from `onorbit messages`, or use --transport cyclonedds."


class RosWire:
    def __init__(self, transport: Transport, store: Typestore) -> None:
        self.transport, self.store = transport, store
        self._publishers: dict[tuple[str, str], Publisher | None] = {}  # by topic and type
        self._subscribers: dict[tuple[str, str], Subscriber | None] = {}

    def publisher(
        self, topic: str, type_name: str, depth: int = QUEUE_DEPTH, latched: bool = False
    ) -> Publisher | None:
        if (topic, type_name) not in self._publishers:
            self._publishers[topic, type_name] = self.transport.advertise(topic, type_name, depth, latched)
        return self._publishers[topic, type_name]

    def subscriber(self, topic: str, type_name: str) -> Subscriber | None:
        if (topic, type_name) not in self._subscribers:
            self._subscribers[topic, type_name] = self.transport.subscribe(topic, type_name)
        return self._subscribers[topic, type_name]

    def publisher_counts(self) -> dict[str, int]:
        return {topic: found.publisher_count() for (topic, _), found in self._subscribers.items() if found}

    def left_out(self) -> Iterable[tuple[str, str]]:
        """The topics, with their types, that the transport cannot carry."""
        return [key for key, found in (*self._publishers.items(), *self._subscribers.items()) if found is None]
