"""Every kind of sensor, by its `type`. A new kind is one file and one line here."""

import importlib

from onorbit.parts.sensors.sensor import SensorKind

# "module:NAME" of a `SensorKind` below this package. A module is imported when a scene first has such a sensor.
SENSOR_TYPES: dict[str, str] = {
    "imu": "imu:IMU",
    **dict.fromkeys(("gps", "navsat"), "gps:GPS"),
    "star_tracker": "star_tracker:STAR_TRACKER",
    "sun_sensor": "sun_sensor:SUN_SENSOR",
    "magnetometer": "magnetometer:MAGNETOMETER",
    "force_torque": "force_torque:FORCE_TORQUE",
    "contact": "contact:CONTACT",
    "odometry": "odometry:ODOMETRY",
    "range_bearing": "range_bearing:RANGE_BEARING",
    "relative_pose": "relative_pose:RELATIVE_POSE",
    "encoder": "encoder:ENCODER",
    **dict.fromkeys(("lidar", "ray", "gpu_lidar", "gpu_ray"), "optical.lidar:LIDAR"),
    **dict.fromkeys(("camera", "wideanglecamera", "wide_angle_camera"), "optical.camera:CAMERA"),
    **dict.fromkeys(("depth_camera", "depth"), "optical.camera:DEPTH_CAMERA"),
    **dict.fromkeys(("rgbd_camera", "rgbd"), "optical.camera:RGBD_CAMERA"),
}


def load_kind(sensor_type: str) -> SensorKind:
    module, _, name = SENSOR_TYPES[sensor_type].partition(":")
    kind: SensorKind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return kind
