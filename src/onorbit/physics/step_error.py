"""Weighs a substep's estimated error against the tolerance.

A position's counts as it is. A velocity's counts by how far it would carry the position within `MEMORY`, which is
less where a damper takes it away. A lightly damped vibration is also held to the tolerance as a share of its own
amplitude, since errors that are small at each substep would add up to damping.
"""

import math

from onorbit.base.block import Block, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.physics.derivative import add_to_mass, divide_by_mass, restore_mass, write_position_rates
from onorbit.physics.mujoco_calls import mj_mulM
from onorbit.physics.runge_kutta import START, Stages
from onorbit.physics.scene import Dofs, Scene

MEMORY = 1.0  # s
CONTACT_MEMORY = 0.02  # s: a lasting soft contact takes an error away in its time constant, and its points flicker
RINGS_BELOW = 0.1  # damping ratio
EASING = 1e4  # times the damping ratio: how much more than the tolerance a damped vibration is allowed
UNKNOWN_FREQUENCY, UNKNOWN_EASING = 100.0, 10.0  # rad/s, and times the tolerance: for a user's force
WATCHED_TIME = 0.01  # s: a watched spring counts as a damper of so much of its stiffness, which hides its fastest modes
PEAK_SHARE = 0.1  # keeps the substep over a stiff transient short enough that the speed's peak is seen
NEGLIGIBLE = 0.1  # of the tolerance: not worth a solve to find that the error is smaller still


class ErrorNorm(Block):
    tolerance: float
    worst: int = 0  # the place in the flat state of the last error that was largest
    largest: float = 0.0
    scratch: Floats  # per position


@routine
def share_of_tolerance(scene: Scene, stages: Stages, norm: ErrorNorm, is_rough: bool) -> float:
    """What a damper takes away needs a solve to find, which is spared where the error is small or only rough."""
    dofs, error, first = scene.dofs, stages.error, scene.dofs.position.size
    position_error, velocity_error = error[:first], error[first : first + dofs.velocity.size]
    norm.largest, is_damped, raw = 0.0, False, 0.0
    for i in range(first + velocity_error.size, error.size):
        _note(norm, i, error[i] / max(scene.scale[i], abs(scene.state[i])))
    for dof in range(velocity_error.size):
        raw = max(raw, MEMORY * abs(velocity_error[dof]))
        if dofs.is_watched[dof] and not is_rough:
            stages.servo_damping[dof] = WATCHED_TIME * dofs.stiffness[dof]
        is_damped |= (
            dofs.joint_damping[dof] + dofs.coupled_damping[dof] + dofs.coupled_stiffness[dof] > 0
            or stages.servo_damping[dof] > 0
        )
        if _may_ring(dofs, dof) and not _is_pressed(scene, stages, dof):
            _note(norm, first + dof, velocity_error[dof] / _ringing_scale(scene, stages, norm.tolerance, dof))
    if is_damped and not is_rough and raw > NEGLIGIBLE * norm.tolerance:
        if stages.reach:  # the slopes at the ends have all of a transient that is over long before the first stage
            _damp(scene, stages, norm, velocity_error, stages.reach, stages.reach)
            write_position_rates(scene, velocity_error, norm.scratch)
            for i in range(first):
                position_error[i] += stages.reach * norm.scratch[i]
            for dof in range(velocity_error.size):
                _note(norm, first + dof, PEAK_SHARE * stages.reach * velocity_error[dof])
        _damp(scene, stages, norm, velocity_error, MEMORY, 0.0)
    for i in range(first):
        _note(norm, i, position_error[i])
    for dof in range(velocity_error.size):
        _note(norm, first + dof, velocity_error[dof] * (CONTACT_MEMORY if _is_pressed(scene, stages, dof) else MEMORY))
    return norm.largest / norm.tolerance


@routine
def _damp(scene: Scene, stages: Stages, norm: ErrorNorm, velocity_error: Floats, seconds: float, reach: float) -> None:
    """Leave what the dampers would of it after so long, by implicit Euler."""
    impulse = norm.scratch
    mj_mulM(scene.model, scene.data, impulse.ctypes.data, velocity_error.ctypes.data)
    add_to_mass(scene, stages.servo_damping, seconds, seconds, 0.0, reach)
    divide_by_mass(scene, impulse, velocity_error)
    restore_mass(scene)


@inlined
def _note(norm: ErrorNorm, place: int, error: float) -> None:
    if not abs(error) <= norm.largest:
        norm.largest, norm.worst = abs(error) if math.isfinite(error) else math.inf, place


@inlined
def _is_pressed(scene: Scene, stages: Stages, dof: int) -> bool:
    return stages.always_held[dof] != 0 and scene.is_softly_pressed


@inlined
def _may_ring(dofs: Dofs, dof: int) -> bool:
    if dofs.stiffness[dof]:
        return (
            not dofs.is_watched[dof]
            and dofs.damping[dof] ** 2 * dofs.mobility[dof] < (2 * RINGS_BELOW) ** 2 * dofs.stiffness[dof]
        )
    return dofs.may_ring[dof] != 0 and dofs.damping[dof] == 0


@inlined
def _ringing_scale(scene: Scene, stages: Stages, tolerance: float, dof: int) -> float:
    """The amplitude of its speed. One that is smaller than the tolerance in position need not be followed."""
    dofs, at = scene.dofs, scene.dofs.position.size + dof
    frequency, easing = math.sqrt(dofs.stiffness[dof] * dofs.mobility[dof]), UNKNOWN_EASING
    if frequency:
        easing = easing_for(0.5 * dofs.damping[dof] * dofs.mobility[dof] / frequency)
    else:
        frequency = UNKNOWN_FREQUENCY
    acceleration = max(abs(stages.slopes[START if stages.reach else 0, at]), abs(dofs.acceleration[dof]))
    speed = max(abs(stages.start[at]), abs(scene.state[at]), frequency * max(tolerance, 1e-6))
    return easing * math.hypot(speed, acceleration / frequency)


@inlined
def amplitude_of(speed: float, acceleration: float, frequency: float, least: float) -> float:
    """Of a vibration's speed, for a component that judges its own. `least` is the smallest swing that matters."""
    return math.sqrt(speed**2 + (acceleration / frequency) ** 2 + (least * frequency) ** 2)


@inlined
def easing_for(damping_ratio: float) -> float:
    return 1.0 + EASING * damping_ratio
