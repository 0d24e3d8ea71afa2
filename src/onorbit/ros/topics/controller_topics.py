"""The topics of ros_control's controllers, and those that a launch file puts under a namespace."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import is_ros_name, short_names, topic_parts
from onorbit.parts.servos.joint_controllers import JointController, JointControllers
from onorbit.parts.servos.servo_probe import ServoSamples, servo_output
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.parts.topics import JOINT_STATE, Subscription, Topic, joint_constants, joint_fields
from onorbit.ros.robot_description import description_topics
from onorbit.ros.topics.orbit_topics import orbit_topics
from onorbit.ros.trajectory_messages import named_rows, timed_points
from onorbit.scenario.orbits.reader import OrbitSetup
from onorbit.scenario.scenario import Scenario


def topics(context: DeviceContext, scenario: Scenario) -> Iterable[Topic]:
    """None is recorded unless it is asked for, since they repeat what other topics hold."""
    rows = (
        *_state_topics(context),
        *description_topics(context, scenario.resources),
        *_namespaced_topics(context, scenario.orbit),
    )
    remap = context.keys.ros.remap
    taken = set(remap.values()) - set(remap)  # a remap to such a name does the same job
    return [replace(row, recorded_by_default=False) for row in rows if row.name not in taken]


def subscriptions(context: DeviceContext) -> Iterable[Subscription]:
    """Each has the name that ROS 1 gives it, and the one that ROS 2 does."""
    controls: JointControllers = context.kept[JointControllers]
    shown = short_names(context.present.names.joints)

    def follow(rows: tuple[int, ...], row_of: Mapping[str, int], message: Any) -> None:
        if len(message.points):
            controls.follow(named_rows(message, row_of), timed_points(message, context.clock.time))
        else:
            controls.stop(rows)

    def command(rows: tuple[int, ...], mode: Mode, message: Any) -> None:
        controls.command(rows, mode, np.ravel(message.data).tolist())

    for controller in _controllers(context):
        rows = controller.rows
        if controller.type == "trajectory":
            row_of = {name: row for row in rows for name in (_local(context, row), shown[row], _scoped(context, row))}
            for leaf in ("command", "joint_trajectory"):
                name = f"{controller.name}/{leaf}"
                yield Subscription(name, "trajectory_msgs/msg/JointTrajectory", partial(follow, rows, row_of))
        else:
            apply = partial(command, rows, controller.type)
            kind = "Float64" if controller.is_single else "Float64MultiArray"
            yield Subscription(f"{controller.name}/command", f"std_msgs/msg/{kind}", apply)
            if not controller.is_single:
                yield Subscription(f"{controller.name}/commands", f"std_msgs/msg/{kind}", apply)


def _controllers(context: DeviceContext) -> list[JointController]:
    """Return those that are declared, and a standard set for each model that has none."""
    controls: JointControllers = context.kept[JointControllers]
    joints, found = context.present.names.joints, list(controls.declared)
    controlled = {joints[controller.rows[0]].partition(SCOPE)[0] for controller in found}
    joint_parts = topic_parts(short_names(joints))
    for model, part in zip(context.present.names.models, topic_parts(context.present.names.models), strict=True):
        rows = tuple(row for row in _rows_of(context, model) if not context.servos.why_not_drivable(row))
        if rows and model not in controlled:
            found += [JointController(f"/{part}/{mode}_controller", mode, rows) for mode in MODES]
            found.append(JointController(f"/{part}/trajectory_controller", "trajectory", rows))
            for row in rows:
                if mode := controls.first_modes.get(row):
                    found.append(JointController(f"/{joint_parts[row]}_{mode}_controller", mode, (row,), True))
    by_name: dict[str, JointController] = {}
    for controller in found:
        name = controller.name if is_ros_name(controller.name) else "/" + topic_parts([controller.name[1:]])[0]
        by_name.setdefault(name, replace(controller, name=name))
    return list(by_name.values())


def _state_topics(context: DeviceContext) -> Iterator[Topic]:
    for controller in _controllers(context):
        name, source = f"{controller.name}/state", servo_output(context, controller.rows)
        subjects = tuple(_scoped(context, row) for row in controller.rows)
        if controller.type == "trajectory":
            point = {"positions": [0.0] * len(subjects), "velocities": [0.0] * len(subjects)}
            names = [_local(context, row) for row in controller.rows]
            constants = {"joint_names": names, "desired": point, "actual": point, "error": point}
            kind = "control_msgs/msg/JointTrajectoryControllerState"
            yield Topic(name, kind, "trajectory_state", _trajectory_state, constants, subjects, source=source)
        elif controller.is_single and controller.type != "effort":
            values, kind = partial(_joint_state, controller.type), "control_msgs/msg/JointControllerState"
            fixed = {"time_step": context.step, "antiwindup": True}
            yield Topic(name, kind, "servo_state", values, fixed, subjects, source=source)


def _trajectory_state(samples: ServoSamples) -> Mapping[str, ArrayLike]:
    return {
        "desired.positions": samples.wanted_position,
        "desired.velocities": samples.wanted_velocity,
        "actual.positions": samples.position,
        "actual.velocities": samples.velocity,
        "error.positions": samples.wanted_position - samples.position,
        "error.velocities": samples.wanted_velocity - samples.velocity,
    }


def _joint_state(mode: str, samples: ServoSamples) -> Mapping[str, ArrayLike]:
    wanted, actual = getattr(samples, f"wanted_{mode}"), getattr(samples, mode)
    fields = {"set_point": wanted, "process_value": actual, "error": wanted - actual, "command": samples.effort}
    fields |= {gain: getattr(samples, gain) for gain in ("p", "i", "d", "i_clamp")}
    if mode == "position":
        fields["process_value_dot"] = samples.velocity
    return {field: values[:, 0] for field, values in fields.items()}


def _namespaced_topics(context: DeviceContext, orbit: OrbitSetup) -> Iterator[Topic]:
    section, by_namespace = context.keys.ros, dict[str, list[int]]()
    if section.orbit_namespace not in (None, "/"):
        for topic in orbit_topics(orbit):
            yield replace(topic, name=f"{section.orbit_namespace}{topic.name}", quantity=f"namespaced_{topic.quantity}")
    for model, namespace in section.namespaces.items():
        by_namespace.setdefault(namespace, []).extend(_rows_of(context, model))
    for namespace, rows in by_namespace.items():
        if rows and namespace != "/":
            subjects = tuple(_scoped(context, row) for row in rows)
            values, constants = partial(joint_fields, rows), joint_constants(short_names(subjects))
            yield Topic(
                f"{namespace}/joint_states", JOINT_STATE, "namespaced_joint_states", values, constants, subjects
            )


def _rows_of(context: DeviceContext, model: str) -> list[int]:
    return [row for row, joint in enumerate(context.mechanism.coordinates) if joint.name.startswith(model + SCOPE)]


def _scoped(context: DeviceContext, row: int) -> str:
    return context.mechanism.coordinates[row].name


def _local(context: DeviceContext, row: int) -> str:
    return _scoped(context, row).partition(SCOPE)[2]
