"""A robot's <actuator>s, and the topics that they share."""

import math
from collections import defaultdict
from collections.abc import Sequence

from onorbit.model.actuators import Actuators, ActuatorTopics, Servo
from onorbit.model.description import Joint, Link, Visual
from onorbit.model.stonefish.geometry import Library
from onorbit.model.stonefish.node import Node, host_of
from onorbit.model.stonefish.thrusters import THRUSTERS, read_thruster

_OTHERS = ("motor", "push", "rudder", "vbs", "suction_cup", "light")


def read_actuators(
    robot: Node, links: Sequence[Link], joints: Sequence[Joint], library: Library
) -> tuple[Actuators, dict[str, list[Visual]]]:
    """Also return each link's propellers, which are seen but have no mass."""
    thrusters, servos, rotors = [], [], defaultdict[str, list[Visual]](list)
    for actuator in robot.all_named_apart("actuator"):
        kind = actuator.choice("type", ("servo", *THRUSTERS, *_OTHERS))
        timeout = actuator.child("watchdog").number("timeout", 0.0)
        watchdog = timeout if timeout > 0 else None
        if kind == "servo":
            servos.append(_servo(actuator, host_of(actuator, "joint", joints).name, watchdog))
        elif kind in THRUSTERS:
            link = host_of(actuator, "link", links).name
            thruster, mesh = read_thruster(actuator, kind, link, watchdog, library)
            thrusters.append(thruster)
            if mesh:
                look = library.materials.look(actuator.child("propeller"))
                rotors[link].append(Visual(mesh, thruster.pose, look, actuator.name))
        elif kind == "motor":
            host_of(actuator, "joint", joints)
            if watchdog:
                actuator.warn(f"not modelled: the watchdog of motor '{actuator.name}', so its last torque holds")
        elif kind == "light":
            actuator.leave_out("not modelled: lights")
        else:
            actuator.drop(f"not modelled: the {kind} '{actuator.name}', so it puts no load on its link")
    published, subscribed = _topics(robot, "ros_publisher"), _topics(robot, "ros_subscriber")
    return Actuators(tuple(thrusters), servos=tuple(servos), published=published, subscribed=subscribed), rotors


def _servo(actuator: Node, joint: str, watchdog: float | None) -> Servo:
    controller, initial = actuator.child("controller"), actuator.child("initial")
    speed = controller.number("max_velocity", 0.0)
    return Servo(
        actuator.name,
        joint,
        controller.number("position_gain"),
        controller.number("velocity_gain"),
        controller.number("max_torque"),
        speed if speed > 0 else math.inf,
        initial.number("position") if initial else None,
        watchdog,
        actuator.where,
    )


def _topics(robot: Node, tag: str) -> ActuatorTopics:
    tags = robot.all(tag)
    if len(tags) > 1:
        text = (
            f"robot '{robot.name}' has {len(tags)} <{tag}> tags. Stonefish reads only the first, so the topics of "
            f'servos and thrusters must be attributes of the same tag: <{tag} servos="..." thrusters="..."/>. '
            "Here they were merged"
        )
        robot.notes.add("warning", text, tags[1].where)
    names = {kind: [one.text(kind, "") for one in tags] for kind in ("servos", "thrusters")}
    if not any(names["thrusters"]):
        names["thrusters"] = [one.text("propellers", "") for one in tags]
    servos, thrusters = (next(filter(None, found), None) for found in names.values())
    return ActuatorTopics(servos, thrusters, tags[0].where if tags else robot.where)
