"""A launch file's node, and the stock launch files that stand for one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.importers.launch.scope import Scope
from onorbit.importers.launch.words import as_one_word, plain, resolve_name, split_words

# By package and file: the node that it starts, and the args, with their defaults, that make its command line.
_STOCK_FILES = {
    ("gazebo_ros", "empty_world.launch"): ("gazebo", "gzserver", {"world_name": ""}),
    ("stonefish_ros", "simulator.launch"): (
        "stonefish_simulator",
        "parsed_simulator",
        {"simulation_data": "", "scenario_description": "", "simulation_rate": "500"},
    ),
}


@dataclass(frozen=True)
class Node:
    name: str  # absolute
    package: str
    type: str
    command_line: str
    remaps: Mapping[str, str]  # as written
    where: Location

    @property
    def namespace(self) -> str:
        return self.name.rpartition("/")[0] or "/"

    @property
    def words(self) -> list[str]:
        return split_words(self.command_line, self.where)

    @property
    def resolved_remaps(self) -> dict[str, str]:
        """Those of its tags, and those on its command line."""
        pairs = [word.split(":=", 1) for word in self.words if ":=" in word and not word.startswith("_")]
        return {self._resolved(old): self._resolved(new) for old, new in (*self.remaps.items(), *pairs)}

    def full_name(self, name: str) -> str:
        """Return what a topic's or parameter's name means to this node."""
        return self.resolved_remaps.get(self._resolved(name), self._resolved(name))

    def _resolved(self, name: str) -> str:
        return resolve_name(f"{self.name}/{name[1:]}" if name.startswith("~") else name, self.namespace)


def stand_in(file: str, args: Mapping[str, str], scope: Scope, where: Location, notes: Notes) -> Node | None:
    """Return the simulator's node if `file` is a stock one, whether or not its package is installed."""
    found = re.search(r"(\w+)\)?/+launch/+([\w.]+)$", file)
    if not found or (found[1], found[2]) not in _STOCK_FILES:
        return None
    name, kind, taken = _STOCK_FILES[found[1], found[2]]
    if unused := [arg for arg in args if arg not in taken]:
        notes.add("ignored", f"{found[2]}'s {', '.join(unused)}", where)
    line = " ".join(f"'{as_one_word(plain(args.get(arg, default)).strip())}'" for arg, default in taken.items())
    return Node(resolve_name(name, scope.namespace), found[1], kind, line, scope.remaps, where)
