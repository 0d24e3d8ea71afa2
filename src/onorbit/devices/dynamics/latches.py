"""What the equations of motion and the control laws see of the grippers' latches."""

import numpy as np

from onorbit.base.block import Block, FloatRows, Int32s, IntRows, Ints
from onorbit.base.kernel import clear, routine
from onorbit.parts.grippers.latch import TORQUE_SCALE
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Bodies

WELD, NEAR, FAR = range(3)  # the columns of `Ties.rows`: the latch, and its bodies as seen from the robot


class Latches(Block):
    rows: Ints  # among MuJoCo's equalities, of which the next three are views
    first_body: Int32s
    second_body: Int32s  # 0 while it is open
    geometry: FloatRows
    rigid_groups: Int32s  # by body
    is_reached: Ints  # scratch, likewise


class Ties(Block):
    """The latches that lead from a robot to its payloads, and the one that anchors its floating base."""

    latches: Latches
    own_roots: Ints
    floats: Ints  # by body: 1 for a root that flies free
    # What `find_ties` finds.
    is_carried: Ints  # by root body
    rows: IntRows  # one for each payload, after that of its holder. The anchor's follows them
    count: int = 0  # of payloads
    is_anchored: bool = False


def latches_of(engine: Engine) -> Latches:
    model = engine.mechanism.model
    return Latches(
        rows=np.array(engine.mechanism.spare_welds, np.int64),
        first_body=model.eq_obj1id,
        second_body=model.eq_obj2id,
        geometry=model.eq_data,
        rigid_groups=model.body_weldid,
        is_reached=np.zeros(model.nbody, np.int64),
    )


def make_ties(engine: Engine, own_roots: list[int]) -> Ties:
    model = engine.mechanism.model
    return Ties(
        latches=latches_of(engine),
        own_roots=np.array(own_roots, np.int64),
        floats=(model.body_dofnum == 6).astype(np.int64),
        is_carried=np.zeros(model.nbody, np.int64),
        rows=np.zeros((len(engine.mechanism.spare_welds), 3), np.int64),
    )


@routine
def find_ties(bodies: Bodies, ties: Ties) -> None:
    """A latch that closes a loop is left out, as is one that lets its target turn."""
    latches, roots = ties.latches, bodies.root
    clear(ties.is_carried)
    for root in ties.own_roots:
        ties.is_carried[root] = 1
    ties.count, ties.is_anchored = 0, False
    for sweep in range(latches.rows.size + 1):  # one latch may lead to another. The last sweep looks for an anchor
        for weld in latches.rows:
            near, far = latches.first_body[weld], latches.second_body[weld]
            if not (far and latches.geometry[weld, TORQUE_SCALE]):
                continue
            if ties.is_carried[roots[far]]:
                near, far = far, near
            if ties.is_carried[roots[far]] or not ties.is_carried[roots[near]]:
                continue
            row = ties.rows[ties.count]
            row[WELD], row[NEAR], row[FAR] = weld, near, far
            if ties.floats[roots[far]]:
                ties.is_carried[roots[far]] = 1
                ties.count += 1
            elif sweep == latches.rows.size and ties.floats[ties.own_roots[0]]:
                ties.is_anchored = True
                return


@routine
def are_latched(latches: Latches, body: int, other: int) -> bool:
    """Whether latches, with no joint between them, keep two bodies from moving against each other."""
    groups, is_reached = latches.rigid_groups, latches.is_reached
    clear(is_reached)
    is_reached[groups[body]] = 1
    for _ in range(latches.rows.size):
        for row in latches.rows:
            first, second = groups[latches.first_body[row]], groups[latches.second_body[row]]
            if latches.second_body[row] and is_reached[first] != is_reached[second]:
                is_reached[first] = is_reached[second] = 1
    return groups[body] != groups[other] and is_reached[groups[other]] > 0
