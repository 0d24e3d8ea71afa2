"""Pause, resume, step and reset, each as a service and as a topic."""

from onorbit.live.inlets import decode
from onorbit.live.playback import Playback
from onorbit.live.transports.transport import (
    CDR_HEADER,
    EMPTY_SERVICE,
    NODE_NAME,
    QUEUE_DEPTH,
    TRIGGER,
    Message,
    Reply,
    Request,
)
from onorbit.live.troubles import Troubles
from onorbit.live.wire import RosWire

_ACTIONS = {f"/{NODE_NAME}/{action}": action for action in ("pause", "resume", "step", "reset")}
_GAZEBO_ACTIONS = {
    "/gazebo/pause_physics": "pause",
    "/gazebo/unpause_physics": "resume",
    "/gazebo/reset_simulation": "reset",
}
CONTROL_TOPICS = {name: f"std_msgs/msg/{'UInt32' if name.endswith('step') else 'Empty'}" for name in _ACTIONS}


class Controls:
    """A service replies once its work is done."""

    def __init__(self, wire: RosWire, playback: Playback) -> None:
        self.playback, self.wants_reset = playback, False
        self._store = wire.store
        self._announced: bool | None = None
        self._after_reset: list[Reply] = []
        self._state = wire.publisher(f"/{NODE_NAME}/paused", "std_msgs/msg/Bool", 1, latched=True)
        for name, type_name in CONTROL_TOPICS.items():
            wire.subscriber(name, type_name)
            wire.transport.serve(name, TRIGGER)
        for name in _GAZEBO_ACTIONS:
            wire.transport.serve(name, EMPTY_SERVICE)
        self.announce()

    def take(self, event: Message | Request, time: float, troubles: Troubles) -> None:
        if isinstance(event, Request):
            self._do((_ACTIONS | _GAZEBO_ACTIONS)[event.service], 1, event.reply, time)
        elif (message := decode(self._store, event, CONTROL_TOPICS[event.topic], troubles)) is not None:
            self._do(_ACTIONS[event.topic], getattr(message, "data", 0), None, time)

    def announce(self) -> None:
        """Publish whether the run is paused, if that has changed. The page can change it too."""
        if self._state and self._announced != self.playback.is_paused:
            self._announced = self.playback.is_paused
            self._state.send(CDR_HEADER + bytes([self._announced]))

    def end_reset(self, success: bool, text: str) -> None:
        self.wants_reset = False
        while self._after_reset:
            self._after_reset.pop(0)(success, text)

    def close(self) -> None:
        self.playback.drop_steps("The run has ended.")
        self.end_reset(False, "The run has ended.")

    def _do(self, action: str, count: int, reply: Reply | None, time: float) -> None:
        playback = self.playback
        if reply and len(playback.after_steps) + len(self._after_reset) >= QUEUE_DEPTH:
            reply(False, "Too many calls are waiting.")
        elif action == "step":
            playback.add_steps(count, reply)
        elif action == "reset":
            playback.drop_steps("A reset came first.")
            self.wants_reset = True
            if reply:
                self._after_reset.append(reply)
        else:
            playback.set_paused(action == "pause")
            if reply:
                reply(True, f"{'Paused' if playback.is_paused else 'Resumed'} at {time:.10g} s.")
        self.announce()
