"""Stonefish's sensors, restated as the SDF sensors that do the same."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from onorbit.base.errors import Location
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint, Link, Sensor, Settings
from onorbit.model.stonefish.hosts import host_of
from onorbit.model.stonefish.node import Node

Tree = Mapping[str, Any]  # SDF's elements by tag, nested; None is left out

FARTHEST = 10_000.0  # m: the range of a multibeam or camera that states none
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
        common = {"update_rate": rate if rate > 0 else None, "topic": _topic(node)}
        tree = common | {"frame_id": None if is_camera else f"{model}/{node.name}", **read(node)}
        sensors.append(Sensor(node.name, kind, link, pose, _sensor(node, kind, tree), joint.name if joint else None))
    return tuple(sensors)


def contact_sensor(contact: Node, link: str) -> Sensor:
    return Sensor(contact.name, "contact", link, IDENTITY, _sensor(contact, "contact", {"topic": _topic(contact)}))


def _topic(node: Node) -> str | None:
    return node.child("ros_publisher").text("topic", "") or None


def _sensor(node: Node, kind: str, tree: Tree) -> Settings:
    return Settings("sensor", "", {"name": node.name, "type": kind}, _elements(tree, node.where), node.where)


def _elements(tree: Tree, where: Location) -> tuple[Settings, ...]:
    return tuple(
        Settings(tag, "", {}, _elements(value, where), where)
        if isinstance(value, Mapping)
        else Settings(tag, str(value), where=where)
        for tag, value in tree.items()
        if value is not None
    )


def _noise(stddev: float, mean: float = 0.0) -> Tree | None:
    return {"type": "gaussian", "mean": mean, "stddev": stddev} if stddev or mean else None


def _axes(sensor: Node, attribute: str, means: Sequence[float] = (0.0, 0.0, 0.0)) -> Tree:
    deviations = sensor.child("noise").for_each_axis(attribute, 0.0)
    return {axis: {"noise": _noise(*pair)} for axis, *pair in zip("xyz", deviations, means, strict=True)}


def _imu(sensor: Node) -> Tree:
    gyro = _axes(sensor, "angular_velocity", sensor.child("noise").for_each_axis("bias", 0.0))
    if any(sensor.child("noise").for_each_axis("angle", 0.0)):
        sensor.notes.add("ignored", f"the noise on the angles of '{sensor.name}'", sensor.where)
    return {"imu": {"angular_velocity": gyro, "linear_acceleration": _axes(sensor, "linear_acceleration")}}


def _gps(sensor: Node) -> Tree:
    noise = {"noise": _noise(sensor.child("noise").number("ned_position", 0.0))}
    return {"gps": {"position_sensing": {"horizontal": noise}}}


def _force_torque(sensor: Node) -> Tree:
    return {"force_torque": {"frame": "sensor", "force": _axes(sensor, "force"), "torque": _axes(sensor, "torque")}}


def _multibeam(sensor: Node) -> Tree:
    specs, limits = sensor.child("specs"), sensor.child("range")
    half_fan = math.radians(specs.size("fov")) / 2
    fan = {"samples": round(specs.size("steps")) + 1, "min_angle": -half_fan, "max_angle": half_fan}
    reach = {"min": limits.number("distance_min", 0.0), "max": limits.number("distance_max", FARTHEST)}
    noise = _noise(sensor.child("noise").number("distance", 0.0))
    return {"lidar": {"scan": {"horizontal": fan}, "range": reach, "noise": noise}}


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
    specs, noise = sensor.child("specs"), _noise(sensor.child("noise").number("depth", 0.0))
    lens = _lens(sensor, specs.number("depth_min"), specs.size("depth_max")) | {"noise": noise}
    return {"camera": lens, "onorbit:topics": {"depth": "image_depth", "depth_camera_info": "camera_info"}}


_KINDS: dict[str, tuple[str, Callable[[Node], Tree]]] = {
    "imu": ("imu", _imu),
    "gyro": ("imu", _imu),
    "accelerometer": ("imu", _imu),
    "gps": ("gps", _gps),
    "forcetorque": ("force_torque", _force_torque),
    "encoder": ("encoder", lambda _: {}),
    "multibeam": ("lidar", _multibeam),
    "multibeam1d": ("lidar", _multibeam),
    "camera": ("camera", _camera),
    "depthcamera": ("depth_camera", _depth_camera),
}
