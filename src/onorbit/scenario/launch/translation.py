"""Turns a launch file into a scenario document, node by node."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model.description import World
from onorbit.model.files import read_description
from onorbit.model.xacro_arguments import Arguments
from onorbit.model.xml_files import parse_number
from onorbit.scenario.document import Document
from onorbit.scenario.launch.controllers import write_controllers
from onorbit.scenario.launch.draft import Draft
from onorbit.scenario.launch.model_files import ModelFile, described_file, named_file
from onorbit.scenario.launch.nodes import Node
from onorbit.scenario.launch.orbit import write_orbit
from onorbit.scenario.launch.reader import Launch, read_launch
from onorbit.scenario.launch.spawns import Spawn, read_spawns
from onorbit.scenario.launch.words import split_options
from onorbit.scenario.launch.workspace import Workspace
from onorbit.scenario.paths import resolve_path
from onorbit.scenario.ros_sections import is_ros_name
from onorbit.scenario.schema import ScenarioSection
from onorbit.scenario.validation import validate

# The nodes whose work onorbit does, as patterns on package/type.
_ROLES = {
    "simulator": r"gazebo_ros/(gzserver|gazebo|debug)|stonefish_ros/parsed_simulator\w*",
    "spawn": r"gazebo(_ros)?/spawn_model",
    "spawner": r"controller_manager/(spawner|controller_manager)",
    "orbit": r"orbit_publisher_pkg/.*",
    "recorder": r"rosbag/record",
    "needless": r"robot_state_publisher/.*|xacro/.*",
}
_ORBIT_ALONE = Path(__file__).with_name("orbit_alone.world")
_READ_FIRST = ("args", "packages", "search_paths")  # the overrides that decide how the file itself is read
_GAZEBO_VALUE_COUNTS = dict.fromkeys(("-e", "--physics", "-s", "--server-plugin", "-g", "--seed", "-o", "--profile"), 1)
_ROSBAG_OPTIONS = "-o -O -x -b -l -L --output-prefix --output-name --exclude --buffsize --chunksize --limit --node"
_ROSBAG_VALUE_COUNTS = dict.fromkeys(f"{_ROSBAG_OPTIONS} --duration --size --max-splits --min-space".split(), 1)


def read_launch_document(path: Path, overrides: Mapping[str, Any], notes: Notes) -> Document:
    """`args.NAME` among the overrides is roslaunch's NAME:=VALUE."""
    path = Path(os.path.abspath(path))
    first = {key: value for key, value in overrides.items() if str(key).split(".")[0] in _READ_FIRST}
    args, workspace = _settings(Document(path, {}).with_overrides(first))
    document = _translate(path, read_launch(path, args, workspace, notes), notes)
    return document.with_overrides({key: value for key, value in overrides.items() if key not in first})


def _settings(given: Document) -> tuple[dict[str, str], Workspace]:
    def folder(name: str, *at: str) -> Path:
        if not (path := resolve_path(name, given.where(at), given)).is_dir():
            raise InputError(f"there is no folder {path}", given.where(at), "Give its path from the launch file's.")
        return Path(os.path.abspath(path))

    if not isinstance(args := given.data.pop("args", {}), dict):
        raise InputError("is not a set of args", given.where(["args"]), "Write --set args.NAME=VALUE.")
    keys = validate(ScenarioSection, given)
    packages = {package: folder(name, "packages", package) for package, name in keys.packages.items()}
    search_paths = [folder(name, "search_paths") for name in keys.search_paths]
    return dict(Arguments(args).items()), Workspace(given.path, packages, search_paths)


