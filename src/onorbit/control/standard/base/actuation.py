"""What all base control laws share: they look at the stack and its actuators, and then ask for a wrench."""

import math

from onorbit.base.block import Block, Floats
from onorbit.base.kernel import call, inlined, kernel, routine
from onorbit.base.vec import Vec, cross, load, norm, store
from onorbit.control.standard.base.bank import FORCE, TORQUE, Bank, least_reach, reachable, share_in_reach
from onorbit.control.standard.base.stack import Stack, base_spin
from onorbit.physics.scene import Scene

# A law's `held` begins with these, which are reported.
IS_ACTIVE, GIVEN_FORCE, GIVEN_TORQUE, IS_SATURATED = range(4)
# The places in `Actuation.gains`. NaN leaves one to the law.
BANDWIDTH, POSITION_BANDWIDTH, DAMPING_RATIO, INTEGRAL, MAX_FORCE, MAX_TORQUE = range(6)

UNLOADING_SHARE = 0.5  # of the wheels' reach: with the rest they hold the attitude


class Actuation(Block):
    stack: Stack
    weigh: int  # the callback's address
    thrusters: Bank  # none, unless it commands them
    wheels: Bank
    by_wheels: bool  # where its torque comes from
    unloading: float  # 1/s
    delay: float  # s from a measurement to the full effect of its command
    gains: Floats
    stored: Floats  # scratch: the wheels' momentum


@routine
def look(scene: Scene, actuation: Actuation) -> None:
    call(actuation.weigh, scene, actuation.stack)
    if actuation.thrusters.survey:
        call(actuation.thrusters.survey, scene, actuation.thrusters)
    if actuation.wheels.survey:
        call(actuation.wheels.survey, scene, actuation.wheels)
        store(actuation.stored, 0, load(actuation.wheels.wrench, TORQUE))


@inlined
def bank_for(actuation: Actuation, half: int) -> Bank:
    return actuation.wheels if half == TORQUE and actuation.by_wheels else actuation.thrusters


@routine
def strength(actuation: Actuation, half: int) -> float:
    """Return the linear or angular acceleration that it can count on along any axis that it acts on, or else 0."""
    stack, bank, weakest = actuation.stack, bank_for(actuation, half), math.inf
    most = actuation.gains[MAX_FORCE if half == FORCE else MAX_TORQUE]
    for axis in range(3):
        reach = least_reach(bank, half + axis)
        if reach < math.inf:
            weakest = min(weakest, min(reach, most) / (stack.mass if half == FORCE else stack.inertia[4 * axis]))
    return weakest if weakest < math.inf else 0.0


@kernel
def measure_strengths(scene: Scene, actuation: Actuation) -> tuple[float, float]:
    look(scene, actuation)
    return strength(actuation, FORCE), strength(actuation, TORQUE)


@routine
def _limited(actuation: Actuation, half: int, wanted: Vec) -> tuple[Vec, bool]:
    """Shorten a force or torque to what can be given, and tell whether that was needed."""
    bank, most = bank_for(actuation, half), actuation.gains[MAX_FORCE if half == FORCE else MAX_TORQUE]
    kept = reachable(bank, half, wanted)
    share = min(share_in_reach(bank, half, kept), most / norm(kept) if norm(kept) > most else 1.0)
    return share * kept, share < 1.0


@routine
def act(scene: Scene, actuation: Actuation, force: Vec, torque: Vec, turns: bool, report: Floats) -> None:
    """If it `turns` the stack, it also makes up for the wheels' gyroscopic torque."""
    thrusters, wheels, stored = actuation.thrusters, actuation.wheels, load(actuation.stored, 0)
    if turns:
        torque += cross(base_spin(scene, actuation.stack), stored)
    force, lacks_force = _limited(actuation, FORCE, force)
    torque, lacks_torque = _limited(actuation, TORQUE, torque)
    is_saturated, given = lacks_force or lacks_torque, Vec(0, 0, 0)
    if thrusters.drive:
        from_jets = torque
        if actuation.by_wheels:
            from_jets = (-actuation.unloading / UNLOADING_SHARE) * stored
            from_jets = (UNLOADING_SHARE * share_in_reach(wheels, TORQUE, from_jets)) * from_jets
        store(thrusters.wrench, FORCE, force)
        store(thrusters.wrench, TORQUE, from_jets)
        call(thrusters.drive, scene, thrusters)
        force, given = load(thrusters.wrench, FORCE), load(thrusters.wrench, TORQUE)
        is_helpless = strength(actuation, FORCE) == 0.0 and (actuation.by_wheels or strength(actuation, TORQUE) == 0.0)
        is_saturated |= thrusters.falls_short or is_helpless
    if actuation.by_wheels:
        store(wheels.wrench, TORQUE, reachable(wheels, TORQUE, torque - given))
        call(wheels.drive, scene, wheels)
        given += load(wheels.wrench, TORQUE)
        is_saturated |= wheels.falls_short
    report[GIVEN_FORCE], report[GIVEN_TORQUE], report[IS_SATURATED] = norm(force), norm(given), is_saturated
