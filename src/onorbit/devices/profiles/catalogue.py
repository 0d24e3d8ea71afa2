"""The devices that every model has, with or without a profile, and the models that a profile can use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.devices.profiles.applied_wrenches import AppliedWrenches
from onorbit.devices.profiles.frame_devices import FrameDevice, LinkDevice, Sight
from onorbit.devices.profiles.joint_device import JointsDevice, JointSet
from onorbit.devices.profiles.model_devices import ModelDevice, RootModelDevice
from onorbit.model.description import SCOPE, Plugin
from onorbit.parts.device import Device
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor, scene_frames
from onorbit.parts.kind import DeviceContext
from onorbit.parts.names import flat_name, unused_name
from onorbit.physics.placement import Placement


@dataclass(frozen=True)
class Entry:
    """A device, with what a profile makes its own name for it from."""

    device: Device
    scoped_name: str
    suffix: str  # "link", "sensor", "plugin" or nothing


@dataclass(frozen=True)
class Instance:
    """A model or submodel in the scene."""

    scoped_name: str
    own_names: tuple[str, ...]  # its name in its parent, and the one in its file
    source: Path | None


class Catalogue:
    """Make it after the sensors and actuators, whose devices it lists with its own."""

    def __init__(self, context: DeviceContext) -> None:
        self.context, self.wrenches = context, AppliedWrenches(context.engine)
        self.entries = list(_earlier_entries(context))
        self.additions: list[tuple[str, str, dict[str, Any]]] = []  # each call that made a profile or an export
        self.instances: dict[str, Instance] = {}
        for placement in context.mechanism.placements:
            self._add_models(placement)
        for name, link in context.mechanism.links.items():
            sight = Sight(Anchor(name, link.body))
            self._add(name, "link", partial(LinkDevice, clock=context.clock, sight=sight, wrenches=self.wrenches))
        for placement in context.mechanism.placements:
            for plugin in {(one.scope, one.name): one for one in placement.description.plugins if one.role}.values():
                self._add_plugin(placement, plugin)

    @cached_property
    def frames(self) -> dict[str, Anchor]:
        return scene_frames(self.context.mechanism)

    def find(self, name: str, where: Location = NOWHERE) -> Instance:
        """Return the one model that has this scoped name, or else this name of its own, or else this folder or file."""
        if name in self.instances:
            return self.instances[name]
        everything = self.instances.values()
        found = [one for one in everything if name in one.own_names]
        found = found or [one for one in everything if one.source and name in (one.source.parent.name, one.source.stem)]
        if not found:
            raise InputError(f"there is no model or submodel '{name}'", where, list_choices(name, self.instances))
        if len(found) > 1:
            mend = f"Say which with `instance`. {list_choices('', [one.scoped_name for one in found])}"
            raise InputError(f"'{name}' is in the scene {len(found)} times", where, mend)
        return found[0]

    def _add_models(self, placement: Placement) -> None:
        model, context = placement.description, self.context
        source = Path(model.where.file) if model.where.file else None
        self.instances[placement.name] = Instance(placement.name, (placement.name, model.name), source)
        kind = ModelDevice if placement.mount else RootModelDevice
        self._add(placement.name, "", partial(kind, context=context, canonical_link=placement.root_link))
        for submodel in model.submodels:
            if submodel.canonical_link:
                name, link = placement.scoped(submodel.name), placement.scoped(submodel.canonical_link)
                self.instances[name] = Instance(name, (name.rpartition(SCOPE)[2],), submodel.source)
                self._add(name, "", partial(ModelDevice, context=context, canonical_link=link))

    def _add_plugin(self, placement: Placement, plugin: Plugin) -> None:
        context, scope = self.context, placement.scoped(plugin.scope + SCOPE if plugin.scope else "")
        name = scope + (plugin.name or str(plugin.role))
        if plugin.role == "orbit":
            sight = Sight(REFERENCE_FRAMES["lvlh"], REFERENCE_FRAMES["eci"])
            self._add(name, "plugin", partial(FrameDevice, clock=context.clock, sight=sight))
        elif plugin.role == "thruster":  # they all fire through the one device of the model's thrusters
            wanted = (placement.scoped("thrusters"), "")
            self.entries += [
                Entry(one.device, name, "plugin") for one in self.entries if (one.scoped_name, one.suffix) == wanted
            ]
        elif plugin.role == "ros_control":
            declared = (placement.scoped(one.joint) for one in placement.description.interfaces if one.commands)
            joints = [
                context.mechanism.joints.get(joint) for joint in dict.fromkeys(declared) if joint.startswith(scope)
            ]
            rows = [row for joint in joints if joint for row in joint.coordinates]
            if rows := [row for row in rows if not context.servos.why_not_drivable(row)]:
                names = tuple(context.mechanism.coordinates[row].name.removeprefix(scope) for row in rows)
                driven = JointSet(tuple(rows), names, (0.0,) * len(rows))
                self._add(name, "plugin", partial(JointsDevice, context=context, joints=driven))

    def _add(self, scoped_name: str, suffix: str, make: Callable[[str], Device]) -> None:
        """`a::b` and `a_b` make one name, which must not keep a model from loading."""
        wanted = flat_name(scoped_name, suffix)
        name = unused_name(wanted, self.context.devices)
        if name != wanted:
            self.context.notes.add("info", f"the device of '{scoped_name}' is '{name}', since '{wanted}' is taken")
        device = make(name)
        self.context.add(device)
        self.entries.append(Entry(device, scoped_name, suffix))


def _earlier_entries(context: DeviceContext) -> Iterator[Entry]:
    """Tell which model each sensor, actuator and gripper is a part of."""
    for name, device in context.devices.items():
        if scoped := device._scoped_name:
            stem = flat_name(scoped) + "_"
            yield Entry(device, scoped, name.removeprefix(stem) if name.startswith(stem) else "")
        elif SCOPE in name:
            yield Entry(device, name, "")
