"""The sensors that cast no rays, against closed forms and independent computations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.parts.outputs import stacked
from tests.scenes import LOW_ORBIT, MEAN_MOTION, joint, link, robot, simulate
from validation.case import Case

MU, EARTH_RADIUS, FLATTENING, EARTH_RATE = 3.986004418e14, 6378137.0, 1 / 298.257223563, 7.292115e-5
NO_DRAG = {"drag": False}


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def readings(sim: onorbit.Simulation, name: str, seconds: float, rate: float | None = None) -> Any:
    [output] = sim.device(f"craft_{name}_sensor").outputs.values()
    tap = output.tap(rate)
    sim.advance(seconds)
    tap.close()
    return tap.drain()


def instants(sim: onorbit.Simulation, seconds: float, rate: float) -> Any:
    """An IMU's taps have means, so this reads it instead."""
    samples = [sim.device("craft_imu_sensor").read()]
    for _ in range(round(seconds * rate)):
        sim.advance(1 / rate)
        samples.append(sim.device("craft_imu_sensor").read())
    return stacked(samples)


def _worst(difference: Any) -> float:
    return float(np.abs(difference).max())


def imu_in_free_fall() -> Iterator[Case]:
    body = robot(link("base", 50, (4, 5, 7), center=(0.3, -0.2, 0.1)))
    sensors = {"imu": {"type": "imu", "position": [0.3, -0.2, 0.1]}}
    craft = {"xml": body, "position": [900, -4000, 300], "angular_velocity": [0.3, -0.2, 0.4], "sensors": sensors}
    sim = simulate(craft, orbit=LOW_ORBIT | {"eccentricity": 0.02}, environment=NO_DRAG | {"gravity": "j2"})
    error = _worst(instants(sim, 30, 10).linear_acceleration)
    yield Case("IMU at the centre of mass of a tumbling body, 4 km out", "Free fall reads zero", error, 1e-13, "m/s²")


def imu_in_the_tide() -> Iterator[Case]:
    place = np.array([2.0, 5.0, -3.0])
    craft = {"xml": robot(link("base")), "root": "lvlh", "sensors": {"imu": {"type": "imu", "position": place}}}
    found = instants(simulate(craft, orbit=LOW_ORBIT, environment=NO_DRAG, step=0.5), 600, 0.1)
    expected = MEAN_MOTION**2 * place * (-3, 0, 1)
    error = _worst(found.linear_acceleration - expected) / _worst(expected)
    yield Case("IMU held 6 m from lvlh's origin", "Hill's equations, which are linearised", error, 1e-5, "relative")


def imu_on_a_tumbling_body() -> Iterator[Case]:
    moments, arm = np.array([4.0, 5.0, 7.0]), np.array([0.5, -1.0, 0.25])
    mounting = Rotation.from_rotvec([0.4, 1.0, -0.7])
    sensors = {"imu": {"type": "imu", "position": arm, "orientation": mounting.as_quat()}}
    craft = {"xml": robot(link("base", 50, moments)), "angular_velocity": [0.3, -0.6, 0.4], "sensors": sensors}
    found = instants(simulate(craft), 20, 10)
    spin = mounting.apply(found.angular_velocity)
    expected = np.cross(-np.cross(spin, moments * spin) / moments, arm) + np.cross(spin, np.cross(spin, arm))
    error = _worst(mounting.apply(found.linear_acceleration) - expected)
    yield Case("IMU 1 m from the centre of a tumbling body", "Euler's equations", error, 1e-13, "m/s²")


def imu_means() -> Iterator[Case]:
    """A symmetric top's spin turns about its axis at a steady rate, so its mean over a period is known."""
    sensors = {"imu": {"type": "imu", "position": [0, 0, 1]}}
    craft = {"xml": robot(link("base", 50, (4, 4, 6))), "angular_velocity": [0.5, 0, 2], "sensors": sensors}
    found = readings(simulate(craft), "imu", 20, 2)
    turned = np.diff(np.column_stack([0.5 * np.sin(found.time), -0.5 * np.cos(found.time), 2 * found.time]), axis=0)
    gained = np.column_stack([3 * turned[:, :2], np.full(40, -0.25 * 0.5)])
    yield Case("Δθ of a 2 Hz IMU on a coning top", "Closed form", _worst(found.delta_angle[1:] - turned), 1e-4, "rad")
    yield Case("Δv of that IMU", "Closed form", _worst(found.delta_velocity[1:] - gained), 1e-4, "m/s")
    rocket = {"name": "jet", "direction": [1, 0, 0], "max_thrust": 22, "pwm_frequency": 10}
    sim = simulate({"xml": robot(link("base", 1000)), "thrusters": [rocket], "sensors": sensors})
    sim.device("craft::thrusters").set([0.13])
    error = abs(readings(sim, "imu", 20, 10).delta_velocity[:, 0].sum() / (0.13 * 22 * 20 / 1000) - 1)
    yield Case("Δv of an IMU that is sampled at the rate of the PWM", "Impulse over mass", error, 1e-9, "relative")


