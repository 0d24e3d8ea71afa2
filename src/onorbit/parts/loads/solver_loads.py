"""Tells the loads that are not physical: those whose size the solver chose, for want of a stiffness to follow."""

import mujoco
import numpy as np

from onorbit.base.block import Block, Bytes, Floats, Int32s, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.parts.loads.latch_loads import BODY, HELD_BODY, PHYSICAL, LatchLoads, latch_loads, read_latches
from onorbit.physics import constraint_rows as solver
from onorbit.physics.brakes import is_jolted
from onorbit.physics.constraint_rows import ConstraintRows, constraint_rows
from onorbit.physics.contact_list import ContactList, contact_force, contact_list, touching_shapes
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Scene

# In rad/s or m/s: a constraint that gives way faster is in a transient, whose load its time constant decides.
LIMIT_SPEED, COUPLING_SPEED = 1e-4, 2e-3
LIMIT_RATE = 10.0  # 1/s, by which an overshoot counts as a speed


class SolverLoads(Block):
    contacts: ContactList
    has_material: Ints  # by geom
    shape_bodies: Int32s
    rows: ConstraintRows
    joint_bodies: Int32s
    coupled_bodies: Ints  # by equality: one that a mimic joint or a loop moves, or 0
    is_active: Bytes  # likewise
    first_bodies: Int32s
    second_bodies: Int32s
    latch_welds: Ints
    latches: LatchLoads
    wrench: Floats  # scratch
    is_loaded: Ints  # scratch, by the root of each tree


def solver_loads(engine: Engine) -> SolverLoads:
    mechanism, model = engine.mechanism, engine.mechanism.model
    coupled, by_joint = model.eq_obj1id.astype(np.int64), model.eq_type == mujoco.mjtEq.mjEQ_JOINT
    is_riding = np.isin(
        model.jnt_dofadr[coupled[by_joint]], [dof for dofs in mechanism.flexures.values() for dof in dofs]
    )
    coupled[by_joint] = np.where(is_riding, 0, model.jnt_bodyid[coupled[by_joint]])
    coupled[list(mechanism.spare_welds)] = 0
    return SolverLoads(
        contacts=contact_list(engine.data),
        has_material=mechanism.has_material,
        shape_bodies=model.geom_bodyid,
        rows=constraint_rows(engine.data),
        joint_bodies=model.jnt_bodyid,
        coupled_bodies=coupled,
        is_active=engine.data.eq_active.view(np.uint8),
        first_bodies=model.eq_obj1id,
        second_bodies=model.eq_obj2id,
        latch_welds=np.array(mechanism.spare_welds, np.int64),
        latches=latch_loads(engine),
        wrench=np.zeros(6),
        is_loaded=np.zeros(model.nbody, np.int64),
    )


@routine
def is_physical(scene: Scene, loads: SolverLoads, first_shape: int, second_shape: int) -> bool:
    """One material is enough, since a shape with none then counts as rigid. Nothing soft may give way behind either."""
    if not (loads.has_material[first_shape] or loads.has_material[second_shape]):
        return False
    clear(loads.is_loaded)
    _mark_yielding(scene, loads)
    return not bears_solver_load(scene, loads, loads.shape_bodies[first_shape], loads.shape_bodies[second_shape])


@routine
def mark_loaded_trees(scene: Scene, loads: SolverLoads) -> None:
    """Mark each that a soft contact, a rigid latch's catch, a joint's limit or an ideal brake's stop loads."""
    clear(loads.is_loaded)
    for index in range(loads.contacts.count[0]):
        first, second = touching_shapes(loads.contacts, index)
        if not (loads.has_material[first] or loads.has_material[second]):
            contact_force(scene.model, scene.data, index, loads.wrench.ctypes.data)
            if loads.wrench[0] > 0:
                _mark(scene, loads, loads.shape_bodies[first], loads.shape_bodies[second])
    read_latches(scene, loads.latches)
    for latch in loads.latches.rows:
        if not latch[PHYSICAL]:
            _mark(scene, loads, int(latch[BODY]), int(latch[HELD_BODY]))
    for dof in range(scene.dofs.body.size * is_jolted(scene)):
        if scene.dofs.jolt[0, dof]:
            _mark(scene, loads, scene.dofs.body[dof], 0)
    _mark_yielding(scene, loads)


@routine
def _mark_yielding(scene: Scene, loads: SolverLoads) -> None:
    """Mark the trees in which a limit, a mimic joint or a loop gives way, and pass all marks on by rigid latches."""
    rows, equalities = loads.rows, solver.row_count(loads.rows, solver.EQUALITIES)
    limits = equalities + solver.row_count(rows, solver.FRICTIONS)
    for row in range(limits + solver.row_count(rows, solver.LIMITS)):
        subject, speed = solver.whole_column(rows, solver.SUBJECT)[row], abs(solver.column(rows, solver.VELOCITY)[row])
        if row < equalities and speed > COUPLING_SPEED:
            _mark(scene, loads, loads.coupled_bodies[subject], 0)
        speed += LIMIT_RATE * abs(solver.column(rows, solver.POSITION)[row])
        if row >= limits and solver.column(rows, solver.FORCE)[row] > 0 and speed > LIMIT_SPEED:
            _mark(scene, loads, loads.joint_bodies[subject], 0)
    for _ in range(loads.latch_welds.size):  # one latch may lead to another
        for weld in loads.latch_welds:
            first, second = loads.first_bodies[weld], loads.second_bodies[weld]
            if loads.is_active[weld] and bears_solver_load(scene, loads, first, second):
                _mark(scene, loads, first, second)


@inlined
def bears_solver_load(scene: Scene, loads: SolverLoads, body: int, other_body: int) -> bool:
    """Whether the tree of either was marked. The world passes no load on."""
    first, second = scene.bodies.root[body], scene.bodies.root[other_body]
    return (first > 0 and loads.is_loaded[first] != 0) or (second > 0 and loads.is_loaded[second] != 0)


@inlined
def _mark(scene: Scene, loads: SolverLoads, body: int, other_body: int) -> None:
    loads.is_loaded[scene.bodies.root[body]] = loads.is_loaded[scene.bodies.root[other_body]] = 1
