"""Whether a live run goes on, and how fast. ROS and the page share one, and use it in the run's thread."""

from time import perf_counter

from onorbit.live.transports.transport import Reply


class Playback:
    def __init__(self, factor: float, is_paused: bool) -> None:
        self.factor = factor  # simulated seconds in one of wall time
        self.is_paused = is_paused
        self.is_stopped = False  # paused at the start by a stop, as simulation_interfaces has it
        self.steps_left = 0  # to be taken in spite of the pause
        self.after_steps: list[Reply] = []
        self.halted_seconds = 0.0  # of wall time

    def running_time(self) -> float:
        """Read a wall clock that leaves out the pauses."""
        return perf_counter() - self.halted_seconds

    @property
    def is_halted(self) -> bool:
        return self.is_paused and not self.steps_left

    def set_paused(self, is_paused: bool) -> None:
        self.drop_steps(f"A {'pause' if is_paused else 'resume'} came first.")
        self.is_paused, self.is_stopped = is_paused, False

    def add_steps(self, count: int, reply: Reply | None = None) -> None:
        """Pause after that many more steps, and then reply."""
        self.is_paused, self.is_stopped = True, False
        self.steps_left += count
        if reply:
            self.after_steps.append(reply)

    def stepped(self, steps: int, time: float) -> None:
        if self.steps_left:
            self.steps_left -= steps
            if not self.steps_left:
                self._reply(True, f"Paused at {time:.10g} s.")

    def drop_steps(self, why: str) -> None:
        self.steps_left = 0
        self._reply(False, why)

    def _reply(self, success: bool, text: str) -> None:
        while self.after_steps:
            self.after_steps.pop(0)(success, text)
