"""The mass properties of a craft as it is now, with its arms where they are and all that is latched to it."""

import numpy as np

from onorbit.base.block import Block, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, load, store, times, transposed_times
from onorbit.control.symmetric import solve_symmetric
from onorbit.devices.dynamics.latches import Latches, latches_of
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Bodies, Scene, angular_velocity, inertia_times, point_velocity

OUTSIDE, CARRIED, RIGID = range(3)  # what a body is to the base


class Stack(Block):
    """A craft together with all that is latched to it. `weigh` brings its mass properties up to date."""

    base: int
    latches: Latches
    floats: Ints  # by body: 1 for a root that flies free
    # What `weigh` finds. Vectors are in the base's axes, and moments are about the centre of mass.
    ties: Ints
    is_anchored: bool = False  # latched to something that no thrust can move
    is_laden: bool = False  # latched to another craft that flies free
    body_count: int = 0
    mass: float = 0.0
    center: Floats  # in world
    inertia: Floats  # with every joint locked
    rigid_inertia: Floats  # of the base alone, about its own centre
    looseness: float = 1.0  # at most this many times lighter than the stack, the base can shake against its joints
    joint_momentum: Floats  # linear, then angular: all that is not there if the stack moves rigidly with its base


def make_stack(engine: Engine, base: int) -> Stack:
    return Stack(
        base=base,
        latches=latches_of(engine),
        floats=(engine.mechanism.model.body_dofnum == 6).astype(np.int64),
        ties=np.zeros(engine.mechanism.model.nbody, np.int64),
        center=np.zeros(3),
        inertia=np.zeros(9),
        rigid_inertia=np.zeros(9),
        joint_momentum=np.zeros(6),
    )


@inlined
def in_base(scene: Scene, stack: Stack, vector_world: Vec) -> Vec:
    return transposed_times(scene.bodies.rotation[stack.base], vector_world)


@inlined
def holds(stack: Stack, body: int) -> bool:
    return body > 0 and stack.ties[body] != OUTSIDE


@Callback
def weigh(scene: Scene, stack: Stack) -> None:
    bodies = scene.bodies
    _find_ties(bodies, stack)
    rigid_mass, _ = _sum_up(bodies, stack, RIGID, stack.rigid_inertia)
    stack.mass, center = _sum_up(bodies, stack, CARRIED, stack.inertia)
    store(stack.center, 0, center)
    # The eigenvalues of rigid_inertia⁻¹ · inertia are 1 or more, so its trace less 2 bounds the greatest.
    rigid, whole = stack.rigid_inertia, stack.inertia
    trace = (
        solve_symmetric(rigid, load(whole, 0)).x
        + solve_symmetric(rigid, load(whole, 3)).y
        + solve_symmetric(rigid, load(whole, 6)).z
    )
    stack.looseness = max(trace - 2.0, stack.mass / rigid_mass) if rigid_mass > 0.0 else 1.0

    linear, angular, spin = Vec(0, 0, 0), Vec(0, 0, 0), angular_velocity(bodies, stack.base)
    for body in range(1, stack.ties.size):
        if stack.ties[body] == CARRIED:
            at = load(bodies.center[body], 0)
            own = bodies.mass[body] * (point_velocity(bodies, body, at) - point_velocity(bodies, stack.base, at))
            linear += own
            angular += cross(at - center, own) + inertia_times(bodies, body, angular_velocity(bodies, body) - spin)
    store(stack.joint_momentum, 0, in_base(scene, stack, linear))
    store(stack.joint_momentum, 3, in_base(scene, stack, angular))


@routine
def _find_ties(bodies: Bodies, stack: Stack) -> None:
    ties, roots, latches = stack.ties, bodies.root, stack.latches
    clear(ties)
    ties[roots[stack.base]], stack.is_anchored, stack.is_laden = CARRIED, False, False
    for _ in range(latches.rows.size):  # one latch may lead to another
        for latch in latches.rows:
            first, second = roots[latches.first_body[latch]], roots[latches.second_body[latch]]
            if latches.second_body[latch] and ties[first] != ties[second]:
                if stack.floats[first] and stack.floats[second]:
                    ties[first] = ties[second] = CARRIED
                    stack.is_laden = True
                else:
                    stack.is_anchored = True
    stack.body_count = 0
    for body in range(1, ties.size):
        if ties[roots[body]] != OUTSIDE:
            ties[body] = RIGID if latches.rigid_groups[body] == latches.rigid_groups[stack.base] else CARRIED
            stack.body_count += 1


@routine
def _sum_up(bodies: Bodies, stack: Stack, least_tie: int, inertia: Floats) -> tuple[float, Vec]:
    """Fill the inertia of the bodies that are tied at least so closely. Return their mass and its centre."""
    mass, moment, axes = 0.0, Vec(0, 0, 0), bodies.rotation[stack.base]
    for body in range(1, stack.ties.size):
        if stack.ties[body] >= least_tie:
            mass, moment = mass + bodies.mass[body], moment + bodies.mass[body] * load(bodies.center[body], 0)
    center = moment / mass
    clear(inertia)
    for body in range(1, stack.ties.size):
        if stack.ties[body] >= least_tie:
            arm = load(bodies.center[body], 0) - center
            for index in range(3):
                axis = Vec(axes[index], axes[3 + index], axes[6 + index])
                column = inertia_times(bodies, body, axis) + bodies.mass[body] * cross(arm, cross(axis, arm))
                accumulate(inertia, 3 * index, transposed_times(axes, column))
    return mass, center


@inlined
def base_spin(scene: Scene, stack: Stack) -> Vec:
    return in_base(scene, stack, angular_velocity(scene.bodies, stack.base))


@inlined
def angular_momentum(scene: Scene, stack: Stack) -> Vec:
    """Without that of the wheels."""
    return times(stack.inertia, base_spin(scene, stack)) + load(stack.joint_momentum, 3)
