"""What a gazebo_ros plugin inside a sensor changes: the topics, their types, the rate and the noise."""

import math
from collections.abc import Callable
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.model.sdf import elements as xml
from onorbit.parts.gazebo_plugin import GazeboPlugin
from onorbit.parts.kind import Craft
from onorbit.parts.sensors.sdf_settings import SdfSensor

Given = dict[str, Any]  # a sensor's keys, which are changed in place
Topics = dict[str, str]  # by the key of a camera's `topics`, or else by quantity

# By a camera's key: ROS 1's tag, and the name below the camera's.
CAMERA_TOPICS = {
    "image": ("imageTopicName", "image_raw"),
    "camera_info": ("cameraInfoTopicName", "camera_info"),
    "depth": ("depthImageTopicName", "depth/image_raw"),
    "depth_camera_info": ("depthImageCameraInfoTopicName", "depth/camera_info"),
    "points": ("pointCloudTopicName", "points"),
}
_RAY_MESSAGES = {"LaserScan": "scan", "PointCloud2": "points", "PointCloud": "point_cloud", "Range": "range"}
_NOISE = ("gaussianNoise", "gaussian_noise")


def apply_plugins(sdf: SdfSensor, craft: Craft, keys: Given) -> list[tuple[str, str]]:
    """Change the keys that the <sensor> gave, and return the plugins' topics, each after its key."""
    topics: list[tuple[str, str]] = []
    for element in xml.find_all(sdf.element, "plugin"):
        plugin = GazeboPlugin(element, craft)
        readers = {
            name: read for kinds, types, read in _READERS if plugin.kind in kinds.split() for name in types.split()
        }
        if read := readers.get(sdf.element.attributes.get("type", "")):
            plugin.text("frameName", "frame_name")  # among the common keys
            topics += read(plugin, sdf, keys).items()
            if unread := plugin.unread():
                sdf.notes.add("ignored", f"{', '.join(unread)} of '{plugin.filename}'", plugin.where)
        elif readers or plugin.kind in ("p3d", "imu"):
            sdf.notes.add("warning", f"'{plugin.filename}' does not suit this type of sensor", plugin.where)
    return topics


