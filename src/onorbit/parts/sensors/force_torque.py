"""A force-torque sensor in a joint. As in SDF, its torque is about the joint's origin, whichever axes it is in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.keys import Keys
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.joint_load import JointLoadProbe, subtree
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise
from onorbit.parts.topics import (
    WRENCH,
    RosNames,
    Topic,
    wrench_fields,
)
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.placement import Placement


class ForceTorqueKeys(Keys):
    frame: Literal["child", "parent", "sensor"] = "child"
    """Whose axes the readings are in."""
    measure_direction: Literal["child_to_parent", "parent_to_child"] = "child_to_parent"
    """Which link applies the wrench to which."""
    force_noise: AxisNoise = NO_AXIS_NOISE
    """In N, for all three axes or for each."""
    torque_noise: AxisNoise = NO_AXIS_NOISE
    """In N·m, for all three axes or for each."""


@dataclass(frozen=True)
class WrenchSample:
    time: float
    force: Array
    torque: Array


class ForceTorque(SensorDevice):
    def __init__(self, spec: SensorSpec[ForceTorqueKeys], context: DeviceContext) -> None:
        mechanism, settings = context.mechanism, spec.settings
        child = mechanism.links[spec.link]
        placement = mechanism.placements[child.model]
        joint = next(joint for joint in placement.description.joints if placement.scoped(joint.name) == spec.joint)
        hanging, is_child = _hanging_body(joint, placement, spec, mechanism)
        near = int(mechanism.model.body_parentid[hanging])
        parent_body, child_body = (near, hanging) if is_child else (hanging, near)
        in_world = mechanism.model_poses[child.model] @ joint.pose
        point = (child.link.pose.inverse() @ in_world).position
        orientation = spec.pose.orientation if settings.frame == "sensor" else IDENTITY.orientation
        self._noisy = spec.stream.channels([*settings.force_noise, *settings.torque_noise])

        def make_probe() -> JointLoadProbe:
            return JointLoadProbe(
                width=6,
                beyond=subtree(mechanism.model.body_parentid, hanging),
                sign=1 if is_child == (settings.measure_direction == "parent_to_child") else -1,
                point_body=child_body,
                point=np.array(point),
                axes_body=parent_body if settings.frame == "parent" else child_body,
                orientation=np.array(orientation),
                interactions=context.engine.data.cfrc_int,
            )

        # The sensor's frame is the one that its readings are in.
        framed = replace(spec, pose=Pose(point, orientation))
        if settings.frame == "parent":
            parent = mechanism.links.get(mechanism.link_name(parent_body))
            if parent:
                pose = Pose((parent.link.pose.inverse() @ in_world).position)
                framed = replace(spec, link=parent.link.name, body=parent.body, pose=pose)
            else:
                framed = replace(framed, frame_id=spec.frame_id or ("lvlh" if parent_body else "world"))
        super().__init__(framed, {"wrench": LoopOutput(context.clock, spec.rate, make_probe, self._convert)})

    def _convert(self, time: Any, rows: Array) -> WrenchSample:
        read = self._noisy(time, rows)
        return WrenchSample(time, read[:, :3], read[:, 3:])

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", WRENCH, "force_torque", wrench_fields)


def _hanging_body(joint: Joint, placement: Placement, spec: SensorSpec[Any], mechanism: Mechanism) -> tuple[int, bool]:
    """Return the body that hangs from the joint in MuJoCo's tree, and whether that is the joint's child."""
    model, child = mechanism.model, spec.body
    if moving := mechanism.joints.get(spec.joint or ""):
        hanging = int(model.dof_bodyid[mechanism.coordinates[moving.coordinates[0]].dof])
        return hanging, mechanism.link_name(hanging) == spec.link
    is_freed = joint.parent is None and (placement.root == "free" or joint.kind != "fixed")
    if placement.description.static or is_freed:
        cause = f"joint '{spec.joint}' carries nothing, as the model is {'free' if is_freed else 'static'}"
        raise InputError(cause, spec.where, "Put the sensor in another joint.")
    if not _is_bridged(joint, placement.description.joints):
        parent = mechanism.links[placement.scoped(joint.parent)].body if joint.parent else model.body_parentid[child]
        for near, far in ((parent, child), (child, parent)):
            if model.body_parentid[far] == near and not model.body_jntnum[far]:
                return int(far), bool(far == child)
    cause = f"joint '{spec.joint}' is in a loop of fixed joints, so its load is not determined"
    raise InputError(cause, spec.where, "Remove one joint of the loop.")


def _is_bridged(joint: Joint, joints: Sequence[Joint]) -> bool:
    """Whether other fixed joints also hold its two links together."""
    others = [{other.parent, other.child} for other in joints if other.kind == "fixed" and other is not joint]
    reached = {joint.parent}
    while further := [ends for ends in others if len(ends & reached) == 1]:
        reached = reached.union(*further)
    return joint.child in reached


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    choices = {key: sdf.text(f"force_torque/{key}") for key in ("frame", "measure_direction")}
    return {**choices, **{f"{name}_noise": sdf.axis_noise(f"force_torque/{name}") for name in ("force", "torque")}}


FORCE_TORQUE = SensorKind(ForceTorqueKeys, _from_sdf, ForceTorque, on_joint=True)
