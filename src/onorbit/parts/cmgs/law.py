"""Single-gimbal CMGs as a gyrostat, so that neither rotor nor gimbal needs a joint.

A rotor has the momentum h along s, which the gimbal turns about g towards t = g × s. A gimbal of inertia J adds
p = J·(δ̇ + g·ω) along g, and ṗ is its motor's torque plus h·t·ω. With H = h·s + p·g the link feels −Ḣ − ω × H.
A compiled controller writes `command` from an earlier TICK hook.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.parts.delay_line import acting
from onorbit.parts.gyrostat import spin_in_link
from onorbit.parts.mounts import Carriers
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.integrator import MAX_TURN
from onorbit.physics.long_steps import MAX_RATE
from onorbit.physics.scene import AFTER_STEP, PLAN, STAGE, TICK, Scene, angular_velocity, expect_event

WORKING, STUCK, RUNAWAY, DEAD = range(4)

LONGEST_LAGS = 2.0  # of a rate loop's time constant, in one step: both methods are stable well beyond that


class CmgLaw(Load):
    """A gimbal with no time constant is ideal: it turns at `demand`."""

    _saved_as = "cmgs"

    angle: Continuous
    angle_derivative: Floats = NOTHING
    inertial_rate: Continuous  # p / J, or just the rate of a massless gimbal that lags
    inertial_rate_derivative: Floats = NOTHING
    rotor_momentum: Continuous
    rotor_momentum_derivative: Floats = NOTHING
    command: Discrete[Floats]
    delayed_command: Floats = NOTHING
    demand: Discrete[Floats]  # the rate that holds through the step
    fault: Discrete[Ints]
    fault_rate: Discrete[Floats]
    planned_faults: FloatRows  # (tick, row, fault, rate)
    carriers: Carriers
    nutations: Floats  # per carrier: its highest rate of nutation for a unit of stored momentum
    has_wheels: Ints  # per carrier: if so, the wheels' hooks have just written the momentum that it stores
    bodies: Ints
    gimbal_axes: FloatRows  # in the link's frame, as are the next
    spin_axes: FloatRows  # at an angle of 0
    full_momenta: Floats
    inertias: Floats
    time_constants: Floats
    spin_down_times: Floats
    limits: FloatRows  # the lowest and the highest angle
    max_rates: Floats
    max_accelerations: Floats
    max_torques: Floats
    brakings: Floats  # the greatest acceleration that the limits on acceleration and on torque both allow
    motor_torques: Floats  # at this stage

    def hooks(self) -> Sequence[Hook]:
        storing = Hook(AFTER_STEP, _react, is_early=True)  # for the check of the whole momentum
        return [Hook(TICK, _choose_rates), Hook(STAGE, _react), storing, Hook(PLAN, _expect_changes)]


@inlined
def axes_of(cmgs: CmgLaw, row: int) -> tuple[Vec, Vec, Vec]:
    """Return g, s and t, in the link's frame."""
    gimbal, first = load(cmgs.gimbal_axes[row], 0), load(cmgs.spin_axes[row], 0)
    spin = math.cos(cmgs.angle[row]) * first + math.sin(cmgs.angle[row]) * cross(gimbal, first)
    return gimbal, spin, cross(gimbal, spin)


@inlined
def gimbal_rate(cmgs: CmgLaw, row: int, link_spin: Vec) -> float:
    """Against its link."""
    if not cmgs.time_constants[row]:
        return cmgs.demand[row]
    return cmgs.inertial_rate[row] - (dot(load(cmgs.gimbal_axes[row], 0), link_spin) if cmgs.inertias[row] else 0.0)


@inlined
def rotor_torque(cmgs: CmgLaw, row: int) -> float:
    aim = 0.0 if cmgs.fault[row] == DEAD else cmgs.full_momenta[row]
    return (aim - cmgs.rotor_momentum[row]) / cmgs.spin_down_times[row]


@inlined
def room(cmgs: CmgLaw, row: int, sense: float) -> float:
    """Return the angle to the stop in that sense."""
    return max(cmgs.limits[row, 1] - cmgs.angle[row] if sense > 0.0 else cmgs.angle[row] - cmgs.limits[row, 0], 0.0)


@routine
def stoppable(cmgs: CmgLaw, row: int, rate: float, seconds: float) -> float:
    """Limit a rate that will hold for `seconds`, so that half its braking can still halt the gimbal at its stop."""
    gap, lag = room(cmgs, row, rate), 2.0 * cmgs.time_constants[row]
    if gap == math.inf:
        return rate
    return math.copysign(
        min(abs(rate), gap / max(lag + math.sqrt(lag * lag + gap / cmgs.brakings[row]), seconds)), rate
    )


