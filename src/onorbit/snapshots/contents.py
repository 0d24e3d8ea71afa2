"""What every object that can be reached from one holds now, so that it can be put back into the same objects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mujoco

from onorbit.snapshots.arrays import AnyArray
from onorbit.snapshots.kinds import Opaque


@dataclass(eq=False, repr=False)
class Contents(Opaque):
    """Each row begins with a live object. Rows keep their objects alive, and so every address that a block holds."""

    arrays: list[tuple[AnyArray, AnyArray]] = field(default_factory=list)
    mappings: list[tuple[Any, Any]] = field(default_factory=list)  # dicts and sets
    lists: list[tuple[Any, Any]] = field(default_factory=list)
    datas: list[tuple[mujoco.MjData, mujoco.MjData]] = field(default_factory=list)
    calls: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # for all other kinds
    checks: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # which may refuse
    mujoco_owners: list[Any] = field(default_factory=list)

    def check(self) -> None:
        """Refuse if something that cannot be put back has changed."""
        for check, arguments in self.checks:
            check(*arguments)

    def put_back(self) -> None:
        self.check()
        for array, values in self.arrays:
            array[...] = values
        for mapping, items in self.mappings:
            mapping.clear()
            mapping.update(items)
        for sequence, items in self.lists:
            sequence[:] = items
        for data, saved in self.datas:
            mujoco.mj_copyData(data, data.model, saved)
        for call, arguments in self.calls:
            call(*arguments)
