"""A running simulation as a source. Only the thread that steps it touches it: others leave commands and read copies."""

import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.live.playback import Playback
from onorbit.results.describe import run_name
from onorbit.simulation import Simulation
from onorbit.viewer.sources.driving import Driving
from onorbit.viewer.sources.sampling import Sampling
from onorbit.viewer.sources.source import Source, displayable

STEP_SECONDS = 0.1  # simulated, of the step button
_SAMPLE_SECONDS = 1 / 30  # of wall time
_CAMERA_SHARE, _LONGEST_CAMERA_REST = 0.1, 10.0  # of wall time, and in seconds


class Live(Source):
    kind = "live"

    def __init__(self, sim: Simulation, playback: Playback, is_watched: Callable[[], bool]) -> None:
        self._sim, self._playback, self._is_watched = sim, playback, is_watched
        context = sim._parts
        self.name, self.speed = run_name(Path(context.document.path)), playback.factor
        self.is_playing = not playback.is_paused
        self._sampling, self._sample_due = Sampling(sim), 0.0
        self.timeline = self._sampling.timeline
        # A SimpleQueue waits for ever if Ctrl-C is handled just as its timeout ends.
        self._requests: queue.Queue[Callable[[], object]] = queue.Queue()
        self._past: float | None = None  # the time that is shown in place of the present
        self._button_steps = max(1, round(STEP_SECONDS / sim.step))

        self._driving = driving = Driving(context)
        self.movable_joints, self.setpoints, self.commands = driving.movable_joints, driving.setpoints, driving.read()

        devices = sim.devices.values()
        self._outputs = {f"{device.name} {key}": device.outputs[key] for device in devices for key in device._pictures}
        self.cameras = list(self._outputs)
        self._picture: NDArray[np.uint8] | None = None
        self._picture_of: tuple[str | None, int] = (None, -1)  # a camera, and the number of its frame
        self._picture_due = 0.0

    def now(self) -> float:
        return self.timeline.span[1] if (past := self._past) is None else past

    def play(self, is_playing: bool) -> None:
        self._requests.put(partial(self._playback.set_paused, not is_playing))

    def set_speed(self, speed: float) -> None:
        self.speed = self._playback.factor = speed

    def seek(self, time: float) -> None:
        self._requests.put(partial(self._look_back, time))

    def step(self, direction: int) -> None:
        self._requests.put(partial(self._step, direction))

    def set_joint(self, joint: int, position: float) -> None:
        self._requests.put(partial(self._driving.hold_joint, joint, position))

    def hand_back(self, joint: int) -> None:
        self._requests.put(partial(self._driving.hand_back, joint))

    def set_setpoint(self, index: int, value: float) -> None:
        self._requests.put(partial(self._driving.set_setpoint, index, value))

    def switch_controller(self, name: str, is_on: bool) -> None:
        self._requests.put(partial(self._driving.switch_controller, name, is_on))

    def picture(self, time: float) -> NDArray[np.uint8] | None:
        return self._picture

    def take_turn(self, timeout: float) -> None:
        """In the simulation's thread: sample it if that is due, and obey the commands, waiting that long for one."""
        playback = self._playback
        # One press of the step button makes one sample, so that Back undoes it.
        if perf_counter() >= self._sample_due and not 0 < playback.steps_left <= self._button_steps:
            self._sampling.add_present()
            self._sample_due = perf_counter() + _SAMPLE_SECONDS
            self._take_picture()
            self.events = self._sampling.events
            if self._is_watched():
                self.commands = self._driving.read()
        if timeout:
            with suppress(queue.Empty):
                self._obey(self._requests.get(timeout=timeout))
        for _ in range(self._requests.qsize()):
            self._obey(self._requests.get())
        self.is_playing = not playback.is_paused
        if not playback.is_halted:
            self._past = None

    def _obey(self, command: Callable[[], object]) -> None:
        try:
            command()
            self.trouble = ""
        except InputError as problem:
            self.trouble = str(problem)
        self.commands = self._driving.read()

    def _look_back(self, time: float) -> None:
        start, end = self.timeline.span
        self._playback.set_paused(True)
        self._past = None if time >= end else max(time, start)

    def _step(self, direction: int) -> None:
        if direction < 0 or self._past is not None:
            self._look_back(self.timeline.sample_beside(self.now(), direction))
        else:
            self._playback.add_steps(self._button_steps)

    def _take_picture(self) -> None:
        camera, began = self.camera, perf_counter()
        if camera is None or began < self._picture_due or not self._is_watched():
            return
        output = self._outputs[camera]
        if (wanted := (camera, int(self._sim.time * (output.rate or 1.0)))) != self._picture_of:
            image = output.read()
            self._picture, self._picture_of = displayable(image.pixels, image.encoding), wanted
            self._picture_due = began + min((perf_counter() - began) / _CAMERA_SHARE, _LONGEST_CAMERA_REST)
