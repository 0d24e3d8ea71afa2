"""Stonefish's sensors, restated as the SDF sensors that do the same."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint, Link, Sensor, Settings
from onorbit.model.ros_interface import NED_FRAME
from onorbit.model.sdf.elements import settings_from
from onorbit.model.stonefish.node import Node, host_of

Tree = Mapping[str, Any]  # SDF's elements by tag, nested; None is left out

FARTHEST = 100_000.0  # m: the range of a multibeam or camera that states none
# SDF's camera looks along x with z up. Stonefish's looks along z with y down.
_LOOKING_ALONG_Z = Pose(orientation=(0.5, -0.5, 0.5, 0.5))


def read_sensors(owner: Node, model: str, links: Sequence[Link], joints: Sequence[Joint]) -> tuple[Sensor, ...]:
    sensors = []
    for node in owner.all_named_apart("sensor"):
        written = node.text("type")
        if written.lower() not in _KINDS:
            node.leave_out(f"sensor '{node.name}', as its type, {written}, is not modelled")
            continue
        kind, read = _KINDS[written.lower()]
        joint = host_of(node, "joint", joints) if kind in ("force_torque", "encoder") else None
        if joint:
            link = joint.child or ""
        else:
            link = host_of(node, "link", links).name if owner.tag == "robot" else links[0].name
        is_camera, rate = kind.endswith("camera"), node.number("rate", 0.0)
        pose = node.child("origin").pose @ (_LOOKING_ALONG_Z if is_camera else IDENTITY)
        frame = node.name if node.child("world_transform") and owner.tag == "static" else f"{model}/{node.name}"
        tree = {"update_rate": rate if rate > 0 else None, "topic": _topic(node), **read(node)}
        if is_camera:
            tree["camera"]["optical_frame_id"] = node.topic("ros_publisher", "frame_id") or frame
        else:
            tree["frame_id"] = frame
        if joint and kind == "encoder":
            tree["encoder"] = {"onorbit:joint_name": f"{model}/{joint.name}"}
        sensors.append(Sensor(node.name, kind, link, pose, _sensor(node, kind, tree), joint.name if joint else None))
    return tuple(sensors)


def contact_sensor(contact: Node, link: str) -> Sensor:
    return Sensor(contact.name, "contact", link, IDENTITY, _sensor(contact, "contact", {"topic": _topic(contact)}))


def path_sensors(body: Node) -> tuple[Sensor, ...]:
    """An animated body's own topic has its odometry, with the velocities in the world's axes."""
    if not (topic := _topic(body)):
        return ()
    tree = {"topic": topic, "frame_id": body.name, "odometry": {"world_frame_id": NED_FRAME, "twist_axes": "world"}}
    return (Sensor("path", "odometry", body.name, IDENTITY, _sensor(body, "odometry", tree)),)


def _topic(node: Node) -> str | None:
    return node.topic("ros_publisher") or None


def _sensor(node: Node, kind: str, tree: Tree) -> Settings:
    return replace(settings_from("sensor", tree, node.where), attributes={"name": node.name, "type": kind})


def _noise(stddev: float, mean: float = 0.0) -> Tree | None:
    return {"type": "gaussian", "mean": mean, "stddev": max(stddev, 0.0)} if stddev > 0 or mean else None


def _axes(sensor: Node, attribute: str, means: Sequence[float] = (0.0, 0.0, 0.0)) -> Tree:
    deviations = sensor.child("noise").for_each_axis(attribute, 0.0)
    return {axis: {"noise": _noise(*pair)} for axis, *pair in zip("xyz", deviations, means, strict=True)}


def _alike(sensor: Node, attribute: str) -> Tree:
    """One number serves all three axes."""
    return {axis: {"noise": _noise(sensor.child("noise").number(attribute, 0.0))} for axis in "xyz"}


def _range(sensor: Node, attribute: str) -> Tree:
    limits = sensor.child("range")
    if not limits.has(attribute):
        return {}
    return {"onorbit:range": " ".join(str(max(most, 0.0)) for most in limits.for_each_axis(attribute, 0.0))}


def _channel(sensor: Node, attribute: str, means: Sequence[float] = (0.0, 0.0, 0.0)) -> Tree:
    return {attribute: {**_axes(sensor, attribute, means), **_range(sensor, attribute)}}


def _imu(sensor: Node) -> Tree:
    attitude = {
        "orientation": _axes(sensor, "angle"),
        "onorbit:yaw_drift": sensor.child("noise").number("yaw_drift", 0),
    }
    return {"imu": {**_channel(sensor, "angular_velocity"), **_channel(sensor, "linear_acceleration"), **attitude}}


def _gyro(sensor: Node) -> Tree:
    rates = _channel(sensor, "angular_velocity", sensor.child("noise").for_each_axis("bias", 0.0))
    return {"imu": {**rates, "onorbit:message": "twist" if _topic(sensor) else None}}


def _accelerometer(sensor: Node) -> Tree:
    return {"imu": {**_channel(sensor, "linear_acceleration"), "onorbit:message": "accel" if _topic(sensor) else None}}


def _odometry(sensor: Node) -> Tree:
    names = {"position": "position", "orientation": "angle", "velocity": "velocity"}
    noises = {
        ours: _alike(sensor, theirs) for ours, theirs in (names | {"angular_velocity": "angular_velocity"}).items()
    }
    return {"odometry": {"world_frame_id": NED_FRAME, **noises}}


def _gps(sensor: Node) -> Tree:
    noise = {"noise": _noise(sensor.child("noise").number("ned_position", 0.0))}
    return {"gps": {"position_sensing": {"horizontal": noise}}}


def _force_torque(sensor: Node) -> Tree:
    """Bullet's joint feedback is what the parent does to the child."""
    parts = {name: {**_alike(sensor, name), **_range(sensor, name)} for name in ("force", "torque")}
    if sensor.child("range").has("torque"):
        sensor.child("range").warn("the range of the torque holds, though Stonefish overlooks it")
    return {"force_torque": {"frame": "sensor", "measure_direction": "parent_to_child", **parts}}


