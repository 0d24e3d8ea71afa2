"""Shares a pair of shapes' one stiffness among the points at which they touch.

Points whose normals agree are a face. Its deepest point gives its depth, and those that are nearly as deep share its
force. Faces that lean together, as in a groove or a cone, have one depth: the shortest move that would clear them all.
The force is the gradient of the energy at that depth, so it is the same however the shapes are cut. Faces at right
angles or more, such as a floor and a wall, do not help each other, and each has the whole stiffness.
"""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, transposed_times
from onorbit.physics.contact.materials import Materials, is_physical, sharpness_of
from onorbit.physics.contact.touches import FORGIVEN, Touches, are_one_pair, find_pair
from onorbit.physics.contact_list import ContactList, is_excluded, touching_shapes

# Places among a contact's friction coefficients that MuJoCo leaves unused. The depth is its own until it has a face,
# then minus that face's number, and in the end the one that its force follows. Its weight has lost FADING of itself.
SHARE, DEPTH, FADING = 2, 3, 4

ONE_FACE = math.cos(0.1)  # of the angle between two normals
LEANING = 0.02  # the least cosine at which faces help each other
MAX_FACES = 128  # of one pair. Any more are the shallowest, and carry nothing
MAX_SWEEPS, SWEEP_TOLERANCE = 400, 1e-9

_NORMAL, _CENTER, _DEPTH, _WEIGHT, _PUSH, _JOINT_DEPTH, _WIDTH = 0, 3, 6, 7, 8, 9, 10  # the columns of `table`


class Faces(Block):
    corner_starts: Ints  # by geom: its first row of the next. Only boxes and meshes have any
    corners: FloatRows
    centers: FloatRows  # by geom
    axes: FloatRows
    table: FloatRows  # scratch, by face, as are the rest
    geoms: Ints  # two for each, in the order of its pair
    groups: Ints


def make_faces(model: mujoco.MjModel, data: mujoco.MjData, are_needed: bool) -> Faces:
    def corners_of(geom: int) -> FloatRows:
        if are_needed and model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX:
            return model.geom_size[geom] * (2 * np.indices((2, 2, 2)).reshape(3, 8).T - 1)
        if are_needed and model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            return model.mesh_vert[model.mesh_vertadr[mesh := model.geom_dataid[geom]] :][: model.mesh_vertnum[mesh]]
        return np.zeros((0, 3))

    corners = list(map(corners_of, range(model.ngeom)))
    return Faces(
        corner_starts=np.cumsum([0, *map(len, corners)]),
        corners=np.ascontiguousarray(np.vstack(corners), float),
        centers=data.geom_xpos,
        axes=data.geom_xmat,
        table=np.zeros((MAX_FACES, _WIDTH)),
        geoms=np.zeros(2 * MAX_FACES, np.int64),
        groups=np.zeros(MAX_FACES, np.int64),
    )


@inlined
def depth_of(found: ContactList, touches: Touches, contact: int) -> float:
    """Beyond the overlap that its geoms were put into."""
    a, b = touching_shapes(found, contact)
    pair = find_pair(touches, a, b)
    return -found.numbers[contact, found.distance_at] - (touches.memories[pair, FORGIVEN] if pair >= 0 else 0.0)


@inlined
def place_contact(found: ContactList, record: Floats, at: Vec, normal: Vec) -> None:
    tangent = cross(load(record, found.frame_at + 6), normal)
    tangent = tangent / norm(tangent)
    store(record, found.position_at, at)
    store(record, found.frame_at, normal)
    store(record, found.frame_at + 3, tangent)
    store(record, found.frame_at + 6, cross(normal, tangent))


@routine
def share_forces(faces: Faces, found: ContactList, touches: Touches, materials: Materials) -> None:
    """Write each contact's SHARE, of the force that its material gives at its DEPTH."""
    marks, count = found.numbers[:, found.friction_at :], found.count[0]
    for contact in range(count):
        a, b = touching_shapes(found, contact)
        depth = (
            depth_of(found, touches, contact)
            if is_physical(materials, a, b) and not is_excluded(found, contact)
            else 0.0
        )
        marks[contact, SHARE], marks[contact, DEPTH] = math.nan if depth > 0 else 0.0, max(depth, 0.0)
    for first in range(count):
        if not math.isnan(marks[first, SHARE]):
            continue
        (a, b), face_count = touching_shapes(found, first), 0
        while face_count < MAX_FACES and _gather(faces, found, materials, a, b, face_count):
            face_count += 1
        _lean_together(faces, face_count)
        for contact in range(first, count):
            (c, d), record = touching_shapes(found, contact), found.numbers[contact]
            if marks[contact, DEPTH] < 0:
                face, at = faces.table[int(-marks[contact, DEPTH]) - 1], load(record, found.position_at)
                normal, sign = load(face, _NORMAL), 1.0 if materials.shape[c] == materials.shape[a] else -1.0
                # Sticking at heights that differ by a micrometre, the points of a face would fight.
                place_contact(found, record, at - dot(at - load(face, _CENTER), normal) * normal, sign * normal)
                marks[contact, SHARE] *= face[_PUSH] / (face[_WEIGHT] * face[_JOINT_DEPTH]) if face[_PUSH] else 0.0
                marks[contact, DEPTH] = face[_JOINT_DEPTH]
            elif math.isnan(marks[contact, SHARE]) and are_one_pair(materials, a, b, c, d):
                marks[contact, SHARE] = 0.0


