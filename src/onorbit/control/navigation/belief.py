"""A second scene, in which things are where estimates put them and weigh what is assumed.

A controller that has `estimates` or `assumed` is handed this scene and never the true one. All that crosses from the
truth is in the table `copies`, besides the time, the latches' switches and the wheels' speeds.
"""

import math
from collections.abc import Sequence

from numba import types

from onorbit.base.block import Block, Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, call, clear, copy, kernel, routine
from onorbit.base.stateful import Saved, fill_absent, saved
from onorbit.base.vec import Vec, load, quaternion_product, store, times, transposed_times
from onorbit.control import motion as m
from onorbit.control.estimate import Estimate, exists, locate_center, locate_estimate
from onorbit.control.frame import body_motion
from onorbit.devices.dynamics.latches import Latches
from onorbit.parts.grippers.latch import OWN_POINT, THEIR_POINT, TURN
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.mujoco_calls import mj_fwdKinematics, mj_fwdVelocity, mj_makeM
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import PLAN, TICK, Scene

_memcpy = types.ExternalFunction("memcpy", types.int64(types.int64, types.int64, types.int64))
_mj_comVel = types.ExternalFunction("mj_comVel", types.void(types.int64, types.int64))

PATIENCE = 10.0  # s for which a latched craft may be unknown without a warning
STALE = 10.0  # s with no fix, after which an estimate gives way to a surer one
ROOT, POSITION_INDEX, DOF = range(3)  # the columns of `unestimated`


class EstimatedCraft(Block):
    """A free model whose pose in the believed scene comes from estimates."""

    holder: Discrete[int] = 0  # the body that has latched it
    grasp: Discrete[Floats]  # its root's pose on that body, as believed when the latch closed
    unplaced_since: Discrete[float] = math.inf  # when it was latched with no estimate. −∞ once that has been told
    root: int
    position_index: int
    dof: int
    is_own: bool
    sources: Ints  # addresses. A later one that has an estimate overrides an earlier one
    wants_position: bool = False
    wants_attitude: bool = False
    center: Floats  # of its assumed or true masses, in the root's frame
    root_center: Floats  # the believed model's, of the root link alone
    assumed_root_center: Floats
    leverage: float  # the craft's mass over the root link's, if that is assumed of another craft, or else 0
    # Scratch, from here on.
    merged: Estimate  # of its centre of mass, for the frames on it
    found_position: bool = False
    found_center: bool = False
    variance: float = 0.0  # of the position that was found
    offset: Floats  # in the root's frame: the point whose position was found
    point: Floats  # that point's motion, with the root's attitude

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, unplaced_since=math.inf)


class Source(Block):
    """One estimate of a frame on an estimated craft."""

    craft: EstimatedCraft
    estimate: Estimate
    mount: Floats  # the estimated frame's pose on the root
    finds_center: bool  # the point that coasts is the centre of mass
    last_fix: Floats  # one time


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
    unestimated: IntRows  # the free joints of the craft that no estimate places
    own_joint: Ints  # likewise, if its own craft is estimated
    is_tied: Ints  # scratch, by root body
    take: int  # the addresses of five callbacks
    place: int
    carry: int
    follow_latch: int
    refresh: int
    is_stale: bool = True
    is_ready: bool = True  # it knows its own craft, and all that is latched to that

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _begin_tick, is_early=True), Hook(PLAN, expect_nothing)]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        texts = []
        for craft in vars(self)["crafts"]:
            if -math.inf < craft.unplaced_since < self.scene.time - PATIENCE:
                texts.append(
                    f"at {craft.unplaced_since:.4g} s '{mechanism.link_name(craft.root)}' was latched while its pose "
                    "was not known, so the controllers that go by its estimate have stopped. Check their `estimates`"
                )
                craft.unplaced_since = -math.inf
        return texts


class Relay(Component):
    """Runs another component's TICK hook in the believed scene."""

    belief: Belief
    function: int
    owner: int
    period: int
    is_planned: bool

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, run_relay, self.period), *[Hook(PLAN, expect_nothing)] * self.is_planned]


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
def run_relay(scene: Scene, relay: Relay) -> None:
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
        call(belief.carry, true, belief)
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
    variance = estimate.covariance[0, 0] + estimate.covariance[1, 1] + estimate.covariance[2, 2]
    if estimate.has_position and not (scene.time - source.last_fix[0] > STALE and variance > craft.variance):
        craft.variance = variance
        center = locate_center(scene, estimate)
        store(craft.point, m.POSITION, center.position)
        store(craft.point, m.VELOCITY, center.velocity)
        store(craft.offset, 0, mount.position + m.rotate(mount, load(estimate.center, 0)))
        craft.found_position, craft.found_center = True, source.finds_center


