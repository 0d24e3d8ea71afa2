"""Gearboxes and their losses inside the step loop. Everything is at the output.

A flexible gearbox gives its link k × (the twist beyond half the backlash) + c × (the twist's rate), as in Spong's
model. Friction, the losses and a brake that can slip share the motor's one row of friction in the solver.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Bytes, Continuous, FloatRows, Floats, IntRows
from onorbit.base.kernel import Callback, inlined
from onorbit.parts.servos.law import FORCE, ServoLaw
from onorbit.physics import constraint_rows as solver
from onorbit.physics.constraint_rows import ConstraintRows
from onorbit.physics.hooks import NOTHING, Component, Hook
from onorbit.physics.scene import CONSTRAINED, LOCATED, SETTLED, STAGE, Scene, couple
from onorbit.physics.step_error import amplitude_of, easing_for

SERVO, LINK, LINK_AT, MOTOR, MOTOR_AT = range(5)  # the columns of `places`
TORQUE, TWIST, BRAKING, LOSS, _LAST_BOUND, _LAST_MISS, RESULT_COUNT = range(7)  # those of `results`
LEAST_TWIST = 1e-6  # rad or m: a smaller vibration need not be followed
LOSS_TOLERANCE = 1e-8  # of the friction


class DriveLaw(Component):
    """One row per drive."""

    _saved_as = "drives"

    # A copy of the twist's rate, so that its error is judged against its own amplitude and not the joint's speed.
    ringing: Continuous
    ringing_derivative: Floats = NOTHING
    ringing_scale: Floats = NOTHING
    places: IntRows
    inertia: Floats
    stiffness: Floats  # 0 if it is rigid
    damping: Floats
    half_backlash: Floats
    efficiency: Floats
    viscous_friction: Floats
    joint_friction: Floats  # the share of the motor's row that is the joint's own, and so beyond the gearbox
    brake_torque: Floats
    servos: ServoLaw
    is_braked: Bytes  # by servo row
    friction: Floats  # per dof: MuJoCo's, which has the brakes but not the losses
    rows: ConstraintRows
    results: FloatRows  # at this stage

    def hooks(self) -> Sequence[Hook]:
        losses = [Hook(CONSTRAINED, _settle_losses)] if (self.efficiency < 1).any() else []
        return [Hook(LOCATED, _declare_gearboxes), Hook(STAGE, _transmit), *losses, Hook(SETTLED, _report)]


@Callback
def _declare_gearboxes(scene: Scene, drives: DriveLaw) -> None:
    for row in range(len(drives.places)):
        for side in (LINK, MOTOR):
            couple(scene.dofs, drives.places[row, side], drives.damping[row], drives.stiffness[row])


@Callback
def _transmit(scene: Scene, drives: DriveLaw) -> None:
    dofs = scene.dofs
    for row in range(len(drives.places)):
        (_, link, link_at, motor, motor_at), results = drives.places[row], drives.results[row]
        twist = results[TWIST] = dofs.position[motor_at] - dofs.position[link_at]
        wound = math.copysign(max(abs(twist) - drives.half_backlash[row], 0.0), twist)
        torque = drives.stiffness[row] * wound + drives.damping[row] * (dofs.velocity[motor] - dofs.velocity[link])
        results[TORQUE] = torque
        dofs.force[link] += torque
        dofs.force[motor] -= torque
        if drives.efficiency[row] < 1:  # a first guess, which is right for a flexible drive that turns
            guess = torque if drives.stiffness[row] else drives.servos.terms[drives.places[row, SERVO], FORCE]
            bound = _friction_bound(drives, row, guess, -dofs.velocity[motor])
            solver.set_friction(drives.rows, solver.first_row_of(drives.rows, motor, solver.FRICTIONS), bound)


@inlined
def _friction_bound(drives: DriveLaw, row: int, torque: float, friction: float) -> float:
    """Whichever side drives, the other gets `efficiency` times its torque."""
    efficiency, motor_drives = drives.efficiency[row], torque * friction < 0
    loss = abs(torque) * (1 - efficiency) / (efficiency if motor_drives else 1.0)
    return drives.friction[drives.places[row, MOTOR]] + loss


@inlined
def _rigid_torque(scene: Scene, drives: DriveLaw, row: int, effort: float, friction: float) -> float:
    dofs, motor = scene.dofs, drives.places[row, MOTOR]
    inertial = drives.inertia[row] * dofs.acceleration[motor]
    return effort + friction - inertial - drives.viscous_friction[row] * dofs.velocity[motor]


@Callback
def _settle_losses(scene: Scene, drives: DriveLaw) -> None:
    """A rigid gearbox's torque depends on its own loss, which the secant method finds."""
    dofs, rows = scene.dofs, drives.rows
    for row in range(len(drives.places)):
        efficiency, motor, results = drives.efficiency[row], drives.places[row, MOTOR], drives.results[row]
        if efficiency == 1:
            continue
        at = solver.first_row_of(rows, motor, solver.FRICTIONS)
        friction, bound = solver.column(rows, solver.FORCE)[at], solver.column(rows, solver.FRICTION)[at]
        torque, slope = results[TORQUE], -1.0
        if not drives.stiffness[row]:
            effort = (
                drives.servos.terms[drives.places[row, SERVO], FORCE] - dofs.slope[motor] * dofs.acceleration[motor]
            )
            torque = _rigid_torque(scene, drives, row, effort, friction * (1 - drives.joint_friction[row] / bound))
        miss = _friction_bound(drives, row, torque, friction) - bound
        sticks = abs(friction) < min(bound, bound + miss)
        if scene.solver_runs > 1 and bound != results[_LAST_BOUND] and not drives.stiffness[row]:
            slope = (miss - results[_LAST_MISS]) / (bound - results[_LAST_BOUND])
        results[_LAST_BOUND], results[_LAST_MISS] = bound, miss
        if abs(miss) > LOSS_TOLERANCE * bound and not sticks:
            step = -miss / min(max(slope, -1 / efficiency), -efficiency)
            solver.set_friction(rows, at, max(bound + step, drives.friction[motor]))
            scene.is_unsettled = True


