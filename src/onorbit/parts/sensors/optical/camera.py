"""Cameras for colour, depth or both. Each looks along its frame's x, with z up, as in Gazebo."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose, as_vector
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import Output, PythonOutput
from onorbit.parts.ros_names import topic_parts
from onorbit.parts.sensors.gazebo_ros import CAMERA_TOPICS
from onorbit.parts.sensors.optical.camera_sdf import camera_keys, depth_keys, rgbd_keys
from onorbit.parts.sensors.optical.camera_settings import CameraKeys, DepthCameraKeys, LensKeys, RgbdKeys
from onorbit.parts.sensors.optical.lens import CameraInfo, calibration, pixel_rays
from onorbit.parts.sensors.optical.messages import DEPTH_POINT, blank, cloud_layout, data_field
from onorbit.parts.sensors.optical.optical_sensor import OpticalSensor, points_along
from onorbit.parts.sensors.optical.pixel_formats import channels_of, digitized, no_images, pixel_bytes
from onorbit.parts.sensors.sensor import SensorFrame, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.topics import (
    RosNames,
    Topic,
)
from onorbit.physics.samples import POSITION

if TYPE_CHECKING:
    from onorbit.rays.ranging import Ranger
    from onorbit.rays.rendering import Renderer

OPTICAL = Pose(orientation=(-0.5, 0.5, -0.5, 0.5))  # ROS's optical frame in the sensor's
DEPTH_ENCODING = "32FC1"
_CAMERA_TOPICS = {key: name for key, (_, name) in CAMERA_TOPICS.items()}
_COLOR_KEYS = ("image", "camera_info")


@dataclass(frozen=True)
class Image:
    """Depth is in m, and infinity where nothing is in range."""

    time: float
    pixels: NDArray[Any]  # (height, width), and 3 more for colour
    encoding: str  # ROS's name


class Camera(OpticalSensor):
    def __init__(self, spec: SensorSpec[Any], context: DeviceContext, *, color: bool, depth: bool) -> None:
        settings, no_times = spec.settings, np.empty(0)
        optical_id = settings.optical_frame_id
        if optical_id is None and "optical" in (spec.frame_id or ""):  # as gazebo_ros's frameName usually is
            optical_id, spec = spec.frame_id, replace(spec, frame_id=None)
        self._frames = (SensorFrame("optical", OPTICAL, optical_id),)
        self._calibration, self._optical_pose = calibration(settings), spec.true_pose @ OPTICAL
        outputs: dict[str, Output[Any]] = {}

        def add(name: str, measure: Any, empty: Any) -> None:
            outputs[name] = PythonOutput(context.clock, spec.rate, measure, replace(empty, time=no_times))

        size, info = (settings.height, settings.width), self._calibration
        blank_image, self._is_for_color = Image(0, no_images(settings.format, *size), settings.format), color
        if color:
            add("image", self._image, blank_image)
        if depth:
            add("depth", self._depth, Image(0, np.empty((0, *size), np.float32), DEPTH_ENCODING))
        if not color and settings.color:  # after the depth, which `read` gives
            add("image", self._image, blank_image)
        no_infos = replace(info, matrix=np.empty((0, 3, 3)), distortion=np.empty((0, info.distortion.size)))
        self._pictures = tuple(outputs)
        add("camera_info", lambda: self.info, no_infos)
        super().__init__(spec, context, outputs)

    @property
    def info(self) -> CameraInfo:
        info = self._calibration
        return replace(info, time=self._clock.time, matrix=info.matrix.copy(), distortion=info.distortion.copy())

    def points(self, depth: Image) -> NDArray[np.float32]:
        """Return a depth image as (height, width, 3) positions in the optical frame, and NaN where it has none."""
        is_depth = isinstance(depth, Image) and depth.encoding == DEPTH_ENCODING
        if not is_depth or depth.pixels.shape[-2:] != self._rays.shape[:2]:
            raise InputError(f"this is no depth image of '{self.name}'", mend='Give a sample of outputs["depth"].')
        return points_along(self._rays, depth.pixels)

    @cached_property
    def _rays(self) -> NDArray[np.float32]:
        return pixel_rays(self._calibration, self._spec.settings.projection)

    @cached_property
    def _renderer(self) -> "Renderer":
        from onorbit.parts.sensors.optical.illumination import new_lighting
        from onorbit.rays.rendering import Renderer
        from onorbit.rays.shading import LitScene

        settings, scenery = self._spec.settings, self._scenery
        lighting, clip = new_lighting(scenery.surroundings, settings.ambient), settings.clip
        lit_scene = LitScene(
            visible=scenery.visible_links("visual"),
            paint=scenery.paint,
            lighting=lighting,
            near=clip.near,
            far=clip.far,
        )
        return Renderer(lit_scene, self._rays, settings.exposure, settings.anti_aliasing)

    @cached_property
    def _ranger(self) -> "Ranger":
        from onorbit.rays.ranging import Ranger

        clip = getattr(self._spec.settings, "depth_clip", None) or self._spec.settings.clip
        return Ranger(self._scenery.visible_links("visual"), self._rays, clip.near, clip.far)

    def _image(self) -> Image:
        from onorbit.parts.sensors.optical.illumination import illuminate

        settings, lit_scene, time = self._spec.settings, self._renderer.lit_scene, self._clock.time
        pose = self._scenery.look(lit_scene.visible, self._spec, self._optical_pose)
        origin = as_vector(self._scenery.context.present.sample().orbit[0, POSITION])
        illuminate(lit_scene.lighting, self._scenery.surroundings, time, origin, pose)
        levels = channels_of(self._renderer.render(), settings.format)
        if self._is_for_color and settings.noise != NoiseKeys():
            levels = levels / np.float32(255)
            self._spec.stream.part("image").add_to_frame(settings.noise, time, levels)
            levels *= 255
        return Image(time, digitized(levels, settings.format), settings.format)

    def _depth(self) -> Image:
        settings, ranger = self._spec.settings, self._ranger
        self._scenery.look(ranger.visible, self._spec, self._optical_pose)
        depths, _ = ranger.measure()
        if growth := settings.quadratic_noise:
            is_hit = depths < np.inf
            found, generator = depths[is_hit], self._spec.stream.part("quadratic").generator(self._clock.time)
            depths[is_hit] += growth * found**2 * generator.standard_normal(found.shape, np.float32)
        self._disturb(depths, getattr(settings, "depth_noise", settings.noise), ranger.near, ranger.far)
        if settings.min_depth or settings.max_depth:
            depths[(depths <= settings.min_depth) | (depths >= (settings.max_depth or np.inf))] = np.inf
        return Image(self._clock.time, depths, DEPTH_ENCODING)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        settings = self._spec.settings
        info = self.info
        header = {"header": {"frame_id": self._names.frame_ids["optical"]}}
        below, base = _CAMERA_TOPICS | settings.topics, self._names.topic
        parent, _, last = base.rpartition("/")
        if parent and last in ("image", "image_raw"):  # the image's own topic was given, so the others go beside it
            below["image" if self._is_for_color else "depth"], base = last, parent
        if not self._is_for_color:  # so that the depth's topics may have these names
            below |= {key: settings.topics.get(key, f"color/{below.pop(key)}") for key in _COLOR_KEYS}
        below = dict(zip(below, topic_parts([name.strip("~/") for name in below.values()]), strict=True))
        size = {"height": info.height, "width": info.width}

        def topic(key: str, output: str, message_type: str, values: Any, constants: dict[str, Any]) -> Topic:
            name = f"{base}/{below[key]}"
            quantity = key.removeprefix("depth_")
            aliases = self._names.aliases.get(key, ())
            if aliases and key in _COLOR_KEYS and not self._is_for_color:  # these have no other name
                name = aliases[0]
            row = self._optical_topic(output, name, message_type, quantity, values, header | constants, key != "points")
            return replace(row, aliases=aliases)

        def pictures(output: str, info_key: str, encoding: str, pixel_size: int, coded: Any) -> Iterator[Topic]:
            step = info.width * pixel_size
            layout = size | {"encoding": encoding, "step": step, "data": blank(info.height * step)}
            yield topic(output, output, "Image", lambda images: data_field(coded(images.pixels)), layout)
            projection = np.column_stack((info.matrix, (0.0 - info.matrix[0, 0] * settings.baseline, 0.0, 0.0)))
            lens = {"d": info.distortion, "k": info.matrix.ravel(), "r": np.eye(3).ravel(), "p": projection.ravel()}
            lens_model = {"distortion_model": info.distortion_model}
            yield topic(info_key, "camera_info", "CameraInfo", lambda _: {}, size | lens | lens_model)

        color = pictures("image", "camera_info", settings.format, pixel_bytes(settings.format), np.asarray)
        rows = list(color) if self._is_for_color else []
        if "depth" in self.outputs:
            rows += pictures("depth", "depth_camera_info", *_DEPTH_MESSAGES[settings.depth_message])
            layout = cloud_layout(info.height, info.width, DEPTH_POINT)
            rows.append(topic("points", "depth", "PointCloud2", lambda depths: data_field(self.points(depths)), layout))
        yield from rows
        if "image" in self.outputs and not self._is_for_color:  # its file may give both CameraInfos one name
            yield from (row for row in color if not any((row.name, row.type) == (one.name, one.type) for one in rows))


def _as_millimetres(depths: NDArray[np.float32]) -> NDArray[np.uint16]:
    return np.where(depths < 65.535, 1000 * depths, 0).astype("<u2")


# By `depth_message`: the encoding, the bytes in a pixel, and what makes the pixels of depths.
_DEPTH_MESSAGES: dict[str, tuple[str, int, Any]] = {
    "infinity": (DEPTH_ENCODING, 4, np.asarray),
    "nan": (DEPTH_ENCODING, 4, lambda depths: np.where(depths < np.inf, depths, np.float32(np.nan))),
    "millimetres": ("16UC1", 2, _as_millimetres),
}


def _kind(settings: type[LensKeys], from_sdf: Any, *, color: bool, depth: bool) -> SensorKind:
    return SensorKind(settings, from_sdf, partial(Camera, color=color, depth=depth), default_rate=1.0)


CAMERA = _kind(CameraKeys, camera_keys, color=True, depth=False)
DEPTH_CAMERA = _kind(DepthCameraKeys, depth_keys, color=False, depth=True)
RGBD_CAMERA = _kind(RgbdKeys, rgbd_keys, color=True, depth=True)
