"""Gives the bodies their collision shapes, and decides which of them may touch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.model.description import FLEXURES, SCOPE, Collision
from onorbit.model.flat_shapes import thickened
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Sphere
from onorbit.physics.building.graph import Graph
from onorbit.physics.building.mujoco_terms import CONTACT_IMPEDANCE, SWITCHING_RESPONSE, pose_keys
from onorbit.physics.building.tree import Tree
from onorbit.physics.placement import Placement

_GEOM = mujoco.mjtGeom
_MASK_BITS = 31
_EVERY_BIT = 2**_MASK_BITS - 1
MIN_THICKNESS = 1e-4  # m: given to a flat mesh, which has no hull
SLAB_DEPTH = 0.1  # m: of the box that stands in for a plane on a moving link


class ContactBuilder:
    def __init__(self, spec: Any, graph: Graph, tree: Tree, bodies: Mapping[str | None, Any]) -> None:
        self._spec, self._graph, self._bodies = spec, graph, bodies
        self._grounds = _grounds(graph, tree)
        self._meshes: dict[int, str] = {}
        self.made: list[tuple[Any, Collision]] = []  # each geom, with what it is a piece of

    def add(self, placements: Sequence[Placement]) -> None:
        """Add shapes only where something could touch them, so that a lone model pays nothing for contact."""
        owners = self._graph.owners
        solid = {
            name: link
            for name, link in self._graph.links.items()
            if link.collisions and not placements[owners[name]].description.marks_lvlh
        }
        if len({owners[name] for name in solid}) < 2 and not any(link.self_collide for link in solid.values()):
            return
        # Two shapes may touch if one's type shares a bit with the other's affinity. Each model has its own set of
        # bits, all of one size, so no set lies inside another and any number of models fit in one mask.
        subsets = combinations(range(_MASK_BITS), _MASK_BITS // 2)
        masks = [sum(1 << bit for bit in next(subsets)) for _ in placements]
        for name, link in solid.items():
            mask, body = masks[owners[name]], self._bodies[name]
            for collision in link.collisions:
                for shape_keys in self._shapes(collision, self._grounds.get(name, name) is None):
                    geom = body.add_geom(
                        **(pose_keys(collision.pose) | shape_keys),
                        contype=mask,
                        conaffinity=_EVERY_BIT if link.self_collide else _EVERY_BIT ^ mask,
                        condim=3 if collision.friction > 0 else 1,
                        priority=int(collision.friction == 0),  # so that a frictionless shape decides its contacts
                        friction=(collision.friction, 0, 0),
                        solref=SWITCHING_RESPONSE,
                        solimp=CONTACT_IMPEDANCE,
                    )
                    self.made.append((geom, collision))
        spared = {*self._jointed_pairs(solid), *self._bent_pairs(solid), *self._immovable_pairs(solid)}
        for first, second in sorted(spared.union(_excluded_pairs(placements, solid))):
            if owners[first] != owners[second] or solid[first].self_collide or solid[second].self_collide:
                self._spec.add_exclude(bodyname1=self._bodies[first].name, bodyname2=self._bodies[second].name)

    def _jointed_pairs(self, solid: Collection[str]) -> Iterator[tuple[str, ...]]:
        """MuJoCo spares a parent and its child, but not across a loop's cut or when the parent is part of the world."""
        for joint in self._graph.joints:
            if joint.parent and joint.child and joint.parent in solid and joint.child in solid:
                yield tuple(sorted((joint.parent, joint.child)))

    def _bent_pairs(self, solid: Collection[str]) -> Iterator[tuple[str, ...]]:
        """A link that bends is spared what it would be if it were rigid: all that is fixed or jointed to it."""
        joints = [
            (joint.kind, joint.parent, joint.child) for joint in self._graph.joints if joint.parent and joint.child
        ]
        if not any(kind in FLEXURES for kind, _, _ in joints):
            return
        wholes = {name: frozenset([name]) for name in self._graph.links}
        for kind, parent, child in joints:
            if kind == "fixed" or kind in FLEXURES:
                wholes.update(dict.fromkeys(whole := wholes[parent] | wholes[child], whole))
        bent = {wholes[child] for kind, _, child in joints if kind in FLEXURES}
        for ends in {(wholes[parent], wholes[child]) for _, parent, child in joints}:
            if bent.intersection(ends):
                pairs = product(*(end.intersection(solid) for end in ends))
                yield from (tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1])

    def _immovable_pairs(self, solid: Collection[str]) -> Iterator[tuple[str, ...]]:
        """Links on the world or on carriers cannot give way to each other: a contact would only shake their arms."""
        groups = defaultdict(list)
        for name in solid:
            if name in self._grounds:
                groups[self._grounds[name]].append(name)
        for one, another in combinations(groups.values(), 2):
            yield from (tuple(sorted(pair)) for pair in product(one, another))

    def _shapes(self, collision: Collision, is_static: bool) -> Iterator[dict[str, Any]]:
        match collision.shape:
            case Box(size):
                yield {"type": _GEOM.mjGEOM_BOX, "size": np.divide(size, 2)}
            case Sphere(radius):
                yield {"type": _GEOM.mjGEOM_SPHERE, "size": (radius, 0, 0)}
            case Cylinder(radius, length):
                yield {"type": _GEOM.mjGEOM_CYLINDER, "size": (radius, length / 2, 0)}
            case Capsule(radius, length):
                yield {"type": _GEOM.mjGEOM_CAPSULE if length else _GEOM.mjGEOM_SPHERE, "size": (radius, length / 2, 0)}
            case Ellipsoid(radii):
                yield {"type": _GEOM.mjGEOM_ELLIPSOID, "size": radii}
            case Plane() if is_static:
                yield {"type": _GEOM.mjGEOM_PLANE, "size": (0, 0, 1)}
            case Plane(size):
                below = collision.pose.transform((0.0, 0.0, -SLAB_DEPTH / 2))
                yield {"type": _GEOM.mjGEOM_BOX, "size": np.divide((*size, SLAB_DEPTH), 2), "pos": below}
            case Mesh(vertices):
                for piece in collision.pieces or (vertices,):
                    yield {"type": _GEOM.mjGEOM_MESH, "meshname": self._hull(piece)}

    def _hull(self, vertices: NDArray[np.float64]) -> str:
        if id(vertices) not in self._meshes:
            name = self._meshes[id(vertices)] = str(len(self._meshes))
            self._spec.add_mesh(name=name, uservert=_hull_corners(vertices).ravel())
        return self._meshes[id(vertices)]


def _excluded_pairs(placements: Sequence[Placement], solid: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Those that the models' files keep apart. The pieces of a flexible link go with it."""
    pieces = defaultdict(list)
    for placement in placements:
        for piece, link in placement.description.pieces().items():
            pieces[placement.scoped(link)].append(placement.scoped(piece))
    for placement in placements:
        for own, other in placement.description.exclusions:
            ends = placement.scoped(own), other if SCOPE in other and other in solid else placement.scoped(other)
            for pair in product(*([name for name in (end, *pieces[end]) if name in solid] for end in ends)):
                yield tuple(sorted(pair))


def _grounds(graph: Graph, tree: Tree) -> dict[str | None, str | None]:
    """Map each link that is fixed to the world or to a carrier to None or to that carrier."""
    grounds = {ground: ground for ground in (None, *graph.carriers)}
    for branch in tree.branches:
        if branch.joint and branch.joint.kind == "fixed" and branch.near in grounds:
            grounds[branch.far] = grounds[branch.near]
    return grounds


def _hull_corners(vertices: NDArray[np.float64]) -> NDArray[np.float64]:
    from scipy.spatial import ConvexHull

    vertices = thickened(vertices, MIN_THICKNESS)
    return vertices[ConvexHull(vertices).vertices]
