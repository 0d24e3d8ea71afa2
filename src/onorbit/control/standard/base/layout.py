"""Lays a model's thrusters and wheels out as the banks that control laws drive."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from onorbit.control.standard.base import thruster_bank, wheel_bank
from onorbit.control.standard.base.allocation import empty_allocation
from onorbit.control.standard.base.bank import REACH_SIZE
from onorbit.control.standard.base.stack import Stack
from onorbit.devices.actuators import propeller_law
from onorbit.devices.actuators.mounts import axis_of
from onorbit.devices.actuators.propeller_tables import top_speed
from onorbit.devices.actuators.thrusters import Thrusters, setpoint_range
from onorbit.devices.actuators.wheels import Wheels
from onorbit.model.actuators import Propeller, Rocket

Array = NDArray[np.float64]

LEVELS = np.linspace(0.0, 1.0, 65)  # of the full setpoint, at which a jet's thrust is tabulated


def lay_out_thrusters(
    thrusters: Thrusters, stack: Stack, span: float, detects_faults: bool
) -> thruster_bank.ThrusterBank | None:
    """`span` is the controller's period in s. Return None if no thruster gives any thrust."""
    found = [(index, *jet) for index in range(len(thrusters.names)) for jet in _jets(thrusters, index, span)]
    found = [(index, jet, curve) for index, jet, curve in found if curve[-1] > 0]
    if not found:
        return None
    indices, jets, curves = (np.array(column) for column in zip(*found, strict=True))
    allocation = empty_allocation(len(found))
    impulses = np.array([getattr(thrusters.declared[index], "specific_impulse", None) for index in indices], float)
    if not np.isnan(impulses).all():
        allocation.costs[: len(found)] = np.nan_to_num(np.nanmin(impulses) / impulses, nan=1.0)
    return thruster_bank.ThrusterBank(
        held=np.zeros(thruster_bank.HELD_SIZE),
        stack=stack,
        survey=thruster_bank.survey_thrusters.address,
        drive=thruster_bank.drive_thrusters.address,
        wrench=np.zeros(6),
        commands=thrusters._rockets.commands,
        rows=thrusters._rows.start + indices,
        bodies=np.array([thrusters._mounted[index].body for index in indices], np.int64),
        jets=jets,
        curves=curves,
        total_thrust=curves[:, -1].sum(),
        least_full_thrust=curves[:, -1].min(),
        detects_faults=detects_faults,
        allocation=allocation,
        stuck=np.zeros(6),
    )


def _jets(thrusters: Thrusters, index: int, span: float) -> Iterator[tuple[list[float], Array]]:
    """Yield a row of `ThrusterBank.jets` and a curve for each sense in which a thruster pushes."""
    part = thrusters.declared[index]
    axis = np.array(axis_of(part.pose))
    if isinstance(part, Rocket):
        least = min(part.min_impulse * (part.pwm_frequency or 1 / span), part.max_thrust)
        yield [*part.pose.position, *axis, 0.0, 1.0, least], part.max_thrust * LEVELS
        return
    law, row, top = thrusters._propellers, thrusters._law_rows[index], top_speed(part)
    blade = law.blades[row]
    tops = np.full(LEVELS.size, top) if law.rotors[row, propeller_law.INERTIA] else top * LEVELS
    for full in setpoint_range(part):
        thrusts = np.array(
            [propeller_law.bollard_thrust(law, row, *each) for each in zip(full * LEVELS, tops, strict=True)]
        )
        sense = math.copysign(1.0, thrusts[-1])
        grip = blade[propeller_law.FORWARD if sense > 0 else propeller_law.REVERSE]
        twist = -blade[propeller_law.HAND] * blade[propeller_law.TORQUE] / grip if grip else 0.0
        curve = np.maximum.accumulate(np.append(0.0, sense * thrusts[1:]))
        yield [*part.pose.position, *(sense * axis), twist, full, 0.0], curve


def slowest_valve_cycle(thrusters: Thrusters) -> float:
    """In s, or 0 if no rocket is on-off."""
    rockets = (part for part in thrusters.declared if isinstance(part, Rocket))
    return max((1 / part.pwm_frequency for part in rockets if part.pwm_frequency), default=0.0)


def thrust_lag(thrusters: Thrusters) -> float:
    """Return the longest time constant of any thrust, in s."""

    def lag(part: Propeller | Rocket, row: int) -> float:
        if isinstance(part, Rocket):
            return part.rise_time / math.log(10)
        rotor = thrusters._propellers.rotors[row]
        losses = rotor[propeller_law.LINEAR] + rotor[propeller_law.QUADRATIC] * top_speed(part) / 2
        return float(rotor[propeller_law.INERTIA] / losses) if losses > 0 else 0.0

    return max(map(lag, thrusters.declared, thrusters._law_rows))


def lay_out_wheels(wheels: Wheels, stack: Stack) -> wheel_bank.WheelBank:
    count = len(wheels.names)
    return wheel_bank.WheelBank(
        held=np.zeros(REACH_SIZE),
        stack=stack,
        survey=wheel_bank.survey_wheels.address,
        drive=wheel_bank.drive_wheels.address,
        wrench=np.zeros(6),
        law=wheels._law,
        first=wheels._rows.start,
        axes=np.zeros((count, 3)),
        strengths=np.zeros(count),
        torques=np.zeros(count),
        gram=np.zeros(9),
    )
