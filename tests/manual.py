"""The manual's pages, and the fenced blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int  # of its first line in the page
    saved_as: str | None  # after a line that ends "as `NAME`:"
    run_by: str | None  # after the line "<!-- run by FILE -->"


def blocks(page, language=None):
    text, found = page.read_text(), []
    for fence in _FENCE.finditer(text):
        before = text[: fence.start()]
        saved_as = re.search(r"\bas\s`([\w./-]+)`:\s+$", before[-200:])
        run_by = re.search(r"<!-- run by (\S+) -->\s+$", before[-200:])
        line = before.count("\n") + 2
        found.append(Block(fence[1], fence[2], line, saved_as and saved_as[1], run_by and run_by[1]))
    return [block for block in found if language in (None, block.language)]


def prose(page):
    return _FENCE.sub("", page.read_text())
