"""A running simulation as a source. Only the thread that steps it touches it: others leave commands and read copies."""

import queue
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.live.playback import Playback
from onorbit.model.description import SCOPE
from onorbit.parts.commands import Command
from onorbit.results.describe import run_name
from onorbit.simulation import Simulation
from onorbit.viewer.sources.sampling import Sampling
from onorbit.viewer.sources.source import Setpoint, Source, displayable

STEP_SECONDS = 0.1  # simulated, of the step button
_SAMPLE_SECONDS = 1 / 30  # of wall time
_CAMERA_SHARE, _LONGEST_CAMERA_REST = 0.1, 10.0  # of wall time, and in seconds


class Live(Source):
    kind = "live"

    def __init__(self, sim: Simulation, playback: Playback, is_watched: Callable[[], bool]) -> None:
        self._sim, self._playback, self._is_watched = sim, playback, is_watched
        self._context = context = sim._parts
        self.name, self.speed = run_name(Path(context.document.path)), playback.factor
        self.is_playing = not playback.is_paused
        self._sampling, self._sample_due = Sampling(sim), 0.0
        self.timeline = self._sampling.timeline
        self._commands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._past: float | None = None  # the time that is shown in place of the present
        self._button_steps = max(1, round(STEP_SECONDS / sim.step))

        self._joints = {row: joint for joint in context.mechanism.joints.values() for row in joint.coordinates}
        self.movable_joints = frozenset(
            row for row, joint in self._joints.items() if not context.servos.why_not_drivable(joint.coordinates[-1])
        )
        self._targets: dict[int, float] = {}  # by joint
        commands = [(device, command) for device in sim.devices.values() for command in device.commands.values()]
        self._entries = [(command, name) for _, command in commands for name in command.names]
        self.setpoints = [setpoint for device, command in commands for setpoint in _setpoints(device.name, command)]

        devices = sim.devices.values()
        self._outputs = {f"{device.name} {key}": device.outputs[key] for device in devices for key in device._pictures}
        self.cameras = list(self._outputs)
        self._picture: NDArray[np.uint8] | None = None
        self._picture_of: tuple[str | None, int] = (None, -1)  # a camera, and the number of its frame
        self._picture_due = 0.0

    def now(self) -> float:
        return self.timeline.span[1] if (past := self._past) is None else past

    def play(self, is_playing: bool) -> None:
        self._commands.put(partial(self._playback.set_paused, not is_playing))

    def set_speed(self, speed: float) -> None:
        self.speed = self._playback.factor = speed

    def seek(self, time: float) -> None:
        self._commands.put(partial(self._look_back, time))

    def step(self, direction: int) -> None:
        self._commands.put(partial(self._step, direction))

    def set_joint(self, joint: int, position: float) -> None:
        self._commands.put(partial(self._drive_joint, joint, position))

    def set_setpoint(self, index: int, value: float) -> None:
        self._commands.put(partial(self._drive_command, index, value))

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
        if timeout:
            with suppress(queue.Empty):
                self._obey(self._commands.get(timeout=timeout))
        for _ in range(self._commands.qsize()):
            self._obey(self._commands.get())
        self.is_playing = not playback.is_paused
        if not playback.is_halted:
            self._past = None

    def _obey(self, command: Callable[[], object]) -> None:
        try:
            command()
            self.trouble = ""
        except InputError as problem:
            self.trouble = str(problem)

    def _look_back(self, time: float) -> None:
        start, end = self.timeline.span
        self._playback.set_paused(True)
        self._past = None if time >= end else max(time, start)

    def _step(self, direction: int) -> None:
        if direction < 0 or self._past is not None:
            self._look_back(self.timeline.sample_beside(self.now(), direction))
        else:
            self._playback.add_steps(self._button_steps)

    def _drive_joint(self, row: int, position: float) -> None:
        rows, joint = self._joints[row].coordinates, self._sim.joint(self._joints[row].name)
        targets = self._targets | {row: position}
        present = np.atleast_1d(joint.position).tolist()
        joint.set_position([targets.get(each, now) for each, now in zip(rows, present, strict=True)])
        self._targets = targets
        self._note_driving()

    def _drive_command(self, index: int, value: float) -> None:
        command, name = self._entries[index]
        command.set({name: value})
        self._note_driving()

    def _note_driving(self) -> None:
        self._context.notes.add("info", "the run was driven from the viewer; its scenario alone does not repeat that")

    def _take_picture(self) -> None:
        camera, began = self.camera, perf_counter()
        if camera is None or began < self._picture_due or not self._is_watched():
            return
        output = self._outputs[camera]
        if (wanted := (camera, int(self._sim.time * (output.rate or 1.0)))) != self._picture_of:
            image = output.read()
            self._picture, self._picture_of = displayable(image.pixels, image.encoding), wanted
            self._picture_due = began + min((perf_counter() - began) / _CAMERA_SHARE, _LONGEST_CAMERA_REST)


def _setpoints(device: str, command: Command) -> Iterator[Setpoint]:
    folder = f"{device.partition(SCOPE)[0]}: {command._title}" + f" ({command.unit})" * bool(command.unit)
    for name, (lowest, highest), value in zip(command.names, command.limits, command._values(), strict=True):
        yield Setpoint(folder, command._title, name, (lowest, highest), value)
