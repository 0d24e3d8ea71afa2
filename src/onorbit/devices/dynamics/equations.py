"""M·u̇ + c = τ for a located robot, and what is left of it once a free base is eliminated.

u is the base's velocity in world axes, its angular velocity in its own axes, and then the chosen joints' rates.
M is built from the links' and the motors' inertias, so it has none of the armature that brakes add.
A payload follows the link that has latched it, so its root's dofs are not in u but linear in it.
"""

from onorbit.base.block import Block, FloatRows, Floats, Int32s, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, transposed_times
from onorbit.devices.dynamics.cholesky import back_substitute, factor
from onorbit.devices.dynamics.latches import FAR, NEAR, Ties, find_ties
from onorbit.physics.scene import Scene, angular_velocity


class Equations(Block):
    base_size: int  # 6, or 0 for a base that does not float
    dofs: Ints  # all of the robot's, in MuJoCo's numbering
    columns: Ints  # per dof of the scene: its place in u, or −1 if it is taken not to accelerate
    ratios: Floats  # per dof: its rate for a unit of that place's

    dof_parents: Int32s
    last_dofs: Ints  # per body: the nearest dof that moves it, or −1
    composite_inertias: FloatRows  # MuJoCo's, of each subtree: xx, yy, zz, xy, xz, yz, mass × centre, mass
    motion_rates: FloatRows
    dof_bias: Floats
    motor_inertias: Floats  # per dof, as its place in u feels it, and as if every gearbox were rigid

    ties: Ties
    following: FloatRows  # per dof of a payload's root: its rates for unit u, then its acceleration at u̇ = 0
    is_following: Ints  # per dof
    anchoring: FloatRows  # likewise, the motion that the base's six dofs must cancel for the anchor to hold
    jacobian: FloatRows  # scratch, as is the next
    twist: Floats

    mass: FloatRows
    bias: Floats
    base_factor: FloatRows
    reaction: FloatRows  # (joints, base): the base's velocity for a unit joint rate, with no momentum, or anchored
    base_bias: Floats  # the base's acceleration while no joint accelerates
    joint_mass: FloatRows  # with the base eliminated, as is the next
    joint_bias: Floats


@routine
def fill_equations(scene: Scene, equations: Equations) -> None:
    mass, columns, ratios, motion = equations.mass, equations.columns, equations.ratios, scene.dofs.motion
    clear(mass)
    clear(equations.bias)
    for dof in equations.dofs:
        row = columns[dof]
        if row < 0:
            continue
        equations.bias[row] += ratios[dof] * equations.dof_bias[dof]
        mass[row, row] += equations.motor_inertias[dof]
        angular, linear = subtree_momentum(equations.composite_inertias[scene.dofs.body[dof]], motion[dof])
        other = dof
        while other >= 0:
            column = columns[other]
            if column >= 0:
                entry = dot(load(motion[other], 0), angular) + dot(load(motion[other], 3), linear)
                mass[row, column] += ratios[dof] * ratios[other] * entry
                if other != dof:
                    mass[column, row] += ratios[dof] * ratios[other] * entry
            other = equations.dof_parents[other]
    ties = equations.ties
    find_ties(scene.bodies, ties)
    clear(equations.is_following)
    for tie in range(ties.count):
        _add_payload(scene, equations, ties.rows[tie, NEAR], ties.rows[tie, FAR])
    if ties.is_anchored:
        anchor = ties.rows[ties.count]
        _follow(scene, equations, anchor[NEAR], anchor[FAR], ties.own_roots[0], equations.anchoring)
    _add_rotors(scene, equations)


@inlined
def is_laden(equations: Equations) -> bool:
    """Whether a latch gives the robot a payload or an anchor."""
    return equations.ties.count > 0 or equations.ties.is_anchored


