"""Reads a mesh that a model names into one scaled `Mesh`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.pose import Vector, as_vector
from onorbit.model.context import ReadContext
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.model.meshes.formats import FORMATS
from onorbit.model.meshes.missing import MissingMesh, mesh_role
from onorbit.model.meshes.moved import locate_mesh
from onorbit.model.meshes.submesh import Submesh
from onorbit.model.resources import MissingResource
from onorbit.model.shapes import Mesh
from onorbit.model.triangles import row_ranks

_UNPAINTED = (179, 179, 179, 255)


class _UnreadableMesh(InputError):
    """A file that holds no usable triangles."""


def read_mesh(
    uri: str,
    scale: Vector,
    folders: Sequence[Path],
    where: Location,
    context: ReadContext,
    *,
    for_collision: bool,
    submesh: str | None = None,
    center_submesh: bool = False,
) -> Mesh | None:
    """Return the mesh, or None and a warning if it is empty, or is missing or unreadable and need not be there.

    A relative `uri` starts from one of `folders`.
    """
    if 0 in scale:
        raise InputError(f"the scale of '{uri}' has a zero", where, "Give three factors that are not zero.")
    is_needed = for_collision and not context.resources.allow_missing_meshes
    try:
        path = locate_mesh(uri, folders, where, context, is_needed=is_needed)
        key = (path.resolve(), as_vector(scale), submesh, center_submesh)
        if key not in context.meshes:
            submeshes = _read_submeshes(path, submesh, where, context)
            if not submeshes:
                context.notes.add("warning", f"left out {path.name}, which holds no triangles", where)
                return None
            context.meshes[key] = _join(submeshes, scale, path, centered=submesh is not None and center_submesh)
        return context.meshes[key]
    except (MissingResource, _UnreadableMesh) as problem:
        if is_needed:
            mend = f"{problem.mend} To run without it, set `allow_missing_meshes: true`."
            raise type(problem)(f"collision mesh: {problem.cause}", where, mend) from None
        if isinstance(problem, MissingResource):
            context.missing_meshes.add(MissingMesh(uri, for_collision, problem.cause, problem.mend, where))
        else:
            context.notes.add("warning", f"left out {mesh_role(for_collision)}: {problem.cause}", where)
        return None


def _read_submeshes(path: Path, name: str | None, where: Location, context: ReadContext) -> list[Submesh]:
    mend = "Export it again as STL, OBJ, COLLADA or uncompressed glTF."
    if path.suffix.lower() not in FORMATS:
        raise _UnreadableMesh(f"{path} is in no mesh format that onorbit reads", where, mend)
    submeshes, names, is_empty = [], {}, False
    for submesh in _checked_submeshes(path, where, context, mend):
        if len(submesh.vertices) == 0:  # a sound file that says so, unlike one of which nothing was understood
            is_empty = True
            continue
        names.update(dict.fromkeys(submesh.names))
        if len(submesh.faces) and (name is None or name in submesh.names):
            context.count_triangles(len(submesh.faces), where)
            submeshes.append(submesh)
    if not submeshes and name is not None:
        raise _UnreadableMesh(f"{path} has no submesh '{name}'", where, list_choices(name, names))
    if not submeshes and not is_empty:
        raise _UnreadableMesh(f"{path} holds no triangles", where, mend)
    return submeshes


def _checked_submeshes(path: Path, where: Location, context: ReadContext, mend: str) -> Iterator[Submesh]:
    try:
        for submesh in FORMATS[path.suffix.lower()](path, context.notes):
            vertices, faces = submesh.vertices, submesh.faces
            if (faces < 0).any() or (faces >= len(vertices)).any() or vertices.shape[1:] != (3,):
                raise ValueError("a face names a vertex that is not there")
            if not all((np.abs(values) < MAX_MAGNITUDE).all() for values in (vertices, submesh.transform)):
                raise ValueError("a coordinate is not a finite number")
            yield submesh
    except Exception as problem:  # The mesh libraries raise whatever a damaged file trips.
        cause = problem.cause if isinstance(problem, InputError) else str(problem) or type(problem).__name__
        if path.is_file() and path.stat().st_size < 1000 and b"git-lfs" in path.read_bytes():
            cause, mend = "it is only a Git LFS pointer", "Run `git lfs pull`."
        raise _UnreadableMesh(f"cannot read {path}: {cause}", where, mend) from None


def _join(submeshes: list[Submesh], scale: Vector, path: Path, *, centered: bool) -> Mesh:
    vertices, faces, colors, count = [], [], [], 0
    uvs, textures, face_count = [], [], 0
    for submesh in submeshes:
        transform = np.diag(scale) @ submesh.transform[:3]
        used, corners = np.unique(submesh.faces, return_inverse=True)
        corners = corners.reshape(-1, 3) + count
        vertices.append(submesh.vertices[used] @ transform[:, :3].T + transform[:, 3])
        # A mirror turns faces inside out.
        winding = -1 if np.linalg.det(transform[:, :3]) < 0 else 1
        faces.append(corners[:, ::winding])
        unmapped = np.broadcast_to(np.float32(0), (len(corners), 3, 2))
        uvs.append(unmapped if submesh.uvs is None else submesh.uvs[:, ::winding])
        if submesh.texture is not None:
            textures.append((slice(face_count, face_count + len(corners)), submesh.texture))
        colors.append(np.broadcast_to(_UNPAINTED if submesh.colors is None else submesh.colors, (len(corners), 4)))
        count, face_count = count + len(used), face_count + len(corners)
    points, welded = _weld(np.concatenate(vertices))
    if centered:
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
    painted = any(submesh.colors is not None for submesh in submeshes)
    face_colors = np.concatenate(colors).round().astype(np.uint8) if painted else None
    mapped = any(submesh.uvs is not None for submesh in submeshes)
    corner_uvs = np.concatenate(uvs, dtype=np.float32) if mapped else None
    return Mesh(points, welded[np.concatenate(faces)], path, face_colors, corner_uvs, tuple(textures))


def _weld(points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Merge equal points, so that faces share their edges. Returns the points and each one's new index."""
    index = row_ranks(points).astype(np.int32)
    distinct = np.empty((index.max() + 1, 3))
    distinct[index] = points
    return distinct, index
