"""The topics through which a real controller manager drives the joints, as topic_based_ros2_control names them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import absolute_name, is_ros_name, short_names
from onorbit.parts.servos.hardware import HardwareComponent, hardware_components
from onorbit.parts.servos.joint_controllers import MAX_COMMAND
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.parts.topics import JOINT_STATE, Subscription, Topic, joint_constants, joint_fields
from onorbit.ros.trajectory_messages import rows_by_name


def hardware_states(context: DeviceContext) -> Iterator[Topic]:
    scoped = context.present.names.joints
    for name, components in _by_topic(context, "joint_states_topic", "/robot_joint_states").items():
        rows = [row for each in components for row in each.rows.values()]
        subjects = tuple(scoped[row] for row in rows)
        constants = joint_constants(short_names(subjects))
        values = partial(joint_fields, rows)
        yield Topic(name, JOINT_STATE, "hardware_states", values, constants, subjects, recorded_by_default=False)


def hardware_inputs(context: DeviceContext) -> Iterator[Subscription]:
    scoped = context.present.names.joints
    for name, components in _by_topic(context, "joint_commands_topic", "/robot_joint_commands").items():
        interfaces = {row: each.commands[joint] for each in components for joint, row in each.rows.items()}
        row_of = rows_by_name(context, interfaces)
        if len({scoped[row].partition(SCOPE)[2] for row in interfaces}) < len(interfaces):  # two models share a name
            row_of = {key: row for key, row in row_of.items() if key != scoped[row].partition(SCOPE)[2]}
            row_of |= dict(zip(short_names([scoped[row] for row in interfaces]), interfaces, strict=True))
        yield Subscription(name, JOINT_STATE, partial(_command, context, row_of, interfaces))


def _by_topic(context: DeviceContext, parameter: str, default: str) -> dict[str, list[HardwareComponent]]:
    found: dict[str, list[HardwareComponent]] = {}
    for component in hardware_components(context):
        name = dict(component.block.parameters).get(parameter) or default
        found.setdefault(absolute_name(name) if is_ros_name(name) else default, []).append(component)
    return found


def _command(
    context: DeviceContext, row_of: Mapping[str, int], interfaces: Mapping[int, Sequence[str]], message: Any
) -> None:
    """A joint follows the first of position, velocity and effort that it is given. The others are fed forward."""
    for name in message.name:
        if name not in row_of:
            raise InputError(f"the hardware has no joint '{name[:80]}'", mend=list_choices(name[:80], row_of))
    wanted: dict[int, dict[Mode, float]] = {row_of[name]: {} for name in message.name}
    if not wanted or len(wanted) < len(message.name):
        raise InputError("the command names no joint, or one twice", mend="Name each once.")
    for mode in MODES:
        values = getattr(message, mode).tolist()
        # Upstream leaves out the joints that lack an interface, and does not fill their places.
        rows = list(wanted) if len(values) == len(wanted) else [row for row in wanted if mode in interfaces[row]]
        if values and len(values) != len(rows):
            raise InputError(f"{len(values)} values of {mode} cannot command {len(rows)} joints", mend="Give one each.")
        if any(abs(value) > MAX_COMMAND for value in values):
            raise InputError(f"a value is infinite or beyond {MAX_COMMAND:g}", mend="Give finite values in SI units.")
        for row, value in zip(rows, values, strict=False):
            if not math.isnan(value):  # which ros2_control keeps in an interface that nothing commands
                wanted[row][mode] = value
    servos = context.servos
    with servos.commanding():
        for row, given in wanted.items():
            if given and not servos.why_not_drivable(row):
                position = servos.nearest_position(row, given["position"]) if "position" in given else 0.0
                servos.command(row, next(iter(given)), position, given.get("velocity", 0.0), given.get("effort", 0.0))