def _multibeam(sensor: Node) -> Tree:
    specs, limits = sensor.child("specs"), sensor.child("range")
    half_fan = math.radians(specs.size("fov")) / 2
    fan = {"samples": round(specs.size("steps")) + 1, "min_angle": -half_fan, "max_angle": half_fan}
    reach = {"min": limits.number("distance_min", 0.0), "max": limits.number("distance_max", FARTHEST)}
    noise = _noise(sensor.child("noise").number("distance", 0.0))
    cloud = sensor.topic("ros_publisher", "pcl_topic") or (_topic(sensor) and f"{_topic(sensor)}/pcl")
    return {"lidar": {"scan": {"horizontal": fan}, "range": reach, "noise": noise}, "onorbit:topics": {"points": cloud}}


def _lens(sensor: Node, near: float, far: float) -> dict[str, Any]:
    specs = sensor.child("specs")
    image = {"width": round(specs.size("resolution_x")), "height": round(specs.size("resolution_y"))}
    fov = math.radians(specs.size("horizontal_fov"))
    return {"horizontal_fov": fov, "image": image, "clip": {"near": near, "far": far}}


def _camera(sensor: Node) -> Tree:
    clip = sensor.child("rendering")
    lens = _lens(sensor, clip.size("minimum_distance", 0.02), clip.size("maximum_distance", FARTHEST))
    return {"camera": lens, "onorbit:topics": {"image": "image_color"}}


def _depth_camera(sensor: Node) -> Tree:
    specs, noise = sensor.child("specs"), max(sensor.child("noise").number("depth", 0.0), 0.0)
    lens = _lens(sensor, specs.number("depth_min"), specs.size("depth_max")) | {"onorbit:quadratic_noise": noise}
    return {"camera": lens, "onorbit:topics": {"depth": "image_depth", "depth_camera_info": "camera_info"}}


_KINDS: dict[str, tuple[str, Callable[[Node], Tree]]] = {
    "imu": ("imu", _imu),
    "gyro": ("imu", _gyro),
    "accelerometer": ("imu", _accelerometer),
    "odometry": ("odometry", _odometry),
    "gps": ("gps", _gps),
    "forcetorque": ("force_torque", _force_torque),
    "encoder": ("encoder", lambda _: {}),
    "multibeam": ("lidar", _multibeam),
    "multibeam1d": ("lidar", _multibeam),
    "camera": ("camera", _camera),
    "depthcamera": ("depth_camera", _depth_camera),
}
