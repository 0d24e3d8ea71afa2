"""A craft with thrusters and wheels, for the tests and validation of base control."""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from tests.scenes import joint, limit, link, robot, simulate

MASS, INERTIA = 200.0, (40.0, 50.0, 60.0)
BUS = robot(link("base", MASS, INERTIA))
ARMED_BUS = robot(
    link("base", MASS, INERTIA),
    link("boom", 10, (0.1, 1, 1), center=(0.5, 0, 0)),
    link("tip", 0),
    joint("shoulder", "base", "boom", "revolute", xyz=(0.5, 0, 0.3), inner=limit(-3, 3, 200, 2)),
    joint("wrist", "boom", "tip", "fixed", xyz=(1, 0, 0)),
)
TURNED = Rotation.from_rotvec([1.0, -2.0, 0.5]).as_quat()
GOAL = {"position": [2, -1, 1], "orientation": TURNED}
PYRAMID = [(1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)]
ON_OFF = {"pwm_frequency": 10, "min_impulse": 0.02, "rise_time": 0.02}
FAN = {"rotor": {"type": "first_order", "time_constant": 0.2}}
BLADES = {"type": "fluid_dynamics", "forward": 0.2, "reverse": 0.1, "torque": 0.03}


def rockets(max_thrust=5.0, **keys):
    """24 of them, three at each corner of a 1 m cube, each pushing along an edge. `t0` pushes along +x."""
    corners = itertools.product((-0.5, 0.5), repeat=3)
    mounts = [(corner, -np.sign(corner) * axis) for corner in corners for axis in np.eye(3)]
    return [
        {"name": f"t{index}", "position": at, "direction": along, "max_thrust": max_thrust, **keys}
        for index, (at, along) in enumerate(mounts)
    ]


def fans(**keys):
    """Six propellers that push both ways, in three pairs."""
    x, y, z = np.eye(3)
    mounts = [(side * 0.5 * at, along) for at, along in ((y, x), (z, y), (x, z)) for side in (-1, 1)]
    common = {"type": "propeller", "diameter": 0.2, "max_input": 900, **keys}
    return [
        {"name": f"f{index}", "position": at, "direction": along, **common} for index, (at, along) in enumerate(mounts)
    ]


def wheels(axes=((1, 0, 0), (0, 1, 0), (0, 0, 1)), **keys):
    common = {"inertia": 0.02, "max_torque": 0.5, "max_speed": 600, **keys}
    return [{"name": f"w{index}", "axis": axis, **common} for index, axis in enumerate(axes)]


def fly(controller, craft=None, others=(), **keys):
    craft = {"xml": BUS, "thrusters": rockets()} | (craft or {})
    return simulate(craft, *others, **{"step": 0.05, "control": {"c": {"model": "craft", **controller}}} | keys)


def base(sim, frame="lvlh"):
    return sim.link("craft::base").state(frame)


def statuses(sim, seconds):
    tap = sim.device("c").outputs["status"].tap(2)
    sim.advance(seconds)
    return tap.drain()
