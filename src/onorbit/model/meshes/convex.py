"""Prepares collision meshes for an engine whose contacts are between convex shapes."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, list_choices, list_names
from onorbit.base.notes import Notes
from onorbit.model.description import SCOPE, Link, Model
from onorbit.model.meshes.decomposition import Pieces, convex_pieces
from onorbit.model.meshes.partition import MAX_FACES, exact_pieces
from onorbit.model.shapes import Mesh
from onorbit.model.triangles import area_vectors

# A hull changes a shape greatly where it stands off the mesh by this fraction of the mesh's width.
GREAT_GAP = 0.2

_MESH_SAMPLES = 4000
_HULL_SAMPLES = 500


def prepare_collisions(model: Model, decompose: bool | Collection[str], notes: Notes, exactly: bool = False) -> Model:
    """Split the collision meshes of the chosen links into convex pieces, and warn of others that need it."""
    chosen = _chosen_links(model, decompose, notes)
    users = {mesh: link for link in model.links if link.name in chosen for mesh in _meshes(link)}
    pieces = {mesh: _pieces(mesh, link, exactly, notes) for mesh, link in users.items()}
    _warn_of_hulls(model, [link for link in model.links if link.name not in chosen], notes)

    def split(link: Link) -> Link:
        collisions = (
            replace(one, pieces=pieces[one.shape]) if isinstance(one.shape, Mesh) and not one.pieces else one
            for one in link.collisions
        )
        return replace(link, collisions=tuple(collisions))

    return replace(model, links=tuple(split(link) if link.name in chosen else link for link in model.links))


def _pieces(mesh: Mesh, link: Link, exactly: bool, notes: Notes) -> Pieces:
    if exactly:
        if pieces := exact_pieces(mesh):
            return pieces
        text = (
            f"the mesh of '{link.name}' cannot be cut exactly, so its pieces may stand off its surface by 2 % of its "
            f"size. For true contact loads, give a closed mesh of at most {MAX_FACES:,} triangles, with few hollows"
        )
        notes.add("warning", text, link.where)
    return convex_pieces(mesh, link.where)


def _meshes(link: Link) -> list[Mesh]:
    return [one.shape for one in link.collisions if isinstance(one.shape, Mesh) and not one.pieces]


def _chosen_links(model: Model, decompose: bool | Collection[str], notes: Notes) -> set[str]:
    links = {link.name: link for link in model.links}
    if isinstance(decompose, bool):
        return {name for name, link in links.items() if decompose and _meshes(link)}
    chosen = set()
    for written in decompose:
        name = written if written in links else written.removeprefix(model.name + SCOPE)
        if name not in links:
            cause = f"`decompose` names '{written}', which is no link of '{model.name}'"
            raise InputError(cause, model.where, list_choices(name, links))
        if _meshes(links[name]):
            chosen.add(name)
        else:
            notes.add("ignored", f"link '{name}' has no collision mesh to decompose", links[name].where)
    return chosen


def _warn_of_hulls(model: Model, links: list[Link], notes: Notes) -> None:
    gaps = {mesh: hull_gap(mesh) for mesh in {mesh for link in links for mesh in _meshes(link)}}
    changed = []
    for link in links:
        if great := [gap for gap, width in map(gaps.__getitem__, _meshes(link)) if gap > GREAT_GAP * width]:
            changed.append(f"{link.name} ({max(great):.2g} m)")
    if changed:
        text = (
            f"meshes touch by their convex hulls, which stand well off the true surface of {list_names(changed)}. "
            "If contact there matters, set `decompose: true`, or a list of links, on the scenario's model"
        )
        notes.add("warning", text, model.where)


def hull_gap(mesh: Mesh) -> tuple[float, float]:
    """Estimate how far the convex hull stands off the mesh at most. Also return the mesh's middle extent.

    Unlike a ratio of volumes, this holds for open and flat meshes, and overlooks sealed cavities.
    """
    from scipy.spatial import ConvexHull, KDTree

    random = np.random.default_rng(0)
    surface, area = _sample(mesh.vertices[mesh.faces], _MESH_SAMPLES, random)
    if area == 0:
        return 0.0, 0.0
    corners = mesh.vertices[:: len(mesh.vertices) // _HULL_SAMPLES + 1]
    outline = np.vstack((corners, surface[:_HULL_SAMPLES]))
    # Joggling gives flat meshes a hull too.
    hull = ConvexHull(outline - outline.mean(axis=0), qhull_options="QJ")
    probes, _ = _sample(outline[hull.simplices], _HULL_SAMPLES, random)
    farthest = KDTree(np.vstack((surface, corners))).query(probes)[0].max()
    # Even on the surface itself, a probe may be this far from the nearest random sample.
    slack = 2 * np.sqrt(area / _MESH_SAMPLES)
    extents = np.ptp(outline @ np.linalg.eigh(np.cov(surface.T))[1], axis=0)
    return float(np.sqrt(max(farthest**2 - slack**2, 0))), float(np.median(extents))


def _sample(
    triangles: NDArray[np.float64], count: int, random: np.random.Generator
) -> tuple[NDArray[np.float64], float]:
    """Return points spread evenly over the triangles, and their area."""
    areas = np.linalg.norm(area_vectors(triangles), axis=1)
    area = float(areas.sum())
    picked = triangles[random.choice(len(triangles), count, p=areas / area if area else None)]
    return np.einsum("nc,nci->ni", random.dirichlet(np.ones(3), count), picked), area
