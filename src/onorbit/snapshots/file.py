"""A snapshot's file: a line that names the format, a line of JSON, the compressed objects, and their SHA-256."""

import functools
import hashlib
import json
import os
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import zstandard

from onorbit.base.errors import InputError, Location
from onorbit.base.replacing import replacing

_KIND = b"onorbit snapshot"
_FIRST_LINE = _KIND + b" 1\n"
_DIGEST_SIZE = 32
_RUN_AGAIN = "Open it with what saved it, or run the scenario again."


class Payload(NamedTuple):
    pickled: bytes
    import_folders: list[str]  # where modules that it names may be, beside those on `sys.path`


def write_file(path: Path, content: Payload, sources: Iterable[Path]) -> None:
    """Replace the file in one go. Those of `sources` that are files must be the same when it is read."""
    if os.path.isdir(path):
        raise InputError("is a folder", Location(path), "Give a file's name.")
    files = {str(source.absolute()): _digest_of(source) for source in sources if source != path}
    digests = {name: digest for name, digest in sorted(files.items()) if digest}
    header = {"versions": _versions(), "files": digests, "import_folders": content.import_folders}
    body = b"".join([_FIRST_LINE, json.dumps(header).encode(), b"\n", zstandard.compress(content.pickled, 1)])
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(body)
        file.write(hashlib.sha256(body).digest())
        file.flush()
        os.fsync(file.fileno())


def read_file(path: Path) -> Payload:
    where = Location(path)
    if not os.path.isfile(path):
        raise InputError("there is no such file", where, "Give the path that `Snapshot.save` was given.")
    try:
        with path.open("rb") as file:
            if not _KIND.startswith(start := file.read(len(_KIND))):
                raise InputError("is not a snapshot", where, "Give a file that `Snapshot.save` wrote.")
            whole = start + file.read()
    except OSError as problem:
        raise InputError(f"cannot be read: {problem.strerror}", where) from problem
    body = whole[:-_DIGEST_SIZE]
    if hashlib.sha256(body).digest() != whole[-_DIGEST_SIZE:]:
        raise InputError("is damaged or cut short", where, "Copy it again as a binary file, or run the scenario again.")
    if not body.startswith(_FIRST_LINE):
        raise InputError("was saved by a later onorbit", where, _RUN_AGAIN)
    _, line, packed = body.split(b"\n", 2)
    header = json.loads(line)
    for name, version in _versions().items():
        if (saved := header["versions"].get(name)) != version:
            raise InputError(f"was saved with {name} {saved}, and this is {version}", where, _RUN_AGAIN)
    for name, digest in header["files"].items():
        if (now := _digest_of(Path(name))) != digest:
            cause = f"{name} has {'changed' if now else 'gone'} since this was saved"
            raise InputError(cause, where, "Put it back as it was, or run the scenario again.")
    return Payload(zstandard.decompress(packed), header["import_folders"])


@functools.cache
def _versions() -> dict[str, str]:
    """All that fixes the objects' layout or their code."""
    libraries = {name: metadata.version(name) for name in ("onorbit", "mujoco", "numpy", "numba")}
    return {"Python": "{}.{}".format(*sys.version_info), **libraries}


def _digest_of(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
