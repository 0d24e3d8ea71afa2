"""Makes rigid latches and joint friction as firm as their whole craft is heavy.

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
from onorbit.physics.scene import LOCATED, Scene

FIRMNESS = 1e4  # times the mass or the inertia
WELD_ROWS = 6


class Firmness(Component):
    rows: ConstraintRows
    latch_welds: Ints
    first_bodies: Int32s
    second_bodies: Int32s
    latched: FloatRows  # per body: the mass and the inertia of its tree, which are infinite if that is held
    rubbing: FloatRows  # per dof: likewise, but finite

    def hooks(self) -> Sequence[Hook]:
        return [Hook(LOCATED, _make_firm)]


def make_firmness(mechanism: Mechanism, data: mujoco.MjData) -> Firmness:
    model = mechanism.model
    mujoco.mj_fwdKinematics(model, data)
    trees = np.zeros((model.nbody, 2))
    np.add.at(trees, model.body_rootid, np.column_stack([model.body_mass, data.cinert[:, :3].sum(axis=1)]))
    trees = trees[model.body_rootid]
    is_free = np.isin(model.body_rootid, model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE])
    rubbing = trees[model.dof_bodyid]
    for coordinate in mechanism.coordinates:
        rubbing[coordinate.driven[0]] = rubbing[coordinate.dof]
    return Firmness(
        rows=constraint_rows(data),
        latch_welds=np.array(mechanism.spare_welds, np.int64),
        first_bodies=model.eq_obj1id,
        second_bodies=model.eq_obj2id,
        latched=np.where(is_free[:, None], trees, math.inf),
        rubbing=rubbing,
    )


@Callback
def _make_firm(scene: Scene, firm: Firmness) -> None:
    rows = firm.rows
    for weld in firm.latch_welds:
        first = solver.first_row_of(rows, weld, solver.EQUALITIES)
        for part in range(WELD_ROWS * (first >= 0)):
            one, other = firm.latched[firm.first_bodies[weld]], firm.latched[firm.second_bodies[weld]]
            _hold(rows, first + part, min(one[part // 3], other[part // 3]))
    first = row_count(rows, solver.EQUALITIES)
    for row in range(first, first + row_count(rows, solver.FRICTIONS)):
        dof = solver.whole_column(rows, solver.SUBJECT)[row]
        _hold(rows, row, firm.rubbing[dof, scene.dofs.is_angular[dof]])


@inlined
def _hold(rows: ConstraintRows, row: int, inertia: float) -> None:
    if 1.0 < FIRMNESS * inertia * solver.column(rows, solver.SOFTNESS)[row] < math.inf:
        solver.set_softness(rows, row, 1.0 / (FIRMNESS * inertia))
