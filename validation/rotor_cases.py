"""CMGs, and the friction and imbalance of wheels, against closed forms, SciPy and rotors on real joints."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.integrate import quad, solve_ivp
from scipy.spatial.transform import Rotation

from tests.cmg_scenes import BUS, INERTIA, REAL_GIMBAL, ROTOR, TRAP, cmg, held_against, pyramid
from tests.scenes import angle_between, history, joint, link, robot, simulate
from validation.case import Case


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def turning_gimbals() -> Iterator[Case]:
    cmgs, rates, spin, seconds = pyramid([0.3, -1, 2, 0]), np.array([0.3, -0.1, 0.05, 0.2]), [0.004, 0.002, -0.003], 60
    sim = simulate({"xml": BUS, "cmgs": cmgs, "angular_velocity": spin})
    sim.device("craft::cmgs").set_rates(rates)
    sim.advance(seconds)

    def stored(time: float) -> np.ndarray:
        turns = [
            np.multiply(one["gimbal_axis"], one["gimbal_angle"] + time * r) for one, r in zip(cmgs, rates, strict=True)
        ]
        return ROTOR * Rotation.from_rotvec(turns).apply([one["spin_axis"] for one in cmgs]).sum(axis=0)

    whole = np.multiply(INERTIA, spin) + stored(0)

    def turning(time: float, axes: np.ndarray) -> np.ndarray:
        return np.cross(axes.reshape(3, 3), (whole @ axes.reshape(3, 3) - stored(time)) / INERTIA).ravel()

    axes = solve_ivp(turning, (0, seconds), np.eye(3).ravel(), "DOP853", rtol=1e-12, atol=1e-13).y[:, -1]
    expected = Rotation.from_matrix(axes.reshape(3, 3)).as_quat()
    error = angle_between(sim.link("craft::base").state("world").orientation, expected)
    yield Case(
        "Attitude as four gimbals turn for a minute", "SciPy, on the conservation of momentum", error, 1e-9, "rad"
    )


def free_gimbal() -> Iterator[Case]:
    spin, speed = [0.05, 0.1, -0.08], 20.0
    jointed = robot(
        link("base", 50, (4, 5, 7)),
        link("frame", 1, (0.3, 0.2, 0.25)),
        link("rotor", 2, (0.2, 0.1, 0.1)),
        joint("gimbal", "base", "frame", axis=(0, 0, 1)),
        joint("axle", "frame", "rotor", axis=(1, 0, 0)),
    )
    real = simulate({"xml": jointed, "angular_velocity": spin, "joint_velocities": {"axle": speed}}, step=0.001)
    cmgs = [cmg(momentum=0.2 * (speed + spin[0]), gimbal_inertia=0.35, max_gimbal_torque=1e-12)]
    ours = simulate({"xml": robot(link("base", 53, (4.3, 5.3, 7))), "angular_velocity": spin, "cmgs": cmgs}, step=0.002)
    for sim in (real, ours):
        sim.advance(10)
    error = angle_between(*(sim.link("craft::base").state("world").orientation for sim in (real, ours)))
    source = "onorbit, with gimbal and rotor on hinges"
    yield Case("Attitude of a tumbling craft whose gimbal swings freely", source, error, 1e-7, "rad")
    error = abs(ours.device("craft::cmgs").read().angle[0] - real.joint("craft::gimbal").position)
    yield Case("That gimbal's angle", source, error, 1e-7, "rad")


def through_a_singularity() -> Iterator[Case]:
    torque, seconds = 1.0, 2 * TRAP
    sim = held_against([torque, 0, 0], pyramid(**REAL_GIMBAL))
    sim.advance(seconds)
    error = abs(sim.device("craft::cmgs").outputs["cluster"].read().momentum[0] / (torque * sim.time) - 1)
    yield Case(
        "Momentum that steered CMGs gather, to twice that of an elliptic singularity", "torque × time", error, 1e-3, ""
    )


def _wheel(**keys: object) -> dict[str, object]:
    return {"name": "w", "axis": [0, 0, 1], "inertia": 0.02, "max_torque": 0.2, "max_speed": 600, **keys}


def run_down() -> Iterator[Case]:
    dry, static, stribeck, viscous, first, seconds = 0.01, 0.03, 8.0, 2e-4, 40.0, 44
    keys = {"friction": dry, "static_friction": static, "stribeck_speed": stribeck, "viscous_friction": viscous}
    reduced = 1 / (1 / 0.02 + 1 / 0.5)

    def seconds_per_speed(speed: float) -> float:
        return reduced / (dry + (static - dry) * math.exp(-((speed / stribeck) ** 2)) + viscous * speed)

    sim = simulate({"xml": robot(link("base", 10, [0.5] * 3)), "wheels": [_wheel(speed=first, **keys)]})
    sim.advance(seconds)  # to a few rad/s
    speed = sim.device("craft::wheels").read().speed[0]
    error = abs(quad(seconds_per_speed, speed, first)[0] / seconds - 1)
    yield Case("Run-down of a wheel with Coulomb, Stribeck and viscous friction", "its quadrature", error, 1e-9, "")


def unbalanced_wheel() -> Iterator[Case]:
    """The real wheel's centre of mass is off its axle, and its principal axis is tilted towards y."""
    offset, product, speed, torque, place = 1e-5, 2e-7, 100.0, 0.2, np.array([0.1, -0.2, 0.3])
    moments, spin = np.diag([4.0, 5, 6]), [0.02, -0.01, 0.03]
    rim = [[0.01, 0, 0], [0, 0.01, product], [0, product, 0.02]]
    between = 50 * 2 / 52 * (place @ place * np.eye(3) - np.outer(place, place))
    one_body = robot(link("base", 52, moments + between + np.diag([0.01, 0.01, 0]), center=2 / 52 * place))
    keys = {"static_imbalance": 2 * offset, "dynamic_imbalance": product, "imbalance_phases": [0, math.pi / 2]}
    jitters = []
    for balanced in (0, 1):
        wheel = _wheel(speed=speed, position=place, **({} if balanced else keys))
        ours = simulate({"xml": one_body, "angular_velocity": spin, "wheels": [wheel]}, step=0.001)
        ours.device("craft::wheels").set_torques([torque])
        disc = link("rim", 2, np.diag(np.diag(rim))) if balanced else link("rim", 2, rim, center=(offset, 0, 0))
        jointed = robot(link("base", 50, moments), disc, joint("axle", "base", "rim", xyz=place))
        start = {"angular_velocity": ours.link("craft::base").state("world").angular_velocity}
        real = simulate({"xml": jointed, "joint_velocities": {"axle": speed}, **start}, step=0.001)
        real.joint("craft::axle").set_effort(torque)
        jitters.append([np.diff(history(sim, 1, rate=1000).links[:, 0, 7:], axis=0) for sim in (ours, real)])
    found, expected = np.subtract(*jitters)
    for name, part in (("Linear", slice(3)), ("Angular", slice(3, 6))):
        error = float(np.abs(found - expected)[:, part].max() / np.abs(expected[:, part]).max())
        yield Case(
            f"{name} jitter as an unbalanced wheel spins up", "onorbit, with the wheel on a hinge", error, 2e-3, ""
        )


CHECKS = (turning_gimbals, free_gimbal, through_a_singularity, run_down, unbalanced_wheel)
