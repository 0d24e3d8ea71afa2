"""The topics of the sensors that cast no rays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.parts.sensors.contact import Contact, ContactSample
from onorbit.parts.sensors.encoder import Encoder, EncoderSample
from onorbit.parts.sensors.force_torque import ForceTorque, WrenchSample
from onorbit.parts.sensors.gps import Gps, GpsSample
from onorbit.parts.sensors.imu import Imu, ImuSample
from onorbit.parts.sensors.optical.optical_sensor import OpticalSensor
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.sensors.star_tracker import StarTracker
from onorbit.ros.joint_states import JOINT_STATE, joint_constants
from onorbit.ros.names import short_names
from onorbit.ros.sensor_names import SensorNames, sensor_names
from onorbit.ros.topic import Topic
from onorbit.simulation import Simulation

# From the definitions of NavSatStatus and NavSatFix.
_NO_FIX, _FIX, _SERVICE_GPS = -1, 0, 1
_COVARIANCE_UNKNOWN, _COVARIANCE_DIAGONAL = 0, 2
_NOT_MEASURED = [-1.0] + [0.0] * 8  # as a covariance in Imu


def topics(sim: Simulation) -> Iterable[Topic]:
    for names in sensor_names(sim):
        if not isinstance(names.device, OpticalSensor):
            yield from _TOPICS.get(type(names.device), _fields)(names, sim)


def _topic(
    names: SensorNames,
    message: str,
    quantity: str,
    values: Callable[[Any], Mapping[str, ArrayLike]],
    below: str = "",
    frame_id: str | None = None,
    **constants: Any,
) -> Topic:
    [output] = names.device.outputs.values()
    constants["header"] = {"frame_id": frame_id or names.frame_id}
    subjects = (names.device._scoped_name,)
    return Topic(names.topic + below, message, quantity, values, constants, subjects, output.rate, source=output)


def _fields(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    """A kind that has no standard message gets a topic for each number or vector of its sample."""

    def values(field: str, batch: Any) -> Mapping[str, ArrayLike]:
        return {"data": np.reshape(getattr(batch, field), (len(batch.time), -1)).astype(float)}

    for field, value in vars(names.device.read()).items():
        if field != "time" and not isinstance(value, str):
            message, zeros = "std_msgs/msg/Float64MultiArray", [0.0] * np.size(value)
            yield _topic(names, message, f"sensor_{field}", partial(values, field), f"/{field}", data=zeros)


def _covariance(noises: Sequence[NoiseKeys]) -> list[float]:
    diagonal: list[float] = np.diag([noise.variance for noise in noises]).ravel().tolist()
    return diagonal


def _imu(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    settings = names.device._spec.settings
    has_orientation = settings.orientation_frame != "none"

    def values(batch: ImuSample) -> Mapping[str, ArrayLike]:
        return {
            "orientation": batch.orientation if has_orientation else (0.0, 0.0, 0.0, 1.0),
            "angular_velocity": batch.angular_velocity,
            "linear_acceleration": batch.linear_acceleration,
        }

    yield _topic(
        names,
        "sensor_msgs/msg/Imu",
        "imu",
        values,
        orientation_covariance=_covariance(settings.orientation_noise) if has_orientation else _NOT_MEASURED,
        angular_velocity_covariance=_covariance(settings.angular_velocity_noise),
        linear_acceleration_covariance=_covariance(settings.linear_acceleration_noise),
    )


def _gps(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    def fix(batch: GpsSample) -> Mapping[str, ArrayLike]:
        return {
            "status.status": np.where(batch.has_fix, _FIX, _NO_FIX),
            "latitude": np.degrees(batch.latitude),
            "longitude": np.degrees(batch.longitude),
            "altitude": batch.altitude,
        }

    def velocity(batch: GpsSample) -> Mapping[str, ArrayLike]:
        return {"twist.twist.linear": batch.velocity}

    settings = names.device._spec.settings
    covariance = _covariance(settings.position_noises)
    yield _topic(
        names,
        "sensor_msgs/msg/NavSatFix",
        "gps_fix",
        fix,
        status={"service": _SERVICE_GPS},
        position_covariance=covariance,
        position_covariance_type=_COVARIANCE_DIAGONAL if any(covariance) else _COVARIANCE_UNKNOWN,
    )
    twist = {"covariance": _covariance([*settings.velocity_noises, *[NoiseKeys()] * 3])}
    message = "geometry_msgs/msg/TwistWithCovarianceStamped"
    yield _topic(names, message, "gps_velocity", velocity, "/velocity", twist=twist)


def _star_tracker(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    message = "geometry_msgs/msg/QuaternionStamped"
    yield _topic(names, message, "star_attitude", lambda batch: {"quaternion": batch.orientation}, frame_id="eci")
    yield _topic(names, "std_msgs/msg/Bool", "star_valid", lambda batch: {"data": batch.valid}, "/valid")


def _wrench(batch: WrenchSample | ContactSample) -> Mapping[str, ArrayLike]:
    return {"wrench.force": batch.force, "wrench.torque": batch.torque}


def _force_torque(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    yield _topic(names, "geometry_msgs/msg/WrenchStamped", "force_torque", _wrench)


def _contact(names: SensorNames, _sim: Simulation) -> Iterator[Topic]:
    yield _topic(names, "geometry_msgs/msg/WrenchStamped", "contact", _wrench)
    yield _topic(names, "std_msgs/msg/Bool", "touching", lambda batch: {"data": batch.touching}, "/touching")


def _encoder(names: SensorNames, sim: Simulation) -> Iterator[Topic]:
    assert isinstance(names.device, Encoder)
    in_ros = dict(zip(sim.names.joints, short_names(sim.names.joints), strict=True))
    joints = [in_ros[name] for name in names.device._coordinates]
    fields = ("position", "velocity")

    def values(batch: EncoderSample) -> Mapping[str, ArrayLike]:
        return {key: np.reshape(getattr(batch, key), (-1, len(joints))) for key in fields}

    topic = _topic(names, JOINT_STATE, "encoder", values, **joint_constants(joints, fields))
    yield replace(topic, subjects=names.device._coordinates)


_TOPICS: dict[type, Callable[[SensorNames, Simulation], Iterator[Topic]]] = {
    Imu: _imu,
    Gps: _gps,
    StarTracker: _star_tracker,
    ForceTorque: _force_torque,
    Contact: _contact,
    Encoder: _encoder,
}
