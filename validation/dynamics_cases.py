"""Rigid-body dynamics, gravity, servos and constraints against closed forms, conservation laws and Pinocchio."""

from collections.abc import Iterator

import numpy as np
from ruamel.yaml import YAML
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from scipy.special import ellipk
from xacrodoc import XacroDoc

import onorbit
from tests.scenes import LOW_ORBIT, MEAN_MOTION, angle_between, four_bar, history, link, robot, simulate
from validation.case import Case
from validation.manoeuvre import Manoeuvre

MU = 3.986004418e14
NO_DRAG = {"drag": False}


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def tumble() -> Iterator[Case]:
    across, along, spin, seconds = 40.0, 65.0, np.array([0.2, 0.0, 0.3]), 600
    sim = simulate({"xml": robot(link("base", 100, (across, across, along))), "angular_velocity": spin})
    sim.advance(seconds)
    momentum = spin * (across, across, along)
    precession = Rotation.from_rotvec(momentum / across * seconds)
    expected = precession * Rotation.from_rotvec([0, 0, (1 - along / across) * spin[2] * seconds])
    error = angle_between(sim.link("craft::base").state("world").orientation, expected.as_quat())
    yield Case("Attitude of a symmetric top after 600 s", "Euler's closed form", error, 1e-8, "rad")


def relative_motion() -> Iterator[Case]:
    orbit = {"semi_major_axis": 26600, "eccentricity": 0.72, "inclination": 63.4, "mean_anomaly_ini": 345}
    craft = {"xml": robot(link("base")), "position": [3000, -20000, 1000], "velocity": [1, 5, -2]}
    sim = simulate(craft, orbit=orbit, step=0.5, environment=NO_DRAG)
    start = sim.link("craft::base").state("eci")

    def fall(_time: float, state: np.ndarray) -> np.ndarray:
        return np.concatenate([state[3:], -MU * state[:3] / np.linalg.norm(state[:3]) ** 3])

    expected = solve_ivp(fall, (0, 6000), [*start.position, *start.velocity], "DOP853", rtol=1e-13, atol=1e-9).y[:3, -1]
    sim.advance(6000)
    error = float(np.linalg.norm(sim.link("craft::base").state("eci").position - expected))
    yield Case("A body 20 km from a Molniya orbit, through perigee", "SciPy, on the body's own orbit", error, 1e-3, "m")


def libration() -> Iterator[Case]:
    radial, along, normal, amplitude = 20.0, 100.0, 110.0, 0.5
    attitude = Rotation.from_rotvec([0, 0, amplitude]).as_quat()
    craft = {"xml": robot(link("base", 100, (radial, along, normal))), "orientation": attitude}
    period = 4 * ellipk(np.sin(amplitude) ** 2) / (MEAN_MOTION * np.sqrt(3 * (along - radial) / normal))
    sim = simulate(craft, orbit=LOW_ORBIT, step=period / 4000, environment=NO_DRAG)
    sim.advance(period * 1.25)
    error = angle_between(sim.link("craft::base").state("lvlh").orientation, [0, 0, 0, 1])
    yield Case("Gravity-gradient libration of 0.5 rad", "The pendulum's elliptic integral", error, 1e-9, "rad")


def arm_manoeuvre() -> Iterator[Case]:
    scenario = onorbit.example_path("ets7")
    entry = YAML(typ="safe").load(scenario)["models"][0]
    file, servos = scenario.with_name(entry["file"]), entry["servos"]
    manoeuvre, law = Manoeuvre(file, servos), "Conservation of momentum"
    for ramps, limit in (("linear", 1e-6), ("quintic", 1e-8)):
        yield Case(f"`ets7` manoeuvre, {ramps} ramps", law, manoeuvre.momentum_error(ramps), limit, "of the arm's peak")
    p, d = (np.array([servo[gain] for servo in servos.values()]) for gain in "pd")
    error = max(manoeuvre.attitude_errors(XacroDoc.from_file(file).to_urdf_string(), p, d))
    yield Case("`ets7` manoeuvre, the base's attitude", "Pinocchio and SciPy, same servos", error, 1e-6, "rad")


def collision() -> Iterator[Case]:
    box = robot(link("base", 50, (8, 9, 10), shape='<box size="1 1 1"/>'))
    striker = {"xml": box, "position": [-1.5, 0.4, 0.2], "velocity": [0.2, 0, 0], "angular_velocity": [0, 0.05, 0.1]}
    samples = history(simulate(box, striker), 10)
    linear = samples.momentum[..., :3]
    angular = samples.momentum[..., 3:] + np.cross(samples.models[..., :3], linear)
    for name, parts, limit in (("Linear", linear, 1e-9), ("Angular", angular, 1e-4)):
        total = parts.sum(axis=1)
        error = float(np.linalg.norm(total - total[0], axis=1).max() / np.linalg.norm(parts[-1, 0]))
        yield Case(f"{name} momentum as two boxes collide", "Conservation", error, limit, "of that exchanged")


def closed_loop() -> Iterator[Case]:
    sim = simulate({"xml": four_bar(), "servos": {"drive": {"mode": "velocity", "target": 3}}})
    samples = history(sim, 6)
    rocker, coupler = (samples.links[:, sim.names.links.index(f"craft::{name}")] for name in ("rocker", "coupler"))
    ends = [
        motion[:, :3] + Rotation.from_quat(motion[:, 3:7]).apply(end)
        for motion, end in ((rocker, [0, 0.8, 0]), (coupler, [1, 0.5, 0]))
    ]
    assert sim.joint("craft::drive").position > 4 * np.pi
    gap = float(np.linalg.norm(ends[0] - ends[1], axis=1).max())
    yield Case("Gap in a floating 1 m four-bar, cranked at 3 rad/s", "Geometry", gap, 1e-3, "m")


CHECKS = (tumble, relative_motion, libration, arm_manoeuvre, collision, closed_loop)
