"""A force-torque sensor in a joint. As in SDF, its torque is about the joint's origin, whichever axes it is in."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.base.pose import IDENTITY, Pose
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.joint_cuts import WRENCH_UNITS, JointCuts, WrenchSample, as_wrenches, cut_probe
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise, AxisRange, saturated
from onorbit.parts.topics import (
    WRENCH,
    RosNames,
    Topic,
    wrench_fields,
)


class ForceTorqueKeys(Keys):
    frame: Literal["child", "parent", "sensor"] = "child"
    """Whose axes the readings are in."""
    measure_direction: Literal["child_to_parent", "parent_to_child"] = "child_to_parent"
    """Which link applies the wrench to which."""
    force_noise: AxisNoise = NO_AXIS_NOISE
    """In N, for all three axes or for each."""
    torque_noise: AxisNoise = NO_AXIS_NOISE
    """In N·m, for all three axes or for each."""
    force_range: AxisRange | None = None
    """In N, for all three axes or for each. A reading saturates there."""
    torque_range: AxisRange | None = None
    """In N·m, for all three axes or for each. A reading saturates there."""


class ForceTorque(SensorDevice):
    _loads = tuple(WRENCH_UNITS)

    def __init__(self, spec: SensorSpec[ForceTorqueKeys], context: DeviceContext) -> None:
        mechanism, settings = context.mechanism, spec.settings
        cut = JointCuts(context).find(str(spec.joint), spec.where, "Put the sensor in another joint.")
        orientation = spec.pose.orientation if settings.frame == "sensor" else IDENTITY.orientation
        truly = (Pose(orientation=orientation) @ spec.misalignment).orientation if spec.misalignment else orientation
        on_child, in_parent = settings.measure_direction == "parent_to_child", settings.frame == "parent"
        make_probe = partial(cut_probe, context.engine, cut, on_child=on_child, in_parent=in_parent, orientation=truly)
        self._ranges = settings.force_range, settings.torque_range
        self._noisy = spec.stream.channels([*settings.force_noise, *settings.torque_noise])

        # The sensor's frame is the one that its readings are in.
        framed = replace(spec, pose=Pose(cut.point, orientation))
        if settings.frame == "parent":
            parent = mechanism.links.get(mechanism.link_name(cut.parent_body))
            if parent:
                pose = Pose((parent.link.pose.inverse() @ cut.in_world).position)
                framed = replace(spec, link=parent.link.name, body=parent.body, pose=pose)
            else:
                framed = replace(framed, frame_id=spec.frame_id or ("lvlh" if cut.parent_body else "world"))
        output = LoopOutput(context.clock, spec.rate, make_probe, self._convert)
        output._units = WRENCH_UNITS
        super().__init__(framed, {"wrench": output})

    def _convert(self, time: Any, rows: Array) -> WrenchSample:
        read = saturated(self._noisy(time, rows[:, :6]), rows[:, :6], *self._ranges)
        return replace(as_wrenches(time, rows), force=read[:, :3], torque=read[:, 3:])

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", WRENCH, "force_torque", wrench_fields)


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    choices = {key: sdf.text(f"force_torque/{key}") for key in ("frame", "measure_direction")}
    ranges = {f"{name}_range": sdf.numbers(3, f"force_torque/{name}/onorbit:range") for name in ("force", "torque")}
    return {
        **choices,
        **ranges,
        **{f"{name}_noise": sdf.axis_noise(f"force_torque/{name}") for name in ("force", "torque")},
    }


FORCE_TORQUE = SensorKind(ForceTorqueKeys, _from_sdf, ForceTorque, on_joint=True)
