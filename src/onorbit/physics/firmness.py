"""Makes rigid latches, joint friction and slipping brakes hold whatever their load.

MuJoCo makes a constraint as soft as the links that it joins are light, so a light wrist would let its payload go.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import FloatRows, Int32s, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.physics import constraint_rows as solver
from onorbit.physics.constraint_rows import ConstraintRows, constraint_rows, row_count
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.runge_kutta import substep_length
from onorbit.physics.scene import LOCATED, STAGE, Scene

FIRMNESS = 1e4  # times the mass or the inertia
WELD_ROWS = 6


class Firmness(Component):
    rows: ConstraintRows
    latch_welds: Ints
    first_bodies: Int32s
    second_bodies: Int32s
    latched: FloatRows  # per body: the mass and the inertia of its tree, which are infinite if that is held

    def hooks(self) -> Sequence[Hook]:
        return [Hook(LOCATED, _make_firm), Hook(STAGE, _stick, is_early=True)]


def make_firmness(mechanism: Mechanism, data: mujoco.MjData) -> Firmness:
    model = mechanism.model
    mujoco.mj_fwdKinematics(model, data)
    trees = np.zeros((model.nbody, 2))
    np.add.at(trees, model.body_rootid, np.column_stack([model.body_mass, data.cinert[:, :3].sum(axis=1)]))
    trees = trees[model.body_rootid]
    is_free = np.isin(model.body_rootid, model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE])
    return Firmness(
        rows=constraint_rows(data),
        latch_welds=np.array(mechanism.spare_welds, np.int64),
        first_bodies=model.eq_obj1id,
        second_bodies=model.eq_obj2id,
        latched=np.where(is_free[:, None], trees, math.inf),
    )


@Callback
def _make_firm(scene: Scene, firm: Firmness) -> None:
    rows = firm.rows
    for weld in firm.latch_welds:
        first = solver.first_row_of(rows, weld, solver.EQUALITIES)
        for part in range(WELD_ROWS * (first >= 0)):
            one, other = firm.latched[firm.first_bodies[weld]], firm.latched[firm.second_bodies[weld]]
            _hold(rows, first + part, min(one[part // 3], other[part // 3]))


@Callback
def _stick(scene: Scene, firm: Firmness) -> None:
    """A slip ends within the substep, if friction can end it."""
    rows, first = firm.rows, row_count(firm.rows, solver.EQUALITIES)
    for row in range(first, first + row_count(rows, solver.FRICTIONS)):
        solver.column(rows, solver.WANTED)[row] = -solver.column(rows, solver.VELOCITY)[row] / substep_length(scene)
        solver.set_friction(rows, row, solver.column(rows, solver.FRICTION)[row])


@inlined
def _hold(rows: ConstraintRows, row: int, inertia: float) -> None:
    if 1.0 < FIRMNESS * inertia * solver.column(rows, solver.SOFTNESS)[row] < math.inf:
        solver.set_softness(rows, row, 1.0 / (FIRMNESS * inertia))
