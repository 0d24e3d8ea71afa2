"""The measure `passive_safety`: the true closest approach of two centres of mass, if all thrust ended now."""

from typing import Any

from onorbit.base.kernel import Callback, routine
from onorbit.base.vec import Vec, store
from onorbit.control.frame import TrackedFrame, frame_at, locate_frame
from onorbit.control.mission.probes import Measured
from onorbit.control.rendezvous.coast import Field
from onorbit.control.rendezvous.planning import least_distances
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.frames.own_frames import is_own_frame, sway_of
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


@routine
def _falling(scene: Scene, frame: TrackedFrame) -> tuple[Vec, Vec]:
    """A model's own frame sways with its slosh and modes. Each mm/s of that would drift it by 18 m in a low orbit."""
    found = locate_frame(scene, frame)
    shift, slip = sway_of(scene, frame.body) if is_own_frame(frame.body) else (Vec(0, 0, 0), Vec(0, 0, 0))
    return found.position + shift, found.velocity + slip


@Callback
def _measure(scene: Scene, probe: PairProbe) -> None:
    (own, own_velocity), (client, velocity) = _falling(scene, probe.craft), _falling(scene, probe.client)
    row = probe.rows[next_row(scene, probe)]
    store(row, 0, vector(scene.timetable, ORBIT_POSITION) + client)
    store(row, 3, vector(scene.timetable, ORBIT_VELOCITY) + velocity)
    store(row, 6, own - client)
    store(row, 9, own_velocity - velocity)


def passive_safety(clock: Clock, field: Field, craft: Anchor, client: Anchor, orbits: float) -> LoopOutput[Measured]:
    def make_probe() -> Probe:
        return PairProbe(width=12, craft=frame_at(craft.body, craft.pose), client=frame_at(client.body, client.pose))

    def convert(time: Any, rows: Any) -> Measured:
        return Measured(time, least_distances(field, rows, 0.0, orbits))

    return LoopOutput(clock, None, make_probe, convert)
