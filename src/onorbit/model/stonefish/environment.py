"""<environment>: the ocean below z = 0 of the NED frame, or else the atmosphere."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from onorbit.base.pose import Vector, as_vector
from onorbit.environment.medium import DENSITIES, STONEFISH_AIR_DENSITY, Medium
from onorbit.model.description import World
from onorbit.model.ros_interface import Current
from onorbit.model.stonefish.node import Node

GRAVITY = (0.0, 0.0, 9.81)  # m/s²
UP = (0.0, 0.0, -1.0)


def with_environment(world: World, environment: Node) -> World:
    ocean, atmosphere = environment.child("ocean"), environment.child("atmosphere")
    world = replace(world, gravity=GRAVITY, medium=Medium(gravity=GRAVITY, up=UP))
    if ocean and ocean.flag("enabled", True):
        if ocean.number("waves", 0.0) or ocean.child("waves").number("height", 0.0):
            ocean.warn("not modelled: waves, so the surface is flat")
        for wind in atmosphere.all("wind"):
            wind.drop("not modelled: air above the ocean, and its wind")
        density, currents = ocean.child("water").size("density", DENSITIES["water"]), tuple(_flows(ocean, "current"))
        return replace(world, medium=Medium("water", density, GRAVITY, UP, 0.0, _sum(currents)), currents=currents)
    if ocean:
        ocean.drop('there is no ocean. Stonefish 1.1 and later overlook enabled="false", and have one')
    air = Medium("air", STONEFISH_AIR_DENSITY, GRAVITY, UP, current=_sum(list(_flows(atmosphere, "wind"))))
    # Stonefish has its air and gravity even where the file does not mention them.
    return replace(world, medium=air) if atmosphere else replace(world, implied_medium=air if environment else None)


def _flows(fluid: Node, tag: str) -> Iterator[Current]:
    for field in fluid.all(tag):
        if (kind := field.text("type")) == "uniform":
            topic = field.topic("ros_subscriber", "velocity") if tag == "current" else ""
            yield Current(field.child("velocity").vector("xyz"), topic)
        else:
            field.drop(f"not modelled: a {tag} of type {kind}")


def _sum(flows: Sequence[Current]) -> Vector:
    return as_vector(sum((flow.velocity for flow in flows), np.zeros(3)))
