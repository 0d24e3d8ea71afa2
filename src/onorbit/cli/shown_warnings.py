"""Prints warnings as one plain line each, without Python's file and line."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def shown_warnings() -> Iterator[None]:
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            typer.echo(f"{typer.style('warning:', fg='yellow')} {message}", err=True)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
