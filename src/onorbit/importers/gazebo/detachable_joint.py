"""Gazebo's DetachableJoint: a rigid latch that starts closed, and closes again wherever its child then is."""

import math
from collections.abc import Iterator, Mapping

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.importers.gazebo.plugins import ModelPlugin, from_plugins
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import Anchor, scene_frames
from onorbit.parts.gazebo_plugin import valid_topic
from onorbit.parts.grippers.gripper import Gripper
from onorbit.parts.grippers.keys import GripperKeys
from onorbit.parts.grippers.latch import Latch
from onorbit.parts.grippers.setup import make_latch, share_welds
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.names import flat_name, unused_name
from onorbit.physics.clock import Clock

_ANYWHERE = GripperKeys(frame="", distance=1e12, angle=math.tau, speed=1e12, angular_speed=1e12)
_NOTABLE_SPEED = 1e-3  # m/s or rad/s


class DetachableJoint(Gripper):
    def __init__(
        self, name: str, clock: Clock, latch: Latch, frames: Mapping[str, Anchor], child: str, plugin: ModelPlugin
    ) -> None:
        super().__init__(name, clock, _ANYWHERE, latch, frames)
        self._child, self._where, usual = child, plugin.where, f"/model/{plugin.model_name}/detachable_joint"
        self._detach_topic = valid_topic(plugin.text("detach_topic", "topic") or f"{usual}/detach")
        self._attach_topic = valid_topic(plugin.text("attach_topic") or f"{usual}/attach")
        self._arm(child)

    def attach(self) -> None:
        """Hold its child again, where that is now."""
        self.capture(self._child)

    def _find_target(self, target: str, where: Location = NOWHERE) -> Anchor:
        """Its child may be a loose link of its own model."""
        return self._frames[target] if target == self._child else super()._find_target(target, where)


def weld_count(craft: Craft) -> int:
    return sum(plugin.role == "detachable_joint" for plugin in craft.placement.description.plugins)


def add_detachable_joints(context: DeviceContext) -> None:
    if not any(map(weld_count, context.crafts)):
        return
    links, frames, welds = context.mechanism.links, scene_frames(context.mechanism), share_welds(context.engine)
    spares = list(context.mechanism.spare_welds)  # grippers take theirs from the start

    for craft in context.crafts:

        def add(plugin: ModelPlugin, craft: Craft = craft) -> None:
            parent = frames[craft.placement.scoped(plugin.link(plugin.required("parent_link")).name)]
            model, link = plugin.required("child_model"), plugin.required("child_link")
            name = link if model == "__model__" else f"{model}{SCOPE}{link}"
            inner = craft.placement.scoped(plugin.scoped(name))
            if (child := next((one for one in (inner, name) if one in links), None)) is None:
                raise InputError(f"there is no link '{name}'", plugin.where, list_choices(name, links))
            if welds.rigid_group[links[child].body] == welds.rigid_group[parent.body]:
                raise InputError(f"'{child}' is fixed to '{parent.name}' already", plugin.where)
            stem = flat_name(craft.name, "")
            own = unused_name(f"{stem}_detachable_joint", context.devices).removeprefix(f"{stem}_")
            latch = make_latch(_ANYWHERE, parent, welds, [spares.pop()])
            context.add(DetachableJoint(craft.placement.scoped(own), context.clock, latch, frames, child, plugin))

        from_plugins("detachable_joint", add, craft.placement.description, craft, context.notes)


def warn_of_jolts(context: DeviceContext) -> None:
    for joint in detachable_joints(context):
        if max((state := joint.read()).speed, state.angular_speed) > _NOTABLE_SPEED:
            text = f"'{joint.name}' holds '{joint.target}', which starts at another velocity, so the two share a jolt"
            context.notes.add("warning", text, joint._where)


def detachable_joints(context: DeviceContext) -> Iterator[DetachableJoint]:
    return (device for device in context.devices.values() if isinstance(device, DetachableJoint))
