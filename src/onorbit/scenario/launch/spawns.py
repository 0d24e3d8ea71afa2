"""The models that a launch file spawns, and the files that their descriptions come from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Model
from onorbit.model.files import read_description
from onorbit.model.xml_files import parse_number
from onorbit.scenario.launch.draft import Draft
from onorbit.scenario.launch.nodes import Node
from onorbit.scenario.launch.parameters import Source, key_path
from onorbit.scenario.launch.reader import Launch
from onorbit.scenario.launch.words import plain, resolve_name, split_options, split_words

_POSE = ("-x", "-y", "-z", "-R", "-P", "-Y")
_NAMING = (
    "-model",
    "-file",
    "-param",
    "-database",
    "-reference_frame",
    "-robot_namespace",
    "-gazebo_namespace",
    "-wait",
)
_VALUE_COUNTS = {"-J": 2} | dict.fromkeys((*_POSE, *_NAMING), 1)
_SWITCHES = ("-urdf", "-sdf", "-gazebo", "-unpause", "-package_to_model", "-b")
_XACRO_VALUE_COUNTS = {"-o": 1, "--verbosity": 1}


@dataclass(frozen=True)
class ModelFile:
    path: Path
    where: Location
    args: dict[str, str] = field(default_factory=dict)  # xacro's


@dataclass(frozen=True)
class Spawn:
    name: str | None
    file: ModelFile
    where: Location
    namespace: str = "/"  # of its plugins
    pose: Pose = IDENTITY  # in world
    joint_positions: dict[str, float] = field(default_factory=dict)

    def write(self, draft: Draft) -> None:
        """Gazebo's world is ours, and a model is at rest in it."""
        at = draft.append(("models",), {"name": self.name} if self.name else {}, self.where)
        draft.set((*at, "file"), str(self.file.path), self.file.where)
        if self.file.args:
            draft.set((*at, "args"), self.file.args, self.file.where)
        placing = {"frame": "world", "position": list(self.pose.position), "orientation": list(self.pose.orientation)}
        for key, value in (placing | {"joint_positions": self.joint_positions}).items():
            if value:
                draft.set((*at, key), value, self.where)


def read_spawns(nodes: list[Node], launch: Launch, notes: Notes) -> Iterator[Spawn]:
    poses = dict.fromkeys(("", "world", "map", "/map"), IDENTITY)
    for node in nodes:
        options, strays = split_options(node.words, _VALUE_COUNTS, node.where)
        if unknown := [*strays, *(option for option, _ in options if option not in (*_VALUE_COUNTS, *_SWITCHES))]:
            mend = list_choices(unknown[0], (*_VALUE_COUNTS, *_SWITCHES))
            notes.add("warning", f"spawn_model's {' '.join(unknown)} is ignored. {mend}", node.where)
        given = {option: values[0] for option, values in options if values}
        if "-model" not in given:
            raise InputError("spawn_model names no model", node.where, "Add -model NAME to its args.")
        numbers = [parse_number(given.get(option, "0"), _at(node, option)) for option in _POSE]
        if (reference := given.get("-reference_frame", "")) not in poses:
            cause = f"the reference frame '{reference}' is neither the world nor a model that is spawned earlier"
            raise InputError(cause, node.where, "Give the pose in the world.")
        file, pose = _spawned_file(node, given, launch), Pose.from_rpy(numbers[:3], numbers[3:])
        if poses[reference] != IDENTITY:
            pose = poses[reference] @ pose
        if ("-urdf", []) not in options:  # an SDF model's own pose counts too
            own = read_description(file.path, launch.workspace.resources, Notes(), file.args)
            pose = pose @ own.pose if isinstance(own, Model) and own.pose != IDENTITY else pose
        poses[given["-model"]] = pose
        joints = {values[0]: parse_number(values[-1], _at(node, "-J")) for option, values in options if option == "-J"}
        namespace = resolve_name(given.get("-robot_namespace", ""), node.namespace)
        yield Spawn(given["-model"], file, node.where, namespace, pose, joints)


def described_file(name: str, launch: Launch, where: Location) -> ModelFile:
    """Return the file that a parameter holds: by `textfile`, or by a command that is xacro or cat."""
    source = launch.parameters.get(name)
    if source is None:
        mend = f'Set it, as in <param name="{name}" command="xacro robot.xacro"/>.'
        raise launch.skipped[0] if launch.skipped else InputError(f"the parameter {name} is not set", where, mend)
    if not isinstance(source, Source):
        where = launch.parameters.document.where(key_path(name))
        raise InputError("does not come from a file", where, "Put the model in a file, and give that as `textfile`.")
    if source.attribute != "command":
        return ModelFile(launch.workspace.locate(plain(source.text), source.where), source.where)
    words = split_words(source.text, source.where)
    while words[1:] and re.fullmatch(r"python[\d.]*|rosrun", PurePath(words[0]).name):
        words = words[2:] if PurePath(words[0]).name == "rosrun" else words[1:]
    if not words or PurePath(words[0]).name not in ("xacro", "xacro.py", "cat"):
        cause = f"the command '{' '.join(words)[:80]}' would make the model, but only xacro and cat are understood"
        raise InputError(cause, source.where, "Run it yourself, and give what it prints as `textfile`.")
    return xacro_input(words[1:], launch, source.where)


def xacro_input(words: list[str], launch: Launch, where: Location) -> ModelFile:
    files = split_options(words, _XACRO_VALUE_COUNTS, where)[1]
    if len(files) != 1:
        raise InputError(f"the command names {len(files)} files", where, "Name one, and write args as name:=value.")
    args = dict(word.split(":=", 1) for word in words if ":=" in word)
    return ModelFile(launch.workspace.locate(files[0], where), where, {k: v for k, v in args.items() if k and v})


def xacro_output(node: Node) -> str | None:
    return next(
        (
            values[0]
            for option, values in split_options(node.words, _XACRO_VALUE_COUNTS, node.where)[0]
            if option == "-o"
        ),
        None,
    )


def named_file(name: str, launch: Launch, where: Location) -> ModelFile:
    """Return a file, or its source if one of the launch file's xacro nodes would write it."""
    for node in launch.nodes:
        if node.package == "xacro" and xacro_output(node) == name:
            return xacro_input(node.words, launch, node.where)
    return ModelFile(launch.workspace.locate(name, where), where)


def _spawned_file(node: Node, given: dict[str, str], launch: Launch) -> ModelFile:
    if "-param" in given:
        return described_file(node.full_name(given["-param"]), launch, node.where)
    if "-file" not in given and "-database" not in given:
        raise InputError("spawn_model is given no model", node.where, "Add -param, -file or -database to its args.")
    return named_file(given.get("-file") or f"model://{given.get('-database', '')}", launch, node.where)


def _at(node: Node, option: str) -> Location:
    return Location(node.where.file, node.where.line, option)
