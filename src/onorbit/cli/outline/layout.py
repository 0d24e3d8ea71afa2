"""Sections and columns for a terminal. Users' names go into `Text`, where they are never markup."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.text import Text

Row = Sequence[str]


def figure(value: float) -> str:
    return f"{value + 0.0:.6g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figures(values: Iterable[float]) -> str:
    return f"({', '.join(f'{round(value, 6) + 0.0:.4g}' for value in values)})"


def columns(rows: Sequence[Row], right_aligned: int | None = None) -> Iterator[Text]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if index == right_aligned else cell + padding)
        line = Text.assemble((cells[0], "cyan"), "  ", "  ".join(cells[1:]))
        line.rstrip()
        yield line


def shortest_name(file: Path | str, folder: Path) -> str:
    return min(os.path.relpath(file, folder), str(file), key=len)


def section(heading: str, lines: Iterable[Text], style: str = "bold") -> Iterator[Text]:
    for index, line in enumerate(lines):
        if index == 0:
            yield from (Text(), Text(heading, style))
        yield Text("  ") + line
