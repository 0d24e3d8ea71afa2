"""Arrays that share memory, and how to make them again so that they still do."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

AnyArray = NDArray[Any]


def root_of(array: AnyArray) -> AnyArray:
    """Return the last array in the chain of those that this one views."""
    base = array.base
    while base is not None:
        if isinstance(base, np.ndarray):
            array = base
        base = getattr(base, "base", None)
    return array


def reduce_array(array: AnyArray) -> Any:
    """Return a recipe for pickle."""
    if (recipe := _sharing_recipe(array)) is None:
        return array.__reduce__()
    if type(array) is np.ndarray:
        return recipe
    return as_subclass, (type(array), *recipe), getattr(array, "__dict__", None), None, None, set_attributes


def _sharing_recipe(array: AnyArray) -> tuple[Callable[..., AnyArray], tuple[Any, ...]] | None:
    if array.dtype.hasobject or not array.nbytes:
        return None
    root, layout = root_of(array), (array.dtype, array.shape, array.strides, array.flags.writeable)
    flat = np.asarray(root).ravel("K")
    if flat.ctypes.data != root.ctypes.data or root.dtype.hasobject:  # it has gaps
        return None
    if root is array:
        return new_root, (flat.tobytes(), layout)
    return new_view, (root, array.ctypes.data - root.ctypes.data, layout)


def as_subclass(kind: type[AnyArray], make: Callable[..., AnyArray], arguments: tuple[Any, ...]) -> AnyArray:
    return make(*arguments).view(kind)


def set_attributes(array: AnyArray, attributes: dict[str, Any]) -> None:
    vars(array).update(attributes)


def new_root(content: bytes, layout: tuple[Any, ...]) -> AnyArray:
    return new_view(np.frombuffer(content, layout[0]).copy(), 0, layout)


def new_view(root: AnyArray, offset: int, layout: tuple[Any, ...]) -> AnyArray:
    dtype, shape, strides, is_writeable = layout
    view: AnyArray = np.ndarray(shape, dtype, np.asarray(root).ravel("K"), offset, strides)
    if not is_writeable:
        view.flags.writeable = False
    return view
