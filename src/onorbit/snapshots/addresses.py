"""Mends the addresses that blocks and their tables hold, once the things at those addresses have been made again.

Any 64-bit integer in an array that equals the address of such a thing is taken to point at it.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import mujoco
import numpy as np

from onorbit.base.kernel import Callback
from onorbit.snapshots.arrays import AnyArray

Target = tuple[Any, int]  # an owner of addresses, and which of them
Pointers = list[tuple[AnyArray, list[int], list[Target]]]  # a table, flat indices into it, and what is pointed at there

_LOWEST_ADDRESS = 2**16


def find_pointers(tables: Sequence[AnyArray], owners: Iterable[Any], modules: set[str]) -> Pointers:
    """`modules` are searched for callbacks, as are onorbit's own."""
    targets = {address: (owner, which) for owner in owners for which, address in enumerate(_addresses(owner))}
    for callback in _callbacks(modules):
        targets |= dict.fromkeys(callback.addresses, (callback, 0))
    pointers = []
    for table in tables:
        flat = table.ravel()
        large = np.flatnonzero(flat >= _LOWEST_ADDRESS)
        found = [(at, word) for at, word in zip(large.tolist(), flat[large].tolist(), strict=True) if word in targets]
        if found:
            pointers.append((table, [at for at, _ in found], [targets[word] for _, word in found]))
    return pointers


def mend(pointers: Pointers) -> None:
    for table, places, targets in pointers:
        table.flat[places] = [_addresses(owner)[which] for owner, which in targets]


def _addresses(owner: Any) -> list[int]:
    if isinstance(owner, np.ndarray):
        return [owner.ctypes.data]  # a block's address is that of its array of words
    if isinstance(owner, mujoco.MjModel | mujoco.MjData):
        return [owner._address]
    return [owner.address] if isinstance(owner, Callback) else owner.native_handles()


def _callbacks(modules: set[str]) -> Iterator[Callback]:
    for name, module in list(sys.modules.items()):
        if name in modules or name.startswith("onorbit."):
            yield from [value for value in list(vars(module).values()) if type(value) is Callback]
