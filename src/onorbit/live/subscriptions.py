"""Reads commands, records them and hands them to the simulation. None of them can end the run."""

from collections.abc import Mapping
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from onorbit.base.errors import SimulationError
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.transports.transport import Message
from onorbit.parts.topics import Subscription
from onorbit.results.recorder import Recorder
from onorbit.ros.messages import as_cdr, build_message
from onorbit.simulation import Simulation

MAX_COMMAND_BYTES = 4 * 2**20


def decode(store: Typestore, message: Message, type_name: str, peer_warnings: PeerWarnings) -> Any:
    """Return None, having reported it, for a message that cannot be read."""
    if len(message.cdr) > MAX_COMMAND_BYTES:
        detail = f"its {len(message.cdr):,} bytes are more than {MAX_COMMAND_BYTES:,}"
    else:
        try:
            return store.deserialize_cdr(message.cdr, type_name)
        except SerdeError:
            detail = f"it is not a {type_name}"
    peer_warnings.add(f"{message.topic}: dropped a malformed message", detail)
    return None


class Subscriptions:
    def __init__(
        self,
        sim: Simulation,
        store: Typestore,
        table: Mapping[str, Subscription],
        recorder: Recorder,
        peer_warnings: PeerWarnings,
    ) -> None:
        self._sim, self._store, self._recorder, self._peer_warnings = sim, store, recorder, peer_warnings
        self._table, self._recorded = dict(table), table
        self.has_applied = False

    def add(self, row: Subscription) -> None:
        self._table[row.name] = row

    def record(self, topic: str, command: Any) -> None:
        """`command` is a message, or its content."""
        self.has_applied, row = True, self._recorded.get(topic)
        if row and row.type == self._table[topic].type:
            # Serialised anew, so that the recording holds no sender's padding or byte order.
            self._recorder.add_command(topic, self._sim.time, as_cdr(self._store, row.type, command))
        else:
            self._peer_warnings.add(f"{topic}: did not record a command", "the topic came after the recording began")

    def apply(self, message: Message) -> None:
        if (row := self._table.get(message.topic)) is None:  # a model was edited before a reset
            return
        if (command := decode(self._store, message, message.type or row.type, self._peer_warnings)) is None:
            return
        if row.stand_in and message.type == row.stand_in.type:
            command = build_message(self._store, row.type, row.stand_in.content(command))
        self.record(row.name, command)
        try:
            row.apply(command)
        except SimulationError:
            raise
        except (ValueError, ArithmeticError, LookupError, TypeError) as problem:  # InputError is a ValueError
            self._peer_warnings.add(f"{row.name}: dropped a command", str(problem))
