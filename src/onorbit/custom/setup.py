"""How a user's part declares what it reads, remembers and sets."""

import keyword
import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.names import look_up, names_matching
from onorbit.base.pose import Pose
from onorbit.custom import law
from onorbit.custom.bases import Actuator, Controller, Force, Part, Sensor
from onorbit.custom.handles import (
    EVALUATE,
    UPDATE,
    FrameHandle,
    Handle,
    JointHandle,
    NumberTable,
    Signal,
    Slot,
    StateHandle,
)
from onorbit.parts.actuator_group import ActuatorGroup
from onorbit.parts.arguments import names_of, rotation, vector_of
from onorbit.parts.commands import Command
from onorbit.parts.device import Device
from onorbit.parts.frames import point_motion as motion
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, WORLD_BODY, own_frame, scene_frames
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.outputs import Output
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.physics.guard import Guard

_MOTION = {
    "position": Slot(motion.POSITION, (3,)),
    "orientation": Slot(motion.ORIENTATION, (4,)),
    "rotation": Slot(law.ROTATION, (3, 3)),
    "velocity": Slot(motion.VELOCITY, (3,)),
    "angular_velocity": Slot(motion.SPIN, (3,)),
    "mass": Slot(law.MASS),
}
_ACCELERATIONS = {"acceleration": Slot(motion.ACCELERATION, (3,)), "angular_acceleration": Slot(motion.SPIN_RATE, (3,))}
_WRENCH = {"force": Slot(law.FORCE, (3,), EVALUATE), "torque": Slot(law.TORQUE, (3,), EVALUATE)}

Role = Literal["state", "discrete_state", "command", "output"]


@dataclass(frozen=True)
class Named:
    """One field of the part's sample."""

    handle: Handle
    role: Role
    unit: str
    limits: Array | None = None  # (n, 2), of a command
    noise: NoiseKeys = field(default_factory=NoiseKeys)  # of an output

    @property
    def shape(self) -> tuple[int, ...]:
        return self.handle._slots["value"].shape


@dataclass(frozen=True)
class Declarations:
    """All that a part has declared through `Setup`, from which its law and its device are built."""

    table: NumberTable = field(default_factory=NumberTable)
    named: dict[str, Named] = field(default_factory=dict)
    handles: list[Handle] = field(default_factory=list)  # all of them
    frames: list[tuple[FrameHandle, law.FrameFollower]] = field(default_factory=list)
    joints: list[tuple[JointHandle, int]] = field(default_factory=list)  # with its coordinate
    readings: list[tuple[Signal, Output[Any], str]] = field(default_factory=list)  # with the field of its sample
    drives: list[tuple[Signal, Command, list[int]]] = field(default_factory=list)  # with the command's entries
    random: list[Signal] = field(default_factory=list)


