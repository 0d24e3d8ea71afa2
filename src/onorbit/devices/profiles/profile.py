"""Profiles: each gives one model's devices names that hold wherever the model is, and adds exports of its own."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.devices.device import Device
from onorbit.devices.profiles.arguments import DEFAULT_TIMEOUT, finite_numbers
from onorbit.devices.profiles.catalogue import Catalogue, unused_name
from onorbit.devices.profiles.frame_devices import FrameDevice, LinkDevice, Sight
from onorbit.devices.profiles.frames import REFERENCE_FRAMES, WORLD_BODY, Anchor, flat_name
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.devices.profiles.model_devices import ModelDevice
from onorbit.model.description import SCOPE

Export = TypeVar("Export", bound=Device)

_MODEL_FRAME = "__model__"


class Profile:
    """Made by a scenario's `profiles`, or by `Simulation.add_profile`. `profile.x_dev` is `profile.device("x")`.

    An `InputError` from an export names the argument at fault as its `where.key`.
    """

    def __init__(
        self, catalogue: Catalogue, name: str, model: str, instance: str | None, prefix_device_with_name: bool
    ) -> None:
        self.name, self._catalogue, self._context = name, catalogue, catalogue.context
        self.model = re.sub("^model://", "", model).strip("/ ")  # as the profile calls it
        found = catalogue.find(instance or self.model, Location(key="instance" if instance else "model"))
        self.instance = found.scoped_name  # as the scene calls it
        self._own_names = found.own_names
        self._devices: dict[str, Device] = {}
        self._exports: list[Device] = []
        self.devices: Mapping[str, Device] = MappingProxyType(self._devices)
        for entry in catalogue.entries:
            if isinstance(entry.device, ModelDevice) and entry.scoped_name == self.instance:
                self._expose(flat_name(self.model), entry.device)
            elif entry.scoped_name.startswith(self.instance + SCOPE):
                local = entry.scoped_name.removeprefix(self.instance + SCOPE)
                self._expose(flat_name(self.model * prefix_device_with_name, local, entry.suffix), entry.device)

    def __repr__(self) -> str:
        return f"<Profile {self.name} of {self.instance}>"

    def __getattr__(self, attribute: str) -> Any:
        by_attribute = self._by_attribute() if attribute.endswith("_dev") else {}
        if attribute not in by_attribute:
            choices = f". {list_choices(attribute, by_attribute)}" if by_attribute else ""
            raise AttributeError(f"the profile has no '{attribute}'{choices}")
        vars(self)[attribute] = by_attribute[attribute]
        return by_attribute[attribute]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._by_attribute()]

    @property
    def exports(self) -> tuple[Device, ...]:
        return tuple(self._exports)

    def device(self, name: str) -> Device:
        if name not in self._devices:
            raise InputError(f"profile '{self.name}' has no device '{name}'", mend=list_choices(name, self._devices))
        return self._devices[name]

    def export_link(
        self,
        name: str,
        from_frame: str,
        to_frame: str = "world",
        *,
        relative_velocity: bool = False,
        rate: float | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Any:
        """Add and return a device for `from_frame` in `to_frame`, which counts as fixed without `relative_velocity`."""
        source, target = self._frame(from_frame, "from_frame"), self._frame(to_frame, "to_frame")
        sight, clock = Sight(source, target, relative_velocity, self._checked_rate(rate)), self._context.clock
        if source.body <= WORLD_BODY:
            return self._export(name, FrameDevice(self._full_name(name), clock, sight))
        device = LinkDevice(self._full_name(name), clock, sight, self._catalogue.wrenches)
        device.timeout = timeout
        return self._export(name, device)

    def export_joint(
        self,
        name: str,
        joint_names: Sequence[str],
        *,
        ignore_joint_names: bool = False,
        position_offsets: ArrayLike | None = None,
        rate: float | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> JointsDevice:
        """Add and return one device for these joints, in this order. It reports each position plus its offset."""
        names = self._joint_rows([joint_names] if isinstance(joint_names, str) else joint_names)
        try:
            given = [0.0] * len(names) if position_offsets is None else position_offsets
            offsets = finite_numbers(given, len(names), "the offsets")
        except InputError as problem:
            raise InputError(problem.cause, Location(key="position_offsets"), problem.mend) from None
        joints = JointSet(tuple(names), tuple(names.values()), offsets, ignore_joint_names, self._checked_rate(rate))
        device = JointsDevice(self._full_name(name), self._context, joints)
        device.timeout = timeout
        return self._export(name, device)

    def _by_attribute(self) -> dict[str, Device]:
        """Spaces and dashes become underscores, but a name that needs no such change comes first."""
        names = sorted(self._devices, key=str.isidentifier)
        return {re.sub(r"\W", "_", name) + "_dev": self._devices[name] for name in names}

    def _expose(self, name: str, device: Device) -> None:
        self._devices[unused_name(name, self._devices)] = device

    def _export(self, name: str, device: Export) -> Export:
        if name in self._devices:
            raise InputError(f"profile '{self.name}' has a device '{name}' already", mend="Give it another name.")
        self._context.add(device)
        self._devices[name] = device
        self._exports.append(device)
        return device

    def _full_name(self, name: str) -> str:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{name!r} is not a name for a device", mend="Give one such as camera2cog.")
        return flat_name(self.instance, name)

    def _checked_rate(self, rate: float | None) -> float | None:
        if rate is not None:
            self._context.clock.period(rate, Location(key="rate"))
        return rate

    def _scoped(self, name: str, known: Collection[str]) -> str | None:
        """Read a name from the profile's `model`, inside it, from the scene, or from another name of the model."""

        def below(own_name: str) -> list[str]:
            is_below = (name + SCOPE).startswith(own_name + SCOPE)
            return [self.instance + name.removeprefix(own_name)] if is_below else []

        candidates = [*below(self.model), self.instance + SCOPE + name, name]
        if name == self.model:  # a link may have its model's name
            candidates.insert(0, self.instance + SCOPE + name)
        candidates += [scoped for own_name in self._own_names for scoped in below(own_name)]
        return next((candidate for candidate in candidates if candidate in known), None)

    def _choices(self, wrong: str, known: Iterable[str]) -> str:
        prefix = self.instance + SCOPE
        own_first = sorted(known, key=lambda name: not name.startswith(prefix))
        written = (
            self.model + SCOPE + name.removeprefix(prefix) if name.startswith(prefix) else name for name in own_first
        )
        return list_choices(wrong, written)

    def _frame(self, name: str, key: str) -> Anchor:
        if name in REFERENCE_FRAMES:
            return REFERENCE_FRAMES[name]
        frames = self._catalogue.frames
        if name in (_MODEL_FRAME, self.model + SCOPE + _MODEL_FRAME):
            return frames[self.instance]
        wanted = str(name).removesuffix(SCOPE + _MODEL_FRAME)
        if scoped := self._scoped(wanted, frames):
            return frames[scoped]
        mend = self._choices(wanted, [*reversed(frames), *REFERENCE_FRAMES])
        raise InputError(f"'{self.instance}' has no link or frame '{name}'", Location(key=key), mend)

    def _joint_rows(self, joint_names: Iterable[str]) -> dict[int, str]:
        """Return each coordinate's name as it was written, by its row. A joint with several gives them all."""
        mechanism, where = self._context.mechanism, Location(key="joint_names")
        known = {one.name: range(row, row + 1) for row, one in enumerate(mechanism.coordinates)}
        known |= {name: joint.coordinates for name, joint in mechanism.joints.items()}
        names: dict[int, str] = {}
        for name in map(str, joint_names):
            if (scoped := self._scoped(name, known)) is None:
                raise InputError(f"'{self.instance}' has no moving joint '{name}'", where, self._choices(name, known))
            for row in known[scoped]:
                if cause := self._context.servos.why_not_drivable(row):
                    raise InputError(cause, where, "Leave it out; `sim.joint` and /joint_states report it.")
                if row in names:
                    raise InputError(f"joint '{name}' is listed twice", where, "List each joint once.")
                names[row] = name + mechanism.coordinates[row].name.removeprefix(scoped)
        if not names:
            raise InputError("there are no joints to export", where, "List at least one.")
        return names
