"""An MJCF file's sensors and cameras, each as the SDF <sensor> that says the same."""

import math
from collections.abc import Iterator
from dataclasses import replace

import mujoco
import numpy as np

from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint, Sensor
from onorbit.model.mjcf.compiled import Compiled, pose_of
from onorbit.model.sdf.elements import settings_from

_SENSOR = mujoco.mjtSensor
_KINDS = {
    **dict.fromkeys((_SENSOR.mjSENS_ACCELEROMETER, _SENSOR.mjSENS_GYRO), "imu"),
    **dict.fromkeys((_SENSOR.mjSENS_JOINTPOS, _SENSOR.mjSENS_JOINTVEL), "encoder"),
    **dict.fromkeys((_SENSOR.mjSENS_FORCE, _SENSOR.mjSENS_TORQUE), "force_torque"),
}
_AS_MUJOCO_MEASURES = {"force_torque": {"frame": "sensor", "measure_direction": "parent_to_child"}}
# MuJoCo's camera looks along −z with y up, and SDF's along x with z up.
_SDF_CAMERA = Pose(orientation=(-0.5, 0.5, 0.5, 0.5))
_USUAL_RESOLUTION = (640, 480)  # of MuJoCo's offscreen buffer


def read_sensors(compiled: Compiled, joints: dict[str, Joint]) -> list[Sensor]:
    """`joints` has the last joint above each link. A fixed one moves to its force sensor, to measure about there."""
    model, found = compiled.model, dict[tuple[str, int], Sensor]()
    for sensor in compiled.spec.sensors if compiled.is_on("sensor") else ():
        kind, target = _KINDS.get(sensor.type, ""), int(model.sensor_objid[sensor.id])
        link = (
            compiled.bodies[(model.jnt_bodyid if kind == "encoder" else model.site_bodyid)[target]] if kind else "world"
        )
        if link == "world" or (kind == "force_torque" and link not in joints):
            what = sensor.type.name.removeprefix("mjSENS_").lower()
            compiled.warn(f"a sensor of type {what} is left out", sensor)
            continue
        compiled.warn_of(sensor, [("a sensor's cutoff or delay", [sensor.cutoff, sensor.delay])])
        if sensor.noise:
            compiled.note("a sensor's noise is not applied, as in MuJoCo. The scenario's `sensors` add it", sensor)
        if (kind, target) in found:
            continue
        name, joint, pose = sensor.objname, None, IDENTITY if kind == "encoder" else compiled.site_pose(target)
        if kind == "encoder":
            joint = name
        elif kind == "force_torque":
            at = (compiled.body_pose(model.site_bodyid[target]) @ pose).position
            is_taken = any(other.joint == joints[link].name for other in found.values())
            if joints[link].kind == "fixed" and not is_taken:
                joints[link] = replace(joints[link], pose=replace(joints[link].pose, position=at))
            elif not np.allclose(at, joints[link].pose.position, rtol=0, atol=1e-9):
                compiled.warn("a torque is measured about the joint above its site, not about the site", sensor)
            joint = joints[link].name
        rate = {"update_rate": 1 / sensor.interval[0]} if sensor.interval[0] else {}
        settings = settings_from("sensor", {**rate, kind: _AS_MUJOCO_MEASURES.get(kind, {})}, compiled.where(sensor))
        name += f"_{kind}" * any(other.name == name for other in found.values())
        found[kind, target] = Sensor(name, kind, link, pose, settings, joint)
    return [*found.values(), *_cameras(compiled)]


def _cameras(compiled: Compiled) -> Iterator[Sensor]:
    model = compiled.model
    for camera in compiled.spec.cameras:
        number, body = camera.id, model.cam_bodyid[camera.id]
        if not body or camera.mode != mujoco.mjtCamLight.mjCAMLIGHT_FIXED:
            compiled.note("a camera that is not fixed to a body is left out", camera)
            continue
        if camera.proj != mujoco.mjtProjection.mjPROJ_PERSPECTIVE:
            compiled.warn("an orthographic camera is left out", camera)
            continue
        width, height = model.cam_resolution[number].tolist() if max(camera.resolution) > 1 else _USUAL_RESOLUTION
        focal_lengths = np.full(2, height / 2 / math.tan(math.radians(model.cam_fovy[number]) / 2))  # in pixels
        if model.cam_sensorsize[number].all():
            focal_lengths = model.cam_intrinsic[number, :2] / model.cam_sensorsize[number] * (width, height)
        off_axis = [*model.cam_intrinsic[number, 2:], *model.cam_distortion[number]]
        compiled.warn_of(camera, [("a camera's principal point or distortion", off_axis)])
        intrinsics = dict(zip(("fx", "fy"), focal_lengths.tolist(), strict=True))
        lens = {"image": {"width": width, "height": height}, "lens": {"intrinsics": intrinsics}, "clip": {"near": 0.01}}
        pose = pose_of(model.cam_pos[number], model.cam_quat[number]) @ _SDF_CAMERA
        settings = settings_from("sensor", {"camera": lens}, compiled.where(camera))
        yield Sensor(camera.name or f"camera_{number}", "camera", compiled.bodies[body], pose, settings)
