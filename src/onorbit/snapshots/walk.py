"""Walks from a simulation to all that it holds, and meets each object once."""

import types
from collections.abc import Iterable
from typing import Any

from onorbit.snapshots.contents import Contents
from onorbit.snapshots.mujoco_memory import MujocoMemory
from onorbit.snapshots.rules import Rule, Rules


class Walk:
    def __init__(self, root: object, avoiding: Iterable[object] = ()) -> None:
        self.contents = Contents()
        # By id: each object, kept so that the id stays its own, and the one that led to it.
        self._reached: dict[int, tuple[Any, Any]] = {id(thing): (thing, None) for thing in avoiding}
        rules = Rules(self.contents, self._describe)
        self._walk(root, rules)
        mujoco_memory = MujocoMemory(self.contents.mujoco_owners)  # which is copied as a whole
        self.contents.arrays += [(view, view.copy()) for view in rules.views if not mujoco_memory.find(view)]

    def has_reached(self, thing: object) -> bool:
        return id(thing) in self._reached

    def _walk(self, root: object, rules: Rules) -> None:
        reached = self._reached
        by_kind: dict[type, Rule | None] = {}
        pending: list[tuple[Any, Rule]] = [(None, lambda _: [root])]
        while pending:
            holder, rule = pending.pop()
            for thing in rule(holder):
                if (kind := type(thing)) not in by_kind:
                    by_kind[kind] = rules.for_kind(kind)
                if (found := by_kind[kind]) and id(thing) not in reached:
                    reached[id(thing)] = thing, holder
                    pending.append((thing, found))

    def _describe(self, thing: object) -> str:
        holder = self._reached[id(thing)][1]
        while type(holder).__module__ in ("builtins", "collections") and not isinstance(holder, types.FunctionType):
            if (outer := self._reached[id(holder)][1]) is None:
                break
            holder = outer
        return f"the {type(thing).__name__} in {getattr(holder, '__qualname__', type(holder).__qualname__)}"
