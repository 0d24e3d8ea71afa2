"""The run's topics and services on a transport. They outlast a reset, so that no node has to connect again."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rosbags.typesys.store import Typestore

from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.subscriptions import decode
from onorbit.live.transports.transport import QUEUE_DEPTH, Event, Message, Notice, Publisher, Subscriber, Transport
from onorbit.parts.topics import Subscription
from onorbit.ros.messages import as_cdr

Respond = Callable[[Mapping[str, Any]], None]  # is given a response's content, at once or when the work is done
TYPES_MEND = "Install the type's package, build it from `onorbit messages`, or use --transport cyclonedds."


class RosWire:
    def __init__(self, transport: Transport, store: Typestore, is_ros1: bool) -> None:
        self.transport, self.store, self.is_ros1 = transport, store, is_ros1
        self._services: dict[str, tuple[str, bool]] = {}  # the type, and whether it is served
        self._missed: dict[str, str] = {}  # the types of services that are needed and not served
        self._handlers: dict[str, Callable[[Any, Respond], None]] = {}
        self._listeners: dict[str, tuple[str, Callable[[Any], None]]] = {}
        self._publishers: dict[tuple[str, str], Publisher | None] = {}  # by topic and type
        self._subscribers: dict[tuple[str, str], Subscriber | None] = {}

    def publisher(
        self, topic: str, type_name: str, depth: int = QUEUE_DEPTH, latched: bool = False
    ) -> Publisher | None:
        if (topic, type_name) not in self._publishers:
            self._publishers[topic, type_name] = self.transport.advertise(topic, type_name, depth, latched)
        return self._publishers[topic, type_name]

    def subscribe(self, row: Subscription) -> Subscriber | None:
        """Open one of the simulation's inputs, with every type that it takes."""
        return self._subscriber(row.name, row.type, row.stand_in.type if row.stand_in else None)

    def _subscriber(self, topic: str, type_name: str, stand_in: str | None = None) -> Subscriber | None:
        if (topic, type_name) not in self._subscribers:
            self._subscribers[topic, type_name] = self.transport.subscribe(topic, type_name, stand_in=stand_in)
        return self._subscribers[topic, type_name]

    def send(self, topic: str, type_name: str, content: Mapping[str, Any]) -> None:
        if publisher := self.publisher(topic, type_name):
            publisher.send(as_cdr(self.store, type_name, content))

    def listen(self, topic: str, type_name: str, listener: Callable[[Any], None]) -> None:
        """For a topic that is no input of the simulation, and so is neither recorded nor waited for."""
        self._subscriber(topic, type_name)
        self._listeners[topic] = type_name, listener

    def serve(
        self,
        service: str,
        type_name: str,
        handler: Callable[[Any, Respond], None],
        node: str | None = None,
        is_needed: bool = True,
    ) -> bool:
        if service not in self._services:
            self._services[service] = type_name, self.transport.serve(service, type_name, node)
        first_type, is_served = self._services[service]
        if is_served := is_served and first_type == type_name:
            self._handlers[service] = handler
        elif is_needed:
            self._missed[service.partition("/_action/")[0]] = type_name.removesuffix("_SendGoal")
        return is_served

    def forget_handlers(self) -> None:
        """At the end of an episode, since they belong to its simulation."""
        self._handlers.clear()
        self._listeners.clear()

    def dispatch(self, event: Event, peer_warnings: PeerWarnings) -> Message | None:
        """Return a message that has no listener. Every request gets a response, if only an empty one."""
        if isinstance(event, Notice):
            peer_warnings.add(event.what, event.detail)
        elif isinstance(event, Message):
            if event.topic not in self._listeners:
                return event
            type_name, listener = self._listeners[event.topic]
            if (message := decode(self.store, event, type_name, peer_warnings)) is not None:
                listener(message)
        else:
            type_name, handler = self._services[event.service][0], self._handlers.get(event.service)

            def respond(content: Mapping[str, Any]) -> None:
                event.respond(as_cdr(self.store, f"{type_name}_Response", content))

            request = decode(self.store, Message(event.service, event.cdr), f"{type_name}_Request", peer_warnings)
            if handler and request is not None:
                handler(request, respond)
            else:
                respond({})
        return None

    def publisher_counts(self) -> dict[str, int]:
        return {topic: found.publisher_count() for (topic, _), found in self._subscribers.items() if found}

    def left_out(self) -> Iterable[tuple[str, str]]:
        """The topics and services, with their types, that the transport cannot carry."""
        ends = (*self._publishers.items(), *self._subscribers.items())
        return [*(key for key, found in ends if found is None), *self._missed.items()]
