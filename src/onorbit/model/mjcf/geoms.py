"""An MJCF file's geoms: what is seen, what is solid, and which bodies pass through each other."""

from collections import defaultdict
from functools import cache
from typing import Any

import mujoco
import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import as_vector
from onorbit.model import limits
from onorbit.model.description import Collision, Material, Visual
from onorbit.model.mjcf.compiled import Compiled, is_softened, pose_of
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere

ENDLESS_PLANE = 100.0  # m: at which one with no size is drawn

_GEOM = mujoco.mjtGeom
_SHOWN_GROUPS = 3  # MuJoCo's viewer and cameras start with the groups below this
_UNSET_COLOR = (0.5, 0.5, 0.5, 1.0)


class Geoms:
    """`visuals` and `collisions` are by body."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled, model = compiled, compiled.model
        self.visuals: dict[int, list[Visual]] = defaultdict(list)
        self.collisions: dict[int, list[Collision]] = defaultdict(list)
        self.lacking_visuals = {body.id for body, group in compiled.lost_geoms if group < _SHOWN_GROUPS}
        self._masks: dict[int, set[tuple[int, int]]] = defaultdict(set)
        self._meshes: dict[int, Mesh] = {}
        paired = {*model.pair_geom1, *model.pair_geom2}
        for geom in compiled.spec.geoms:
            compiled.warn_of(geom, [("a geom's fluidshape", geom.fluid_ellipsoid)])
            if (shape := self._shape(geom)) is None:
                continue
            body, pose = int(model.geom_bodyid[geom.id]), pose_of(model.geom_pos[geom.id], model.geom_quat[geom.id])
            material = self._material(geom)
            if geom.group < _SHOWN_GROUPS and material.color[3]:
                self.visuals[body].append(Visual(shape, pose, material, geom.name))
            if compiled.is_on("contact") and (geom.contype or geom.conaffinity or geom.id in paired):
                self.collisions[body].append(Collision(shape, pose, self._friction(geom), geom.name))
                self._masks[body].add((geom.contype, geom.conaffinity))
        if len({one.friction for solids in self.collisions.values() for one in solids}) > 1:
            text = "a contact takes the smaller friction of its two geoms, where MuJoCo goes by priority or the larger"
            compiled.warn(text, compiled.spec.worldbody)
        for pair in compiled.spec.pairs if compiled.is_on("contact") else ():
            compiled.warn("a contact <pair> lets all the geoms of its two bodies touch, with their own friction", pair)

    def filters(self) -> tuple[list[tuple[int, int]], set[int]]:
        """Return the pairs of solid bodies that pass through each other, and the bodies that may touch another."""
        compiled, model = self._compiled, self._compiled.model
        bodies = np.array(sorted(self.collisions), int)
        masks = [frozenset(self._masks[body]) for body in bodies]
        shares = cache(_share_that_touches)
        excluded = {(signature >> 16, signature & 0xFFFF) for signature in model.exclude_signature.tolist()}
        geom_pairs = zip(model.geom_bodyid[model.pair_geom1], model.geom_bodyid[model.pair_geom2], strict=True)
        paired = {(min(pair), max(pair)) for pair in geom_pairs}
        rigid = model.body_weldid.tolist()  # the body that each moves as one with
        above = model.body_weldid[model.body_parentid[model.body_weldid]].tolist()
        spares_parents, apart, touching = compiled.is_on("filterparent"), [], set[int]()
        for index, first in enumerate(bodies.tolist()):
            for second, second_masks in zip(bodies[index + 1 :].tolist(), masks[index + 1 :], strict=True):
                one, other = rigid[first], rigid[second]
                if one == other:
                    continue
                is_child = one and other and (above[first] == other or above[second] == one)
                is_spared = (is_child and spares_parents) or (first, second) in excluded
                share = 1 if (first, second) in paired else 0 if is_spared else shares(masks[index], second_masks)
                if share:
                    touching.update((first, second))
                else:
                    apart.append((first, second))
                if 0 < share < 1:
                    text = "contype and conaffinity keep only some geoms of two bodies apart, and here all may touch"
                    compiled.warn(text, compiled.parts.bodies[second])
                if share and is_child:
                    compiled.warn(
                        "contact between a body and its parent is not modelled", compiled.parts.bodies[second]
                    )
            if len(apart) > limits.MAX_EXCLUSIONS:
                cause = f"the pairs of bodies that may not touch exceed the limit of {limits.MAX_EXCLUSIONS:,}"
                raise InputError(cause, compiled.where(compiled.spec.worldbody), "Give fewer bodies solid geoms.")
        return apart, touching

    def _friction(self, geom: Any) -> float:
        dropped = [
            ("a geom's torsional or rolling friction", geom.condim > 3),
            ("a geom's margin or gap", [geom.margin, geom.gap]),
            ("a geom's adhesion or surface velocity", [geom.adhesion, *geom.surfacevel]),
        ]
        self._compiled.warn_of(geom, dropped)
        if is_softened(geom.solref) or geom.solref[1] < 1:
            self._compiled.warn("a geom's solref is not used. A link's `contact` gives its stiffness and bounce", geom)
        return float(geom.friction[0]) if geom.condim > 1 else 0.0

    def _shape(self, geom: Any) -> Shape | None:
        size = self._compiled.model.geom_size[geom.id]
        radius, half_length, _ = size.tolist()
        match geom.type:
            case _GEOM.mjGEOM_PLANE:
                return Plane((2 * radius or ENDLESS_PLANE, 2 * half_length or ENDLESS_PLANE))
            case _GEOM.mjGEOM_SPHERE:
                return Sphere(radius)
            case _GEOM.mjGEOM_CAPSULE:
                return Capsule(radius, 2 * half_length)
            case _GEOM.mjGEOM_CYLINDER:
                return Cylinder(radius, 2 * half_length)
            case _GEOM.mjGEOM_ELLIPSOID:
                return Ellipsoid(as_vector(size))
            case _GEOM.mjGEOM_BOX:
                return Box(as_vector(2 * size))
            case _GEOM.mjGEOM_MESH:
                return self._mesh(int(self._compiled.model.geom_dataid[geom.id]))
        self._compiled.warn("the shape of a height field or a signed distance field is left out", geom)
        return None

    def _mesh(self, number: int) -> Mesh:
        """MuJoCo has moved it to its centre and principal axes, and the geom's pose makes up for that."""
        if number not in self._meshes:
            model = self._compiled.model
            own_faces = slice(model.mesh_faceadr[number], model.mesh_faceadr[number] + model.mesh_facenum[number])
            points = model.mesh_vert[model.mesh_vertadr[number] :][: model.mesh_vertnum[number]]
            vertices, merged = np.unique(points.astype(float), axis=0, return_inverse=True)
            first_uv = model.mesh_texcoordadr[number]
            uvs = model.mesh_texcoord[first_uv + model.mesh_facetexcoord[own_faces]] if first_uv >= 0 else None
            self._meshes[number] = Mesh(vertices, merged[model.mesh_face[own_faces]].astype(np.int32), uvs=uvs)
        return self._meshes[number]

    def _material(self, geom: Any) -> Material:
        compiled, model = self._compiled, self._compiled.model
        rgba, material, texture = model.geom_rgba[geom.id], model.geom_matid[geom.id], None
        if material >= 0:
            rgba = model.mat_rgba[material] if tuple(rgba) == _UNSET_COLOR else rgba
            if (number := model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]) >= 0:
                texture = compiled.source.textures.get(compiled.source.element_at(compiled.parts.textures[number].info))
        red, green, blue, alpha = rgba.clip(0, 1).tolist()
        return Material((red, green, blue, alpha), texture)


def _share_that_touches(masks: frozenset[tuple[int, int]], others: frozenset[tuple[int, int]]) -> float:
    return float(np.mean([bool(one[0] & other[1] or one[1] & other[0]) for one in masks for other in others]))
