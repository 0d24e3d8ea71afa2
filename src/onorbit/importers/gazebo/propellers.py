"""Gazebo's Thruster system: a force along a joint's axis, at the origin of its child, whatever the medium."""

import math
from collections.abc import Sequence

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.importers.gazebo.plugins import ModelPlugin
from onorbit.model.actuators import InstantRotor, Propeller, QuadraticThrust, TableThrust, ThrustModel
from onorbit.parts.gazebo_plugin import valid_topic
from onorbit.parts.mounts import pointing
from onorbit.parts.ranges import check_ranges

_LIMIT = 1000.0  # of a command, by default


def plugin_propeller(notes: Notes, plugin: ModelPlugin) -> Propeller:
    """It is named after its joint. Its setpoint is the plugin's command: N, or rad/s with <use_angvel_cmd>."""
    joint = plugin.joint(plugin.required("joint_name"))
    if not joint.axes or joint.child is None:
        raise InputError(f"the joint '{joint.name}' has no axis to push along", plugin.where)
    link, diameter = plugin.link(joint.child), plugin.size(0.02, "propeller_diameter")
    pose = pointing((0.0, 0.0, 0.0), (link.pose.inverse() @ joint.pose).rotate(joint.axes[0].direction))
    low, high = plugin.number(-_LIMIT, "min_thrust_cmd"), plugin.number(_LIMIT, "max_thrust_cmd")
    low, high = (-_LIMIT, _LIMIT) if high < low else (low, high)
    deadband, missed = plugin.size(0.0, "deadband"), ["the spin of its propeller, with that torque and momentum"]
    thrust: ThrustModel
    if plugin.flag("use_angvel_cmd"):
        factor = plugin.number(1.0, "thrust_coefficient", "alpha_1") * plugin.size(1000, "fluid_density") * diameter**4
        thrust = QuadraticThrust(factor if high > 0 else 0.0, factor if low < 0 else 0.0)
        missed += ["<deadband>"] * bool(deadband) + ["the nearer of its limits"] * (0 != low != -high != 0)
        missed += ["<alpha_2>"] * bool(plugin.number(0.0, "alpha_2") and not plugin.has("thrust_coefficient"))
    else:
        thrust = _clamped(low, high, deadband)
    missed += ["its battery"] * plugin.has("battery_name")
    notes.add("warning", f"Gazebo's thruster only pushes here. Not modelled: {'; '.join(missed)}", plugin.element.where)
    top = max(abs(low), abs(high))
    propeller = Propeller(
        joint.name,
        link.name,
        pose,
        diameter,
        top,
        InstantRotor(),
        thrust,
        normalized=False,
        fluid="any",
        where=plugin.where,
    )
    check_ranges([propeller])
    return propeller


def one_for_each_joint(propellers: Sequence[Propeller], notes: Notes) -> list[Propeller]:
    """Of several plugins on one joint, the last is kept."""
    kept = {one.name: one for one in propellers}
    for lost in (one for one in propellers if one is not kept[one.name]):
        text = f"joint '{lost.name}' has a later thruster plugin, which takes this one's place. In Gazebo both push"
        notes.add("warning", text, lost.where)
    return list(kept.values())


def command_topic(plugin: ModelPlugin) -> str:
    namespace = plugin.text("namespace") if plugin.has("namespace") else plugin.model_name
    if topic := plugin.text("topic"):
        return valid_topic(f"{namespace}/{topic}")
    leaf = "cmd_vel" if plugin.flag("use_angvel_cmd") else "cmd_thrust"
    return valid_topic(f"model/{namespace}/joint/{plugin.text('joint_name')}/{leaf}")


def _clamped(low: float, high: float, deadband: float) -> TableThrust:
    """The command within its limits, and nothing inside the dead band. A setpoint of zero is always off."""
    inside = math.nextafter(deadband, 0)
    commands = sorted(
        one for one in {low, high, 0.0, deadband, -deadband, inside, -inside} if min(low, 0) <= one <= max(high, 0)
    )
    return TableThrust(tuple(commands), tuple(one if abs(one) >= deadband else 0.0 for one in commands))
