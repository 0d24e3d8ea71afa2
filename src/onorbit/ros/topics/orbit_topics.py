"""OnOrbitROS's orbit topics, with its names, its spelling, and its kilometres and degrees."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.elements import elements_from_state
from onorbit.parts.topics import Topic
from onorbit.physics.samples import ORIENTATION, POSITION, VELOCITY, Samples
from onorbit.scenario.orbits.reader import OrbitSetup

_POSE, _VECTOR, _NUMBER = "geometry_msgs/msg/Pose", "geometry_msgs/msg/Vector3", "std_msgs/msg/Float64"
_DEGREE = math.radians(1)
# Each topic's field of `Elements`, and its unit in SI.
_ELEMENTS = {
    "/OrbitSemiMajorAxis": ("semi_major_axis", KILOMETRE),
    "/OrbitEccentricity": ("eccentricity", 1.0),
    "/OrbitInclination": ("inclination", _DEGREE),
    "/OrbitRAAN": ("right_ascension", _DEGREE),
    "/OrbitArgumentOfPerigee": ("argument_of_perigee", _DEGREE),
    "/OrbitTrueAnomaly": ("true_anomaly", _DEGREE),
    "/OrbitPeriod": ("period", 1.0),
}


def orbit_topics(setup: OrbitSetup) -> Iterator[Topic]:
    def topic(name: str, kind: str, quantity: str, values: Callable[[Samples], Mapping[str, ArrayLike]]) -> Topic:
        return Topic(name, kind, quantity, values, rate=setup.publish_rate)

    spin, coefficient = {"z": setup.atmosphere_angular_velocity}, {"data": setup.drag_coefficient}
    yield topic("/OrbitPosition", _POSE, "orbit_pose", _pose)
    yield topic("/OrbitVelocity", _VECTOR, "orbit_velocity", _velocity)
    yield topic("/AtmosphereAngularVelocity", _VECTOR, "atmosphere_angular_velocity", lambda _: spin)
    yield topic("/OrbitAltitude", _NUMBER, "altitude", lambda samples: {"data": samples.altitude / KILOMETRE})
    yield topic("/OrbitAirDensity", _NUMBER, "air_density", lambda samples: {"data": samples.air_density})
    yield topic("/OrbitDragCoeffient", _NUMBER, "drag_coefficient", lambda _: coefficient)
    if setup.publish_orbit_parameters:
        for name, (element, unit) in _ELEMENTS.items():
            yield topic(name, _NUMBER, element, partial(_element, element, unit, setup.mu))


def _pose(samples: Samples) -> Mapping[str, ArrayLike]:
    return {"position": samples.orbit[:, POSITION] / KILOMETRE, "orientation": samples.orbit[:, ORIENTATION]}


def _velocity(samples: Samples) -> Mapping[str, ArrayLike]:
    return dict(zip("xyz", np.transpose(samples.orbit[:, VELOCITY] / KILOMETRE), strict=True))


def _element(element: str, unit: float, mu: float, samples: Samples) -> Mapping[str, ArrayLike]:
    elements = elements_from_state(samples.orbit[:, POSITION], samples.orbit[:, VELOCITY], mu)
    return {"data": getattr(elements, element) / unit}
