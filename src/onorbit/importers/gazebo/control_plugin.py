"""Warns of what gazebo_ros_control would do to the joints, and onorbit's servos do not."""

from onorbit.base.notes import Notes
from onorbit.importers.gazebo.plugins import ModelPlugin
from onorbit.model.description import Model


def warn_of_settings(model: Model, notes: Notes, plugin: ModelPlugin) -> None:
    if plugin.kind != "control":
        return
    missed = []
    if (hardware := plugin.text("robotSimType")) and hardware != "gazebo_ros_control/DefaultRobotHWSim":
        missed.append(f"plain servos stand in for {hardware}")
    if plugin.text("eStopTopic"):
        missed.append("its <eStopTopic> stops nothing")
    if period := plugin.size(0.0, "controlPeriod"):
        missed.append(f"the servos are continuous, and not sampled every {period:g} s")
    if "<safety_controller" in model.urdf:
        missed.append("the soft limits of <safety_controller> are not enforced")
    if missed:
        notes.add("warning", f"unlike under gazebo_ros_control, {'; '.join(missed)}", plugin.where)
