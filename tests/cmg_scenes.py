"""Craft with CMGs, for tests and validation."""

import math

import numpy as np

from tests.scenes import link, robot, simulate

ROTOR, INERTIA = 50.0, (9000.0, 12000.0, 15000.0)
BUS = robot(link("base", 5000, INERTIA))
SINE, COSINE = math.sqrt(2 / 3), math.sqrt(1 / 3)  # of the pyramid's skew angle
TRAP = 2 * COSINE * ROTOR  # the momentum along x at which it meets an elliptic singularity, from its rest
REAL_GIMBAL = {"gimbal_inertia": 0.5, "max_gimbal_torque": 10, "max_gimbal_acceleration": 2}


def cmg(name="c", **keys):
    common = {"gimbal_axis": [0, 0, 1], "spin_axis": [1, 0, 0], "momentum": ROTOR, "max_gimbal_rate": 0.5}
    return {"name": name, **common, **keys}


def pyramid(angles=(0, 0, 0, 0), **keys):
    return [
        cmg(f"c{index}", gimbal_axis=[SINE * x, SINE * y, COSINE], spin_axis=[-y, x, 0], gimbal_angle=angle, **keys)
        for index, ((x, y), angle) in enumerate(zip([(1, 0), (0, 1), (-1, 0), (0, -1)], angles, strict=True))
    ]


def couple(torque):
    """Two rockets that give this torque together."""
    size = np.linalg.norm(torque)
    arm = np.cross(torque, [0.3, 0.5, 0.8])
    arm, push = arm / np.linalg.norm(arm), np.cross(torque, arm)
    return [
        {"name": f"r{side}", "position": side * arm, "direction": side * push, "max_thrust": size / 2}
        for side in (1, -1)
    ]


def held_against(torque, cmgs, **controller):
    """A craft that holds its attitude on CMGs against a steady torque."""
    control = {"c": {"type": "attitude", "model": "craft", **controller}}
    sim = simulate({"xml": BUS, "cmgs": cmgs, "thrusters": couple(torque)}, step=0.02, control=control)
    sim.device("craft::thrusters").set([1, 1])
    return sim
