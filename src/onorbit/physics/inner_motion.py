"""Mass that moves inside a link, as in its modes or its tank's slosh.

The link keeps its whole rigid mass. What the moving mass does differently is a wrench that is linear in the link's
acceleration. Its slope goes into the mass matrix, and the rest is applied as a force, so that nothing lags.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, store, times, transposed_times
from onorbit.physics.hooks import Load
from onorbit.physics.scene import INNER_SIZE, Scene, angular_velocity, point_velocity

# A row of `scene.inner`, in world axes and about the link's centre of mass. The first three are the mass's moment and
# its momenta beyond the rigid link's. The wrenches are what forces and the solver's rows have given the dofs for it.
MOMENT, LINEAR, ANGULAR, APPLIED, CONSTRAINED = 0, 3, 6, 9, 15
GRAVITY_SOURCES = ("gravity_gradient", "weight")


@dataclass(frozen=True)
class Vibration:
    """Coordinates of unit mass, for small motions about the present state."""

    name: str
    body: int
    coupling: Array  # (coordinates, dofs): their entries in the whole mass matrix
    frequencies: Array  # rad/s, with the link held. They are empty if only an acceleration gives any
    rates: Array  # a view of the state
    per_rate: float = 1.0  # the state's change for a unit of the coordinate's
    ties: dict[int, Array] = field(default_factory=dict)  # the dofs that follow them, each with its shares


class InnerMotion(Load):
    """One row per host, which is a link."""

    bodies: Ints
    gravity_rows: Ints  # among the scene's wrenches
    inner: FloatRows = np.empty((0, INNER_SIZE))  # a view of the scene's, once installed
    inertia: FloatRows  # scratch: the 6 × 6 that a host adds, translation first, in its axes and about its origin
    twists: FloatRows  # scratch, per dof: its motion likewise

    def inner_bodies(self) -> Sequence[int]:
        return self.bodies.tolist()

    def vibrations(self, model: mujoco.MjModel, data: mujoco.MjData) -> Sequence[Vibration]:
        raise NotImplementedError


def host_fields(bodies: Sequence[int], sources: Sequence[str], dof_count: int) -> dict[str, Any]:
    return {
        "bodies": np.array(bodies, np.int64),
        "gravity_rows": np.flatnonzero(np.isin(sources, GRAVITY_SOURCES)),
        "inertia": np.zeros((6, 6)),
        "twists": np.zeros((dof_count, 6)),
    }


def link_jacobian(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> Array:
    """Of the velocity of its origin and its angular velocity, in its own axes."""
    jacobians = np.zeros((2, 3, model.nv))
    mujoco.mj_jacBody(model, data, jacobians[0], jacobians[1], body)
    return (data.xmat[body].reshape(3, 3).T @ jacobians).reshape(6, -1)


@routine
def add_inertia(scene: Scene, body: int, inertia: FloatRows, twists: FloatRows) -> None:
    """A dof's row of the mass matrix ends with its own entry, after those of its ancestors."""
    dofs, dof = scene.dofs, scene.bodies.last_dof[body]
    find_twists(scene, body, twists)
    while dof >= 0:
        moving, turning = load(twists[dof], 0), load(twists[dof], 3)
        linear = _rows_times(inertia, 0, moving, turning)
        angular, other, at = _rows_times(inertia, 3, moving, turning), dof, dofs.diagonal[dof]
        while other >= 0:
            dofs.inertia[at] += dot(linear, load(twists[other], 0)) + dot(angular, load(twists[other], 3))
            other, at = dofs.parent[other], at - 1
        dof = dofs.parent[dof]


@inlined
def _rows_times(matrix: FloatRows, first: int, moving: Vec, turning: Vec) -> Vec:
    a, b, c = matrix[first], matrix[first + 1], matrix[first + 2]
    return Vec(along(a, moving, turning), along(b, moving, turning), along(c, moving, turning))


@inlined
def along(six: Floats, moving: Vec, turning: Vec) -> float:
    return dot(load(six, 0), moving) + dot(load(six, 3), turning)


