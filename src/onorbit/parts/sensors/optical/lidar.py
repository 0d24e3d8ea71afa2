"""A scanning range finder. Its beams fan out about x: azimuth turns towards y, and elevation towards z."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.keys import KeyProblem, Keys
from onorbit.model.sdf import elements as xml
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import PythonOutput
from onorbit.parts.ros_names import topic_parts
from onorbit.parts.sensors.optical.messages import LIDAR_POINT, cloud_layout, data_field
from onorbit.parts.sensors.optical.optical_sensor import Distance, OpticalKeys, OpticalSensor, points_along
from onorbit.parts.sensors.optical.scenery import Shapes
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.topics import (
    RosNames,
    Topic,
)

if TYPE_CHECKING:
    from onorbit.rays.ranging import Ranger

MAX_BEAMS = 2**22
MAX_SAMPLES = 2**16  # along one axis

Angle = Annotated[float, Field(ge=-6.3, le=6.3)]  # rad


class FanKeys(Keys):
    samples: Annotated[int, Field(ge=1, le=MAX_SAMPLES)] = 1
    """The number of beams. Both ends have one."""
    min_angle: Angle = 0.0
    """Of the first beam, in rad from the sensor's x."""
    max_angle: Angle = 0.0
    """Of the last beam, in rad from the sensor's x."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.max_angle < self.min_angle:
            raise KeyProblem("is less than min_angle", "Give the smaller angle first.", ["max_angle"])
        return self

    @property
    def angles(self) -> Array:
        return np.linspace(self.min_angle, self.max_angle, self.samples)


class HorizontalFan(FanKeys):
    samples: Annotated[int, Field(ge=1, le=MAX_SAMPLES)] = 640
    """The number of beams. Both ends have one."""
    min_angle: Angle = -math.pi
    """Of the first beam, in rad from the sensor's x. A lone beam is by default straight ahead."""
    max_angle: Angle = math.pi
    """Of the last beam, in rad from the sensor's x."""

    @property
    def angles(self) -> Array:
        is_range_finder = self.samples == 1 and "min_angle" not in self.model_fields_set
        return np.zeros(1) if is_range_finder else super().angles


