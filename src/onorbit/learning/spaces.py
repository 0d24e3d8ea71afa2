"""Lays readings out as Gymnasium's observations: one flat vector, or a dict with an entry for each field."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.learning.keys import at

_LARGEST = float(np.finfo(np.float32).max)


class ObservationLayout:
    def __init__(self, first: Mapping[str, Any], is_flat: bool) -> None:
        """`first` has a batch of each observation."""
        self._is_flat = is_flat
        self._entries = {f"{name}_{field}": (name, field) for name, batch in first.items() for field in vars(batch)}
        if len(self._entries) != sum(len(vars(batch)) for batch in first.values()):
            raise InputError("two entries get the same name", at("observations"), "Rename one of the observations.")
        values = self._values(first)
        self._shapes = [value.shape[1:] for value in values]
        ends = np.cumsum([0, *(value[0].size for value in values)]).tolist()
        self.slices = dict(zip(self._entries, map(slice, ends, ends[1:]), strict=False))
        boxes = [(key, _box(value[0])) for key, value in zip(self._entries, values, strict=True)]
        self.space: spaces.Space[Any] = _box(np.zeros(ends[-1])) if is_flat else spaces.Dict(boxes)

    def observe(self, readings: Mapping[str, Any]) -> Any:
        values = self._values(readings)
        for key, value, shape in zip(self._entries, values, self._shapes, strict=True):
            if value.shape[1:] != shape:
                raise InputError(f"'{key}' changes its size", at("observations"), "Choose `fields` that keep theirs.")
        if self._is_flat:
            return _finite(np.concatenate([value.reshape(len(value), -1) for value in values], axis=1))
        plain = (value.copy() if value.dtype == np.uint8 else _finite(value) for value in values)
        return dict(zip(self._entries, plain, strict=True))

    def _values(self, readings: Mapping[str, Any]) -> list[NDArray[Any]]:
        values = (getattr(readings[name], field) for name, field in self._entries.values())
        return [value if value.ndim > 1 else value[:, None] for value in values]


def _box(like: NDArray[Any]) -> spaces.Box:
    if like.dtype == np.uint8:
        return spaces.Box(0, 255, like.shape, np.uint8)
    return spaces.Box(-_LARGEST, _LARGEST, like.shape, np.float32)


def _finite(values: NDArray[Any]) -> NDArray[np.float32]:
    """NaN and infinity, which stand for no reading, would poison a network."""
    single = values.astype(np.float32)
    single[~np.isfinite(single)] = 0.0
    return single
