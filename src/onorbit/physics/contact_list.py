"""MuJoCo's list of contacts, for compiled code.

Its length and its records lie in C structs. Where they lie is found by asking MuJoCo's own bindings, so that no
layout is assumed.
"""

import ctypes
from typing import Any

import mujoco
import numpy as np
from numba import types
from numpy.typing import NDArray

from onorbit.base.block import Block, FloatRows, Int32s
from onorbit.base.kernel import inlined
from onorbit.physics import mujoco_calls  # noqa: F401  (loads MuJoCo's symbols)

# (model, data, index, result): the force on the second shape, then the torque, in the contact's frame
contact_force = types.ExternalFunction("mj_contactForce", types.void(types.int64, types.int64, types.intc, types.uintp))

_MARK = 0x5EA1_C0DE


class ContactList(Block):
    count: Int32s  # one number
    numbers: FloatRows  # a record in each row
    words: Int32s  # the same memory
    position_at: int  # in a row of `numbers`
    frame_at: int  # the normal, from the first shape to the second, and then two tangents
    distance_at: int
    friction_at: int
    cone_at: int  # the friction coefficient as the solver's softnesses scale it
    spare_at: int  # five numbers that MuJoCo has done with once the constraints are made
    shapes_at: int  # in a record's `words`
    row_at: int
    excluded_at: int


def contact_list(data: mujoco.MjData) -> ContactList:
    """The records begin MuJoCo's arena, which never moves."""
    count = data.ncon
    try:
        data.ncon = _MARK
        head = memory_at(data._address, (data.energy.ctypes.data - data._address) // 4)
        [count_at] = np.flatnonzero(head == _MARK)
        data.ncon = 2
        contacts = data.contact
        fields = [contacts.pos, contacts.frame, contacts.dist, contacts.friction, contacts.mu, contacts.solimp]
        fields += [contacts.geom, contacts.efc_address, contacts.exclude]
    finally:
        data.ncon = count
    start, width = min(field.ctypes.data for field in fields), fields[0].strides[0] // 8
    places = [(field.ctypes.data - start) // field.itemsize for field in fields]
    position_at, frame_at, distance_at, friction_at, cone_at, spare_at, shapes_at, row_at, excluded_at = places
    numbers = memory_at(start, (data.narena // (8 * width) - 1) * width, ctypes.c_double)
    return ContactList(
        count=head[count_at : count_at + 1],
        numbers=numbers.reshape(-1, width),
        words=numbers.view(np.int32),
        position_at=position_at,
        frame_at=frame_at,
        distance_at=distance_at,
        friction_at=friction_at,
        cone_at=cone_at,
        spare_at=spare_at,
        shapes_at=shapes_at,
        row_at=row_at,
        excluded_at=excluded_at,
    )


@inlined
def touching_shapes(contacts: ContactList, index: int) -> tuple[int, int]:
    """Return the first and the second geom of a contact."""
    at = 2 * index * contacts.numbers.shape[1] + contacts.shapes_at  # two words to a number
    return contacts.words[at], contacts.words[at + 1]


@inlined
def normal_row(contacts: ContactList, index: int) -> int:
    """Return a contact's first row in the solver, or −1. With friction, the two tangents follow it."""
    return contacts.words[2 * index * contacts.numbers.shape[1] + contacts.row_at]


@inlined
def exclude(contacts: ContactList, index: int) -> None:
    contacts.words[2 * index * contacts.numbers.shape[1] + contacts.excluded_at] = 1


@inlined
def is_excluded(contacts: ContactList, index: int) -> bool:
    return contacts.words[2 * index * contacts.numbers.shape[1] + contacts.excluded_at] != 0


def memory_at(address: int, length: int, kind: Any = ctypes.c_int32) -> NDArray[Any]:
    return np.frombuffer((kind * length).from_address(address), kind)