@inlined
def find_twists(scene: Scene, body: int, twists: FloatRows) -> None:
    bodies, dof = scene.bodies, scene.bodies.last_dof[body]
    arm, axes = (
        load(bodies.position[body], 0) - load(bodies.subtree_center[bodies.root[body]], 0),
        bodies.rotation[body],
    )
    while dof >= 0:
        turning = load(scene.dofs.motion[dof], 0)
        store(twists[dof], 0, transposed_times(axes, load(scene.dofs.motion[dof], 3) + cross(turning, arm)))
        store(twists[dof], 3, transposed_times(axes, turning))
        dof = scene.dofs.parent[dof]


@inlined
def gravity_on(scene: Scene, body: int, gravity_rows: Ints) -> Vec:
    force = Vec(0, 0, 0)
    for row in gravity_rows:
        force += load(scene.wrenches[row, body], 0)
    return force / scene.bodies.mass[body] if scene.bodies.mass[body] else force


@routine
def felt_motion(scene: Scene, body: int, gravity: Vec, is_solved: bool) -> tuple[Vec, Vec, Vec]:
    """Return the acceleration of a link's origin less gravity, and its spin's rate and its spin, in its own axes.

    Unless it `is_solved`, they are as if no dof were accelerating.
    """
    bodies, dofs, dof = scene.bodies, scene.dofs, scene.bodies.last_dof[body]
    moving, turning, origin = Vec(0, 0, 0), Vec(0, 0, 0), load(bodies.position[body], 0)
    while dof >= 0:
        speed, acceleration = dofs.velocity[dof], dofs.acceleration[dof] if is_solved else 0.0
        turning += speed * load(dofs.motion_rate[dof], 0) + acceleration * load(dofs.motion[dof], 0)
        moving += speed * load(dofs.motion_rate[dof], 3) + acceleration * load(dofs.motion[dof], 3)
        dof = dofs.parent[dof]
    spin, axes = angular_velocity(bodies, body), bodies.rotation[body]
    moving += cross(turning, origin - load(bodies.subtree_center[bodies.root[body]], 0))
    moving += cross(spin, point_velocity(bodies, body, origin)) - gravity
    return transposed_times(axes, moving), transposed_times(axes, turning), transposed_times(axes, spin)


@inlined
def write_momenta(scene: Scene, body: int, row: Floats, moment: Vec, linear: Vec, angular: Vec) -> None:
    """They are given in the link's axes, about its origin and as seen from there."""
    bodies, axes = scene.bodies, scene.bodies.rotation[body]
    moment, linear, arm = (
        times(axes, moment),
        times(axes, linear),
        load(bodies.position[body], 0) - load(bodies.center[body], 0),
    )
    store(row, MOMENT, moment)
    store(row, LINEAR, linear)
    carried = cross(arm, linear) + cross(moment, cross(angular_velocity(bodies, body), arm))
    store(row, ANGULAR, times(axes, angular) + carried)


@inlined
def in_world(scene: Scene, body: int, force: Vec, torque: Vec) -> tuple[Vec, Vec]:
    """From the link's axes and origin to world axes and its centre of mass."""
    bodies, force = scene.bodies, times(scene.bodies.rotation[body], force)
    arm = load(bodies.position[body], 0) - load(bodies.center[body], 0)
    return force, times(bodies.rotation[body], torque) + cross(arm, force)


@inlined
def write_reaction(
    scene: Scene, body: int, wrench: Floats, row: Floats, force: Vec, torque: Vec, gravity: Vec, is_solved: bool
) -> None:
    """Before the solve it is applied, and after it is there for sensors. Gravity's share comes from outside."""
    force, torque = in_world(scene, body, force, torque)
    accumulate(wrench, 0, force)
    accumulate(wrench, 3, torque)
    if not is_solved:
        store(row, APPLIED, force)
        store(row, APPLIED + 3, torque - cross(load(row, MOMENT), gravity))


@inlined
def angular_about(scene: Scene, host: int, center: Vec, velocity: Vec) -> Vec:
    """Return a host's inner angular momentum about a moving point."""
    bodies, body, row = scene.bodies, scene.inner_bodies[host], scene.inner[host]
    place = load(bodies.center[body], 0)
    carried = cross(load(row, MOMENT), point_velocity(bodies, body, place) - velocity)
    return load(row, ANGULAR) + cross(place - center, load(row, LINEAR)) + carried
