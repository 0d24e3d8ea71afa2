"""Walks from users' own objects to all that they hold, and meets each object once."""

import types
from collections.abc import Iterable
from typing import Any

from onorbit.snapshots.contents import Contents
from onorbit.snapshots.rules import Rule, Rules


class Walk:
    """It stops at the objects that it is to avoid, and at those of the `borders`, which it lists as `met`."""

    def __init__(self, root: object, avoiding: Iterable[object], borders: tuple[type, ...]) -> None:
        self.contents, self._borders = Contents(), borders
        self.met: list[Any] = []
        # By id: each object, kept so that the id stays its own, and the one that led to it.
        self._reached: dict[int, tuple[Any, Any]] = {id(thing): (thing, None) for thing in avoiding}
        self._walk(root, Rules(self.contents, self.describe))

    def _meet(self, thing: object) -> Iterable[Any]:
        self.met.append(thing)
        return ()

    def _walk(self, root: object, rules: Rules) -> None:
        reached = self._reached
        by_kind: dict[type, Rule | None] = {}
        pending: list[tuple[Any, Rule]] = [(None, lambda _: [root])]
        while pending:
            holder, rule = pending.pop()
            for thing in rule(holder):
                if (kind := type(thing)) not in by_kind:
                    by_kind[kind] = self._meet if issubclass(kind, self._borders) else rules.for_kind(kind)
                if (found := by_kind[kind]) and id(thing) not in reached:
                    reached[id(thing)] = thing, holder
                    pending.append((thing, found))

    def describe(self, thing: object) -> str:
        holder = self._reached[id(thing)][1]
        while type(holder).__module__ in ("builtins", "collections") and not isinstance(holder, types.FunctionType):
            if (outer := self._reached[id(holder)][1]) is None:
                break
            holder = outer
        return f"the {type(thing).__name__} in {getattr(holder, '__qualname__', type(holder).__qualname__)}"
