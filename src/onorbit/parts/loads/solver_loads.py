"""Tells the loads that are not physical: those whose size the solver chose, for want of a stiffness to follow."""

import numpy as np

from onorbit.base.block import Block, Floats, Int32s, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.parts.loads.latch_loads import BODY, HELD_BODY, PHYSICAL, LatchLoads, latch_loads, read_latches
from onorbit.physics.brakes import is_jolted
from onorbit.physics.contact_list import ContactList, contact_force, contact_list, touching_shapes
from onorbit.physics.engine import Engine
from onorbit.physics.sampler import sample_index
from onorbit.physics.scene import Scene


class SolverLoads(Block):
    contacts: ContactList
    has_material: Ints  # by geom
    shape_bodies: Int32s
    body_models: Ints  # or −1
    latches: LatchLoads
    wrench: Floats  # scratch
    is_loaded: Ints  # scratch: by model, and last for the world


def solver_loads(engine: Engine) -> SolverLoads:
    mechanism, model = engine.mechanism, engine.mechanism.model
    return SolverLoads(
        contacts=contact_list(engine.data),
        has_material=mechanism.has_material,
        shape_bodies=model.geom_bodyid,
        body_models=sample_index(mechanism).body_models,
        latches=latch_loads(engine),
        wrench=np.zeros(6),
        is_loaded=np.zeros(len(mechanism.placements) + 1, np.int64),
    )


@inlined
def is_physical(has_material: Ints, first_shape: int, second_shape: int) -> bool:
    """One material is enough, since a shape with none then counts as rigid."""
    return has_material[first_shape] != 0 or has_material[second_shape] != 0


@routine
def mark_loaded_models(scene: Scene, loads: SolverLoads) -> None:
    """Set `is_loaded` for each model that a soft contact, a rigid latch's catch or an ideal brake's stop loads."""
    clear(loads.is_loaded)
    for index in range(loads.contacts.count[0]):
        first, second = touching_shapes(loads.contacts, index)
        if not is_physical(loads.has_material, first, second):
            contact_force(scene.model, scene.data, index, loads.wrench.ctypes.data)
            if loads.wrench[0] > 0:
                _mark(loads, loads.shape_bodies[first], loads.shape_bodies[second])
    read_latches(scene, loads.latches)
    for latch in loads.latches.rows:
        if not latch[PHYSICAL]:
            _mark(loads, int(latch[BODY]), int(latch[HELD_BODY]))
    for dof in range(scene.dofs.body.size * is_jolted(scene)):
        if scene.dofs.jolt[0, dof]:
            _mark(loads, scene.dofs.body[dof], 0)


@inlined
def bears_solver_load(loads: SolverLoads, body: int, other_body: int) -> bool:
    """Whether the model of either was marked. The world passes no load on."""
    first, second = loads.body_models[body], loads.body_models[other_body]
    return (first >= 0 and loads.is_loaded[first] != 0) or (second >= 0 and loads.is_loaded[second] != 0)


@inlined
def _mark(loads: SolverLoads, body: int, other_body: int) -> None:
    loads.is_loaded[loads.body_models[body]] = loads.is_loaded[loads.body_models[other_body]] = 1
