"""The resultant of all that passes between two models, as a load cell at their interface would read it."""

import numpy as np

from onorbit.base.block import Floats, Ints
from onorbit.base.kernel import Callback
from onorbit.base.keys import KeyProblem
from onorbit.base.vec import Vec, cross, load, store, times, transposed_times, turn
from onorbit.control.mission.link_measures import links_named
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.joint_cuts import WrenchSample, as_wrenches
from onorbit.parts.loads.latch_loads import BODY, FORCE, HELD_BODY, POINT, TORQUE, read_latches
from onorbit.parts.loads.solver_loads import (
    SolverLoads,
    bears_solver_load,
    is_physical,
    mark_loaded_trees,
    solver_loads,
)
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.contact_list import contact_force, touching_shapes
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


class InterfaceProbe(Probe):
    """Its rows are those of `as_wrenches`, for what acts on the frame's model."""

    body: int
    pose: Floats  # of the frame on that body: position, then x, y, z, w
    sides: Ints  # by body: 1 for the frame's model, −1 for the other, and else 0
    loads: SolverLoads

    @property
    def measure(self) -> Callback:
        return _measure


def interface_wrench(context: DeviceContext, frame: Anchor, other: str) -> LoopOutput[WrenchSample]:
    engine, mechanism = context.engine, context.mechanism
    if frame.body <= 0:
        raise KeyProblem(f"'{frame.name}' is on no model", "Name a link, or a frame on one.", ["of"])
    owners = np.array([link.model for link in mechanism.links.values()])
    own = np.flatnonzero(owners == owners[mechanism.body_links[frame.body]])
    if np.isin(others := links_named(mechanism, other, "to"), own).any():
        raise KeyProblem(f"'{other}' is on the model of '{frame.name}' itself", "Name another model.", ["to"])
    sides = np.isin(mechanism.body_links, own).astype(np.int64) - np.isin(mechanism.body_links, others)
    pose = np.array([*frame.pose.position, *frame.pose.orientation], float)

    def make_probe() -> Probe:
        return InterfaceProbe(width=7, body=frame.body, pose=pose, sides=sides, loads=solver_loads(engine))

    return LoopOutput(context.clock, None, make_probe, as_wrenches)


@Callback
def _measure(scene: Scene, probe: InterfaceProbe) -> None:
    row, loads, sides = probe.rows[next_row(scene, probe)], probe.loads, probe.sides
    contacts, axes = loads.contacts, scene.bodies.rotation[probe.body]
    origin = load(scene.bodies.position[probe.body], 0) + times(axes, load(probe.pose, 0))
    force, torque, row[6] = Vec(0, 0, 0), Vec(0, 0, 0), 1.0
    for index in range(contacts.count[0]):
        first, second = touching_shapes(contacts, index)
        side = sides[loads.shape_bodies[second]]
        if side * sides[loads.shape_bodies[first]] < 0:
            contact_force(scene.model, scene.data, index, loads.wrench.ctypes.data)
            record = contacts.numbers[index]
            push = side * transposed_times(record[contacts.frame_at :], load(loads.wrench, 0))
            force += push
            torque += cross(load(record, contacts.position_at) - origin, push)
            row[6] *= loads.wrench[0] <= 0 or is_physical(scene, loads, first, second)
    read_latches(scene, loads.latches)
    for latch in loads.latches.rows:
        side = sides[int(latch[BODY])]
        if side * sides[int(latch[HELD_BODY])] < 0:
            push = side * load(latch, FORCE)
            force += push
            torque += side * load(latch, TORQUE) + cross(load(latch, POINT) - origin, push)
            mark_loaded_trees(scene, loads)
            row[6] *= not bears_solver_load(scene, loads, int(latch[BODY]), 0)
    back, real = -load(probe.pose, 3), probe.pose[6]
    store(row, 0, turn(back, real, transposed_times(axes, force)))
    store(row, 3, turn(back, real, transposed_times(axes, torque)))
