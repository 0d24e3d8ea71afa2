"""Tells whoever waits at a terminal why a first run is slow to start."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import typer


@contextmanager
def compile_notice() -> Iterator[None]:
    from numba.core import event

    class Notice(event.Listener):
        is_shown = False

        def on_start(self, _: Any) -> None:
            if not self.is_shown:
                self.is_shown = True
                typer.echo("Compiling on first use, which can take a minute. Later runs reuse the result.", err=True)

        def on_end(self, _: Any) -> None:
            pass

    # A kernel that is found in the cache runs none of the compiler's passes.
    with event.install_listener("numba:run_pass", Notice()) if sys.stderr.isatty() else nullcontext():
        yield