@Callback
def place(belief: Belief, craft: EstimatedCraft) -> None:
    """What no source is meant to give has been copied. What one has yet to give is at rest at world's origin."""
    scene, merged, point, zero = belief.scene, craft.merged, craft.point, Vec(0, 0, 0)
    copied = _free_motion(scene, craft.position_index, craft.dof)
    m.write_motion(point, m.Motion(zero, zero, 1.0, zero, zero))
    store(craft.offset, 0, zero)
    store(merged.spin_rate, 0, zero)
    craft.found_center, craft.variance = False, math.inf
    craft.found_position, merged.has_attitude = not craft.wants_position, not craft.wants_attitude
    if craft.found_position:
        store(point, m.POSITION, copied.position)
        store(point, m.VELOCITY, copied.velocity)
    if merged.has_attitude:
        store(point, m.ORIENTATION, copied.imaginary)
        point[m.REAL_PART] = copied.real
        store(point, m.SPIN, copied.spin)
    if craft.holder:
        m.write_motion(point, m.compose(body_motion(scene, craft.holder), m.read_pose(craft.grasp, 0)))
        craft.found_position = merged.has_attitude = True
    else:
        for source in craft.sources:
            call(belief.take, scene, source)
    if craft.leverage:  # a centre of mass anywhere else would swing round with the tumble, and not fall freely
        shift = (craft.leverage * craft.found_center) * (load(craft.offset, 0) - load(craft.center, 0))
        store(craft.root_center, 0, load(craft.assumed_root_center, 0) + shift)
    copy(point, merged.motion)
    merged.time = scene.time if craft.found_position else math.nan
    if craft.is_own or _holder(scene, belief.latches, craft.root):
        belief.is_ready &= craft.found_position and merged.has_attitude
    root = m.compose(m.read_motion(point), m.Motion(-load(craft.offset, 0), zero, 1.0, zero, zero))
    _set_free_motion(scene, craft.position_index, craft.dof, root)


@Callback
def carry(true: Scene, belief: Belief) -> None:
    """What its own craft holds, and no estimate places, is as far from the truth as that craft is."""
    latches, roots, is_tied, own = belief.latches, true.bodies.root, belief.is_tied, belief.own_joint
    clear(is_tied)
    is_tied[own[ROOT]] = 1
    for _ in range(latches.rows.size):  # one latch may lead to another
        for row in latches.rows:
            first, second = roots[latches.first_body[row]], roots[latches.second_body[row]]
            if latches.second_body[row] and is_tied[first] != is_tied[second]:
                is_tied[first] = is_tied[second] = 1
    for joint in belief.unestimated:
        if is_tied[joint[ROOT]]:
            held = _free_motion(true, joint[POSITION_INDEX], joint[DOF])
            held = m.seen_from(_free_motion(true, own[POSITION_INDEX], own[DOF]), held)
            held = m.compose(_free_motion(belief.scene, own[POSITION_INDEX], own[DOF]), held)
            _set_free_motion(belief.scene, joint[POSITION_INDEX], joint[DOF], held)


@routine
def _free_motion(scene: Scene, position_index: int, dof: int) -> m.Motion:
    position, velocity = scene.dofs.position[position_index:], scene.dofs.velocity[dof:]
    pose = m.Motion(load(position, 0), load(position, 4), position[3], load(velocity, 0), Vec(0, 0, 0))
    return m.Motion(pose.position, pose.imaginary, pose.real, pose.velocity, m.rotate(pose, load(velocity, 3)))


@routine
def _set_free_motion(scene: Scene, position_index: int, dof: int, motion: m.Motion) -> None:
    position, velocity = scene.dofs.position[position_index:], scene.dofs.velocity[dof:]
    store(position, 0, motion.position)
    position[3] = motion.real
    store(position, 4, motion.imaginary)
    store(velocity, 0, motion.velocity)
    store(velocity, 3, m.unrotate(motion, motion.spin))


class Grasp(Block):
    belief: Belief
    craft: EstimatedCraft


@Callback
def follow_latch(scene: Scene, grasp: Grasp) -> None:
    """Once a craft is latched it no longer coasts, so it is taken to ride on the body that holds it."""
    belief, craft = grasp.belief, grasp.craft
    holder = _holder(scene, belief.latches, craft.root)
    if holder == craft.holder:
        craft.unplaced_since = math.inf
        return
    craft.holder = 0
    if holder:
        call(belief.refresh, scene, belief)
        belief.is_stale = True
        if belief.is_ready:
            held = m.seen_from(body_motion(belief.scene, holder), body_motion(belief.scene, craft.root))
            m.write_motion(craft.grasp, held)
            craft.holder = holder
        else:
            craft.unplaced_since = min(craft.unplaced_since, scene.time)


@routine
def _holder(scene: Scene, latches: Latches, root: int) -> int:
    for row in latches.rows:
        first, second = latches.first_body[row], latches.second_body[row]
        if second and (scene.bodies.root[first] == root) != (scene.bodies.root[second] == root):
            return int(second if scene.bodies.root[first] == root else first)
    return 0
