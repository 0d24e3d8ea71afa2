"""Keeps each free model's momentum and centre of mass to what the loads from outside make them.

Those are integrated as states of their own, which nothing inside the model can change. After each step the root is
made to agree with them. The corrections are added up, since they measure the run's error.
"""

from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import Bytes, Continuous, Discrete, FloatRows, Floats, Int32s, IntRows, Ints
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, norm, store, times, transposed_times
from onorbit.base.verdicts import MomentumError
from onorbit.physics import inner_motion as inner
from onorbit.physics.contact_list import contact_list
from onorbit.physics.derivative import derivative, locate
from onorbit.physics.hooks import NOTHING, Component, Hook, expect_nothing
from onorbit.physics.scene import (
    AFTER_STEP,
    PLAN,
    SETTLED,
    TICK,
    Scene,
    angular_velocity,
    inertia_times,
    point_velocity,
)

LINEAR, ANGULAR, CENTER, SIZE = 0, 3, 6, 9  # of one tree's part of the state. The angular is about the centre

DEADBAND = 1e-10  # m, m/s or rad/s: a smaller correction waits, since each costs locating the bodies again
ROUNDING = 1e-13  # of a distance or a speed
SLENDER = 1e-2  # of the inertia's trace: about an axis with less, a small error must not become a large spin
_WELD = int(mujoco.mjtEq.mjEQ_WELD)


class Momentum(Component):
    """One row per tree that has a free root."""

    _saved_as = "momentum"
    _is_judged = False

    kept: Continuous
    kept_derivative: Floats = NOTHING
    is_stale: Discrete[bool] = True  # the state has been set
    masses: Discrete[FloatRows]  # after the last two steps
    corrected: Discrete[Floats]  # the fields of `MomentumError`
    waiting: Discrete[Floats]  # likewise, what is still within the deadband

    trees: IntRows  # (root body, the body after its last, position index, first dof)
    is_steered: Ints
    subtree_masses: Floats
    inertias: FloatRows  # MuJoCo's composite ones, by body: xx, yy, zz, xy, xz, yz
    found: Floats  # scratch: one tree's part of the state, as its bodies have it

    body_trees: Ints  # or −1
    welds: Ints  # among the equalities
    is_active: Bytes
    first_bodies: Int32s
    second_bodies: Int32s
    contact_count: Int32s
    groups: Ints  # scratch: the heaviest tree of those welded to each, or −1 if that includes something held

    def hooks(self) -> Sequence[Hook]:
        hooks = [Hook(TICK, _start_afresh), Hook(SETTLED, _take_loads), Hook(AFTER_STEP, _correct)]
        return [*hooks, Hook(PLAN, expect_nothing)]

    @property
    def error(self) -> MomentumError:
        return MomentumError(*(self.corrected + self.waiting).tolist())


def keep_momentum(model: mujoco.MjModel, data: mujoco.MjData) -> Momentum:
    joints = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE)
    roots, body_trees = model.jnt_bodyid[joints], np.full(model.nbody, -1)
    body_trees[roots] = np.arange(roots.size)
    ends = roots + np.bincount(model.body_rootid)[roots]
    return Momentum(
        kept=np.zeros(SIZE * roots.size),
        masses=np.zeros((roots.size, 2)),
        corrected=np.zeros(3),
        waiting=np.zeros(3),
        trees=np.column_stack([roots, ends, model.jnt_qposadr[joints], model.jnt_dofadr[joints]]).astype(np.int64),
        is_steered=np.zeros(roots.size, np.int64),
        subtree_masses=model.body_subtreemass,
        inertias=data.crb,
        found=np.zeros(SIZE),
        body_trees=body_trees[model.body_rootid],
        welds=np.flatnonzero(model.eq_type == _WELD),
        is_active=data.eq_active.view(np.uint8),
        first_bodies=model.eq_obj1id,
        second_bodies=model.eq_obj2id,
        contact_count=contact_list(data).count,
        groups=np.zeros(roots.size, np.int64),
    )


@Callback
def _start_afresh(scene: Scene, momentum: Momentum) -> None:
    if not momentum.is_stale:
        return
    derivative(scene)  # for what the wheels hold
    for tree in range(len(momentum.trees)):
        _find(scene, momentum, tree, momentum.kept[SIZE * tree :])
        momentum.masses[tree, 0] = momentum.masses[tree, 1] = momentum.subtree_masses[momentum.trees[tree, 0]]
    momentum.is_stale = False


