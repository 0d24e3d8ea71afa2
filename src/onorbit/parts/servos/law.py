"""The joint servos inside the step loop. They are continuous in time, so their gains do not depend on the step.

position:  effort = p·(q* − q) + i·∫(q* − q) + d·(v* − v) + effort*
velocity:  effort = p·(v* − v) + i·∫(v* − v) + d·(the filtered rate of v* − v) + effort*
"""

from collections.abc import Sequence

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.physics.derivative import divide_by_mass, solve
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import SOLVED, STAGE, Scene

# A coordinate's command, in `held`.
MODE, POSITION, VELOCITY, EFFORT, ON_TRAJECTORY = range(5)
COMMAND_SIZE = 5
PASSIVE = 0  # any other mode is named by the part of the command that it follows

# Its continuous state, and its gains.
INTEGRAL_EFFORT, FILTERED_ERROR = range(2)
STATE_SIZE = 2
P, I_GAIN, D, I_CLAMP = range(4)

MAX_SWEEPS = 60
SPEED_TOLERANCE = 1e-7  # of the speed limit


class ServoLaw(Component):
    """One row per joint coordinate."""

    dofs: Ints
    position_indices: Ints
    gains: FloatRows  # those of the present mode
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
        command, dof = servos.held[COMMAND_SIZE * row :], servos.dofs[row]
        state, rate, gains = servos.state[STATE_SIZE * row :], servos.rate[STATE_SIZE * row :], servos.gains[row]
        error, error_rate, filter_rate = 0.0, 0.0, 0.0
        if command[MODE] == POSITION:
            error = command[POSITION] - dofs.position[servos.position_indices[row]]
            error_rate = command[VELOCITY] - dofs.velocity[dof]
        elif command[MODE] == VELOCITY:
            error = command[VELOCITY] - dofs.velocity[dof]
            if gains[D]:
                error_rate = filter_rate = (error - state[FILTERED_ERROR]) / servos.filter_time
        integral = _clip(state[INTEGRAL_EFFORT], -gains[I_CLAMP], gains[I_CLAMP])
        asked = gains[P] * error + integral + gains[D] * error_rate + command[EFFORT]
        effort = _clip(asked, -servos.effort_limits[row], servos.effort_limits[row])
        # The integral stops where more of it could not be used, so it does not wind up.
        is_pinned = (asked - effort) * error > 0 or (state[INTEGRAL_EFFORT] - integral) * error > 0
        rate[INTEGRAL_EFFORT], rate[FILTERED_ERROR] = 0.0 if is_pinned else gains[I_GAIN] * error, filter_rate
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
            if (abs(coming) > limit or is_eased) and servos.held[COMMAND_SIZE * row + MODE] != PASSIVE:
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
    if servos.held[COMMAND_SIZE * row + MODE] == EFFORT:  # it may let go, but was never asked to brake
        effort = _clip(effort, min(wanted, 0.0), max(wanted, 0.0))
    change = _clip(effort, -servos.effort_limits[row], servos.effort_limits[row]) - dofs.effort[dof]
    if abs(change) * speed_per_effort <= SPEED_TOLERANCE * limit:
        return False
    dofs.effort[dof] += change
    dofs.force[dof] += change
    for other in range(servos.response.size):
        dofs.acceleration[other] += change * servos.response[other]
    if (wanted - dofs.effort[dof]) * servos.rate[STATE_SIZE * row + INTEGRAL_EFFORT] > 0:
        servos.rate[STATE_SIZE * row + INTEGRAL_EFFORT] = 0.0
    return True
