"""Puts parts in the place of a model's plugins."""

from dataclasses import replace
from functools import partial

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.importers.gazebo.control_plugin import warn_of_settings
from onorbit.importers.gazebo.detachable_joint import add_detachable_joints, warn_of_jolts, weld_count
from onorbit.importers.gazebo.force import AppliedForce
from onorbit.importers.gazebo.plugins import ModelPlugin, from_plugins
from onorbit.importers.gazebo.propellers import one_for_each_joint, plugin_propeller
from onorbit.importers.gazebo.rockets import plugin_rockets
from onorbit.importers.gazebo.sensors import listed_joints, plugin_sensor
from onorbit.model.checks import check_model
from onorbit.model.description import Mimic, Model
from onorbit.parts.gazebo_plugin import ModelPluginKeys
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.names import unused_name


def _describe(model: Model, craft: Craft, notes: Notes) -> Model:
    propellers = from_plugins("propeller", partial(plugin_propeller, notes), model, craft, notes)
    propellers = one_for_each_joint(propellers, notes)
    thrusters = (*model.actuators.thrusters, *plugin_rockets(model, notes), *propellers)
    sensors = model.sensors
    for sensor in from_plugins("sensor", partial(plugin_sensor, model, notes), model, craft, notes):
        sensors += (replace(sensor, name=unused_name(sensor.name, [one.name for one in sensors])),)
    model = replace(model, sensors=sensors, actuators=replace(model.actuators, thrusters=thrusters))
    from_plugins("joint_states", listed_joints, model, craft, notes)  # for its warnings
    from_plugins("ros_control", partial(warn_of_settings, model, notes), model, craft, notes)
    return _with_mimics(model, craft, notes)


def _with_mimics(model: Model, craft: Craft, notes: Notes) -> Model:
    """Gazebo Classic passes over a URDF's <mimic>, so where the two disagree it is the plugin that counts."""

    def couple(plugin: ModelPlugin) -> None:
        nonlocal model
        leader, follower = (plugin.joint(plugin.required(tag)) for tag in ("joint", "mimicJoint"))
        if not {leader.kind, follower.kind} <= {"revolute", "prismatic"}:
            raise InputError("both joints must turn or slide on one axis", plugin.where)
        mimic = Mimic(leader.name, plugin.number(1.0, "multiplier"), plugin.number(0.0, "offset"))
        follower = replace(follower, axes=(replace(follower.axes[0], mimic=mimic),))
        coupled = replace(model, joints=tuple(follower if one.name == follower.name else one for one in model.joints))
        check_model(coupled)
        model = coupled

    from_plugins("mimic", couple, model, craft, notes)
    return model


def _build(context: DeviceContext) -> None:
    def add_force(craft: Craft, plugin: ModelPlugin) -> None:
        context.add(AppliedForce(craft, context, plugin))

    for craft in context.crafts:
        from_plugins("force", partial(add_force, craft), craft.placement.description, craft, context.notes)
    add_detachable_joints(context)


GAZEBO_PLUGINS = Kind(_build, ModelPluginKeys, _describe, weld_count, warn_of_jolts)
