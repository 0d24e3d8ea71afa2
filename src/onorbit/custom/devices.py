"""A user's part as a device: its sample, commands, state and topics all follow from what it has declared."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem
from onorbit.base.stateful import saved
from onorbit.custom.law import OwnLaw, OwnProbe
from onorbit.custom.setup import Declarations
from onorbit.model.description import SCOPE
from onorbit.parts.commander import Commander
from onorbit.parts.commands import Cautions, Change, Command, in_turn
from onorbit.parts.device import Device, StateView
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.ros_names import topic_parts
from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.topics import NUMBER, NUMBERS, SIGNAL, WRENCH, Fields, RosNames, Subscription, Topic, signal_fields
from onorbit.parts.wiring import Wiring
from onorbit.physics.samples import Samples
from onorbit.physics.tap import Tap


class OwnPart(Device):
    """Its sample has a field for each state, command and output."""

    _saved = saved(law="_law", noise_salt="_stream._salt", taps="_taps")
    _taps: list[Tap[Any]]  # of its readings that are means

    def __init__(
        self, name: str, declared: Declarations, law: OwnLaw, rate: float | None, context: DeviceContext
    ) -> None:
        self._named, self._law, self._context = declared.named, law, context
        self._ros_name = "", name.replace(SCOPE, "/")
        self._stream = NoiseStream(context.seed, name, context.step)
        places = [named.handle._places("value") for named in self._named.values()]
        self._columns = [slice(*ends) for ends in pairwise(accumulate(map(len, places), initial=0))]
        self._noises = [
            self._stream.part(field).channels([named.noise] * len(own))
            for (field, named), own in zip(self._named.items(), places, strict=True)
        ]
        self._sample = dataclasses.make_dataclass("Sample", ["time", *self._named], frozen=True)
        sampled = np.array([place for own in places for place in own], np.int64)
        output = LoopOutput(
            context.clock, rate, partial(OwnProbe, width=sampled.size, law=law, places=sampled), self._convert
        )
        output._units = {field: named.unit for field, named in self._named.items()}
        Device.__init__(self, name, {"state": output})
        cautions, commands = Cautions(name, context.notes), {}
        for field, named in self._named.items():
            if named.limits is not None:
                names = [f"{field}_{index}" for index in range(named.shape[0])] if named.shape else [field]
                commands[field] = Command(
                    field,
                    named.unit,
                    names,
                    named.limits,
                    engine=context.engine,
                    cautions=cautions,
                    table=law.discrete,
                    rows=range(*self._rows(field).indices(law.discrete.size)),
                    claims=[f"`{each}` of '{name}'" for each in names],
                    title=f"{name.partition(SCOPE)[2]} {field}",
                )
        self.commands = commands

    def _rows(self, field: str) -> slice:
        """Return where a state or command is among the law's continuous or discrete state."""
        named, law = self._named[field], self._law
        own = named.handle._places("value")
        first = (law.state_places[:, 0] if named.role == "state" else law.discrete_places).tolist().index(own.start)
        return slice(first, first + len(own))

    def _convert(self, time: Array, rows: Array) -> Any:
        fields = zip(self._named.values(), self._columns, self._noises, strict=True)
        return self._sample(
            time, *(noisy(time, rows[:, own]).reshape(len(time), *named.shape) for named, own, noisy in fields)
        )

    def _state(self) -> dict[str, StateView]:
        tables = {"state": self._law.state, "discrete_state": self._law.discrete}
        return {
            field: StateView(tables[named.role][self._rows(field)].reshape(named.shape))
            for field, named in self._named.items()
            if named.role in tables
        }

    def _layout(self) -> list[Any]:
        return [(field, named.role, named.shape) for field, named in self._named.items() if named.role != "output"]

    def _reseed(self, salt: int) -> None:
        self._stream.reseed(salt)
        self._law.salt = salt

    def _about(self) -> str:
        return ", ".join(self._named)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        output, mechanism = self.outputs["state"], self._context.mechanism
        for (field, named), part in zip(self._named.items(), topic_parts(list(self._named)), strict=True):
            kind, zeros = (NUMBERS, {"data": np.zeros(named.shape).ravel()}) if named.shape else (NUMBER, {})
            values, subject = partial(signal_fields, field), (f"{self.name}.{field}",)
            yield Topic(
                f"{ros.prefix}/{part}",
                kind,
                SIGNAL,
                values,
                zeros,
                subject,
                output.rate,
                source=output,
                unit=named.unit,
            )
        pushed = {mechanism.link_name(body): mechanism.body_links[body] for body in self._law.pushed[:, 0]}
        for (link, index), part in zip(pushed.items(), topic_parts([ros.frames[link] for link in pushed]), strict=True):
            values, header = partial(_wrench, self.name, index), {"header": {"frame_id": "world"}}
            yield Topic(f"{ros.prefix}/wrench/{part}", WRENCH, self.name, values, header, (link,))

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        for field, part in zip(self._named, topic_parts(list(self._named)), strict=True):
            if field in self.commands:
                kind = NUMBERS if self._named[field].shape else NUMBER
                yield Subscription(f"{ros.prefix}/{part}/command", kind, partial(_take_message, self.commands[field]))


class OwnController(OwnPart, Commander):
    """While it is switched off it is not evaluated, and its states stand still."""

    _saved = saved(wirings="_wirings")
    _yields_joints = False

    def __init__(
        self, name: str, declared: Declarations, law: OwnLaw, wirings: list[Wiring], context: DeviceContext
    ) -> None:
        Commander.__init__(self, name, {}, context.devices)
        OwnPart.__init__(self, name, declared, law, None, context)
        self._drives, self._wirings = [(command, entries) for _, command, entries in declared.drives], wirings
        self._claims = frozenset(command._claims[entry] for command, entries in self._drives for entry in entries)
        for command, entries in self._drives:
            command._drivers.append((self, entries))

    def _prepare(self, keys: Mapping[str, Any]) -> Change:
        commands = {key: value for key, value in keys.items() if key != "active"}
        if not isinstance(keys.get("active", True), bool):
            raise KeyProblem("expected true or false", "Write `active: true` or `active: false`.", ["active"])
        if not self.commands and (commands or not keys):
            raise KeyProblem(
                "takes only `active`", "Declare further commands with `setup.command`.", list(commands)[:1]
            )
        changes = [super()._prepare(commands)] if commands or not keys else []
        return in_turn(*changes, *([partial(self._set_active, keys["active"])] if "active" in keys else []))

    def _take_or_leave(self, on: bool) -> None:
        """It leaves a joint that it drove by position where it is, and any other command at zero."""
        self._law.is_active = on
        for wiring in self._wirings:
            wiring.is_on = on
        for command, entries in self._drives:
            if on:
                command._take_over()
            else:
                command._let_go(entries)
        self._context.engine.commanded()

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield from OwnPart._subscriptions(self, ros)
        yield from Commander._subscriptions(self, ros)


def _wrench(source: str, link: int, samples: Samples) -> Fields:
    return {"wrench": samples.wrenches[source][:, link]}


def _take_message(command: Command, message: Any) -> None:
    command.set(message.data)
