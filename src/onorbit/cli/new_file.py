"""Writes a command's one output file, and replaces none unless it is told to."""

import os
from pathlib import Path

from onorbit.base.errors import InputError, Location


def write_new_file(path: Path, content: bytes, overwrite: bool, option: str) -> None:
    """`option` is the one that names the file."""
    try:
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb" if overwrite else "xb") as file:
            file.write(content)
    except OSError as problem:
        mend = f"Choose another with {option}"
        if isinstance(problem, FileExistsError) and os.path.lexists(path):
            raise InputError("exists already", Location(path), f"{mend}, or add --overwrite.") from None
        raise InputError(f"cannot be written: {problem.strerror}", Location(path), f"{mend}.") from None
