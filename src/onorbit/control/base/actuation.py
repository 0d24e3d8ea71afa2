"""What all base control laws share: they survey the stack and its actuators, and then ask for a wrench."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import call, inlined, kernel, routine
from onorbit.base.vec import Vec, cross, load, norm, store
from onorbit.control.base.allocators.allocator import (
    FORCE,
    SHORT,
    TORQUE,
    Allocator,
    least_reach,
    reachable,
    share_in_reach,
)
from onorbit.control.base.notch import Notches, no_notches
from onorbit.control.base.stack import Stack, base_spin
from onorbit.control.guidance.shaper import Shaper
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import Scene

# The places in `Actuation.gains`. The first three are pairs: for the force, then the torque. NaN leaves one to the law.
BANDWIDTH, CAP, DEADBAND, DAMPING_RATIO, INTEGRAL = 0, 2, 4, 6, 7

DEFAULT_PHASE = 0.25  # the most of a default bandwidth × the delay × the looseness
SPARE_SHARE = 0.5  # of the wheels' reach, for torques from thrusters: with the rest they hold the attitude


class ModeAvoidance(Component):
    """What keeps a controller from exciting the craft's modes, as mode_tuning.py has chosen it.

    It has no hooks, and is attached only so that snapshots hold it, on a craft that has something to avoid.
    """

    _saved_as = "mode_avoidance"

    ceilings: Discrete[Floats]  # of the default bandwidths: for the force, then the torque, as is the next
    least_smoothing: Discrete[Floats]  # s, of the joints' reaction
    notches: Discrete[Notches]
    shaper: Discrete[Shaper]

    def hooks(self) -> Sequence[Hook]:
        return []


def make_avoidance(shaper: Shaper) -> ModeAvoidance:
    return ModeAvoidance(
        ceilings=np.full(2, math.inf), least_smoothing=np.zeros(2), notches=no_notches(), shaper=shaper
    )


class Actuation(Block):
    """A controller's actuators, its gains and its timing."""

    stack: Stack
    weigh: int  # the callback's address
    thrusters: Discrete[Allocator]  # none, unless it commands them
    wheels: Discrete[Allocator]  # or CMGs, which a law need not tell from wheels
    idle_rotors: Allocator  # of a craft that has both, those that it leaves alone. They are only surveyed
    by_wheels: bool  # where its torque comes from
    leans_on_wheels: bool  # they take up the torque of a push, under its own control or another's
    unloading: float  # 1/s
    avoidance: ModeAvoidance
    period: float  # s between commands
    delay: float  # s from a measurement to the full effect of its command
    gains: Discrete[Floats]
    stored: Floats  # scratch: the wheels' momentum


class BaseLaw(Component):
    """The base of the laws that ask for a wrench. Its status reads the first four fields by their names."""

    active: Discrete[float] = 0.0
    force: Discrete[float] = 0.0
    torque: Discrete[float] = 0.0
    saturated: Discrete[float] = 0.0
    actuation: Discrete[Actuation]
    period: int

    def switch(self, on: bool) -> None:
        """Forget all that went before."""
        self.active, self.force, self.torque, self.saturated = on, 0.0, 0.0, 0.0
        self.actuation.avoidance.notches.memory[:] = 0.0


@kernel
def survey_actuators(scene: Scene, actuation: Actuation) -> None:
    """Bring the stack's mass properties, the stored momentum and each allocator's reach up to date."""
    thrusters, wheels = actuation.thrusters, actuation.wheels
    call(actuation.weigh, scene, actuation.stack)
    if wheels.survey:
        call(wheels.survey, scene, wheels)
        store(actuation.stored, 0, load(wheels.wrench, TORQUE))
        if actuation.leans_on_wheels:
            store(thrusters.slack, 0, SPARE_SHARE * load(wheels.reach_along, TORQUE))
    if actuation.idle_rotors.survey:
        call(actuation.idle_rotors.survey, scene, actuation.idle_rotors)
    if thrusters.survey:
        call(thrusters.survey, scene, thrusters)


