"""The plant of `sim.linearize()`, against closed forms."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tests.scenes import LOW_ORBIT, MEAN_MOTION, link, robot, simulate
from validation.case import Case

MU = 3.986004418e14
POINT_MASS = {"drag": False, "gravity": "point_mass"}


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def rates(plant: Any) -> np.ndarray:
    return np.array([math.tau * mode.frequency for mode in plant.modes()])


def worst(found: Any, expected: Any) -> float:
    assert np.shape(found) == np.shape(expected)
    return float(np.abs(np.divide(found, expected) - 1).max())


def sprung(damping: float = 0.0, axis: str = "") -> str:
    def body(name: str, x: float, mass: float, moment: float) -> str:
        moments = "".join(f"<{each}>{moment}</{each}>" for each in ("ixx", "iyy", "izz"))
        inertial = f"<inertial><pose>{x} 0 0 0 0 0</pose><mass>{mass}</mass><inertia>{moments}</inertia></inertial>"
        return f'<link name="{name}">{inertial}</link>'

    dynamics = f"<dynamics><spring_stiffness>40</spring_stiffness><damping>{damping}</damping></dynamics>"
    hinge = (
        f'<joint name="hinge" type="revolute"><pose>1 0 0 0 0 0</pose><parent>hub</parent>'
        f"<child>panel</child><axis><xyz>0 0 1</xyz>{dynamics}{axis}</axis></joint>"
    )
    return (
        f'<sdf version="1.9"><model name="m">{body("hub", 0, 500, 400)}{body("panel", 3, 40, 30)}{hinge}</model></sdf>'
    )


def panel() -> Iterator[Case]:
    plant = simulate(sprung(damping=1.5)).linearize()
    reduced = 500 * 40 / 540  # with the panel's centre 3 m from the hub's, and 2 m from the hinge
    whole, shared, own = 400 + 30 + reduced * 9, 30 + reduced * 6, 30 + reduced * 4
    inertia = own - shared**2 / whole
    [mode], gain = plant.modes(), plant.select("craft::hinge.velocity", "craft::hinge.effort").B.item()
    expected = [math.sqrt(40 / inertia), 1.5 / (2 * math.sqrt(40 * inertia)), 1 / inertia]
    error = worst([math.tau * mode.frequency, mode.damping_ratio, gain], expected)
    yield Case(
        "A free hub with a sprung panel: frequency, damping and gain", "The two bodies' mass matrix", error, 1e-6, ""
    )


def libration() -> Iterator[Case]:
    roll, pitch, yaw, n = 400, 450, 120, MEAN_MOTION
    xml = robot(link("hub", 500, (yaw, roll, pitch)))  # lvlh has x up and z along the orbit's normal
    for h, name in (
        (0.0, "Gravity-gradient libration in roll, pitch and yaw"),
        (3.0, "That with a pitch wheel of 3 N·m·s"),
    ):
        wheel = {"name": "w", "axis": [0, 0, 1], "inertia": 0.1, "max_speed": 600, "max_torque": 1}
        wheel["speed"] = h / 0.1 - n  # against the hub, which turns with the orbit
        sim = simulate({"xml": xml, "wheels": [wheel] * bool(h)}, orbit=LOW_ORBIT, environment=POINT_MASS)
        found = rates(sim.linearize().select(["craft.orientation", "craft.angular_velocity"]))
        a, b, c = 4 * n**2 * (pitch - yaw) + n * h, n * (roll + yaw - pitch) - h, n**2 * (pitch - roll) + n * h
        coupled = np.sqrt(-np.roots([roll * yaw, roll * c + yaw * a + b**2, a * c]))
        expected = np.sort([*coupled, n * math.sqrt(3 * (roll - yaw) / pitch)])
        yield Case(name, "The characteristic equation", worst(found, expected), 1e-5, "")


def nutation() -> Iterator[Case]:
    xml = robot(link("hub", 500, (300, 400, 450), (1, 2, 3)))
    found = rates(simulate({"xml": xml, "angular_velocity": [0, 0, 0.5]}).linearize())
    expected = [0.5 * math.sqrt(150 * 50 / (300 * 400)), 0.5]
    yield Case(
        "Nutation of a spinner with three unequal moments", "Euler's equations", worst(found, expected), 1e-6, ""
    )


def elliptic_orbit() -> Iterator[Case]:
    orbit = {"semi_major_axis": 12000, "eccentricity": 0.4, "inclination": 30, "mean_anomaly_ini": 40}
    sim = simulate(robot(link("hub", 500, (300, 400, 450))), orbit=orbit, environment=POINT_MASS)
    r, v = sim.orbit.position, sim.orbit.velocity
    w, k = np.linalg.norm(np.cross(r, v)) / (r @ r), MU / (r @ r) ** 1.5
    twirl = -2 * w * (r @ v) / (r @ r)
    expected = np.array(
        [[w * w + 2 * k, twirl, 0, 0, 2 * w, 0], [-twirl, w * w - k, 0, -2 * w, 0, 0], [0, 0, -k, 0, 0, 0]]
    )
    found = sim.linearize().select(["craft.position", "craft.velocity"]).A[3:]
    error = float(np.abs((found - expected) / np.repeat([k, w], 3)).max())
    yield Case("The slopes of relative motion at e = 0.4", "The Tschauner-Hempel equations", error, 1e-6, "")


CHECKS = (panel, libration, nutation, elliptic_orbit)
