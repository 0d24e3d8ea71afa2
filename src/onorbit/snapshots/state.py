"""The state that a simulation's parts declare (base/stateful.py): taken by name, and put back in place."""

import dataclasses
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from onorbit.base.block import Block, continuous_state
from onorbit.base.errors import InputError
from onorbit.base.stateful import Stateful
from onorbit.parts.names import unused_name

_CONTAINERS = (dict, list, set)
_HOLDERS = (dict, list, MappingProxyType)  # whose members may be `Stateful`
_UNOWNED = "parts"


class State(dict[Any, Any]):
    """The values of one `Stateful` by name, or the states of a container's members. It is plain data throughout."""


class Mismatch(InputError):
    def __init__(self, cause: str) -> None:
        mend = "Open it with the version that saved it, or run the scenario again."
        super().__init__(f"does not fit the simulation that its scenario gives now: {cause}", mend=mend)


def _stored_names(kind: Any) -> Mapping[str, str]:
    """Return the attribute for each name that files have. A block's or dataclass's field has its own by default."""
    given = {name: path for base in reversed(kind.__mro__) for name, path in vars(base).get("_saved", {}).items()}
    if issubclass(kind, Block):
        fields = [name for name, field in kind._fields.items() if field.role]
    else:
        fields = [] if issubclass(kind, Stateful) else [field.name for field in dataclasses.fields(kind)]
    return {name: name for name in fields if name not in given.values()} | given


stored_names: Callable[[type], Mapping[str, str]] = functools.lru_cache(maxsize=1024)(_stored_names)


