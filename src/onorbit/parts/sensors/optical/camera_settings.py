"""The keys of cameras."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.parts.sensors.optical.optical_sensor import Distance, OpticalKeys
from onorbit.parts.sensors.optical.pixel_formats import Encoding
from onorbit.parts.sensors.settings import NoiseKeys, Size

MAX_SIDE, MAX_PIXELS = 16_384, 2**25

Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Pixels = Annotated[float, Field(ge=-1e6, le=1e6)]
FocalLength = Annotated[float, Field(ge=1e-3, le=1e9)]  # in pixels
Coefficient = Annotated[float, Field(ge=-1e3, le=1e3)]
Projection = Literal["pinhole", "stereographic", "equidistant", "equisolid_angle", "orthographic"]
TopicKey = Literal["image", "camera_info", "depth", "depth_camera_info", "points"]

_WIDEST = {"pinhole": math.pi - 1e-3, "orthographic": math.pi + 1e-3}


class IntrinsicsKeys(Keys):
    """In pixels, with the first pixel's centre at (0, 0). What is left out follows from the size and field of view."""

    fx: FocalLength | None = None
    """The focal length across, in pixels. By default it is `fy`, or else follows from the field of view."""
    fy: FocalLength | None = None
    """The focal length down, in pixels. By default it is `fx`."""
    cx: Pixels | None = None
    """The column of the optical axis, in pixels. By default it is the middle."""
    cy: Pixels | None = None
    """The row of the optical axis, in pixels. By default it is the middle."""
    s: Pixels = 0.0
    """The skew, in pixels."""


class DistortionKeys(Keys):
    """Brown and Conrady's, in the order of ROS's plumb_bob."""

    k1: Coefficient = 0.0
    """The radial coefficient of r²."""
    k2: Coefficient = 0.0
    """The radial coefficient of r⁴."""
    p1: Coefficient = 0.0
    """The first tangential coefficient."""
    p2: Coefficient = 0.0
    """The second tangential coefficient."""
    k3: Coefficient = 0.0
    """The radial coefficient of r⁶."""


class ClipKeys(Keys):
    near: Distance = 0.1
    """In m. Whatever is nearer is seen through."""
    far: Distance = 1e6
    """In m. The Earth and the Sun are never clipped."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.far <= self.near:
            raise KeyProblem(f"is not beyond `near`, {self.near:g} m", "Give a greater distance.", ["far"])
        return self


class LensKeys(OpticalKeys):
    """What every camera has."""

    width: Side = 640
    """In pixels."""
    height: Side = 480
    """In pixels."""
    horizontal_fov: Annotated[float, Field(ge=1e-6, le=6.284)] = 1.047
    """The field of view across the image, in rad."""
    projection: Projection = "pinhole"
    """A pinhole, or one of the fisheyes."""
    intrinsics: IntrinsicsKeys = IntrinsicsKeys()
    """The camera matrix, in place of the one that the size and field of view give."""
    distortion: DistortionKeys = DistortionKeys()
    """Of a pinhole, as in ROS's plumb_bob."""
    clip: ClipKeys = ClipKeys()
    """How near and how far it sees."""
    noise: NoiseKeys = NoiseKeys()
    """Of each pixel: a share of full scale, or in m for a depth camera."""
    quadratic_noise: Size = 0.0
    """In 1/m. Each depth gets white noise with a deviation of this times its square, as a stereo camera's does."""
    optical_frame_id: str | None = None
    """Of images and clouds. By default it is the sensor's frame with `_optical`."""
    topics: dict[TopicKey, str] = Field(default_factory=dict)
    """Other names for its topics, below `topic`."""

    @model_validator(mode="after")
    def _check_lens(self) -> Self:
        if self.width * self.height > MAX_PIXELS:
            raise KeyProblem(f"makes more than the limit of {MAX_PIXELS:,} pixels", "Give a smaller image.", ["height"])
        if self.horizontal_fov > _WIDEST.get(self.projection, math.inf):
            mend = "Give less than π, in radians, or a fisheye's `projection`."
            raise KeyProblem(f"is too wide for the {self.projection} projection", mend, ["horizontal_fov"])
        if self.projection != "pinhole" and self.distortion != DistortionKeys():
            raise KeyProblem("is only for the pinhole projection", "Remove one of the two.", ["distortion"])
        return self


class CameraKeys(LensKeys):
    format: Encoding = "rgb8"
    """The image's encoding."""
    anti_aliasing: bool = True
    """Cast four more rays in each pixel at an edge."""
    exposure: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    """A factor on all light."""
    ambient: Annotated[float, Field(ge=0, le=1e3)] | None = None
    """Light that reaches everywhere, in Suns. By default it suits the surroundings."""
    baseline: Pixels = 0.0
    """How far it is to the right of the first camera of its stereo pair, in m. Only CameraInfo's P holds it."""


class DepthKeys(CameraKeys):
    min_depth: Distance = 0.0
    """In m. Whatever is nearer hides what is behind it, but gives no depth."""
    max_depth: Distance | None = None
    """In m. By default only the clip limits it."""
    depth_message: Literal["infinity", "nan", "millimetres"] = "infinity"
    """What a message has where there is no depth. With `millimetres` it is 16UC1, and has 0 there."""


class DepthCameraKeys(DepthKeys):
    color: bool = False
    """Whether it also gives an image, which has no noise."""


class RgbdKeys(DepthKeys):
    depth_clip: ClipKeys | None = None
    """How near and how far the depth is measured. By default it is `clip`."""
    depth_noise: NoiseKeys = NoiseKeys()
    """Of each depth, in m."""
