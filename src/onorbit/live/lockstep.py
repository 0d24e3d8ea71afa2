"""Holds time still until each of some inputs has answered the state that was last published."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from time import perf_counter

from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.transports.transport import Message

# Of wall time without news, after which nodes are taken to have connected, or to have worked off their backlog.
SETTLE_SECONDS = 0.5


class Lockstep:
    """An input that times out or leaves is not waited for again until it speaks, so a dead node costs one timeout."""

    def __init__(
        self, names: Collection[str], timeout: float, apply: Callable[[Message], None], peer_warnings: PeerWarnings
    ) -> None:
        self._names, self._timeout, self._apply, self._peer_warnings = frozenset(names), timeout, apply, peer_warnings
        self.is_connected = not names  # until then nothing is published, so that each node gets the first state once
        self.has_heard = False
        self._awaited: set[str] = set(names)
        self._silent: set[str] = set()
        self._answers: dict[str, Message] = {}
        self._peers: object = None
        self._settled_at, self._deadline = -math.inf, math.inf

    @property
    def is_abandoned(self) -> bool:
        return bool(self._names) and self._silent == self._names

    @property
    def is_owed(self) -> bool:
        return self.is_connected and bool(self._awaited)

    def see_peers(self, publishers: Mapping[str, int], subscribers: Sequence[int]) -> None:
        gone = {name for name in self._awaited if not publishers[name]}
        if self.is_connected:
            if self.has_heard:
                self._give_up(gone, "its publisher has left")
        elif (peers := (publishers, subscribers)) != self._peers:
            self._peers, self._settled_at = peers, perf_counter() + SETTLE_SECONDS
        elif not gone and any(subscribers) and perf_counter() >= self._settled_at:
            self.is_connected, self._deadline = True, math.inf

    def take(self, message: Message) -> None:
        """Apply a command now, or hold it so that the order in which answers arrive makes no difference."""
        if message.topic not in self._names or not self.is_connected:
            self._apply(message)
            return
        self.has_heard = True
        if message.topic in self._silent or perf_counter() < self._settled_at:
            self._silent.discard(message.topic)
            self._settled_at = perf_counter() + SETTLE_SECONDS
        if earlier := self._answers.get(message.topic):
            self._apply(earlier)
        self._answers[message.topic] = message
        self._awaited.discard(message.topic)

    def ask(self) -> None:
        """Call this when a new state has been published."""
        self._awaited, self._deadline = set(self._names - self._silent), math.inf

    def is_waiting(self) -> bool:
        """The timeout counts from the first time that this is asked, and so leaves out a pause."""
        if not self._awaited and perf_counter() >= self._settled_at:
            return False
        self._deadline = min(self._deadline, perf_counter() + self._timeout)
        if perf_counter() < self._deadline:
            return True
        reason = "no command came" if self.is_connected else "no node both published it and subscribed to a topic"
        self._give_up(self._awaited, f"{reason} within {self._timeout:g} s")
        self.is_connected, self._settled_at = True, -math.inf
        return False

    def release(self) -> None:
        for name in sorted(self._answers):
            self._apply(self._answers.pop(name))

    def _give_up(self, names: set[str], reason: str) -> None:
        for name in sorted(names):
            self._peer_warnings.add(f"{name}: lockstep went on without it", f"{reason}. Its last command holds")
        self._silent |= names
        self._awaited = self._awaited - names
