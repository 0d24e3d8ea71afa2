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
from onorbit.parts.servos.keys import RosControllerKeys
from onorbit.parts.servos.probes import ServoSamples, servo_output
from onorbit.parts.servos.ros_controllers import ControllerFiles
from onorbit.parts.servos.servos import MODES
from onorbit.parts.topics import JOINT_STATE, NUMBER, NUMBERS, Subscription, Topic, joint_constants, joint_fields
from onorbit.ros.messages import CONTROLLER_STATE, TRAJECTORY_STATE
from onorbit.ros.robot_description import description_topics
from onorbit.ros.topics.orbit_topics import orbit_topics
from onorbit.ros.trajectory_messages import has_efforts, named_rows, rows_by_name, timed_points, upstreams_objection
from onorbit.scenario.orbits.reader import OrbitSetup
from onorbit.scenario.scenario import Scenario

_POINTS = ("desired", "reference", "actual", "feedback", "error")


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

    def follow(controller: JointController, row_of: Mapping[str, int], leaf: str, message: Any) -> None:
        controls.require_active(controller.name)
        if not len(message.points):
            controls.stop(controller.rows)
            return
        controls.follow(named_rows(message, row_of), timed_points(message, context.clock.time))
        if objection := upstreams_objection(message, controller.keys, is_ros1=leaf == "command"):
            context.notes.warn_once(f"{controller.name}/{leaf}: the real controller would drop this: {objection}")
        elif has_efforts(message):
            context.notes.warn_once(f"{controller.name}/{leaf}: a trajectory's efforts were not used")

    def command(controller: JointController, message: Any) -> None:
        controls.require_active(controller.name)
        controls.command(controller.rows, controller.keys.mode, np.ravel(message.data).tolist())

    for controller in joint_controllers(context):
        if controller.keys.type == "trajectory":
            for leaf in ("command", "joint_trajectory"):
                apply = partial(follow, controller, rows_by_name(context, controller.rows), leaf)
                yield Subscription(f"{controller.name}/{leaf}", "trajectory_msgs/msg/JointTrajectory", apply)
        else:
            kind, leaves = (NUMBER, ["command"]) if controller.keys.joint else (NUMBERS, ["command", "commands"])
            yield from (
                Subscription(f"{controller.name}/{leaf}", kind, partial(command, controller)) for leaf in leaves
            )


def joint_controllers(context: DeviceContext) -> list[JointController]:
    """Return those that are declared, and a standard set for each model to which the scenario gives none."""
    controls: JointControllers = context.kept[JointControllers]
    joints, found = context.present.names.joints, [each for each in controls.declared.values() if each.rows]
    controlled = {joints[each.rows[0]].partition(SCOPE)[0] for each in found if not each.is_from_plugin}
    joint_parts = topic_parts(short_names(joints))

    def add(name: str, rows: tuple[int, ...], **keys: Any) -> None:
        found.append(JointController(name, RosControllerKeys(**keys), rows))

    for model, part in zip(context.present.names.models, topic_parts(context.present.names.models), strict=True):
        rows = tuple(row for row in _rows_of(context, model) if not context.servos.why_not_drivable(row))
        if rows and model not in controlled:
            for kind in (*MODES, "trajectory"):
                add(f"/{part}/{kind}_controller", rows, type=kind, joints=[_local(context, row) for row in rows])
            for row in rows:
                if mode := controls.first_modes.get(row):
                    add(f"/{joint_parts[row]}_{mode}_controller", (row,), type=mode, joint=_local(context, row))
    by_name: dict[str, JointController] = {}
    for controller in found:
        name = controller.name if is_ros_name(controller.name) else "/" + topic_parts([controller.name[1:]])[0]
        by_name.setdefault(name, replace(controller, name=name))
    return list(by_name.values())


def _state_topics(context: DeviceContext) -> Iterator[Topic]:
    for controller in joint_controllers(context):
        name, keys, source = controller.name, controller.keys, servo_output(context, controller.rows)
        subjects = tuple(_scoped(context, row) for row in controller.rows)
        if keys.type == "trajectory":
            zeros, by_effort = [0.0] * len(subjects), keys.interfaces == ("effort",)
            constants: dict[str, Any] = {
                **{point: {"positions": zeros, "velocities": zeros} for point in _POINTS},
                "joint_names": [_local(context, row) for row in controller.rows],
                "output": {"effort" if by_effort else "positions": zeros},
                "speed_scaling_factor": 1.0,
            }
            values = partial(_trajectory_state, by_effort)
            for leaf, kind, quantity in (
                ("state", TRAJECTORY_STATE, "trajectory_state"),
                ("controller_state", CONTROLLER_STATE, "controller_state"),
            ):
                yield Topic(f"{name}/{leaf}", kind, quantity, values, constants, subjects, source=source)
        elif keys.joint and keys.mode != "effort":
            values, kind = partial(_joint_state, keys.mode), "control_msgs/msg/JointControllerState"
            fixed = {"time_step": context.step, "antiwindup": True}
            yield Topic(f"{name}/state", kind, "servo_state", values, fixed, subjects, source=source)


def _trajectory_state(by_effort: bool, samples: ServoSamples) -> Mapping[str, ArrayLike]:
    """Under the names of every distribution."""
    fields = {"output.effort": samples.effort} if by_effort else {"output.positions": samples.wanted_position}
    for field, wanted, actual in (
        ("positions", samples.wanted_position, samples.position),
        ("velocities", samples.wanted_velocity, samples.velocity),
    ):
        values = wanted, wanted, actual, actual, wanted - actual
        fields |= {f"{point}.{field}": value for point, value in zip(_POINTS, values, strict=True)}
    return fields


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
    of_plugins = {model: file.namespace for model, file in context.kept[ControllerFiles].items() if file.namespace}
    for model, namespace in (of_plugins | section.namespaces).items():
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
