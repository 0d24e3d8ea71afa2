"""Where a joint cuts MuJoCo's tree in two, and the probe of the wrench that passes through there.

MuJoCo's inverse dynamics gives what the joint would carry if only contacts and loops acted. The loads of our hooks
are unknown to it, so those on the bodies beyond the joint are taken off.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from numba import types

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.kernel import Callback, call, copy
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose, Quaternion, Vector, as_unit_quaternion, as_vector
from onorbit.base.vec import cross, load, store, times, transposed_times, turn
from onorbit.model.description import FLEXURES, Joint
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.solver_loads import SolverLoads, bears_solver_load, mark_loaded_trees, solver_loads
from onorbit.physics import mujoco_calls  # noqa: F401  (loads MuJoCo's symbols)
from onorbit.physics.brakes import is_jolted
from onorbit.physics.building.graph import join_models
from onorbit.physics.engine import Engine
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

WRENCH_UNITS = {"force": "N", "torque": "N·m"}
_inverse_dynamics = types.ExternalFunction("mj_rnePostConstraint", types.void(types.int64, types.int64))


@dataclass(frozen=True)
class WrenchSample:
    time: float
    force: Array
    torque: Array
    physical: bool = True  # False while the solver, and no stiffness, sets the size of a load that has a part in it


def as_wrenches(time: Any, rows: Any) -> WrenchSample:
    """A row is the force, the torque, and 1 if they are physical."""
    return WrenchSample(time, rows[:, :3], rows[:, 3:6], rows[:, 6] > 0)


@dataclass(frozen=True)
class JointCut:
    hanging: int  # the body that hangs from the joint in MuJoCo's tree, which may be either of the next two
    parent_body: int
    child_body: int
    in_world: Pose  # of the joint, with all joints at zero
    point: Vector  # its origin, in the child


class JointCuts:
    """Of all the joints of a scene, fixed or moving, by their scoped names."""

    def __init__(self, context: DeviceContext) -> None:
        self._mechanism = mechanism = context.mechanism
        self._acting = join_models(mechanism.placements, context.world_joints, IDENTITY, Notes()).joints
        self._joints = {joint.name: joint for joint in self._acting if joint.name and joint.kind not in FLEXURES}
        self._placements = {
            each.scoped(one.name): each
            for each in mechanism.placements
            for one in each.description.joints
            if one.kind not in FLEXURES
        }
        self._has_loops = np.sum(mechanism.model.eq_type == mujoco.mjtEq.mjEQ_WELD) > len(mechanism.spare_welds)
        self.names = tuple({**self._placements, **self._joints})

    def find(self, name: str, where: Location = NOWHERE, mend: str = "Choose another joint.") -> JointCut:
        """Refuse one whose load is not determined. `mend` is for a joint that carries nothing."""
        if (joint := self._joints.get(name)) is None:
            state = "static" if self._placements[name].description.static else "free"
            raise InputError(f"joint '{name}' carries nothing, as the model is {state}", where, mend)
        mechanism, model = self._mechanism, self._mechanism.model
        if (hanging := self._hanging_body(joint)) is None:
            cause = f"joint '{name}' is in a loop of fixed joints, so its load is not determined"
            raise InputError(cause, where, "Remove one joint of the loop.")
        near, is_child = int(model.body_parentid[hanging]), mechanism.link_name(hanging) == joint.child
        parent_body, child_body = (near, hanging) if is_child else (hanging, near)
        if child := mechanism.links.get(joint.child or ""):
            pose = child.link.pose
        else:  # the world, or the carrier that stands in for it
            pose = Pose(as_vector(model.body_pos[near]), as_unit_quaternion(np.roll(model.body_quat[near], -1)))
        return JointCut(hanging, parent_body, child_body, joint.pose, (pose.inverse() @ joint.pose).position)

    def _hanging_body(self, joint: Joint) -> int | None:
        mechanism, model = self._mechanism, self._mechanism.model
        if moving := mechanism.joints.get(joint.name):
            return int(model.dof_bodyid[mechanism.coordinates[moving.coordinates[0]].dof])
        if self._has_loops and _is_bridged(joint, self._acting):
            return None
        links = (mechanism.links.get(name or "") for name in (joint.parent, joint.child))
        ends = [link.body if link else None for link in links]
        for near, far in (ends, ends[::-1]):
            if far is not None and not model.body_jntnum[far]:
                above = model.body_parentid[far]
                if above == near or (near is None and mechanism.body_links[above] < 0):
                    return far
        return None


def _is_bridged(joint: Joint, joints: Sequence[Joint]) -> bool:
    """Whether other fixed joints also hold its two links together."""
    others = [{other.parent, other.child} for other in joints if other.kind == "fixed" and other is not joint]
    reached = {joint.parent}
    while further := [ends for ends in others if len(ends & reached) == 1]:
        reached = reached.union(*further)
    return joint.child in reached


class JointLoadProbe(Probe):
    """A row is the force, then the torque about `point`, in the axes of `orientation`."""

    beyond: Ints  # the body that hangs from the joint, and then all that it carries
    sign: float  # 1 for the wrench on those bodies, −1 for that on the rest
    point_body: int
    point: Floats  # in that body
    axes_body: int
    orientation: Floats  # in that body
    interactions: FloatRows  # MuJoCo's: torque about the root's subtree centre, then force

    @property
    def measure(self) -> Callback:
        return _measure_wrench


def subtree(parents: np.ndarray, top: int) -> Ints:
    """MuJoCo numbers bodies depth first, so a subtree is a run of them."""
    others = np.flatnonzero(parents[top + 1 :] < top)
    return np.arange(top, top + 1 + others[0] if others.size else parents.size)


@Callback
def _measure_wrench(scene: Scene, probe: JointLoadProbe) -> None:
    row, bodies, top = probe.rows[next_row(scene, probe)], scene.bodies, probe.beyond[0]
    acceleration, spare = scene.dofs.acceleration, scene.dofs.spare
    copy(acceleration, spare)
    for dof in range(acceleration.size * is_jolted(scene)):
        acceleration[dof] += scene.dofs.jolt[0, dof]
    _inverse_dynamics(scene.model, scene.data)
    copy(spare[: acceleration.size], acceleration)
    point = load(bodies.position[probe.point_body], 0) + times(bodies.rotation[probe.point_body], load(probe.point, 0))
    force = load(probe.interactions[top], 3)
    torque = load(probe.interactions[top], 0) + cross(load(bodies.subtree_center[bodies.root[top]], 0) - point, force)
    for body in probe.beyond:
        for source in range(len(scene.wrenches)):
            applied = scene.wrenches[source, body]
            force -= load(applied, 0)
            torque -= load(applied, 3) + cross(load(bodies.center[body], 0) - point, load(applied, 0))
    axes, back, real = bodies.rotation[probe.axes_body], -load(probe.orientation, 0), probe.orientation[3]
    store(row, 0, probe.sign * turn(back, real, transposed_times(axes, force)))
    store(row, 3, probe.sign * turn(back, real, transposed_times(axes, torque)))


def wrench_probe(
    engine: Engine,
    cut: JointCut,
    on_child: bool = False,
    in_parent: bool = False,
    orientation: Quaternion = IDENTITY.orientation,
) -> JointLoadProbe:
    """By default it gives what the child applies to the parent, in the child's axes."""
    probe = JointLoadProbe(
        width=6,
        beyond=subtree(engine.mechanism.model.body_parentid, cut.hanging),
        sign=1 if (cut.hanging == cut.child_body) == on_child else -1,
        point_body=cut.child_body,
        point=np.array(cut.point),
        axes_body=cut.parent_body if in_parent else cut.child_body,
        orientation=np.array(orientation),
        interactions=engine.data.cfrc_int,
    )
    probe.allocate(1)
    return probe


class CutProbe(Probe):
    """It adds whether the wrench is physical, so its rows are those of `as_wrenches`."""

    _added_columns = 1

    wrench: JointLoadProbe
    measure_wrench: int  # the address of its hook
    loads: SolverLoads

    @property
    def measure(self) -> Callback:
        return _measure


def cut_probe(engine: Engine, cut: JointCut, **view: Any) -> CutProbe:
    """`view` has the options of `wrench_probe`."""
    wrench = wrench_probe(engine, cut, **view)
    return CutProbe(width=7, wrench=wrench, measure_wrench=wrench.measure.address, loads=solver_loads(engine))


@Callback
def _measure(scene: Scene, probe: CutProbe) -> None:
    row, top = probe.rows[next_row(scene, probe)], probe.wrench.beyond[0]
    probe.wrench.count = 0
    call(probe.measure_wrench, scene, probe.wrench)
    copy(probe.wrench.rows[0], row)
    mark_loaded_trees(scene, probe.loads)
    row[6] = not bears_solver_load(scene, probe.loads, top, scene.bodies.parent[top])
