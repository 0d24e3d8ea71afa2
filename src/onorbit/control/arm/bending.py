"""How far the bending of links has moved a hand, and how fast.

An arm that chased its hand's vibration would feed it, since a beam's tip answers its root late. So the law steers the
hand where it would be with every link straight, and the servos damp the rest. The base's recoil from beams and
modes is taken out too, since servos that lag would feed a wing likewise. All this is of first order in the bend.
"""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, store, times
from onorbit.control.latches import Latches, latches_of
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.devices.dynamics.cholesky import back_substitute, factor
from onorbit.devices.dynamics.equations import Equations, subtree_momentum
from onorbit.parts.flexure.modes import ModeLaw
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import TICK, Scene

SHIFT, RATE = range(2)  # the rows of `Bending.amounts` and `.momenta`


class Bending(Block):
    is_used: bool
    dofs: Ints  # that stand for flexure
    root: int
    latches: Latches
    # Scratch, from here on.
    mass: FloatRows  # of the base, with all that it carries or has latched
    mass_factor: FloatRows
    unit: Floats  # per dof
    twist: Floats
    momenta: FloatRows  # the modes' momentum and its integral. Angular first, about the centre of mass
    amounts: FloatRows  # per dof of the scene: what bending adds to it. Zero but for those and the base's


class ModeMomenta(Component):
    """Attach it before the law."""

    modes: ModeLaw
    hosts: Ints  # those of its links that belong to the robot
    momenta: FloatRows
    period: int

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _sum_modes, self.period)]


def flexure_dofs(mechanism: Mechanism) -> list[int]:
    return [dof for dofs in mechanism.flexures.values() for dof in dofs]


def watch_bending(engine: Engine, assembly: Assembly, period: int, is_wanted: bool) -> Bending:
    """Call it before the law is attached."""
    own, momenta = np.intersect1d(assembly.dofs, flexure_dofs(engine.mechanism)).astype(np.int64), np.zeros((2, 6))
    modes = next((each for each in engine.components if isinstance(each, ModeLaw)), None)
    hosts = np.flatnonzero([assembly.carries(body) for body in modes.bodies] if modes else [])
    if modes and hosts.size and is_wanted:
        engine.attach(ModeMomenta(modes=modes, hosts=hosts, momenta=momenta, period=period))
    return Bending(
        is_used=is_wanted and bool(own.size or hosts.size),
        dofs=own,
        root=assembly.root,
        latches=latches_of(engine),
        mass=np.zeros((6, 6)),
        mass_factor=np.zeros((6, 6)),
        unit=np.zeros(engine.mechanism.model.nv),
        twist=np.zeros(6),
        momenta=momenta,
        amounts=np.zeros((2, engine.mechanism.model.nv)),
    )


@Callback
def _sum_modes(scene: Scene, summed: ModeMomenta) -> None:
    modes, bodies = summed.modes, scene.bodies
    clear(summed.momenta)
    for host in summed.hosts:
        body = modes.bodies[host]
        arm = load(bodies.position[body], 0) - load(bodies.subtree_center[bodies.root[body]], 0)
        for mode in range(modes.starts[host], modes.starts[host + 1]):
            linear = times(bodies.rotation[body], load(modes.participation[mode], 0))
            angular = times(bodies.rotation[body], load(modes.participation[mode], 3)) + cross(arm, linear)
            for row, amount in ((SHIFT, modes.coordinates[mode]), (RATE, modes.rates[mode])):
                accumulate(summed.momenta[row], 0, amount * angular)
                accumulate(summed.momenta[row], 3, amount * linear)


@routine
def measure_bending(scene: Scene, bending: Bending, equations: Equations, floats: bool) -> None:
    """Call it after `fill_equations`."""
    dofs, first, free = scene.dofs, equations.dofs[0], equations.base_size if floats else 0
    clear(bending.amounts)
    for row in range(2):
        amounts, angular, linear = bending.amounts[row], load(bending.momenta[row], 0), load(bending.momenta[row], 3)
        for dof in bending.dofs:
            amounts[dof] = dofs.position[dofs.position_index[dof]] if row == SHIFT else dofs.velocity[dof]
            turning, moving = subtree_momentum(equations.composite_inertias[dofs.body[dof]], dofs.motion[dof])
            angular, linear = angular + amounts[dof] * turning, linear + amounts[dof] * moving
        turning, moving = _latched_momentum(scene, bending, equations, amounts)
        for dof in range(first, first + free):
            amounts[dof] = -_along(dofs.motion[dof], angular + turning, linear + moving)
    if not free:
        return
    for column in range(free):
        clear(bending.unit)
        bending.unit[first + column] = 1.0
        turning, moving = _latched_momentum(scene, bending, equations, bending.unit)
        for row in range(free):
            bending.mass[row, column] = equations.mass[row, column] + _along(dofs.motion[first + row], turning, moving)
    factor(bending.mass, free, bending.mass_factor)
    for row in range(2):
        back_substitute(bending.mass_factor, free, bending.amounts[row, first:])


@inlined
def _along(motion: Floats, angular: Vec, linear: Vec) -> float:
    return dot(load(motion, 0), angular) + dot(load(motion, 3), linear)


@routine
def _latched_momentum(scene: Scene, bending: Bending, equations: Equations, rates: Floats) -> tuple[Vec, Vec]:
    """Of the craft that the robot's latches hold, as these rates of its dofs carry them along."""
    bodies, latches, angular, linear = scene.bodies, bending.latches, Vec(0, 0, 0), Vec(0, 0, 0)
    for latch in latches.rows:
        holder, held = latches.first_body[latch], bodies.root[latches.second_body[latch]]
        if held and held != bending.root and bodies.root[holder] == bending.root:
            center = load(bodies.subtree_center[held], 0)
            store(bending.twist, 0, motion_at(scene, rates, 3, holder, center))
            store(bending.twist, 3, motion_at(scene, rates, 0, holder, center))
            turning, moving = subtree_momentum(equations.composite_inertias[held], bending.twist)
            angular += turning + cross(center - load(bodies.subtree_center[bending.root], 0), moving)
            linear += moving
    return angular, linear


@routine
def motion_at(scene: Scene, amounts: Floats, half: int, body: int, point: Vec) -> Vec:
    """Return the linear or angular motion that these amounts of the dofs give a body's point, in world."""
    dofs, dof, turn, slide = scene.dofs, scene.bodies.last_dof[body], Vec(0, 0, 0), Vec(0, 0, 0)
    while dof >= 0:
        turn += amounts[dof] * load(dofs.motion[dof], 0)
        slide += amounts[dof] * load(dofs.motion[dof], 3)
        dof = dofs.parent[dof]
    return turn if half else slide + cross(turn, point - load(scene.bodies.subtree_center[scene.bodies.root[body]], 0))
