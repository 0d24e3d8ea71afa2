"""Prepares the points at which materials touch, before they become rows of the solver.

Where faces of meshes or cylinders lie within 5° of each other, MuJoCo takes one's normal and keeps any four corners of
the patch. The deepest point may be lost, which makes energy, and the four change from stage to stage, which makes
chatter. So such a pair gets its true normal and deepest point, and keeps its corners until they slide.

The points of one face are then put into one plane. Sticking at heights that differ by a micrometre, they would fight.
"""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Int32s
from onorbit.base.kernel import copy, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times, transposed_times
from onorbit.physics.contact.materials import Materials, is_physical, sharpness_of
from onorbit.physics.contact.touches import (
    CORNER_COUNT,
    CORNERS,
    FORGIVEN,
    MAX_CORNERS,
    Touches,
    are_one_pair,
    find_pair,
)
from onorbit.physics.contact_list import ContactList, exclude, is_excluded, touching_shapes
from onorbit.physics.mujoco_calls import mj_addContact, mj_geomDistance
from onorbit.physics.scene import Scene

# Places among a contact's friction coefficients that MuJoCo leaves unused.
_WAITING, FADING = 3, 4  # its depth until it has been flattened, and the share that its weight loses
LEAST_DEPTH = 1e-10  # m: less gives no normal
ONE_FACE = math.cos(0.1)  # of the angle between two normals
MAX_DRIFT = 0.02  # of the patch's width

_GEOM = mujoco.mjtGeom
_SPHERE, _ELLIPSOID = int(_GEOM.mjGEOM_SPHERE), int(_GEOM.mjGEOM_ELLIPSOID)
_CYLINDER, _MESH = int(_GEOM.mjGEOM_CYLINDER), int(_GEOM.mjGEOM_MESH)


class Patches(Block):
    kinds: Int32s  # by geom, as are the next two
    centers: FloatRows
    axes: FloatRows
    found_count: int = 0  # of the contacts, which MuJoCo itself has found
    ends: Floats  # scratch: the deepest point of each geom
    corners: Floats  # scratch: as `Touches` remembers them


def make_patches(model: mujoco.MjModel, data: mujoco.MjData) -> Patches:
    ends, corners = np.zeros(6), np.zeros(6 * MAX_CORNERS)
    return Patches(kinds=model.geom_type, centers=data.geom_xpos, axes=data.geom_xmat, ends=ends, corners=corners)


@inlined
def _needs_patch(patches: Patches, materials: Materials, a: int, b: int) -> bool:
    one, other = patches.kinds[a], patches.kinds[b]
    is_round = one in (_SPHERE, _ELLIPSOID) or other in (_SPHERE, _ELLIPSOID)
    return is_physical(materials, a, b) and not is_round and (one in (_CYLINDER, _MESH) or other in (_CYLINDER, _MESH))


@inlined
def _end_of_pair(patches: Patches, found: ContactList, first: int) -> int:
    stop = first + 1
    while stop < patches.found_count and touching_shapes(found, stop) == touching_shapes(found, first):
        stop += 1
    return stop


@routine
def replace_points(scene: Scene, patches: Patches, found: ContactList, touches: Touches, materials: Materials) -> None:
    patches.found_count, stop = found.count[0], 0
    while stop < patches.found_count:
        first, stop = stop, _end_of_pair(patches, found, stop)
        a, b = touching_shapes(found, first)
        if not _needs_patch(patches, materials, a, b):
            continue
        depth = -mj_geomDistance(scene.model, scene.data, a, b, 1.0, patches.ends.ctypes.data)
        if depth < LEAST_DEPTH:
            continue
        apart, pair = load(patches.ends, 0) - load(patches.ends, 3), find_pair(touches, a, b)
        normal, forgiven, fading = apart / norm(apart), touches.memories[pair, FORGIVEN] if pair >= 0 else 0.0, 0.0
        count = int(touches.memories[pair, CORNER_COUNT]) if pair >= 0 else 0
        if count:
            copy(touches.memories[pair, CORNERS:], patches.corners)
        else:
            count = _take_corners(patches, found, first, stop)
        for corner in range(count if count > 1 else 0):
            on_a, on_b = _corner(patches, patches.corners, corner, a, b)
            own = min(dot(on_a - on_b, normal), depth)
            if own > forgiven:
                fading = max(fading, ((own - forgiven) / (depth - forgiven)) ** sharpness_of(materials, a, b))
                _add_point(scene, found, first, 0.5 * (on_a + on_b), normal, own, 0.0)
        # Between parallel faces the deepest point is anywhere, so it counts only as far as the corners fall short.
        _add_point(scene, found, first, load(patches.ends, 3) + 0.5 * apart, normal, depth, fading)
        for contact in range(first, stop):
            exclude(found, contact)


@inlined
def _add_point(scene: Scene, found: ContactList, like: int, at: Vec, normal: Vec, depth: float, fading: float) -> None:
    if mj_addContact(scene.model, scene.data, found.numbers[like].ctypes.data):
        return  # the arena is full, which fails the run
    record = found.numbers[found.count[0] - 1]
    record[found.distance_at], record[found.friction_at + FADING] = -depth, fading
    _place(found, record, at, normal)


