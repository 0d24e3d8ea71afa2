"""A snapshot's file: a line that names the format, a line of JSON, the compressed content, and their SHA-256."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zstandard

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import OnorbitWarning
from onorbit.base.replacing import replacing
from onorbit.base.versions import installed_versions
from onorbit.snapshots.codec import decode, encode
from onorbit.snapshots.packing import Pack, unpack

FORMAT = 2  # raised when an earlier onorbit would misread a file
_KIND = b"onorbit snapshot"
_DIGEST_SIZE = 32


def write_file(path: Path, packed: Pack, extra: Any = None) -> None:
    """Replace the file in one go. `extra` is plain data, which may hold further packs."""
    if os.path.isdir(path):
        raise InputError("is a folder", Location(path), "Give a file's name.")
    content = zstandard.compress(encode({"simulation": packed, "extra": extra}), 1)
    body = b"\n".join([b"%s %d" % (_KIND, FORMAT), json.dumps({"versions": installed_versions()}).encode(), content])
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(body)
        file.write(hashlib.sha256(body).digest())
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def opening(path: Path, kind: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the file's simulation, of that `kind`, and its `extra`. Whatever goes wrong is blamed on the file."""
    where = Location(path)
    number, header, compressed = _read(path)
    try:
        content = zstandard.decompress(compressed)
        if number == b"1":
            from onorbit.snapshots.format_1 import migrate

            stored = migrate(header, content, kind)
        else:
            stored = decode(content)
        yield unpack(stored["simulation"], kind), stored["extra"]
    except InputError as problem:
        cause = ": ".join(filter(None, (str(problem.where), problem.cause)))
        raise InputError(cause, where, problem.mend) from problem
    except (ImportError, AttributeError) as problem:
        mend = "Make the modules of its controllers importable, as they were when it was saved."
        raise InputError(f"needs code that is not here: {problem}", where, mend) from problem
    except Exception as problem:  # as from a controller's own `__setstate__`, or its module
        raise InputError(f"cannot be opened: {problem!r}", where) from problem
    saved_with = header["versions"]
    if others := [
        f"{name} {saved_with[name]}" for name, now in installed_versions().items() if saved_with.get(name, now) != now
    ]:
        text = f"{path} was saved with {' and '.join(others)}, so it may not go on with the same bits as it would have"
        warnings.warn(text, OnorbitWarning, stacklevel=4)


def _read(path: Path) -> tuple[bytes, Any, bytes]:
    """Return the format's number, the header and the rest."""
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
    first, _, rest = body.partition(b"\n")
    if (number := first.removeprefix(_KIND).strip()) not in (b"1", b"%d" % FORMAT):
        raise InputError("was saved by a later onorbit", where, "Open it with that, or run the scenario again.")
    line, _, compressed = rest.partition(b"\n")
    return number, json.loads(line), compressed
