"""<environment>: the ocean below z = 0 of the NED frame, or else the atmosphere."""

import numpy as np

from onorbit.base.pose import Vector, as_vector
from onorbit.environment.medium import DENSITIES, Medium
from onorbit.model.stonefish.node import Node

GRAVITY = (0.0, 0.0, 9.81)  # m/s²
UP = (0.0, 0.0, -1.0)


def read_medium(environment: Node) -> Medium:
    ocean, atmosphere = environment.child("ocean"), environment.child("atmosphere")
    if ocean and ocean.flag("enabled", True):
        if ocean.number("waves", 0.0) or ocean.child("waves").number("height", 0.0):
            ocean.notes.add("ignored", "not modelled: waves, so the surface is flat", ocean.where)
        for wind in atmosphere.all("wind"):
            wind.leave_out("not modelled: air above the ocean, and its wind")
        density = ocean.child("water").size("density", DENSITIES["water"])
        return Medium("water", density, GRAVITY, UP, 0.0, _flow(ocean.all("current")))
    ocean.accept()
    if atmosphere:
        return Medium("air", DENSITIES["air"], GRAVITY, UP, current=_flow(atmosphere.all("wind")))
    return Medium(gravity=GRAVITY, up=UP)


def _flow(fields: list[Node]) -> Vector:
    total = np.zeros(3)
    for field in fields:
        if (kind := field.text("type")) == "uniform":
            total += field.child("velocity").vector("xyz")
        else:
            field.leave_out(f"not modelled: a {field.tag} of type {kind}")
    return as_vector(total)
