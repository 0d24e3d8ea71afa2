"""A moment of a simulation, to go back to: its declared state, and what its user's own objects hold."""

import weakref
from os import PathLike
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError
from onorbit.physics.tap import Progress, Tap
from onorbit.snapshots.contents import Contents
from onorbit.snapshots.handles import HANDLE_KINDS, Steps, handles_of
from onorbit.snapshots.state import Declared, State
from onorbit.snapshots.walk import Walk


class Snapshot:
    """Made by `Simulation.snapshot`. It never changes, and can be restored any number of times."""

    _declared: Declared | None = None  # of one that came with a copy or a file, only once it is first restored
    _strangers: tuple[str, ...] = ()  # handles of simulations that it does not hold

    def __init__(self, simulation: Any, _outer: tuple[Any, ...] = ()) -> None:
        refuse_while_advancing(simulation, "take a snapshot or a copy of")
        self._declared = Declared(simulation)
        self._hold(simulation, simulation.time, self._declared.state)
        self._controllers = tuple(simulation._controllers)
        orbit = simulation._scenario.orbit
        if own := [*self._controllers, *[orbit.orbit] * orbit.is_custom]:
            self._look_into(own, (*_outer, simulation))

    @property
    def time(self) -> float:
        return self._time

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file from which `onorbit.load_snapshot` makes the simulation as it was, in any process."""
        self._simulation._save(self, Path(path).expanduser())

    @property
    def _simulation(self) -> Any:
        return self._reference()

    def _hold(self, simulation: Any, time: float, state: State) -> None:
        self._reference, self._kept_alive = weakref.ref(simulation), simulation
        self._time, self._state, self._contents = time, state, Contents()
        self._handles: dict[Steps, Any] = {}  # all but the simulation itself
        self._others: list[Any] = []  # simulations that its controllers hold

    def _look_into(self, own: list[Any], outer: tuple[Any, ...]) -> None:
        self._handles = handles_of(self._simulation)
        walk = Walk(tuple(own), self._handles.values(), (*HANDLE_KINDS, Snapshot))
        del self._handles[()]
        self._contents, calls = walk.contents, walk.contents.calls
        self._others = [one for one in walk.met if isinstance(one, type(self._simulation)) and one not in outer]
        calls += [(restore, (other, Snapshot(other, outer))) for other in self._others]
        known = {id(handle) for other in self._others for handle in handles_of(other).values()}
        clocks = [each._clock for each in (self._simulation, *self._others)]
        for thing in walk.met:
            if isinstance(thing, Tap) and thing._clock in clocks:
                calls.append((set_progress, (thing, thing._progress)))
            elif id(thing) not in known and not isinstance(thing, Snapshot):
                self._strangers += (walk.describe(thing),)


class Start:
    """A simulation's first snapshot, or why there is none: loading must not fail for what only `reset` needs."""

    taken: Snapshot | InputError

    def __init__(self) -> None:
        self.bases: list[Declared] = []  # in a copy: moments with nothing in them but profiles and exports

    def take(self, simulation: Any) -> None:
        try:
            self.keep(Snapshot(simulation))
        except InputError as refusal:
            self.taken = InputError(*refusal.args)  # without its traceback, which holds the simulation

    def keep(self, snapshot: Snapshot) -> None:
        snapshot._kept_alive = None  # the simulation holds this one, and must be freed once its user drops it
        self.taken = snapshot

    def snapshot(self) -> Snapshot:
        if isinstance(self.taken, InputError):
            raise InputError(*self.taken.args)
        return self.taken


def restore(simulation: Any, snapshot: Snapshot) -> None:
    if not isinstance(snapshot, Snapshot):
        mend = "Give what `snapshot()` returned. `onorbit.load_snapshot` opens a file."
        raise InputError(f"a {type(snapshot).__name__} is not a snapshot", mend=mend)
    if snapshot._simulation is not simulation:
        mend = "Restore it to its own simulation and copy that, or take a snapshot of this one."
        raise InputError("the snapshot is of another simulation", mend=mend)
    refuse_while_advancing(simulation, "restore or reset")
    snapshot._contents.check()
    if snapshot._declared is None:
        _base_for(snapshot._state, simulation._start).put_back()
        snapshot._declared = Declared(simulation, snapshot._state)
    snapshot._declared.put_back()
    simulation._controllers[:] = snapshot._controllers
    snapshot._contents.put_back()


def set_progress(tap: Tap[Any], progress: Progress) -> None:
    tap._progress = progress


def additions_in(state: State) -> Any:
    return state["profiles"]["additions"]


def _base_for(state: State, start: Start) -> Declared:
    def names(its_state: State) -> set[tuple[str, str | None]]:
        return {(profile, arguments.get("name")) for profile, _, arguments in additions_in(its_state)}

    for base in start.bases:
        if names(base.state) == names(state):
            return base
    mend = "Take a snapshot of the copy or the opened file instead."
    raise InputError(
        "the snapshot came with a copy or a file, and has profiles or exports that are not in that", mend=mend
    )


def refuse_while_advancing(simulation: Any, deed: str) -> None:
    if simulation._clock.is_advancing:
        raise InputError(f"cannot {deed} a simulation while it advances", mend="Do so between calls of `advance`.")