class Declared:
    """A simulation's declared state at one moment, which `put_back` restores.

    Given the `state` of another simulation, it first reshapes this one to fit, and then holds that state instead.
    """

    def __init__(self, simulation: Any, state: State | None = None) -> None:
        self._engine, self._clock = engine, clock = simulation._engine, simulation._clock
        self._log = simulation._parts.log
        self._rows: list[tuple[Any, str, Any]] = []  # an object, its attribute and the value
        self._seen: set[int] = set()
        if state is None:
            self.state = self._take(simulation)
            self.state[_UNOWNED] = self._take_members(self._unowned(simulation))
        else:
            self.state = state
            self._adopt(simulation, State({key: state[key] for key in state if key != _UNOWNED}), "")
            self._adopt_members(self._unowned(simulation), state[_UNOWNED], _UNOWNED)
        weak = weakref.proxy(simulation)  # it holds its own first moment, and must be freed once its user drops it
        self._rows = [(weak, *row[1:]) if row[0] is simulation else row for row in self._rows]
        self._components, self._timers = list(engine.components), list(clock.timers)
        self._taps = self._open_taps()
        # These get no names in the state, since in another simulation only their holders can tell them apart.
        self._take_members(enumerate(self._taps))

    def put_back(self) -> None:
        engine, clock = self._engine, self._clock
        for tap in self._open_taps():
            if tap not in self._taps:
                tap.close(sample_now=False)
        engine.components, clock.watchers = self._components, []  # the open ones add themselves again
        for holder, attribute, value in self._rows:
            now = getattr(holder, attribute)
            if now is value:
                continue
            if (kind := type(value)) is np.ndarray:
                if now.shape == value.shape:
                    now[...] = value  # others may hold it, or a view of it
                else:
                    setattr(holder, attribute, value.copy())
            elif kind is list:
                now[:] = value
            elif kind is dict or kind is set:
                now.clear()
                now.update(value)
            else:
                setattr(holder, attribute, value)
        clock.timers = sorted(self._timers, key=lambda timer: timer.place)
        engine.resume()

    def _open_taps(self) -> list[Any]:
        return [tap for tap in (*self._clock.watchers, *self._log.taps) if tap.is_open]

    def _unowned(self, simulation: Any) -> Iterator[tuple[str, Any]]:
        """Name what has state and was declared by nothing so far, so that a new kind of part is never left out."""
        names: set[str] = set()
        # Each list is looked at only once those before it have made room, which may add to it.
        for group in (simulation._parts.kept.values, lambda: self._engine.components, lambda: self._clock.timers):
            for thing in filter(self._is_new, list(group())):
                names.add(name := unused_name(thing._saved_as or type(thing).__name__, names))
                yield name, thing

    def _is_new(self, thing: Any) -> bool:
        return isinstance(thing, Stateful) and id(thing) not in self._seen and bool(stored_names(type(thing)))

    def _take(self, owner: Stateful) -> State:
        self._seen.add(id(owner))
        state = State()
        for name, holder, attribute in _attributes(owner):
            value = getattr(holder, attribute)
            if isinstance(value, (np.ndarray, *_CONTAINERS)):
                value = value.copy()
            self._rows.append((holder, attribute, value))
            if isinstance(value, Stateful):
                state[name] = self._take(value)
            elif _holds_stateful(value):
                state[name] = self._take_members(_keyed(value))
            elif type(value) is not MappingProxyType:
                state[name] = value
        return state

    def _take_members(self, members: Iterable[tuple[Any, Any]]) -> State:
        states = ((key, self._take(member)) for key, member in members if self._is_new(member))
        return State({key: state for key, state in states if state})

    def _adopt(self, owner: Stateful, state: Any, path: str) -> None:
        if type(state) is not State:
            raise Mismatch(f"it has no state for {path}")
        self._seen.add(id(owner))
        left = State(state)
        owner._make_room(left)
        for name, holder, attribute in _attributes(owner):
            now, at = getattr(holder, attribute), f"{path}/{name}".lstrip("/")
            if type(now) is MappingProxyType and not _holds_stateful(now):
                continue
            if name not in left:
                raise Mismatch(f"it lacks {at}")
            value = left.pop(name)
            if isinstance(now, Stateful):
                self._adopt(now, value, at)
            elif _holds_stateful(now):
                self._adopt_members(_keyed(now), value, at)
            elif _form(value) == _form(now):
                self._rows.append((holder, attribute, value))
            else:
                raise Mismatch(f"its {at} is {_form(value)}, and not {_form(now)}")
        for name in left:
            raise Mismatch(f"there is no {path}/{name}")

    def _adopt_members(self, members: Iterable[tuple[Any, Any]], states: Any, path: str) -> None:
        left = dict(states)
        for key, member in members:
            if self._is_new(member):
                self._adopt(member, left.pop(key, State()), f"{path}/{key}")
        for key in left:
            raise Mismatch(f"there is no {path}/{key}")


def layout_of(simulation: Any) -> dict[str, Any]:
    """What the state's rows and numbers stand for. It is the same for all moments of a simulation."""
    mechanism = simulation._engine.mechanism
    return {
        "step": simulation.step,
        "links": [(name, int(link.body)) for name, link in mechanism.links.items()],
        "joints": [(coordinate.name, int(coordinate.dof)) for coordinate in mechanism.coordinates],
        "forces": list(simulation._engine.wrench_sources),
        **{f"parts of {name}": list(rows) for name, one in simulation.devices.items() if (rows := one._layout())},
    }


def flat_names(simulation: Any) -> list[tuple[str | None, str]]:
    """The order of the continuous state, in which a long step that is under way has it too."""
    return [(owner._saved_as, name) for owner in simulation._engine.components for name in continuous_state(owner)]


def _attributes(owner: Stateful) -> Iterator[tuple[str, Any, str]]:
    for name, path in stored_names(type(owner)).items():
        *leading, attribute = path.split(".")
        yield name, functools.reduce(getattr, leading, owner), attribute


def _keyed(members: Any) -> Any:
    return enumerate(members) if isinstance(members, list) else members.items()


def _holds_stateful(value: Any) -> bool:
    return isinstance(value, _HOLDERS) and isinstance(next(iter(_keyed(value)), (0, None))[1], Stateful)


def _form(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} in the shape {value.shape}"
    return f"a {type(value).__name__}" if isinstance(value, _CONTAINERS) else "a plain value"
