"""What is remembered of two geoms while they touch: how fast they met, and the overlap that they were put into."""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import clear, inlined, routine
from onorbit.base.vec import dot, load
from onorbit.physics.constraint_rows import ALL, SCRATCH, VELOCITY, ConstraintRows, column, row_count
from onorbit.physics.contact.materials import Materials, elastic_law, is_physical, lacks_curvature
from onorbit.physics.contact_list import ContactList, normal_row, touching_shapes
from onorbit.physics.derivative import divide_by_mass
from onorbit.physics.mujoco_calls import mj_mulJacTVec
from onorbit.physics.scene import ENGINE_TROUBLE, Scene

FORGIVEN, IMPACT_SPEED, _OVERLAP, _CLOSING, CORNER_COUNT, CORNERS = range(6)  # the columns of `memories`
MAX_CORNERS = 4  # of a patch, each a point of both geoms
_WIDTH = CORNERS + 6 * MAX_CORNERS
NO_CURVATURE, TOO_DEEP = range(2)  # the rows of `doubts`
ALIKE = 0.5  # the least cosine between the normals of one impact
PAIRS_PER_GEOM = 8

# A contact that is pressed and not struck is damped as if it had been struck at this share of the speed that would
# have taken it so deep. Its own low speed would make the damping boundless.
PRESSED_SHARE = 0.25
PHASE = 0.12  # rad of an impact's vibration per substep, so that samples come within 0.2 % of a smooth peak


class Touches(Block):
    count: Discrete[int] = 0
    geoms: Discrete[IntRows]
    memories: Discrete[FloatRows]
    doubts: Discrete[FloatRows]  # when each first arose, or NaN, and its two geoms
    doubt_count: Discrete[int] = 0
    deepest: Ints  # scratch: each pair's deepest contact
    force: Floats  # scratch, per dof
    response: Floats


