"""States what the hands and the base should do as rows of a least-squares problem in the joints.

velocity level:             J*·q̇ = v_ref + k·e − (the twist that the hand would have with its joints still)
acceleration, force level:  J*·q̈ = a_ref + 2ζk·ė + k²·e − (its acceleration with q̈ = 0)
"""

import math

from onorbit.base.kernel import clear, routine
from onorbit.base.vec import Vec, accumulate, dot, load, norm, store
from onorbit.control.arm import arm as a
from onorbit.control.arm.arm import Arm
from onorbit.control.arm.bending import RATE, SHIFT, motion_at
from onorbit.control.arm.least_squares import inner
from onorbit.control.arm.load import moves
from onorbit.control.guidance import guidance as g
from onorbit.control.motion import POSITION, VELOCITY, shortened
from onorbit.devices.dynamics.equations import fill_jacobian, generalize
from onorbit.devices.dynamics.latches import are_latched
from onorbit.physics.scene import Scene

MAX_ERROR = 0.2  # rad, or arm lengths: a greater error pulls no harder
MAX_INTEGRAL = 0.05  # in the same units
CLOSING_SHARE = 0.1  # of the weakest joint's strength, which the hand is sure to have
REACTION_SCALE = 1e-12  # keeps rows that are all zero so


@routine
def fill_hand_rows(scene: Scene, arm: Arm, hand: int) -> float:
    """Fill a hand's rows. Return the square of its error along them."""
    guide, equations, gains, demand = arm.guides[hand], arm.equations, arm.gains, arm.demand
    point, own, carried = load(guide[g.ACTUAL], POSITION), arm.generalized[0], arm.generalized[1]
    # A target on the robot itself moves with the joints too, so the task is the motion relative to it.
    carrier = int(guide[g.ERROR, g.CARRIER])
    acceleration, spin_rate = fill_jacobian(scene, equations, carrier, point, arm.jacobian)
    generalize(equations, arm.jacobian, carried)
    store(arm.carrier_bias, 0, acceleration)
    store(arm.carrier_bias, 3, spin_rate)
    for part in range(6):
        arm.carrier_bias[part] += inner(equations.base_bias, arm.jacobian[part])
    # The guidance takes such a target's acceleration from its change of twist, which an estimate's jumps would spoil.
    models_carrier = arm.level != a.BY_VELOCITY and arm.estimates_base and moves(scene, arm, carrier)
    acceleration, spin_rate = fill_jacobian(scene, equations, arm.hand_bodies[hand], point, arm.jacobian)
    generalize(equations, arm.jacobian, own)
    aimed_at = int(guide[g.ERROR, g.ORIGIN_CARRIER])
    is_adrift = not moves(scene, arm, arm.hand_bodies[hand])
    if is_adrift or (aimed_at and are_latched(equations.ties.latches, arm.hand_bodies[hand], aimed_at)):
        _keep_still(arm, hand)
        guide[g.ERROR, g.MISS] = guide[g.ERROR, g.MISS + 1] = math.inf if is_adrift else 0.0
        return 0.0

    integrals, k = arm.integrals[hand], arm.bandwidth
    for half in (0, 3):
        size = 1.0 if half else arm.length
        error = shortened(load(guide[g.ERROR], half), MAX_ERROR * size)
        if not arm.limited:
            total = load(integrals, half) + (gains[a.INTEGRAL] * arm.period * scene.step) * error
            store(integrals, half, shortened(total, MAX_INTEGRAL * size))
        if arm.bending.is_used:  # only the integral sees the bend, so that it takes out a sag
            error = shortened(_unbent(scene, arm, hand, SHIFT, half, load(guide[g.ERROR], half)), MAX_ERROR * size)
        if arm.strength < math.inf:  # it closes no faster than it can stop
            error = shortened(error, math.sqrt(CLOSING_SHARE * arm.strength * size * norm(error)) / k)
        error += load(integrals, half)
        rate_error = load(guide[g.REFERENCE], VELOCITY + half) - load(guide[g.ACTUAL], VELOCITY + half)
        if arm.bending.is_used:
            rate_error = _unbent(scene, arm, hand, RATE, half, rate_error)
        ahead = load(guide[g.ACCELERATION], half)
        if arm.level != a.BY_VELOCITY:
            store(demand, half, ahead + (2 * gains[a.DAMPING_RATIO] * k) * rate_error + (k * k) * error)
            accumulate(demand, half, -spin_rate if half else -acceleration)
        else:
            # The command holds until the next, so it is that of the middle of the period.
            twist = rate_error if arm.counts_base else load(guide[g.REFERENCE], VELOCITY + half)
            store(demand, half, twist + (arm.period * scene.step / 2) * ahead + k * error)
    for part in range(6):
        for joint in range(arm.rates.size):
            own[part, joint] -= carried[part, joint]
            if arm.level != a.BY_VELOCITY:
                demand[part] -= (not models_carrier) * carried[part, joint] * arm.last_accelerations[joint]
                # Damping the commanded rate, and not the true one, keeps it stable against a wall or a heavy load.
                lead = arm.commanded_rates[joint] - arm.rates[joint]
                demand[part] -= 2 * gains[a.DAMPING_RATIO] * k * own[part, joint] * lead
        if models_carrier:
            demand[part] += arm.carrier_bias[part] - guide[g.ACCELERATION, g.CARRIED + part]
        if arm.level != a.BY_VELOCITY:
            demand[part] -= inner(equations.base_bias, arm.jacobian[part])
        elif arm.counts_base:
            demand[part] += inner(own[part], arm.rates)
    return _select_axes(arm, hand)


