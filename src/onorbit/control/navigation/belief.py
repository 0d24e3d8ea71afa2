"""A second scene, in which things are where estimates put them and weigh what is assumed.

A controller that has `estimates` or `assumed` is handed this scene and never the true one. All that crosses from the
truth is in the table `copies`, besides the time, the latches' switches and the wheels' speeds.
"""

import math
from collections.abc import Sequence

from numba import types

from onorbit.base.block import Block, Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, call, copy, kernel, routine
from onorbit.base.stateful import saved
from onorbit.base.vec import Vec, cross, load, quaternion_product, store, times, transposed_times
from onorbit.control import motion as m
from onorbit.control.estimate import Estimate, exists, locate_center, locate_estimate
from onorbit.control.frame import body_motion
from onorbit.devices.dynamics.latches import Latches
from onorbit.parts.grippers.latch import OWN_POINT, THEIR_POINT, TURN
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.mujoco_calls import mj_fwdKinematics, mj_fwdVelocity, mj_makeM
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import PLAN, TICK, Scene

_memcpy = types.ExternalFunction("memcpy", types.int64(types.int64, types.int64, types.int64))
_mj_comVel = types.ExternalFunction("mj_comVel", types.void(types.int64, types.int64))


class Craft(Block):
    """A free model that estimates place."""

    holder: Discrete[int] = 0  # the body that has latched it
    grasp: Discrete[Floats]  # its root's pose on that body, as believed when the latch closed
    root: int
    position_index: int
    dof: int
    is_own: bool
    sources: Ints  # addresses. A later one that has an estimate overrides an earlier one
    wants_position: bool = False
    wants_attitude: bool = False
    # Scratch, from here on.
    merged: Estimate  # of its centre of mass, for the frames on it
    found_position: bool = False
    offset: Floats  # in the root's frame: the point whose position was found
    point: Floats  # that point's motion, with the root's attitude


class Source(Block):
    craft: Craft
    estimate: Estimate
    mount: Floats  # the estimated frame's pose on the root


class Belief(Component):
    _saved_as = "belief"
    _saved = saved(crafts="crafts")  # a list of them

    scene: Scene
    copies: IntRows  # (to, from, bytes)
    subtree_masses: Floats
    is_foreign: Ints  # by body: it is part of another craft that is estimated
    latches: Latches  # the true ones, for their switches
    grips: FloatRows  # the believed geometry of those
    rotor_momenta: Discrete[FloatRows]  # the true scene's, which it reads before a step writes them
    own: Ints  # the address of its own craft, if that is estimated
    others: Ints
    grasps: Ints  # one for each of those
    take: int  # the addresses of four callbacks
    place: int
    follow_latch: int
    refresh: int
    is_stale: bool = True
    is_ready: bool = True  # it knows its own craft, and all that is latched to that

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _begin_tick, is_early=True), Hook(PLAN, expect_nothing)]


class Relay(Component):
    """Runs another component's TICK hook in the believed scene."""

    belief: Belief
    function: int
    owner: int
    period: int
    is_planned: bool

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _relay, self.period), *[Hook(PLAN, expect_nothing)] * self.is_planned]


class RelayProbe(Probe):
    """Runs another probe there. While an estimate that it needs is missing, all but `kept` columns are NaN."""

    belief: Belief
    inner: Probe
    function: int
    kept: int
    first: Estimate
    second: Estimate
    needs_first_attitude: bool = False
    needs_second_attitude: bool = False

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _begin_tick(scene: Scene, belief: Belief) -> None:
    belief.is_stale = True
    for grasp in belief.grasps:
        call(belief.follow_latch, scene, grasp)


@Callback
def _relay(scene: Scene, relay: Relay) -> None:
    belief = relay.belief
    if belief.is_stale:
        call(belief.refresh, scene, belief)
    if belief.is_ready:
        call(relay.function, belief.scene, relay.owner)


@Callback
def _measure(scene: Scene, probe: RelayProbe) -> None:
    belief, row, first, second = probe.belief, probe.rows[next_row(scene, probe)], probe.first, probe.second
    call(belief.refresh, scene, belief)
    belief.is_stale, probe.inner.count = True, 0
    call(probe.function, belief.scene, probe.inner)
    copy(probe.inner.rows[0], row)
    is_blind = not (belief.is_ready and exists(first) and exists(second))
    is_blind |= probe.needs_first_attitude and not first.has_attitude
    is_blind |= probe.needs_second_attitude and not second.has_attitude
    for column in range(probe.kept if is_blind else row.size, row.size):
        row[column] = math.nan


@kernel
def refresh_now(scene: Scene, belief: Belief) -> None:
    call(belief.refresh, scene, belief)
    belief.is_stale = True


@kernel
def follow_latches_now(scene: Scene, belief: Belief) -> None:
    for grasp in belief.grasps:
        call(belief.follow_latch, scene, grasp)


