"""The topics of lidars and cameras."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.parts.sensors.optical.camera import DEPTH_ENCODING, Camera
from onorbit.parts.sensors.optical.lidar import Lidar, Scan
from onorbit.parts.sensors.optical.pixel_formats import pixel_bytes
from onorbit.ros.names import topic_parts
from onorbit.ros.sensor_names import SensorNames, sensor_names
from onorbit.ros.topic import Topic
from onorbit.simulation import Simulation

_XYZ = [(axis, "<f4") for axis in "xyz"]
DEPTH_POINT = np.dtype(_XYZ)
LIDAR_POINT = np.dtype([*_XYZ, ("intensity", "<f4"), ("ring", "<u2")], align=True)
POINT_FIELD_TYPES = {"<u2": 4, "<f4": 7}  # sensor_msgs/PointField's codes

_CAMERA_TOPICS = {
    "image": "image_raw",
    "camera_info": "camera_info",
    "depth": "depth/image_raw",
    "depth_camera_info": "depth/camera_info",
    "points": "points",
}


def topics(sim: Simulation) -> Iterable[Topic]:
    for names in sensor_names(sim):
        if isinstance(names.device, Lidar):
            yield from _lidar_topics(names.device, names)
        elif isinstance(names.device, Camera):
            yield from _camera_topics(names.device, names)


def _lidar_topics(lidar: Lidar, names: SensorNames) -> Iterator[Topic]:
    settings, azimuths, elevations = lidar._spec.settings, lidar.azimuths, lidar.elevations
    level, header = int(np.abs(elevations).argmin()), {"header": {"frame_id": names.frame_id}}

    def topic(message: str, message_type: str, values: Any, constants: dict[str, Any], is_wanted: bool) -> Topic:
        name = names.topic if lidar._spec.topic and message == settings.message else f"{names.topic}/{message}"
        return _topic(names, "scan", name, message_type, message, values, header | constants, is_wanted)

    def line(scans: Scan) -> dict[str, Any]:
        return {"ranges": scans.ranges[:, level], "intensities": scans.intensities[:, level]}

    def cloud(scans: Scan) -> dict[str, Any]:
        packed = np.zeros(scans.ranges.shape, LIDAR_POINT)
        packed.view("<f4").reshape(*packed.shape, 5)[..., :3] = lidar.points(scans)
        packed["intensity"], packed["ring"] = scans.intensities, np.arange(len(elevations))[:, None]
        return _data(packed)

    scan = {
        "angle_min": azimuths[0],
        "angle_max": azimuths[-1],
        "angle_increment": np.ptp(azimuths) / max(len(azimuths) - 1, 1),
        "scan_time": 1 / (lidar._spec.rate or np.inf),
        "range_min": settings.range.min,
        "range_max": settings.range.max,
        **dict.fromkeys(("ranges", "intensities"), np.zeros(len(azimuths), np.float32)),
    }
    yield topic("scan", "LaserScan", line, scan, True)
    is_wanted = len(elevations) > 1 or settings.message == "points"
    yield topic("points", "PointCloud2", cloud, _cloud(len(elevations), len(azimuths), LIDAR_POINT), is_wanted)


def _camera_topics(camera: Camera, names: SensorNames) -> Iterator[Topic]:
    settings, info, header = camera._spec.settings, camera.info, {"header": {"frame_id": names.frame_ids["optical"]}}
    below, base = _CAMERA_TOPICS | settings.topics, names.topic
    parent, _, last = base.rpartition("/")
    if parent and last in ("image", "image_raw"):  # the image's own topic was given, so the others go beside it
        below["image" if "image" in camera.outputs else "depth"], base = last, parent
    if "image" not in camera.outputs:  # so that the depth's topics may have these names
        del below["image"], below["camera_info"]
    below = dict(zip(below, topic_parts([name.strip("~/") for name in below.values()]), strict=True))
    size = {"height": info.height, "width": info.width}

    def topic(key: str, output: str, message_type: str, values: Any, constants: dict[str, Any]) -> Topic:
        name, quantity = f"{base}/{below[key]}", key.removeprefix("depth_")
        return _topic(names, output, name, message_type, quantity, values, header | constants, key != "points")

    def pictures(output: str, info_key: str, encoding: str, pixel_size: int) -> Iterator[Topic]:
        step = info.width * pixel_size
        layout = size | {"encoding": encoding, "step": step, "data": _blank(info.height * step)}
        yield topic(output, output, "Image", lambda images: _data(images.pixels), layout)
        projection = np.column_stack((info.matrix, np.zeros(3)))
        lens = {"d": info.distortion, "k": info.matrix.ravel(), "r": np.eye(3).ravel(), "p": projection.ravel()}
        lens_model = {"distortion_model": info.distortion_model}
        yield topic(info_key, "camera_info", "CameraInfo", lambda _: {}, size | lens | lens_model)

    if "image" in camera.outputs:
        yield from pictures("image", "camera_info", settings.format, pixel_bytes(settings.format))
    if "depth" in camera.outputs:
        yield from pictures("depth", "depth_camera_info", DEPTH_ENCODING, 4)
        layout = _cloud(info.height, info.width, DEPTH_POINT)
        yield topic("points", "depth", "PointCloud2", lambda depths: _data(camera.points(depths)), layout)


def _topic(
    names: SensorNames,
    output: str,
    name: str,
    message_type: str,
    quantity: str,
    values: Any,
    constants: dict[str, Any],
    is_wanted: bool,
) -> Topic:
    device = names.device
    return Topic(
        name,
        f"sensor_msgs/msg/{message_type}",
        quantity,
        values,
        constants,
        subjects=(device._scoped_name,),
        rate=device._spec.rate,
        source=device.outputs[output],
        recorded_by_default=is_wanted and device._spec.settings.record,
        sensor_qos=True,
    )


def _cloud(height: int, width: int, point: np.dtype[Any]) -> dict[str, Any]:
    fields = [
        {"name": name, "offset": offset, "datatype": POINT_FIELD_TYPES[kind.str], "count": 1}
        for name, (kind, offset, *_) in (point.fields or {}).items()
    ]
    row = width * point.itemsize
    sizes = {"height": height, "width": width, "point_step": point.itemsize, "row_step": row}
    return sizes | {"fields": fields, "data": _blank(height * row)}


def _blank(size: int) -> NDArray[np.uint8]:
    """Zeros that take no memory, since most of these topics are never used."""
    return np.broadcast_to(np.uint8(0), size)


def _data(batch: NDArray[Any]) -> dict[str, Any]:
    return {"data": np.ascontiguousarray(batch).view(np.uint8).reshape(len(batch), -1 if len(batch) else 1)}
