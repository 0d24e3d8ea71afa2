"""A named device, and all that it declares to the rest of the package."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from types import MappingProxyType
from typing import Any

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.events import ActuatorFault
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose
from onorbit.base.stateful import Stateful, saved
from onorbit.parts.arguments import refuse_unknown_commands
from onorbit.parts.commands import Change, Command, in_turn
from onorbit.parts.outputs import Output
from onorbit.parts.plant_share import PlantShare, entries, table_input
from onorbit.parts.topics import RosNames, Subscription, Topic


@dataclass(frozen=True)
class Nozzle:
    """Where a plume is drawn. Its device's sample has a `thrust` and an `impulse` for each."""

    name: str  # scoped
    body: int
    pose: Pose  # it pushes along x
    top_thrust: float
    setpoints: tuple[float, float]


@dataclass(frozen=True)
class Switch:
    """A command that is on or off, and takes Python to change."""

    set: Callable[[bool], None]
    is_on: Callable[[], bool]


@dataclass(frozen=True)
class StateView:
    """Numbers of the state that users may read and set. The view holds only until a component is attached."""

    values: Array  # with no axis, for one number
    lowest: float | Array = -float("inf")
    highest: float | Array = float("inf")


class Device(Stateful):
    """A sensor, actuator, gripper or controller. `outputs` give its samples, and `commands` take its setpoints.

    Snapshots keep the attributes that it names in `_saved` (base/stateful.py), and the `Continuous` and `Discrete`
    fields of every attached component. Nothing else about it may change a result by changing.
    """

    _saved = saved(commands="commands")

    commands: Mapping[str, Command] = MappingProxyType({})
    _checksums: Mapping[str, int] = MappingProxyType({})  # of numbers that it got from outside the scenario, by name

    _scoped_name: str | None = None  # of the part of a model that it stands for, where `name` does not tell
    _ros_name: tuple[str, str] | None = None  # a namespace and a name, from which `RosNames.prefix` is made
    _pictures: tuple[str, ...] = ()  # the outputs whose samples have `pixels` and an `encoding`
    _switches: tuple[str, ...] = ()  # what `_as_switch` offers
    # The fields of its first output's sample that are loads. That output has their `_units`, and a field `physical`
    # may say when they are not. A recording has their peaks.
    _loads: tuple[str, ...] = ()
    _latch_flags: tuple[str, ...] = ()  # the fields of that sample whose changes are a recording's latch events
    _on_fault: Callable[[], None] = staticmethod(lambda: None)  # to call once a fault or a repair has been commanded

    def __init__(self, name: str, outputs: Mapping[str, Output[Any]]) -> None:
        self.name, self.outputs = name, outputs

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def read(self) -> Any:
        """Return the present sample of the first output."""
        return next(iter(self.outputs.values())).read()

    def update(self, **keys: Any) -> None:
        """Command it with the keys that a phase would give it. If one is refused, none is applied."""
        try:
            change = self._prepare(keys)
        except KeyProblem as problem:
            where = Location(key=".".join(map(str, (self.name, *problem.key))))
            raise InputError(problem.cause, where, problem.mend) from None
        change()

    @property
    def _takes_commands(self) -> bool:
        return bool(self.commands or self._switches)

    def _prepare(self, keys: Mapping[str, Any]) -> Change:
        """Check commands now, and return what gives them."""
        if not self.commands:
            raise KeyProblem("takes no commands", "Only actuators, grippers and controllers do.")
        refuse_unknown_commands(keys, known := self.commands)
        if not keys or any(known[one]._excludes(known[other]) for one, other in combinations(keys, 2)):
            raise KeyProblem("needs one command", f"Give {' or '.join(f'`{key}`' for key in self.commands)}.")
        return in_turn(*(known[key]._prepare(given, f"the {key}") for key, given in keys.items()))

    def _as_switch(self, name: str, target: str | None, where: Location) -> Switch:
        raise NotImplementedError

    def _state(self) -> Mapping[str, StateView]:
        return {}

    def _plant_share(self) -> PlantShare:
        """Return what it adds to a linear model: by default its continuous state, and its commands."""
        labels, states, inputs = getattr(self, "names", None), dict[str, Array](), {}
        for name, view in self._state().items():
            states |= entries(name, view.values, labels)
        for key, command in self.commands.items():
            for name, row in zip(command.names, command._rows, strict=True):
                inputs[key if name == key else f"{key}[{name}]"] = table_input(command._table, row)
        return PlantShare(states, inputs)

    def _layout(self) -> Sequence[Any]:
        """Name what the rows of its state stand for, as plain data. A snapshot that has others is refused."""
        return ()

    def _topics(self, ros: RosNames) -> Iterable[Topic]:
        return ()

    def _subscriptions(self, ros: RosNames) -> Iterable[Subscription]:
        return ()

    def _fixed_frames(self) -> Sequence[tuple[str, str, Pose]]:
        """Return the parent, name and pose of each frame that it adds to /tf_static."""
        return ()

    def _nozzles(self) -> Iterable[Nozzle]:
        return ()

    def _faults(self) -> Iterable[ActuatorFault]:
        """Return the faults that its actuators have now."""
        return ()

    def _planned_faults(self) -> Iterable[tuple[float, ActuatorFault]]:
        """Return the faults that the scenario plans, as pairs of a time in s and the fault."""
        return ()

    def _limits(self) -> Mapping[str, Mapping[str, float]]:
        """Return the size at which each subject of a topic saturates, by the topic's quantity."""
        return {}

    def _reseed(self, salt: int) -> None:
        """Draw other noise from now on. Zero gives the scenario's own."""

    def _about(self) -> str:
        """Return a few words on what it reports, for a listing of devices."""
        return ", ".join(self.outputs)
