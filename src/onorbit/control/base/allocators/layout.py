"""Lays a model's thrusters and wheels out as the allocators that control laws drive."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.block import Floats
from onorbit.control.base.allocators import thrusters, wheels
from onorbit.control.base.allocators.allocation import empty_allocation
from onorbit.control.base.allocators.allocator import TORQUE, idle_fields
from onorbit.control.base.allocators.thruster_survey import survey_thrusters
from onorbit.control.base.stack import Stack
from onorbit.model.actuators import Rocket
from onorbit.parts.mounts import axis_of
from onorbit.parts.thrusters.rig import Thruster
from onorbit.parts.thrusters.setpoints import ThrusterCommands
from onorbit.parts.wheels.wheels import WheelRig

LEVELS = np.linspace(0.0, 1.0, 65)  # of the full setpoint, at which a jet's thrust is tabulated


def lay_out_thrusters(
    members: Sequence[Thruster],
    commands: ThrusterCommands,
    stack: Stack,
    *,
    period: float,
    detects_faults: bool,
    minded: Floats,
) -> thrusters.ThrusterAllocator | None:
    """`period` is the controller's, in s. Return None if no thruster gives any thrust."""
    found = [(member, jet, curve) for member in members for jet, curve in _jets(member, period) if curve[-1] > 0]
    if not found:
        return None
    owners, count = [member for member, _, _ in found], len(found)
    curves = np.array([curve for _, _, curve in found])
    allocation = empty_allocation(count + 6)
    allocation.columns[count : count + 6, TORQUE:] = [*np.eye(3), *-np.eye(3)]
    allocation.costs[count : count + 6] = thrusters.SLACK_COST
    impulses = np.array([getattr(owner.part, "specific_impulse", None) for owner in owners], float)
    if not np.isnan(impulses).all():
        allocation.costs[:count] = np.nan_to_num(np.nanmin(impulses) / impulses, nan=1.0)
    return thrusters.ThrusterAllocator(
        **idle_fields(stack),
        survey=survey_thrusters.address,
        drive=thrusters.drive_thrusters.address,
        owed=np.zeros(6),
        commands=commands,
        rows=np.array([owner.command_row for owner in owners], np.int64),
        bodies=np.array([owner.body for owner in owners], np.int64),
        jets=np.array([jet for _, jet, _ in found]),
        curves=curves,
        total_thrust=curves[:, -1].sum(),
        least_full_thrust=curves[:, -1].min(),
        detects_faults=detects_faults,
        minded=minded,
        allocation=allocation,
        stuck=np.zeros(6),
    )


def _jets(thruster: Thruster, period: float) -> Iterator[tuple[list[float], Floats]]:
    """Yield a row of `ThrusterAllocator.jets` and a curve for each sense in which a thruster pushes."""
    part, least = thruster.part, 0.0
    if isinstance(part, Rocket):
        least = min(part.min_impulse * (part.pwm_frequency or 1 / period), part.max_thrust)
    for full in filter(None, thruster.setpoint_range):
        thrusts = np.array([thruster.steady_thrust(setpoint) for setpoint in full * LEVELS[1:]])
        sense = math.copysign(1.0, thrusts[-1])
        direction = sense * np.array(axis_of(part.pose))
        curve = np.maximum.accumulate(np.append(0.0, sense * thrusts))
        yield [*part.pose.position, *direction, thruster.torque_per_newton(sense), full, least], curve


def lay_out_wheels(rig: WheelRig, stack: Stack) -> wheels.WheelAllocator:
    count = len(rig.parts)
    return wheels.WheelAllocator(
        **idle_fields(stack),
        survey=wheels.survey_wheels.address,
        drive=wheels.drive_wheels.address,
        law=rig.law,
        first=rig.rows.start,
        axes=np.zeros((count, 3)),
        strengths=np.zeros(count),
        torques=np.zeros(count),
        gram=np.zeros(9),
    )
