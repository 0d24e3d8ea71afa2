"""Reads users' files as editors and shells really save them."""

import codecs
import json
import logging
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes

MEGABYTE = 1_000_000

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
    text, encoding = decode(read_bytes(path, max_bytes))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        where = Location(path, text.count("\n", 0, text.index("\0")) + 1)
        raise InputError("is not a text file, or is damaged UTF-16", where, "Save it as UTF-8 text.")
    if not encoding.startswith("utf"):
        line = next((number for number, row in enumerate(text.split("\n"), 1) if not row.isascii()), None)
        notes.add("info", f"is not UTF-8, so it was read as {encoding}", Location(path, line))
    return text


def decode(content: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding, which is the first that fits and never a statistical guess.

    The order is a byte-order mark's, unmarked Unicode, an XML declaration's, and Latin-1, which fits any bytes.
    Unicode comes before the declaration because editors save a file as UTF-8 and leave its declaration as it was.
    """
    from bs4.dammit import EncodingDetector, UnicodeDammit

    declared = EncodingDetector.find_declared_encoding(content) or "latin-1"
    # A declaration of UTF-16 that can be read as ASCII is false.
    choices = [json.detect_encoding(content), "latin-1" if declared.startswith("utf") else declared, "latin-1"]
    found = codecs.lookup(UnicodeDammit(content, user_encodings=choices).original_encoding or "utf-8").name
    encoding = "Windows-1252" if found == "iso8859-1" else found  # as browsers read it
    return content.decode(encoding, "replace").lstrip("\ufeff"), encoding
