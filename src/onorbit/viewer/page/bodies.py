"""The links in the browser, and all that rides on them: shapes, inertias, axes and plumes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.description import SCOPE, Material, Visual
from onorbit.model.shapes import Box, Mesh
from onorbit.results.scene import LinkFacts
from onorbit.viewer import plumes
from onorbit.viewer.gltf import glb_of
from onorbit.viewer.page.sight import Sight, link_node, place, placed
from onorbit.viewer.timeline import Timeline

VISUALS, SOLIDS, INERTIAS, PLUMES = "Visual shapes", "Collision shapes", "Inertias", "Plumes"
LINK_NAMES, LINK_AXES, LVLH_AXES, WORLD_AXES = "Link names", "Link frames", "LVLH frame", "World frame"
_SOLID, _INERTIA = Material((0.1, 0.9, 0.5, 0.4)), Material((1.0, 0.2, 0.35, 0.45))
_LVLH_LABELS = {True: ("x: up", "y: along track", "z: orbit normal"), False: ("LVLH x", "LVLH y", "LVLH z")}
_LABEL = {"anchor": "center-center", "font_screen_scale": 0.9}
_CLEARANCE = 1.01  # of a collision shape, which would flicker on a visual one of the same size


class Bodies:
    """What a tick box shows is made when it is first ticked. `reach` is the length of the longest axes."""

    def __init__(self, canvas: Any, timeline: Timeline, reach: float) -> None:
        scene, bending = timeline.scene, timeline.bending
        self._canvas, self._scene, self._reach = canvas, scene, reach
        self._world = canvas.add_frame("/world", show_axes=False)
        self._lvlh = canvas.add_frame("/world/lvlh", show_axes=False)
        count = len(scene.shapes) + len(bending.slices)  # the slices are numbered on from the links
        self._links = [canvas.add_frame(link_node(row), show_axes=False) for row in range(count)]
        self._own = [row for row, link in enumerate(scene.facts.links) if not link.is_piece]
        self._glbs: dict[tuple[Visual, ...], bytes] = {}
        self._made: dict[str, list[Any]] = {}
        self._makers: dict[str, Callable[[], Iterator[Any]]] = {
            VISUALS: lambda: self._shapes("seen", [*bending.whole, *bending.slices]),
            SOLIDS: lambda: self._shapes("solid", [tuple(_solids(link.solid)) for link in scene.shapes]),
            INERTIAS: lambda: self._shapes("inertia", [*map(inertia_box, scene.facts.links)]),
            LINK_AXES: lambda: (self._axes(link_node(row), 0.25) for row in self._own),
            LINK_NAMES: self._names,
            LVLH_AXES: lambda: self._named_axes("/world/lvlh", 1.0, _LVLH_LABELS[scene.facts.has_earth]),
            WORLD_AXES: lambda: self._named_axes("/world", 0.8, ("world x", "world y", "world z")),
        }
        self._plumes = list(self._make_plumes())

    def draw(self, sight: Sight) -> None:
        place(self._world, sight.view.inverse())
        place(self._lvlh, Pose(orientation=sight.moment.orbit.orientation))
        for node, pose in zip(self._links, (*sight.moment.links, *sight.moment.slices), strict=True):
            place(node, pose)
        for label, make in self._makers.items():
            if sight.shown[label] and label not in self._made:
                self._made[label] = list(make())
            for node in self._made.get(label, ()):
                node.visible = sight.shown[label]
        strengths = plumes.strengths(self._scene, sight.moment.thrust).round(2).tolist()
        for node, strength in zip(self._plumes, strengths, strict=True):
            node.visible = bool(strength) and sight.shown.get(PLUMES, False)
            if strength:
                node.scale, node.wxyz = abs(strength), (1.0, 0.0, 0.0, 0.0) if strength > 0 else (0.0, 0.0, 0.0, 1.0)

    def _shapes(self, name: str, of_links: list[tuple[Visual, ...]]) -> Iterator[Any]:
        notes, is_real = Notes(), name == "seen"
        for row, visuals in enumerate(of_links):
            if visuals:
                if visuals not in self._glbs:
                    self._glbs[visuals] = glb_of(visuals, notes)
                node = f"{link_node(row)}/{name}"
                yield self._canvas.add_glb(node, self._glbs[visuals], cast_shadow=is_real, receive_shadow=is_real)
        notes.issue_warnings()

    def _axes(self, parent: str, share: float) -> Any:
        length = share * self._reach
        return self._canvas.add_frame(f"{parent}/axes", axes_length=length, axes_radius=self._reach / 200)

    def _named_axes(self, parent: str, share: float, labels: Sequence[str]) -> Iterator[Any]:
        yield self._axes(parent, share)
        for number, (label, end) in enumerate(zip(labels, share * self._reach * np.eye(3), strict=True)):
            yield self._canvas.add_label(f"{parent}/label{number}", label, position=end, **_LABEL)

    def _names(self) -> Iterator[Any]:
        for row in self._own:
            link = self._scene.facts.links[row]
            name = link.name.partition(SCOPE)[2]
            yield self._canvas.add_label(f"{link_node(row)}/name", name, position=link.center, **_LABEL)

    def _make_plumes(self) -> Iterator[Any]:
        thrusters, color = self._scene.facts.thrusters, tuple(round(255 * part) for part in plumes.COLOR)
        for number, (thruster, length) in enumerate(zip(thrusters, plumes.full_lengths(self._scene), strict=True)):
            nozzle, mesh = f"{link_node(thruster.link)}/nozzle{number}", plumes.plume_mesh(length)
            self._canvas.add_frame(nozzle, show_axes=False, **placed(thruster.pose))
            shading = {"opacity": 0.75, "material": "toon3", "cast_shadow": False, "receive_shadow": False}
            yield self._canvas.add_mesh_simple(
                f"{nozzle}/plume", mesh.vertices, mesh.faces, color=color, visible=False, **shading
            )


def inertia_box(link: LinkFacts) -> tuple[Visual, ...]:
    """The uniform box that has the link's mass and inertia, if it has any."""
    from scipy.spatial.transform import Rotation

    if link.mass <= 0:
        return ()
    moments, axes = np.linalg.eigh(link.inertia)
    sides = np.sqrt(np.maximum(6 * (moments.sum() - 2 * moments) / link.mass, 1e-6))
    turn = Rotation.from_matrix(axes * np.sign(np.linalg.det(axes))).as_quat()
    return (Visual(Box(as_vector(sides)), Pose(link.center, as_unit_quaternion(turn)), _INERTIA),)


def _solids(visuals: tuple[Visual, ...]) -> Iterator[Visual]:
    from scipy.spatial import ConvexHull, QhullError

    from onorbit.model.triangles import triangulate

    for visual in visuals:
        mesh = triangulate(visual.shape)
        middle, faces = mesh.vertices.mean(axis=0), mesh.faces
        if not len(faces):
            try:
                faces = ConvexHull(mesh.vertices, qhull_options="QJ").simplices.astype(np.int32)
            except QhullError:  # too few points to enclose anything
                continue
            inward = np.linalg.det(mesh.vertices[faces] - middle) < 0
            faces[inward] = faces[inward, ::-1]
        yield replace(visual, shape=Mesh(middle + _CLEARANCE * (mesh.vertices - middle), faces), material=_SOLID)
