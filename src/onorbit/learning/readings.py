"""Finds what an observation names in one simulation, and gathers it from all of them into batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import look_up
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight
from onorbit.learning.keys import ReadingKeys, matching
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, find_frame, scene_frames
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput, Output
from onorbit.parts.servos.probes import joint_probe
from onorbit.physics.probe import Probe

_JOINT_FIELDS = ("position", "velocity")
_FRAME_FIELDS = ("position", "orientation", "velocity", "angular_velocity")


class Reading:
    """One observation of every environment.

    Where turning a probe's row into a sample needs nothing of its simulation, all the probes write into one table,
    which is converted at once. Other outputs, such as sensors with noise of their own, are read one by one.
    """

    def __init__(self, keys: ReadingKeys, where: Location, context: DeviceContext, count: int) -> None:
        self._keys, self._where = keys, where
        output = self.find(context)
        self._convert, width = _shared_conversion(output)
        self._time, self._rows = np.zeros(count), np.zeros((count, width))
        self.samples: list[Any] = [output.read()] * count  # of those that are read one by one
        sample = self._convert(self._time[:1], self._rows[:1]) if self._convert else self.samples[0]
        numeric = [name for name, value in vars(sample).items() if np.asarray(value).dtype.kind in "biuf"]
        measured = [name for name in numeric if name not in ("time", *output._only_by_name)]
        default = _JOINT_FIELDS if keys.joints else _FRAME_FIELDS if keys.frame else measured
        self._fields = keys.fields or default
        for name in self._fields:
            if name not in numeric:
                raise InputError(f"there is no field '{name}'", where, list_choices(name, numeric))

    def find(self, context: DeviceContext) -> Output[Any]:
        keys = self._keys
        if keys.joints:
            return _joints_output(keys.joints, context, self._where)
        if keys.frame:
            frames = scene_frames(context.mechanism) | REFERENCE_FRAMES
            source, target = (
                find_frame(name, other, frames, context.engine) or look_up(name, frames, "frame", self._where)
                for name, other in ((keys.frame, keys.to), (keys.to, keys.frame))
            )
            return FrameDevice(keys.frame, context.clock, Sight(source, target, is_relative=True)).outputs["motion"]
        outputs = look_up(str(keys.device), context.devices, "device", self._where).outputs
        return look_up(keys.output or next(iter(outputs), ""), outputs, "output", self._where)

    def probe_for(self, output: Any, index: int) -> Probe | None:
        """Return a probe that writes into that environment's row, unless its output has to be read."""
        if self._convert is None:
            return None
        probe = output._make_buffer()
        if probe.width != self._rows.shape[1]:
            raise self._change_of_size()
        probe.time, probe.rows = self._time[index : index + 1], self._rows[index : index + 1]
        return probe

    def batch(self) -> SimpleNamespace:
        """Return a copy of each field, with the environments on its first axis."""
        if self._convert:
            whole = self._convert(self._time.copy(), self._rows.copy())
            return SimpleNamespace(**{name: getattr(whole, name) for name in self._fields})
        try:
            return SimpleNamespace(**{n: np.array([getattr(one, n) for one in self.samples]) for n in self._fields})
        except ValueError:
            raise self._change_of_size() from None

    def _change_of_size(self) -> InputError:
        return InputError("changes its size", self._where, "Choose `fields` that keep theirs.")


def _shared_conversion(output: Output[Any]) -> tuple[Callable[..., Any] | None, int]:
    """Return what turns rows into samples, and a row's width, if that is a plain function, tied to no simulation."""
    if isinstance(output, LoopOutput) and isinstance(probe := output._make_buffer(), Probe):
        convert = output._convert
        if isinstance(convert, FunctionType) and convert.__closure__ is None:
            return convert, probe.width
    return None, 0


def _joints_output(patterns: Sequence[str], context: DeviceContext, where: Location) -> LoopOutput[Any]:
    joints, coordinates = context.mechanism.joints, context.mechanism.coordinates

    def has_no_ball(name: str) -> bool:
        return all(coordinates[row].ball_part < 0 for row in joints[name].coordinates)

    names = [name for pattern in patterns for name in matching(pattern, joints, "moving joint", where, has_no_ball)]
    for name in names:
        if not has_no_ball(name):
            raise InputError(f"'{name}' turns on a ball", where, "Observe its child as a `frame`, `to` its parent.")
    chosen = [coordinates[row] for name in dict.fromkeys(names) for row in joints[name].coordinates]
    return LoopOutput(context.clock, None, lambda: joint_probe(chosen), _as_joints)


@dataclass(frozen=True)
class _JointsSample:
    time: Array
    position: Array
    velocity: Array
    effort: Array


def _as_joints(time: Array, rows: Array) -> _JointsSample:
    return _JointsSample(time, *rows.reshape(len(rows), 3, -1).swapaxes(0, 1))