@routine
def _follow(scene: Scene, equations: Equations, near: int, far: int, root: int, rows: FloatRows) -> None:
    """Fill six rows with the motion of `near` against `far`, in the form of a free `root`'s dofs."""
    jacobian, size = equations.jacobian, equations.bias.size
    origin, axes = load(scene.bodies.position[root], 0), scene.bodies.rotation[root]
    far_linear_bias, far_angular_bias = fill_jacobian(scene, equations, far, origin, jacobian)
    linear_bias, angular_bias = fill_jacobian(scene, equations, near, origin, jacobian)
    for column in range(size + 1):
        linear, angular = linear_bias - far_linear_bias, angular_bias - far_angular_bias
        if column < size:
            linear, angular = _column(jacobian, 0, column), _column(jacobian, 3, column)
        for part in range(6):
            rows[part, column] = 0.0
        _add_to_column(rows, 0, column, linear)
        _add_to_column(rows, 3, column, transposed_times(axes, angular))


@routine
def _add_payload(scene: Scene, equations: Equations, holder: int, held: int) -> None:
    """Its own joints are taken not to accelerate."""
    root, motion, size = scene.bodies.root[held], scene.dofs.motion, equations.bias.size
    first, following = equations.last_dofs[root] - 5, equations.following
    _follow(scene, equations, holder, held, root, following[first:])
    for column in range(size + 1):
        clear(equations.twist)
        for dof in range(first, first + 6):
            equations.is_following[dof] = 1
            for part in range(6):
                equations.twist[part] += following[dof, column] * motion[dof, part]
        angular, linear = subtree_momentum(equations.composite_inertias[root], equations.twist)
        for dof in range(first, first + 6):
            force = dot(load(motion[dof], 0), angular) + dot(load(motion[dof], 3), linear)
            for row in range(size):
                if column < size:
                    equations.mass[row, column] += following[dof, row] * force
                else:
                    equations.bias[row] += following[dof, row] * (force + equations.dof_bias[dof])


@routine
def _add_rotors(scene: Scene, equations: Equations) -> None:
    """Add ω × h for the wheels and CMGs inside each link."""
    bodies = scene.bodies
    for body in range(1, bodies.mass.size):
        stored = load(bodies.stored_momentum[body], 0)
        if equations.ties.is_carried[bodies.root[body]] and dot(stored, stored):
            fill_jacobian(scene, equations, body, Vec(0, 0, 0), equations.jacobian)
            torque = cross(angular_velocity(bodies, body), stored)
            for row in range(equations.bias.size):
                equations.bias[row] += dot(_column(equations.jacobian, 3, row), torque)


@inlined
def subtree_momentum(inertia: Floats, twist: Floats) -> tuple[Vec, Vec]:
    spin, velocity, moment = load(twist, 0), load(twist, 3), load(inertia, 6)
    turning = Vec(
        inertia[0] * spin.x + inertia[3] * spin.y + inertia[4] * spin.z,
        inertia[3] * spin.x + inertia[1] * spin.y + inertia[5] * spin.z,
        inertia[4] * spin.x + inertia[5] * spin.y + inertia[2] * spin.z,
    )
    return turning + cross(moment, velocity), inertia[9] * velocity - cross(moment, spin)


@routine
def eliminate_base(equations: Equations, floats: bool) -> None:
    """H* = Mₘₘ − Mₘᵦ·Mᵦᵦ⁻¹·Mᵦₘ and c* = cₘ − Mₘᵦ·Mᵦᵦ⁻¹·cᵦ. Unless it `floats`, the base is taken to be held."""
    mass, base, reaction = equations.mass, equations.base_size, equations.reaction
    free = base if floats else 0
    if floats and equations.ties.is_anchored:
        _eliminate_anchored_base(equations)
        return
    factor(mass, free, equations.base_factor)
    for part in range(free):
        equations.base_bias[part] = -equations.bias[part]
    back_substitute(equations.base_factor, free, equations.base_bias)
    for joint in range(len(reaction)):
        for part in range(base):
            reaction[joint, part] = -mass[base + joint, part] if floats else 0.0
        back_substitute(equations.base_factor, free, reaction[joint])
        equations.joint_bias[joint] = equations.bias[base + joint]
        for part in range(free):
            equations.joint_bias[joint] += reaction[joint, part] * equations.bias[part]
        for other in range(len(reaction)):
            equations.joint_mass[joint, other] = mass[base + joint, base + other]
            for part in range(free):
                equations.joint_mass[joint, other] += reaction[joint, part] * mass[part, base + other]


