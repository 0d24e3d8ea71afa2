"""A ball that hits the tip of a heavy craft's boom, for which the load has a closed form."""

import numpy as np
from scenes import joint, link, robot

SPHERE = '<sphere radius="0.5"/>'
BALL = robot(link("base", 2, shape=SPHERE))
BOOM = robot(
    '<link name="world"/>',
    link("bus"),
    link("boom", shape=SPHERE, shape_at=(3, 0, 0)),
    joint("stand", "world", "bus", "fixed"),
    joint("root", "bus", "boom", "fixed", xyz=(1, 0, 0)),
)
SPEED = 0.1  # m/s


def hitting(stiffness=None, gap=0.0123, speed=SPEED, **keys):
    """It comes down the y axis. With a stiffness, its force is half a sine."""
    material = {"links": {"base": {"contact": {"stiffness": stiffness, "restitution": 1, "friction": 0}}}}
    return (
        {"xml": BALL, "position": [4, 1 + gap, 0], "velocity": [0, -speed, 0]} | (material if stiffness else {}) | keys
    )


def peak_force(stiffness, speed=SPEED):
    return speed * np.sqrt(2 * stiffness)


def contact_time(stiffness):
    return np.pi * np.sqrt(2 / stiffness)
