"""A moment of a simulation, to go back to, copy or save."""

import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from onorbit.base.errors import InputError, Location
from onorbit.physics.clock import Clock
from onorbit.physics.tap import Tap
from onorbit.snapshots.contents import Contents
from onorbit.snapshots.file import Payload, read_file, write_file
from onorbit.snapshots.kinds import Opaque
from onorbit.snapshots.walk import Walk


class Snapshot(Opaque):
    """Made by `Simulation.snapshot`. It never changes, and can be restored any number of times."""

    def __init__(self, simulation: Any, clock: Clock) -> None:
        _refuse_while_advancing(clock, "take a snapshot or a copy of")
        self._simulation, self._clock, self._time = simulation, clock, clock.time
        self._contents = Walk(simulation).contents

    @property
    def time(self) -> float:
        return self._time

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file from which `onorbit.load_snapshot` makes the simulation as it was, in any process."""
        self._contents.check()
        _save(_Saved(self._simulation, self._clock, self._contents, None), self._contents, Path(path).expanduser())


class Start(Opaque):
    """A simulation's first snapshot, or why there is none: loading must not fail for what only `reset` needs."""

    _taken: Snapshot | InputError

    def take(self, simulation: Any, clock: Clock) -> None:
        try:
            self._taken = Snapshot(simulation, clock)
        except InputError as refusal:
            self._taken = refusal

    def snapshot(self) -> Snapshot:
        if isinstance(self._taken, InputError):
            raise InputError(*self._taken.args)
        return self._taken


def restore(simulation: Any, snapshot: Snapshot) -> None:
    if not isinstance(snapshot, Snapshot):
        mend = "Give what `snapshot()` returned. `onorbit.load_snapshot` opens a file."
        raise InputError(f"a {type(snapshot).__name__} is not a snapshot", mend=mend)
    if snapshot._simulation is not simulation:
        mend = "Restore it to its own simulation and copy that, or take a snapshot of this one."
        raise InputError("the snapshot is of another simulation", mend=mend)
    clock = snapshot._clock
    _refuse_while_advancing(clock, "restore or reset")
    watchers, revision = list(clock.watchers), clock.engine.revision
    snapshot._contents.put_back()
    clock.engine.revision = revision + 1  # something made since the snapshot may remember an earlier one
    for watcher in watchers:
        if watcher not in clock.watchers:
            watcher.is_open = False


def copy_of(simulation: Any, clock: Clock) -> Any:
    from onorbit.snapshots.pickling import dumps, loads

    _refuse_while_advancing(clock, "take a snapshot or a copy of")
    content, _ = dumps((simulation, clock), Walk(simulation).contents.mujoco_owners)
    twin, twin_clock = loads(content)
    _close_stray_taps(twin, twin_clock)
    return twin


def save_present(simulation: Any, clock: Clock, path: Path, extra: object, others: Sequence[Any]) -> None:
    """Save the simulation as it is, with an `extra` that may hold its objects and those of the `others`."""
    _save(_Saved(simulation, clock, None, extra), Walk((simulation, others)).contents, path)


def load_file(path: Path, wants_extra: bool) -> tuple[Any, Any]:
    """Return the simulation, and any `extra` that was saved with it."""
    from onorbit.snapshots.pickling import loads

    content = read_file(path)
    sys.path[:0] = content.import_folders
    try:
        saved: _Saved = loads(content.pickled)
    except (ImportError, AttributeError) as problem:
        mend = "Make the modules of its controllers importable, as they were when it was saved."
        raise InputError(f"needs code that is not here: {problem}", Location(path), mend) from problem
    except Exception as problem:  # from a controller's own `__setstate__`, or its module
        raise InputError(f"cannot be opened: {problem!r}", Location(path)) from problem
    finally:
        for folder in content.import_folders:
            sys.path.remove(folder)
    if saved.contents:
        saved.contents.put_back()
    if wants_extra:
        return saved.simulation, saved.extra
    _close_stray_taps(saved.simulation, saved.clock)
    return saved.simulation, None


class _Saved(NamedTuple):
    simulation: Any
    clock: Clock
    contents: Contents | None  # of an earlier moment, to be put into the objects once they have been read
    extra: object


def _save(saved: _Saved, contents: Contents, path: Path) -> None:
    from onorbit.snapshots.pickling import dumps

    scenario = saved.simulation._scenario
    pickled, paths = dumps(saved, contents.mujoco_owners)
    # A controller's file may import its neighbours.
    sources = (scenario.controller_source(index)[0] for index in range(len(scenario.keys.controllers)))
    folders = [str(source.absolute().parent) for source in sources if isinstance(source, Path)]
    write_file(path, Payload(pickled, folders), paths - {scenario.path})


def _close_stray_taps(simulation: Any, clock: Clock) -> None:
    """Nobody could drain the twin of a tap that only the original's user holds."""
    if clock.watchers:
        walk = Walk(simulation, avoiding=[clock.watchers])
        for watcher in clock.watchers:
            if isinstance(watcher, Tap) and not walk.has_reached(watcher):
                watcher.close(sample_now=False)


def _refuse_while_advancing(clock: Clock, deed: str) -> None:
    if clock.is_advancing:
        raise InputError(f"cannot {deed} a simulation while it advances", mend="Do so between calls of `advance`.")
