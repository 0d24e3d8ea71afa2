"""Pause, resume, step and reset, each as a service and as a topic."""

from functools import partial
from typing import Any

from onorbit.live.playback import Playback
from onorbit.live.transports.transport import CDR_HEADER, NODE_NAME, QUEUE_DEPTH, Reply
from onorbit.live.wire import Respond, RosWire
from onorbit.physics.clock import Clock
from onorbit.ros.wire_types import EMPTY_SERVICE, TRIGGER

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
        self.playback, self.wants_reset, self.wants_end = playback, False, False
        self._wire = wire
        self._announced: bool | None = None
        self._after_reset: list[Reply] = []
        self._state = wire.publisher(f"/{NODE_NAME}/paused", "std_msgs/msg/Bool", 1, latched=True)
        self.announce()

    def attach(self, clock: Clock) -> None:
        """Call this as each episode begins."""
        self._clock = clock
        for name, type_name in CONTROL_TOPICS.items():
            self._wire.listen(name, type_name, partial(self._take_message, _ACTIONS[name]))
        for actions, type_name in ((_ACTIONS, TRIGGER), (_GAZEBO_ACTIONS, EMPTY_SERVICE)):
            for name, action in actions.items():
                self._wire.serve(name, type_name, partial(self._take_call, action), is_needed=False)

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

    def do(self, action: str, reply: Reply | None = None, count: int = 1) -> None:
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
                reply(True, f"{'Paused' if playback.is_paused else 'Resumed'} at {self._clock.time:.10g} s.")
        self.announce()

    def _take_message(self, action: str, message: Any) -> None:
        self.do(action, count=getattr(message, "data", 0))

    def _take_call(self, action: str, _request: Any, respond: Respond) -> None:
        self.do(action, lambda success, text: respond({"success": success, "message": text}))
