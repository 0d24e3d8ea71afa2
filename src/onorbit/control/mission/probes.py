"""What requirements measure that no device does: links' contact force and lost mass, and a frame's surroundings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onorbit.base.block import Floats, Ints
from onorbit.base.kernel import Callback
from onorbit.base.vec import load, norm
from onorbit.environment import local
from onorbit.orbit.constants import MU
from onorbit.orbit.elements import elements_from_state
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor
from onorbit.parts.frames.point_motion import ORIENTATION, VELOCITY, WIDTH, point_on
from onorbit.parts.frames.relative_motion import RelativeMotionProbe
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.solver_loads import SolverLoads, is_physical, solver_loads
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.attitudes import in_own_axes
from onorbit.physics.clock import Clock
from onorbit.physics.contact_list import contact_force, touching_shapes
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class Measured:
    time: Any
    value: Any
    physical: Any = True


class ContactForceProbe(Probe):
    """The sum of the contact forces' sizes, so that the two sides of a squeeze do not cancel."""

    _added_columns = 1  # whether it is physical

    is_own: Ints  # by geom, as is the next
    is_other: Ints
    loads: SolverLoads

    @property
    def measure(self) -> Callback:
        return _sum_contacts


class MassLostProbe(Probe):
    masses: Floats  # of every link, as they are now
    links: Ints
    first_mass: float

    @property
    def measure(self) -> Callback:
        return _sum_mass_lost


@Callback
def _sum_contacts(scene: Scene, probe: ContactForceProbe) -> None:
    row, contacts = probe.rows[next_row(scene, probe)], probe.loads.contacts
    row[0], row[1] = 0.0, 1.0
    for index in range(contacts.count[0]):
        first, second = touching_shapes(contacts, index)
        if (probe.is_own[first] and probe.is_other[second]) or (probe.is_own[second] and probe.is_other[first]):
            contact_force(scene.model, scene.data, index, probe.loads.wrench.ctypes.data)
            size = norm(load(probe.loads.wrench, 0))
            row[0] += size
            row[1] *= size == 0 or is_physical(scene, probe.loads, first, second)


@Callback
def _sum_mass_lost(scene: Scene, probe: MassLostProbe) -> None:
    total = 0.0
    for link in probe.links:
        total += probe.masses[link]
    probe.rows[next_row(scene, probe), 0] = probe.first_mass - total


def contact_force_on(clock: Clock, own: Ints, others: Ints) -> LoopOutput[Measured]:
    """Both are geoms. Only contacts between one of each count."""
    engine = clock.engine
    is_own, is_other = (np.isin(range(engine.mechanism.model.ngeom), each).astype(np.int64) for each in (own, others))

    def make_probe() -> Probe:
        return ContactForceProbe(width=2, is_own=is_own, is_other=is_other, loads=solver_loads(engine))

    return LoopOutput(clock, None, make_probe, lambda time, rows: Measured(time, rows[:, 0], rows[:, 1] > 0))


def mass_lost_by(clock: Clock, links: Ints) -> LoopOutput[Measured]:
    masses = clock.engine.link_masses
    first = sum(masses[links].tolist())
    return LoopOutput(
        clock, None, lambda: MassLostProbe(width=1, masses=masses, links=links, first_mass=first), as_numbers
    )


def surroundings_of(context: DeviceContext, frame: Anchor, measure: str) -> LoopOutput[Measured]:
    """At the frame's origin: the magnetic field in its own axes, the eclipse fraction, or something of its orbit."""
    orbit, field, ends = context.timetable.orbit, context.environment.gravity, (frame, REFERENCE_FRAMES["eci"])

    def make_probe() -> Probe:
        source, target = (point_on(context.engine, end.body, end.pose) for end in ends)
        return RelativeMotionProbe(width=WIDTH, source=source, target=target, is_relative=True)

    def convert(time: Any, rows: Any) -> Measured:
        position, orientation = rows[:, :ORIENTATION], rows[:, ORIENTATION:VELOCITY]
        if measure == "eclipse_fraction":
            return Measured(time, local.eclipse_fraction(orbit, time, position))
        if measure == "altitude":
            return Measured(time, local.altitude(field, orbit, time, position))
        if measure != "magnetic_field":
            return Measured(
                time, getattr(elements_from_state(position, rows[:, VELOCITY:][:, :3], field.mu or MU), measure)
            )
        return Measured(time, in_own_axes(orientation, local.magnetic_field(orbit, time, position)))

    if measure == "magnetic_field":  # so that a date outside IGRF is refused before the run
        local.magnetic_field(orbit, np.array([0.0, context.keys.duration or 0.0]), np.ones((2, 3)))
    return LoopOutput(context.clock, None, make_probe, convert)


def as_numbers(time: Any, rows: Any) -> Measured:
    return Measured(time, rows[:, 0])
