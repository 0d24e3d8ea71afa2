"""How far the bending of links has moved a hand, and how fast.

An arm that chased its hand's vibration would feed it, since a beam's tip answers its root late. So the law steers the
hand where it would be with every link straight, and the servos damp the rest. The base's recoil from beams and
modes is taken out too, since servos that lag would feed a wing likewise. While the robot is laden, the give of its
gearboxes and latches counts as bending. All this is of first order in the bend.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, clear, copy, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, quaternion_product, times, transposed_times
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.devices.dynamics.cholesky import back_substitute
from onorbit.devices.dynamics.equations import Equations, is_laden, subtree_momentum
from onorbit.devices.dynamics.latches import FAR, NEAR, WELD, Ties, find_ties
from onorbit.model.description import Drive
from onorbit.parts.flexure.modes import ModeLaw
from onorbit.parts.grippers.latch import OWN_POINT, THEIR_POINT, TURN, in_world
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import TICK, Scene, angular_velocity, point_velocity

SHIFT, RATE = range(2)  # the rows of `Bending.amounts` and `.momenta`
YIELDING = 1.0  # of a gearbox's twist, by which its motor gives way. It does so late, which damps a load's sway


class Bending(Block):
    is_wanted: bool
    always: bool  # the robot bends by itself
    dofs: Ints  # that stand for flexure, in any craft
    gearboxes: IntRows  # the dof and the position's index of each flexible drive's link, then of its motor
    half_backlashes: Floats
    # Scratch, from here on.
    is_used: bool = False
    twist: Floats
    momenta: FloatRows  # the modes' momentum and its integral. Angular first, about the robot's centre of mass
    amounts: FloatRows  # per dof of the scene: what bending adds to it


class ModeMomenta(Component):
    """Sums the momentum that is in the modes of the robot and its payloads. Attach it before the law."""

    modes: ModeLaw
    ties: Ties
    momenta: FloatRows
    period: int

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _sum_modes, self.period)]


def flexure_dofs(mechanism: Mechanism) -> list[int]:
    return [dof for dofs in mechanism.flexures.values() for dof in dofs]


def watch_bending(engine: Engine, assembly: Assembly, ties: Ties, period: int, is_wanted: bool) -> Bending:
    """Set up what `measure_bending` needs. Call this before the law is attached."""
    mechanism, momenta = engine.mechanism, np.zeros((2, 6))
    dofs = np.array(sorted(flexure_dofs(mechanism)), np.int64)
    modes = next((each for each in engine.components if isinstance(each, ModeLaw)), None)
    has_modes = modes is not None and any(map(assembly.carries, modes.bodies))
    if modes and is_wanted and (has_modes or mechanism.spare_welds):
        engine.attach(ModeMomenta(modes=modes, ties=ties, momenta=momenta, period=period))
    geared = [mechanism.coordinates[row] for row in assembly.rows if mechanism.coordinates[row].motor]
    return Bending(
        is_wanted=is_wanted,
        always=has_modes or bool(np.isin(dofs, assembly.dofs).any()),
        dofs=dofs,
        gearboxes=np.array([(one.dof, one.position_index, *one.driven) for one in geared], np.int64).reshape(-1, 4),
        half_backlashes=np.array([(one.axis.drive or Drive()).backlash / 2 for one in geared], float),
        twist=np.zeros(6),
        momenta=momenta,
        amounts=np.zeros((2, mechanism.model.nv)),
    )


@Callback
def _sum_modes(scene: Scene, summed: ModeMomenta) -> None:
    modes, bodies = summed.modes, scene.bodies
    clear(summed.momenta)
    find_ties(bodies, summed.ties)
    for host in range(modes.bodies.size):
        body = modes.bodies[host]
        if not summed.ties.is_carried[bodies.root[body]]:
            continue
        arm = load(bodies.position[body], 0) - load(bodies.subtree_center[summed.ties.own_roots[0]], 0)
        for mode in range(modes.starts[host], modes.starts[host + 1]):
            linear = times(bodies.rotation[body], load(modes.participation[mode], 0))
            angular = times(bodies.rotation[body], load(modes.participation[mode], 3)) + cross(arm, linear)
            for row, amount in ((SHIFT, modes.coordinates[mode]), (RATE, modes.rates[mode])):
                accumulate(summed.momenta[row], 0, amount * angular)
                accumulate(summed.momenta[row], 3, amount * linear)


@routine
def measure_bending(scene: Scene, bending: Bending, equations: Equations, floats: bool) -> None:
    """Fill `bending.amounts`. Call this after `eliminate_base`."""
    bending.is_used = bending.is_wanted and (bending.always or is_laden(equations))
    if not bending.is_used:
        return
    dofs, ties = scene.dofs, equations.ties
    clear(bending.amounts)
    for row in range(2):
        amounts = bending.amounts[row]
        for dof in bending.dofs:
            if ties.is_carried[scene.bodies.root[dofs.body[dof]]]:
                amounts[dof] = dofs.position[dofs.position_index[dof]] if row == SHIFT else dofs.velocity[dof]
        for gearbox in range(len(bending.gearboxes) if is_laden(equations) else 0):
            link, link_at, motor, motor_at = bending.gearboxes[gearbox]
            twist = dofs.position[link_at] - dofs.position[motor_at]
            twist += YIELDING * math.copysign(max(abs(twist) - bending.half_backlashes[gearbox], 0.0), twist)
            amounts[link] = twist if row == SHIFT else dofs.velocity[link] - dofs.velocity[motor]
        _carry_payloads(scene, ties, row, amounts)
        if floats and equations.base_size:
            if ties.is_anchored:
                _cross_latch(scene, ties, ties.count, row, amounts, ties.own_roots[0])
            else:
                _recoil(scene, equations, bending.momenta[row], amounts, bending.twist)
            _carry_payloads(scene, ties, row, amounts)


@routine
def _recoil(scene: Scene, equations: Equations, of_modes: Floats, amounts: Floats, base: Floats) -> None:
    """Give the base the motion that leaves the whole with no momentum."""
    dofs, bodies, first = scene.dofs, scene.bodies, equations.dofs[0]
    angular, linear = load(of_modes, 0), load(of_modes, 3)
    center = load(bodies.subtree_center[equations.ties.own_roots[0]], 0)
    for dof in range(amounts.size):
        if amounts[dof]:
            turning, moving = subtree_momentum(equations.composite_inertias[dofs.body[dof]], dofs.motion[dof])
            turning += cross(load(bodies.subtree_center[bodies.root[dofs.body[dof]]], 0) - center, moving)
            angular, linear = angular + amounts[dof] * turning, linear + amounts[dof] * moving
    for part in range(6):
        base[part] = -dot(load(dofs.motion[first + part], 0), angular) - dot(load(dofs.motion[first + part], 3), linear)
    back_substitute(equations.base_factor, 6, base)
    copy(base, amounts[first:])


@inlined
def _carry_payloads(scene: Scene, ties: Ties, row: int, amounts: Floats) -> None:
    for tie in range(ties.count):
        _cross_latch(scene, ties, tie, row, amounts, scene.bodies.root[ties.rows[tie, FAR]])


@routine
def _cross_latch(scene: Scene, ties: Ties, tie: int, row: int, amounts: Floats, root: int) -> None:
    """Move a free root, on either side of a latch, so that the two sides differ by just the latch's own give."""
    bodies, latches, weld = scene.bodies, ties.latches, ties.rows[tie, WELD]
    first, second, origin = latches.first_body[weld], latches.second_body[weld], load(bodies.position[root], 0)
    slide = point_velocity(bodies, second, origin) - point_velocity(bodies, first, origin)
    turn = angular_velocity(bodies, second) - angular_velocity(bodies, first)
    if row == SHIFT:
        geometry, ours, theirs = latches.geometry[weld], bodies.quaternion[first], bodies.quaternion[second]
        at_rest, real = quaternion_product(load(ours, 1), ours[0], load(geometry, TURN + 1), geometry[TURN])
        turn, real = quaternion_product(load(theirs, 1), theirs[0], -at_rest, real)
        turn, point = math.copysign(2.0, real) * turn, in_world(bodies, second, load(geometry, THEIR_POINT))
        slide = point - in_world(bodies, first, load(geometry, OWN_POINT)) + cross(turn, origin - point)
    slide += motion_at(scene, amounts, 0, first, origin) - motion_at(scene, amounts, 0, second, origin)
    turn += motion_at(scene, amounts, 3, first, origin) - motion_at(scene, amounts, 3, second, origin)
    sign = 1.0 if second == ties.rows[tie, FAR if tie < ties.count else NEAR] else -1.0
    accumulate(amounts, bodies.last_dof[root] - 5, sign * slide)
    accumulate(amounts, bodies.last_dof[root] - 2, sign * transposed_times(bodies.rotation[root], turn))


@routine
def motion_at(scene: Scene, amounts: Floats, half: int, body: int, point: Vec) -> Vec:
    """Return the linear or angular motion that these amounts of the dofs give a body's point, in world."""
    dofs, dof, turn, slide = scene.dofs, scene.bodies.last_dof[body], Vec(0, 0, 0), Vec(0, 0, 0)
    while dof >= 0:
        turn += amounts[dof] * load(dofs.motion[dof], 0)
        slide += amounts[dof] * load(dofs.motion[dof], 3)
        dof = dofs.parent[dof]
    return turn if half else slide + cross(turn, point - load(scene.bodies.subtree_center[scene.bodies.root[body]], 0))
