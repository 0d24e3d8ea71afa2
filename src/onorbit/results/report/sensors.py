"""The report's section on the sensors that cast no rays. The number of charts does not grow with that of sensors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import angle_between
from onorbit.results.recording import Recording
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, ranges_table, short_labels
from onorbit.results.report.thinning import Thinned
from onorbit.results.report.tracks import pieces_of
from onorbit.results.topic_data import RecordedTopic, TopicData

# In the order of their charts.
_QUANTITIES = (
    *("imu", "gps_fix", "gps_velocity", "star_attitude", "star_valid"),
    *("sun_vector", "sun_illumination", "magnetometer"),
    *("range_bearing", "target_pose", "target_valid"),
    *("encoder", "force_torque", "contact", "touching", "odometry"),
)
_RESOLUTION = 1e-9  # in each chart's unit
_CAPTION = (
    "The recorded samples, with their noise. A brief contact can fall between two of them, but Loads has its peak. "
    "Where several sensors are of one kind, each has one curve: its vector's magnitude."
)


class _Plotted(NamedTuple):
    title: str
    unit: str = ""
    axes: tuple[str, ...] = ()  # of a vector
    is_size: bool = False  # of a vector, in place of its components


_XYZ = ("x", "y", "z")


def sensor_sections(recording: Recording) -> Iterator[Section]:
    """Yield the section if any of its topics was recorded."""
    topics = [topic for quantity in _QUANTITIES for topic in recording.topics.values() if topic.quantity == quantity]
    labels = short_labels({subject for topic in topics for subject in topic.subjects})
    readings = _Readings(recording, topics)
    curves: dict[_Plotted, list[Curve]] = defaultdict(list)
    for topic in topics:
        names = [labels[subject] for subject in topic.subjects]
        for (plotted, column), kept in readings.thinned[topic.name].items():
            label = f"{names[0]} {plotted.axes[column]}" if plotted.axes else names[column]
            if np.isfinite((curve := curve_of(label, kept.points[:, 0])).y).any():
                curves[plotted].append(curve)
    charts = [
        chart
        for plotted, own in curves.items()
        for chart in colored([Chart(plotted.title, plotted.unit, tuple(own), _RESOLUTION, plotted.is_size)])
    ]
    if charts:
        yield Section("Sensors", _CAPTION, charts, ranges_table("Sensor", charts))


class _Readings:
    """`thinned` has each topic's curves, by their chart and by their axis or subject."""

    def __init__(self, recording: Recording, topics: list[RecordedTopic]) -> None:
        self.thinned: dict[str, dict[tuple[_Plotted, int], Thinned]] = defaultdict(lambda: defaultdict(Thinned))
        self._first_attitudes: dict[str, Array] = {}
        counts = Counter(topic.quantity for topic in topics)
        for piece in pieces_of(recording, _QUANTITIES):
            for plotted, column, values in self._columns(piece, recording.info.joint_units, counts):
                self.thinned[piece.topic.name][plotted, column].add(piece.time, values[:, None].astype(float))

    def _columns(
        self, piece: TopicData, joint_units: Mapping[str, str], counts: Mapping[str, int]
    ) -> Iterator[tuple[_Plotted, int, Array]]:
        if piece.topic.quantity == "encoder":
            for column, joint in enumerate(piece.topic.subjects):
                yield _Plotted("Encoder: position", joint_units[joint]), column, piece["position"][:, column]
                yield _Plotted("Encoder: velocity", f"{joint_units[joint]}/s"), column, piece["velocity"][:, column]
            return
        for plotted, values in self._measured(piece):
            if not plotted.axes:
                yield plotted, 0, values
            elif counts[piece.topic.quantity] > 1:
                yield plotted._replace(axes=(), is_size=True), 0, np.linalg.norm(values, axis=1)
            else:
                yield from ((plotted, axis, component) for axis, component in enumerate(values.T))

    def _measured(self, piece: TopicData) -> Iterator[tuple[_Plotted, Array]]:
        match piece.topic.quantity:
            case "imu":
                yield _Plotted("IMU: specific force", "m/s²", _XYZ), piece["linear_acceleration"]
                yield _Plotted("IMU: angular velocity", "deg/s", _XYZ), np.degrees(piece["angular_velocity"])
            case "gps_fix":
                yield _Plotted("GPS: has a fix"), np.where(piece["status.status"] >= 0, 1.0, 0.0)
                yield _Plotted("GPS: latitude", "deg"), piece["latitude"]
                yield _Plotted("GPS: longitude", "deg"), piece["longitude"]
                yield _Plotted("GPS: altitude", "km"), piece["altitude"] / 1000
            case "gps_velocity":
                yield _Plotted("GPS: velocity", "m/s", ("east", "north", "up")), piece["twist.twist.linear"]
            case "odometry":
                yield _Plotted("Odometry: position", "m", _XYZ), piece["pose.pose.position"]
                yield _Plotted("Odometry: velocity", "m/s", _XYZ), piece["twist.twist.linear"]
            case "star_attitude":
                yield _Plotted("Star tracker: turn since its first reading", "deg"), np.degrees(self._turn(piece))
            case "star_valid":
                yield _Plotted("Star tracker: is tracking"), piece["data"]
            case "sun_vector":
                yield _Plotted("Sun sensor: angle off its axis", "deg"), np.degrees(np.arccos(piece["vector"][:, 0]))
            case "sun_illumination":
                yield _Plotted("Sun sensor: illumination"), piece["data"]
            case "range_bearing":
                yield _Plotted("Range and bearing: range", "m"), piece["vector"][:, 0]
                yield _Plotted("Range and bearing: azimuth", "deg"), np.degrees(piece["vector"][:, 1])
                yield _Plotted("Range and bearing: elevation", "deg"), np.degrees(piece["vector"][:, 2])
            case "target_pose":
                yield _Plotted("Relative pose: position", "m", _XYZ), piece["pose.pose.position"]
                turn = angle_between(piece["pose.pose.orientation"], np.array([0.0, 0, 0, 1]))
                yield _Plotted("Relative pose: angle", "deg"), np.degrees(turn)
            case "target_valid":
                yield _Plotted("Target: is in sight"), piece["data"]
            case "magnetometer":
                yield _Plotted("Magnetometer", "µT", _XYZ), 1e6 * piece["magnetic_field"]
            case "force_torque" | "contact" as quantity:
                sensor = "Contact" if quantity == "contact" else "Force-torque"
                yield _Plotted(f"{sensor}: force", "N", _XYZ), piece["wrench.force"]
                yield _Plotted(f"{sensor}: torque", "N·m", _XYZ), piece["wrench.torque"]
            case "touching":
                yield _Plotted("Contact: is touching"), piece["data"]

    def _turn(self, piece: TopicData) -> Array:
        """It is NaN while the tracker is blind."""
        attitudes = piece["quaternion"]
        if len(known := attitudes[np.isfinite(attitudes[:, 0])]):
            self._first_attitudes.setdefault(piece.topic.name, known[0])
        return angle_between(attitudes, self._first_attitudes.get(piece.topic.name, np.nan))