class LidarRangeKeys(Keys):
    min: Distance = 0.1
    """In m. Whatever is nearer is seen through."""
    max: Distance = 100.0
    """In m."""
    resolution: Distance = 0.0
    """In m. Ranges are rounded to a multiple of it, and 0 is exact."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.max <= self.min:
            raise KeyProblem(f"is not beyond the least range, {self.min:g} m", "Give a greater one.", ["max"])
        return self


class LidarKeys(OpticalKeys):
    horizontal: HorizontalFan = HorizontalFan()
    """The azimuths, which turn from x towards y."""
    vertical: FanKeys = FanKeys()
    """The elevations, which turn towards z."""
    range: LidarRangeKeys = LidarRangeKeys()
    """How near and how far it sees."""
    noise: NoiseKeys = NoiseKeys()
    """Of each range, in m."""
    geometry: Shapes = "visual"
    """Which of the links' shapes it sees."""
    message: Literal["scan", "points", "point_cloud", "range"] = "scan"
    """Which message takes the name that `topic` gives. A PointCloud or a Range is there only if it is chosen."""
    points_topic: str | None = None
    """A further topic for its point cloud."""
    radiation: Literal["ultrasound", "infrared"] = "infrared"
    """The radiation type that a Range message states."""
    field_of_view: Annotated[float, Field(ge=0, le=12.6)] | None = None
    """The field of view that a Range message states, in rad. By default it is that of the wider fan."""
    range_noise: NoiseKeys = NoiseKeys()
    """Of a Range message, in m. It is added to the least of the beams' ranges."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.vertical.samples > 1 and not {"min_angle", "max_angle"} & self.vertical.model_fields_set:
            mend = "Give `min_angle` and `max_angle`, or every row has the same beams."
            raise KeyProblem("has several rows but no angles", mend, ["vertical"])
        if self.horizontal.samples * self.vertical.samples > MAX_BEAMS:
            raise KeyProblem(
                f"makes more than the limit of {MAX_BEAMS:,} beams", "Give fewer.", ["vertical", "samples"]
            )
        return self


@dataclass(frozen=True)
class Scan:
    """Rows run up from the lowest elevation, and columns anticlockwise from the least azimuth."""

    time: float
    ranges: NDArray[np.float32]  # (rows, columns) m; infinity where nothing is in range
    intensities: NDArray[np.float32]  # the cosine of the angle of incidence; 0 where nothing is in range


class Lidar(OpticalSensor):
    def __init__(self, spec: SensorSpec[LidarKeys], context: DeviceContext) -> None:
        self._settings = spec.settings
        none: Any = np.empty((0, spec.settings.vertical.samples, spec.settings.horizontal.samples), np.float32)
        scans = PythonOutput(context.clock, spec.rate, self._scan, Scan(none[:, 0, 0], none, none))
        super().__init__(spec, context, {"scan": scans})

    @property
    def azimuths(self) -> Array:
        return self._settings.horizontal.angles

    @property
    def elevations(self) -> Array:
        return self._settings.vertical.angles

    def points(self, scan: Scan) -> NDArray[np.float32]:
        """Return (rows, columns, 3) positions in the sensor's frame, and NaN where nothing is in range."""
        if not isinstance(scan, Scan) or scan.ranges.shape[-2:] != self._beams.shape[:2]:
            raise InputError(f"this is no scan of '{self.name}'", mend="Give one of its samples.")
        return points_along(self._beams, scan.ranges)

    @cached_property
    def _beams(self) -> NDArray[np.float32]:
        around, up = self.azimuths, self.elevations[:, None]
        parts = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
        return np.ascontiguousarray(np.stack(parts, axis=-1), np.float32)

    @cached_property
    def _ranger(self) -> "Ranger":
        from onorbit.rays.ranging import Ranger

        reach = self._settings.range
        return Ranger(self._scenery.visible_links(self._settings.geometry), self._beams, reach.min, reach.max)

    def _scan(self) -> Scan:
        self._scenery.look(self._ranger.visible, self._spec, self._spec.true_pose)
        ranges, cosines = self._ranger.measure()
        reach = self._settings.range
        self._disturb(ranges, self._settings.noise, reach.min, reach.max, reach.resolution)
        return Scan(self._clock.time, ranges, cosines)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        settings, azimuths, elevations = self._spec.settings, self.azimuths, self.elevations
        level, header = int(np.abs(elevations).argmin()), {"header": {"frame_id": self._names.frame_id}}

        def topic(message: str, message_type: str, values: Any, constants: dict[str, Any], is_wanted: bool) -> Topic:
            name = (
                self._names.topic
                if self._spec.topic and message == settings.message
                else f"{self._names.topic}/{message}"
            )
            return self._optical_topic("scan", name, message_type, message, values, header | constants, is_wanted)

        def line(scans: Scan) -> dict[str, Any]:
            return {"ranges": scans.ranges[:, level], "intensities": scans.intensities[:, level]}

        def cloud(scans: Scan) -> dict[str, Any]:
            packed = np.zeros(scans.ranges.shape, LIDAR_POINT)
            packed.view("<f4").reshape(*packed.shape, 5)[..., :3] = self.points(scans)
            packed["intensity"], packed["ring"] = scans.intensities, np.arange(len(elevations))[:, None]
            return data_field(packed)

        scan = {
            "angle_min": azimuths[0],
            "angle_max": azimuths[-1],
            "angle_increment": np.ptp(azimuths) / max(len(azimuths) - 1, 1),
            "scan_time": 1 / (self._spec.rate or np.inf),
            "range_min": settings.range.min,
            "range_max": settings.range.max,
            **dict.fromkeys(("ranges", "intensities"), np.zeros(len(azimuths), np.float32)),
        }
        yield topic("scan", "LaserScan", line, scan, True)
        is_wanted = len(elevations) > 1 or settings.message == "points"
        layout = cloud_layout(len(elevations), len(azimuths), LIDAR_POINT)
        points = topic("points", "PointCloud2", cloud, layout, is_wanted)
        if settings.points_topic:
            points = replace(
                points, aliases=(*points.aliases, f"/{topic_parts([settings.points_topic.strip('~/')])[0]}")
            )
        yield points
        if "point_cloud" in (chosen := (settings.message, *self._names.aliases)):
            count = len(elevations) * len(azimuths)
            lists = {"points": [None] * count, "channels": [{"name": "intensity", "values": [0.0] * count}]}
            yield topic("point_cloud", "PointCloud", self._point_list, lists, False)
        if "range" in chosen:
            widest = max(np.ptp(azimuths), np.ptp(elevations))
            cone = {
                "radiation_type": int(settings.radiation == "infrared"),
                "field_of_view": widest if settings.field_of_view is None else settings.field_of_view,
                "min_range": settings.range.min,
                "max_range": settings.range.max,
            }
            yield topic("range", "Range", self._nearest, cone, True)

    def _point_list(self, scans: Scan) -> dict[str, Any]:
        rows = len(scans.ranges), self._beams.size // 3
        points, intensities = self.points(scans).reshape(*rows, 3), scans.intensities.reshape(rows)
        return {"points": points, "channels.values": intensities[:, None]}

    def _nearest(self, scans: Scan) -> dict[str, Any]:
        """A miss reads as the greatest range, as in gazebo_ros."""
        noisy, reach = self._spec.stream.part("range").channels([self._settings.range_noise]), self._settings.range
        return {
            "range": noisy(scans.time, scans.ranges.min(axis=(1, 2)).astype(float)[:, None])[:, 0].clip(0, reach.max)
        }


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    block = "lidar" if xml.find(sdf.element, "lidar") else "ray"

    def fan(axis: str, samples: int) -> dict[str, Any]:
        # Gazebo interpolates up to samples × resolution readings. Here each is a beam.
        given, factor = (sdf.number(f"{block}/scan/{axis}/{key}") for key in ("samples", "resolution"))
        count = samples if given is None else given
        if count not in (0, 1):
            count = round(min(count * (factor or 1), 1e9))
        angles = {key: sdf.number(f"{block}/scan/{axis}/{key}") or 0.0 for key in ("min_angle", "max_angle")}
        return {"samples": int(count) or 1, **angles}

    return {
        "record": False,
        "horizontal": fan("horizontal", 640),
        "vertical": fan("vertical", 1),
        "range": {key: sdf.number(f"{block}/range/{key}") for key in LidarRangeKeys.model_fields},
        "noise": sdf.noise(f"{block}/noise"),
        "geometry": "visual" if sdf.element.attributes.get("type", "").startswith("gpu") else "collision",
        "points_topic": sdf.text("onorbit:topics/points"),  # from Stonefish's reader
    }


LIDAR = SensorKind(LidarKeys, _from_sdf, Lidar, default_rate=10.0)
