"""Follows the contact force between each pair of links at every substep, and keeps the curves of the hardest impacts.

An impact lasts from when two links begin to press until they cease. Its force is the sum of its contacts' sizes.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats, FloatTables, Ints
from onorbit.base.kernel import Callback, copy, inlined, routine
from onorbit.base.vec import load, norm
from onorbit.parts.loads.solver_loads import SolverLoads, is_physical, solver_loads
from onorbit.physics.contact_list import contact_force, touching_shapes
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import SUBSTEP, Scene

MAX_PAIRS, MAX_IMPACTS, MAX_POINTS = 256, 8, 200

# A row of a pair or of an impact. SOFT is 1 once a contact with no material has had a part in it.
FIRST, SECOND, PEAK, TIME, IMPULSE, SOFT, COUNT = range(7)  # COUNT is of a pair's impacts, or of an impact's points
_WIDTH = 7
_TIME, _FORCE, _ERROR = range(3)  # of a point. The last bounds that of the line which ends there
PAIR_COUNT, HAS_MORE_PAIRS, _LAST_TIME = range(3)


class Impacts(Component):
    """It is no part of the simulation's state: its holder keeps `arrays`."""

    _only_observes = True

    totals: Floats
    pairs: FloatRows  # in the order in which they first pressed
    present: FloatRows  # by pair, the impact that is under way
    present_points: FloatTables
    hardest: FloatRows  # of those that are over
    hardest_points: FloatTables
    body_links: Ints
    loads: SolverLoads
    now: FloatRows  # scratch, by pair: the force, and whether it is soft

    def hooks(self) -> Sequence[Hook]:
        return [Hook(SUBSTEP, _follow)]

    @property
    def arrays(self) -> list[Array]:
        return [self.totals, self.pairs, self.present, self.present_points, self.hardest, self.hardest_points]

    def hardest_so_far(self) -> Iterator[tuple[Array, Array]]:
        """Yield each one's row and its points of time and force, in order of time. One may still be under way."""
        rows = np.concatenate([self.hardest, self.present])
        points = np.concatenate([self.hardest_points, self.present_points])
        chosen = [at for at in np.argsort(-rows[:, PEAK], kind="stable")[:MAX_IMPACTS] if rows[at, COUNT]]
        for at in sorted(chosen, key=lambda at: rows[at, TIME]):
            yield rows[at], points[at, : int(rows[at, COUNT]), :_ERROR]


def watch_impacts(engine: Engine) -> Impacts:
    mechanism = engine.mechanism
    count = min(MAX_PAIRS, math.comb(len(set(mechanism.model.geom_bodyid)), 2))
    return Impacts(
        totals=np.array([0.0, 0.0, engine.scene.time]),
        pairs=np.zeros((count, _WIDTH)),
        present=np.zeros((count, _WIDTH)),
        present_points=np.zeros((count, MAX_POINTS, 3)),
        hardest=np.zeros((MAX_IMPACTS, _WIDTH)),
        hardest_points=np.zeros((MAX_IMPACTS, MAX_POINTS, 3)),
        body_links=mechanism.body_links,
        loads=solver_loads(engine),
        now=np.zeros((count, 2)),
    )


@Callback
def _follow(scene: Scene, impacts: Impacts) -> None:
    loads, now = impacts.loads, impacts.now
    for contact in range(loads.contacts.count[0]):
        contact_force(scene.model, scene.data, contact, loads.wrench.ctypes.data)
        size = norm(load(loads.wrench, 0))
        if size > 0:
            first, second = touching_shapes(loads.contacts, contact)
            one, other = impacts.body_links[loads.shape_bodies[first]], impacts.body_links[loads.shape_bodies[second]]
            pair = _pair_of(impacts, min(one, other), max(one, other))
            if pair >= 0:
                now[pair, 0] += size
                now[pair, 1] = max(now[pair, 1], 1.0 - is_physical(scene, loads, first, second))
    for pair in range(int(impacts.totals[PAIR_COUNT])):
        if now[pair, 0] > 0 or impacts.present[pair, COUNT]:
            _extend(impacts, pair, scene.time, now[pair, 0], now[pair, 1])
            now[pair, 0] = now[pair, 1] = 0.0
    impacts.totals[_LAST_TIME] = scene.time


@inlined
def _pair_of(impacts: Impacts, first: int, second: int) -> int:
    """Return its row, or −1 if there is no room for one."""
    pairs, count = impacts.pairs, int(impacts.totals[PAIR_COUNT])
    for pair in range(count):
        if pairs[pair, FIRST] == first and pairs[pair, SECOND] == second:
            return pair
    if count == len(pairs):
        impacts.totals[HAS_MORE_PAIRS] = 1.0
        return -1
    pairs[count, FIRST], pairs[count, SECOND], impacts.totals[PAIR_COUNT] = first, second, count + 1
    return count


@routine
def _extend(impacts: Impacts, pair: int, time: float, force: float, soft: float) -> None:
    whole, impact, points = impacts.pairs[pair], impacts.present[pair], impacts.present_points[pair]
    if not impact[COUNT]:
        impact[FIRST], impact[SECOND], impact[PEAK], impact[IMPULSE], impact[SOFT] = whole[0], whole[1], 0.0, 0.0, 0.0
        whole[COUNT] += 1.0
        _add_point(impact, points, min(impacts.totals[_LAST_TIME], time), 0.0)
    last = points[int(impact[COUNT]) - 1]
    if time <= last[_TIME] and force == last[_FORCE]:  # a substep that is tried again
        return
    impulse = 0.5 * max(time - last[_TIME], 0.0) * (force + last[_FORCE])
    for row in (whole, impact):
        row[IMPULSE], row[SOFT] = row[IMPULSE] + impulse, max(row[SOFT], soft)
        if force > row[PEAK]:
            row[PEAK], row[TIME] = force, time
    _add_point(impact, points, time, force)
    if force == 0:
        _keep_if_hard(impacts, impact, points)
        impact[COUNT] = impact[PEAK] = 0.0


@routine
def _add_point(impact: Floats, points: FloatRows, time: float, force: float) -> None:
    """Once the curve is full, the point whose loss bends it least makes room. That is never the peak."""
    count = int(impact[COUNT])
    if count == len(points):
        least, lost = math.inf, 1
        for at in range(1, count - 1):
            before, after = points[at - 1], points[at + 1]
            share = (points[at, _TIME] - before[_TIME]) / max(after[_TIME] - before[_TIME], 1e-300)
            error = abs(points[at, _FORCE] - before[_FORCE] - share * (after[_FORCE] - before[_FORCE]))
            error += max(points[at, _ERROR], after[_ERROR])
            if error < least and points[at, _TIME] != impact[TIME]:
                least, lost = error, at
        count -= 1
        for at in range(lost, count):
            for part in range(3):
                points[at, part] = points[at + 1, part]
        points[lost, _ERROR] = least
    points[count, _TIME], points[count, _FORCE], points[count, _ERROR], impact[COUNT] = time, force, 0.0, count + 1


@inlined
def _keep_if_hard(impacts: Impacts, impact: Floats, points: FloatRows) -> None:
    kept, weakest = impacts.hardest, 0
    for at in range(len(kept)):
        if kept[at, PEAK] < kept[weakest, PEAK]:
            weakest = at
    if impact[PEAK] > kept[weakest, PEAK]:
        copy(impact, kept[weakest])
        for at in range(int(impact[COUNT])):
            copy(points[at], impacts.hardest_points[weakest, at])
