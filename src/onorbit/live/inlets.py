"""Reads commands, records them and hands them to the simulation. None of them can end the run."""

from collections.abc import Mapping
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from onorbit.base.errors import SimulationError
from onorbit.live.transports.transport import Message
from onorbit.live.troubles import Troubles
from onorbit.parts.topics import Subscription
from onorbit.results.recorder import Recorder
from onorbit.simulation import Simulation

MAX_COMMAND_BYTES = 4 * 2**20


def decode(store: Typestore, message: Message, type_name: str, troubles: Troubles) -> Any:
    """Return None, having reported it, for a message that cannot be read."""
    if len(message.cdr) > MAX_COMMAND_BYTES:
        detail = f"its {len(message.cdr):,} bytes are more than {MAX_COMMAND_BYTES:,}"
    else:
        try:
            return store.deserialize_cdr(message.cdr, type_name)
        except SerdeError:
            detail = f"it is not a {type_name}"
    troubles.add(f"{message.topic}: dropped a malformed message", detail)
    return None


class Inlets:
    def __init__(
        self,
        sim: Simulation,
        store: Typestore,
        table: Mapping[str, Subscription],
        recorder: Recorder,
        troubles: Troubles,
    ) -> None:
        self._sim, self._store, self._table, self._recorder, self._troubles = sim, store, table, recorder, troubles
        self.has_applied = False

    def apply(self, message: Message) -> None:
        if (row := self._table.get(message.topic)) is None:  # a model was edited before a reset
            return
        if (command := decode(self._store, message, row.type, self._troubles)) is None:
            return
        # Serialised anew, so that the recording holds no sender's padding or byte order.
        cdr = bytes(self._store.serialize_cdr(command, row.type, little_endian=True))
        self._recorder.add_command(row.name, self._sim.time, cdr)
        self.has_applied = True
        try:
            row.apply(command)
        except SimulationError:
            raise
        except (ValueError, ArithmeticError, LookupError, TypeError) as problem:  # InputError is a ValueError
            self._troubles.add(f"{row.name}: dropped a command", str(problem))
