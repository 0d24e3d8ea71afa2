"""The keys of cameras, and where SDF keeps each."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from onorbit.devices.sensors.optical.optical_sensor import Distance, OpticalSettings
from onorbit.devices.sensors.optical.pixel_formats import Encoding, encoding_of
from onorbit.devices.sensors.sdf_settings import SdfSensor
from onorbit.devices.sensors.settings import KeyProblem, Noise, Section
from onorbit.model.sdf import elements as xml

MAX_SIDE, MAX_PIXELS = 16_384, 2**25

Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Pixels = Annotated[float, Field(ge=-1e6, le=1e6)]
FocalLength = Annotated[float, Field(ge=1e-3, le=1e9)]  # in pixels
Coefficient = Annotated[float, Field(ge=-1e3, le=1e3)]
Projection = Literal["pinhole", "stereographic", "equidistant", "equisolid_angle", "orthographic"]
TopicKey = Literal["image", "camera_info", "depth", "depth_camera_info", "points"]

_WIDEST = {"pinhole": math.pi - 1e-3, "orthographic": math.pi + 1e-3}
_PLUGIN_TOPICS = {
    "image": "imageTopicName",
    "camera_info": "cameraInfoTopicName",
    "depth": "depthImageTopicName",
    "depth_camera_info": "depthImageCameraInfoTopicName",
    "points": "pointCloudTopicName",
}


class Intrinsics(Section):
    """In pixels, with the first pixel's centre at (0, 0). What is left out follows from the size and field of view."""

    fx: FocalLength | None = None
    fy: FocalLength | None = None
    cx: Pixels | None = None
    cy: Pixels | None = None
    s: Pixels = 0.0


class Distortion(Section):
    """Brown and Conrady's, in the order of ROS's plumb_bob."""

    k1: Coefficient = 0.0
    k2: Coefficient = 0.0
    p1: Coefficient = 0.0
    p2: Coefficient = 0.0
    k3: Coefficient = 0.0


class Clip(Section):
    near: Distance = 0.1
    far: Distance = 1e6

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.far <= self.near:
            raise KeyProblem(f"is not beyond `near`, {self.near:g} m", "Give a greater distance.", ["far"])
        return self


class LensSettings(OpticalSettings):
    """All that a depth camera has."""

    width: Side = 640
    height: Side = 480
    horizontal_fov: Annotated[float, Field(ge=1e-6, le=6.284)] = 1.047
    projection: Projection = "pinhole"
    intrinsics: Intrinsics = Intrinsics()
    distortion: Distortion = Distortion()
    clip: Clip = Clip()
    noise: Noise = Noise()
    optical_frame_id: str | None = None
    topics: dict[TopicKey, str] = Field(default_factory=dict)  # below `topic`

    @model_validator(mode="after")
    def _check_lens(self) -> Self:
        if self.width * self.height > MAX_PIXELS:
            raise KeyProblem(f"makes more than the limit of {MAX_PIXELS:,} pixels", "Give a smaller image.", ["height"])
        if self.horizontal_fov > _WIDEST.get(self.projection, math.inf):
            mend = "Give less than π, in radians, or a fisheye's `projection`."
            raise KeyProblem(f"is too wide for the {self.projection} projection", mend, ["horizontal_fov"])
        if self.projection != "pinhole" and self.distortion != Distortion():
            raise KeyProblem("is only for the pinhole projection", "Remove one of the two.", ["distortion"])
        return self


class CameraSettings(LensSettings):
    format: Encoding = "rgb8"
    anti_aliasing: bool = True
    exposure: Annotated[float, Field(gt=0, le=1e6)] = 1.0  # multiplies all light
    ambient: Annotated[float, Field(ge=0, le=1e3)] | None = None  # in Suns; None suits it to the surroundings


class RgbdSettings(CameraSettings):
    depth_clip: Clip | None = None  # None is `clip`
    depth_noise: Noise = Noise()


def depth_keys(sdf: SdfSensor) -> dict[str, Any]:
    sdf.accept("camera/image/format", "camera/image/anti_aliasing")
    return _lens_keys(sdf) | {"clip": _depth_clip(sdf)}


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
        "intrinsics": {key: sdf.number(f"camera/lens/intrinsics/{key}") for key in Intrinsics.model_fields},
        "distortion": {
            key: sdf.number(f"camera/distortion/{key}") for key in Distortion.model_fields if not is_fisheye
        },
        "clip": _clip(sdf),
        "noise": sdf.noise("camera/noise"),
        "optical_frame_id": sdf.text("camera/optical_frame_id"),
        "topics": {key: sdf.text(f"onorbit:topics/{key}") for key in _PLUGIN_TOPICS},  # from Stonefish's reader
    }
    for plugin in xml.find_all(sdf.element, "plugin"):
        if name := xml.text(plugin, "cameraName") or xml.text(plugin, "camera_name"):
            namespace = xml.text(plugin, "ros/namespace") or xml.text(plugin, "robotNamespace")
            below = {
                key: xml.text(plugin, tag).removeprefix(f"/{name.strip('/')}/") for key, tag in _PLUGIN_TOPICS.items()
            }
            keys["topic"] = f"{namespace.rstrip('/')}/{name.lstrip('/')}"
            keys["topics"] = {key: topic for key, topic in below.items() if topic}
    return keys


def _whole(number: float | None, default: int) -> float:
    return default if number is None else int(number) if number.is_integer() else number
