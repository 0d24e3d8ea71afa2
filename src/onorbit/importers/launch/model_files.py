"""The file that a model or world comes from, behind a parameter or a xacro command."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from onorbit.base.errors import InputError, Location
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.parameters import Source, key_path
from onorbit.importers.launch.reader import Launch
from onorbit.importers.launch.words import plain, split_options, split_words

_XACRO_VALUE_COUNTS = {"-o": 1, "--verbosity": 1}


@dataclass(frozen=True)
class ModelFile:
    path: Path
    where: Location
    args: dict[str, str] = field(default_factory=dict)  # xacro's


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
    return _xacro_input(words[1:], launch, source.where)


def _xacro_input(words: list[str], launch: Launch, where: Location) -> ModelFile:
    files = split_options(words, _XACRO_VALUE_COUNTS, where)[1]
    if len(files) != 1:
        raise InputError(f"the command names {len(files)} files", where, "Name one, and write args as name:=value.")
    args = dict(word.split(":=", 1) for word in words if ":=" in word)
    return ModelFile(launch.workspace.locate(files[0], where), where, {k: v for k, v in args.items() if k and v})


def _xacro_output(node: Node) -> str | None:
    options, _ = split_options(node.words, _XACRO_VALUE_COUNTS, node.where)
    return next((values[0] for option, values in options if option == "-o"), None)


def named_file(name: str, launch: Launch, where: Location) -> ModelFile:
    """Return a file, or its source if one of the launch file's xacro nodes would write it."""
    for node in launch.nodes:
        if node.package == "xacro" and _xacro_output(node) == name:
            return _xacro_input(node.words, launch, node.where)
    return ModelFile(launch.workspace.locate(name, where), where)
