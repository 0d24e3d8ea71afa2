"""The peak force and torque of every joint, at every substep.

One joint's probe runs the inverse dynamics, and a single pass up the tree then serves all the others.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from onorbit.base.block import FloatRows, FloatTables, IntRows
from onorbit.base.errors import InputError
from onorbit.base.kernel import Callback, call, clear
from onorbit.base.pose import IDENTITY
from onorbit.base.vec import accumulate, cross, load, norm, times
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.joint_cuts import JointCut, JointCuts, JointLoadProbe, wrench_probe
from onorbit.parts.loads.solver_loads import SolverLoads, bears_solver_load, mark_loaded_trees, solver_loads
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import SAMPLE, SUBSTEP, Scene


class JointPeaks(Component):
    """It is no part of the simulation's state: its holder keeps `peaks`."""

    _only_observes = True

    peaks: FloatTables  # (joint, force | torque, size | its time | 1 if it is physical)
    period: int  # ticks between looks inside a long step
    bodies: IntRows  # by joint: the body that hangs from it, and its child
    points: FloatRows  # its origin, in its child
    probe: JointLoadProbe  # of any joint, for the sake of its `interactions`
    run_probe: int  # the address of its hook
    applied: FloatRows  # scratch, laid out as those: our hooks' loads on each body and on all that it carries
    loads: SolverLoads

    def hooks(self) -> Sequence[Hook]:
        return [Hook(SUBSTEP, _note_peaks), Hook(SAMPLE, _note_peaks, self.period)]


def watch_joint_peaks(context: DeviceContext, rate: float) -> tuple[list[str], JointPeaks]:
    """Return the joints whose loads are determined, and their watcher."""
    cuts, found, engine = JointCuts(context), {}, context.engine
    for name in cuts.names:
        with suppress(InputError):
            found[name] = cuts.find(name)
    last = context.mechanism.model.nbody - 1  # which carries no other
    probe = wrench_probe(engine, JointCut(last, 0, last, IDENTITY, IDENTITY.position))
    return list(found), JointPeaks(
        peaks=np.zeros((len(found), 2, 3)),
        period=context.clock.period(rate),
        bodies=np.array([(cut.hanging, cut.child_body) for cut in found.values()], np.int64).reshape(-1, 2),
        points=np.array([cut.point for cut in found.values()], float).reshape(-1, 3),
        probe=probe,
        run_probe=probe.measure.address,
        applied=np.zeros_like(engine.data.cfrc_int),
        loads=solver_loads(engine),
    )


@Callback
def _note_peaks(scene: Scene, watch: JointPeaks) -> None:
    bodies, applied, wrenches = scene.bodies, watch.applied, scene.wrenches
    watch.probe.count = 0
    call(watch.run_probe, scene, watch.probe)
    clear(applied)
    for body in range(len(applied) - 1, 0, -1):
        arm = load(bodies.center[body], 0) - load(bodies.subtree_center[bodies.root[body]], 0)
        for source in range(len(wrenches)):
            force = load(wrenches[source, body], 0)
            accumulate(applied[body], 0, load(wrenches[source, body], 3) + cross(arm, force))
            accumulate(applied[body], 3, force)
        accumulate(applied[bodies.parent[body]], 0, load(applied[body], 0))
        accumulate(applied[bodies.parent[body]], 3, load(applied[body], 3))
    is_marked = False
    for joint in range(len(watch.bodies)):
        top, child = watch.bodies[joint, 0], watch.bodies[joint, 1]
        point = load(bodies.position[child], 0) + times(bodies.rotation[child], load(watch.points[joint], 0))
        force = load(watch.probe.interactions[top], 3) - load(applied[top], 3)
        torque = load(watch.probe.interactions[top], 0) - load(applied[top], 0)
        torque += cross(load(bodies.subtree_center[bodies.root[top]], 0) - point, force)
        for part, size in enumerate((norm(force), norm(torque))):
            peak = watch.peaks[joint, part]
            if size > peak[0]:
                if not is_marked:
                    mark_loaded_trees(scene, watch.loads)
                    is_marked = True
                peak[0] = size
                peak[1] = scene.time
                peak[2] = not bears_solver_load(scene, watch.loads, top, bodies.parent[top])