@Callback
def refresh(true: Scene, belief: Belief) -> None:
    scene, bodies = belief.scene, belief.scene.bodies
    scene.tick, scene.fraction, scene.time, scene.piece_time = true.tick, true.fraction, true.time, true.piece_time
    for row in range(len(belief.copies)):
        _memcpy(belief.copies[row, 0], belief.copies[row, 1], belief.copies[row, 2])
    copy(bodies.mass, belief.subtree_masses)
    for body in range(bodies.mass.size - 1, 0, -1):
        belief.subtree_masses[bodies.parent[body]] += belief.subtree_masses[body]
    belief.is_ready, belief.is_stale = True, False
    for craft in belief.own:
        call(belief.place, belief, craft)
    if belief.others.size:  # their estimates may count from a body of its own
        mj_fwdKinematics(scene.model, scene.data)
        _mj_comVel(scene.model, scene.data)
    for craft in belief.others:
        call(belief.place, belief, craft)
    mj_fwdKinematics(scene.model, scene.data)
    mj_makeM(scene.model, scene.data)
    mj_fwdVelocity(scene.model, scene.data)
    for weld in belief.latches.rows:
        first, second = belief.latches.first_body[weld], belief.latches.second_body[weld]
        if second and (belief.is_foreign[first] or belief.is_foreign[second]):  # it is taken not to have given
            held, grip = m.seen_from(body_motion(scene, first), body_motion(scene, second)), belief.grips[weld]
            store(grip, THEIR_POINT, m.unrotate(held, load(grip, OWN_POINT) - held.position))
            grip[TURN] = held.real
            store(grip, TURN + 1, held.imaginary)
    for body in range(1, bodies.mass.size):
        if not belief.is_foreign[body]:  # tachometers give these in the link's own axes
            own, believed = true.bodies.rotation[body], bodies.rotation[body]
            momentum, torque = load(true.bodies.stored_momentum[body], 0), load(true.bodies.stored_torque[body], 0)
            store(bodies.stored_momentum[body], 0, times(believed, transposed_times(own, momentum)))
            store(bodies.stored_torque[body], 0, times(believed, transposed_times(own, torque)))


@Callback
def take(scene: Scene, source: Source) -> None:
    craft, estimate = source.craft, source.estimate
    if not exists(estimate):
        return
    frame, mount = locate_estimate(scene, estimate), m.read_pose(source.mount, 0)
    if estimate.has_attitude:
        imaginary, craft.point[m.REAL_PART] = quaternion_product(
            frame.imaginary, frame.real, -mount.imaginary, mount.real
        )
        store(craft.point, m.ORIENTATION, imaginary)
        store(craft.point, m.SPIN, frame.spin)
        copy(estimate.spin_rate, craft.merged.spin_rate)
        craft.merged.has_attitude = True
    if estimate.has_position:
        center = locate_center(scene, estimate)
        store(craft.point, m.POSITION, center.position)
        store(craft.point, m.VELOCITY, center.velocity)
        store(craft.offset, 0, mount.position + m.rotate(mount, load(estimate.center, 0)))
        craft.found_position = True


@Callback
def place(belief: Belief, craft: Craft) -> None:
    """What no source is meant to give has been copied. What one has yet to give is at rest at world's origin."""
    scene, merged, point, zero = belief.scene, craft.merged, craft.point, Vec(0, 0, 0)
    position, velocity = scene.dofs.position[craft.position_index :], scene.dofs.velocity[craft.dof :]
    copied = m.Motion(load(position, 0), load(position, 4), position[3], load(velocity, 0), zero)
    m.write_motion(point, m.Motion(zero, zero, 1.0, zero, zero))
    store(craft.offset, 0, zero)
    store(merged.spin_rate, 0, zero)
    craft.found_position, merged.has_attitude = not craft.wants_position, not craft.wants_attitude
    if craft.found_position:
        store(point, m.POSITION, copied.position)
        store(point, m.VELOCITY, copied.velocity)
    if merged.has_attitude:
        store(point, m.ORIENTATION, copied.imaginary)
        point[m.REAL_PART] = copied.real
        store(point, m.SPIN, m.rotate(copied, load(velocity, 3)))
    if craft.holder:
        m.write_motion(point, m.compose(body_motion(scene, craft.holder), m.read_pose(craft.grasp, 0)))
        craft.found_position = merged.has_attitude = True
    else:
        for source in craft.sources:
            call(belief.take, scene, source)
    copy(point, merged.motion)
    merged.time = scene.time if craft.found_position else math.nan
    if craft.is_own or _holder(scene, belief.latches, craft.root):
        belief.is_ready &= craft.found_position and merged.has_attitude
    found = m.read_motion(point)
    arm = m.rotate(found, load(craft.offset, 0))
    store(position, 0, found.position - arm)
    position[3] = found.real
    store(position, 4, found.imaginary)
    store(velocity, 0, found.velocity - cross(found.spin, arm))
    store(velocity, 3, m.unrotate(found, found.spin))


class Grasp(Block):
    belief: Belief
    craft: Craft


@Callback
def follow_latch(scene: Scene, grasp: Grasp) -> None:
    """Once a craft is latched it no longer coasts, so it is taken to ride on the body that holds it."""
    belief, craft = grasp.belief, grasp.craft
    holder = _holder(scene, belief.latches, craft.root)
    if holder == craft.holder:
        return
    craft.holder = 0
    if holder:
        call(belief.refresh, scene, belief)
        belief.is_stale = True
        if belief.is_ready:
            held = m.seen_from(body_motion(belief.scene, holder), body_motion(belief.scene, craft.root))
            m.write_motion(craft.grasp, held)
            craft.holder = holder


@routine
def _holder(scene: Scene, latches: Latches, root: int) -> int:
    for row in latches.rows:
        first, second = latches.first_body[row], latches.second_body[row]
        if second and (scene.bodies.root[first] == root) != (scene.bodies.root[second] == root):
            return int(second if scene.bodies.root[first] == root else first)
    return 0
