"""Contact, latches and drives against closed forms, an integration by SciPy and two other libraries."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from tests.contact_scenes import (
    FLEXIBLE,
    MOTOR,
    REDUCED,
    SPRUNG,
    STIFF,
    collision,
    docked,
    driven,
    dropped,
    peak,
    rebound,
    sphere,
    wall,
)
from tests.scenes import limit, rotor
from validation import impact
from validation.case import Case

# The converged answers of two libraries to `impact`. `benchmarks/contact.py` makes them again, and prints them.
PEERS = {
    "Drake 1.51.1": {
        "peak": 1755.33,
        "velocities": [
            [[0.0697808, 0.0374877, -0.0249907], [0.006085, -0.0055877, 0.0114626]],
            [[0.1105579, 0.0091913, -0.0183266], [-0.0023611, 0.0081246, -0.0528302]],
        ],
    },
    "Exudyn 1.13.6": {
        "peak": 1755.33,
        "velocities": [
            [[0.0697809, 0.0374877, -0.0249908], [0.006085, -0.0055876, 0.0114625]],
            [[0.1105578, 0.0091914, -0.0183265], [-0.0023611, 0.0081248, -0.0528303]],
        ],
    },
}


def worst(errors: list[float]) -> float:
    return float(np.abs(errors).max())


def off_centre_impact() -> Iterator[Case]:
    exact, outcomes = impact.integrated(), []
    assert exact["slips"][:30].min() > 0.01, "the tip must slide"
    assert exact["slips"][40:].max() < 1e-6, "and then stick"
    for step in (impact.DURATION, 0.01, 0.001, "auto"):
        sim = impact.scene(step=step)
        sim.advance(impact.DURATION)
        outcomes.append(impact.outcome_of(sim))
    for source, wanted in {"Newton's and Euler's equations in SciPy": exact, **PEERS}.items():
        force, velocity = np.max([impact.differences(one, wanted) for one in outcomes], axis=0)
        yield Case("Peak force of an off-centre impact that slides and sticks, at four steps", source, force, 5e-3, "")
        yield Case("Final velocities and spins of both craft", source, velocity, 2e-3, "of their change")


def restitution() -> Iterator[Case]:
    errors = []
    for given, (exponent, mass, speed) in product((0, 0.05, 0.3, 0.6, 0.95, None), ((1, 2, 0.5), (1.5, 3000, 0.02))):
        material = {"stiffness": 1e8, "exponent": exponent, "restitution": given}
        wanted = 0.5 if given is None else max(given, 0.01)
        errors.append(rebound(dropped(None, material, None, mass, speed)) / speed - wanted)
    yield Case("Rebound over approach speed, from 0.01 to 0.95", "The restitution", worst(errors), 1e-3, "")


def linear_damper() -> Iterator[Case]:
    zeta = 2000 / (2 * np.sqrt(1e6 * 10))
    wanted = 0.1 * np.exp(-zeta / np.sqrt(1 - zeta**2) * 2 * np.arccos(zeta))
    error = abs(rebound(dropped(None, {"stiffness": 1e6, "damping": 2000})) / wanted - 1)
    yield Case("Rebound from a linear damper", "A damped oscillator that lets go when it would pull", error, 1e-3, "")


def hertz() -> Iterator[Case]:
    steel, aluminium = {"youngs_modulus": 2e11, "restitution": 1}, {"youngs_modulus": 7e10, "poisson_ratio": 0.33}
    errors = []
    for floor, radius in ((None, 0.2), (collision(sphere(0.3), (0, 0, -0.3)), 0.12)):
        stiffness = 4 / 3 * radius**0.5 / (0.91 / 2e11 + (1 - 0.33**2) / 7e10)
        wanted = stiffness * (1.25 * 10 * 0.1**2 / stiffness) ** 0.6
        errors.append(peak(dropped(None, steel, wall(aluminium, floor))) / wanted - 1)
    yield Case("Peak force of a steel ball on flat and round aluminium", "Hertz's impact", worst(errors), 3e-3, "")


def sprung_latch() -> Iterator[Case]:
    """It closes after 3.13 s, and then rings at 10 rad/s."""
    peaks, forces = [], []
    for step in (0.5, 0.001, "auto"):
        sim, hand = docked(SPRUNG, {"position": [1.333, 0, 0], "velocity": [-0.1, 0, 0]}, step=step)
        sim.advance(4)
        assert hand.read().physical
        peaks.append(peak(sim) / (0.1 * np.sqrt(2000 * REDUCED)) - 1)
        forces.extend(hand.read().force - [-20 * np.sin(10 * (4 - 3.13)), 0, 0])
    yield Case("Peak load of a sprung latch, at three steps", "v·√(k·m), with the reduced mass", worst(peaks), 2e-3, "")
    yield Case("Its force 0.87 s after it closes, of 20 N at most", "A harmonic oscillator", worst(forces), 0.03, "N")


def winch() -> Iterator[Case]:
    """Under a weight of 60 N, it lifts, holds or is driven back. Efficiency costs the side that drives."""
    motions = (100, (0.8 * 100 - 60) / (6 + 0.8 * 2)), (74, 0), (49, 0), (20, (20 - 0.8 * 60) / (2 + 0.8 * 6))
    accelerations, loads, creeps = [], [], []
    for gearbox, (effort, acceleration) in product((MOTOR, STIFF), motions):
        xml, gravity = rotor(6, limit(), "prismatic"), {"uniform_gravity": [0, 0, -10]}
        sim, axis, drive = driven(gearbox | {"efficiency": 0.8}, xml, environment=gravity)
        axis.set_effort(effort)
        sim.advance(1)
        before = axis.velocity
        sim.advance(1)
        accelerations.append(axis.velocity - before - acceleration)
        loads.append(drive.read().torque / (60 + 6 * acceleration) - 1)
        creeps += [] if acceleration else [axis.velocity]
    name, source = "Acceleration of a winch of 80 % efficiency, lifting or driven back", "Newton's law on either side"
    yield Case(name, source, worst(accelerations), 1e-5, "m/s²")
    yield Case("The load that its gearbox transmits", source, worst(loads), 1e-4, "")
    yield Case("Its speed while its losses hold the weight", "Rest", worst(creeps), 1e-5, "m/s")


def braked_gearbox() -> Iterator[Case]:
    sim, axis, _ = driven(FLEXIBLE, joint_velocities={"j": 0.1}, brakes="j")
    sim.advance(1)
    error = abs(axis.velocity - 0.1 * np.cos(np.sqrt(500)))
    yield Case(
        "Speed of a link that rings on its gearbox, with the motor braked",
        "A harmonic oscillator",
        error,
        1e-4,
        "rad/s",
    )
    yield Case("The load on that brake", "Hooke's law", abs(axis.effort / (-3000 * axis.position) - 1), 1e-6, "")


CHECKS = (off_centre_impact, restitution, linear_damper, hertz, sprung_latch, winch, braked_gearbox)


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()
