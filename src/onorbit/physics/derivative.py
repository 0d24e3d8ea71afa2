"""The derivative of the flat state, in two halves so that a step's last `locate` serves the next step's first stage."""

from onorbit.base.block import Floats
from onorbit.base.kernel import clear, copy, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, quaternion_product, store
from onorbit.physics.mujoco_calls import (
    mj_collision,
    mj_factorM,
    mj_fwdAcceleration,
    mj_fwdConstraint,
    mj_fwdKinematics,
    mj_fwdPosition,
    mj_fwdVelocity,
    mj_island,
    mj_makeConstraint,
    mj_makeM,
    mj_solveM,
)
from onorbit.physics.scene import (
    COLLIDED,
    CONSTRAINED,
    LOCATED,
    PLACE,
    SETTLED,
    SOLVED,
    STAGE,
    WEIGHED,
    Scene,
    run_hooks,
)
from onorbit.physics.timetable import seek

NUDGE = 1e-6  # of a step: far above the rounding of a time, far below anything physical
MAX_SOLVER_RUNS = 16


@inlined
def set_time(scene: Scene, fraction: float, ends_step: bool) -> None:
    """Move the clock to a fraction of the present step."""
    scene.time = (scene.tick + fraction) * scene.step
    scene.piece_time = scene.time + (-NUDGE if ends_step else NUDGE) * scene.step
    seek(scene.timetable, scene.time, scene.piece_time)


@routine
def locate(scene: Scene) -> None:
    """Find every body's pose and velocity, the mass matrix and the contacts, from the state."""
    run_hooks(scene, PLACE)
    locate_as_placed(scene)


@inlined
def locate_as_placed(scene: Scene) -> None:
    """For a restore, since an event may have changed the state after the PLACE hooks last saw it."""
    position, velocity = scene.dofs.position, scene.dofs.velocity
    copy(scene.state[: position.size], position)
    copy(scene.state[position.size : position.size + velocity.size], velocity)
    if scene.reach or scene.phase_starts[COLLIDED] < scene.phase_starts[WEIGHED + 1]:  # `mj_fwdPosition` in parts
        mj_fwdKinematics(scene.model, scene.data)
        mj_makeM(scene.model, scene.data)
        run_hooks(scene, WEIGHED)
        if not scene.reach:  # an implicit stage factors another matrix, and this is most of a long chain's cost
            mj_factorM(scene.model, scene.data)
        mj_collision(scene.model, scene.data)
        run_hooks(scene, COLLIDED)
        mj_makeConstraint(scene.model, scene.data)
        mj_island(scene.model, scene.data)
    else:
        mj_fwdPosition(scene.model, scene.data)
    mj_fwdVelocity(scene.model, scene.data)
    if scene.has_couplings:
        clear(scene.dofs.coupled_damping)
        clear(scene.dofs.coupled_stiffness)
    run_hooks(scene, LOCATED)


@routine
def derivative(scene: Scene) -> None:
    """Fill `scene.rate` for the located bodies."""
    dofs, rate = scene.dofs, scene.rate
    clear(dofs.force)
    if scene.reach:
        _lead_joint_forces(scene)
    run_hooks(scene, STAGE)
    if scene.wrenches.size:
        _apply_wrenches(scene)
    solve(scene)
    run_hooks(scene, SOLVED)
    run_hooks(scene, SETTLED)

    velocity, rest = dofs.velocity, dofs.position.size
    if scene.reach:
        velocity = dofs.spare[: velocity.size]
        for dof in range(velocity.size):
            velocity[dof] = dofs.velocity[dof] + scene.lead[rest + dof] + scene.reach * dofs.acceleration[dof]
    write_position_rates(scene, velocity, rate)
    copy(dofs.acceleration, rate[rest:])


@inlined
def write_position_rates(scene: Scene, velocity: Floats, rate: Floats) -> None:
    state = scene.state
    for row in range(len(scene.scalar_coordinates)):
        rate[scene.scalar_coordinates[row, 0]] = velocity[scene.scalar_coordinates[row, 1]]
    # q̇ = ½ q ⊗ ω, integrated as four numbers. MuJoCo's own RK4 averages ω instead, which costs two orders.
    for row in range(len(scene.quaternions)):
        at, half_spin = scene.quaternions[row, 0], 0.5 * load(velocity, scene.quaternions[row, 1])
        imaginary, rate[at] = quaternion_product(load(state, at + 1), state[at], half_spin, 0.0)
        store(rate, at + 1, imaginary)


