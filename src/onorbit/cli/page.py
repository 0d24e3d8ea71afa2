"""The browser's page, as `onorbit view` and `onorbit run --view` open it and keep it up."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from onorbit.base.errors import InputError

if TYPE_CHECKING:
    from onorbit.live.episode import Watcher
    from onorbit.live.playback import Playback
    from onorbit.live.session import MakeWatcher
    from onorbit.results.run_result import RunResult
    from onorbit.simulation import Simulation
    from onorbit.viewer.page.viewer import Viewer

PORT_HELP = "The page's port. By default 8080, or the next free one."


def opened(port: int | None) -> "Viewer":
    from onorbit.viewer.page.viewer import Viewer

    return Viewer(port)


def announce(viewer: "Viewer") -> None:
    typer.echo(f"The view is at {viewer.url}, for this host only. Ctrl-C ends it.")
    # With no desktop, Python would start a text browser in this terminal.
    has_desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if os.isatty(1) and has_desktop:  # under a progress bar, sys.stdout is a stand-in that is no terminal
        import webbrowser

        threading.Thread(target=webbrowser.open, args=(viewer.url,), daemon=True).start()


def watch_with(viewer: "Viewer") -> "MakeWatcher":
    """The page is announced once it has something to show, and not again at a reset."""
    is_announced = False

    def watch(sim: "Simulation", playback: "Playback") -> "Watcher":
        nonlocal is_announced
        watcher = viewer.watch(sim, playback)
        if not is_announced:
            announce(viewer)
            is_announced = True
        return watcher

    return watch


def serve_until_interrupted(viewer: "Viewer") -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            viewer.raise_if_failed()
            time.sleep(0.2)


def stay_as_replay(viewer: "Viewer", result: "RunResult") -> None:
    """Keep the page of a run that has ended, if somebody is there to end it."""
    from onorbit.viewer.sources.replay import Replay

    if not _was_typed():
        return
    with suppress(KeyboardInterrupt, InputError):  # the latter if the run recorded no poses
        replay = Replay(result.folder)
        replay.seek(replay.timeline.span[1])
        replay.trouble = result.reason if result.status == "failed" else ""
        viewer.show(replay)
        typer.echo(f"The view stays at {viewer.url} as a replay. Ctrl-C ends it.")
        serve_until_interrupted(viewer)


def _was_typed() -> bool:
    """A shell makes a typed command the leader of the terminal's foreground job. In a script, the script is."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    with suppress(OSError):
        return os.name != "posix" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpid()
    return False
