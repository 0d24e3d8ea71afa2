"""Cuts a link's shapes into slices along its x axis, so that they can bend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Collision, Visual
from onorbit.model.meshes.partition import clipped, convex_hull, part_behind
from onorbit.model.shapes import Box, Cylinder, Mesh, Plane
from onorbit.model.triangles import triangulate

Placed = TypeVar("Placed", Visual, Collision)

THINNEST = 1e-6  # of a shape's length: a thinner slice is left out


def sliced(shapes: Sequence[Placed], cuts: Sequence[float]) -> list[tuple[Placed, ...]]:
    """Return what lies before, between and beyond the cuts. A shape shorter than their mean gap stays whole."""
    slices: list[list[Placed]] = [[] for _ in range(len(cuts) + 1)]
    for placed in shapes:
        direction: Array = placed.pose.rotation[0]
        start: float = placed.pose.position[0]
        along = np.zeros(1) if isinstance(placed.shape, Plane) else triangulate(placed.shape).vertices @ direction
        low, high = along.min(), along.max()
        if high - low < cuts[-1] / len(cuts):
            slices[np.searchsorted(cuts, start + (low + high) / 2)].append(placed)
            continue
        for own, (first, last) in zip(
            slices, pairwise(np.clip([low, *np.subtract(cuts, start), high], low, high)), strict=True
        ):
            if last - first > THINNEST * (high - low):
                own.extend(_slice(placed, direction, float(first), float(last), THINNEST * (high - low)))
    return [tuple(own) for own in slices]


def _slice(placed: Placed, direction: Array, first: float, last: float, flat: float) -> Iterator[Placed]:
    """`direction` is the link's x axis in the shape's frame."""
    axis, shape = int(np.abs(direction).argmax()), placed.shape
    is_aligned, middle = abs(direction[axis]) > 1 - 1e-6, placed.pose @ Pose(as_vector(direction * (first + last) / 2))
    if is_aligned and isinstance(shape, Box):
        yield replace(
            placed, shape=Box(as_vector(np.where(np.arange(3) == axis, last - first, shape.size))), pose=middle
        )
    elif is_aligned and isinstance(shape, Cylinder) and axis == 2:
        yield replace(placed, shape=Cylinder(shape.radius, last - first), pose=middle)
    else:
        planes = np.append(direction, last), -np.append(direction, first)
        if len((mesh := _mesh_between(triangulate(shape), planes, flat)).faces):
            changes: dict[str, Any] = {"shape": mesh}
            if isinstance(placed, Collision):
                pieces = [_piece_between(each, planes, flat) for each in placed.pieces]
                changes["pieces"] = tuple(each.points[each.vertices] for each in pieces if each)
            yield replace(placed, **changes)


def _piece_between(vertices: Array, planes: Sequence[Array], flat: float) -> Any:
    piece = clipped(convex_hull(vertices), planes[0], flat)
    return piece and clipped(piece, planes[1], flat)


def _mesh_between(mesh: Mesh, planes: Sequence[Array], flat: float) -> Mesh:
    corners = mesh.vertices[mesh.faces]
    heights = np.array([corners @ plane[:3] - plane[3] for plane in planes])
    corners = corners if mesh.uvs is None else np.dstack([corners, mesh.uvs])
    is_inside = (heights <= flat).all(axis=(0, 2))
    triangles, sources = list(corners[is_inside]), np.flatnonzero(is_inside).tolist()
    for face in np.flatnonzero(~is_inside & (heights.min(axis=2) < -flat).all(axis=0)).tolist():
        polygon = part_behind(part_behind(corners[face], planes[0], flat), planes[1], flat)
        for corner in range(2, len(polygon)):
            triangles.append(polygon[[0, corner - 1, corner]])
            sources.append(face)
    order = np.argsort(sources, kind="stable")
    kept, faces = np.reshape(triangles, (-1, *corners.shape[1:]))[order], np.array(sources, int)[order]
    vertices, numbers = np.unique(kept[..., :3].reshape(-1, 3), axis=0, return_inverse=True)
    spans = [np.searchsorted(faces, span.indices(len(mesh.faces))[:2]).tolist() for span, _ in mesh.textures]
    return Mesh(
        vertices,
        numbers.reshape(-1, 3).astype(np.int32),
        face_colors=None if mesh.face_colors is None else mesh.face_colors[faces],
        uvs=None if mesh.uvs is None else kept[..., 3:].astype(np.float32),
        textures=tuple((slice(*span), texture) for span, (_, texture) in zip(spans, mesh.textures, strict=True)),
    )