@routine
def solve(scene: Scene) -> None:
    """Find the accelerations that `dofs.force`, its slopes and the constraints give."""
    is_implicit = scene.reach > 0 or scene.has_slopes
    if is_implicit:
        add_to_mass(scene, scene.dofs.slope, 1.0, scene.reach, scene.reach**2, scene.reach)
    mj_fwdAcceleration(scene.model, scene.data)
    for run in range(MAX_SOLVER_RUNS):
        if not scene.is_lone_contact:
            mj_fwdConstraint(scene.model, scene.data)
        scene.solver_runs, scene.is_unsettled = run + 1, False
        run_hooks(scene, CONSTRAINED)
        if not scene.is_unsettled:
            break
    if is_implicit:
        restore_mass(scene)


@routine
def add_to_mass(
    scene: Scene, extra: Floats, by_extra: float, by_damping: float, by_stiffness: float, reach: float
) -> None:
    """Make M the matrix of an implicit solve, until `restore_mass`."""
    dofs, count = scene.dofs, extra.size
    for dof in range(count):
        dofs.spare[dof] = dofs.inertia[dofs.diagonal[dof]]
        passive = by_damping * dofs.joint_damping[dof] + by_stiffness * dofs.joint_stiffness[dof]
        passive += reach * (dofs.coupled_damping[dof] + reach * dofs.coupled_stiffness[dof])
        dofs.inertia[dofs.diagonal[dof]] += by_extra * extra[dof] + passive
    copy(dofs.inverse_pivots, dofs.spare[count:])
    copy(dofs.factors, dofs.spare[2 * count :])
    mj_factorM(scene.model, scene.data)


@routine
def restore_mass(scene: Scene) -> None:
    dofs, count = scene.dofs, scene.dofs.velocity.size
    for dof in range(count):
        dofs.inertia[dofs.diagonal[dof]] = dofs.spare[dof]
    copy(dofs.spare[count : 2 * count], dofs.inverse_pivots)
    copy(dofs.spare[2 * count :], dofs.factors)


@routine
def _lead_joint_forces(scene: Scene) -> None:
    """Add what the joints' dampers and springs change by, from the state to where an implicit stage has them act."""
    dofs, lead = scene.dofs, scene.lead
    for dof in range(dofs.velocity.size):
        faster, at = lead[dofs.position.size + dof], dofs.position_index[dof]
        further = lead[at] + scene.reach * (dofs.velocity[dof] + faster) if at >= 0 else 0.0
        dofs.force[dof] -= (dofs.joint_damping[dof] + dofs.coupled_damping[dof]) * faster
        dofs.force[dof] -= (dofs.joint_stiffness[dof] + dofs.coupled_stiffness[dof]) * further


@inlined
def divide_by_mass(scene: Scene, force: Floats, acceleration: Floats) -> None:
    mj_solveM(scene.model, scene.data, acceleration.ctypes.data, force.ctypes.data, 1)


@routine
def _apply_wrenches(scene: Scene) -> None:
    """Add Jᵀ·wrench to `dofs.force` in one pass up the tree. MuJoCo's xfrc_applied forms a Jacobian per body."""
    bodies, dofs = scene.bodies, scene.dofs
    wrenches, loads = scene.wrenches, bodies.load
    center, subtree_center, root, parent = bodies.center, bodies.subtree_center, bodies.root, bodies.parent
    clear(loads)
    for body in range(len(loads) - 1, 0, -1):
        force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
        for source in range(len(wrenches)):
            force += load(wrenches[source, body], 0)
            torque += load(wrenches[source, body], 3)
        arm = load(center[body], 0) - load(subtree_center[root[body]], 0)
        accumulate(loads[body], 0, force)
        accumulate(loads[body], 3, torque + cross(arm, force))
        force, torque = load(loads[body], 0), load(loads[body], 3)
        accumulate(loads[parent[body]], 0, force)
        accumulate(loads[parent[body]], 3, torque)
    motions, moved, forces = dofs.motion, dofs.body, dofs.force  # or each store would have them loaded again
    for dof in range(forces.size):
        motion, carried = motions[dof], loads[moved[dof]]
        forces[dof] += dot(load(motion, 0), load(carried, 3)) + dot(load(motion, 3), load(carried, 0))
