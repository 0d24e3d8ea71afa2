"""URDF's <link>: mass, shapes and materials."""

from pathlib import Path

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import IDENTITY
from onorbit.model.context import ReadContext
from onorbit.model.description import Collision, Inertial, Link, Material, Visual
from onorbit.model.flat_shapes import solid_extents
from onorbit.model.inertia import checked_inertial, stated_tensor
from onorbit.model.meshes.reader import read_mesh
from onorbit.model.resources import MissingResource
from onorbit.model.shapes import Box, Capsule, Cylinder, Mesh, Shape, Sphere
from onorbit.model.urdf import elements
from onorbit.model.urdf.elements import origin_of, required_child, required_number, required_text
from onorbit.model.xml.tree import Element, location_of
from onorbit.model.xml.values import parse_numbers

_SHAPES = ("box", "sphere", "cylinder", "capsule", "mesh")


class LinkReader:
    def __init__(self, robot: Element, folder: Path, context: ReadContext) -> None:
        self._folder, self._context, self._notes = folder, context, context.notes
        # A material defined inside one visual may be used by name in any other.
        self._materials: dict[str, Element] = {}
        for material in (*robot.iterfind("material"), *robot.iterfind("link/visual/material")):
            if len(material):
                self._materials.setdefault(material.get("name", "").strip(), material)

    def read(self, element: Element) -> Link:
        name = required_text(element, "name")
        visuals = tuple(
            Visual(shape, origin_of(visual), self._material(visual, shape), visual.get("name", ""))
            for visual in element.iterfind("visual")
            if (shape := self._shape(visual)) is not None
        )
        collisions = tuple(
            Collision(shape, origin_of(collision), name=collision.get("name", ""))
            for collision in element.iterfind("collision")
            if (shape := self._shape(collision)) is not None
        )
        inertial = self._inertial(element.find("inertial"), name)
        lacks_visual = len(visuals) < len(element.findall("visual"))
        return Link(
            name, IDENTITY, inertial, visuals, collisions, where=location_of(element), lacks_visual=lacks_visual
        )

    def _inertial(self, element: Element | None, link_name: str) -> Inertial:
        if element is None or len(element) == 0:
            return Inertial()
        mass_element, inertia = required_child(element, "mass"), element.find("inertia")
        mass, frame, tensor = required_number(mass_element, "value"), origin_of(element), np.zeros((3, 3))
        if inertia is not None:
            moments = [required_number(inertia, name) for name in ("ixx", "iyy", "izz")]
            products = [elements.number(inertia, name, 0.0) for name in ("ixy", "ixz", "iyz")]
            tensor = stated_tensor(moments, products, frame)
        elif mass > 0:
            self._notes.add("warning", f"link '{link_name}' has no <inertia>: it is a point mass", location_of(element))
        where = location_of(mass_element if mass < 0 or inertia is None else inertia)
        return checked_inertial(mass, frame.position, tensor, link_name, where, self._notes)

    def _shape(self, owner: Element) -> Shape | None:
        children = owner.findall("geometry[1]/*")
        if not children:
            self._notes.add("warning", f"a <{owner.tag}> with no shape in <geometry> is left out", location_of(owner))
            return None
        shapes = [child for child in children if child.tag in _SHAPES]
        element = (shapes or children)[0]
        where = location_of(element)
        if len(shapes) > 1:
            self._notes.add("warning", f"only the first shape is used: give each its own <{owner.tag}>", where)
        if element.tag not in _SHAPES:
            raise InputError(f"<{element.tag}> is no URDF shape", where, list_choices(element.tag, _SHAPES))
        if element.tag != "mesh":
            return self._solid(element)
        uri, scale = required_text(element, "filename"), elements.vector(element, "scale", (1.0, 1.0, 1.0))
        folders = self._folders_of(element)
        return read_mesh(uri, scale, folders, where, self._context, for_collision=owner.tag == "collision")

    def _solid(self, element: Element) -> Shape | None:
        if element.tag == "box":
            x, y, z = elements.sizes(element, "size", 3)
        else:
            x = y = z = elements.sizes(element, "radius", 1)[0]
            if element.tag != "sphere":
                z = elements.sizes(element, "length", 1)[0]
        if element.tag == "capsule" and x:  # with no length it is a ball
            return Capsule(x, z)
        if (extents := solid_extents((x, y, z), location_of(element), self._notes.add)) is None:
            return None
        if element.tag == "box":
            return Box(extents)
        return Sphere(x) if element.tag == "sphere" else Cylinder(x, extents[2])

    def _folders_of(self, element: Element) -> tuple[Path, Path]:
        """A name in an included file may be relative to the main file, as after running xacro, or to its own."""
        return self._folder, Path(location_of(element).file or "").parent

    def _material(self, visual: Element, shape: Shape) -> Material | None:
        element = visual.find("material")
        # As in RViz, a mesh's own materials win.
        if element is None or (isinstance(shape, Mesh) and shape.face_colors is not None):
            return None
        if len(element) == 0:
            name = element.get("name", "").strip()
            if name not in self._materials:
                self._notes.add("ignored", f"the material '{name}' is never defined", location_of(element))
                return None
            element = self._materials[name]
        return Material(self._color(element.find("color[@rgba]")), self._texture(element.find("texture[@filename]")))

    def _color(self, element: Element | None) -> tuple[float, float, float, float]:
        if element is None:
            return Material().color
        text, where = element.get("rgba"), elements.attribute_location(element, "rgba")
        rgba = np.array((*parse_numbers(text, 3 if len(text.split()) == 3 else 4, where), 1.0)[:4])
        if rgba.min() < 0 or rgba.max() > 1:
            if rgba[:3].max() >= 2:
                rgba[: 4 if rgba[3] > 1 else 3] /= 255
            rgba = rgba.clip(0, 1)
            self._notes.add("info", f"colours run from 0 to 1, so '{text}' was read as {rgba.round(3)}", where)
        red, green, blue, alpha = rgba.tolist()
        return red, green, blue, alpha

    def _texture(self, element: Element | None) -> Path | None:
        if element is None or not (uri := element.get("filename").strip()):
            return None
        try:
            return self._context.resources.locate_from(uri, self._folders_of(element), location_of(element))
        except MissingResource as missing:
            self._notes.add("warning", f"a texture is left out: {missing.cause}", missing.where)
            return None
