"""The least signed distance between two sets of collision shapes."""

import math

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.control.mission.probes import Measured, as_numbers
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.mujoco_calls import mj_geomDistance
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.proximity import sphere_gap
from onorbit.physics.scene import Scene

_SPARE = 1e-3  # m: MuJoCo looks this much further than the distance that is to be beaten


class ClearanceProbe(Probe):
    own: Ints  # geoms
    others: Ints
    radius: Floats  # of each geom's bounding sphere; 0 for a plane
    center: FloatRows
    axes: FloatRows

    @property
    def measure(self) -> Callback:
        return _measure


def clearance_between(clock: Clock, own: Ints, others: Ints) -> LoopOutput[Measured]:
    radius, data = clock.engine.mechanism.model.geom_rbound, clock.engine.data

    def make_probe() -> Probe:
        return ClearanceProbe(
            width=1, own=own, others=others, radius=radius, center=data.geom_xpos, axes=data.geom_xmat
        )

    return LoopOutput(clock, None, make_probe, as_numbers)


@Callback
def _measure(scene: Scene, probe: ClearanceProbe) -> None:
    """The pair whose bounding spheres are nearest goes first, and its distance rules most others out."""
    nearest, first, second = math.inf, probe.own[0], probe.others[0]
    for a in probe.own:
        for b in probe.others:
            gap = sphere_gap(probe.radius, probe.center, probe.axes, a, b)
            if gap < nearest:
                nearest, first, second = gap, a, b
    least = _distance(scene, first, second, nearest + 2.0 * (probe.radius[first] + probe.radius[second]))
    for a in probe.own:
        for b in probe.others:
            if (a != first or b != second) and sphere_gap(probe.radius, probe.center, probe.axes, a, b) < least:
                least = min(least, _distance(scene, a, b, least))
    probe.rows[next_row(scene, probe), 0] = least


@inlined
def _distance(scene: Scene, a: int, b: int, most: float) -> float:
    """It is over `most` if the shapes are further apart than that."""
    return mj_geomDistance(scene.model, scene.data, a, b, max(most, 0.0) + _SPARE, 0)
