"""The topics that a model's plugins have in Gazebo, where no one device stands for the plugin."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from onorbit.base.notes import Notes
from onorbit.importers.gazebo.detachable_joint import detachable_joints
from onorbit.importers.gazebo.force import AppliedForce
from onorbit.importers.gazebo.plugins import ModelPlugin, from_plugins
from onorbit.importers.gazebo.propellers import command_topic
from onorbit.importers.gazebo.sensors import listed_joints
from onorbit.model.description import SCOPE
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.ros_names import frame_names, topic_parts
from onorbit.parts.topics import JOINT_STATE, NUMBER, Subscription, Topic, joint_constants, joint_fields
from onorbit.physics.samples import Samples

ORBIT_PLUGIN_QUANTITY = "orbit_plugin_wrench"
_GRADIENT, _GRADIENT_RATE = "gravity_gradient", 1.0  # Hz


def topics(context: DeviceContext) -> Iterator[Topic]:
    yield from _gravity_gradients(context)
    for craft in context.crafts:
        make = partial(_joint_states, context, craft)
        yield from from_plugins("joint_states", make, craft.placement.description, craft, Notes())


def subscriptions(context: DeviceContext) -> Iterator[Subscription]:
    """As in Gazebo, a topic that several plugins share commands them all."""
    takers: dict[tuple[str, str], list[Callable[[Any], None]]] = {}
    for force in (device for device in context.devices.values() if isinstance(device, AppliedForce)):
        takers.setdefault((force._plugin_topic, "geometry_msgs/msg/Wrench"), []).append(force._take_message)
    for joint in detachable_joints(context):
        for topic, act in ((joint._detach_topic, joint.release), (joint._attach_topic, joint.attach)):
            takers.setdefault((topic, "std_msgs/msg/Empty"), []).append(partial(_without_message, act))
    for craft in context.crafts:
        thrusters: Any = context.devices.get(craft.placement.scoped("thrusters"))
        for topic, name in from_plugins("propeller", _thruster, craft.placement.description, craft, Notes()):
            if thrusters and name in thrusters.names:
                takers.setdefault((topic, NUMBER), []).append(partial(_set_thrust, thrusters, name))
    remap = context.keys.ros.remap
    for (topic, kind), group in takers.items():
        if topic in remap or topic not in remap.values():  # a remap to its name has given its job to another input
            yield Subscription(topic, kind, partial(_hand_out, group))


def _gravity_gradients(context: DeviceContext) -> Iterator[Topic]:
    def values(link: int, samples: Samples) -> Mapping[str, ArrayLike]:
        wrench = samples.wrenches[_GRADIENT][:, link]
        return {"force": wrench[:, :3], "torque": wrench[:, 3:]}

    names = context.present.names
    models = {one.name for one in context.crafts if any(p.role == "orbit" for p in one.placement.description.plugins)}
    links = [link for link in names.links if link.partition(SCOPE)[0] in models and _GRADIENT in names.wrench_sources]
    for link, part in zip(links, topic_parts(frame_names(links)), strict=True):
        name, kind = f"/orbitRobotPlugin_rosnode/gravityGradient/{part}", "geometry_msgs/msg/Wrench"
        fields = partial(values, names.links.index(link))
        yield Topic(name, kind, ORBIT_PLUGIN_QUANTITY, fields, subjects=(link,), rate=_GRADIENT_RATE)


def _joint_states(context: DeviceContext, craft: Craft, plugin: ModelPlugin) -> Topic | None:
    scoped = {name: craft.placement.scoped(joint) for name, joint in listed_joints(plugin).items()}
    rows = {
        name: context.mechanism.joints[one].coordinates[0]
        for name, one in scoped.items()
        if one in context.mechanism.joints
    }
    if not rows:
        return None
    values, subjects = partial(joint_fields, list(rows.values())), tuple(scoped[name] for name in rows)
    topic, rate = plugin.topic("joint_states"), plugin.rate(100.0, "updateRate", "update_rate")
    return Topic(
        topic, JOINT_STATE, "namespaced_joint_states", values, joint_constants(list(rows)), subjects, rate or None
    )


def _thruster(plugin: ModelPlugin) -> tuple[str, str]:
    return command_topic(plugin), plugin.joint(plugin.text("joint_name")).name


def _set_thrust(thrusters: Any, name: str, message: Any) -> None:
    thrusters.set({name: message.data})


def _without_message(act: Callable[[], None], _message: Any) -> None:
    act()


def _hand_out(takers: Sequence[Callable[[Any], None]], message: Any) -> None:
    for take in takers:
        take(message)
