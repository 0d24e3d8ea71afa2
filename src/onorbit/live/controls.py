"""Pause, resume, step and reset, each as a service and as a topic."""

from onorbit.live.inlets import decode
from onorbit.live.transports.transport import EMPTY_SERVICE, NODE_NAME, QUEUE_DEPTH, TRIGGER, Message, Reply, Request
from onorbit.live.troubles import Troubles
from onorbit.live.wire import Wire

_ACTIONS = {f"/{NODE_NAME}/{action}": action for action in ("pause", "resume", "step", "reset")}
_GAZEBO_ACTIONS = {
    "/gazebo/pause_physics": "pause",
    "/gazebo/unpause_physics": "resume",
    "/gazebo/reset_simulation": "reset",
}
CONTROL_TOPICS = {name: f"std_msgs/msg/{'UInt32' if name.endswith('step') else 'Empty'}" for name in _ACTIONS}


class Controls:
    """A service replies once its work is done."""

    def __init__(self, wire: Wire, paused: bool) -> None:
        self.is_paused, self.steps_left, self.wants_reset = paused, 0, False
        self._store, self._announced = wire.store, not paused
        self._after_steps: list[Reply] = []
        self._after_reset: list[Reply] = []
        self._state = wire.publisher(f"/{NODE_NAME}/paused", "std_msgs/msg/Bool", 1, latched=True)
        for name, type_name in CONTROL_TOPICS.items():
            wire.subscriber(name, type_name)
            wire.transport.serve(name, TRIGGER)
        for name in _GAZEBO_ACTIONS:
            wire.transport.serve(name, EMPTY_SERVICE)
        self._announce()

    @property
    def is_halted(self) -> bool:
        return self.is_paused and not self.steps_left

    def take(self, event: Message | Request, time: float, troubles: Troubles) -> None:
        if isinstance(event, Request):
            self._do((_ACTIONS | _GAZEBO_ACTIONS)[event.service], 1, event.reply, time)
        elif (message := decode(self._store, event, CONTROL_TOPICS[event.topic], troubles)) is not None:
            self._do(_ACTIONS[event.topic], getattr(message, "data", 0), None, time)

    def stepped(self, steps: int, time: float) -> None:
        if self.steps_left:
            self.steps_left -= steps
            if not self.steps_left:
                self._end_steps(True, f"Paused at {time:.10g} s.")

    def end_reset(self, success: bool, text: str) -> None:
        self.wants_reset = False
        while self._after_reset:
            self._after_reset.pop(0)(success, text)

    def close(self) -> None:
        self._end_steps(False, "The run has ended.")
        self.end_reset(False, "The run has ended.")

    def _do(self, action: str, count: int, reply: Reply | None, time: float) -> None:
        if reply and len(self._after_steps) + len(self._after_reset) >= QUEUE_DEPTH:
            reply(False, "Too many calls are waiting.")
        elif action == "step":
            self.is_paused, self.steps_left = True, self.steps_left + count
            self._after_steps += [reply] if reply else []
        else:
            self._end_steps(False, f"A {action} came first.")
            if action == "reset":
                self.wants_reset = True
                self._after_reset += [reply] if reply else []
            else:
                self.is_paused = action == "pause"
                if reply:
                    reply(True, f"{'Paused' if self.is_paused else 'Resumed'} at {time:.10g} s.")
        self._announce()

    def _end_steps(self, success: bool, text: str) -> None:
        self.steps_left = 0
        while self._after_steps:
            self._after_steps.pop(0)(success, text)

    def _announce(self) -> None:
        if self._state and self._announced != self.is_paused:
            self._announced = self.is_paused
            self._state.send(b"\0\1\0\0" + bytes([self.is_paused]))
