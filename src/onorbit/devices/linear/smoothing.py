"""Takes out of a simulation, for a while, all that has no slope: stops, contacts, dry friction, backlash and limits.

It also opens the loops of controllers. Only parameters are put back here; the caller puts the declared state back.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.parts.delay_line import DelayLine
from onorbit.parts.drives import law as drive
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.law import FREE
from onorbit.parts.wiring import Wiring

NEXT_TO_NOTHING = 1e-30
LEAST_FRICTION = 1e-12  # N or N·m. With none, the solver would lack a row that drives rewrite
AT_REST = 1e-6  # rad/s or m/s


def left_out(context: DeviceContext) -> Iterator[str]:
    """Say what acts now, and will be missing from the model."""
    mechanism, data, servos = context.mechanism, context.engine.data, context.servos.law
    context.present.sample()
    if any(contact.dist < 0 for contact in data.contact):
        yield "shapes touch"
    is_stop = (data.efc_type == mujoco.mjtConstraint.mjCNSTR_LIMIT_JOINT) & (data.efc_force > 0)
    for joint in data.efc_id[is_stop]:
        yield f"{mechanism.describe_dof(mechanism.model.jnt_dofadr[joint])} presses on its stop"
    for row in np.flatnonzero(servos.regimes != FREE).tolist():
        yield f"the servo of '{mechanism.coordinates[row].name}' is at its limit"


def held_dofs(context: DeviceContext) -> list[int]:
    """Return those that brakes hold still."""
    dofs, braked = context.engine.scene.dofs, context.servos.law.dofs[context.servos.braked]
    return [*np.flatnonzero(dofs.is_braked).tolist(), *braked[np.abs(dofs.velocity[braked]) < AT_REST].tolist()]


@contextmanager
def smoothed(context: DeviceContext, zeroed: Sequence[Array]) -> Iterator[None]:
    engine, servos, model = context.engine, context.servos.law, context.mechanism.model
    with ExitStack() as stack:

        def change(values: Array, to: Any) -> None:
            stack.callback(np.copyto, values, values.copy())
            values[...] = to

        stack.callback(setattr, model.opt, "disableflags", model.opt.disableflags)
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT) | int(mujoco.mjtDisableBit.mjDSBL_LIMIT)
        model.opt.tolerance = NEXT_TO_NOTHING  # or a small change would leave the solver at its first guess
        change(model.eq_solref, -NEXT_TO_NOTHING)  # a constraint that pulled back would magnify rounding errors
        is_held = np.isin(np.arange(model.nv), held_dofs(context))
        model.dof_frictionloss[(model.dof_frictionloss > 0) & ~is_held] = LEAST_FRICTION
        change(servos.effort_limits, np.inf)
        change(servos.speed_limits, np.inf)
        servos.last_regimes[:] = FREE
        for values in zeroed:
            change(values, 0.0)
        for component in engine.components:
            if isinstance(component, Wiring):
                component.is_on = False
            elif isinstance(component, DelayLine):
                component.delayed[:] = np.nan
            elif isinstance(component, drive.DriveLaw):
                state, (link, motor) = engine.scene.state, component.places[:, [drive.LINK_AT, drive.MOTOR_AT]].T
                slack = np.clip(state[motor] - state[link], -component.half_backlash, component.half_backlash)
                state[motor] -= slack
                servos.position[component.places[:, drive.SERVO]] -= slack  # so that its error stays what it was
                change(component.half_backlash, 0.0)
                change(component.efficiency, 1.0)
        yield
