"""Steady contact points for meshes and cylinders that have a material.

Where faces of meshes or cylinders lie within 5° of each other, MuJoCo takes one's normal and keeps any four corners of
the patch. The deepest point may be lost, which makes energy, and the four change from stage to stage, which makes
chatter. So such a pair gets its true normal and deepest point, and keeps its corners until they slide.
"""

import mujoco
import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Int32s
from onorbit.base.kernel import copy, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times, transposed_times
from onorbit.physics.contact.faces import FADING, place_contact
from onorbit.physics.contact.materials import Materials, is_physical, sharpness_of
from onorbit.physics.contact.touches import (
    CORNER_COUNT,
    CORNERS,
    FORGIVEN,
    MAX_CORNERS,
    Touches,
    find_pair,
)
from onorbit.physics.contact_list import ContactList, exclude, touching_shapes
from onorbit.physics.mujoco_calls import mj_addContact, mj_geomDistance
from onorbit.physics.scene import Scene

LEAST_DEPTH = 1e-10  # m: less gives no normal
MAX_DRIFT = 0.02  # of the patch's width

_GEOM = mujoco.mjtGeom
_SPHERE, _ELLIPSOID = int(_GEOM.mjGEOM_SPHERE), int(_GEOM.mjGEOM_ELLIPSOID)
_CYLINDER, _MESH, _PLANE = int(_GEOM.mjGEOM_CYLINDER), int(_GEOM.mjGEOM_MESH), int(_GEOM.mjGEOM_PLANE)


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
    is_exact = one in (_SPHERE, _ELLIPSOID) or other in (_SPHERE, _ELLIPSOID) or (one, other) == (_PLANE, _CYLINDER)
    return is_physical(materials, a, b) and not is_exact and (one in (_CYLINDER, _MESH) or other in (_CYLINDER, _MESH))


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
    place_contact(found, record, at, normal)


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
def keep_corners(patches: Patches, found: ContactList, touches: Touches, materials: Materials) -> bool:
    """Return whether any have changed. Two points are a line, which may roll, and so are not kept."""
    stop, has_changed = 0, False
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
        if stop - first < 3:
            memory[CORNER_COUNT] = 0
        elif count < min(stop - first, MAX_CORNERS) or drift >= MAX_DRIFT * width or not is_whole:
            memory[CORNER_COUNT] = _take_corners(patches, found, first, stop)
            copy(patches.corners, memory[CORNERS:])
            has_changed = True
        has_changed |= memory[CORNER_COUNT] != count
    return has_changed
