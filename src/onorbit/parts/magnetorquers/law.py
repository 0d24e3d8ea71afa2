"""Magnetic dipoles in the Earth's field. A link feels the torque m × B, with B at its own centre of mass.

The force ∇(m·B) is left out: in low orbit it is about 1e-11 N for each A·m².
"""

from collections.abc import Sequence
from typing import Any

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.errors import Location
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.environment.igrf import YEARS, Igrf, check_dates, earth_fixed_field, igrf_from
from onorbit.orbit.frames import eci_from_earth_fixed
from onorbit.parts.delay_line import acting
from onorbit.parts.kind import DeviceContext
from onorbit.parts.mounts import Carriers
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event
from onorbit.physics.timetable import ORBIT_POSITION, vector


class Dipoles(Load):
    """One row for each magnetorquer, and then one for each residual dipole, whose command never changes."""

    _saved_as = "dipoles"

    command: Discrete[Floats]  # A·m²
    delayed_command: Floats = NOTHING
    fault_time: Discrete[Floats]  # s, from which it has `fault_dipole`; infinite for one that is sound
    fault_dipole: Discrete[Floats]
    has_warned: Discrete[bool] = False
    carriers: Carriers
    bodies: Ints
    axes: FloatRows  # in the link's frame
    max_dipoles: Floats
    igrf: Igrf
    earth_channel: int  # of the Earth-fixed axes in eci, one after another; −1 in free space
    scene: Scene

    @property
    def source(self) -> str:
        return "magnetic"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _twist), Hook(PLAN, _expect_faults)]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        if self.has_warned or self.earth_channel < 0 or self.scene.time <= self.igrf.times[-1]:
            return ()
        self.has_warned = True
        return [f"the run has passed {YEARS[-1]}-01-01, where IGRF-14 ends. The magnetic torque is extrapolated"]


class DipoleProbe(Probe):
    law: Dipoles
    first: int

    @property
    def measure(self) -> Callback:
        return _measure


def follow_field(context: DeviceContext, where: Location) -> dict[str, Any]:
    """Put the Earth's axes into the timetable, and return the fields of `Dipoles` that `field_at` needs."""
    orbit, channel = context.timetable.orbit, -1
    if orbit.is_free_space:
        context.notes.add("warning", "a dipole gives no torque, as free space has no Earth. Give an `orbit`.", where)
    else:
        check_dates(orbit.epoch, 0.0, context.keys.duration or 0.0, where)
        channel = context.timetable.add(9, lambda times, _: eci_from_earth_fixed(orbit.epoch, times).mT.reshape(-1, 9))
    return {"igrf": igrf_from(orbit.epoch), "earth_channel": channel, "scene": context.engine.scene}


@routine
def field_at(scene: Scene, law: Dipoles, position_world: Vec) -> Vec:
    """In world axes."""
    table, channel = scene.timetable, law.earth_channel
    if channel < 0:
        return Vec(0, 0, 0)
    x, y, z = vector(table, channel), vector(table, channel + 3), vector(table, channel + 6)
    r = vector(table, ORBIT_POSITION) + position_world
    field = earth_fixed_field(law.igrf, scene.time, Vec(dot(x, r), dot(y, r), dot(z, r)))
    return field.x * x + field.y * y + field.z * z


@inlined
def is_faulty(scene: Scene, law: Dipoles, row: int) -> bool:
    return scene.piece_time >= law.fault_time[row]


@inlined
def dipole_of(scene: Scene, law: Dipoles, row: int) -> float:
    return law.fault_dipole[row] if is_faulty(scene, law, row) else acting(law.command, law.delayed_command, row)


@Callback
def _twist(scene: Scene, law: Dipoles) -> None:
    bodies, carriers = scene.bodies, law.carriers
    for carrier in range(carriers.bodies.size):
        body, dipole, torque = carriers.bodies[carrier], Vec(0, 0, 0), Vec(0, 0, 0)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            dipole += dipole_of(scene, law, row) * load(law.axes[row], 0)
        if norm(dipole):
            torque = cross(times(bodies.rotation[body], dipole), field_at(scene, law, load(bodies.center[body], 0)))
        store(law.wrenches[body], 3, torque)


@Callback
def _expect_faults(scene: Scene, law: Dipoles) -> None:
    for row in range(law.fault_time.size):
        if not is_faulty(scene, law, row):
            expect_event(scene, law.fault_time[row])


@Callback
def _measure(scene: Scene, probe: DipoleProbe) -> None:
    sample = probe.rows[next_row(scene, probe)]
    for index in range(probe.width):
        sample[index] = dipole_of(scene, probe.law, probe.first + index)
