"""A latch inside the step loop: how it closes and opens, and the wrench that it carries.

It holds by one of MuJoCo's spare welds. A compliant latch leaves that inactive and uses only its numbers: the point on
each body and the turn between them. So a latch is closed while its weld has a second body.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Block, Bytes, Discrete, FloatRows, Floats, Int32s, Ints
from onorbit.base.kernel import Callback, clear, inlined, kernel, routine
from onorbit.base.vec import Vec, cross, load, norm, quaternion_product, store, times, transposed_times, turn
from onorbit.physics import constraint_rows as solver
from onorbit.physics.constraint_rows import ConstraintRows
from onorbit.physics.contact_list import ContactList, touching_shapes
from onorbit.physics.derivative import locate
from onorbit.physics.firmness import WELD_ROWS
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import AFTER_STEP, PLAN, Bodies, Scene, angular_velocity, expect_event, point_velocity

OPEN, ARMED, LATCHED = range(3)
IDLE, HOLDING, RETRACTING, MATED, PUSHING = range(5)  # what its springs do
NO_FREEDOM, HINGE, BALL = range(3)

# The columns of a weld's `geometry`: its point in the second body and in the first, and the second's turn in the first.
THEIR_POINT, OWN_POINT, TURN, TORQUE_SCALE = 0, 3, 6, 10

GAP_SIZE = 4  # how far the target is from the gripper, in the order of the tolerances
SPARE_SPEED = 0.5  # m/s that the target might gain during one long step
HINGE_LENGTH = 1.0  # m between the two points of a rigid hinge
SETTLED_SPEED, RECOVERY_RATE = 1e-5, 10.0  # m/s or rad/s, and 1/s: a weld that gives way more is in a transient


class Welds(Block):
    """Views of MuJoCo's equalities and of the bits that decide what touches. All latches share it."""

    spares: Ints
    first_body: Int32s
    second_body: Int32s
    geometry: FloatRows
    is_active: Bytes
    rows: ConstraintRows
    contacts: ContactList
    shape_body: Int32s
    shape_type: Int32s
    shape_affinity: Int32s
    own_type: Int32s  # each shape's bits while no latch is closed
    own_affinity: Int32s
    rigid_group: Int32s  # this and the next two are per body
    model: Ints
    model_bits: Int32s


class Latch(Component):
    status: Discrete[int] = OPEN
    target_body: Discrete[int] = -1
    target_pose: Discrete[Floats]  # on that body: position, then x, y, z, w
    springs: Discrete[int] = IDLE
    held_body: Discrete[int] = 0  # which its springs act on, even after it has been armed for another
    is_broken: Discrete[bool] = False
    wants_retraction: Discrete[bool] = False
    welds: Welds
    own_welds: Ints
    body: int
    pose: Floats  # on the body: position, then x, y, z, w
    tolerances: Floats  # distance, angle, speed, angular speed
    ignores_roll: bool
    needs_contact: bool
    is_rigid: bool
    pushes_off: bool
    freedom: int
    axis: Floats  # of a hinge, in the body
    gap: Floats  # scratch
    spring_wrench: Floats  # at this stage: on the gripper's link, about the gripper's origin and in world axes

    def hooks(self) -> Sequence[Hook]:
        return [Hook(AFTER_STEP, _close_at_tick), Hook(PLAN, _expect_arrival)]


@Callback
def _close_at_tick(scene: Scene, latch: Latch) -> None:
    if latch.status == ARMED:
        close_if_near(scene, latch)


@routine
def close_if_near(scene: Scene, latch: Latch) -> float:
    """Return the largest of the gaps, as a share of its tolerance."""
    find_gap(scene.bodies, latch, latch.gap)
    worst = 0.0
    for part in range(GAP_SIZE):
        worst = max(worst, latch.gap[part] / latch.tolerances[part])
    if worst <= 1.0 and (not latch.needs_contact or _touches_target(latch)):
        latch.status, latch.springs, latch.held_body = LATCHED, HOLDING, latch.target_body
        hold_as_found(scene.bodies, latch, latch.is_rigid)
        _filter_contacts(latch)
        locate(scene)
    return worst


@inlined
def _touches_target(latch: Latch) -> bool:
    welds, touches = latch.welds, False
    for contact in range(welds.contacts.count[0]):
        first, second = touching_shapes(welds.contacts, contact)
        for own, other in ((first, second), (second, first)):
            is_own = welds.rigid_group[welds.shape_body[own]] == welds.rigid_group[latch.body]
            touches |= is_own and welds.model[welds.shape_body[other]] == welds.model[latch.target_body]
    return touches


@routine
def hold_as_found(bodies: Bodies, latch: Latch, is_rigid: bool) -> None:
    welds, own, other = latch.welds, latch.body, latch.held_body
    first, second = bodies.quaternion[own], bodies.quaternion[other]
    for number in range(latch.own_welds.size):
        weld, own_point = latch.own_welds[number], load(latch.pose, 0) + number * HINGE_LENGTH * load(latch.axis, 0)
        point, geometry = in_world(bodies, own, own_point), welds.geometry[weld]
        store(geometry, THEIR_POINT, transposed_times(bodies.rotation[other], point - load(bodies.position[other], 0)))
        store(geometry, OWN_POINT, own_point)
        imaginary, geometry[TURN] = quaternion_product(-load(first, 1), first[0], load(second, 1), second[0])
        store(geometry, TURN + 1, imaginary)
        geometry[TORQUE_SCALE] = 1.0 if latch.freedom == NO_FREEDOM or latch.springs == MATED else 0.0
        welds.first_body[weld], welds.second_body[weld], welds.is_active[weld] = own, other, is_rigid