class Setup:
    """Given to a part's `__init__`. Each method returns a handle to keep, which has its value at time 0 already.

    A name is one within the part's model, or else a scoped one such as `client::port`. A value is one number, or an
    array of any shape.
    """

    def __init__(self, kind: type[Part], craft: Craft | None, context: DeviceContext) -> None:
        self._kind, self._craft, self._context, self._declared = kind, craft, context, Declarations()

    @property
    def model(self) -> str | None:
        """The name of the model that has the part. An atmosphere has none."""
        return self._craft.name if self._craft else None

    @property
    def links(self) -> tuple[str, ...]:
        """The names of that model's links."""
        return tuple(link.name for link in self._craft.placement.description.links) if self._craft else ()

    @property
    def step(self) -> float:
        return self._context.step

    @property
    def epoch(self) -> datetime:
        """The UTC date of time 0."""
        return self._context.timetable.orbit.epoch

    def frame(
        self,
        name: str | None = None,
        position: ArrayLike | Literal["center"] = (0, 0, 0),
        orientation: ArrayLike = (0, 0, 0, 1),
    ) -> FrameHandle:
        """Follow a frame that is offset from a link or SDF frame, by default the root link, or from a named frame.

        Those are world, lvlh, eci, sun and nadir. The position "center" is the link's centre of mass.
        """
        engine, mechanism = self._context.engine, self._context.mechanism
        name = name or (self._craft.placement.root_link if self._craft else "world")
        frames = scene_frames(mechanism) | REFERENCE_FRAMES
        own_name = self._craft.placement.scoped(str(name)) if self._craft else name
        if own_name not in frames and name not in frames:
            owner = frames[self._craft.placement.root_link].body if self._craft else WORLD_BODY
            frames |= {name: own} if (own := own_frame(str(name), engine, owner)) else {}
        anchor = self._find(name, frames, "link or frame")
        is_at_center, is_on_link = isinstance(position, str) and position == "center", anchor.body > WORLD_BODY
        shift = (0.0, 0.0, 0.0) if is_at_center else vector_of(3, position, "a frame's position")
        offset = Pose(shift, rotation(orientation, "a frame's orientation"))
        if anchor.body < WORLD_BODY and offset != Pose():
            raise InputError(f"a frame cannot be offset from {name}", mend="Add the offset in `evaluate`.")
        if is_at_center and not is_on_link:
            raise InputError(f"'{name}' has no centre of mass", mend="Name a link.")
        is_sensor = issubclass(self._kind, Sensor)
        can_push = issubclass(self._kind, Force) and anchor.body >= WORLD_BODY
        slots = _MOTION | (_ACCELERATIONS if is_sensor else {}) | (_WRENCH if can_push else {})
        frame = self._new(FrameHandle, anchor.name, slots, law.FRAME_SIZE)
        point = motion.point_on(engine, anchor.body, anchor.pose @ offset)
        point.motion = self._declared.table.numbers[frame._start :][: motion.WIDTH]
        point.dofs = point.dofs if is_sensor else point.dofs[:0]  # they serve only to find accelerations
        follower = law.FrameFollower(
            point=point,
            record=self._declared.table.numbers[frame._start :][: law.FRAME_SIZE],
            link=mechanism.body_links[anchor.body] if is_on_link else -1,
            link_masses=engine.link_masses,
            is_at_center=is_at_center,
            centers=mechanism.model.body_ipos,
        )
        Guard().run(law.follow_frame, engine.scene, follower)
        self._declared.frames.append((frame, follower))
        return frame

    def joint(self, name: str) -> JointHandle:
        """Follow a slide or hinge. One coordinate of a joint that has several is named as in `table/x`."""
        coordinates, dofs = self._context.mechanism.coordinates, self._context.engine.scene.dofs
        row = self._find(
            name, {each.name: row for row, each in enumerate(coordinates) if each.ball_part < 0}, "slide or hinge"
        )
        slots = {"position": Slot(law.JOINT_POSITION), "velocity": Slot(law.JOINT_VELOCITY)}
        slots |= {"acceleration": Slot(law.JOINT_ACCELERATION)} if issubclass(self._kind, Sensor) else {}
        slots |= {"effort": Slot(law.JOINT_EFFORT, (), EVALUATE)} if issubclass(self._kind, Force) else {}
        joint = self._new(JointHandle, coordinates[row].name, slots, law.JOINT_SIZE)
        joint._views["position"][0][...] = dofs.position[coordinates[row].position_index]
        joint._views["velocity"][0][...] = dofs.velocity[coordinates[row].dof]
        self._declared.joints.append((joint, row))
        return joint

    def state(self, name: str, value: ArrayLike = 0.0, unit: str = "") -> StateHandle:
        """Declare a continuous state with its first value. `evaluate` sets its `derivative`."""
        first = _numbers(name, value)
        slots = {"value": Slot(0, first.shape), "derivative": Slot(first.size, first.shape, EVALUATE)}
        state = self._new(StateHandle, name, slots)
        state._views["value"][0][...] = first
        self._name(name, Named(state, "state", unit))
        return state

    def discrete_state(self, name: str, value: ArrayLike = 0.0, unit: str = "") -> Signal:
        """Declare a state that holds from one `update`, which sets its `value`, to the next."""
        signal = self._signal(name, _numbers(name, value), UPDATE)
        self._name(name, Named(signal, "discrete_state", unit))
        return signal

    def command(
        self, name: str, value: ArrayLike = 0.0, unit: str = "", limits: ArrayLike = (-math.inf, math.inf)
    ) -> Signal:
        """Declare a number or vector that phases, ROS, sliders, controllers and policies set, within `limits`.

        `limits` are the lowest and the highest: one pair for all its numbers, or a pair for each.
        """
        first = _numbers(name, value)
        if not issubclass(self._kind, Actuator | Controller):
            raise InputError("only an Actuator or a Controller takes commands", mend="Derive from one of those.")
        if first.ndim > 1 or name == "active" or np.shape(limits) not in ((2,), (first.size, 2)):
            mend = "Give a number or a vector, any name but `active`, and limits as (lowest, highest)."
            raise InputError(f"'{name}' cannot be a command as it is declared", mend=mend)
        lowest, highest = (pairs := np.broadcast_to(np.array(limits, float), (first.size, 2))).T
        if not ((lowest <= first) & (first <= highest)).all():
            raise InputError(f"the command '{name}' starts outside its limits", mend="Give a first value within them.")
        signal = self._signal(name, first)
        self._name(name, Named(signal, "command", unit, limits=pairs))
        return signal

    def output(
        self, name: str, shape: int | Sequence[int] = (), unit: str = "", noise: NoiseKeys | float = 0.0
    ) -> Signal:
        """Declare a value that `evaluate` sets, to be read and recorded. `noise` is added only as it is read."""
        signal = self._signal(name, _numbers(name, np.zeros(shape)), EVALUATE)
        self._name(name, Named(signal, "output", unit, noise=NoiseKeys.model_validate(noise)))
        return signal

    def random(self, shape: int | Sequence[int] = ()) -> Signal:
        """Return standard normal numbers that follow from the seed, and that are new at each `update_rate`."""
        self._declared.random.append(self._signal("random", _numbers("random", np.zeros(shape))))
        return self._declared.random[-1]

    def reading(self, device: str, field: str) -> Signal:
        """Follow a field of a device's sample, with its noise. It is read at the device's rate, and held between."""
        known: list[str] = []
        for output in self._device(device).outputs.values():
            sample = vars(output.read())
            known += [name for name, value in sample.items() if np.asarray(value).dtype.kind in "biuf"]
            if field in known:
                signal = self._signal(f"{device}.{field}", np.array(sample[field], float))
                self._declared.readings.append((signal, output, field))
                return signal
        raise InputError(f"'{device}' measures no '{field}'", mend=list_choices(field, known))

    def drive(self, target: str, command: str, names: str | Sequence[str] | None = None) -> Signal:
        """Claim a device's command, or a joint's "position", "velocity" or "effort", for `evaluate` to set.

        `names` picks some of a command's entries, by name or glob, in their order here.
        """
        if not issubclass(self._kind, Controller):
            raise InputError("only a Controller drives joints and devices", mend="Derive from it, or set an `effort`.")
        scoped = self._craft.placement.scoped(target) if self._craft else target
        joint, is_vector = self._context.joints.get(scoped) or self._context.joints.get(target), names is not None
        if joint is None:
            device = self._device(target, *self._context.joints)
            found = look_up(command, device.commands, "command")
            is_vector |= isinstance(device, ActuatorGroup)
        else:
            look_up(command, cast(dict[str, int], MODES), "command")
            found = joint._as_command(cast(Mode, command), self._context.notes)
        entries: list[int] = []
        for pattern in names_of(names) or ["*"]:
            if not (matches := names_matching(pattern, found.names)):
                raise InputError(f"'{target}' has no '{pattern}'", mend=list_choices(pattern, found.names))
            entries += map(found.names.index, matches)
        shape = (len(entries),) if is_vector or len(entries) > 1 else ()
        signal = self._signal(f"{target}.{command}", np.zeros(shape), EVALUATE)
        self._declared.drives.append((signal, found, entries))
        return signal

    def _new(self, kind: type[Handle], name: str, slots: dict[str, Slot], size: int = 0) -> Any:
        self._declared.handles.append(kind(self._declared.table, name, slots, size))
        return self._declared.handles[-1]

    def _signal(self, name: str, first: Array, set_in: str | None = None) -> Signal:
        signal: Signal = self._new(Signal, name, {"value": Slot(0, first.shape, set_in)})
        signal._views["value"][0][...] = first
        return signal

    def _name(self, name: str, named: Named) -> None:
        is_word = isinstance(name, str) and name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        if not is_word or name.startswith("_"):
            raise InputError(f"{name!r} cannot name a {named.role}", mend="Use letters, digits and _, as in Python.")
        if name in ("time", "active") or self._declared.named.setdefault(name, named) is not named:
            raise InputError(f"the name '{name}' is taken", mend="Give each state, command and output its own.")

    def _find(self, name: str, known: dict[str, Any], what: str) -> Any:
        scoped = self._craft.placement.scoped(str(name)) if self._craft else name
        if (found := known.get(scoped, known.get(name))) is None:
            raise UnknownName(f"there is no {what} '{name}'", list_choices(scoped, known), str(name))
        return found

    def _device(self, name: str, *others: str) -> Device:
        devices = self._context.devices
        scoped = {device._scoped_name: device for device in devices.values() if device._scoped_name}
        device: Device = self._find(
            name, dict.fromkeys(others) | devices | scoped, "joint or device" if others else "device"
        )
        return device


class UnknownName(KeyProblem):
    """It is blamed on the key that has the name as its value, if there is one."""

    def __init__(self, cause: str, mend: str, name: str) -> None:
        super().__init__(cause, mend)
        self.name = name


def _numbers(name: str, given: ArrayLike) -> Array:
    values = np.array(given)
    if values.dtype.kind not in "biuf" or not values.size or not np.isfinite(values).all():
        raise InputError(
            f"'{name}' cannot be {reprlib.repr(given)}", mend="Give one finite number, or an array of them."
        )
    return values.astype(float)
