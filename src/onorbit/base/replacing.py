"""Writes a file so that it is either whole or as it was."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onorbit.base.errors import InputError, Location


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which becomes `path` only if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except OSError as problem:
        mend = "Check the folder's permissions and the disk's free space."
        raise InputError(f"cannot be written: {problem.strerror or problem}", Location(path), mend) from None
    finally:
        with suppress(OSError):
            temporary.unlink()
