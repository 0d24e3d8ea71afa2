"""STL, binary or text."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.notes import Notes
from onorbit.base.text_files import read_bytes, read_text
from onorbit.model.limits import MAX_MESH_BYTES
from onorbit.model.meshes.submesh import Submesh

_TITLE_BYTES = 80
_HEADER_BYTES = 84  # with the count of triangles
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TRAILER = re.compile(rb"[\t\n\r\x1a -~]*+\0*+|\xff++")  # text or filler, and so no triangles
_TITLE_LINE = re.compile(r"^[ \t]*(?:end ?)?solid\b(?!.*\bouter\s+loop).*", re.MULTILINE)


def stl_submeshes(path: Path, notes: Notes) -> Iterator[Submesh]:
    content = read_bytes(path, MAX_MESH_BYTES)
    if count := _binary_count(content):
        corners = np.frombuffer(content, _TRIANGLE, count, _HEADER_BYTES)["corners"]
    elif b"facet" in content[:2000].replace(b"\0", b"").lower():
        corners = _text_corners(read_text(path, MAX_MESH_BYTES, notes).lower())
    elif _is_empty(content):
        corners = np.zeros(0)
    else:
        raise ValueError("it is cut short, or is no STL file")
    vertices = corners.reshape(-1, 3)
    yield Submesh((), vertices, np.arange(len(vertices)).reshape(-1, 3), np.eye(4))


def _binary_count(content: bytes) -> int:
    """Return 0 for a file that is not binary. Many that are also begin with "solid", so the length decides."""
    stated = int.from_bytes(content[_TITLE_BYTES:_HEADER_BYTES], "little")
    room, spare = divmod(max(len(content) - _HEADER_BYTES, 0), _TRIANGLE.itemsize)
    if stated > room:
        return 0
    # Some writers never go back to put the count right, and others add padding or a signature.
    has_more = spare == 0 and not _TRAILER.fullmatch(content, _HEADER_BYTES + stated * _TRIANGLE.itemsize)
    return room if has_more else stated


def _is_empty(content: bytes) -> bool:
    """SolidWorks writes only the title for a link that has no parts."""
    is_bare_header = len(content) in (_TITLE_BYTES, _HEADER_BYTES) and not any(content[_TITLE_BYTES:])
    return is_bare_header or re.fullmatch(rb"(?i)\s*solid.*\s+endsolid.*\s*", content[:2000]) is not None


def _text_corners(text: str) -> NDArray[np.float64]:
    if not re.search(r"end ?solid", text[-2000:]):
        raise ValueError("it is cut short")
    # With spaces between the numbers, a comma can only be a decimal one.
    body = _TITLE_LINE.sub("", text).replace(",", ".")
    corners = np.array(re.findall(r"\bvertex\s+(\S+)\s+(\S+)\s+(\S+)", body), dtype=float)
    if len(corners) != 3 * len(re.findall(r"\bouter\s+loop", body)):
        raise ValueError("it has a facet that is no triangle")
    return corners
