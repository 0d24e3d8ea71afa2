"""Where SDF and the gazebo_ros plugins keep each key of a camera."""

from typing import Any

from onorbit.model.sdf import elements as xml
from onorbit.parts.sensors.gazebo_ros import CAMERA_TOPICS
from onorbit.parts.sensors.optical.camera_settings import DistortionKeys, IntrinsicsKeys
from onorbit.parts.sensors.optical.pixel_formats import encoding_of
from onorbit.parts.sensors.sdf_settings import SdfSensor, plugin_namespace


def depth_keys(sdf: SdfSensor) -> dict[str, Any]:
    sdf.accept("camera/image/anti_aliasing")
    return _lens_keys(sdf) | {"clip": _depth_clip(sdf), "format": encoding_of(sdf.text("camera/image/format") or "")}


def camera_keys(sdf: SdfSensor) -> dict[str, Any]:
    name, samples = sdf.text("camera/image/format"), sdf.number("camera/image/anti_aliasing")
    encoding = encoding_of(name) if name else None
    if name and not encoding:
        sdf.notes.add("warning", f"the image format '{name}' is not known, so it is rgb8", sdf.element.where)
    return _lens_keys(sdf) | {"format": encoding, "anti_aliasing": None if samples is None else samples > 1}


def rgbd_keys(sdf: SdfSensor) -> dict[str, Any]:
    keys = camera_keys(sdf)
    has_own_clip = xml.find(sdf.element, "camera/depth_camera/clip")
    return keys | {"depth_clip": _depth_clip(sdf) if has_own_clip else None, "depth_noise": keys["noise"]}


def _clip(sdf: SdfSensor) -> dict[str, Any]:
    return {"near": sdf.number("camera/clip/near"), "far": sdf.number("camera/clip/far") or 100.0}


def _depth_clip(sdf: SdfSensor) -> dict[str, Any]:
    return {key: sdf.number(f"camera/depth_camera/clip/{key}") or outer for key, outer in _clip(sdf).items()}


def _lens_keys(sdf: SdfSensor) -> dict[str, Any]:
    sdf.accept("camera/depth_camera/output")
    is_fisheye = "wide" in sdf.element.attributes.get("type", "")
    projection = (sdf.text("camera/lens/type") or "stereographic") if is_fisheye else "pinhole"
    if is_fisheye and xml.flag(sdf.element, "camera/lens/scale_to_hfov", True):
        sdf.accept("camera/lens/scale_to_hfov", "camera/lens/env_texture_size")
    if projection == "custom":
        sdf.notes.add("warning", "a custom lens is drawn as an equidistant one", sdf.element.where)
    if xml.text(sdf.element, "camera/distortion/center").split() == ["0.5", "0.5"]:
        sdf.accept("camera/distortion/center")
    keys = {
        "record": False,
        "width": _whole(sdf.number("camera/image/width"), 320),
        "height": _whole(sdf.number("camera/image/height"), 240),
        "horizontal_fov": sdf.number("camera/horizontal_fov"),
        "projection": {"gnomonical": "pinhole", "custom": "equidistant"}.get(projection, projection),
        "intrinsics": {key: sdf.number(f"camera/lens/intrinsics/{key}") for key in IntrinsicsKeys.model_fields},
        "distortion": {
            key: sdf.number(f"camera/distortion/{key}") for key in DistortionKeys.model_fields if not is_fisheye
        },
        "quadratic_noise": sdf.number("camera/onorbit:quadratic_noise"),  # from Stonefish's reader
        "clip": _clip(sdf),
        "noise": sdf.noise("camera/noise"),
        "optical_frame_id": sdf.text("camera/optical_frame_id"),
        "topics": {key: sdf.text(f"onorbit:topics/{key}") for key in CAMERA_TOPICS},  # from Stonefish's reader
    }
    for plugin in xml.find_all(sdf.element, "plugin"):  # the names that version 0.1 gave
        if name := xml.text(plugin, "cameraName") or xml.text(plugin, "camera_name"):
            below = {
                key: xml.text(plugin, tag).removeprefix(f"/{name.strip('/')}/")
                for key, (tag, _) in CAMERA_TOPICS.items()
            }
            keys["topic"] = f"{plugin_namespace(plugin)}/{name.lstrip('/')}"
            keys["topics"] = {key: topic for key, topic in below.items() if topic}
    return keys


def _whole(number: float | None, default: int) -> float:
    return default if number is None else int(number) if number.is_integer() else number
