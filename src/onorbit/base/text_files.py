"""Reads users' files as editors and shells really save them."""

import codecs
import json
import logging
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes

MEGABYTE = 1_000_000
# Editors save these declared encodings as their supersets.
_AS_SAVED = {"shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc-kr": "cp949", "big5": "cp950"}

# Beautiful Soup logs that it could not decode an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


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
    text, encoding = decode(content := read_bytes(path, max_bytes))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        where = Location(path, text.count("\n", 0, text.index("\0")) + 1)
        raise InputError("is not a text file, or is damaged UTF-16", where, "Save it as UTF-8 text.")
    if not encoding.startswith("utf"):
        line = next((number for number, row in enumerate(text.split("\n"), 1) if not row.isascii()), None)
        notes.add("info", f"is not UTF-8, so it was read as {encoding}", Location(path, line))
    elif not content.isascii() and (declared := _declared(content)) in _AS_SAVED:  # a short name can be valid in both
        notes.add("warning", f"declares {declared}, but was read as UTF-8, which fits it too", Location(path, 1))
    return text


def decode(content: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding, which is the first that fits and never a statistical guess.

    The order is a byte-order mark's, unmarked Unicode, an XML declaration's, and Latin-1, which fits any bytes.
    Unicode comes before the declaration because editors save a file as UTF-8 and leave its declaration as it was.
    """
    from bs4.dammit import UnicodeDammit

    declared = _declared(content)
    choices = [json.detect_encoding(content), _AS_SAVED.get(declared, declared), "latin-1"]
    found = codecs.lookup(UnicodeDammit(content, user_encodings=choices).original_encoding or "utf-8").name
    encoding = "Windows-1252" if found == "iso8859-1" else found  # as browsers read it
    return content.decode(encoding, "replace").lstrip("\ufeff"), encoding


def _declared(content: bytes) -> str:
    from bs4.dammit import EncodingDetector

    found = EncodingDetector.find_declared_encoding(b"".join(content[:200].partition(b"?>")[0].split()) + b"?>")
    # A declaration of UTF-16 that can be read as ASCII is false.
    return found if found and not found.startswith("utf") else "latin-1"
