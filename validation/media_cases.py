"""Bodies in water against the closed forms of hydrostatics and ideal flow."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.optimize import brentq

from onorbit.devices.link import Link
from onorbit.simulation import Simulation
from tests.scenes import numbers, sdf_model, simulate
from validation.case import Case

G, WATER = 9.81, 1000.0


def body(
    shape: str,
    mass: float,
    moments: Sequence[float] = (1.0, 1.0, 1.0),
    center: Sequence[float] = (0.0, 0.0, 0.0),
    gravity: float = G,
    start: dict[str, Any] | None = None,
    **fluid: Any,
) -> tuple[Simulation, Link]:
    """Put one link of this SDF geometry under water."""
    inertia = "".join(f"<i{axis * 2}>{moment}</i{axis * 2}>" for axis, moment in zip("xyz", moments, strict=True))
    link = (
        f"<inertial><pose>{numbers(center)} 0 0 0</pose><mass>{mass}</mass><inertia>{inertia}</inertia></inertial>"
        f'<collision name="hull"><geometry>{shape}</geometry></collision>'
    )
    model = {"xml": sdf_model(f'<link name="body">{link}</link>'), **(start or {})}
    sim = simulate(model, environment={"medium": "water", "uniform_gravity": [0, 0, -gravity], "fluid": fluid})
    return sim, sim.link("craft::body")


def sphere(radius: float) -> str:
    return f"<sphere><radius>{radius}</radius></sphere>"


def box(*size: float) -> str:
    return f"<box><size>{numbers(size)}</size></box>"


def rolled(angle: float) -> list[float]:
    return [np.sin(angle / 2), 0.0, 0.0, np.cos(angle / 2)]


def archimedes() -> Iterator[Case]:
    _, link = body(box(0.5, 0.4, 0.3), 10.0, start={"orientation": rolled(0.7)})
    error = abs(link.wrenches()["buoyancy"].force[2] / (WATER * G * 0.06) - 1)
    yield Case("Buoyancy of a submerged box", "Archimedes", error, 1e-12, "relative")

    radius, share = 0.2, 0.3
    sim, link = body(sphere(radius), share * WATER * 4 / 3 * np.pi * radius**3, surface=0.0)
    sim.advance(30.0)
    draft = brentq(lambda h: h * h * (3 * radius - h) - 4 * share * radius**3, 0, 2 * radius)
    error = abs(link.state("world").position[2] - (radius - draft))
    yield Case("Draft of a floating sphere", "Archimedes, on a spherical cap", error, 1e-6, "m")


def righting_moment() -> Iterator[Case]:
    length, beam, draft, heel = 2.0, 1.0, 0.25, 0.3
    mass, start = WATER * length * beam * draft, {"orientation": rolled(heel)}
    _, link = body(box(length, beam, 2 * draft), mass, (50, 170, 200), (0, 0, -0.1), start=start, surface=0.0)
    radius = beam**2 / (12 * draft)
    lever = np.sin(heel) * (radius + 0.1 - draft / 2 + radius / 2 * np.tan(heel) ** 2)
    error = abs(link.wrenches()["buoyancy"].torque[0] / (-mass * G * lever) - 1)
    yield Case("Righting moment of a heeled barge", "the wall-sided formula", error, 1e-12, "relative")


def terminal_speed() -> Iterator[Case]:
    for name, shape, volume, area, coefficient, limit in (
        ("cube", box(0.2, 0.2, 0.2), 0.008, 0.04, 1.0, 1e-6),
        ("sphere", sphere(0.1), 4 / 3 * np.pi * 1e-3, np.pi * 0.01, 0.5, 2e-3),
    ):
        sim, link = body(shape, 2700 * volume)
        sim.advance(5.0)
        speed = np.sqrt(2 * 1700 * volume * G / (WATER * coefficient * area))
        error = abs(link.state("world").velocity[2] / -speed - 1)
        yield Case(f"Terminal speed of a sinking {name}", "weight less buoyancy = drag", error, limit, "relative")


def added_mass() -> Iterator[Case]:
    displaced = WATER * 4 / 3 * np.pi * 0.1**3
    sim, link = body(sphere(0.1), 1e-3 * displaced, (1e-5,) * 3, drag_coefficient=0)
    sim.advance(1.0)
    error = abs(link.state("world").velocity[2] / (G * (1 - 1e-3) / (0.5 + 1e-3)) - 1)
    yield Case("Rise of a sphere 1000 times lighter than water", "added mass of ½ ρ V", error, 1e-9, "relative")

    # Lamb's closed forms for a prolate spheroid.
    a, b, mass, moment, speed = 1.0, 0.25, 300.0, 60.0, 0.5
    e, displaced = np.sqrt(1 - (b / a) ** 2), WATER * 4 / 3 * np.pi * a * b * b
    alpha = 2 * (1 - e * e) / e**3 * (np.arctanh(e) - e)
    beta = 1 / e**2 - (1 - e * e) / e**3 * np.arctanh(e)
    along, across = displaced * alpha / (2 - alpha), displaced * beta / (2 - beta)
    turning = displaced * (a * a + b * b) / 5 * e**4 * (beta - alpha)
    turning /= (2 - e * e) * (2 * e * e - (2 - e * e) * (beta - alpha))
    start = {"velocity": [0, speed, 0], "angular_velocity": [0, 0, 1e-4]}
    shape = f"<ellipsoid><radii>{a} {b} {b}</radii></ellipsoid>"
    sim, link = body(shape, mass, (8, moment, moment), gravity=0.0, start=start, drag_coefficient=0)
    sim.advance(10.0)
    rate = speed * np.sqrt((across - along) * (mass + across) / ((mass + along) * (moment + turning)))
    error = abs(link.state("world").angular_velocity[2] / 1e-4 - np.cos(rate * 10.0))
    yield Case(
        "Swing of a spheroid that moves broadside", "Kirchhoff, with Lamb's added masses", error, 1e-6, "relative"
    )


CHECKS = (archimedes, righting_moment, terminal_speed, added_mass)


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()
