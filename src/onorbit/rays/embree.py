"""Embree's C API: triangle scenes that Python owns, and single rays that compiled code casts from any thread."""

import ctypes
import functools
import importlib.util
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from onorbit.base.errors import SimulationError
from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec

# From Embree 4's headers.
_TRIANGLES, _INSTANCE = 0, 121  # kinds of geometry
_INDICES, _VERTICES, _UINT3, _FLOAT3 = 0, 1, 0x5003, 0x9003  # kinds of buffer, and their layouts
_DYNAMIC, _ROBUST = 1, 4  # a scene's flags
_FAR, _MASK, _U, _V, _TRIANGLE, _GEOMETRY, _RAY_HIT_WORDS = 8, 9, 15, 16, 17, 18, 40  # in RTCRayHit

_HANDLE, _UINT, _SIZE = ctypes.c_void_p, ctypes.c_uint, ctypes.c_size_t
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "rtcNewDevice": (_HANDLE, ctypes.c_char_p),
    "rtcGetDeviceError": (_UINT, _HANDLE),
    "rtcNewScene": (_HANDLE, _HANDLE),
    "rtcSetSceneFlags": (None, _HANDLE, _UINT),
    "rtcCommitScene": (None, _HANDLE),
    "rtcReleaseScene": (None, _HANDLE),
    "rtcNewGeometry": (_HANDLE, _HANDLE, _UINT),
    "rtcSetNewGeometryBuffer": (_HANDLE, _HANDLE, _UINT, _UINT, _UINT, _SIZE, _SIZE),
    "rtcSetGeometryInstancedScene": (None, _HANDLE, _HANDLE),
    "rtcCommitGeometry": (None, _HANDLE),
    "rtcAttachGeometry": (_UINT, _HANDLE, _HANDLE),
    "rtcReleaseGeometry": (None, _HANDLE),
}


def _load_library() -> ctypes.CDLL:
    """Find the library where the wheel of each platform keeps it."""
    package = importlib.util.find_spec("embreex")
    folder = Path(package.origin).parent if package and package.origin else None
    places = (folder.with_name("embreex.libs"), folder / ".dylibs", folder) if folder else ()
    file = next((str(file) for place in places for file in place.glob("*embree4*")), None)
    if file is None:
        raise ImportError("Embree 4 was not found: install the embreex wheel")
    library = ctypes.CDLL(file)
    llvmlite.binding.load_library_permanently(file)
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


LIBRARY = _load_library()


@functools.cache
def _embree_device() -> int:
    """One building thread gives the same tree, and so the same ties, on every run.

    It is never released. That would start a thread of Embree's, which would spin for as long as the next one lived.
    """
    return int(LIBRARY.rtcNewDevice(b"threads=1") or 0)


