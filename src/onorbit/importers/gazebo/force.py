"""gazebo_ros's force plugin: a wrench at a link's centre of mass, which holds until the next."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import ArrayLike

from onorbit.base.block import Discrete, Floats
from onorbit.base.errors import InputError, list_choices
from onorbit.base.kernel import Callback
from onorbit.base.pose import Vector, as_vector
from onorbit.base.stateful import saved
from onorbit.base.vec import cross, load, store, times
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight, xyz
from onorbit.importers.gazebo.plugins import ModelPlugin
from onorbit.model.description import Link, Model
from onorbit.parts.commands import Cautions, Command
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.names import flat_name, unused_name
from onorbit.parts.topics import RosNames, Subscription
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import STAGE, Scene

_FRAMES = ("world", "link")
_KEPT_JOINTS = "gazebo[{}]/@reference".format(
    " or ".join(
        f"normalize-space({tag})='{word}'"
        for tag in ("preserveFixedJoint", "disableFixedJointLumping")
        for word in ("true", "1", "yes")
    )
)


class _Push(Load):
    force: Discrete[Floats]
    torque: Discrete[Floats]
    body: int
    point: Floats  # in the link's frame
    turns_with_link: bool

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _push)]


@Callback
def _push(scene: Scene, push: _Push) -> None:
    bodies, force, torque = scene.bodies, load(push.force, 0), load(push.torque, 0)
    rotation = bodies.rotation[push.body]
    if push.turns_with_link:
        force, torque = times(rotation, force), times(rotation, torque)
    point = load(bodies.position[push.body], 0) + times(rotation, load(push.point, 0))
    store(push.wrenches[push.body], 0, force)
    store(push.wrenches[push.body], 3, torque + cross(point - load(bodies.center[push.body], 0), force))


class AppliedForce(FrameDevice):
    """It reads as its link does."""

    _saved = saved(push="_push")

    def __init__(self, craft: Craft, context: DeviceContext, plugin: ModelPlugin) -> None:
        link = plugin.link(plugin.required("bodyName", "link_name"))
        frame = (plugin.text("force_frame") if plugin.is_ros2 else "") or "world"
        if frame not in _FRAMES:
            raise InputError(f"unknown <force_frame> '{frame}'", plugin.where, list_choices(frame, _FRAMES))
        self._plugin_topic = plugin.topic("gazebo_ros_force" if plugin.is_ros2 else plugin.required("topicName"))
        scoped, point = craft.placement.scoped(link.name), _center(craft.placement.description, link)
        name = unused_name(flat_name(scoped, "force"), context.devices)
        super().__init__(name, context.clock, Sight(Anchor(scoped, context.mechanism.links[scoped].body)))
        self._push = _Push(
            force=np.zeros(3),
            torque=np.zeros(3),
            body=context.mechanism.section_at(scoped, point).body,
            point=np.array(point),
            turns_with_link=frame == "link",
        )
        self.commands = {
            key: Command(
                key,
                unit,
                "xyz",
                [(-np.inf, np.inf)] * 3,
                engine=context.engine,
                cautions=Cautions(name, context.notes),
                table=getattr(self._push, key),
                rows=range(3),
                claims=[f"the {axis} {key} of '{name}'" for axis in "xyz"],
                title=key,
            )
            for key, unit in (("force", "N"), ("torque", "N·m"))
        }
        context.engine.attach(self._push)

    def set_wrench(self, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)) -> None:
        self.update(force=force, torque=torque)

    def _take_message(self, message: Any) -> None:
        self.set_wrench(xyz(message.force), xyz(message.torque))

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(f"{ros.prefix}/wrench", "geometry_msgs/msg/Wrench", self._take_message)


def _center(model: Model, link: Link) -> Vector:
    """In the link's frame. Gazebo merges what hangs on a URDF's fixed joints into the link, and so into its centre."""
    merged = {link.name}
    if model.urdf:
        robot = etree.fromstring(model.urdf, etree.XMLParser(huge_tree=True, resolve_entities=False))
        lumps = set(robot.xpath("joint[@type='fixed']/@name")) - set(robot.xpath(_KEPT_JOINTS))
        joints = [joint for joint in model.joints if joint.name in lumps]
        while more := {joint.child or "" for joint in joints if joint.parent in merged} - merged:
            merged |= more
    parts = [one for one in model.links if one.name in merged and one.inertial.mass]
    if not parts:
        return link.inertial.center
    centers = [(link.pose.inverse() @ one.pose).transform(one.inertial.center) for one in parts]
    return as_vector(np.average(centers, axis=0, weights=[one.inertial.mass for one in parts]))