@kernel
def weigh_stack(scene: Scene, actuation: Actuation) -> None:
    """Bring only the mass properties up to date. Unlike `survey_actuators`, this changes no declared state."""
    call(actuation.weigh, scene, actuation.stack)


@inlined
def gain(actuation: Actuation, pair: int, half: int) -> float:
    return actuation.gains[pair if half == FORCE else pair + 1]


@inlined
def allocator_for(actuation: Actuation, half: int) -> Allocator:
    return actuation.wheels if half == TORQUE and actuation.by_wheels else actuation.thrusters


@routine
def strength(actuation: Actuation, half: int) -> float:
    """Return the linear or angular acceleration that it can count on along any axis that it acts on, or else 0."""
    stack, allocator = actuation.stack, allocator_for(actuation, half)
    most, weakest = gain(actuation, CAP, half), math.inf
    for axis in range(3):
        reach = least_reach(allocator, half + axis)
        if reach < math.inf:
            weakest = min(weakest, min(reach, most) / (stack.mass if half == FORCE else stack.inertia[4 * axis]))
    return weakest if weakest < math.inf else 0.0


@routine
def act(scene: Scene, law: BaseLaw, force: Vec, torque: Vec, turns: bool) -> None:
    """Command a wrench, as far as it can be given. A law that `turns` also cancels the wheels' gyroscopic torque."""
    actuation = law.actuation
    thrusters, wheels = actuation.thrusters, actuation.wheels
    if turns:
        stored = load(actuation.stored, 0) + load(actuation.idle_rotors.wrench, TORQUE)
        torque += cross(base_spin(scene, actuation.stack), stored)
    if actuation.stack.is_anchored:
        force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
    force, lacks_force = _limited(actuation, FORCE, force)
    torque, lacks_torque = _limited(actuation, TORQUE, torque)
    is_saturated, given = lacks_force or lacks_torque or actuation.stack.is_anchored, Vec(0, 0, 0)
    if thrusters.drive:
        store(thrusters.wrench, FORCE, force)
        store(thrusters.wrench, TORQUE, _help_for_wheels(scene, actuation, torque) if actuation.by_wheels else torque)
        call(thrusters.drive, scene, thrusters)
        force, given = load(thrusters.wrench, FORCE), load(thrusters.wrench, TORQUE)
        is_helpless = strength(actuation, FORCE) == 0.0 and (actuation.by_wheels or strength(actuation, TORQUE) == 0.0)
        is_saturated |= thrusters.falls_short or is_helpless
    if actuation.by_wheels:
        given += _drive_wheels(scene, wheels, reachable(wheels, TORQUE, torque - given))
        is_saturated |= wheels.falls_short and norm(given - torque) > SHORT * norm(torque)
    law.force, law.torque, law.saturated = norm(force), norm(given), is_saturated


@routine
def _limited(actuation: Actuation, half: int, wanted: Vec) -> tuple[Vec, bool]:
    """Shorten a force or torque to what can be given, and tell whether that was needed."""
    allocator, most = allocator_for(actuation, half), gain(actuation, CAP, half)
    kept = reachable(allocator, half, wanted)
    share = min(share_in_reach(allocator, half, kept), most / norm(kept) if norm(kept) > most else 1.0)
    return share * kept, share < 1.0


@routine
def _help_for_wheels(scene: Scene, actuation: Actuation, torque: Vec) -> Vec:
    """Return the torque that is wanted of the thrusters: the unloading, and what full wheels cannot give."""
    thrusters, wheels = actuation.thrusters, actuation.wheels
    unloading = (-actuation.unloading) * load(actuation.stored, 0)
    unloading = share_in_reach(wheels, TORQUE, unloading / SPARE_SHARE) * unloading
    alone = _drive_wheels(scene, wheels, torque - unloading)
    wanted = reachable(thrusters, TORQUE, torque - alone if wheels.falls_short else unloading)
    return share_in_reach(thrusters, TORQUE, wanted) * wanted


@routine
def _drive_wheels(scene: Scene, wheels: Allocator, torque: Vec) -> Vec:
    store(wheels.wrench, TORQUE, torque)
    call(wheels.drive, scene, wheels)
    return load(wheels.wrench, TORQUE)
