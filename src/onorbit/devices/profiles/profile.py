"""Profiles: each gives one model's devices names that hold wherever the model is, and adds exports of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.stateful import Stateful, saved
from onorbit.devices.profiles.catalogue import Catalogue
from onorbit.devices.profiles.frame_devices import (
    Axes,
    FrameDevice,
    LinkDevice,
    ProfileDevice,
    Sight,
    WrenchPoint,
    one_of,
)
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.devices.profiles.model_devices import ModelDevice
from onorbit.devices.profiles.scope import ProfileScope
from onorbit.model.description import SCOPE
from onorbit.parts.arguments import DEFAULT_TIMEOUT, names_of, vector_of
from onorbit.parts.device import Device
from onorbit.parts.frames.anchors import WORLD_BODY
from onorbit.parts.names import flat_name, unused_name

Export = TypeVar("Export", bound=ProfileDevice)


class Profile(Stateful):
    """Made by a scenario's `profiles`, or by `Simulation.add_profile`. `profile.x_dev` is `profile.device("x")`.

    An `InputError` from an export names the argument at fault as its `where.key`.
    """

    _saved = saved(devices="_devices")

    def __init__(
        self, catalogue: Catalogue, name: str, model: str, instance: str | None, prefix_device_with_name: bool
    ) -> None:
        self.name, self._catalogue, self._context = name, catalogue, catalogue.context
        self.model = model.removeprefix("model://").strip("/ ")  # as the profile calls it
        found = catalogue.find(instance or self.model, Location(key="instance" if instance else "model"))
        self.instance = found.scoped_name  # as the scene calls it
        self._scope = ProfileScope(catalogue, self.model, found)
        self._devices: dict[str, Device] = {}
        self.devices: Mapping[str, Device] = MappingProxyType(self._devices)
        for entry in catalogue.entries:
            if isinstance(entry.device, ModelDevice) and entry.scoped_name == self.instance:
                self._expose(flat_name(self.model), entry.device)
            elif entry.scoped_name.startswith(self.instance + SCOPE):
                local = entry.scoped_name.removeprefix(self.instance + SCOPE)
                prefix = self.model if prefix_device_with_name else ""
                self._expose(flat_name(prefix, local, entry.suffix), entry.device)

    def __repr__(self) -> str:
        return f"<Profile {self.name} of {self.instance}>"

    def __getattr__(self, attribute: str) -> Any:
        if attribute.endswith("_dev") and (name := attribute.removesuffix("_dev")) in self._devices:
            return self._devices[name]
        by_attribute = self._by_attribute() if attribute.endswith("_dev") else {}
        if attribute not in by_attribute:
            choices = f". {list_choices(attribute, by_attribute)}" if by_attribute else ""
            raise AttributeError(f"the profile has no '{attribute}'{choices}")
        return by_attribute[attribute]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._by_attribute()]

    def device(self, name: str) -> Device:
        if name not in self._devices:
            mend = list_choices(str(name), self._devices)
            raise InputError(f"profile '{self.name}' has no device '{name}'", mend=mend)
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
        axes: Axes = "to_frame",
        wrench_at: WrenchPoint = "origin",
    ) -> Any:
        """Add and return a device for `from_frame` in `to_frame`, which counts as fixed without `relative_velocity`."""
        source, target = self._scope.frame(str(from_frame), "from_frame"), self._scope.frame(str(to_frame), "to_frame")
        sight = Sight(source, target, bool(relative_velocity), self._checked_rate(rate), one_of(Axes, axes, "axes"))
        clock, wrench_at = self._context.clock, one_of(WrenchPoint, wrench_at, "wrench_at")
        call = {"from_frame": str(from_frame), "to_frame": str(to_frame), "relative_velocity": sight.is_relative}
        call |= {"axes": axes, "wrench_at": wrench_at}
        if source.body <= WORLD_BODY:
            return self._export(name, FrameDevice(self._full_name(name), clock, sight), "export_link", call)
        device = LinkDevice(self._full_name(name), clock, sight, self._catalogue.wrenches, wrench_at)
        device.timeout = timeout
        return self._export(name, device, "export_link", call)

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
        names = self._scope.joint_rows(written := names_of(joint_names))
        given = [0.0] * len(names) if position_offsets is None else position_offsets
        offsets = vector_of(len(names), given, "the offsets", Location(key="position_offsets"))
        joints = JointSet(tuple(names), tuple(names.values()), offsets, ignore_joint_names, self._checked_rate(rate))
        device = JointsDevice(self._full_name(name), self._context, joints)
        device.timeout = timeout
        call = {"joint_names": written, "ignore_joint_names": bool(ignore_joint_names), "position_offsets": offsets}
        return self._export(name, device, "export_joint", call)

    def _by_attribute(self) -> dict[str, Device]:
        """Spaces and dashes become underscores, but a name that needs no such change comes first."""
        names = sorted(self._devices, key=str.isidentifier)
        return {re.sub(r"\W", "_", name) + "_dev": self._devices[name] for name in names}

    def _expose(self, name: str, device: Device) -> None:
        self._devices[unused_name(name, self._devices)] = device

    def _export(self, name: str, device: Export, method: str, arguments: dict[str, Any]) -> Export:
        if name in self._devices:
            raise InputError(f"profile '{self.name}' has a device '{name}' already", mend="Give it another name.")
        self._context.add(device)
        self._devices[name] = device
        device._is_exported = True
        [output] = device.outputs.values()
        self._catalogue.additions.append((self.name, method, {"name": name, "rate": output.rate, **arguments}))
        return device

    def _full_name(self, name: str) -> str:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{name!r} is not a name for a device", mend="Give one such as camera2cog.")
        return flat_name(self.instance, name)

    def _checked_rate(self, rate: float | None) -> float | None:
        if rate is not None:
            self._context.clock.period(rate, Location(key="rate"))
        return rate
