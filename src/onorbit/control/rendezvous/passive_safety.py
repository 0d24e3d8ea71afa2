"""The measure `passive_safety`: the true closest approach of two centres of mass, if all thrust ended now."""

from typing import Any

from onorbit.base.kernel import Callback
from onorbit.base.vec import store
from onorbit.control.frame import TrackedFrame, frame_at, locate_frame
from onorbit.control.mission.probes import Measured
from onorbit.control.rendezvous.coast import Field
from onorbit.control.rendezvous.planning import least_distances
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, vector


class PairProbe(Probe):
    craft: TrackedFrame
    client: TrackedFrame

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: PairProbe) -> None:
    craft, client = locate_frame(scene, probe.craft), locate_frame(scene, probe.client)
    row = probe.rows[next_row(scene, probe)]
    store(row, 0, vector(scene.timetable, ORBIT_POSITION) + client.position)
    store(row, 3, vector(scene.timetable, ORBIT_VELOCITY) + client.velocity)
    store(row, 6, craft.position - client.position)
    store(row, 9, craft.velocity - client.velocity)


def passive_safety(clock: Clock, field: Field, craft: Anchor, client: Anchor, orbits: float) -> LoopOutput[Measured]:
    def make_probe() -> Probe:
        return PairProbe(width=12, craft=frame_at(craft.body, craft.pose), client=frame_at(client.body, client.pose))

    def convert(time: Any, rows: Any) -> Measured:
        return Measured(time, least_distances(field, rows, 0.0, orbits))

    return LoopOutput(clock, None, make_probe, convert)
