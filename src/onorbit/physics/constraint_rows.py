"""The rows of MuJoCo's constraint solver, for compiled code that reads or rewrites them.

A row's force is (wanted − its acceleration) / softness, within the bounds of its kind. The rows move about in the arena
from stage to stage. Where mjData keeps their addresses is found by asking the bindings, so that no layout is assumed.
"""

import ctypes
import functools
import itertools

import mujoco
import numpy as np

from onorbit.base.block import Block, Floats, Int32s, Ints
from onorbit.base.kernel import inlined, slicing
from onorbit.physics.contact_list import contact_list, memory_at

_COLUMNS = (
    "efc_pos efc_vel efc_aref efc_force efc_frictionloss efc_diagA efc_KBIP efc_b efc_R efc_D"
    " iefc_R iefc_D iefc_frictionloss efc_J efc_id map_efc2iefc"
)
POSITION, VELOCITY, WANTED, FORCE, FRICTION, MOBILITY, GAINS, SCRATCH, SOFTNESS, _FIRMNESS = range(10)
_ISLAND_SOFTNESS, _ISLAND_FIRMNESS, _ISLAND_FRICTION, JACOBIAN = range(10, 14)
SUBJECT, _ISLAND_ROW = 14, 15  # these two are whole numbers
_COUNTS = ("ne", "nf", "nl", "nefc", "nisland")
EQUALITIES, FRICTIONS, LIMITS, ALL, _ISLANDS = range(5)  # the rows come in the order of the first three

CREEP = 1e-7  # rad/s² or m/s²: by which friction misses the acceleration that it wants, just before it slips

_EXAMPLE = """<mujoco><worldbody><body><joint frictionloss="1"/><geom size="1"/></body></worldbody></mujoco>"""
_MARK = 0x5EA1_C0DE


class ConstraintRows(Block):
    addresses: Ints  # mjData itself, as two kinds of word
    counts: Int32s
    address_places: Ints
    count_places: Ints
    start: int  # the arena's address
    numbers: Floats
    words: Int32s  # the same memory


def constraint_rows(data: mujoco.MjData) -> ConstraintRows:
    address_places, count_places = _places()
    head, start = memory_at(data._address, max(address_places) + 1, ctypes.c_int64), contact_list(data).numbers
    numbers = memory_at(start.ctypes.data, data.narena // 8 - 1, ctypes.c_double)
    return ConstraintRows(
        addresses=head,
        counts=head.view(np.int32),
        address_places=np.array(address_places),
        count_places=np.array(count_places),
        start=start.ctypes.data,
        numbers=numbers,
        words=numbers.view(np.int32),
    )


@functools.cache
def _places() -> tuple[list[int], list[int]]:
    model = mujoco.MjModel.from_xml_string(_EXAMPLE)
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    start = (data.energy.ctypes.data - data._address) // 8  # the addresses come after it, and the counts before
    words, head = ctypes.cast(data._address, ctypes.POINTER(ctypes.c_int64)), memory_at(data._address, 2 * start)

    def holds(at: int, name: str) -> bool:
        """Two columns may share an address, so see whether this one follows the word."""
        if words[at] != (address := getattr(data, name).ctypes.data):
            return False
        words[at] += 8
        is_followed, words[at] = getattr(data, name).ctypes.data != address, address
        return bool(is_followed)

    address_places = [next(at for at in itertools.count(start) if holds(at, name)) for name in _COLUMNS.split()]
    for number, name in enumerate(_COUNTS):
        setattr(data, name, _MARK + number)
    return address_places, [int(np.flatnonzero(head == _MARK + number)[0]) for number in range(len(_COUNTS))]


@inlined
def row_count(rows: ConstraintRows, which: int) -> int:
    return rows.counts[rows.count_places[which]]


@slicing
def column(rows: ConstraintRows, which: int) -> Floats:
    """It runs on past the last row. GAINS has four numbers to a row: stiffness, damping and impedance come first."""
    return rows.numbers[(rows.addresses[rows.address_places[which]] - rows.start) >> 3 :]


@slicing
def whole_column(rows: ConstraintRows, which: int) -> Int32s:
    return rows.words[(rows.addresses[rows.address_places[which]] - rows.start) >> 2 :]


@inlined
def set_softness(rows: ConstraintRows, row: int, softness: float) -> None:
    column(rows, SOFTNESS)[row], column(rows, _FIRMNESS)[row] = softness, 1.0 / softness
    if row_count(rows, _ISLANDS):
        copied = whole_column(rows, _ISLAND_ROW)[row]
        column(rows, _ISLAND_SOFTNESS)[copied], column(rows, _ISLAND_FIRMNESS)[copied] = softness, 1.0 / softness


@inlined
def set_friction(rows: ConstraintRows, row: int, most: float) -> None:
    column(rows, FRICTION)[row] = most
    set_softness(rows, row, CREEP / most)
    if row_count(rows, _ISLANDS):
        column(rows, _ISLAND_FRICTION)[whole_column(rows, _ISLAND_ROW)[row]] = most


@inlined
def first_row_of(rows: ConstraintRows, subject: int, kind: int) -> int:
    """Of an equality or of a dof's friction, or −1."""
    first = row_count(rows, EQUALITIES) if kind == FRICTIONS else 0
    for row in range(first, first + row_count(rows, kind)):
        if whole_column(rows, SUBJECT)[row] == subject:
            return row
    return -1