@Callback
def _report(scene: Scene, drives: DriveLaw) -> None:
    """Where they do not slip, the brake, the losses and friction share the load in proportion."""
    dofs, rows = scene.dofs, drives.rows
    for row in range(len(drives.places)):
        (servo, link, _, motor, _), results = drives.places[row], drives.results[row]
        at, share, bound = solver.first_row_of(rows, motor, solver.FRICTIONS), 0.0, 0.0
        if at >= 0:
            bound = solver.column(rows, solver.FRICTION)[at]
            share = solver.column(rows, solver.FORCE)[at] / bound
        slips = drives.is_braked[servo] and not dofs.is_braked[motor]
        brake = drives.brake_torque[row] if slips else 0.0
        dofs.effort[link] = dofs.effort[motor] + share * brake
        rubbing = share * (bound - brake - drives.joint_friction[row])
        results[BRAKING] = dofs.effort[link] if drives.is_braked[servo] else 0.0
        results[LOSS] = rubbing - drives.viscous_friction[row] * dofs.velocity[motor]
        if drives.stiffness[row]:
            mobility = dofs.mobility[link] + dofs.mobility[motor]
            frequency = math.sqrt(drives.stiffness[row] * mobility)
            change = dofs.acceleration[motor] - dofs.acceleration[link]
            amplitude = amplitude_of(dofs.velocity[motor] - dofs.velocity[link], change, frequency, LEAST_TWIST)
            drives.ringing_derivative[row] = change
            drives.ringing_scale[row] = easing_for(0.5 * drives.damping[row] * mobility / frequency) * amplitude
        else:
            results[TORQUE] = _rigid_torque(scene, drives, row, dofs.effort[link], rubbing)