@routine
def _eliminate_anchored_base(equations: Equations) -> None:
    """The anchor, and not momentum, decides how the base moves: u = T·q̇, so H* = Tᵀ·M·T."""
    mass, reaction, force, count = equations.mass, equations.reaction, equations.twist, len(equations.reaction)
    for part in range(6):
        equations.base_bias[part] = -equations.anchoring[part, 6 + count]
        for joint in range(count):
            reaction[joint, part] = -equations.anchoring[part, 6 + joint]
    for other in range(count + 1):  # the last stands for the bias
        base = reaction[other] if other < count else equations.base_bias
        for row in range(6 + count):
            total = mass[row, 6 + other] if other < count else equations.bias[row]
            for part in range(6):
                total += mass[row, part] * base[part]
            if row < 6:
                force[row] = total
                continue
            for part in range(6):
                total += reaction[row - 6, part] * force[part]
            if other < count:
                equations.joint_mass[row - 6, other] = total
            else:
                equations.joint_bias[row - 6] = total


@routine
def fill_jacobian(scene: Scene, equations: Equations, body: int, point: Vec, jacobian: FloatRows) -> tuple[Vec, Vec]:
    """Fill the Jacobian of a body's point, linear rows first. Return its linear and angular acceleration at u̇ = 0."""
    dofs, zero = scene.dofs, Vec(0, 0, 0)
    arm = point - load(scene.bodies.subtree_center[scene.bodies.root[body]], 0)
    linear_bias, angular_bias = zero, zero
    clear(jacobian)
    dof = equations.last_dofs[body]
    while dof >= 0:
        angular_bias += dofs.velocity[dof] * load(equations.motion_rates[dof], 0)
        linear_bias += dofs.velocity[dof] * load(equations.motion_rates[dof], 3)
        column = equations.columns[dof]
        if column >= 0:
            angular = equations.ratios[dof] * load(dofs.motion[dof], 0)
            _add_to_column(jacobian, 0, column, equations.ratios[dof] * load(dofs.motion[dof], 3) + cross(angular, arm))
            _add_to_column(jacobian, 3, column, angular)
        elif equations.is_following[dof]:
            angular, shares, size = load(dofs.motion[dof], 0), equations.following[dof], equations.bias.size
            linear = load(dofs.motion[dof], 3) + cross(angular, arm)
            for place in range(size):
                _add_to_column(jacobian, 0, place, shares[place] * linear)
                _add_to_column(jacobian, 3, place, shares[place] * angular)
            linear_bias = linear_bias + shares[size] * load(dofs.motion[dof], 3)
            angular_bias = angular_bias + shares[size] * angular
        dof = equations.dof_parents[dof]
    spin = load(scene.bodies.twist[body], 0)
    velocity = load(scene.bodies.twist[body], 3) + cross(spin, arm)
    return linear_bias + cross(angular_bias, arm) + cross(spin, velocity), angular_bias


@inlined
def _column(matrix: FloatRows, row: int, column: int) -> Vec:
    return Vec(matrix[row, column], matrix[row + 1, column], matrix[row + 2, column])


@inlined
def _add_to_column(matrix: FloatRows, row: int, column: int, vector: Vec) -> None:
    matrix[row, column] += vector.x
    matrix[row + 1, column] += vector.y
    matrix[row + 2, column] += vector.z


@routine
def generalize(equations: Equations, jacobian: FloatRows, generalized: FloatRows) -> None:
    """J* = Jₘ − Jᵦ·Mᵦᵦ⁻¹·Mᵦₘ, after `eliminate_base`."""
    base = equations.base_size
    for row in range(6):
        for joint in range(len(equations.reaction)):
            total = jacobian[row, base + joint]
            for part in range(base):
                total += jacobian[row, part] * equations.reaction[joint, part]
            generalized[row, joint] = total
