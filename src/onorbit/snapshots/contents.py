"""What users' own objects hold now, so that it can be put back into the same objects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from onorbit.snapshots.arrays import AnyArray


@dataclass(eq=False, repr=False)
class Contents:
    """Each row begins with a live object."""

    arrays: list[tuple[AnyArray, AnyArray]] = field(default_factory=list)
    mappings: list[tuple[Any, Any]] = field(default_factory=list)  # dicts and sets
    lists: list[tuple[Any, Any]] = field(default_factory=list)
    calls: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # for all other kinds
    checks: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # which may refuse

    def check(self) -> None:
        """Refuse if something that cannot be put back has changed."""
        for check, arguments in self.checks:
            check(*arguments)

    def put_back(self) -> None:
        for array, values in self.arrays:
            array[...] = values
        for mapping, items in self.mappings:
            mapping.clear()
            mapping.update(items)
        for sequence, items in self.lists:
            sequence[:] = items
        for call, arguments in self.calls:
            call(*arguments)