@routine
def _unbent(scene: Scene, arm: Arm, hand: int, row: int, half: int, error: Vec) -> Vec:
    """Return the hand's error, or its rate, as it would be with every link straight."""
    point, carrier = load(arm.guides[hand, g.ACTUAL], POSITION), int(arm.guides[hand, g.ERROR, g.CARRIER])
    error += motion_at(scene, arm.bending.amounts[row], half, arm.hand_bodies[hand], point)
    return error - motion_at(scene, arm.bending.amounts[row], half, carrier, point)


@routine
def _keep_still(arm: Arm, hand: int) -> None:
    """A hand that has latched its target's frame could only chase it round, so it comes to rest."""
    own, damping = arm.generalized[0], 2 * arm.gains[a.DAMPING_RATIO] * arm.bandwidth
    clear(arm.demand)
    if arm.level != a.BY_VELOCITY:
        for part in range(6):
            for joint in range(arm.rates.size):
                arm.demand[part] -= damping * own[part, joint] * arm.commanded_rates[joint]
    _select_axes(arm, hand)


@routine
def _select_axes(arm: Arm, hand: int) -> float:
    problem, guide, own, slide, turn = arm.problem, arm.guides[hand], arm.generalized[0], 0.0, 0.0
    for index in range(len(arm.task_axes)):
        if arm.task_axes[index, 0] != hand:
            continue
        axis, row = arm.task_axes[index, 1], problem.first_count + index
        half = 0 if axis < 3 else 3
        direction = load(guide[g.DIRECTIONS + axis - half], half) / (1.0 if half else arm.length)
        problem.wanted[row] = dot(direction, load(arm.demand, half))
        square = dot(direction, load(guide[g.ERROR], half)) ** 2
        slide, turn = (slide, turn + square) if half else (slide + square, turn)
        for joint in range(arm.rates.size):
            column = Vec(own[half, joint], own[half + 1, joint], own[half + 2, joint])
            problem.rows[row, joint] = dot(direction, column) * arm.joints[joint, a.UNIT]
    guide[g.ERROR, g.MISS], guide[g.ERROR, g.MISS + 1] = arm.length * math.sqrt(slide), math.sqrt(turn)
    return slide + turn


@routine
def fill_base_rows(arm: Arm, span: float) -> None:
    """Sum the turn that the joints give the base, and fill the rows that keep it at zero.

    That is reactionless motion: with ω = R·q̇ from the momentum balance, the first priority is R·q̇ = 0.
    """
    reaction, problem, k, zero = arm.equations.reaction, arm.problem, arm.bandwidth, Vec(0, 0, 0)
    spin, bend, size = zero, zero, 0.0
    for joint in range(arm.rates.size):
        column = load(reaction[joint], 3)
        spin += arm.rates[joint] * column
        if arm.stage == a.RUNNING:
            last = load(arm.last_reactions[joint], 0)
            bend += (arm.rates[joint] / span) * (column - last)
            travel = arm.positions[joint] - arm.last_positions[joint]
            accumulate(arm.reaction_turn, 0, (travel / 2) * (column + last))
        arm.last_positions[joint] = arm.positions[joint]
        store(arm.last_reactions[joint], 0, column)
        size += dot(column, column) * arm.joints[joint, a.UNIT] ** 2
    turn = load(arm.reaction_turn, 0)
    arm.base_turn = norm(turn)
    if arm.level == a.BY_VELOCITY:
        store(arm.demand, 0, -k * turn - (span / 2) * bend)
    else:
        store(arm.demand, 0, -(k * k) * turn - (2 * arm.gains[a.DAMPING_RATIO] * k) * spin - bend)
    scale = 1 / (math.sqrt(size) + REACTION_SCALE)
    for row in range(arm.still_axes.size):
        axis = arm.still_axes[row]
        problem.wanted[row] = scale * arm.demand[axis]
        for joint in range(arm.rates.size):
            problem.rows[row, joint] = scale * reaction[joint, 3 + axis] * arm.joints[joint, a.UNIT]
