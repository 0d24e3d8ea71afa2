"""The least signed distance between two sets of collision shapes."""

import math

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, dot, load, norm
from onorbit.control.mission.probes import Measured, as_numbers
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.mujoco_calls import mj_geomDistance
from onorbit.physics.probe import Probe, next_row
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
            gap = _sphere_gap(probe, a, b)
            if gap < nearest:
                nearest, first, second = gap, a, b
    least = _distance(scene, first, second, nearest + 2.0 * (probe.radius[first] + probe.radius[second]))
    for a in probe.own:
        for b in probe.others:
            if (a != first or b != second) and _sphere_gap(probe, a, b) < least:
                least = min(least, _distance(scene, a, b, least))
    probe.rows[next_row(scene, probe), 0] = least


@inlined
def _distance(scene: Scene, a: int, b: int, most: float) -> float:
    """It is over `most` if the shapes are further apart than that."""
    return mj_geomDistance(scene.model, scene.data, a, b, max(most, 0.0) + _SPARE, 0)


@inlined
def _sphere_gap(probe: ClearanceProbe, a: int, b: int) -> float:
    """The shapes' own distance is no less. Two planes have none."""
    if probe.radius[a] > 0 and probe.radius[b] > 0:
        return norm(load(probe.center[a], 0) - load(probe.center[b], 0)) - probe.radius[a] - probe.radius[b]
    plane, shape = (b, a) if probe.radius[a] > 0 else (a, b)
    normal = Vec(probe.axes[plane, 2], probe.axes[plane, 5], probe.axes[plane, 8])
    height = dot(normal, load(probe.center[shape], 0) - load(probe.center[plane], 0))
    return height - probe.radius[shape] if probe.radius[shape] > 0 else math.inf
