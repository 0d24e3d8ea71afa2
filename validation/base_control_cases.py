"""Base control against closed forms: the Δv of holds and approaches, wheel momentum, and the detumbling of a stack."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from tests.base_craft import ARMED_BUS, BUS, INERTIA, MASS, rockets, wheels
from tests.scenes import LOW_ORBIT, MEAN_MOTION, link, robot, simulate
from validation.case import Case

MU = 3.986004418e14
HILL = "Clohessy and Wiltshire's equations"


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def _fly(start: list[float], target: dict[str, Any], orbit: dict[str, float] = LOW_ORBIT) -> Any:
    """The wheels keep the thrusters along lvlh's axes, so that their impulses add up as the closed forms do."""
    craft = {"xml": BUS, "thrusters": rockets(), "wheels": wheels(), "position": start}
    control = {"pilot": {"type": "flight", "rate": 10, "target": target}}
    return simulate(craft, orbit=orbit, environment={"drag": False}, step=0.1, control=control)


def _delta_v(sim: Any, seconds: float) -> float:
    before = sim.device("craft::thrusters").read().impulse.sum()
    sim.advance(seconds)
    return float(sim.device("craft::thrusters").read().impulse.sum() - before) / MASS


def holds() -> Iterator[Case]:
    spent = _delta_v(_fly([-30, 0, 0], {}), 1000)
    yield Case("Δv of a hold on the R-bar, 3n²·x·t", HILL, abs(spent / (3 * MEAN_MOTION**2 * 30e3) - 1), 1e-4, "")
    yield Case("Δv of a hold on the V-bar, none", HILL, _delta_v(_fly([0, -30, 0], {}), 1000), 1e-6, "m/s")


def approaches() -> Iterator[Case]:
    speed, n = 0.1, MEAN_MOTION
    spent = _delta_v(_fly([0, -50, 0], {"position": [0, -10, 0], "speed": speed}), 450)
    yield Case("Δv of a V-bar approach, 2v + 2n·d", HILL, abs(spent / (2 * speed + 2 * n * 40) - 1), 1e-3, "")
    sim = _fly([-50, 0, 0], {"position": [-10, 0, 0], "speed": speed})
    sim.advance(50)
    depth = -sim.model("craft").state("lvlh").position[0] - speed * 150  # the mean over the next 300 s
    error = abs(_delta_v(sim, 300) / (300 * (3 * n * n * depth + 2 * n * speed)) - 1)
    yield Case("Δv along an R-bar approach, (3n²·x + 2n·v)·t", HILL, error, 1e-3, "")


def fly_around() -> Iterator[Case]:
    radius, period, n = 20.0, 600.0, MEAN_MOTION
    sim = _fly(
        [0, -radius, 0], {"circle": {"radius": radius, "period": period, "center": [0, 0, 0], "start": [0, -1, 0]}}
    )
    sim.advance(period / 2)
    w = 2 * np.pi / period
    expected = 4 * radius / w * (2 * (w * w + 2 * n * w) + 3 * n * n)
    yield Case("Δv of a forced circle in the orbit's plane", HILL, abs(_delta_v(sim, period) / expected - 1), 1e-3, "")


def elliptical_hold() -> Iterator[Case]:
    a, e, distance, seconds = 10_000e3, 0.3, 50.0, 1500.0
    sim = _fly([0, -distance, 0], {}, {"semi_major_axis": a / 1e3, "eccentricity": e})
    n, p = np.sqrt(MU / a**3), a * (1 - e * e)

    def push(time: float) -> float:
        anomaly = brentq(lambda guess: guess - e * np.sin(guess) - n * time, -1, 7)
        r = a * (1 - e * np.cos(anomaly))
        turn, climb = np.sqrt(MU * p) / r**2, np.sqrt(MU * a) * e * np.sin(anomaly) / r
        return float(distance * (abs(2 * climb * turn / r) + abs(turn**2 - MU / r**3)))

    error = abs(_delta_v(sim, seconds) / quad(push, 0, seconds, limit=200)[0] - 1)
    yield Case("Δv of a V-bar hold at e = 0.3", "Tschauner and Hempel's equations", error, 1e-3, "")
    yield Case("Its distance from the hold point", "the target", sim.device("pilot").read().position_error, 1e-5, "m")


def wheel_momentum() -> Iterator[Case]:
    pitch, seconds = 0.5, 2000
    craft = {"xml": BUS, "wheels": wheels(), "orientation": Rotation.from_rotvec([0, 0, pitch]).as_quat()}
    sim = simulate(
        craft, orbit=LOW_ORBIT, environment={"drag": False}, step=0.1, control={"hold": {"type": "attitude"}}
    )
    before = sim.device("craft::wheels").read().momentum[2]
    sim.advance(seconds)
    torque = -1.5 * MEAN_MOTION**2 * (INERTIA[1] - INERTIA[0]) * np.sin(2 * pitch)
    error = abs((sim.device("craft::wheels").read().momentum[2] - before) / (torque * seconds) - 1)
    yield Case("Momentum that wheels gather at a fixed pitch", "The gravity-gradient torque × time", error, 1e-5, "")


def peak_turn(feed_forward: bool) -> float:
    """Of a base on wheels whose boom swings by 1 rad in 10 s."""
    points = [{"time": 1, "positions": [0]}, {"time": 11, "positions": [1]}]
    craft = {
        "xml": ARMED_BUS,
        "wheels": wheels(max_torque=1),
        "trajectories": [{"joints": ["shoulder"], "points": points}],
    }
    sim = simulate(craft, control={"hold": {"type": "attitude", "feed_forward": feed_forward}})
    tap = sim.device("hold").outputs["status"].tap(20)
    sim.advance(20)
    return float(tap.drain().angle_error.max())


def arm_reaction() -> Iterator[Case]:
    ratio = peak_turn(True) / peak_turn(False)
    yield Case("A base's turn under its arm, with feed-forward over without", "onorbit, without it", ratio, 0.02, "")


def detumbling() -> Iterator[Case]:
    spin, gap, load, most = 0.03, 2.0, 400.0, 2.0
    grip = {"hand": {"frame": "base", "position": [gap, 0, 0], "target": "craft1::base"}}
    chaser = {"xml": BUS, "thrusters": rockets(), "grippers": grip, "angular_velocity": [0, 0, spin]}
    moving = {"position": [gap, 0, 0], "velocity": [0, spin * gap, 0], "angular_velocity": [0, 0, spin]}
    control = {"damper": {"type": "rate_damping", "model": "craft", "gains": {"max_torque": most}}}
    sim = simulate(chaser, {"xml": robot(link("base", load, (100, 100, 100))), **moving}, control=control)
    inertia = INERTIA[2] + 100 + MASS * load / (MASS + load) * gap**2
    sim.advance(5)
    error = abs(sim.link("craft1::base").state("world").angular_velocity[2] / (spin - most * 5 / inertia) - 1)
    yield Case("Spin of a latched stack under a limited torque", "ω₀ − τ·t / I, by Steiner's theorem", error, 1e-3, "")
    sim.advance(55)
    drift = np.add(
        MASS * sim.model("craft").state("world").velocity, load * sim.model("craft1").state("world").velocity
    )
    error = float(np.linalg.norm(drift - [0, load * spin * gap, 0])) / (MASS + load)
    yield Case("Change in its centre's velocity", "A pure couple about the stack's centre", error, 1e-6, "m/s")


CHECKS = (holds, approaches, fly_around, elliptical_hold, wheel_momentum, arm_reaction, detumbling)
