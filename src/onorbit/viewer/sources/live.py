"""A running simulation as a source. Only the thread that steps it touches it: others leave commands and read copies."""

import math
import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.devices.sensors.optical.camera import Camera
from onorbit.live.pace import Pace
from onorbit.results.scene import thruster_devices
from onorbit.results.stepper import Stepper
from onorbit.simulation import Simulation
from onorbit.viewer.sources.sampling import Sampling
from onorbit.viewer.sources.source import Source, checked_speed, displayable

STEP_SECONDS = 0.1  # simulated, of the step button
_SAMPLE_SECONDS = 1 / 30  # of wall time
_CAMERA_SHARE = 0.1  # of wall time, at most


class Live(Source):
    kind = "live"

    def __init__(self, sim: Simulation, name: str, speed: float | None = None, paused: bool = False) -> None:
        self.speed, self.is_playing = checked_speed(speed), not paused
        self._sim, self._sampling = sim, Sampling(sim)
        self.name, self.timeline = name, self._sampling.timeline
        self._outputs = {
            f"{device.name} {key}": output
            for device in sim.devices.values()
            if isinstance(device, Camera)
            for key, output in device.outputs.items()
            if key != "camera_info"
        }
        self.cameras = list(self._outputs)
        self._joints = {row: joint for joint in sim._parts.mechanism.joints.values() for row in joint.coordinates}
        self.movable_joints = frozenset(
            row for row, joint in self._joints.items() if not sim._parts.servos.why_not_drivable(joint.coordinates[-1])
        )
        self._thrusters = [(device, row) for device in thruster_devices(sim) for row in range(len(device.names))]
        self._targets: dict[int, float] = {}  # by joint
        self._commands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._pace, self._owed_steps, self._sample_due = Pace(sim.step), 0, 0.0
        self._past: float | None = None  # the time that is shown in place of the present
        self._picture: NDArray[np.uint8] | None = None
        self._picture_of: tuple[str | None, int] = (None, -1)
        self._picture_due = 0.0

    def now(self) -> float:
        return self.timeline.span[1] if (past := self._past) is None else past

    def play(self, is_playing: bool) -> None:
        self._past, self.is_playing = None, is_playing

    def seek(self, time: float) -> None:
        start, end = self.timeline.span
        self.is_playing, self._past = False, None if time >= end else max(time, start)

    def step(self, direction: int) -> None:
        if direction < 0 or self._past is not None:
            self.seek(self._sample_beside(self.now(), direction))
        else:
            self.is_playing = False
            self._commands.put(self._owe_steps)

    def set_joint(self, joint: int, position: float) -> None:
        self._commands.put(partial(self._drive_joint, joint, position))

    def set_thruster(self, thruster: int, setpoint: float) -> None:
        self._commands.put(partial(self._drive_thruster, thruster, setpoint))

    def picture(self, time: float) -> NDArray[np.uint8] | None:
        return self._picture

    def take_turn(self, stepper: Stepper) -> None:
        """In the simulation's thread: obey the commands, take the steps that are due, or else wait a moment."""
        for _ in range(self._commands.qsize()):
            self._obey(self._commands.get())
        speed, is_playing = self.speed, self.is_playing
        if not is_playing:
            self._pace.restart()
        due = self._pace.steps_due(speed) if is_playing else self._owed_steps
        if due >= 1:
            steps = stepper.advance(due)
            self._pace.stepped(steps, speed if is_playing else math.inf)
            self._owed_steps = 0 if is_playing else self._owed_steps - steps
        if perf_counter() >= self._sample_due and not self._owed_steps:
            self._sampling.add_present()
            self._sample_due = perf_counter() + _SAMPLE_SECONDS
            self._look()
        if due < 1:
            wait = min(self._pace.delay(1, speed), _SAMPLE_SECONDS) if is_playing else _SAMPLE_SECONDS
            with suppress(queue.Empty):
                self._obey(self._commands.get(timeout=wait))

    def _obey(self, command: Callable[[], object]) -> None:
        try:
            command()
            self.trouble = ""
        except InputError as problem:
            self.trouble = str(problem)

    def _owe_steps(self) -> None:
        self._owed_steps += max(1, round(STEP_SECONDS / self._sim.step))

    def _drive_joint(self, row: int, position: float) -> None:
        rows, joint = self._joints[row].coordinates, self._sim.joint(self._joints[row].name)
        targets = self._targets | {row: position}
        present = np.atleast_1d(joint.position).tolist()
        joint.set_position([targets.get(each, now) for each, now in zip(rows, present, strict=True)])
        self._targets = targets
        self._note()

    def _drive_thruster(self, thruster: int, setpoint: float) -> None:
        device, row = self._thrusters[thruster]
        setpoints = device.read().setpoint
        setpoints[row] = setpoint
        device.set(setpoints)
        self._note()

    def _note(self) -> None:
        self._sim._notes.add("info", "the run was driven from the viewer; its scenario alone does not repeat that")

    def _look(self) -> None:
        if not self.is_watched or (camera := self.camera) is None or (began := perf_counter()) < self._picture_due:
            return
        output = self._outputs[camera]
        if (wanted := (camera, int(self._sim.time * (output.rate or 1.0)))) != self._picture_of:
            image = output.read()
            self._picture, self._picture_of = displayable(image.pixels, image.encoding), wanted
            self._picture_due = began + min((perf_counter() - began) / _CAMERA_SHARE, 10.0)
