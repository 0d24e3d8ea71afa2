"""Reads users' files as editors and shells really save them."""

import codecs
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes

MEGABYTE = 1_000_000

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as problem:
        raise InputError(f"cannot be read: {problem.strerror}", Location(path), "Check the path.") from None
    if len(content) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes / MEGABYTE:g} MB", Location(path))
    return content


def read_text(path: Path, max_bytes: int, notes: Notes) -> str:
    """Return the file's text with no byte-order mark, and "\\n" for every line ending."""
    text = _decode(read_bytes(path, max_bytes), path, notes).lstrip("\ufeff")
    if "\0" in text:
        raise InputError("is not a text file", Location(path), "Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(content: bytes, path: Path, notes: Notes) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None)
    if encoding is None and content[:2].count(0) == 1:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as problem:
        where = Location(path, content.count(b"\n", 0, problem.start) + 1)
        if encoding is not None:
            raise InputError(f"is not valid {encoding}", where, "Save it as UTF-8 text.") from None
        notes.add("info", "is not UTF-8, so it was read as Windows-1252", where)
        return content.decode("cp1252", errors="replace")
