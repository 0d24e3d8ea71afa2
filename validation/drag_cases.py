"""Drag and solar pressure against closed forms."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from validation.case import Case
from validation.drag_scenes import (
    DRAG_COEFFICIENT,
    EARTH_RADIUS,
    EARTH_RATE,
    MU,
    PUBLISHED_DENSITY,
    box,
    craft,
    load,
    pressure,
    relative_error,
    shape,
    struck,
    wind,
)

BALL = shape('<sphere radius="0.5"/>')


def cases() -> Iterator[Case]:
    for name, source, check, limit in (
        ("Drag on a sphere at 300 km", "½ ρ C_D π r² v², with USSA76's table", _sphere, 0.5),
        ("Drag 50 km below the reference", "the same, with the table at 150 km", _far_below, 0.5),
        ("Drag on a tumbling box, worst step", "a box's projected area", _tumbling_box, 0.5),
        ("Drag on a wing 0.2° from edge-on", "a box's projected area", _wing, 0.5),
        ("Drag torque of a 2 cm boom beside a 3 m bus", "the moment of the outline", _boom, 2),
        ("Drag in the shadow of a craft 400 m upwind", "the area and moment left uncovered", _shadow, 2),
        ("Spin damping of a sphere", "the patch law, integrated by hand", _spin_damping, 2),
        ("Drift from drag in 1,000 s", "SciPy's DOP853 with a cannonball", _drift, 0.5),
        ("Solar pressure on a sphere", "P C_R π r², with the Sun at 0.98333 au", _sunlit_sphere, 0.5),
    ):
        yield Case(name, source, 100 * check(), limit, "%")


def _sphere() -> float:
    force = load([craft(BALL)], 300).link("m0::base").wrenches()["drag"].force
    return relative_error(force, (0, -pressure(300) * math.pi / 4, 0))


def _far_below() -> float:
    simulation = load([craft(box((1, 1, 1)), position=(-50e3, 0, 0))])
    velocity = wind(simulation)
    expected = -PUBLISHED_DENSITY[150] * DRAG_COEFFICIENT / 2 * np.linalg.norm(velocity) * velocity
    return relative_error(simulation.link("m0::base").wrenches()["drag"].force, expected)


def _box_error(simulation: object, size: tuple[float, float, float]) -> float:
    direction = wind(simulation) / np.linalg.norm(wind(simulation))
    in_box = Rotation.from_quat(simulation.link("m0::base").state("world").orientation).inv().apply(direction)
    return relative_error(struck(simulation)[0], -(np.abs(in_box) @ (np.prod(size) / size)) * direction)


def _tumbling_box() -> float:
    simulation, worst = load([craft(box((3, 1, 2)), angular_velocity=(0.05, -0.2, 0.11))]), 0.0
    for _ in range(500):
        simulation.advance(0.07)
        worst = max(worst, _box_error(simulation, (3, 1, 2)))
    return worst


def _wing() -> float:
    tilt = Rotation.from_euler("z", 0.2, degrees=True).as_quat()
    return _box_error(load([craft(box((0.002, 2, 10)), orientation=tilt)]), (0.002, 2, 10))


def _boom() -> float:
    # The boom starts inside the bus, and 10 m of it show.
    boom = shape('<cylinder radius="0.01" length="11"/>', (0, 0, 6))
    return relative_error(struck(load([craft(box((3, 3, 3)), boom)]))[1], (0.2 * 6.5, 0, 0))


def _shadow() -> float:
    simulation = load([craft(box((2, 1, 2))), craft(box((2, 1, 2)), position=(0.7, 400, 0))])
    force, torque = struck(simulation)
    return max(relative_error(force, (0, -1.4, 0)), relative_error(torque, (0, 0, 1.4 * 0.65)))


def _spin_damping() -> float:
    """Over the disc, Σ A p × (ω × p) is ¾ π r⁴ ω for a spin across the wind."""
    simulation = load([craft(BALL, angular_velocity=(0.4, 0, 0))], 150, gravity="none")
    before = simulation.link("m0::base").state("world").angular_velocity[0]
    rate = pressure(150) / np.linalg.norm(wind(simulation)) * 0.75 * math.pi * 0.5**4 / 40
    simulation.advance(math.pi / 0.4)
    after = simulation.link("m0::base").state("world").angular_velocity[0]
    return relative_error(before - after, before * rate * simulation.time)


def _drift() -> float:
    radius, scale_height = EARTH_RADIUS + 300e3, 100e3 / math.log(6.073e-11 / 7.014e-12)

    def derivative(_time: float, state: np.ndarray) -> np.ndarray:
        position, velocity = state[:3], state[3:]
        distance, through_air = np.linalg.norm(position), velocity - np.cross((0, 0, EARTH_RATE), position)
        density = PUBLISHED_DENSITY[300] * math.exp((radius - distance) / scale_height)
        drag = density * DRAG_COEFFICIENT / 2 * math.pi / 4 * np.linalg.norm(through_air) * through_air / 100
        return np.append(velocity, -MU * position / distance**3 - drag)

    simulation = load([craft(BALL)], 300, step=0.1)
    start = np.append(simulation.orbit.position, simulation.orbit.velocity)
    simulation.advance(1000)
    end = solve_ivp(derivative, (0, 1000), start, "DOP853", rtol=1e-13, atol=1e-9).y[:3, -1]
    return relative_error(simulation.link("m0::base").state("world").position, end - simulation.orbit.position)


def _sunlit_sphere() -> float:
    """At J2000 the Sun is at right ascension 281.29° and declination −23.03°."""
    force = load([craft(BALL)], solar_pressure=True).link("m0::base").wrenches()["solar_pressure"].force
    to_sun = Rotation.from_euler("ZY", (281.29, 23.03), degrees=True).apply((1, 0, 0))
    return relative_error(force, -1361 / 299792458 / 0.98333**2 * 1.3 * math.pi / 4 * to_sun)