@routine
def _find(scene: Scene, momentum: Momentum, tree: int, found: Floats) -> None:
    bodies, root = scene.bodies, momentum.trees[tree, 0]
    center, drift = load(bodies.subtree_center[root], 0), load(bodies.twist[root], 3)
    linear, angular = Vec(0, 0, 0), Vec(0, 0, 0)
    for body in range(root, momentum.trees[tree, 1]):
        place = load(bodies.center[body], 0)
        own = bodies.mass[body] * (point_velocity(bodies, body, place) - drift)  # so that speed loses no digits
        linear += own
        angular += cross(place - center, own) + inertia_times(bodies, body, angular_velocity(bodies, body))
        angular += load(bodies.stored_momentum[body], 0)
    shift = Vec(0, 0, 0)
    for host in range(scene.inner_bodies.size):
        if momentum.body_trees[scene.inner_bodies[host]] == tree:
            shift += load(scene.inner[host], inner.MOMENT) / momentum.subtree_masses[root]
            linear += load(scene.inner[host], inner.LINEAR)
            angular += inner.angular_about(scene, host, center, drift)
    angular, center = angular - cross(shift, linear), center + shift
    store(found, LINEAR, linear + momentum.subtree_masses[root] * drift)
    store(found, ANGULAR, angular)
    store(found, CENTER, center)


@Callback
def _take_loads(scene: Scene, momentum: Momentum) -> None:
    """All that acts on a tree from outside shows in its root's dofs."""
    rates, dofs, stored = momentum.kept_derivative, scene.dofs, scene.bodies.stored_torque
    for tree in range(len(momentum.trees)):
        _write_wrench(scene, momentum, tree, dofs.constraint_force, False)
    _take_off_inner(scene, momentum, inner.CONSTRAINED)
    if momentum.welds.size and not momentum.contact_count[0]:
        _balance_welds(scene, momentum)
    for tree in range(len(momentum.trees)):
        at, root = SIZE * tree, momentum.trees[tree, 0]
        _write_wrench(scene, momentum, tree, dofs.force, True)
        torque = load(rates, at + ANGULAR)
        for body in range(root, momentum.trees[tree, 1]):
            torque -= load(stored[body], 0)
        store(rates, at + ANGULAR, torque)
        store(rates, at + CENTER, load(momentum.kept, at + LINEAR) / momentum.subtree_masses[root])
    _take_off_inner(scene, momentum, inner.APPLIED)
    for host in range(scene.inner_bodies.size):  # the true centre of mass is off the rigid one
        tree = momentum.body_trees[scene.inner_bodies[host]]
        if tree >= 0:
            shift = load(scene.inner[host], inner.MOMENT) / momentum.subtree_masses[momentum.trees[tree, 0]]
            accumulate(rates, SIZE * tree + ANGULAR, cross(load(rates, SIZE * tree + LINEAR), shift))


@inlined
def _take_off_inner(scene: Scene, momentum: Momentum, column: int) -> None:
    bodies, rates = scene.bodies, momentum.kept_derivative
    for host in range(scene.inner_bodies.size):
        body, force = scene.inner_bodies[host], load(scene.inner[host], column)
        tree = momentum.body_trees[body]
        if tree >= 0:
            arm = load(bodies.center[body], 0) - load(bodies.subtree_center[bodies.root[body]], 0)
            accumulate(rates, SIZE * tree + LINEAR, -force)
            accumulate(rates, SIZE * tree + ANGULAR, -load(scene.inner[host], column + 3) - cross(arm, force))


@inlined
def _write_wrench(scene: Scene, momentum: Momentum, tree: int, forces: Floats, adds: bool) -> None:
    bodies, root, dof, rates = scene.bodies, momentum.trees[tree, 0], momentum.trees[tree, 3], momentum.kept_derivative
    force, arm = load(forces, dof), load(bodies.position[root], 0) - load(bodies.subtree_center[root], 0)
    torque = times(bodies.rotation[root], load(forces, dof + 3)) + cross(arm, force)
    if adds:
        force, torque = force + load(rates, SIZE * tree + LINEAR), torque + load(rates, SIZE * tree + ANGULAR)
    store(rates, SIZE * tree + LINEAR, force)
    store(rates, SIZE * tree + ANGULAR, torque)


