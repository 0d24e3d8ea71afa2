"""Propellers inside the step loop. One equation covers every rotor, where u is its input and Q the fluid's torque:

inertia · ω̇ = drive · u − linear · ω − quadratic · ω|ω| + ki · ∫(u − ω) − loaded · |Q| · sign ω
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Continuous, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, kernel
from onorbit.base.vec import accumulate, cross, dot, load, times
from onorbit.parts.thrusters.setpoints import ThrusterCommands, acting_setpoint
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.scene import STAGE, Scene, point_velocity

# A row of `rotors`. One with no inertia follows its input at once.
INPUT_SCALE, INERTIA, DRIVE, LINEAR, QUADRATIC, KI, INTEGRAL_LIMIT, LOADED, MAX_SPEED = range(9)
ROTOR_SIZE = 9

# A row of `blades`. The fluid's density is in the coefficients, and SIDE is 1 below its surface or −1 above.
KIND, HAND, SIDE, FORWARD, REVERSE, LOWER, UPPER, THRUST_SLOPE, TORQUE, TORQUE_SLOPE = range(10)
BLADE_SIZE = 10
BY_SQUARE, BY_TABLE, BY_INFLOW = range(3)  # a table's points are the rows of `points` from LOWER to UPPER


class Propellers(Load):
    _saved_as = "propellers"

    speed: Continuous
    speed_derivative: Floats = NOTHING
    integral: Continuous
    integral_derivative: Floats = NOTHING
    impulse: Continuous
    impulse_derivative: Floats = NOTHING
    commands: ThrusterCommands
    command_rows: Ints
    bodies: Ints
    mounts: FloatRows  # position, then axis, in the link's frame
    rotors: FloatRows
    blades: FloatRows
    points: FloatRows  # (speed, thrust)
    up: Floats
    surface: float
    current: Floats
    readings: FloatRows  # scratch: speed, thrust and torque

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _turn)]


@Callback
def _turn(scene: Scene, propellers: Propellers) -> None:
    bodies = scene.bodies
    for body in propellers.bodies:
        clear(propellers.wrenches[body])
    for row in range(propellers.bodies.size):
        body, rotor, blade = propellers.bodies[row], propellers.rotors[row], propellers.blades[row]
        demand = rotor[INPUT_SCALE] * acting_setpoint(propellers.commands, propellers.command_rows[row])
        speed = _within(propellers.speed[row], rotor[MAX_SPEED]) if rotor[INERTIA] else demand
        place = load(bodies.position[body], 0) + times(bodies.rotation[body], load(propellers.mounts[row], 0))
        axis = times(bodies.rotation[body], load(propellers.mounts[row], 3))
        thrust, torque = 0.0, 0.0
        if blade[SIDE] * (propellers.surface - dot(place, load(propellers.up, 0))) > 0.0:
            inflow = dot(axis, point_velocity(bodies, body, place) - load(propellers.current, 0))
            thrust, torque = _fluid_load(blade, propellers.points, speed, inflow)
        accumulate(propellers.wrenches[body], 0, thrust * axis)
        arm = place - load(bodies.center[body], 0)
        accumulate(propellers.wrenches[body], 3, torque * axis + thrust * cross(arm, axis))
        reading = propellers.readings[row]
        reading[0], reading[1], reading[2] = speed, thrust, torque

        propellers.impulse_derivative[row] = thrust
        if rotor[INERTIA]:
            integral, most = propellers.integral[row], rotor[INTEGRAL_LIMIT]
            gain = _net_torque(rotor, demand, speed, _within(integral, most), torque) / rotor[INERTIA]
            propellers.speed_derivative[row] = _unless_pinned(gain, propellers.speed[row], rotor[MAX_SPEED])
            propellers.integral_derivative[row] = _unless_pinned(demand - speed, integral, most)


@inlined
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inlined
def _unless_pinned(rate: float, value: float, limit: float) -> float:
    return 0.0 if abs(value) >= limit and (rate * value > 0.0 or limit == 0.0) else rate


@inlined
def _net_torque(rotor: Floats, demand: float, speed: float, integral: float, fluid_torque: float) -> float:
    losses = (rotor[LINEAR] + rotor[QUADRATIC] * abs(speed)) * speed
    return rotor[DRIVE] * demand + rotor[KI] * integral - losses - rotor[LOADED] * math.copysign(fluid_torque, speed)


@inlined
def _fluid_load(blade: Floats, points: FloatRows, speed: float, inflow: float) -> tuple[float, float]:
    """Return the thrust along the axis and the torque about it."""
    hand = blade[HAND]
    if blade[KIND] == BY_INFLOW:
        ahead = hand * speed
        thrust = blade[FORWARD if ahead > 0.0 else REVERSE] * ahead + blade[THRUST_SLOPE] * inflow
        return abs(speed) * thrust, -hand * abs(speed) * (blade[TORQUE] * ahead + blade[TORQUE_SLOPE] * inflow)
    if blade[KIND] == BY_SQUARE:
        square = speed * abs(speed)
        above, below = max(square - blade[UPPER], 0.0), min(square - blade[LOWER], 0.0)
        return hand * (blade[FORWARD] * above + blade[REVERSE] * below), 0.0
    thrust = points[int(blade[LOWER]), 1]
    for point in range(int(blade[LOWER]), int(blade[UPPER]) - 1):
        if speed > points[point, 0]:
            share = min((speed - points[point, 0]) / (points[point + 1, 0] - points[point, 0]), 1.0)
            thrust = (1.0 - share) * points[point, 1] + share * points[point + 1, 1]
    return hand * thrust, 0.0


@kernel
def bollard_thrust(propellers: Propellers, row: int, setpoint: float, top_speed: float) -> float:
    """Return the steady thrust in still fluid. The rotor is known to settle no faster than `top_speed`."""
    rotor, blade = propellers.rotors[row], propellers.blades[row]
    demand = rotor[INPUT_SCALE] * setpoint
    if not rotor[INERTIA]:
        return _fluid_load(blade, propellers.points, demand, 0.0)[0]
    # An integral stops growing once the rotor is at its demand.
    slow, fast = 0.0, math.copysign(min(top_speed, abs(demand)) if rotor[KI] else top_speed, demand)
    integral = math.copysign(rotor[INTEGRAL_LIMIT], demand)
    for _ in range(60):
        speed = 0.5 * (slow + fast)
        net = _net_torque(rotor, demand, speed, integral, _fluid_load(blade, propellers.points, speed, 0.0)[1])
        slow, fast = (speed, fast) if net * demand > 0.0 else (slow, speed)
    return _fluid_load(blade, propellers.points, fast, 0.0)[0]
