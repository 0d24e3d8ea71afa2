"""Copies the simulation's present state into arrays, from inside the loop."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, FloatRows, Floats, FloatTables, IntRows, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, load, rotation_vector, store
from onorbit.physics import inner_motion as inner
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.probe import Buffer, next_row
from onorbit.physics.samples import MOTION_SIZE
from onorbit.physics.scene import Bodies, Scene, angular_velocity, inertia_times, point_velocity
from onorbit.physics.timetable import value

_NO_TABLES = np.empty((0, 0, 0))


class SampleIndex(Block):
    """Where in MuJoCo's arrays each link, model and coordinate is."""

    link_bodies: Ints
    body_links: Ints
    body_models: Ints
    root_links: Ints
    coordinates: IntRows  # (position index, dof, part of a ball or −1, sign)
    model_masses: Floats  # scratch


def sample_index(mechanism: Mechanism) -> SampleIndex:
    order = {name: index for index, name in enumerate(mechanism.links)}
    link_models = np.array([*(link.model for link in mechanism.links.values()), -1])
    rows = [(c.position_index, c.dof, c.ball_part, c.sign) for c in mechanism.coordinates]
    return SampleIndex(
        link_bodies=np.array([link.body for link in mechanism.links.values()], np.int64),
        body_links=mechanism.body_links,
        body_models=link_models[mechanism.body_links],
        root_links=np.array([order[placement.root_link] for placement in mechanism.placements], np.int64),
        coordinates=np.array(rows, np.int64).reshape(-1, 4),
        model_masses=np.zeros(len(mechanism.placements)),
    )


class Sampler(Buffer):
    """General samples, laid out as `Samples` describes."""

    index: SampleIndex
    source_count: int
    orbit: FloatRows = np.empty((0, 0))
    air: Floats = np.empty(0)  # the density at the origin, where a component gives it
    links: FloatTables = _NO_TABLES
    models: FloatTables = _NO_TABLES
    momentum: FloatTables = _NO_TABLES
    joints: FloatTables = _NO_TABLES  # (sample, position | velocity | effort, coordinate)
    wrenches: FloatTables = _NO_TABLES  # (sample, source × link, 6)

    @property
    def measure(self) -> Callback:
        return take_sample

    @property
    def sample_bytes(self) -> int:
        return 8 * (MOTION_SIZE + 6 * self.source_count) * (self.index.link_bodies.size + 2)

    def allocate(self, capacity: int) -> None:
        links, models = self.index.link_bodies.size, self.index.root_links.size
        self.time, self.orbit = np.zeros(capacity), np.zeros((capacity, MOTION_SIZE))
        self.links, self.models = np.zeros((capacity, links, MOTION_SIZE)), np.zeros((capacity, models, MOTION_SIZE))
        self.momentum, self.air = np.zeros((capacity, models, 6)), np.zeros(capacity)
        self.joints = np.zeros((capacity, 3, len(self.index.coordinates)))
        self.wrenches = np.zeros((capacity, self.source_count * links, 6))

    def columns(self) -> Sequence[NDArray[np.float64]]:
        return self.time, self.orbit, self.links, self.models, self.momentum, self.joints, self.wrenches, self.air


@Callback
def take_sample(scene: Scene, sampler: Sampler) -> None:
    row, index = next_row(scene, sampler), sampler.index
    for channel in range(MOTION_SIZE):
        sampler.orbit[row, channel] = value(scene.timetable, channel)
    sampler.air[row] = scene.air_densities[0] if scene.air_densities.size else 0.0
    for link in range(index.link_bodies.size):
        write_motion(scene.bodies, index.link_bodies[link], sampler.links[row, link])
    _write_centers(scene, index, sampler.models[row], sampler.momentum[row])
    _add_angular_momenta(scene, index, sampler.models[row], sampler.momentum[row])
    _write_joints(scene, index, sampler.joints[row])
    wrenches = sampler.wrenches[row]
    clear(wrenches)
    for source in range(sampler.source_count):
        for body in range(index.body_links.size):
            owner = index.body_links[body]
            if owner >= 0:
                for part in range(6):
                    wrenches[source * index.link_bodies.size + owner, part] += scene.wrenches[source, body, part]


@routine
def write_motion(bodies: Bodies, body: int, motion: Floats) -> None:
    position = load(bodies.position[body], 0)
    store(motion, 0, position)
    store(motion, 3, load(bodies.quaternion[body], 1))
    motion[6] = bodies.quaternion[body, 0]
    store(motion, 7, point_velocity(bodies, body, position))
    store(motion, 10, angular_velocity(bodies, body))


@routine
def _write_centers(scene: Scene, index: SampleIndex, motions: FloatRows, momenta: FloatRows) -> None:
    """Write each model's motion and linear momentum. Sums are about its root link, so no digits are lost far out."""
    bodies, masses = scene.bodies, index.model_masses
    clear(masses)
    clear(momenta)
    for model in range(masses.size):
        write_motion(bodies, index.link_bodies[index.root_links[model]], motions[model])
    for body in range(index.body_models.size):
        owner, mass, center = index.body_models[body], bodies.mass[body], load(bodies.center[body], 0)
        if owner >= 0:
            masses[owner] += mass
            accumulate(momenta[owner], 0, mass * point_velocity(bodies, body, center))
            accumulate(momenta[owner], 3, mass * (center - load(motions[owner], 0)))
    for host in range(scene.inner_bodies.size):
        owner = index.body_models[scene.inner_bodies[host]]
        accumulate(momenta[owner], 0, load(scene.inner[host], inner.LINEAR))
        accumulate(momenta[owner], 3, load(scene.inner[host], inner.MOMENT))
    for model in range(masses.size):
        if masses[model] > 0:
            accumulate(motions[model], 0, load(momenta[model], 3) / masses[model])
            store(motions[model], 7, load(momenta[model], 0) / masses[model])
        store(momenta[model], 3, Vec(0, 0, 0))


@routine
def _add_angular_momenta(scene: Scene, index: SampleIndex, motions: FloatRows, momenta: FloatRows) -> None:
    bodies = scene.bodies
    for host in range(scene.inner_bodies.size):
        owner = index.body_models[scene.inner_bodies[host]]
        accumulate(
            momenta[owner], 3, inner.angular_about(scene, host, load(motions[owner], 0), load(motions[owner], 7))
        )
    for body in range(index.body_models.size):
        owner, center = index.body_models[body], load(bodies.center[body], 0)
        if owner >= 0:
            arm = center - load(motions[owner], 0)
            velocity = point_velocity(bodies, body, center) - load(motions[owner], 7)
            spin = inertia_times(bodies, body, angular_velocity(bodies, body)) + load(bodies.stored_momentum[body], 0)
            accumulate(momenta[owner], 3, spin + bodies.mass[body] * cross(arm, velocity))


@routine
def _write_joints(scene: Scene, index: SampleIndex, joints: FloatRows) -> None:
    dofs = scene.dofs
    for column in range(len(index.coordinates)):
        at, dof, part, sign = index.coordinates[column]
        position = dofs.position[at] if part < 0 else _rotation_vector_part(dofs.position, at, part)
        joints[0, column], joints[1, column] = sign * position, sign * dofs.velocity[dof]
        joints[2, column] = sign * dofs.effort[dof]


@inlined
def _rotation_vector_part(positions: Floats, at: int, part: int) -> float:
    turn = rotation_vector(load(positions, at + 1), positions[at])
    return (turn.x, turn.y, turn.z)[part]
