"""A latch inside the step loop: once armed, it welds its link to the target at the first step within tolerance."""

import math
from collections.abc import Sequence

from onorbit.base.block import Block, Bytes, Discrete, FloatRows, Floats, Int32s
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, load, norm, quaternion_product, store, times, transposed_times, turn
from onorbit.physics.derivative import locate
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import AFTER_STEP, PLAN, Bodies, Scene, angular_velocity, expect_event, point_velocity

OPEN, ARMED, LATCHED = range(3)

# How far the target is from the gripper, in the order of the tolerances.
GAP_SIZE = 4
SPARE_SPEED = 0.5  # m/s that the target might gain during one long step


class Welds(Block):
    """Views of MuJoCo's equalities and of the bits that decide what touches."""

    first_body: Int32s
    second_body: Int32s
    geometry: FloatRows
    is_active: Bytes
    shape_body: Int32s
    shape_type: Int32s
    shape_affinity: Int32s
    rigid_group: Int32s  # per body


class Latch(Component):
    status: Discrete[int] = OPEN
    target_body: Discrete[int] = -1
    target_pose: Discrete[Floats]  # on that body: position, then x, y, z, w
    target_bits: Discrete[int] = 0  # the contact bits of its model
    welds: Welds
    weld: int
    body: int
    pose: Floats  # on the body: position, then x, y, z, w
    tolerances: Floats  # distance, angle, speed, angular speed
    ignores_roll: bool
    own_type: Int32s  # each shape's bits while the latch is open
    own_affinity: Int32s
    gap: Floats  # scratch

    def hooks(self) -> Sequence[Hook]:
        return [Hook(AFTER_STEP, _close_if_near), Hook(PLAN, _expect_arrival)]


class LatchProbe(Probe):
    """A row is the status and then the gap, which is NaN with no target."""

    latch: Latch

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: LatchProbe) -> None:
    row = probe.rows[next_row(scene, probe)]
    row[0] = probe.latch.status
    _find_gap(scene.bodies, probe.latch, row[1:])


@Callback
def _close_if_near(scene: Scene, latch: Latch) -> None:
    if latch.status != ARMED:
        return
    _find_gap(scene.bodies, latch, latch.gap)
    for part in range(GAP_SIZE):
        if not latch.gap[part] <= latch.tolerances[part]:
            return
    bodies, welds, own, other = scene.bodies, latch.welds, latch.body, latch.target_body
    point, geometry = _origin(bodies, own, latch.pose), welds.geometry[latch.weld]
    store(geometry, 0, transposed_times(bodies.rotation[other], point - load(bodies.position[other], 0)))
    store(geometry, 3, load(latch.pose, 0))
    first, second = bodies.quaternion[own], bodies.quaternion[other]
    imaginary, geometry[6] = quaternion_product(-load(first, 1), first[0], load(second, 1), second[0])
    store(geometry, 7, imaginary)
    welds.first_body[latch.weld], welds.second_body[latch.weld], welds.is_active[latch.weld] = own, other, 1
    # A contact beside the weld would only fight it, so the gripper's shapes also count as the target's for now.
    bits = latch.target_bits
    for shape in range(welds.shape_body.size):
        if bits and welds.rigid_group[welds.shape_body[shape]] == welds.rigid_group[own]:
            welds.shape_type[shape] &= bits
            welds.shape_affinity[shape] &= ~bits
    latch.status = LATCHED
    locate(scene)


@Callback
def _expect_arrival(scene: Scene, latch: Latch) -> None:
    if latch.status == ARMED:
        _find_gap(scene.bodies, latch, latch.gap)
        distance, speed = latch.gap[0], latch.gap[2] + latch.gap[0] * latch.gap[3] + SPARE_SPEED
        expect_event(scene, scene.time + 0.5 * (distance - latch.tolerances[0]) / speed)


@routine
def _find_gap(bodies: Bodies, latch: Latch, gap: Floats) -> None:
    own, other, target_pose = latch.body, latch.target_body, latch.target_pose
    point = _origin(bodies, own, latch.pose)
    mine, my_real = _attitude(bodies, own, latch.pose)
    theirs, their_real = _attitude(bodies, max(other, 0), target_pose)
    between, real = quaternion_product(-mine, my_real, theirs, their_real)
    tilted = turn(between, real, Vec(0, 0, 1))
    tilt = math.atan2(math.hypot(tilted.x, tilted.y), tilted.z)
    gap[0] = gap[1] = gap[2] = gap[3] = math.nan
    if other >= 0:
        gap[0] = norm(_origin(bodies, other, target_pose) - point)
        gap[1] = tilt if latch.ignores_roll else 2.0 * math.atan2(norm(between), abs(real))
        gap[2] = norm(point_velocity(bodies, other, point) - point_velocity(bodies, own, point))
        gap[3] = norm(angular_velocity(bodies, other) - angular_velocity(bodies, own))


@inlined
def _origin(bodies: Bodies, body: int, pose: Floats) -> Vec:
    return load(bodies.position[body], 0) + times(bodies.rotation[body], load(pose, 0))


@inlined
def _attitude(bodies: Bodies, body: int, pose: Floats) -> tuple[Vec, float]:
    return quaternion_product(load(bodies.quaternion[body], 1), bodies.quaternion[body, 0], load(pose, 3), pose[6])
