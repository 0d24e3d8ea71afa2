"""Shares a torque among reaction wheels inside the step loop, by least squares in units of each wheel's limit."""

import math

import numpy as np

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, clear, copy, routine
from onorbit.base.vec import Vec, dot, load, norm, store, times
from onorbit.control.base.allocators.allocator import SHORT, TORQUE, Allocator, idle_fields
from onorbit.control.base.stack import Stack, in_base
from onorbit.control.motion import unit
from onorbit.control.symmetric import add_outer_product, solve_with_ridge
from onorbit.parts.gyrostat import spin_in_link
from onorbit.parts.wheels.law import BY_TORQUE, WheelLaw, wheel_speed
from onorbit.parts.wheels.wheels import WheelRig
from onorbit.physics.scene import Scene

FULL = 0.999  # of a wheel's top speed
WEAK = 0.01  # of a torque: wheels that give less of it cannot act on that axis


class WheelAllocator(Allocator):
    """A survey leaves the momentum that the wheels store in `wrench`, as its torque."""

    law: WheelLaw
    first: int  # of the law's rows
    # Scratch, from here on.
    axes: FloatRows
    strengths: Floats  # the torque limits, or 0 for a wheel that is left out
    torques: Floats  # on the wheels
    gram: Floats

    def let_go(self) -> None:
        rows = slice(self.first, self.first + self.torques.size)
        self.law.mode[rows], self.law.command[rows] = BY_TORQUE, 0.0


def lay_out_wheels(rig: WheelRig, stack: Stack) -> WheelAllocator:
    count = len(rig.parts)
    return WheelAllocator(
        **idle_fields(stack),
        survey=survey_wheels.address,
        drive=drive_wheels.address,
        law=rig.law,
        first=rig.rows.start,
        axes=np.zeros((count, 3)),
        strengths=np.zeros(count),
        torques=np.zeros(count),
        gram=np.zeros(9),
    )


@Callback
def survey_wheels(scene: Scene, allocator: WheelAllocator) -> None:
    law, stored = allocator.law, Vec(0, 0, 0)
    for wheel in range(allocator.torques.size):
        row = allocator.first + wheel
        axis = in_base(scene, allocator.stack, times(scene.bodies.rotation[law.bodies[row]], load(law.axes[row], 0)))
        store(allocator.axes[wheel], 0, axis)
        allocator.strengths[wheel], stored = law.max_torques[row], stored + law.momentum[row] * axis
    store(allocator.wrench, TORQUE, stored)
    for index in range(3):
        given, effort = _share(allocator, unit(index))
        along = dot(given, unit(index))
        allocator.reach_along[TORQUE + index] = allocator.reach_against[TORQUE + index] = (
            along / effort if along > WEAK else 0.0
        )


@routine
def _share(allocator: WheelAllocator, torque: Vec) -> tuple[Vec, float]:
    """Fill the wheels' torques. Return what they give the base, and the greatest as a part of its limit."""
    gram, size = allocator.gram, 0.0
    clear(gram)
    for wheel in range(allocator.torques.size):
        column = allocator.strengths[wheel] * load(allocator.axes[wheel], 0)
        size += dot(column, column)
        add_outer_product(gram, column)
    weights, given, effort = solve_with_ridge(gram, size, torque), Vec(0, 0, 0), 0.0
    for wheel in range(allocator.torques.size):
        axis, strength = load(allocator.axes[wheel], 0), allocator.strengths[wheel]
        level = strength * dot(axis, weights)
        allocator.torques[wheel] = -level * strength
        given, effort = given + level * strength * axis, max(effort, abs(level))
    return given, effort


@Callback
def drive_wheels(scene: Scene, allocator: WheelAllocator) -> None:
    """A wheel that is asked to pass its top speed is left out, and the others take its part."""
    law, wanted = allocator.law, load(allocator.wrench, TORQUE)
    copy(law.max_torques[allocator.first : allocator.first + allocator.torques.size], allocator.strengths)
    given, effort = _share(allocator, wanted)
    for _ in range(allocator.torques.size):
        is_settled = True
        for wheel in range(allocator.torques.size):
            row, torque = allocator.first + wheel, allocator.torques[wheel]
            speed = wheel_speed(law, row, spin_in_link(scene.bodies, law.bodies[row]))
            if torque and math.copysign(1.0, torque) * speed >= FULL * law.max_speeds[row]:
                allocator.strengths[wheel], is_settled = 0.0, False
        if is_settled:
            break
        given, effort = _share(allocator, wanted)
    share = 1.0 / max(effort, 1.0)
    for wheel in range(allocator.torques.size):
        row = allocator.first + wheel
        law.mode[row], law.command[row] = BY_TORQUE, share * allocator.torques[wheel]
    store(allocator.wrench, TORQUE, share * given)
    allocator.falls_short = norm(share * given - wanted) > SHORT * norm(wanted)