@kernel
def open_latch(bodies: Bodies, latch: Latch) -> None:
    if latch.status == LATCHED:
        latch.springs = PUSHING if latch.pushes_off else IDLE
        hold_as_found(bodies, latch, False)  # where a push-off spring starts from
    latch.status, latch.wants_retraction = OPEN, False
    for weld in latch.own_welds:
        latch.welds.second_body[weld] = latch.welds.is_active[weld] = 0
    clear(latch.spring_wrench)
    _filter_contacts(latch)


@routine
def _filter_contacts(latch: Latch) -> None:
    """Switch off contact between the gripper's shapes and the models that it holds, as that would fight the latch."""
    welds = latch.welds
    group = welds.rigid_group[latch.body]
    for shape in range(welds.shape_body.size):
        if welds.rigid_group[welds.shape_body[shape]] == group:
            welds.shape_type[shape], welds.shape_affinity[shape] = welds.own_type[shape], welds.own_affinity[shape]
            for weld in welds.spares:
                bits = welds.model_bits[welds.second_body[weld]]
                if bits and welds.rigid_group[welds.first_body[weld]] == group:
                    welds.shape_type[shape] &= bits
                    welds.shape_affinity[shape] &= ~bits


@Callback
def _expect_arrival(scene: Scene, latch: Latch) -> None:
    if latch.status == ARMED:
        find_gap(scene.bodies, latch, latch.gap)
        distance, speed = latch.gap[0], latch.gap[2] + latch.gap[0] * latch.gap[3] + SPARE_SPEED
        expect_event(scene, scene.time + 0.5 * (distance - latch.tolerances[0]) / speed)


@routine
def latch_wrench(scene: Scene, latch: Latch) -> tuple[Vec, Vec, Vec]:
    """Return the force and the torque on the gripper's link, in world axes, and the point that they are about."""
    bodies, welds = scene.bodies, latch.welds
    origin = in_world(bodies, latch.body, load(latch.pose, 0))
    force, torque = load(latch.spring_wrench, 0), load(latch.spring_wrench, 3)
    for weld in latch.own_welds:
        row = solver.first_row_of(welds.rows, weld, solver.EQUALITIES)
        if row >= 0:  # a weld's turning rows are half an angle, in the second body's axes
            forces, geometry = solver.column(welds.rows, solver.FORCE), welds.geometry[weld]
            force += load(forces, row)
            torque += cross(in_world(bodies, latch.body, load(geometry, OWN_POINT)) - origin, load(forces, row))
            torque += 0.5 * geometry[TORQUE_SCALE] * times(bodies.rotation[latch.held_body], load(forces, row + 3))
    return force, torque, origin


@routine
def is_physical(latch: Latch) -> bool:
    """While a weld takes up a difference in speed, its load comes from the solver's time constant."""
    rows, is_settled = latch.welds.rows, True
    for weld in latch.own_welds:
        first = solver.first_row_of(rows, weld, solver.EQUALITIES)
        for row in range(first, first + WELD_ROWS * (first >= 0)):
            strain, speed = solver.column(rows, solver.POSITION)[row], solver.column(rows, solver.VELOCITY)[row]
            is_settled &= RECOVERY_RATE * abs(strain) + abs(speed) < SETTLED_SPEED
    return is_settled


@routine
def find_gap(bodies: Bodies, latch: Latch, gap: Floats) -> None:
    own, other, target_pose = latch.body, latch.target_body, latch.target_pose
    point = in_world(bodies, own, load(latch.pose, 0))
    mine, my_real = attitude(bodies, own, latch.pose)
    theirs, their_real = attitude(bodies, max(other, 0), target_pose)
    between, real = quaternion_product(-mine, my_real, theirs, their_real)
    tilted = turn(between, real, Vec(0, 0, 1))
    tilt = math.atan2(math.hypot(tilted.x, tilted.y), tilted.z)
    gap[0] = gap[1] = gap[2] = gap[3] = math.nan
    if other >= 0:
        gap[0] = norm(in_world(bodies, other, load(target_pose, 0)) - point)
        gap[1] = tilt if latch.ignores_roll else 2.0 * math.atan2(norm(between), abs(real))
        gap[2] = norm(point_velocity(bodies, other, point) - point_velocity(bodies, own, point))
        gap[3] = norm(angular_velocity(bodies, other) - angular_velocity(bodies, own))


@inlined
def in_world(bodies: Bodies, body: int, point: Vec) -> Vec:
    return load(bodies.position[body], 0) + times(bodies.rotation[body], point)


@inlined
def attitude(bodies: Bodies, body: int, pose: Floats) -> tuple[Vec, float]:
    return quaternion_product(load(bodies.quaternion[body], 1), bodies.quaternion[body, 0], load(pose, 3), pose[6])
