"""What a replay needs besides the recording: shapes, textures, joints and thrusters, as one ZIP of JSON and arrays."""

import hashlib
import json
import shlex
import warnings
import zipfile
import zlib
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import OnorbitWarning
from onorbit.base.pose import Pose
from onorbit.model.description import Material, Visual
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere, Texture
from onorbit.results.scene import LinkShapes, RunScene, SceneFacts, scene_of
from onorbit.simulation import Simulation

SCENE = "replay-scene.zip"
FORMAT = 1  # raised when a change would make an earlier onorbit misread the file
MAX_BYTES = 2**31  # unpacked
_INDEX = "scene.json"
_PRIMITIVES: dict[str, Any] = {
    kind.__name__.lower(): kind for kind in (Box, Sphere, Cylinder, Capsule, Ellipsoid, Plane)
}
# Each of a mesh's arrays: its type in the file, and the shape of a row.
_ARRAYS = {"vertices": ("<f4", (3,)), "faces": ("<i4", (3,)), "face_colors": ("u1", (4,)), "uvs": ("<f4", (3, 2))}


def write_scene(sim: Simulation, folder: Path) -> None:
    """A run is worth more than its replay, so a failure only warns."""
    scene, packer, path = scene_of(sim), _Packer(), folder / SCENE
    shapes = [{use: [*map(packer.visual, each)] for use, each in vars(link).items()} for link in scene.shapes]
    index = {"format": FORMAT, "facts": scene.facts.model_dump(mode="json"), "shapes": shapes}
    try:
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in {_INDEX: json.dumps(index).encode(), **packer.members}.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    except OSError as problem:
        with suppress(OSError):
            path.unlink()
        warnings.warn(f"{path}: {problem.strerror}, so this run cannot be replayed", OnorbitWarning, stacklevel=2)


def read_scene(folder: Path) -> RunScene:
    where, mend = Location(folder / SCENE), f"Repeat the run with `onorbit run {shlex.quote(str(folder))}`."
    try:
        with zipfile.ZipFile(folder / SCENE) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"holds more than the limit of {MAX_BYTES:,} bytes", where, "Use coarser meshes.")
            index, unpacker = json.loads(archive.read(_INDEX)), _Unpacker(archive)
            if index["format"] > FORMAT:
                cause = f"has format {index['format']}, and this onorbit reads up to {FORMAT}"
                raise InputError(cause, where, "Upgrade onorbit.")
            shapes = [{use: tuple(map(unpacker.visual, row)) for use, row in link.items()} for link in index["shapes"]]
            return RunScene(SceneFacts.model_validate(index["facts"]), tuple(LinkShapes(**link) for link in shapes))
    except InputError:
        raise
    except OSError as problem:
        raise InputError(f"cannot be read: {problem.strerror}", where, mend) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError):
        raise InputError("is damaged, or is no scene", where, mend) from None


@dataclass
class _Packer:
    """Members are named by their content, so what many links share is stored once."""

    members: dict[str, bytes] = field(default_factory=dict)
    _known: dict[Mesh | Texture, Any] = field(default_factory=dict)

    def visual(self, visual: Visual) -> dict[str, Any]:
        pose = [*map(float, (*visual.pose.position, *visual.pose.orientation))]
        entry: dict[str, Any] = {"shape": self._shape(visual.shape), "pose": pose}
        if material := visual.material:
            entry |= {"color": [*map(float, material.color)], "texture": self._texture(material.texture)}
        return entry

    def _shape(self, shape: Shape) -> dict[str, Any]:
        if not isinstance(shape, Mesh):
            return {"kind": type(shape).__name__.lower(), "size": [np.asarray(n).tolist() for n in astuple(shape)]}
        if shape not in self._known:
            arrays = {name: array for name in _ARRAYS if (array := getattr(shape, name)) is not None}
            stored = {name: self._store(array.astype(_ARRAYS[name][0]).tobytes()) for name, array in arrays.items()}
            textures = [(*faces.indices(len(shape.faces))[:2], self._texture(image)) for faces, image in shape.textures]
            self._known[shape] = {"kind": "mesh", **stored, "textures": [each for each in textures if each[2]]}
        return self._known[shape]

    def _texture(self, texture: Texture | None) -> str | None:
        if texture is not None and texture not in self._known:
            self._known[texture] = None
            with suppress(OSError):
                if isinstance(texture, bytes) or (texture.is_file() and texture.stat().st_size < MAX_BYTES / 8):
                    self._known[texture] = self._store(texture if isinstance(texture, bytes) else texture.read_bytes())
        return None if texture is None else self._known[texture]

    def _store(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()[:24]
        self.members[name] = data
        return name


@dataclass
class _Unpacker:
    archive: zipfile.ZipFile
    _known: dict[str, Any] = field(default_factory=dict)

    def visual(self, entry: dict[str, Any]) -> Visual:
        pose, material = _numbers(entry["pose"], 7), None
        if "color" in entry:
            material = Material(_numbers(entry["color"], 4), entry["texture"] and self._member(entry["texture"]))
        return Visual(self._shape(entry["shape"]), Pose(pose[:3], pose[3:]), material)

    def _shape(self, entry: dict[str, Any]) -> Shape:
        if entry["kind"] != "mesh":
            count = {"box": 3, "ellipsoid": 3, "plane": 2}.get(entry["kind"])
            return _PRIMITIVES[entry["kind"]](*(_numbers(n, count) if count else float(n) for n in entry["size"]))
        if (key := json.dumps(entry)) not in self._known:
            arrays: dict[str, Any] = {
                name: np.frombuffer(self._member(entry[name]), kind).reshape(-1, *row).copy()
                for name, (kind, row) in _ARRAYS.items()
                if name in entry
            }
            vertices, faces = arrays.pop("vertices").astype(float), arrays["faces"]
            fits = all(len(array) == len(faces) for array in arrays.values()) and np.isfinite(vertices).all()
            if not (fits and 0 <= faces.min(initial=0) <= faces.max(initial=0) < len(vertices)):
                raise ValueError("the mesh's arrays do not fit")
            textures = tuple((slice(int(a), int(b)), self._member(name)) for a, b, name in entry["textures"])
            self._known[key] = Mesh(vertices, **arrays, textures=textures)
        return self._known[key]

    def _member(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self.archive.read(name)
        return self._known[name]


def _numbers(values: list[float], count: int) -> Any:
    return tuple(np.asarray_chkfinite(values, float).reshape(count).tolist())
