"""Turns declared propellers into the coefficients that the loop works with."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment.medium import DENSITIES, STONEFISH_AIR_DENSITY, Medium
from onorbit.model.actuators import (
    BessaRotor,
    FluidThrust,
    LagRotor,
    PiRotor,
    Propeller,
    QuadraticThrust,
    YoergerRotor,
)
from onorbit.parts.kind import DeviceContext
from onorbit.parts.mounts import Mounted, axis_of, bodies_of, table
from onorbit.parts.thrusters import propeller_law as law
from onorbit.parts.thrusters.setpoints import ThrusterCommands

Row = Array

MAX_DECAY = 1.5  # a rotor's fastest rate × the step: Runge-Kutta is stable up to 2.78


def make_propellers(
    propellers: Sequence[Mounted[Propeller]], rows: Sequence[int], commands: ThrusterCommands, context: DeviceContext
) -> law.Propellers:
    medium, parts = context.environment.medium, [propeller.part for propeller in propellers]
    points: list[tuple[float, float]] = []
    blades = [_blade(part, medium, points) for part in parts]
    rotors = [_stable_rotor(part, blade, context) for part, blade in zip(parts, blades, strict=True)]
    return law.Propellers(
        speed=np.zeros(len(parts)),
        integral=np.zeros(len(parts)),
        impulse=np.zeros(len(parts)),
        commands=commands,
        command_rows=np.array(rows, np.int64),
        bodies=bodies_of(propellers),
        mounts=table([(*part.pose.position, *axis_of(part.pose)) for part in parts], 6),
        rotors=table(rotors, law.ROTOR_SIZE),
        blades=table(blades, law.BLADE_SIZE),
        points=table(points, 2),
        up=np.array(medium.up, float),
        surface=medium.surface,
        current=context.current,
        readings=np.zeros((len(parts), 3)),
    )


def top_speed(propeller: Propeller) -> float:
    """Return the steady speed at full input with no load."""
    rotor = _rotor(propeller)
    if not rotor[law.INERTIA]:
        return propeller.max_input
    if isinstance(propeller.rotor, PiRotor):
        return min(propeller.max_input, propeller.max_speed)
    drive, linear = abs(rotor[law.DRIVE]) * propeller.max_input, rotor[law.LINEAR]
    losses = linear + math.sqrt(linear**2 + 4 * rotor[law.QUADRATIC] * drive)
    return min(2 * drive / losses if losses else math.inf, propeller.max_speed)


def _rotor(propeller: Propeller) -> Row:
    row = np.zeros(law.ROTOR_SIZE)
    row[law.INPUT_SCALE] = (-1 if propeller.inverted else 1) * (propeller.max_input if propeller.normalized else 1)
    row[law.MAX_SPEED] = propeller.max_speed
    terms = slice(law.INERTIA, law.QUADRATIC + 1)
    match propeller.rotor:
        case LagRotor(time_constant):
            row[terms] = time_constant, 1, 1, 0
        case YoergerRotor(alpha, beta):
            row[terms] = 1, beta, 0, alpha
        case BessaRotor(jmsp, kv1, kv2, kt, rm):
            row[terms] = jmsp, kt / rm, kv1, kv2
        case PiRotor(inertia, kp, ki, integral_limit):
            row[terms], row[[law.KI, law.INTEGRAL_LIMIT, law.LOADED]] = (inertia, kp, kp, 0), (ki, integral_limit, 1)
    return row


def _stable_rotor(propeller: Propeller, blade: Row, context: DeviceContext) -> Row:
    """Make a rotor that is too quick for the step just heavy enough. Its steady speed stays as it is."""
    rotor, step = _rotor(propeller), context.step
    squares = rotor[law.QUADRATIC] + rotor[law.LOADED] * abs(blade[law.TORQUE])
    damping = rotor[law.LINEAR] + (2 * squares * top_speed(propeller) if squares else 0.0)
    least = max(step * damping / MAX_DECAY, step**2 * rotor[law.KI])
    if 0 < rotor[law.INERTIA] < least:
        rotor[law.INERTIA] = least
        text = f"the rotor of '{propeller.name}' is quicker than a step of {step:g} s, and was slowed to about one"
        context.notes.add("info", text, propeller.where)
    return rotor


def _blade(propeller: Propeller, medium: Medium, points: list[tuple[float, float]]) -> Row:
    """Append a table's points, and return the row."""
    row, model = np.zeros(law.BLADE_SIZE), propeller.thrust
    row[law.HAND], row[law.SIDE] = 1 if propeller.right_handed else -1, 1
    density, made_for = medium.density, propeller.fluid or medium.name
    if made_for == "air" and medium.name == "water":
        row[law.SIDE], density = -1, STONEFISH_AIR_DENSITY
    # Coefficients that have no density in them hold in the fluid that they were measured in.
    if made_for == "any":  # Gazebo's, which pushes in vacuum too
        scale = 1.0
    else:
        scale = float(density > 0) if made_for == medium.name else density / DENSITIES[made_for]
    if isinstance(model, FluidThrust):
        thrust_slope = -model.forward if model.thrust_slope is None else model.thrust_slope
        torque_slope = -model.torque if model.torque_slope is None else model.torque_slope
        advance = propeller.diameter / math.tau  # D·n for each rad/s
        swept = density * propeller.diameter**2 * advance
        row[law.KIND], row[law.THRUST_SLOPE] = law.BY_INFLOW, swept * thrust_slope
        row[law.FORWARD], row[law.REVERSE] = swept * advance * model.forward, swept * advance * model.reverse
        row[law.TORQUE] = swept * propeller.diameter * advance * model.torque
        row[law.TORQUE_SLOPE] = swept * propeller.diameter * torque_slope
    elif isinstance(model, QuadraticThrust):
        row[law.KIND], row[law.LOWER], row[law.UPPER] = law.BY_SQUARE, model.lower, model.upper
        row[law.FORWARD], row[law.REVERSE] = scale * model.forward, scale * model.reverse
    else:
        row[law.KIND], row[law.LOWER], row[law.UPPER] = law.BY_TABLE, len(points), len(points) + len(model.speeds)
        points.extend((speed, scale * thrust) for speed, thrust in zip(model.speeds, model.thrusts, strict=True))
    return row
