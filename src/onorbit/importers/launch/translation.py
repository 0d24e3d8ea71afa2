"""Turns a launch file into a scenario document, node by node."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.paths import resolve_folder
from onorbit.documents.validation import validate
from onorbit.importers.launch.controllers import write_controllers
from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.model_files import described_file
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.orbit import write_orbit
from onorbit.importers.launch.parameters import key_path
from onorbit.importers.launch.reader import Launch, read_launch
from onorbit.importers.launch.spawns import Spawn, read_spawns
from onorbit.importers.launch.words import split_options
from onorbit.importers.launch.workspace import Workspace
from onorbit.importers.launch.world import holds_craft, write_world
from onorbit.model.sdf.orbit_reference import NAME as REFERENCE
from onorbit.model.xacro.arguments import Arguments
from onorbit.parts.ros_names import is_ros_name
from onorbit.scenario.keys.top_level import ScenarioKeys

_Roles = dict[str, list[Node]]

# The nodes whose work onorbit does, as patterns on package/type.
_ROLES = {
    "simulator": r"gazebo_ros/(gzserver|gazebo|debug)|stonefish_ros/parsed_simulator\w*",
    "spawn": r"gazebo(_ros)?/spawn_model",
    "spawner": r"controller_manager/(spawner|controller_manager)",
    "orbit": r"orbit_publisher_pkg/.*",
    "recorder": r"rosbag/record",
    "needless": r"robot_state_publisher/.*|xacro/.*",
}
_ORBIT_ALONE = Path(__file__).parents[2] / "scenario/launch/orbit_alone.world"  # saved scenarios name this path
_READ_FIRST = ("args", "packages", "search_paths")  # the overrides that decide how the file itself is read
_ROSBAG_OPTIONS = "-o -O -x -b -l -L --output-prefix --output-name --exclude --buffsize --chunksize --limit --node"
_ROSBAG_VALUE_COUNTS = dict.fromkeys(f"{_ROSBAG_OPTIONS} --duration --size --max-splits --min-space".split(), 1)


def translate_launch(path: Path, overrides: Mapping[str, Any], notes: Notes) -> tuple[Document, Launch]:
    """`args.NAME` among the overrides is roslaunch's NAME:=VALUE."""
    path = Path(os.path.abspath(path))
    first = {key: value for key, value in overrides.items() if str(key).split(".")[0] in _READ_FIRST}
    args, workspace = _settings(Document(path, {}).with_overrides(first))
    document = _translate(path, launch := read_launch(path, args, workspace, notes), notes)
    if "world" in document.data and any(str(key).startswith(f"models.{REFERENCE}.") for key in overrides):
        document.data.setdefault("models", []).append({"name": REFERENCE})  # a station's keys need an entry
    return document.with_overrides({key: value for key, value in overrides.items() if key not in first}), launch


def _settings(given: Document) -> tuple[dict[str, str], Workspace]:
    def folder(name: str, *at: str) -> Path:
        return Path(os.path.abspath(resolve_folder(name, at, given)))

    if not isinstance(args := given.data.pop("args", {}), dict):
        raise InputError("is not a set of args", given.where(["args"]), "Write --set args.NAME=VALUE.")
    keys = validate(ScenarioKeys, given)
    packages = {package: folder(name, "packages", package) for package, name in keys.packages.items()}
    search_paths = [folder(name, "search_paths") for name in keys.search_paths]
    return dict(Arguments(args).items()), Workspace(given.path, packages, search_paths)


def _translate(path: Path, launch: Launch, notes: Notes) -> Document:
    draft, nodes = Draft(path), _by_role(launch.nodes)
    if nodes["orbit"]:
        write_orbit(nodes["orbit"][0], launch.parameters, draft, notes)
    else:
        notes.add("info", "starts no orbit publisher, so the run is in free space", Location(path))
    world = write_world(nodes["simulator"][0], launch, draft) if nodes["simulator"] else None
    spawns = list(read_spawns(nodes["spawn"], launch, notes))
    if not spawns and not (world and holds_craft(world, launch)):
        spawns = _without_a_spawn(launch, nodes, draft, notes)
    for spawn in spawns:
        spawn.write(draft)
    write_controllers(nodes["spawner"], spawns, world, launch, draft, notes)
    for space in dict.fromkeys(node.namespace for node in nodes["spawner"]):
        if launch.parameters.get(name := f"{space.rstrip('/')}/joint_limits"):
            text = f"gazebo_ros_control would enforce {name}, but here only the model's own limits hold"
            notes.add("warning", text, launch.parameters.document.where(key_path(name)))
    for node in (*nodes["simulator"], *nodes["orbit"]):
        for old, new in node.resolved_remaps.items():
            if old != new and is_ros_name(old):
                draft.set(("ros", "remap", old), new, node.where)
    for node in nodes["recorder"]:
        _write_recorded_topics(node, draft)
    packages, search_paths = launch.workspace.packages, launch.workspace.search_paths
    draft.set(("packages",), {name: str(folder) for name, folder in packages.items()}, Location(path))
    draft.set(("search_paths",), list(map(str, dict.fromkeys(search_paths))), Location(path))
    if nodes["other"]:
        notes.add("warning", f"these nodes are not started: {_listed(nodes['other'])}", Location(path))
    return draft.document


def _by_role(nodes: list[Node]) -> _Roles:
    by_role: _Roles = defaultdict(list)
    for node in nodes:
        kind = f"{node.package}/{node.type}"
        by_role[next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, kind)), "other")].append(node)
    for role in ("simulator", "orbit"):
        if len(found := by_role[role]) > 1:
            raise InputError(f"starts a second {role}, after {found[0].where}", found[1].where, "Keep one.")
    return by_role


def _without_a_spawn(launch: Launch, nodes: _Roles, draft: Draft, notes: Notes) -> list[Spawn]:
    """Find something to simulate in a file that spawns no model: the robot that it describes, or its orbit alone."""
    whole_file = Location(draft.document.path)
    if launch.parameters.get("robot_description") is not None:
        file = described_file("/robot_description", launch, whole_file)
        notes.add("warning", "no model is spawned, so robot_description is placed at the origin", file.where)
        return [Spawn(None, file, file.where)]
    if launch.skipped:
        raise launch.skipped[0]
    if not nodes["orbit"]:
        starts = f" It starts {_listed(nodes['other'])}, which onorbit does not run." if nodes["other"] else ""
        mend = f"Give the launch file that starts Gazebo and spawns the robot.{starts}"
        raise InputError("has no model and no orbit, so there is nothing to simulate", whole_file, mend)
    draft.set(("world",), {"file": str(_ORBIT_ALONE)}, nodes["orbit"][0].where)
    return []


def _write_recorded_topics(node: Node, draft: Draft) -> None:
    """Have the scenario record the topics that this rosbag node would."""
    options, names = split_options(node.words, _ROSBAG_VALUE_COUNTS, node.where)
    for name in names[names[:1] == ["record"] :]:  # a common slip, by which rosbag would wait for a topic /record
        if {"-e", "--regex"} & {option for option, _ in options}:
            name = re.sub(r"\(\.[*+]\)|\.[*+]", "*", name.removeprefix("^").removesuffix("$"))
        draft.append(("recording", "also"), node.full_name(name), node.where)


def _listed(nodes: list[Node]) -> str:
    return ", ".join(f"{node.name} ({node.package}/{node.type})" for node in nodes)