@Callback
def _choose_rates(scene: Scene, cmgs: CmgLaw) -> None:
    for planned in range(len(cmgs.planned_faults)):
        tick, which, fault, rate = cmgs.planned_faults[planned]
        if tick == scene.tick:
            cmgs.fault[int(which)], cmgs.fault_rate[int(which)] = int(fault), rate
    for row in range(cmgs.bodies.size):
        rate = acting(cmgs.command, cmgs.delayed_command, row) if cmgs.fault[row] == WORKING else cmgs.fault_rate[row]
        cmgs.demand[row] = rate if cmgs.time_constants[row] else stoppable(cmgs, row, rate, scene.step)
        scene.longest_substep = min(scene.longest_substep, _longest_step(cmgs, row))
    for carrier in range(cmgs.nutations.size):
        # The tolerance alone would let a small nutation be damped.
        scene.longest_substep = min(scene.longest_substep, MAX_TURN / _nutation(cmgs, carrier))


@Callback
def _expect_changes(scene: Scene, cmgs: CmgLaw) -> None:
    for planned in range(len(cmgs.planned_faults)):
        if cmgs.planned_faults[planned, 0] > scene.tick:
            expect_event(scene, cmgs.planned_faults[planned, 0] * scene.step)
    for row in range(cmgs.bodies.size):
        expect_event(scene, scene.time + _longest_step(cmgs, row))
        if cmgs.demand[row] and not cmgs.time_constants[row]:
            expect_event(scene, scene.time + room(cmgs, row, cmgs.demand[row]) / abs(cmgs.demand[row]))
    for carrier in range(cmgs.nutations.size):
        expect_event(scene, scene.time + MAX_RATE / _nutation(cmgs, carrier))


@inlined
def _longest_step(cmgs: CmgLaw, row: int) -> float:
    return LONGEST_LAGS * cmgs.time_constants[row] if cmgs.time_constants[row] else math.inf


@routine
def _nutation(cmgs: CmgLaw, carrier: int) -> float:
    carriers, stored = cmgs.carriers, Vec(0, 0, 0)
    for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
        row = carriers.members[member]
        stored += cmgs.rotor_momentum[row] * axes_of(cmgs, row)[1]
    return norm(stored) * cmgs.nutations[carrier]


@routine
def _drive(cmgs: CmgLaw, row: int, rate: float, gyroscopic: float) -> float:
    """Note the motor's torque, and return the derivative of `inertial_rate`. A locked gimbal bears any load."""
    lag, inertia, acceleration = cmgs.time_constants[row], cmgs.inertias[row], 0.0
    if lag:
        acceleration = (stoppable(cmgs, row, cmgs.demand[row], 0.0) - rate) / lag
    if cmgs.fault[row] == STUCK or cmgs.fault[row] == DEAD:
        cmgs.motor_torques[row] = 0.0
        return acceleration
    acceleration = min(max(acceleration, -cmgs.max_accelerations[row]), cmgs.max_accelerations[row])
    torque = inertia * acceleration - gyroscopic
    cmgs.motor_torques[row] = min(max(torque, -cmgs.max_torques[row]), cmgs.max_torques[row])
    if cmgs.motor_torques[row] != torque:
        acceleration = (cmgs.motor_torques[row] + gyroscopic) / inertia
    if not lag:
        return 0.0
    # The stops are critically damped buffers, which also catch a gimbal that its motor cannot hold.
    acceleration = min(acceleration, ((cmgs.limits[row, 1] - cmgs.angle[row]) / (4.0 * lag) - rate) / lag)
    return max(acceleration, ((cmgs.limits[row, 0] - cmgs.angle[row]) / (4.0 * lag) - rate) / lag)


@routine
def momentum_of(cmgs: CmgLaw, row: int, link_spin: Vec) -> tuple[Vec, Vec]:
    """Write one CMG's derivatives. Return its H, and the rate of that as its link sees it, in the link's frame."""
    (gimbal, spin, transverse), rotor, inertia = axes_of(cmgs, row), cmgs.rotor_momentum[row], cmgs.inertias[row]
    rate, spinning_up = gimbal_rate(cmgs, row, link_spin), rotor_torque(cmgs, row)
    acceleration = _drive(cmgs, row, rate, rotor * dot(transverse, link_spin))
    cmgs.angle_derivative[row], cmgs.inertial_rate_derivative[row] = rate, acceleration
    cmgs.rotor_momentum_derivative[row] = spinning_up
    stored = rotor * spin + (inertia * cmgs.inertial_rate[row]) * gimbal
    return stored, (rotor * rate) * transverse + spinning_up * spin + (inertia * acceleration) * gimbal


@Callback
def _react(scene: Scene, cmgs: CmgLaw) -> None:
    bodies, carriers = scene.bodies, cmgs.carriers
    for carrier in range(carriers.bodies.size):
        body, stored, driving = carriers.bodies[carrier], Vec(0, 0, 0), Vec(0, 0, 0)
        link_spin = spin_in_link(bodies, body)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            own, change = momentum_of(cmgs, carriers.members[member], link_spin)
            stored, driving = stored + own, driving + change
        stored, driving = times(bodies.rotation[body], stored), times(bodies.rotation[body], driving)
        torque = cross(stored, angular_velocity(bodies, body)) - driving
        store(cmgs.wrenches[body], 3, torque)
        if cmgs.has_wheels[carrier]:
            stored += load(bodies.stored_momentum[body], 0)
            torque += load(bodies.stored_torque[body], 0)
        store(bodies.stored_momentum[body], 0, stored)
        store(bodies.stored_torque[body], 0, torque)
