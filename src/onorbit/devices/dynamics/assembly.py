"""Finds what moves as one robot with a model, and lays out its equations."""

from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.devices.dynamics.equations import Equations
from onorbit.devices.dynamics.latches import make_ties
from onorbit.physics.engine import Engine


class Assembly:
    """A model with all that is mounted on it, and all that it is mounted on."""

    def __init__(self, engine: Engine, model_index: int) -> None:
        self._engine = engine
        mechanism = engine.mechanism
        self._model = model = mechanism.model
        self.root = int(model.body_rootid[mechanism.links[mechanism.placements[model_index].root_link].body])
        self.floats = self._floats(self.root)
        roots = {int(model.body_rootid[link.body]) for link in mechanism.links.values() if link.model == model_index}
        self.roots = [self.root] if self.floats else [root for root in roots if not self._floats(root)]
        self.dofs = np.flatnonzero(np.isin(model.body_rootid[model.dof_bodyid], self.roots)).astype(np.int64)
        self._leaders = _leaders(model)
        own = set(self.dofs.tolist()) - self._leaders.keys()
        self.rows = [row for row, coordinate in enumerate(mechanism.coordinates) if coordinate.dof in own]
        self._last_dofs = engine.scene.bodies.last_dof

    def carries(self, body: int) -> bool:
        return body > 0 and self._model.body_rootid[body] in self.roots

    def could_latch(self, body: int) -> bool:
        """Whether the body is another craft's, which a latch could make a payload."""
        is_free = body > 0 and self._floats(int(self._model.body_rootid[body]))
        return is_free and not self.carries(body) and bool(self._engine.mechanism.spare_welds)

    def rows_that_move(self, body: int) -> list[int]:
        """Return the independent coordinates between the base and a body."""
        leading, dof = set(), self._last_dofs[body]
        while dof >= 0:
            leading.add(self._follow(int(dof))[0])
            dof = self._model.dof_parentid[dof]
        return [row for row in self.rows if self._engine.mechanism.coordinates[row].dof in leading]

    def equations(self, rows: Sequence[int]) -> Equations:
        """Lay out the equations in some of `self.rows`."""
        model, data, base, count = self._model, self._engine.data, 6 * self.floats, len(rows)
        places = {int(model.body_dofadr[self.root]) + part: (part, 1) for part in range(base)}
        for place, row in enumerate(rows, base):
            coordinate = self._engine.mechanism.coordinates[row]
            places[coordinate.dof] = place, coordinate.sign
        columns, ratios = np.full(model.nv, -1, np.int64), np.zeros(model.nv)
        for dof in self.dofs.tolist():
            leader, ratio = self._follow(dof)
            columns[dof], sign = places.get(leader, (-1, 0))
            ratios[dof] = sign * ratio
        motor_inertias = np.zeros(model.nv)
        for coordinate in self._engine.mechanism.coordinates:
            axis = coordinate.axis
            motor_inertias[coordinate.dof] = axis.armature + (axis.drive.inertia if axis.drive else 0.0)
        return Equations(
            motor_inertias=motor_inertias * ratios**2,
            base_size=base,
            dofs=self.dofs,
            columns=columns,
            ratios=ratios,
            dof_parents=model.dof_parentid,
            last_dofs=self._last_dofs,
            composite_inertias=data.crb,
            motion_rates=data.cdof_dot,
            dof_bias=data.qfrc_bias,
            ties=make_ties(self._engine, self.roots),
            following=np.zeros((model.nv, base + count + 1)),
            is_following=np.zeros(model.nv, np.int64),
            anchoring=np.zeros((6, base + count + 1)),
            jacobian=np.zeros((6, base + count)),
            twist=np.zeros(6),
            mass=np.zeros((base + count, base + count)),
            bias=np.zeros(base + count),
            base_factor=np.zeros((base, base)),
            reaction=np.zeros((count, base)),
            base_bias=np.zeros(base),
            joint_mass=np.zeros((count, count)),
            joint_bias=np.zeros(count),
        )

    def _floats(self, root: int) -> bool:
        model = self._model
        return bool(model.body_jntnum[root] and model.jnt_type[model.body_jntadr[root]] == mujoco.mjtJoint.mjJNT_FREE)

    def _follow(self, dof: int) -> tuple[int, float]:
        """Return the dof at the head of a chain of mimics, which is −1 for a locked joint, and the whole ratio."""
        ratio = 1.0
        for _ in self._leaders:
            if dof in self._leaders:
                dof, step = self._leaders[dof]
                ratio *= step
        return dof, ratio


def _leaders(model: mujoco.MjModel) -> dict[int, tuple[int, float]]:
    """Return each following dof's leader and ratio: mimic joints, the slides of screws, and locked joints."""
    found = {}
    for index in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT):
        follower, leader = model.eq_obj1id[index], model.eq_obj2id[index]
        leading = int(model.jnt_dofadr[leader]) if leader >= 0 else -1
        found[int(model.jnt_dofadr[follower])] = leading, float(model.eq_data[index, 1])
    return found
