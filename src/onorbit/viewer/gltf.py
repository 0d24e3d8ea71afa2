"""A link's visuals as one binary glTF, with the colours, normals and textures that a camera sees."""

import io
import json
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from onorbit.base.errors import NOWHERE
from onorbit.base.notes import Notes
from onorbit.model.description import Visual
from onorbit.model.meshes.textures import read_texture
from onorbit.model.shapes import Mesh, Plane, Texture
from onorbit.model.triangles import triangulate
from onorbit.rays.paint import COLOR, NORMALS, TEXTURE, UVS, paint_rows, textures_of

MAX_TEXTURE_SIDE, SHARP_SIDE = 2048, 64  # pixels; an image within the latter is enlarged without blurring
_FLOAT, _NEAREST, _LINEAR, _MIPMAPPED = 5126, 9728, 9729, 9987


def glb_of(visuals: Sequence[Visual], notes: Notes) -> bytes:
    file = _File()
    for visual in visuals:
        opacity = visual.material.color[3] if visual.material else 1.0
        for corners, rows, texture in _patches(visual):
            attributes = {
                "POSITION": corners.reshape(-1, 3),
                "NORMAL": rows[:, NORMALS:COLOR].reshape(-1, 3),
                "COLOR_0": np.repeat(rows[:, COLOR:TEXTURE].clip(0, 1) ** 2.2, 3, axis=0),  # glTF's are linear
            }
            surface = {"baseColorFactor": [1, 1, 1, opacity], "metallicFactor": 0, "roughnessFactor": 0.7}
            if texture is not None and (number := file.texture(texture, notes)) is not None:
                attributes["TEXCOORD_0"], surface["baseColorTexture"] = rows[:, UVS:].reshape(-1, 2), {"index": number}
            finish = {
                "doubleSided": opacity == 1 and isinstance(visual.shape, Mesh | Plane),
                "alphaMode": "OPAQUE" if opacity == 1 else "BLEND",
            }
            material = file.add("materials", {"pbrMetallicRoughness": surface, **finish})
            accessors = {name: file.accessor(values) for name, values in attributes.items()}
            file.primitives.append({"attributes": accessors, "material": material})
    return file.packed()


def _patches(visual: Visual) -> Iterator[tuple[NDArray[Any], NDArray[Any], Texture | None]]:
    """Yield the triangles and paint rows that have each texture, or none."""
    mesh = triangulate(visual.shape)
    corners = (mesh.vertices @ visual.pose.rotation.T + visual.pose.position)[mesh.faces]
    rows, which = paint_rows(visual, mesh), np.zeros(len(mesh.faces), int)
    numbers: dict[Texture | None, int] = {None: 0}
    for faces, texture in textures_of(visual, mesh):
        which[faces] = numbers.setdefault(texture, len(numbers))
    for used, number in numbers.items():
        if (chosen := which == number).any():
            yield corners[chosen], rows[chosen], used


class _File:
    def __init__(self) -> None:
        self.primitives: list[dict[str, Any]] = []
        self._lists: dict[str, list[Any]] = {}
        self._textures: dict[Texture, int | None] = {}
        self._binary = bytearray()

    def add(self, kind: str, entry: dict[str, Any]) -> int:
        self._lists.setdefault(kind, []).append(entry)
        return len(self._lists[kind]) - 1

    def accessor(self, values: NDArray[Any]) -> int:
        values = np.nan_to_num(values).astype("<f4")
        layout = {"componentType": _FLOAT, "count": len(values), "type": f"VEC{values.shape[1]}"}
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": self._view(values.tobytes()), **layout, **bounds})

    def texture(self, texture: Texture, notes: Notes) -> int | None:
        if texture not in self._textures:
            self._textures[texture] = None
            if (pixels := read_texture(texture, NOWHERE, notes)) is not None:
                image, png = Image.fromarray(pixels), io.BytesIO()
                image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
                image.save(png, "PNG", compress_level=1)
                source = self.add("images", {"bufferView": self._view(png.getvalue()), "mimeType": "image/png"})
                enlarging = _NEAREST if max(image.size) <= SHARP_SIDE else _LINEAR
                sampler = self.add("samplers", {"magFilter": enlarging, "minFilter": _MIPMAPPED})
                self._textures[texture] = self.add("textures", {"source": source, "sampler": sampler})
        return self._textures[texture]

    def packed(self) -> bytes:
        tree = {"scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "asset": {"version": "2.0"}}
        parts = {"meshes": [{"primitives": self.primitives}], "buffers": [{"byteLength": len(self._binary)}]}
        text = json.dumps(tree | parts | self._lists).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self._binary), b"BIN")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self._binary)) + chunks + self._binary

    def _view(self, data: bytes) -> int:
        number = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)})
        self._binary += data + bytes(-len(data) % 4)
        return number
