"""A model's joints as ros2_control's hardware components."""

from collections.abc import Mapping
from dataclasses import dataclass

from onorbit.model.description import Hardware
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.servos.rows import ServoRows
from onorbit.parts.servos.servos import MODES

_BY_TOPICS = ("topic_based_ros2_control/TopicBasedSystem", "joint_state_topic_hardware_interface/JointStateTopicSystem")


@dataclass(frozen=True)
class HardwareComponent:
    """The mappings are by joint, in the order of the model's file."""

    model: str
    block: Hardware
    rows: Mapping[str, int]  # of the servos
    commands: Mapping[str, tuple[str, ...]]
    states: Mapping[str, tuple[str, ...]]
    is_external: bool  # a controller manager in another process drives it, through topics


def command_interfaces(craft: Craft) -> dict[str, tuple[str, ...]]:
    return {each.joint: each.commands for each in craft.placement.description.interfaces}


def has_external_manager(craft: Craft, context: DeviceContext) -> bool:
    plugins = {each.hardware.plugin for each in craft.placement.description.interfaces if each.hardware}
    by_plugin = bool(plugins.intersection(_BY_TOPICS)) and not isinstance(craft.keys.servos, str)
    return by_plugin or context.keys.ros.controller_manager == "external"


def hardware_components(context: DeviceContext) -> list[HardwareComponent]:
    """A model with no ros2_control block is one component, with every interface."""
    found, by_model = [], ServoRows(context).by_model
    for craft in context.crafts:
        rows, is_external = by_model[craft.name], has_external_manager(craft, context)
        listed = [each for each in craft.placement.description.interfaces if each.hardware and each.joint in rows]
        for block in dict.fromkeys(each.hardware for each in listed if each.hardware):
            own = [each for each in listed if each.hardware == block]
            commands, states = {each.joint: each.commands for each in own}, {each.joint: each.states for each in own}
            own_rows = {joint: rows[joint] for joint in commands}
            found.append(HardwareComponent(craft.name, block, own_rows, commands, states, is_external))
        drivable = {joint: row for joint, row in rows.items() if not context.servos.why_not_drivable(row)}
        if drivable and not listed:
            every = dict.fromkeys(drivable, tuple[str, ...](MODES))
            block = Hardware(craft.name, "system", "onorbit")
            found.append(HardwareComponent(craft.name, block, drivable, every, every, is_external))
    return found
