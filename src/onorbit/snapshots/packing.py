"""Packs a snapshot as plain data, and builds a new simulation from that. Copies and files both go this way.

A pack has the scenario, the declared states of some moments, and one pickle of the user's own objects. That refers
to links, joints, devices and the like by their names.
"""

import copy
import sys
import types
import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes, OnorbitWarning
from onorbit.base.user_code import importing_from
from onorbit.physics.tap import Tap
from onorbit.snapshots import kinds
from onorbit.snapshots.contents import Contents
from onorbit.snapshots.handles import HANDLE_KINDS, Steps, find_handle, handles_of
from onorbit.snapshots.pickling import Pickler, Unpickler
from onorbit.snapshots.snapshot import Snapshot, additions_in, restore, set_progress
from onorbit.snapshots.state import Declared, Mismatch, State, flat_names, layout_of
from onorbit.snapshots.stored_scenario import store_scenario, stored_scenario

Pack = dict[str, Any]

PYTHON = "{}.{}".format(*sys.version_info)


def pack(snapshot: Snapshot, is_for_file: bool) -> Pack:
    """The pack for a copy shares the scenario, and so is not plain data."""
    snapshot._contents.check()
    simulation, own = snapshot._simulation, list[Any]()
    scenario, start = simulation._scenario, simulation._start.taken
    stored = store_scenario(scenario, own) if is_for_file else scenario
    packer = Packer(type(simulation), is_for_file)
    packer.add((own, scenario.orbit.orbit if scenario.orbit.is_custom else None))
    packer.refer_to(simulation, snapshot._handles)
    packer.add((snapshot, start if isinstance(start, Snapshot) else (start.cause, start.mend)))
    return {
        "scenario": stored,
        "layout": layout_of(simulation),
        "flat_names": flat_names(simulation),
        "checksums": {name: dict(one._checksums) for name, one in simulation.devices.items() if one._checksums},
        "additions": additions_in(snapshot._state),
        "import_folders": [str(file.parent) for file in scenario.code_files()],  # each may import its neighbours
        **packer.results(),
    }


def unpack(packed: Pack, kind: Any) -> Any:
    """Return a simulation of that `kind`, at the moment of the snapshot."""
    if packed["python"] not in (None, PYTHON):
        raise other_python(packed["python"])
    simulation = kind.__new__(kind)
    unpacker = _Unpacker(packed, simulation)
    with importing_from([*map(Path, packed["import_folders"])]):
        own, custom_orbit = unpacker.load()
        if isinstance(scenario := packed["scenario"], bytes):
            scenario = stored_scenario(scenario, own, custom_orbit)
        else:  # an orbit keeps what it has worked out, and so cannot serve two threads
            orbit = custom_orbit or copy.deepcopy(scenario.orbit.orbit)
            scenario = replace(scenario, orbit=replace(scenario.orbit, orbit=orbit))
        simulation._build(scenario, Notes())
        _check_layout(packed, simulation)
        simulation._start.bases.append(Declared(simulation))
        if len(packed["additions"]) > len(simulation._profiles.additions):
            simulation._profiles.add_again(packed["additions"])
            simulation._start.bases.append(Declared(simulation))
        snapshot, start = unpacker.load()
    if isinstance(start, Snapshot):
        simulation._start.keep(start)
    else:
        simulation._start.taken = InputError(start[0], mend=start[1])
    restore(simulation, snapshot)
    return simulation


def other_python(version: str) -> InputError:
    cause = f"holds the code of controllers or parts for Python {version}, and this is {PYTHON}"
    return InputError(cause, mend="Open it with that version, or run the scenario again.")


def _check_layout(packed: Pack, simulation: Any) -> None:
    for name, now in layout_of(simulation).items():
        if (then := packed["layout"].get(name, now)) != now:
            raise Mismatch(f"it has {then!r:.200} as the {name}, and not {now!r:.200}")
    for source in set(packed["layout"].get("own forces", ())) - set(simulation._engine.wrench_sources):
        raise InputError(f"has the force '{source}', which is not in `FORCES` now", mend="Add it as it was.")
    for name, then in packed.get("checksums", {}).items():
        if others := [
            key for key, value in simulation.devices[name]._checksums.items() if then.get(key, value) != value
        ]:
            text = f"'{name}' now has other numbers in `{'`, `'.join(others)}`. A file that it reads may have changed"
            warnings.warn(text, OnorbitWarning, stacklevel=2)
    if packed["flat_names"] != flat_names(simulation):
        for long_steps in filter(None, (state["engine"]["long_steps"] for state in packed["states"])):
            long_steps["last_tick"] = 0  # as after a command, a step that is under way is cut short


