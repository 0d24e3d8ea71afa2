"""The one topic table, which recordings and transports share. It has the scene's own, and all that devices declare."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from onorbit.base.errors import InputError
from onorbit.parts.device import Device
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import frame_names, short_names, topic_parts, unique
from onorbit.parts.topics import RosNames, Subscription, Topic
from onorbit.ros.topics import contact_topics, controller_topics, plugin_topics, stonefish_topics
from onorbit.ros.topics.body_topics import gazebo_topics, joint_topics, model_topics, wrench_topics
from onorbit.ros.topics.hardware_topics import hardware_inputs, hardware_states
from onorbit.ros.topics.orbit_topics import orbit_topics
from onorbit.ros.topics.place_topics import place_topics
from onorbit.ros.topics.transform_topics import transform_topics
from onorbit.simulation import Simulation

Row = TypeVar("Row", Topic, Subscription)


def topic_table(sim: Simulation) -> dict[str, Topic]:
    """Return every topic that the simulation offers, by name."""
    context, scenario, names = sim._parts, sim._scenario, sim.names
    descriptions = {each.name: each.description for each in context.mechanism.placements}
    table = _by_name(
        context,
        (
            *joint_topics(names),
            *transform_topics(names, descriptions, context.devices.values(), stonefish_topics.fixed_frames(context)),
            *gazebo_topics(names, descriptions),
            *orbit_topics(scenario.orbit),
            *model_topics(names),
            *place_topics(names, context, scenario.duration or 0.0),
            *wrench_topics(names),
            *controller_topics.topics(context, scenario),
            *(topic for device, ros in _named_devices(context) for topic in device._topics(ros)),
            *stonefish_topics.topics(context),
        ),
    )
    table = _with_free_names(context, table, (*contact_topics.topics(context), *hardware_states(context)))
    aliases = [replace(row, name=alias) for row in table.values() for alias in row.aliases]
    for row in (*aliases, *plugin_topics.topics(context)):
        _offer(context, table, row)
    return table


def subscription_table(sim: Simulation) -> dict[str, Subscription]:
    """Return every input that the simulation takes, by name."""
    context = sim._parts
    of_devices = (row for device, ros in _named_devices(context) for row in device._subscriptions(ros))
    table = _by_name(
        context,
        (
            *controller_topics.subscriptions(context),
            *of_devices,
            *plugin_topics.subscriptions(context),
            *stonefish_topics.subscriptions(context),
        ),
    )
    return _with_free_names(context, table, hardware_inputs(context))


def _with_free_names(context: DeviceContext, table: dict[str, Row], rows: Iterable[Row]) -> dict[str, Row]:
    """These give way, as to a user's own contact sensor that has taken the name."""
    return table | {name: row for name, row in _by_name(context, rows).items() if name not in table}


def _named_devices(context: DeviceContext) -> Iterator[tuple[Device, RosNames]]:
    names, namespaces = context.present.names, dict[str, dict[Device, str]]()
    for device in context.devices.values():
        if device._ros_name:
            namespaces.setdefault(device._ros_name[0], {})[device] = device._ros_name[1]
    prefixes = {
        device: f"{namespace}/{part}"
        for namespace, wanted in namespaces.items()
        for device, part in zip(wanted, topic_parts(list(wanted.values())), strict=True)
    }
    frames = dict(zip(names.links, frame_names(names.links), strict=True))
    joints = dict(zip(names.joints, short_names(names.joints), strict=True))
    return ((device, RosNames(prefixes.get(device, ""), frames, joints)) for device in context.devices.values())


def _offer(context: DeviceContext, table: dict[str, Topic], row: Topic) -> None:
    """A plugin's name repeats what another topic holds, so it gives way to any other use of that name."""
    name = context.keys.ros.remap.get(row.name, row.name)
    holder = table.setdefault(name, replace(row, name=name, recorded_by_default=False))
    if holder.type != row.type or not set(row.subjects) <= set(holder.subjects):
        context.notes.warn_once(
            f"a plugin asks for the topic {name}, which is taken. Give it another in the model's file"
        )


def _by_name(context: DeviceContext, rows: Iterable[Row]) -> dict[str, Row]:
    """A model's file may ask for a name that is taken, such as /joint_states, and must still run unchanged."""
    rows, remap, table = list(rows), context.keys.ros.remap, dict[str, Row]()
    wanted = [row.name for row in rows]
    for given, name in zip(rows, unique(wanted, wanted), strict=True):
        if name != given.name and name not in remap:
            text = f"two things ask for the topic {given.name}, so the later has {name}. `ros.remap` can rename either"
            context.notes.warn_once(text)
        row = replace(given, name=remap.get(name, name))
        if table.setdefault(row.name, row) is not row:
            raise InputError(f"two things use the topic {row.name}", mend="Change `ros.remap`.")
    return table
