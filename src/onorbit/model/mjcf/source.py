"""Writes an MJCF file out for MuJoCo, with its includes in place and its assets found.

Each element gets a line to itself, so the line that MuJoCo names leads back to the user's file and line.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from xml.sax.saxutils import quoteattr

from onorbit.base.errors import InputError, Location
from onorbit.base.text_files import MEGABYTE
from onorbit.model import limits
from onorbit.model.context import Reading
from onorbit.model.resources import MissingResource
from onorbit.model.xml.files import read_xml
from onorbit.model.xml.tree import Element, location_of, written_name
from onorbit.model.xml.values import parse_numbers

_FLEX = "a deformable body is left out. A link's `modes` or `beam` make it flexible"
_LEFT_OUT = {
    "flexcomp": _FLEX,
    "flex": _FLEX,
    "flexstrain": _FLEX,
    "key": "a keyframe is not applied. `joint_positions` and `position` set the start",
}
_NEEDLESS = ("skin", "visual", "size")  # they set up MuJoCo's window and its memory
_ONE_PIXEL = {"builtin": "flat", "width": "1", "height": "1"}
_NUMBER = re.compile(r"[-+]?(?:nan|inf|infinity|[\d.]+(?:e[-+]?\d+)?)", re.IGNORECASE)
_NAMING = re.compile(r"name|file|model|prefix|class|childclass|material|mesh|texture|(body|joint|site|geom)\d?")
_COUNT = re.compile(r"\d+(?:\.\d*)?(?:[eE]\+?\d+)?")


class Source:
    """`text` is the main file, and `submodels` has those that it attaches, by the names that it now gives them."""

    def __init__(self, root: Element, reading: Reading) -> None:
        self._reading, self._resources = reading, reading.context.resources
        self.elements: list[Element] = []  # by line
        self.submodels: dict[str, bytes] = {}
        self.textures: dict[Element, Path] = {}
        self.missing_meshes: dict[Element, MissingResource] = {}
        self._sizes: dict[str, float] = {}  # in elements, of the models that may be attached
        self._open: list[Path] = []
        self.text = self._write(root, reading.file)
        self.has_flexcomp = root.find(".//flexcomp") is not None

    def element_at(self, text: str) -> Element | None:
        """`text` is an error of MuJoCo's, or the `info` of something in its spec."""
        lines = re.findall(r"\bline (\d+)", text)
        return self.elements[int(lines[-1]) - 1] if lines and 0 < int(lines[-1]) <= len(self.elements) else None

    def where(self, text: str) -> Location:
        element = self.element_at(text)
        return Location(self._reading.file) if element is None else location_of(element)

    def _write(self, root: Element, path: Path) -> str:
        self._open.append(path.resolve())
        self._splice(root, path.parent, {path.resolve()}, 0)
        for model in root.iterfind("asset/model[@file]"):
            self._add_submodel(model, path.parent)
        self._find_assets(root, path.parent)
        if self._size(root) > limits.MAX_MJCF_ELEMENTS:
            cause = f"the model exceeds the limit of {limits.MAX_MJCF_ELEMENTS:,} elements, counting copies"
            raise InputError(cause, location_of(root), "Lower the `count` of its <replicate>.")
        self._open.pop()
        return "\n" * len(self.elements) + "".join(self._lines(root))

    def _locate(self, element: Element, folder: Path, below: str = "") -> Path:
        """As in MuJoCo, a name starts from the main file's folder, or else from that of the file that holds it."""
        where, name = location_of(element), element.get("file", "")
        folders = folder / below.replace("\\", "/"), Path(where.file or "").parent
        return self._resources.locate_from(name, folders, where)

    def _read(self, element: Element, path: Path, depth: int) -> Element:
        if depth >= limits.MAX_MODEL_DEPTH:
            cause = f"files include each other deeper than the limit of {limits.MAX_MODEL_DEPTH}"
            raise InputError(cause, location_of(element))
        return read_xml(path, self._reading.context)

    def _splice(self, root: Element, folder: Path, seen: set[Path], depth: int) -> None:
        for include in root.findall(".//include"):
            path = self._locate(include, folder)
            if path.resolve() in seen:
                mend = "MJCF includes a file only once. Use <replicate> or <attach> for copies."
                raise InputError(f"{path.name} is included already", location_of(include), mend)
            seen.add(path.resolve())
            self._splice(included := self._read(include, path, depth), folder, seen, depth + 1)
            parent = include.getparent()
            at = parent.index(include)
            parent[at : at + 1] = list(included)

    def _add_submodel(self, model: Element, folder: Path) -> None:
        path = self._locate(model, folder)
        if path.resolve() in self._open:
            raise InputError(f"{path.name} would be a part of itself", location_of(model), "Remove this <model>.")
        root = self._read(model, path, len(self._open))
        text = self._write(root, path)
        self._sizes[model.get("name") or root.get("model", "")] = self._size(root)
        model.set("file", name := f"submodel_{len(self.submodels)}.xml")
        self.submodels[name] = text.encode()

    def _find_assets(self, root: Element, folder: Path) -> None:
        settings: dict[str, str] = {}
        for compiler in root.iterfind("compiler"):
            if "assetdir" in compiler.attrib:
                settings |= dict.fromkeys(("meshdir", "texturedir"), compiler.attrib.pop("assetdir"))
            settings |= {
                key: compiler.attrib.pop(key)
                for key in ("meshdir", "texturedir", "strippath")
                if key in compiler.attrib
            }
        for asset in root.xpath("asset/mesh[@file] | asset/hfield[@file] | asset/texture[@file]"):
            written = PureWindowsPath(asset.get("file"))
            asset.set("name", asset.get("name") or written.stem)
            if settings.get("strippath") == "true":
                asset.set("file", written.name)
            try:
                path = self._locate(
                    asset, folder, settings.get("texturedir" if asset.tag == "texture" else "meshdir", "")
                )
            except MissingResource as missing:
                if asset.tag == "hfield":
                    raise
                if asset.tag == "mesh":
                    self.missing_meshes[asset] = missing
                elif asset.get("type") != "skybox":
                    self._reading.remark("warning", f"a texture is left out: {missing.cause}", missing.where)
                continue
            if asset.tag != "texture" and path.stat().st_size > limits.MAX_MESH_BYTES:
                raise InputError(f"is larger than the limit of {limits.MAX_MESH_BYTES / MEGABYTE:g} MB", Location(path))
            asset.set("file", str(path.absolute()))
            if asset.tag == "texture":
                self.textures[asset] = path
        for texture in root.iterfind("asset/texture"):  # only a camera decodes an image, so MuJoCo gets one pixel
            name = texture.get("name", "")
            texture.attrib.clear()
            texture.attrib.update({"name": name, "type": "2d" if name else "skybox", **_ONE_PIXEL})

    def _size(self, element: Element) -> float:
        own = (
            1 + sum(map(self._size, element)) + self._sizes.get(element.get("model", ""), 0) * (element.tag == "attach")
        )
        if element.tag == "replicate":
            return own * math.prod(max(1.0, float(count)) for count in _COUNT.findall(element.get("count", "")))
        return own

    def _lines(self, element: Element) -> Iterator[str]:
        if element.tag in _LEFT_OUT:
            self._reading.remark("warning", _LEFT_OUT[element.tag], location_of(element))
        if element.tag in _LEFT_OUT or element.tag in _NEEDLESS:
            return
        self.elements.append(element)
        tag = written_name(element.tag)
        attributes = {
            written_name(key): text for key, text in element.items() if not key.startswith(("{xsi}", "{xml}"))
        }
        for key, text in attributes.items():
            if all(map(_NUMBER.fullmatch, text.split())) and not _NAMING.fullmatch(key):  # MuJoCo lets NaN pass
                where = replace(location_of(element), key=f"<{tag} {key}>")
                parse_numbers(text, len(text.split()), where, allow_infinite=key.endswith("range"))
        yield f"<{tag}{''.join(f' {key}={quoteattr(text)}' for key, text in attributes.items())}>\n"
        for child in element:
            yield from self._lines(child)
        yield f"</{tag}>"
