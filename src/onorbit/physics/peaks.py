"""The extremes of a run, taken at every substep. Samples at a steady rate would miss an impact or a step command."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats, FloatTables, Int32s
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import dot, load, norm
from onorbit.physics.contact_list import ContactList, contact_force, contact_list, touching_shapes
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.sampler import SampleIndex, sample_index
from onorbit.physics.scene import SUBSTEP, Scene

LOWEST, HIGHEST, SPEED, EFFORT = range(4)  # of a joint
FORCE, TIME, IMPULSE, _LAST_FORCE, _NEW_FORCE = range(5)  # of a link's contacts, whose sizes are summed


class Peaks(Component):
    """It is no part of the simulation's state: its holder keeps `arrays`.

    It sees the start of each substep and long step, so the recorded samples must be looked at as well.
    """

    _only_observes = True

    joints: FloatRows  # by coordinate. The position of a ball is left out
    squared_wrenches: FloatTables  # (source, body, force | torque)
    contacts: FloatRows  # by link
    last_time: Floats  # one number
    index: SampleIndex
    found: ContactList
    shape_bodies: Int32s
    wrench: Floats  # scratch

    def hooks(self) -> Sequence[Hook]:
        return [Hook(SUBSTEP, note_peaks)]

    @property
    def arrays(self) -> list[Array]:
        return [self.joints, self.squared_wrenches, self.contacts, self.last_time]


def watch_peaks(engine: Engine) -> Peaks:
    mechanism = engine.mechanism
    return Peaks(
        joints=np.tile([math.inf, -math.inf, 0.0, 0.0], (len(mechanism.coordinates), 1)),
        squared_wrenches=np.zeros((len(engine.wrench_sources), mechanism.model.nbody, 2)),
        contacts=np.zeros((len(mechanism.links) if mechanism.model.ngeom else 0, 5)),
        last_time=np.array([engine.scene.time]),
        index=sample_index(mechanism),
        found=contact_list(engine.data),
        shape_bodies=mechanism.model.geom_bodyid,
        wrench=np.zeros(6),
    )


@Callback
def note_peaks(scene: Scene, peaks: Peaks) -> None:
    dofs, squares, wrenches = scene.dofs, peaks.squared_wrenches, scene.wrenches
    for row in range(len(peaks.joints)):
        at, dof, ball_part, _ = peaks.index.coordinates[row]
        joint = peaks.joints[row]
        if ball_part < 0:
            joint[LOWEST], joint[HIGHEST] = (
                min(joint[LOWEST], dofs.position[at]),
                max(joint[HIGHEST], dofs.position[at]),
            )
        joint[SPEED] = max(joint[SPEED], abs(dofs.velocity[dof]))
        joint[EFFORT] = max(joint[EFFORT], abs(dofs.effort[dof]))
    for source in range(len(squares)):
        for body in range(squares.shape[1]):
            for part in range(2):
                vector = load(wrenches[source, body], 3 * part)
                squares[source, body, part] = max(squares[source, body, part], dot(vector, vector))
    _note_contacts(scene, peaks)


@inlined
def _note_contacts(scene: Scene, peaks: Peaks) -> None:
    links, seconds = peaks.contacts, max(scene.time - peaks.last_time[0], 0.0)
    for contact in range(peaks.found.count[0]):
        contact_force(scene.model, scene.data, contact, peaks.wrench.ctypes.data)
        for shape in touching_shapes(peaks.found, contact):
            links[peaks.index.body_links[peaks.shape_bodies[shape]], _NEW_FORCE] += norm(load(peaks.wrench, 0))
    for row in range(len(links)):
        link = links[row]
        link[IMPULSE] += 0.5 * seconds * (link[_LAST_FORCE] + link[_NEW_FORCE])
        if link[_NEW_FORCE] > link[FORCE]:
            link[FORCE], link[TIME] = link[_NEW_FORCE], scene.time
        link[_LAST_FORCE], link[_NEW_FORCE] = link[_NEW_FORCE], 0.0
    peaks.last_time[0] = scene.time