def gps_in_orbit() -> Iterator[Case]:
    orbit = LOW_ORBIT | {"inclination": 97, "time_start": "2024-03-01T00:00:00Z"}
    craft = {"xml": robot(link("base")), "sensors": {"gps": {"type": "gps", "position": [1, 2, 3]}}}
    sim = simulate(craft, orbit=orbit, environment=NO_DRAG, step=0.5)
    fix = readings(sim, "gps", 3000, 2)
    squared = FLATTENING * (2 - FLATTENING)
    normal = EARTH_RADIUS / np.sqrt(1 - squared * np.sin(fix.latitude) ** 2)
    from_axis = (normal + fix.altitude) * np.cos(fix.latitude)
    height = (normal * (1 - squared) + fix.altitude) * np.sin(fix.latitude)
    state = sim.link("craft::base").state("eci")
    antenna = state.position + Rotation.from_quat(state.orientation).apply([1, 2, 3])
    error = abs(np.hypot(from_axis[-1], height[-1]) - np.linalg.norm(antenna))
    yield Case("GPS fix's distance from the Earth's centre", "WGS-84's closed form", float(error), 1e-5, "m")

    place = np.column_stack([from_axis * np.cos(fix.longitude), from_axis * np.sin(fix.longitude), height])
    rate = (8 * (place[3:-1] - place[1:-3]) - (place[4:] - place[:-4])) / (12 * 0.5)
    east = np.column_stack([-np.sin(fix.longitude), np.cos(fix.longitude), 0 * height])[2:-2]
    up = np.cross(east, [0, 0, 1]) * np.cos(fix.latitude[2:-2, None]) + np.outer(np.sin(fix.latitude[2:-2]), [0, 0, 1])
    expected = np.column_stack([np.vecdot(rate, axis) for axis in (east, np.cross(up, east), up)])
    yield Case(
        "GPS velocity over half an orbit",
        "onorbit, by differences of its fixes",
        _worst(fix.velocity[2:-2] - expected),
        1e-3,
        "m/s",
    )


def gps_over_a_fixed_place() -> Iterator[Case]:
    radius = (MU / EARTH_RATE**2) ** (1 / 3)
    orbit = {"semi_major_axis": radius / 1000, "inclination": 0, "time_start": "2000-01-01T12:00:00Z"}
    craft = {"xml": robot(link("base")), "sensors": {"gps": {"type": "gps"}}}
    fix = readings(simulate(craft, orbit=orbit, environment=NO_DRAG, step=60), "gps", 43200, 1 / 600)
    angle = 280.46061837504 + np.degrees(EARTH_RATE * 0.355)  # UT1 was that far ahead of UTC, by the IERS's bulletin
    error = _worst(np.degrees(fix.longitude) - (360 - angle))
    yield Case(
        "GPS longitude of a geostationary body over 12 h", "IERS Earth rotation angle at J2000", error, 1e-4, "°"
    )


def load_in_a_spinning_boom() -> Iterator[Case]:
    spin, length, tip, hub = 0.7, 3.0, 2.0, 10.0
    boom = robot(link("hub", hub), link("tip", tip), joint("strut", "hub", "tip", "fixed", xyz=(length, 0, 0)))
    craft = {
        "xml": boom,
        "angular_velocity": [0, 0, spin],
        "sensors": {"load": {"type": "force_torque", "joint": "strut"}},
    }
    found = readings(simulate(craft), "load", 5, 10)
    error = _worst(np.hstack([found.force - (tip * hub / (tip + hub) * length * spin**2, 0, 0), found.torque]))
    yield Case("Load in the fixed joint of a spinning dumbbell", "Reduced mass × L ω²", error, 1e-12, "N")


def load_in_a_tether() -> Iterator[Case]:
    length, mass = 20.0, 100.0
    pair = robot(link("low", mass), link("high", mass), joint("strut", "low", "high", "fixed", xyz=(length, 0, 0)))
    craft = {
        "xml": pair,
        "position": [-length / 2, 0, 0],
        "sensors": {"load": {"type": "force_torque", "joint": "strut"}},
    }
    found = readings(simulate(craft, orbit=LOW_ORBIT, environment=NO_DRAG, step=0.5), "load", 600, 0.1)
    error = _worst(found.force[:, 0] / (3 * MEAN_MOTION**2 * mass * length / 2) - 1)
    yield Case("Tension in a vertical dumbbell in orbit", "3 n² m L / 2, which is linearised", error, 1e-5, "relative")


def impulse_of_a_collision() -> Iterator[Case]:
    ball = robot(link("ball", 4, shape='<sphere radius="0.5"/>'))
    craft = {"xml": ball, "velocity": [0.2, 0.05, 0], "sensors": {"touch": {"type": "contact"}}}
    sim = simulate(craft, {"xml": ball, "position": [1.02, 0, 0]}, step=1e-4)
    felt = readings(sim, "touch", 0.5)
    before, after = np.array([0.2, 0.05, 0]), sim.link("craft::ball").state("world").velocity
    error = abs(np.linalg.norm(np.trapezoid(felt.force, felt.time, axis=0)) / np.linalg.norm(4 * (after - before)) - 1)
    yield Case(
        "Impulse that a contact sensor feels in a collision", "Change of momentum", float(error), 1e-2, "relative"
    )


CHECKS = (
    imu_in_free_fall,
    imu_in_the_tide,
    imu_on_a_tumbling_body,
    imu_means,
    gps_in_orbit,
    gps_over_a_fixed_place,
    load_in_a_spinning_boom,
    load_in_a_tether,
    impulse_of_a_collision,
)