@routine
def _balance_welds(scene: Scene, momentum: Momentum) -> None:
    """A soft weld pulls at two points that are slightly apart, which would turn the whole group that it joins."""
    is_welded = False
    for weld in momentum.welds:
        if momentum.is_active[weld]:
            is_welded = True
    if not is_welded:
        return
    groups, rates, centers = momentum.groups, momentum.kept_derivative, scene.bodies.subtree_center
    for tree in range(groups.size):
        groups[tree] = tree
    for weld in momentum.welds:
        if momentum.is_active[weld]:
            one, other = (
                momentum.body_trees[momentum.first_bodies[weld]],
                momentum.body_trees[momentum.second_bodies[weld]],
            )
            one, other = groups[one] if one >= 0 else -1, groups[other] if other >= 0 else -1
            if other < 0 or (one >= 0 and momentum.masses[other, 0] > momentum.masses[one, 0]):
                one, other = other, one
            for tree in range(groups.size):
                groups[tree] = one if groups[tree] == other else groups[tree]
    for tree in range(groups.size):
        if groups[tree] == tree:
            store(rates, SIZE * tree + ANGULAR, Vec(0, 0, 0))
    for tree in range(groups.size):
        heaviest = groups[tree]
        if heaviest >= 0 and heaviest != tree:
            arm = load(centers[momentum.trees[tree, 0]], 0) - load(centers[momentum.trees[heaviest, 0]], 0)
            torque = load(rates, SIZE * tree + ANGULAR) + cross(arm, load(rates, SIZE * tree + LINEAR))
            accumulate(rates, SIZE * heaviest + ANGULAR, -torque)


@Callback
def _correct(scene: Scene, momentum: Momentum) -> None:
    momentum.is_stale |= scene.is_moved
    if momentum.is_stale:
        return
    bodies, found, state, has_moved = scene.bodies, momentum.found, scene.state, False
    store(momentum.waiting, 0, Vec(0, 0, 0))
    for tree in range(len(momentum.trees)):
        root, _, at, dof = momentum.trees[tree]
        kept, mass, masses = momentum.kept[SIZE * tree :], momentum.subtree_masses[root], momentum.masses[tree]
        # Propellant takes momentum away, and its link's principal axes follow a step later.
        is_open = momentum.is_steered[tree] or mass != masses[1]
        masses[0], masses[1] = mass, masses[0]
        _find(scene, momentum, tree, kept if is_open else found)
        if is_open:
            continue
        linear, angular = load(kept, LINEAR) - load(found, LINEAR), load(kept, ANGULAR) - load(found, ANGULAR)
        center, shift = load(found, CENTER), load(kept, CENTER) - load(found, CENTER)
        spin, error = _spin_for(momentum.inertias[root], angular), Vec(norm(linear), norm(angular), norm(shift))
        if (
            error.x < DEADBAND * mass + ROUNDING * norm(load(kept, LINEAR))
            and error.z < DEADBAND + ROUNDING * norm(center)
            and norm(spin) < DEADBAND
        ):
            accumulate(momentum.waiting, 0, error)
            continue
        applied = norm(_times_inertia(momentum.inertias[root], spin))
        accumulate(momentum.corrected, 0, Vec(error.x, applied, error.z))
        momentum.waiting[1] += max(error.y - applied, 0.0)
        velocity = state[scene.dofs.position.size + dof :]
        accumulate(velocity, 0, linear / mass + cross(spin, load(bodies.position[root], 0) - center))
        accumulate(velocity, 3, transposed_times(bodies.rotation[root], spin))
        accumulate(state, at, shift)
        has_moved = True
    if has_moved:
        locate(scene)


@inlined
def _spin_for(inertia: Floats, angular: Vec) -> Vec:
    """Solve (I² + ε²) ω = I L, by Cramer's rule."""
    per_trace = 1.0 / (inertia[0] + inertia[1] + inertia[2])
    x, y = _times_inertia(inertia, Vec(per_trace, 0, 0)), _times_inertia(inertia, Vec(0, per_trace, 0))
    z = _times_inertia(inertia, Vec(0, 0, per_trace))
    a = _mixed(x, y, z, x) + Vec(SLENDER**2, 0, 0)
    b = _mixed(x, y, z, y) + Vec(0, SLENDER**2, 0)
    c = _mixed(x, y, z, z) + Vec(0, 0, SLENDER**2)
    right = _mixed(x, y, z, per_trace * angular)
    return _mixed(cross(b, c), cross(c, a), cross(a, b), right) / dot(a, cross(b, c))


@inlined
def _times_inertia(inertia: Floats, spin: Vec) -> Vec:
    xx, yy, zz, xy, xz, yz = inertia[:6]
    return _mixed(Vec(xx, xy, xz), Vec(xy, yy, yz), Vec(xz, yz, zz), spin)


@inlined
def _mixed(x: Vec, y: Vec, z: Vec, shares: Vec) -> Vec:
    return shares.x * x + shares.y * y + shares.z * z
