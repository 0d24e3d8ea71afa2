"""The joint servos inside the step loop. They are continuous in time, so their gains do not depend on the step.

position:  effort = p·(q* − q) + i·∫(q* − q) + d·(v* − v) + effort*
velocity:  effort = p·(v* − v) + i·∫(v* − v) + d·(the filtered rate of v* − v) + effort*
"""

from collections.abc import Sequence

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.physics.derivative import divide_by_mass, solve
from onorbit.physics.hooks import NOTHING, Component, Hook
from onorbit.physics.scene import SOLVED, STAGE, Scene

PASSIVE, POSITION, VELOCITY, EFFORT = range(4)  # the modes, named by the part of the command that they follow
P, I_GAIN, D, I_CLAMP = range(4)  # the columns of `gains`

MAX_SWEEPS = 60
SPEED_TOLERANCE = 1e-7  # of the speed limit


class ServoLaw(Component):
    """One row per joint coordinate."""

    mode: Discrete[Ints]
    position: Discrete[Floats]  # this and the next two are the command
    velocity: Discrete[Floats]
    effort: Discrete[Floats]
    on_trajectory: Discrete[Ints]
    gains: Discrete[FloatRows]  # those of the present mode
    integral_effort: Continuous
    integral_effort_derivative: Floats = NOTHING
    filtered_error: Continuous
    filtered_error_derivative: Floats = NOTHING
    dofs: Ints
    position_indices: Ints
    effort_limits: Floats
    speed_limits: Floats
    filter_time: float
    wanted_efforts: Floats  # scratch: before the speed limit
    unit_force: Floats  # scratch, per dof
    response: Floats

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _drive), Hook(SOLVED, _limit_speeds)]


@inlined
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@Callback
def _drive(scene: Scene, servos: ServoLaw) -> None:
    dofs = scene.dofs
    for row in range(servos.dofs.size):
        mode, dof, gains = servos.mode[row], servos.dofs[row], servos.gains[row]
        error, error_rate, filter_rate = 0.0, 0.0, 0.0
        if mode == POSITION:
            error = servos.position[row] - dofs.position[servos.position_indices[row]]
            error_rate = servos.velocity[row] - dofs.velocity[dof]
        elif mode == VELOCITY:
            error = servos.velocity[row] - dofs.velocity[dof]
            if gains[D]:
                error_rate = filter_rate = (error - servos.filtered_error[row]) / servos.filter_time
        integral = _clip(servos.integral_effort[row], -gains[I_CLAMP], gains[I_CLAMP])
        asked = gains[P] * error + integral + gains[D] * error_rate + servos.effort[row]
        effort = _clip(asked, -servos.effort_limits[row], servos.effort_limits[row])
        # The integral stops where more of it could not be used, so it does not wind up.
        is_pinned = (asked - effort) * error > 0 or (servos.integral_effort[row] - integral) * error > 0
        servos.integral_effort_derivative[row] = 0.0 if is_pinned else gains[I_GAIN] * error
        servos.filtered_error_derivative[row] = filter_rate
        servos.wanted_efforts[row] = dofs.effort[dof] = effort
        dofs.force[dof] += effort


@Callback
def _limit_speeds(scene: Scene, servos: ServoLaw) -> None:
    """Ease each effort just enough that no joint would pass its speed limit within a substep.

    A torque-speed curve would do this too, but it would weaken a light finger that is not moving at all.
    """
    dofs, horizon = scene.dofs, scene.step / scene.substeps
    for _ in range(MAX_SWEEPS):
        changed = False
        for row in range(servos.dofs.size):
            dof, limit = servos.dofs[row], servos.speed_limits[row]
            coming = dofs.velocity[dof] + horizon * dofs.acceleration[dof]
            is_eased = dofs.effort[dof] != servos.wanted_efforts[row]
            if (abs(coming) > limit or is_eased) and servos.mode[row] != PASSIVE:
                changed |= _ease(scene, servos, row, coming, horizon)
        if not changed:
            return
        solve(scene)


@routine
def _ease(scene: Scene, servos: ServoLaw, row: int, coming: float, horizon: float) -> bool:
    """Make one projected Gauss-Seidel update, and tell whether it mattered."""
    dofs, dof, limit = scene.dofs, servos.dofs[row], servos.speed_limits[row]
    clear(servos.unit_force)
    servos.unit_force[dof] = 1.0
    divide_by_mass(scene, servos.unit_force, servos.response)
    speed_per_effort, wanted = horizon * servos.response[dof], servos.wanted_efforts[row]
    lowest, highest = (-limit - coming) / speed_per_effort, (limit - coming) / speed_per_effort
    effort = _clip(wanted, dofs.effort[dof] + lowest, dofs.effort[dof] + highest)
    if servos.mode[row] == EFFORT:  # it may let go, but was never asked to brake
        effort = _clip(effort, min(wanted, 0.0), max(wanted, 0.0))
    change = _clip(effort, -servos.effort_limits[row], servos.effort_limits[row]) - dofs.effort[dof]
    if abs(change) * speed_per_effort <= SPEED_TOLERANCE * limit:
        return False
    dofs.effort[dof] += change
    dofs.force[dof] += change
    for other in range(servos.response.size):
        dofs.acceleration[other] += change * servos.response[other]
    if (wanted - dofs.effort[dof]) * servos.integral_effort_derivative[row] > 0:
        servos.integral_effort_derivative[row] = 0.0
    return True