class Device:
    """Owns triangle scenes, which are freed with it."""

    def __init__(self) -> None:
        self._handle = _embree_device()
        self._check(LIBRARY.rtcGetDeviceError(self._handle))
        self._scenes: list[int] = []
        self._meshes: list[NDArray[np.float32]] = []  # from which a copy makes its own scenes
        # A thread may still be casting at exit.
        weakref.finalize(self, _release, self._scenes).atexit = False

    def __getstate__(self) -> dict[str, Any]:
        return {"meshes": self._meshes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Device.__init__(self)
        for corners in state["meshes"]:
            self.add_scene(corners)

    def native_handles(self) -> list[int]:
        """Return all that blocks may hold, in an order that a copy shares."""
        return list(self._scenes)

    def add_scene(self, corners: NDArray[np.float64]) -> int:
        """Return the handle of a scene of (n, 3, 3) triangles. They become float32, so centre them first."""
        scene, geometry = LIBRARY.rtcNewScene(self._handle), LIBRARY.rtcNewGeometry(self._handle, _TRIANGLES)
        self._scenes.append(scene)
        vertices = np.ascontiguousarray(corners, np.float32)
        self._meshes.append(vertices)
        indices = np.arange(3 * len(corners), dtype=np.uint32)
        for kind, layout, array in ((_VERTICES, _FLOAT3, vertices), (_INDICES, _UINT3, indices)):
            if buffer := LIBRARY.rtcSetNewGeometryBuffer(geometry, kind, 0, layout, 12, array.size // 3):
                ctypes.memmove(buffer, array.ctypes.data, array.nbytes)
        LIBRARY.rtcCommitGeometry(geometry)
        LIBRARY.rtcAttachGeometry(scene, geometry)
        LIBRARY.rtcReleaseGeometry(geometry)
        LIBRARY.rtcSetSceneFlags(scene, _ROBUST)
        LIBRARY.rtcCommitScene(scene)
        self._check(LIBRARY.rtcGetDeviceError(self._handle))
        return scene

    @staticmethod
    def _check(error: int) -> None:
        if error:
            raise SimulationError(f"Embree could not prepare the geometry for rays (its error {error})")


class InstancingDevice(Device):
    """Also owns one scene that is made of movable instances of the others."""

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"instanced": self._instanced}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.add_instances([self._scenes[number] for number in state["instanced"]])

    def native_handles(self) -> list[int]:
        return [*self._scenes, *self._instances]

    def add_instances(self, scenes: Sequence[int]) -> tuple[int, list[int]]:
        """Return a scene with an instance of each given one, and the instances' handles."""
        whole = LIBRARY.rtcNewScene(self._handle)
        self._scenes.append(whole)
        LIBRARY.rtcSetSceneFlags(whole, _DYNAMIC | _ROBUST)
        instances = [LIBRARY.rtcNewGeometry(self._handle, _INSTANCE) for _ in scenes]
        for instance, scene in zip(instances, scenes, strict=True):
            LIBRARY.rtcSetGeometryInstancedScene(instance, scene)
            LIBRARY.rtcAttachGeometry(whole, instance)
            LIBRARY.rtcReleaseGeometry(instance)
        self._check(LIBRARY.rtcGetDeviceError(self._handle))
        self._instanced, self._instances = [self._scenes.index(scene) for scene in scenes], instances
        return whole, instances


def _release(scenes: list[int]) -> None:
    for scene in scenes:
        LIBRARY.rtcReleaseScene(scene)


def _query(name: str) -> Any:
    """Make a call of rtcIntersect1 or rtcOccluded1, with its ray on the stack."""
    ray = types.UniTuple(types.float64, _FAR + 1)
    result = types.Tuple((types.float64, types.int64, types.float64, types.float64))

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        single, word, address = ir.FloatType(), ir.IntType(32), ir.IntType(64)
        record = cgutils.alloca_once(builder, single, size=_RAY_HIT_WORDS)
        record.align = 16

        def slot(index: int, kind: Any = single) -> Any:
            return builder.bitcast(builder.gep(record, [word(index)]), kind.as_pointer())

        def number(index: int) -> Any:
            return builder.fpext(builder.load(slot(index)), ir.DoubleType())

        for index, value in enumerate(cgutils.unpack_tuple(builder, values[1])):
            builder.store(builder.fptrunc(value, single), slot(index))
        for index in range(_MASK, _GEOMETRY + 2):
            builder.store(word(-1 if index == _MASK or index >= _TRIANGLE else 0), slot(index, word))
        kind = ir.FunctionType(ir.VoidType(), [address, record.type, address])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [values[0], record, address(0)])
        triangle = builder.sext(builder.load(slot(_TRIANGLE, word)), address)
        return context.make_tuple(builder, result, [number(_FAR), triangle, number(_U), number(_V)])

    return intrinsic(lambda _typing_context, scene, numbers: (result(types.int64, ray), emit))


_intersect, _occluded = _query("rtcIntersect1"), _query("rtcOccluded1")


@inlined
def first_hit(scene: int, origin: Vec, direction: Vec, reach: float) -> tuple[float, int, float, float]:
    """Return the distance, the triangle (−1 for none) and the weights of its second and third corners."""
    return _intersect(scene, (origin.x, origin.y, origin.z, 0.0, direction.x, direction.y, direction.z, 0.0, reach))


@inlined
def is_blocked(scene: int, origin: Vec, direction: Vec, reach: float) -> bool:
    ray = (origin.x, origin.y, origin.z, 0.0, direction.x, direction.y, direction.z, 0.0, reach)
    return _occluded(scene, ray)[0] < 0.0