def _translate(path: Path, launch: Launch, notes: Notes) -> Document:
    draft, nodes = Draft(path), defaultdict[str | None, list[Node]](list)
    for node in launch.nodes:
        kind = f"{node.package}/{node.type}"
        nodes[next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, kind)), None)].append(node)
    for role in ("simulator", "orbit"):
        for second in nodes[role][1:]:
            raise InputError(f"starts a second {role}, after {nodes[role][0].where}", second.where, "Keep one.")
    if nodes["orbit"]:
        write_orbit(nodes["orbit"][0], launch.parameters, draft, notes)
    else:
        notes.add("info", "starts no orbit publisher, so the run is in free space", Location(path))
    world = _write_world(nodes["simulator"][0], launch, draft) if nodes["simulator"] else None
    spawns = list(read_spawns(nodes["spawn"], launch, notes))
    if not spawns and not (world and _holds_craft(world, launch)):
        if launch.parameters.get("robot_description") is not None:  # a file that only shows a robot still names one
            file = described_file("/robot_description", launch, Location(path))
            notes.add("warning", "no model is spawned, so robot_description is placed at the origin", file.where)
            spawns = [Spawn(None, file, file.where)]
        elif launch.skipped:
            raise launch.skipped[0]
        elif nodes["orbit"]:
            draft.set(("world",), {"file": str(_ORBIT_ALONE)}, nodes["orbit"][0].where)
        else:
            raise _nothing_to_simulate(path, nodes[None])
    for spawn in spawns:
        spawn.write(draft)
    write_controllers(nodes["spawner"], spawns, world, launch, draft, notes)
    for node in (*nodes["simulator"], *nodes["orbit"]):
        for old, new in node.resolved_remaps.items():
            if old != new and is_ros_name(old):
                draft.set(("ros", "remap", old), new, node.where)
    for node in nodes["recorder"]:
        _write_recorded_topics(node, draft)
    packages, search_paths = launch.workspace.packages, launch.workspace.search_paths
    draft.set(("packages",), {name: str(folder) for name, folder in packages.items()}, Location(path))
    draft.set(("search_paths",), list(map(str, dict.fromkeys(search_paths))), Location(path))
    if nodes[None]:
        notes.add("warning", f"these nodes are not started: {_listed(nodes[None])}", Location(path))
    return draft.document


def _write_world(node: Node, launch: Launch, draft: Draft) -> ModelFile | None:
    words = split_options(node.words, _GAZEBO_VALUE_COUNTS, node.where)[1]
    if node.package == "stonefish_ros":
        data, name, rate, *_ = *words, "", "", ""
        if data:
            launch.workspace.search_paths.append(launch.workspace.locate(data, node.where))
        if rate and (hertz := parse_number(rate, node.where)) > 0:
            draft.set(("step",), 1 / hertz, node.where)
    elif (name := words[-1] if words else "") in ("", "worlds/empty.world"):  # only a ground and a light
        return None
    world = named_file(name, launch, node.where)
    draft.set(("world",), {"file": str(world.path)} | ({"args": world.args} if world.args else {}), world.where)
    return world


def _holds_craft(file: ModelFile, launch: Launch) -> bool:
    world = read_description(file.path, launch.workspace.resources, Notes(), file.args)
    return not isinstance(world, World) or any(not model.marks_lvlh for model in world.models)


def _nothing_to_simulate(path: Path, others: list[Node]) -> InputError:
    starts = f" It starts {_listed(others)}, which onorbit does not run." if others else ""
    mend = f"Give the launch file that starts Gazebo and spawns the robot.{starts}"
    return InputError("has no model and no orbit, so there is nothing to simulate", Location(path), mend)


def _write_recorded_topics(node: Node, draft: Draft) -> None:
    options, names = split_options(node.words, _ROSBAG_VALUE_COUNTS, node.where)
    for name in names[names[:1] == ["record"] :]:  # a common slip, by which rosbag would wait for a topic /record
        if {"-e", "--regex"} & {option for option, _ in options}:
            name = re.sub(r"\(\.[*+]\)|\.[*+]", "*", name.removeprefix("^").removesuffix("$"))
        draft.append(("recording", "also"), node.full_name(name), node.where)


def _listed(nodes: list[Node]) -> str:
    return ", ".join(f"{node.name} ({node.package}/{node.type})" for node in nodes)
