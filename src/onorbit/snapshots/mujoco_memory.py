"""The memory behind MuJoCo's model and data, of which many arrays are views."""

import copy
import ctypes
import pickle
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

_WORD = 8


def regions(owner: mujoco.MjModel | mujoco.MjData) -> list[tuple[int, int]]:
    """Return the address and length of the struct's part that holds no pointers, of its buffer, and of any arena."""
    struct = owner._address
    if isinstance(owner, mujoco.MjModel):
        buffer, head = (owner.qpos0 if owner.nq else owner.body_parentid).ctypes.data, 0
        while _word_at(struct + head) != buffer:
            head += _WORD
        return [(struct, head), (buffer, owner.nbuffer)]
    pointers = owner.energy.ctypes.data + owner.energy.nbytes
    buffer, arena = _word_at(pointers), _word_at(pointers + _WORD)
    assert buffer <= owner.xpos.ctypes.data < buffer + owner.nbuffer, "mjData's layout has changed"
    return [(struct, pointers - struct), (buffer, owner.nbuffer), (arena, owner.narena)]


def region_bytes(owner: mujoco.MjModel | mujoco.MjData, region: int) -> NDArray[np.uint8]:
    address, length = regions(owner)[region]
    memory: Any = (ctypes.c_uint8 * length).from_address(address)
    memory.owner = owner  # which must outlive its views
    return np.frombuffer(memory, np.uint8)


class MujocoMemory:
    """Tells whose memory an array views."""

    def __init__(self, owners: list[mujoco.MjModel | mujoco.MjData]) -> None:
        self._spans = [(*span, owner, region) for owner in owners for region, span in enumerate(regions(owner))]

    def find(self, array: NDArray[Any]) -> tuple[Any, int, int] | None:
        """Return the owner, the number of its region and the offset into that."""
        address = array.ctypes.data
        for start, length, owner, region in self._spans:
            if start <= address < start + length:
                return owner, region, address - start
        return None


def reduce_model(model: mujoco.MjModel) -> tuple[Any, ...]:
    """Return a recipe for pickle."""
    return _new_model, (pickle.dumps(_loadable(model)), model.body_bvhnum.tolist())


def reduce_data(data: mujoco.MjData) -> tuple[Any, ...]:
    """MuJoCo pickles a data together with a model of its own, so it is copied over on the way out and on the way in."""
    return _new_data, (data.model, pickle.dumps(_data_for(_loadable(data.model), data)))


def _loadable(model: mujoco.MjModel) -> mujoco.MjModel:
    """MuJoCo would refuse to load a body whose bounding boxes are switched off, as a tank's link's are, but counted."""
    twin = copy.copy(model)
    twin.body_bvhnum[twin.body_bvhadr < 0] = 0
    return twin


def _new_model(pickled: bytes, box_counts: list[int]) -> mujoco.MjModel:
    model = pickle.loads(pickled)
    model.body_bvhnum[:] = box_counts
    return model


def _new_data(model: mujoco.MjModel, pickled: bytes) -> mujoco.MjData:
    return _data_for(model, pickle.loads(pickled))


def _data_for(model: mujoco.MjModel, source: mujoco.MjData) -> mujoco.MjData:
    data = mujoco.MjData(model)
    mujoco.mj_copyData(data, model, source)
    return data


def _word_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value
