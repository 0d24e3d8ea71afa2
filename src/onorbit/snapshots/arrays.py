"""Arrays that share memory, and how to make them again so that they still do."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.snapshots.mujoco_memory import MujocoMemory, region_bytes

ALIGNMENT = 64  # raw bytes keep their address modulo this, since a part of them may have been aligned by hand

AnyArray = NDArray[Any]


def root_of(array: AnyArray) -> AnyArray:
    """Return the last array in the chain of those that this one views."""
    base = array.base
    while base is not None:
        if isinstance(base, np.ndarray):
            array = base
        base = getattr(base, "base", None)
    return array


def reduce_array(array: AnyArray, mujoco_memory: MujocoMemory) -> Any:
    """Return a recipe for pickle."""
    if (recipe := _sharing_recipe(array, mujoco_memory)) is None:
        return array.__reduce__()
    if type(array) is np.ndarray:
        return recipe
    return _as_subclass, (type(array), *recipe), getattr(array, "__dict__", None), None, None, _set_attributes


def _sharing_recipe(
    array: AnyArray, mujoco_memory: MujocoMemory
) -> tuple[Callable[..., AnyArray], tuple[Any, ...]] | None:
    if array.dtype.hasobject or not array.nbytes:
        return None
    root, layout = root_of(array), (array.dtype, array.shape, array.strides, array.flags.writeable)
    if root.base is not None and (place := mujoco_memory.find(array)):
        return _view_of_mujoco, (*place, layout)
    flat = np.asarray(root).ravel("K")
    if flat.ctypes.data != root.ctypes.data or root.dtype.hasobject:  # it has gaps
        return None
    if root is array:
        return _new_root, (flat.tobytes(), flat.ctypes.data % ALIGNMENT, layout)
    return _view, (root, array.ctypes.data - root.ctypes.data, layout)


def _as_subclass(kind: type[AnyArray], make: Callable[..., AnyArray], arguments: tuple[Any, ...]) -> AnyArray:
    return make(*arguments).view(kind)


def _set_attributes(array: AnyArray, attributes: dict[str, Any]) -> None:
    vars(array).update(attributes)


def _new_root(content: bytes, misalignment: int, layout: tuple[Any, ...]) -> AnyArray:
    flat = np.frombuffer(content, layout[0])
    if flat.dtype != np.uint8:
        return _view(flat.copy(), 0, layout)
    padded = np.zeros(flat.size + ALIGNMENT, np.uint8)
    offset = (misalignment - padded.ctypes.data) % ALIGNMENT
    padded[offset : offset + flat.size] = flat
    return _view(padded, offset, layout)


def _view_of_mujoco(owner: Any, region: int, offset: int, layout: tuple[Any, ...]) -> AnyArray:
    return _view(region_bytes(owner, region), offset, layout)


def _view(root: AnyArray, offset: int, layout: tuple[Any, ...]) -> AnyArray:
    dtype, shape, strides, is_writeable = layout
    view: AnyArray = np.ndarray(shape, dtype, np.asarray(root).ravel("K"), offset, strides)
    if not is_writeable:
        view.flags.writeable = False
    return view