def new_tap(source: Any, rate: float) -> Tap[Any] | None:
    """It stays closed unless a snapshot says otherwise. A source that is gone is None."""
    if tap := source and source.tap(rate):
        tap.close(sample_now=False)
        tap.drain()
    return tap


def new_snapshot(simulation: Any, time: float, state: State) -> Snapshot:
    snapshot = Snapshot.__new__(Snapshot)
    snapshot._hold(simulation, time, state)
    return snapshot


def _fill_snapshot(snapshot: Snapshot, own: tuple[Any, dict[str, Any], list[Any]]) -> None:
    snapshot._controllers, snapshot._contents, snapshot._others = own[0], Contents(**own[1]), own[2]


_HELPERS: dict[str, Callable[..., Any]] = {
    "fill_snapshot": _fill_snapshot,
    "new_snapshot": new_snapshot,
    "new_tap": new_tap,
    "restore": restore,
    "set_progress": set_progress,
}


class Packer(Pickler):
    def __init__(self, kind: type, is_for_file: bool) -> None:
        super().__init__(_HELPERS)
        self._kind, self._is_for_file = kind, is_for_file
        self._states: list[State] = []
        self._others: list[Pack] = []
        self._simulations: dict[int, Any] = {}  # by its clock's id
        self._kept: list[Any] = []  # so that the ids stay theirs

    def results(self) -> Pack:
        python = PYTHON if self.has_code else None
        return {"states": self._states, "others": self._others, "objects": self.stream.getvalue(), "python": python}

    def refer_to(self, simulation: Any, earlier: dict[Steps, Any], number: int | None = None) -> None:
        """`earlier` are its handles at the snapshot. A profile or export that has come since then is left out."""
        handles = handles_of(simulation).items()
        now = {steps: one for steps, one in handles if not (earlier and steps) or steps[:2] in earlier}
        for steps, handle in (*now.items(), *earlier.items()):
            self._references[id(handle)] = "handle", (number, steps)
            self._kept.append(handle)
        self._simulations[id(simulation._clock)] = simulation

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is State:
            self._states.append(thing)
            return "state", len(self._states) - 1
        if isinstance(thing, self._kind):
            self._include(thing)
        return super().persistent_id(thing)

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Snapshot):
            for stranger in thing._strangers:
                cause = f"{stranger} belongs to no simulation that its holder has, and cannot be copied or saved"
                raise InputError(cause, mend=kinds.LEAVE_OUT)
            for other in thing._others:
                self._include(other)
            contents = {field.name: getattr(thing._contents, field.name) for field in fields(Contents)}
            own = thing._controllers, contents, thing._others
            return new_snapshot, (thing._simulation, thing._time, thing._state), own, None, None, _fill_snapshot
        if isinstance(thing, Tap):
            return new_tap, (thing._output or self._simulations.get(id(thing._clock)), thing.rate)
        if isinstance(thing, HANDLE_KINDS):  # it was picked up after the snapshot, which will put back what it replaced
            return type(None), ()
        if type(thing) is types.MethodType and isinstance(thing.__self__, HANDLE_KINDS):
            return getattr, (thing.__self__, thing.__name__, None)
        return super().reducer_override(thing)

    def _include(self, other: Any) -> None:
        """A simulation that a controller holds is packed by itself."""
        if id(other) not in self._references:
            self._others.append(pack(Snapshot(other), self._is_for_file))
            self.refer_to(other, {}, len(self._others) - 1)


class _Unpacker(Unpickler):
    def __init__(self, packed: Pack, simulation: Any) -> None:
        super().__init__(packed["objects"], _HELPERS)
        self._states, self._simulation = packed["states"], simulation
        self._others = [unpack(other, type(simulation)) for other in packed["others"]]

    def persistent_load(self, reference: Any) -> Any:
        match reference:
            case "state", number:
                return self._states[number]
            case "handle", (number, steps):
                return find_handle(self._simulation if number is None else self._others[number], steps)
        return super().persistent_load(reference)