def _imu(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    is_turned = not plugin.is_ros2 and any(plugin.vector("rpyOffset"))
    if plugin.flag("initialOrientationAsReference", "initial_orientation_as_reference") or is_turned:
        text = "the IMU's orientation is given in world, and not against its first one or <rpyOffset>"
        sdf.notes.add("warning", text, plugin.where)
    if plugin.is_ros2:
        return {"imu": plugin.topic("~/out")}
    _throttle(keys, plugin.rate(1.0, "updateRateHZ"))
    if stddev := plugin.size(0.0, "gaussianNoise"):
        # It goes on each number of the quaternion too, and those are half the angles.
        for key, factor in (("angular_velocity_noise", 1), ("linear_acceleration_noise", 1), ("orientation_noise", 2)):
            axes = keys.get(key, {})
            keys[key] = [_noisier(axis, factor * stddev) for axis in (axes if isinstance(axes, list) else [axes] * 3)]
    return {"imu": plugin.topic(plugin.text("topicName") or "imu_data")}


def _gps(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    return {"gps_fix": plugin.topic("~/out"), "gps_velocity_vector": plugin.topic("~/vel")}


def _bumper(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    topic = plugin.topic(plugin.text("bumperTopicName") or "bumper_states")
    sdf.notes.add("warning", f"{topic} carries a WrenchStamped, and not Gazebo's ContactsState", plugin.where)
    return {"contact": topic}


def _force_torque(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    return {"force_torque": plugin.topic("wrench" if plugin.is_ros2 else plugin.text("topicName") or "wrench")}


def _laser(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    """It has no rate or noise of its own, though many files give them."""
    return {"scan": plugin.topic(plugin.text("topicName") or "/world")}


def _block_laser(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    _throttle(keys, plugin.rate(0.0, "updateRate"))
    keys |= {"message": "point_cloud", "noise": _noisier(keys.get("noise", {}), plugin.size(0.0, "gaussianNoise"))}
    return {"point_cloud": plugin.topic(plugin.text("topicName") or "/world")}


def _velodyne(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    reach = keys.setdefault("range", {})
    reach["min"] = max(reach.get("min", 0.0), plugin.size(0.0, "min_range"))
    if furthest := plugin.size(0.0, "max_range"):
        reach["max"] = min(reach.get("max", math.inf), furthest)
    keys |= {"message": "points", "noise": _noisier(keys.get("noise", {}), plugin.size(0.0, *_NOISE))}
    return {"points": plugin.topic("~/out" if plugin.is_ros2 else plugin.text("topicName") or "/points")}


def _range(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    _throttle(keys, plugin.rate(0.0, "updateRate"))
    keys["radiation"] = "ultrasound" if plugin.text("radiation") in ("", "ultrasound") else "infrared"
    keys["field_of_view"], keys["range_noise"] = plugin.size(0.05, "fov"), plugin.size(0.0, "gaussianNoise")
    keys["message"] = "range"
    return {"range": plugin.topic(plugin.text("topicName") or "/range")}


def _ray_sensor(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    name = plugin.text("output_type").rpartition("/")[2] or "PointCloud2"
    if name not in _RAY_MESSAGES:
        raise InputError(f"unknown <output_type> '{name}'", plugin.where, list_choices(name, _RAY_MESSAGES))
    keys |= {"message": _RAY_MESSAGES[name], "radiation": plugin.text("radiation_type") or "infrared"}
    return {keys["message"]: plugin.topic("~/out")}


def _camera(plugin: GazeboPlugin, sdf: SdfSensor, keys: Given) -> Topics:
    sensor_type, rate = sdf.element.attributes["type"], 0.0 if plugin.is_ros2 else plugin.rate(0.0, "updateRate")
    eye = xml.find_or_empty(sdf.element, "camera").attributes.get("name", "") if sensor_type == "multicamera" else ""
    has_depth = sensor_type.startswith("depth")
    if not has_depth or "rate" not in keys:  # a depth camera's plugin holds back only its CameraInfo
        _throttle(keys, rate)
    if has_depth:
        keys |= _depth_keys(plugin)
    baseline = plugin.number(0.0, "hackBaseline", "hack_baseline")
    if not has_depth and (plugin.is_ros2 or not eye or "right" in eye):
        keys["baseline"] = baseline
    if plugin.flag("triggered"):
        sdf.notes.add("warning", "the camera takes frames at its rate, and waits for no trigger", plugin.where)
    topics = _camera_topics(plugin, xml.name_of(sdf.element), eye)
    if eye:  # or both would ask for the one name
        keys["topic"], _, image = topics["image"].rpartition("/")
        keys["topics"] = {"image": image, "camera_info": topics["camera_info"].rpartition("/")[2]}
    return topics if has_depth else {key: topics[key] for key in ("image", "camera_info")}


def _camera_topics(plugin: GazeboPlugin, sensor: str, eye: str) -> Topics:
    if plugin.is_ros2:
        camera = "/".join(filter(None, (plugin.text("camera_name") or sensor, eye)))
        return {key: plugin.topic(f"{camera}/{name}") for key, (_, name) in CAMERA_TOPICS.items()}
    side = next((side for side in ("left", "right") if side in eye), eye)
    camera = "/".join(filter(None, (plugin.text("cameraName").strip("/"), side)))
    names = {key: plugin.text(tag) or name for key, (tag, name) in CAMERA_TOPICS.items()}
    return {key: plugin.topic(f"{camera}/{name}" if camera and name[0] != "/" else name) for key, name in names.items()}


def _depth_keys(plugin: GazeboPlugin) -> Given:
    if plugin.is_ros2:
        return {
            "color": True,
            "min_depth": plugin.size(0.4, "min_depth"),
            "max_depth": plugin.size(0, "max_depth") or None,
        }
    return {
        "color": True,
        "min_depth": plugin.size(0.4, "pointCloudCutoff"),
        "max_depth": plugin.size(5.0, "pointCloudCutoffMax") if plugin.kind == "openni_kinect" else None,
        "depth_message": "millimetres" if plugin.flag("useDepth16UC1Format") else "nan",
    }


def _throttle(keys: Given, limit: float) -> None:
    """A plugin passes on the first sample that comes a whole period of its own after the last."""
    if limit:
        rate = keys.get("rate", limit)
        keys["rate"] = rate / max(math.ceil(min(rate / limit, 1e18) - 1e-6), 1)


def _noisier(noise: dict[str, float], stddev: float) -> dict[str, float]:
    return noise | {"stddev": math.hypot(noise.get("stddev", 0.0), stddev)}


_RAYS = "ray gpu_ray lidar gpu_lidar"
# The plugins, the types of sensor that they suit, and their reader.
_READERS: tuple[tuple[str, str, Callable[[GazeboPlugin, SdfSensor, Given], Topics]], ...] = (
    ("imu_sensor", "imu", _imu),
    ("gps_sensor", "gps navsat", _gps),
    ("bumper", "contact", _bumper),
    ("ft_sensor", "force_torque", _force_torque),
    ("laser gpu_laser", _RAYS, _laser),
    ("block_laser", _RAYS, _block_laser),
    ("velodyne_laser velodyne_gpu_laser", _RAYS, _velodyne),
    ("range", _RAYS, _range),
    ("ray_sensor", _RAYS, _ray_sensor),
    ("camera multicamera", "camera wideanglecamera multicamera", _camera),
    ("camera depth_camera openni_kinect", "depth depth_camera", _camera),
)
