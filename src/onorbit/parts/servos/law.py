"""The joint servos inside the step loop. They are continuous in time, so their gains do not depend on the step.

position:  effort = p·(q* − q) + i·∫(q* − q) + d·(v* − v) + effort*
velocity:  effort = p·(v* − v) + i·∫(v* − v) + d·(the filtered rate of v* − v) + effort*

Within a stage each effort is a falling line of its joint's acceleration, and which line depends on its regime. It is
as the law asks, or at the effort limit, or just what keeps the joint from passing its speed limit within the horizon,
or the most braking that it has. A torque-speed curve would limit the speed too, but would weaken a finger at rest.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.parts.delay_line import acting
from onorbit.physics.brakes import BRAKE_INERTIA, is_jolted
from onorbit.physics.derivative import solve
from onorbit.physics.hooks import NOTHING, Component, Hook
from onorbit.physics.scene import SOLVED, STAGE, Scene

PASSIVE, POSITION, VELOCITY, EFFORT = range(4)  # the modes, named by the part of the command that they follow
P, I_GAIN, D, I_CLAMP = range(4)  # the columns of `gains`

# The regimes. SATURATED has the sign of the effort, and the next two that of the speed.
FREE, SATURATED, RIDING, OVERRUN = range(4)

# The columns of `terms`. Each quantity is its value less its slope times the joint's acceleration.
ASKED, ASKED_SLOPE, ERROR, ERROR_SLOPE, RATE, RATE_SLOPE = range(6)
SPEED, FORCE, OTHER_FORCES, TERM_COUNT = range(6, 10)  # FORCE is the effort, whose slope is in the dofs

RIDING_FIRMNESS = 1e7  # times the joint's inertia: the slope that holds it at its speed limit
SPEED_TOLERANCE = 1e-7  # of the speed limit
UNWINDING_TIME = 1e-3  # s: the integral stops over so much of its growth past what can be used, and not at once
BLOCK_TRIES = 3  # of changing all regimes together that may fail to help, before they are changed one by one


class ServoLaw(Component):
    """One row per joint coordinate."""

    _is_judged = False  # but for the integral, whose scale is written at each stage

    mode: Discrete[Ints]
    position: Discrete[Floats]  # this and the next two are the command
    velocity: Discrete[Floats]
    effort: Discrete[Floats]
    delayed_position: Floats = NOTHING
    delayed_velocity: Floats = NOTHING
    delayed_effort: Floats = NOTHING
    on_trajectory: Discrete[Ints]
    gains: Discrete[FloatRows]  # those of the present mode
    last_regimes: Discrete[Ints]  # at the last stage, as a first guess
    integral_effort: Continuous
    integral_effort_derivative: Floats = NOTHING
    integral_effort_lead: Floats = NOTHING
    integral_effort_scale: Floats = NOTHING
    filtered_error: Continuous
    filtered_error_derivative: Floats = NOTHING
    filtered_error_lead: Floats = NOTHING
    dofs: Ints  # this and the next are the motor's, where a gearbox lets that turn apart
    position_indices: Ints
    leaders: Ints  # the row that each mimics in the end, or itself
    gears: Floats
    effort_limits: Floats
    speed_limits: Floats
    filter_time: float
    regimes: Ints  # scratch
    terms: FloatRows

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _drive), Hook(SOLVED, _settle)]


@inlined
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@Callback
def _drive(scene: Scene, servos: ServoLaw) -> None:
    dofs, reach = scene.dofs, scene.reach
    scene.has_slopes = scene.is_at_limit = False
    for row in range(servos.dofs.size):
        mode, dof, gains, terms = servos.mode[row], servos.dofs[row], servos.gains[row], servos.terms[row]
        position, speed = dofs.position[servos.position_indices[row]], dofs.velocity[dof]
        integral, filtered = servos.integral_effort[row], servos.filtered_error[row]
        wanted_speed = acting(servos.velocity, servos.delayed_velocity, row)
        if reach:
            speed += scene.lead[dofs.position.size + dof]
            position += scene.lead[servos.position_indices[row]] + reach * speed
            position -= scene.lead_time * wanted_speed * servos.on_trajectory[row]
            integral, filtered = integral + servos.integral_effort_lead[row], filtered + servos.filtered_error_lead[row]
        error, error_slope, rate, rate_slope = 0.0, 0.0, 0.0, 0.0
        if mode == POSITION:
            error, error_slope = acting(servos.position, servos.delayed_position, row) - position, reach * reach
            rate, rate_slope = wanted_speed - speed, reach
        elif mode == VELOCITY:
            error, error_slope = wanted_speed - speed, reach
            if gains[D]:
                rate = (error - filtered) / (servos.filter_time + reach)
                rate_slope = reach / (servos.filter_time + reach)
        p = gains[P] + (reach * gains[I_GAIN] if abs(integral) < gains[I_CLAMP] else 0.0)
        integral = _clip(integral, -gains[I_CLAMP], gains[I_CLAMP])
        terms[ASKED] = p * error + integral + gains[D] * rate + acting(servos.effort, servos.delayed_effort, row)
        terms[ASKED_SLOPE] = p * error_slope + gains[D] * rate_slope
        terms[ERROR], terms[ERROR_SLOPE], terms[RATE], terms[RATE_SLOPE] = error, error_slope, rate, rate_slope
        terms[SPEED] = speed
        regime = servos.last_regimes[row]
        if mode == PASSIVE or (abs(regime) < RIDING and not terms[ASKED_SLOPE]):
            regime = _by_effort(servos, row, terms[ASKED])
        _enter(scene, servos, row, regime)
        dofs.force[dof] += terms[FORCE]


@inlined
def _by_effort(servos: ServoLaw, row: int, asked: float) -> int:
    return FREE if abs(asked) <= servos.effort_limits[row] else SATURATED if asked > 0 else -SATURATED


@inlined
def _most_braking(servos: ServoLaw, row: int, sign: float) -> float:
    """An effort command may let go at the speed limit, but was never asked to brake."""
    limit = servos.effort_limits[row]
    return _clip(-sign * servos.terms[row, ASKED], 0.0, limit) if servos.mode[row] == EFFORT else limit


@inlined
def _enter(scene: Scene, servos: ServoLaw, row: int, regime: int) -> None:
    dofs, dof, terms, sign = scene.dofs, servos.dofs[row], servos.terms[row], math.copysign(1.0, regime)
    force, slope = terms[ASKED], terms[ASKED_SLOPE]
    if abs(regime) == SATURATED:
        force, slope = sign * servos.effort_limits[row], 0.0
    elif abs(regime) == RIDING:
        slope = RIDING_FIRMNESS * dofs.inertia[dofs.diagonal[dof]]
        force = slope * (sign * servos.speed_limits[row] - terms[SPEED]) / scene.horizon
    elif regime:
        force, slope = -sign * _most_braking(servos, row, sign), 0.0
    servos.regimes[row], terms[FORCE], dofs.slope[dof] = regime, force, slope
    scene.has_slopes |= slope > 0


@inlined
def _right_regime(scene: Scene, servos: ServoLaw, row: int) -> int:
    """Return the next to try, given the acceleration that this one has led to."""
    regime, dof, terms, limit = servos.regimes[row], servos.dofs[row], servos.terms[row], servos.speed_limits[row]
    acceleration, sign = scene.dofs.acceleration[dof], 1 if regime > 0 else -1
    coming, asked = terms[SPEED] + scene.horizon * acceleration, terms[ASKED] - terms[ASKED_SLOPE] * acceleration
    if abs(regime) == OVERRUN:
        return sign * RIDING if sign * coming < (1 - SPEED_TOLERANCE) * limit else regime
    if abs(regime) == RIDING:
        pushing = sign * (terms[FORCE] - scene.dofs.slope[dof] * acceleration)
        if pushing > _clip(sign * asked, -servos.effort_limits[row], servos.effort_limits[row]):
            return _by_effort(servos, row, asked)
        return sign * OVERRUN if pushing < -_most_braking(servos, row, sign) else regime
    by_effort = _by_effort(servos, row, asked)
    if regime == FREE and by_effort != FREE:
        return by_effort
    if abs(coming) > (1 + SPEED_TOLERANCE) * limit and servos.mode[row] != PASSIVE:
        return RIDING if coming > 0 else -RIDING
    return regime if by_effort == regime else FREE  # from one limit straight to the other, it could go on for ever


@Callback
def _settle(scene: Scene, servos: ServoLaw) -> None:
    dofs = scene.dofs
    if _count_wrong(scene, servos):
        _pivot(scene, servos)
    for row in range(servos.dofs.size):
        dof, terms, gains, regime = servos.dofs[row], servos.terms[row], servos.gains[row], servos.regimes[row]
        acceleration, by_velocity = dofs.acceleration[dof], servos.mode[row] == VELOCITY
        dofs.effort[dof] = terms[FORCE] - dofs.slope[dof] * acceleration
        dofs.force[dof] -= dofs.slope[dof] * acceleration
        growth = gains[I_GAIN] * (terms[ERROR] - terms[ERROR_SLOPE] * acceleration)
        if growth:  # the integral stops where more of it could not be used, so it does not wind up
            integral = servos.integral_effort[row] + (servos.integral_effort_lead[row] if scene.reach else 0.0)
            unused = terms[ASKED] - terms[ASKED_SLOPE] * acceleration - dofs.effort[dof] if regime else 0.0
            share = 1.0 - unused / (growth * (UNWINDING_TIME + scene.reach))
            growth *= 0.0 if abs(integral) >= gains[I_CLAMP] and integral * growth >= 0 else _clip(share, 0.0, 1.0)
        servos.integral_effort_derivative[row] = growth
        # Its error counts as the position's that it leads to. A free velocity servo's is that position already.
        stiffness = gains[P] if not by_velocity else gains[I_GAIN] if regime or not growth else math.inf
        servos.integral_effort_scale[row] = stiffness if stiffness else 1.0
        scene.is_at_limit |= regime != FREE and servos.mode[row] != EFFORT
        servos.filtered_error_derivative[row] = terms[RATE] - terms[RATE_SLOPE] * acceleration if by_velocity else 0.0
        damping = dofs.damping[dof] - dofs.joint_damping[dof]
        dofs.servo_damping[dof] = dofs.slope[dof] if regime else damping
        if scene.is_stepping:
            servos.last_regimes[row] = regime
    for row in range(servos.dofs.size):
        dof = servos.dofs[row]
        if dofs.is_braked[dof]:
            holding = (dofs.jolt[1, dof] if is_jolted(scene) else 0.0) - BRAKE_INERTIA * dofs.acceleration[dof]
            dofs.effort[servos.dofs[servos.leaders[row]]] += servos.gears[row] * holding


@inlined
def _count_wrong(scene: Scene, servos: ServoLaw) -> int:
    count = 0
    for row in range(servos.dofs.size):
        count += _right_regime(scene, servos, row) != servos.regimes[row]
    return count


@routine
def _pivot(scene: Scene, servos: ServoLaw) -> None:
    """Find the regimes by block principal pivoting, with Murty's rule where that stalls."""
    dofs, terms, fewest, tries = scene.dofs, servos.terms, servos.dofs.size + 1, BLOCK_TRIES
    for row in range(servos.dofs.size):
        terms[row, OTHER_FORCES] = dofs.force[servos.dofs[row]] - terms[row, FORCE]
    for _ in range(20 + 8 * servos.dofs.size):
        wrong = _count_wrong(scene, servos)
        if not wrong:
            return
        fewest, tries = (wrong, BLOCK_TRIES) if wrong < fewest else (fewest, tries - 1)
        for row in range(servos.dofs.size):
            regime = _right_regime(scene, servos, row)
            if regime != servos.regimes[row]:
                _enter(scene, servos, row, regime)
                dofs.force[servos.dofs[row]] = terms[row, OTHER_FORCES] + terms[row, FORCE]
                if tries < 0:
                    break
        solve(scene)
