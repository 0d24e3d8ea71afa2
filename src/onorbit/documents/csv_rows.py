"""Finds the header and the rows of a table, as spreadsheets and scripts write it."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from onorbit.base.errors import InputError, Location

MAX_TITLE_LINES = 50

# Where spaces separate the cells, a date keeps its time of day and a title its unit.
_WORD = re.compile(r"(?:\d\d? [A-Za-z]{3} \d{4}|\d{4}[-/]\d\d[-/]\d\d) \d\d:\S+|\S+(?: [(\[]\S+[)\]](?!\S))?")
_SKIPPED = re.compile(r"\s*(#|---[-\s]*$)")  # a comment, or a rule under the header


@dataclass(frozen=True)
class Rows:
    header_line: int
    titles: list[str]
    cells: dict[int, list[str]]  # by line

    def require_whole(self, path: Path, mend: str) -> None:
        """Refuse a row that lacks a titled cell, or has a filled one past the titles."""
        for line, cells in self.cells.items():
            if any(cells[len(self.titles) :]) or any(self.titles[len(cells) :]):
                cause = f"has {len(cells)} cells, but the header has {len(self.titles)}"
                raise InputError(cause, Location(path, line), mend)


def read_rows(text: str, is_header: Callable[[list[str]], bool]) -> Rows | None:
    """Return None if no line near the top is the header."""
    lines = text.rstrip("\x1a").split("\n")
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in ",;\t| ":
            titles = _cells(line.removeprefix("#"), delimiter)
            # A comment that lists the columns may stand above the true header.
            below = lines[number:MAX_TITLE_LINES] if line.startswith("#") else []
            if is_header(titles) and not any(is_header(_cells(other, delimiter)) for other in below):
                rows = {
                    at: cells
                    for at, row in enumerate(lines[number:], number + 1)
                    if not _SKIPPED.match(row) and any(cells := _cells(row, delimiter)) and cells != titles
                }
                return Rows(number, titles, rows)
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return _WORD.findall(line.replace("\u00a0", " "))
    # A cell longer than the csv module's limit is no number either way.
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
