"""Maps the servos that a Stonefish file declares onto ours.

Stonefish's is a constraint: within `max_torque`, it closes an error with the time constant
step × velocity_gain / position_gain, whatever the load. Ours is as stiff as the default for that torque, and no
quicker than that time constant. Under gravity it gets a slow integral, so that it does not sag either.
"""

from dataclasses import replace

from onorbit.base.errors import InputError, list_choices
from onorbit.base.names import names_matching
from onorbit.model.actuators import Servo
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.gains import default_position_gains, default_velocity_gains, locked_inertia
from onorbit.physics.placement import Placement

STONEFISH_STEP = 0.002  # s: usual; it is set where Stonefish is launched, and no scenario file has it
OVERSHOOT = 0.02  # of a step in position: what the integral may cost


def servo_rows(placement: Placement, context: DeviceContext) -> dict[int, Servo]:
    """Return the declared servos by the row of their coordinate."""
    rows: dict[int, Servo] = {}
    for servo in placement.description.actuators.servos:
        joint = context.mechanism.joints.get(placement.scoped(servo.joint))
        if joint is None:
            known = [each.name for each in placement.description.joints if each.kind != "fixed"]
            if placement.description.static or servo.joint in (each.name for each in placement.description.joints):
                context.notes.add("ignored", f"the servo '{servo.name}': its joint cannot move", servo.where)
                continue
            cause = f"the servo '{servo.name}' has no joint '{servo.joint}'"
            raise InputError(cause, servo.where, list_choices(servo.joint, known))
        if obstacle := context.servos.why_not_drivable(joint.coordinates[0]):
            raise InputError(obstacle, servo.where)
        if rows.setdefault(joint.coordinates[0], servo) is not servo:
            raise InputError(f"joint '{servo.joint}' has two servos", servo.where, "Remove one.")
    return rows


def tune(row: int, servo: Servo, context: DeviceContext) -> None:
    servos, coordinate = context.servos, context.mechanism.coordinates[row]
    servos.law.effort_limits[row] = effort = min(coordinate.axis.effort_limit, servo.max_torque)
    servos.law.speed_limits[row] = min(coordinate.axis.speed_limit, servo.max_velocity)
    coordinate = replace(coordinate, axis=replace(coordinate.axis, effort_limit=effort))
    inertia = locked_inertia(context.mechanism.model, context.engine.data, coordinate.dof)
    gains = default_position_gains(coordinate, inertia)
    lag = STONEFISH_STEP * servo.velocity_gain / servo.position_gain if servo.position_gain else 0.0
    d = max(gains.d, lag * gains.p)
    i = OVERSHOOT * gains.p**2 / d if any(context.environment.medium.gravity) else 0.0
    servos.choose_gains(row, "position", replace(gains, i=i, d=d))
    servos.choose_gains(row, "velocity", default_velocity_gains(coordinate, inertia))


def first_target(row: int, servo: Servo, placement: Placement, context: DeviceContext) -> float:
    """A start that the scenario gives wins over the file's."""
    coordinate = context.mechanism.coordinates[row]
    is_given = any(names_matching(pattern, [servo.joint], placement.name) for pattern in placement.joint_positions)
    if servo.initial_position is None or is_given:
        return float(context.engine.data.qpos[coordinate.position_index])
    return context.servos.nearest_position(row, servo.initial_position)
