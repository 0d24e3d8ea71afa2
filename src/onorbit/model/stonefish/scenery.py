"""Static, dynamic and animated bodies. Each is a model of one link, and both have the body's name."""

import math
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Animation, Inertial, Link, Model, Visual
from onorbit.model.ros_interface import RobotInterface
from onorbit.model.shapes import Plane, Shape
from onorbit.model.stonefish import built_shapes
from onorbit.model.stonefish.bodies import physics_mode, read_body
from onorbit.model.stonefish.concave import with_true_surface
from onorbit.model.stonefish.geometry import SOLIDS, Library, read_geometry
from onorbit.model.stonefish.node import Node
from onorbit.model.stonefish.sensors import path_sensors, read_sensors

PLANE_SIZE = (100.0, 100.0)  # m, as drawn
_FACING_UP = Pose.from_rpy((0, 0, 0), (math.pi, 0, 0))  # up is −z
_NOMINAL = Inertial(1.0, inertia=np.eye(3))  # an animated body moves as it must, whatever its mass


def read_static(body: Node, library: Library) -> Model:
    kind = body.choice("type", (*SOLIDS, "plane", "terrain"))
    if kind in SOLIDS:
        geometry = read_geometry(body, kind, IDENTITY, library)
        visuals, collisions = geometry.visuals, geometry.collisions
    else:
        shape, pose = (Plane(PLANE_SIZE), _FACING_UP) if kind == "plane" else (_terrain(body, library), IDENTITY)
        visuals = (Visual(shape, pose, library.materials.look(body), body.name),)
        collisions = (library.materials.collision(body, shape, pose),)
    if kind in ("model", "terrain") and not body.child("physical").child("mesh").flag("convex", False):
        collisions = tuple(with_true_surface(collision, body) for collision in collisions)
    link = Link(body.name, visuals=visuals, collisions=collisions, where=body.where, wetted=())
    return _model(body, link, body.child("world_transform").pose, static=True)


def read_dynamic(body: Node, library: Library) -> Model:
    pose, is_disabled = body.child("world_transform").pose, physics_mode(body) == "disabled"
    if is_disabled:
        body.warn(f"'{body.name}' is disabled, so it stands still. Stonefish lets it fall, as physics=\"surface\" does")
    return _model(body, read_body(body, library), pose, static=is_disabled)


def read_animated(body: Node, library: Library) -> Model:
    link, collides = Link(body.name, where=body.where, wetted=()), body.flag("collisions", False)
    if (kind := body.choice("type", (*SOLIDS, "empty"))) != "empty":
        geometry = read_geometry(body, kind, IDENTITY, library)
        link = replace(link, visuals=geometry.visuals, collisions=geometry.collisions if collides else ())
    animation = _animation(body.child("trajectory"))
    if len(animation.times) == 1:
        return _model(body, link, animation.poses[0], static=True)
    model = _model(body, replace(link, inertial=_NOMINAL), animation.poses[0], False)
    return replace(model, animation=animation, sensors=(*model.sensors, *path_sensors(body)))


def read_standing_sensor(sensor: Node) -> Model | None:
    """A sensor that is fixed in the world."""
    host = Node("static", sensor.where, sensor.notes, children=[sensor])
    model = _model(host, Link(sensor.name, where=sensor.where), sensor.child("world_transform").pose, static=True)
    return model if model.sensors else None


def _model(body: Node, link: Link, pose: Pose, static: bool) -> Model:
    sensors = read_sensors(body, link.name, [link], ())
    return Model(
        link.name, (link,), (), link.name, pose, static, sensors=sensors, where=body.where, stonefish=RobotInterface()
    )


def _terrain(body: Node, library: Library) -> Shape:
    dimensions, picture = body.child("dimensions"), library.files.locate(body.child("height_map"), "filename")
    spacing = dimensions.size("scalex"), dimensions.size("scaley")
    return built_shapes.terrain(picture, spacing, dimensions.number("height"), body.where)


def _animation(trajectory: Node) -> Animation:
    """As in Stonefish, it starts from the origin unless a key point is at time 0."""
    kind = trajectory.choice("type", ("manual", "pwl", "spline", "catmull-rom"))
    playback = trajectory.choice("playback", ("onetime", "repeat", "boomerang"), "onetime")
    points = {0.0: IDENTITY}
    for point in trajectory.all("keypoint"):
        if (time := point.number("time")) < 0:
            raise InputError(f"a key point is at {time:g} s", point.where, "Give a time of 0 or more.")
        points[time] = point.pose
    times = (0.0,) if kind == "manual" else tuple(sorted(points))
    return Animation(
        times,
        tuple(points[time] for time in times),
        "linear" if kind == "pwl" else "spline" if kind == "spline" else "catmull_rom",
        "repeat" if playback == "repeat" else "boomerang" if playback == "boomerang" else "onetime",
    )
