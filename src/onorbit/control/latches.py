"""What control laws see of the grippers' latches."""

import numpy as np

from onorbit.base.block import Block, Int32s, Ints
from onorbit.base.kernel import routine
from onorbit.physics.engine import Engine


class Latches(Block):
    rows: Ints  # among MuJoCo's equalities, of which the next two are views
    first_body: Int32s
    second_body: Int32s  # 0 while it is open
    rigid_groups: Int32s  # by body


def latches_of(engine: Engine) -> Latches:
    model = engine.mechanism.model
    return Latches(
        rows=np.array(engine.mechanism.spare_welds, np.int64),
        first_body=model.eq_obj1id,
        second_body=model.eq_obj2id,
        rigid_groups=model.body_weldid,
    )


@routine
def are_latched(latches: Latches, body: int, other: int) -> bool:
    """Whether a latch, with no joint on either side of it, keeps two bodies from moving against each other."""
    groups = latches.rigid_groups
    for row in latches.rows:
        first, second = groups[latches.first_body[row]], groups[latches.second_body[row]]
        joins = (first == groups[body] and second == groups[other]) or (
            first == groups[other] and second == groups[body]
        )
        if joins and latches.second_body[row]:
            return True
    return False
