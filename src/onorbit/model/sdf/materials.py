"""<material>: plain colours, PBR albedo maps and Ogre scripts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import Location
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.model.context import Reading
from onorbit.model.description import Material, Settings
from onorbit.model.resources import MissingResource
from onorbit.model.sdf import elements as xml

Color = tuple[float, float, float, float]

_WHITE: Color = (1.0, 1.0, 1.0, 1.0)
_MAX_SCRIPT_BYTES = 5 * MEGABYTE
_NUMBER = r"[ \t]+(\d+\.?\d*|\.\d+)"

# Gazebo's stock scripts have names such as Gazebo/FlatBlack and Gazebo/RedTransparent. Longer words come first.
_STOCK_COLORS = {
    "darkgrey": (0.2, 0.2, 0.2),
    "darkyellow": (0.7, 0.7, 0.0),
    "skyblue": (0.13, 0.44, 0.7),
    "grey": (0.7, 0.7, 0.7),
    "white": (1.0, 1.0, 1.0),
    "black": (0.05, 0.05, 0.05),
    "red": (1.0, 0.0, 0.0),
    "green": (0.0, 1.0, 0.0),
    "blue": (0.0, 0.0, 1.0),
    "yellow": (1.0, 1.0, 0.0),
    "orange": (1.0, 0.5, 0.05),
    "purple": (1.0, 0.0, 1.0),
    "indigo": (0.33, 0.0, 0.5),
    "turquoise": (0.0, 1.0, 1.0),
    "gold": (0.85, 0.7, 0.15),
    "wood": (0.6, 0.4, 0.2),
}


def read_material(visual: Settings, reading: Reading, inherited: Material | None = None) -> Material | None:
    """`inherited` is what the visual has where the element says nothing."""
    element = xml.find_or_empty(visual, "material")
    material = _scripted(xml.find_or_empty(element, "script"), reading) or inherited
    albedo = xml.find(element, "pbr/metal/albedo_map") or xml.find(element, "pbr/specular/albedo_map")
    if albedo and albedo.text and (texture := _locate(albedo, reading)):
        material = Material(_WHITE, texture)
    stated = [_color(element, tag) for tag in ("diffuse", "ambient") if xml.text(element, tag)]
    # Saved worlds hold the default, black, beside the colour or script that was meant.
    lit = [color for color in stated if any(color[:3])]
    if lit or (stated and material is None):
        material = replace(material or Material(), color=(lit or stated)[0])
    if transparency := min(xml.size(visual, "transparency", 0.0), 1.0):
        material = material or Material()
        material = replace(material, color=(*material.color[:3], material.color[3] * (1 - transparency)))
    return material


def _stock_material(name: str, where: Location, reading: Reading) -> Material | None:
    """Return the colour that the name of one of Gazebo's own scripts suggests."""
    lowered = name.lower().replace("gray", "grey")
    for word, rgb in _STOCK_COLORS.items():
        if lowered.startswith("gazebo/") and word in lowered:
            return Material((*rgb, 0.5 if "transparent" in lowered else 1.0))
    reading.remark("ignored", f"the material script '{name}' is not known", where)
    return None


def _color(material: Settings, tag: str) -> Color:
    has_alpha = len(xml.text(material, tag).split()) != 3
    values = [*xml.sizes(material, tag, (0.0,) * (3 + has_alpha)), 1.0]
    red, green, blue, alpha = (value / 255 if value > 1 else value for value in values[:4])  # as Gazebo does
    return min(red, 1.0), min(green, 1.0), min(blue, 1.0), min(alpha, 1.0)


def _locate(element: Settings, reading: Reading) -> Path | None:
    try:
        return reading.locate(element)
    except MissingResource:
        reading.remark("warning", f"'{element.text}' is not found, so its texture is left out", element.where)
        return None


def _scripted(script: Settings, reading: Reading) -> Material | None:
    name = xml.text(script, "name")
    if name in ("", xml.UNSET):
        return None
    if not name.lower().startswith("gazebo/"):
        uris = (uri for uri in xml.find_all(script, "uri") if uri.text not in ("", xml.UNSET))
        places = [place for uri in uris if (place := _locate(uri, reading))]
        for body in _script_bodies(name, places, reading):
            return _from_script(body, [place if place.is_dir() else place.parent for place in places])
    return _stock_material(name, script.where, reading)


def _script_bodies(name: str, places: list[Path], reading: Reading) -> Iterator[str]:
    for place in places:
        for file in sorted(place.glob("*.material")) if place.is_dir() else [place]:
            if file.suffix == ".material":
                script = read_text(file, _MAX_SCRIPT_BYTES, reading.context.notes)
                bodies = re.split(r"^[ \t]*material[ \t]+", script, flags=re.MULTILINE)[1:]
                yield from (body for body in bodies if re.match(rf'"?{re.escape(name)}["\s{{]', body))


def _from_script(body: str, folders: list[Path]) -> Material:
    material = Material()
    if texture := re.search(r"^[ \t]*texture[ \t]+(\S+)", body, re.MULTILINE):
        files = (place / texture[1] for folder in folders for place in (folder, folder.parent / "textures"))
        if file := next(filter(Path.is_file, files), None):
            material = Material(_WHITE, file)
    for keyword in ("diffuse", "ambient"):
        if color := re.search(rf"^[ \t]*{keyword}{_NUMBER * 3}(?:{_NUMBER})?", body, re.MULTILINE):
            red, green, blue, alpha = (min(float(value), 1.0) for value in color.groups("1"))
            return replace(material, color=(red, green, blue, alpha))
    return material