@routine
def _gather(faces: Faces, found: ContactList, materials: Materials, a: int, b: int, number: int) -> bool:
    """Make a face of the pair's deepest point that has none. Its normal and centre are its points' weighted means."""
    marks, deepest, depth = found.numbers[:, found.friction_at :], -1, 0.0
    for contact in range(found.count[0]):
        c, d = touching_shapes(found, contact)
        if math.isnan(marks[contact, SHARE]) and marks[contact, DEPTH] > depth and are_one_pair(materials, a, b, c, d):
            deepest, depth = contact, marks[contact, DEPTH]
    if deepest < 0:
        return False
    c, d = touching_shapes(found, deepest)
    is_turned = materials.shape[c] != materials.shape[a]
    faces.geoms[2 * number + is_turned], faces.geoms[2 * number + 1 - is_turned] = c, d
    facing, face = (1.0 - 2.0 * is_turned) * load(found.numbers[deepest], found.frame_at), faces.table[number]
    normal, center, total, sharpness = Vec(0, 0, 0), Vec(0, 0, 0), 0.0, sharpness_of(materials, a, b)
    for contact in range(found.count[0]):
        (c, d), record = touching_shapes(found, contact), found.numbers[contact]
        own = (1.0 if materials.shape[c] == materials.shape[a] else -1.0) * load(record, found.frame_at)
        if math.isnan(marks[contact, SHARE]) and are_one_pair(materials, a, b, c, d) and dot(own, facing) > ONE_FACE:
            weight = (marks[contact, DEPTH] / depth) ** sharpness * (1.0 - marks[contact, FADING])
            normal, center, total = (
                normal + weight * own,
                center + weight * load(record, found.position_at),
                total + weight,
            )
            marks[contact, SHARE], marks[contact, DEPTH] = weight, -1.0 - number
    store(face, _NORMAL, normal / norm(normal))
    store(face, _CENTER, center / total)
    face[_DEPTH], face[_WEIGHT], face[_PUSH], face[_JOINT_DEPTH] = depth, total, depth, depth
    return True


@routine
def _lean_together(faces: Faces, count: int) -> None:
    """Find each face's part of the shortest move that clears them all, by projected Gauss-Seidel."""
    if count == 1:
        return
    table, groups = faces.table, faces.groups
    for face in range(count):
        groups[face], table[face, _PUSH] = face, 0.0
        for other in range(count):
            if other != face and groups[face] >= 0 and _is_seam(faces, face, other):
                groups[face] = -1
        for other in range(face):
            joined = groups[other]
            if (
                min(joined, groups[face]) >= 0
                and dot(load(table[face], _NORMAL), load(table[other], _NORMAL)) > LEANING
            ):
                for each in range(face):
                    groups[each] = face if groups[each] == joined else groups[each]
    for _ in range(MAX_SWEEPS):
        change = 0.0
        for face in range(count):
            left = table[face, _DEPTH] if groups[face] >= 0 else 0.0
            for other in range(count):
                if other != face and groups[other] == groups[face]:
                    left -= max(dot(load(table[face], _NORMAL), load(table[other], _NORMAL)), 0.0) * table[other, _PUSH]
            change, table[face, _PUSH] = max(change, abs(max(left, 0.0) - table[face, _PUSH])), max(left, 0.0)
        if change < SWEEP_TOLERANCE * table[0, _DEPTH]:
            break
    for face in range(count):
        square = 0.0
        for other in range(count):
            square += table[other, _PUSH] * table[other, _DEPTH] * (groups[other] == groups[face])
        table[face, _JOINT_DEPTH] = math.sqrt(square)


@inlined
def _is_seam(faces: Faces, face: int, other: int) -> bool:
    """Whether a face is only the side of a piece that lies flush with the other face, and so is inside its shape."""
    is_flush, normal = False, load(faces.table[other], _NORMAL)
    for side in range(2):
        geom, outward = faces.geoms[2 * face + side], (1.0 - 2.0 * side) * normal
        if geom != faces.geoms[2 * other + side] and faces.corner_starts[geom] < faces.corner_starts[geom + 1]:
            own, highest = transposed_times(faces.axes[geom], outward), -math.inf
            for corner in range(faces.corner_starts[geom], faces.corner_starts[geom + 1]):
                highest = max(highest, dot(load(faces.corners[corner], 0), own))
            height = highest + dot(load(faces.centers[geom], 0) - load(faces.table[other], _CENTER), outward)
            is_flush |= (
                height < faces.table[other, _DEPTH] and faces.table[face, _DEPTH] < 2.0 * faces.table[other, _DEPTH]
            )
    return is_flush and (other < face or dot(normal, load(faces.table[face], _NORMAL)) < LEANING)
