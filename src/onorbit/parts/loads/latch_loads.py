"""Reads the wrenches of all the latches of a scene into one table, since compiled code has no lists of blocks."""

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, call, inlined
from onorbit.base.vec import store
from onorbit.parts.grippers.latch import Latch, is_physical, latch_wrench
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Scene

# A row: the wrench on the gripper's link in world axes, the point that it is about, and the two bodies.
FORCE, TORQUE, POINT, PHYSICAL, BODY, HELD_BODY, _WIDTH = 0, 3, 6, 9, 10, 11, 12


class _Reader(Block):
    latch: Latch
    row: Floats


class LatchLoads(Block):
    kept = tuple[_Reader, ...]()  # alive, since an address does not keep them so

    rows: FloatRows
    readers: Ints  # the addresses of one for each row
    read: int  # the address of `_read`


def latch_loads(engine: Engine) -> LatchLoads:
    latches = [component for component in engine.components if isinstance(component, Latch)]
    rows = np.zeros((len(latches), _WIDTH))
    readers = [_Reader(latch=latch, row=row) for latch, row in zip(latches, rows, strict=True)]
    addresses = np.array([reader.address for reader in readers], np.int64)
    loads = LatchLoads(rows=rows, readers=addresses, read=_read.address if latches else 0)
    loads.kept = tuple(readers)
    return loads


@inlined
def read_latches(scene: Scene, loads: LatchLoads) -> None:
    for reader in loads.readers:
        call(loads.read, scene, reader)


@Callback
def _read(scene: Scene, reader: _Reader) -> None:
    latch, row = reader.latch, reader.row
    force, torque, point = latch_wrench(scene, latch)
    store(row, FORCE, force)
    store(row, TORQUE, torque)
    store(row, POINT, point)
    row[PHYSICAL], row[BODY], row[HELD_BODY] = is_physical(latch), latch.body, latch.held_body