@inlined
def _place(found: ContactList, record: Floats, at: Vec, normal: Vec) -> None:
    tangent = cross(load(record, found.frame_at + 6), normal)
    tangent = tangent / norm(tangent)
    store(record, found.position_at, at)
    store(record, found.frame_at, normal)
    store(record, found.frame_at + 3, tangent)
    store(record, found.frame_at + 6, cross(normal, tangent))


@inlined
def depth_of(found: ContactList, touches: Touches, contact: int) -> float:
    """Beyond the overlap that its geoms were put into."""
    a, b = touching_shapes(found, contact)
    pair = find_pair(touches, a, b)
    return -found.numbers[contact, found.distance_at] - (touches.memories[pair, FORGIVEN] if pair >= 0 else 0.0)


@inlined
def weight_of(found: ContactList, contact: int, depth_share: float, sharpness: float) -> float:
    return depth_share**sharpness * (1.0 - found.numbers[contact, found.friction_at + FADING])


@routine
def flatten_faces(found: ContactList, touches: Touches, materials: Materials) -> None:
    """Give the points of a face their weighted mean of normals and of heights, which keeps their resultant."""
    records, count = found.numbers, found.count[0]
    for contact in range(count):
        a, b = touching_shapes(found, contact)
        counts = is_physical(materials, a, b) and not is_excluded(found, contact)
        records[contact, found.friction_at + _WAITING] = depth_of(found, touches, contact) if counts else 0.0
    for _ in range(count):
        deepest, depth = -1, 0.0
        for contact in range(count):
            if records[contact, found.friction_at + _WAITING] > depth:
                deepest, depth = contact, records[contact, found.friction_at + _WAITING]
        if deepest < 0:
            return
        (a, b), facing = touching_shapes(found, deepest), load(records[deepest], found.frame_at)
        normal, center, total, sharpness = Vec(0, 0, 0), Vec(0, 0, 0), 0.0, sharpness_of(materials, a, b)
        for is_placing in (False, True):
            for contact in range(count):
                (c, d), record = touching_shapes(found, contact), records[contact]
                sign, own = (
                    1.0 if materials.shape[c] == materials.shape[a] else -1.0,
                    record[found.friction_at + _WAITING],
                )
                own_normal, at = sign * load(record, found.frame_at), load(record, found.position_at)
                if own <= 0 or not are_one_pair(materials, a, b, c, d) or dot(own_normal, facing) < ONE_FACE:
                    continue
                if is_placing:
                    unit = normal / norm(normal)
                    _place(found, record, at - dot(at - center / total, unit) * unit, sign * unit)
                    record[found.friction_at + _WAITING] = 0.0
                else:
                    weight = weight_of(found, contact, own / depth, sharpness)
                    normal, center, total = normal + weight * own_normal, center + weight * at, total + weight


@inlined
def _corner(patches: Patches, corners: Floats, corner: int, a: int, b: int) -> tuple[Vec, Vec]:
    on_a = load(patches.centers[a], 0) + times(patches.axes[a], load(corners, 6 * corner))
    return on_a, load(patches.centers[b], 0) + times(patches.axes[b], load(corners, 6 * corner + 3))


@routine
def _take_corners(patches: Patches, found: ContactList, first: int, stop: int) -> int:
    """Put MuJoCo's points into `corners`, as a point of each geom in its own frame."""
    (a, b), count = touching_shapes(found, first), min(stop - first, MAX_CORNERS)
    for corner in range(count):
        record = found.numbers[first + corner]
        half = -0.5 * record[found.distance_at] * load(record, found.frame_at)
        for side, geom, reach in ((0, a, half), (3, b, -half)):
            point = load(record, found.position_at) + reach - load(patches.centers[geom], 0)
            store(patches.corners, 6 * corner + side, transposed_times(patches.axes[geom], point))
    return count


@routine
def keep_corners(patches: Patches, found: ContactList, touches: Touches, materials: Materials) -> None:
    stop = 0
    while stop < patches.found_count:
        first, stop = stop, _end_of_pair(patches, found, stop)
        a, b = touching_shapes(found, first)
        pair = find_pair(touches, a, b)
        if pair < 0 or not _needs_patch(patches, materials, a, b):
            continue
        memory, normal = touches.memories[pair], load(found.numbers[first], found.frame_at)
        count, width, drift, is_whole = int(memory[CORNER_COUNT]), 0.0, 0.0, True
        for corner in range(count):
            on_a, on_b = _corner(patches, memory[CORNERS:], corner, a, b)
            width = max(width, norm(load(memory, CORNERS + 6 * corner) - load(memory, CORNERS)))
            drift, is_whole = max(drift, norm(cross(on_a - on_b, normal))), is_whole and dot(on_a - on_b, normal) > 0
        if count < min(stop - first, MAX_CORNERS) or drift >= MAX_DRIFT * width or not is_whole:
            memory[CORNER_COUNT] = _take_corners(patches, found, first, stop)
            copy(patches.corners, memory[CORNERS:])
