"""Describes the examples, and copies one out as a project of its own."""

import re
import shutil
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.examples import example_path

SCHEMA_FILE = "scenario.schema.json"
_BORROWED = re.compile(r"\.\./([\w-]+)/([\w.-]+)")  # a file of another example


def summary_of(name: str) -> str:
    """Return the first sentence of the comment that opens the example's scenario."""
    lines = example_path(name).read_text(encoding="utf-8").splitlines()
    comment = " ".join(line.removeprefix("#").strip() for line in lines if line.startswith("#"))
    return comment.partition(". ")[0].rstrip(".") + "."


def copy_example(name: str, folder: Path, schema: str) -> Path:
    """Write the example, with all that it uses, into a new or empty folder. Return its scenario file."""
    scenario = example_path(name)
    own = [file for file in scenario.parent.iterdir() if file.is_file()]
    texts = {file: file.read_text(encoding="utf-8") for file in own if file == scenario or file.suffix == ".xacro"}
    borrowed = (scenario.parents[1] / other / file for other, file in _BORROWED.findall("\n".join(texts.values())))
    texts[scenario] = f"# yaml-language-server: $schema={SCHEMA_FILE}\n{texts[scenario]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError("is not empty", Location(folder), "Name a new folder.")
        for file in {*own, *borrowed}:
            shutil.copyfile(file, folder / file.name)  # not its mode: the installed one may be read-only
        (folder / SCHEMA_FILE).write_text(schema, encoding="utf-8")
        for file, text in texts.items():
            (folder / file.name).write_text(_BORROWED.sub(r"\2", text), encoding="utf-8")
    except OSError as problem:
        raise InputError(f"cannot be written: {problem.strerror}", Location(folder), "Name another folder.") from None
    return folder / scenario.name