def no_touches(geom_count: int, dof_count: int) -> Touches:
    most = min(geom_count**2 // 2, PAIRS_PER_GEOM * geom_count)
    return Touches(
        geoms=np.zeros((most, 2), np.int64),
        memories=np.zeros((most, _WIDTH)),
        doubts=np.full((2, 3), np.nan),
        deepest=np.zeros(most, np.int64),
        force=np.zeros(dof_count),
        response=np.zeros(dof_count),
    )


@inlined
def find_pair(touches: Touches, a: int, b: int) -> int:
    for pair in range(touches.count):
        if touches.geoms[pair, 0] == a and touches.geoms[pair, 1] == b:
            return pair
    return -1


@inlined
def are_one_pair(materials: Materials, a: int, b: int, c: int, d: int) -> bool:
    """Whether two pairs of geoms are pieces of the same two shapes."""
    shape = materials.shape
    return (shape[a] == shape[c] and shape[b] == shape[d]) or (shape[a] == shape[d] and shape[b] == shape[c])


@routine
def remember(scene: Scene, touches: Touches, found: ContactList, rows: ConstraintRows, materials: Materials) -> bool:
    """Return whether what is forgiven has changed."""
    _list_pairs(scene, touches, found)
    has_changed = False
    for pair in range(touches.count):
        (a, b), memory, contact = touches.geoms[pair], touches.memories[pair], touches.deepest[pair]
        before, overlap = memory[FORGIVEN], -found.numbers[contact, found.distance_at]
        if scene.is_moved:  # no motion has led to this overlap, so it holds no energy
            memory[FORGIVEN] += max(overlap - memory[_OVERLAP], 0.0)
        memory[FORGIVEN], memory[_OVERLAP] = min(memory[FORGIVEN], overlap), overlap
        has_changed |= memory[FORGIVEN] != before
        if is_physical(materials, a, b):
            _follow_impact(scene, touches, rows, materials, pair, normal_row(found, contact))
    for pair in range(touches.count):
        if touches.memories[pair, IMPACT_SPEED]:  # it outlasts a slide from one piece to the next
            for other in range(touches.count):
                (a, b), (c, d), memory = touches.geoms[pair], touches.geoms[other], touches.memories[other]
                one, another = found.numbers[touches.deepest[pair]], found.numbers[touches.deepest[other]]
                is_alike = abs(dot(load(one, found.frame_at), load(another, found.frame_at))) > ALIKE
                if is_alike and are_one_pair(materials, a, b, c, d):
                    memory[IMPACT_SPEED] = max(memory[IMPACT_SPEED], touches.memories[pair, IMPACT_SPEED])
    return has_changed


@inlined
def _list_pairs(scene: Scene, touches: Touches, found: ContactList) -> None:
    deepest, records = touches.deepest, found.numbers
    deepest[: touches.count] = -1
    for contact in range(found.count[0]):
        if normal_row(found, contact) < 0:
            continue
        a, b = touching_shapes(found, contact)
        pair = find_pair(touches, a, b)
        if pair < 0 and touches.count == deepest.size:
            scene.failure = ENGINE_TROUBLE
        elif pair < 0:
            pair, touches.count = touches.count, touches.count + 1
            touches.geoms[pair, 0], touches.geoms[pair, 1], deepest[pair] = a, b, contact
            clear(touches.memories[pair])
        elif deepest[pair] < 0 or records[contact, found.distance_at] < records[deepest[pair], found.distance_at]:
            deepest[pair] = contact
    for pair in range(touches.count - 1, -1, -1):
        if deepest[pair] < 0:
            last = touches.count = touches.count - 1
            touches.geoms[pair, 0], touches.geoms[pair, 1] = touches.geoms[last, 0], touches.geoms[last, 1]
            deepest[pair] = deepest[last]
            for place in range(_WIDTH):
                touches.memories[pair, place] = touches.memories[last, place]


@inlined
def _follow_impact(
    scene: Scene, touches: Touches, rows: ConstraintRows, materials: Materials, pair: int, row: int
) -> None:
    (a, b), memory = touches.geoms[pair], touches.memories[pair]
    depth, closing = memory[_OVERLAP] - memory[FORGIVEN], -column(rows, VELOCITY)[row]
    slowing, memory[_CLOSING] = (memory[_CLOSING] - closing) / scene.horizon if memory[IMPACT_SPEED] else 0.0, closing
    if depth <= 0:
        memory[IMPACT_SPEED] = 0.0
        return
    if lacks_curvature(materials, a, b):
        _doubt(scene, touches, NO_CURVATURE, a, b)
    if depth > 1.8 * (materials.safe_depth[a] + materials.safe_depth[b]):
        _doubt(scene, touches, TOO_DEEP, a, b)
    frequency = math.sqrt(elastic_law(materials, a, b, depth)[1] * _mobility(scene, touches, rows, row))
    memory[IMPACT_SPEED] = max(memory[IMPACT_SPEED], closing, PRESSED_SHARE * frequency * depth)
    amplitude = math.hypot(closing, slowing / frequency)
    if amplitude > 0:  # a small vibration about a steady load hides only a small peak
        easing = math.sqrt(max(frequency * depth / amplitude, 1.0))
        scene.next_substep = min(scene.next_substep, easing * PHASE / frequency)


@inlined
def _mobility(scene: Scene, touches: Touches, rows: ConstraintRows, row: int) -> float:
    """Return J·M⁻¹·Jᵀ of one row."""
    unit = column(rows, SCRATCH)[: row_count(rows, ALL)]
    clear(unit)
    unit[row] = 1.0
    mj_mulJacTVec(scene.model, scene.data, touches.force.ctypes.data, unit.ctypes.data)
    divide_by_mass(scene, touches.force, touches.response)
    total = 0.0
    for dof in range(touches.force.size):
        total += touches.force[dof] * touches.response[dof]
    return total


@inlined
def _doubt(scene: Scene, touches: Touches, which: int, a: int, b: int) -> None:
    doubt = touches.doubts[which]
    if math.isnan(doubt[0]):
        doubt[0], doubt[1], doubt[2], touches.doubt_count = scene.time, a, b, touches.doubt_count + 1
