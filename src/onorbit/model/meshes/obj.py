"""Wavefront OBJ and its material files, put into the plain form that trimesh reads correctly."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress
from pathlib import Path
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.model.limits import MAX_MESH_BYTES
from onorbit.model.meshes.polygons import FEWEST_RECUT, needs_other_diagonal, polygon_triangles
from onorbit.model.meshes.submesh import Submesh, find_named_file
from onorbit.model.meshes.trimesh_scenes import TEXTURE_KEY, scene_submeshes

MAX_LIBRARY_BYTES = 20 * MEGABYTE

_NO_VERTEX = "a face names a vertex that is not there"
_MAP_OPTIONS = re.compile(r"^(\s+-[a-zA-Z]+(\s+(-?[\d.]+|on|off)(?=\s))+)+")  # as in `map_Kd -bm 1 image.png`
_QUAD = re.compile("^f" + r" (\d++)\S*+" * 4 + "$", re.MULTILINE)  # its groups are the vertices
_POLYGON = re.compile(rf"^f(?: [^ \n]++){{{FEWEST_RECUT},}}", re.MULTILINE)


def obj_submeshes(path: Path, notes: Notes) -> Iterator[Submesh]:
    text = _tidied(read_text(path, MAX_MESH_BYTES, notes))
    if re.search(r"(?m)^v .*,", text):
        raise ValueError("its coordinates have commas, where decimals need a point")
    if re.search(r"(?m)^f(?: [^ \n]++)*? 0\b", text):
        raise ValueError("a face names vertex 0, though OBJ counts from 1")
    if re.search(r"(?m)^f .*-", text):
        text = "\n".join(_counted_from_start(text.split("\n")))
    if _QUAD.search(text) or _POLYGON.search(text):
        points = np.array(re.findall(r"(?m)^v (\S+) (\S+) (\S+)", text), dtype=float).reshape(-1, 3)
        text = _with_polygons_cut(_with_quads_turned(text, points), points)
    if not re.search(r"(?m)^o ", text):  # trimesh splits at objects, and Gazebo also names submeshes after groups
        text = re.sub(r"(?m)^g ", "o ", text)
    content = "mtllib all\n" + re.sub(r"(?m)^mtllib .*", "", text) + "\n"
    files = {"all": _library(text, path, notes)}
    return scene_submeshes(content.encode(), path, files, split_objects=True, group_material=False)


def _tidied(text: str) -> str:
    """Give each statement one line, with single spaces and no comment after its numbers."""
    text = re.sub(r"(?m)^[^\S\n]*#.*", "", text)  # first, as one that names a Windows folder may end in a backslash
    text = re.sub(r"[^\S\n]+", " ", text.replace("\\\n", " "))
    text = re.sub(r"(?m)^ ?((?:v[tn]?|f) [^#\n]*+)#.*", r"\1", text)
    return text.replace(" \n", "\n").replace("\n ", "\n").strip()


def _counted_from_start(lines: list[str]) -> Iterator[str]:
    """A negative index counts back from its own line. trimesh would count from the end of the file."""
    counts = {"v": 0, "vt": 0, "vn": 0}  # in the order of a corner's indices
    for line in lines:
        keyword, _, rest = line.partition(" ")
        if keyword in counts:
            counts[keyword] += 1
        elif keyword == "f":
            line = " ".join(["f", *(_absolute(corner, counts.values()) for corner in rest.split())])
        yield line


def _absolute(corner: str, counts: Iterable[int]) -> str:
    indices = corner.split("/")
    for place, (index, count) in enumerate(zip(indices, counts, strict=False)):
        if index.startswith("-"):
            if place == 0 and not 0 < -int(index) <= count:
                raise ValueError(_NO_VERTEX)
            indices[place] = str(count + 1 + int(index))
    return "/".join(indices)


def _with_quads_turned(text: str, points: NDArray[np.float64]) -> str:
    """trimesh cuts a quad from its first corner. One that must be cut from its second is made to start there."""
    vertices = np.fromiter(map(int, chain.from_iterable(map(re.Match.groups, _QUAD.finditer(text)))), np.int64)
    if (vertices > len(points)).any():
        raise ValueError(_NO_VERTEX)
    pieces, done = list[str](), 0
    if (wrong := needs_other_diagonal(points[vertices.reshape(-1, 4) - 1])).any():
        for face in compress(_QUAD.finditer(text), wrong):
            _, first, *others = face[0].split()
            pieces += text[done : face.start()], " ".join(["f", *others, first])
            done = face.end()
    return "".join([*pieces, text[done:]])


def _with_polygons_cut(text: str, points: NDArray[np.float64]) -> str:
    def cut(face: re.Match[str]) -> str:
        corners = face[0].split()[1:]
        vertices = [int(corner.partition("/")[0]) - 1 for corner in corners]
        if max(vertices) >= len(points):
            raise ValueError(_NO_VERTEX)
        outline = points[vertices]
        return "\n".join(f"f {corners[a]} {corners[b]} {corners[c]}" for a, b, c in polygon_triangles(outline))

    return _POLYGON.sub(cut, text)


def _library(text: str, path: Path, notes: Notes) -> str:
    """Return an OBJ's material files as one text, with each texture's path under a key that trimesh only hands on."""

    def located(library: Path, line: re.Match[str]) -> str:
        image = find_named_file(_MAP_OPTIONS.sub("", line[1]), library, "texture", notes)
        return f"{TEXTURE_KEY} {quote(str(image))}" if image else ""

    texts = []
    for name in dict.fromkeys(re.findall(r"(?m)^mtllib (.+)", text)):
        if library := find_named_file(name, path, "material file", notes):
            try:
                content = read_text(library, MAX_LIBRARY_BYTES, notes)
            except InputError as problem:
                notes.add("ignored", f"a material file: {problem.cause}", problem.where)
            else:
                texts.append(re.sub(r"(?im)^[^\S\n]*map_kd\b(.*)", partial(located, library), content))
    return "\n".join(texts)
