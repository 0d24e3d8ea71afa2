"""The sensors that cast rays.

An entry maps a `type`, as SDF or a scenario writes it, to "module:NAME", where NAME is a `SensorKind` and the module is
named from `onorbit.devices.sensors`, as in "optical.lidar:LIDAR". Several types may share a kind. The module is
imported when a scene first has such a sensor, so import nothing here.
"""

RAY_SENSORS: dict[str, str] = {
    **dict.fromkeys(("lidar", "ray", "gpu_lidar", "gpu_ray"), "optical.lidar:LIDAR"),
    **dict.fromkeys(("camera", "wideanglecamera", "wide_angle_camera"), "optical.camera:CAMERA"),
    **dict.fromkeys(("depth_camera", "depth"), "optical.camera:DEPTH_CAMERA"),
    **dict.fromkeys(("rgbd_camera", "rgbd"), "optical.camera:RGBD_CAMERA"),
}
