"""The base of every controller, standard or a user's own. Only one at a time may command any one thing."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from onorbit.base.keys import KeyProblem
from onorbit.base.stateful import saved
from onorbit.parts.device import Device
from onorbit.parts.outputs import Output
from onorbit.parts.plant_share import PlantShare
from onorbit.parts.topics import BOOL, RosNames, Subscription


class Commander(Device):
    """It is made switched off. Switching it on switches off those that command the same things."""

    _saved = saved(active="_active")
    _yields_joints: ClassVar[bool] = True  # it leaves a joint alone once that is commanded in another mode

    def __init__(self, name: str, outputs: Mapping[str, Output[Any]], devices: Mapping[str, Device]) -> None:
        super().__init__(name, outputs)
        self._devices, self._active = devices, False
        self._claims: frozenset[str] = frozenset()  # what it commands, in words such as "joint 'a::b'"

    @property
    def active(self) -> bool:
        return self._active

    def _plant_share(self) -> PlantShare:
        return PlantShare()

    @property
    def _takes_commands(self) -> bool:
        return True

    def _take_or_leave(self, on: bool) -> None:
        """Take over from the present state, or leave the actuators safe."""
        raise NotImplementedError

    def _set_active(self, on: bool) -> None:
        if on == self._active:
            return
        for other in self._rivals() if on else ():
            other._set_active(False)
        self._active = on
        self._take_or_leave(on)

    def _refuse_rivals(self) -> None:
        """For one that a scenario starts switched on."""
        for rival in self._rivals():
            cause = f"'{rival.name}' commands {min(rival._claims & self._claims)} too"
            raise KeyProblem(cause, "Give one of them `active: false`.")

    def _rivals(self) -> list["Commander"]:
        others = (one for one in self._devices.values() if isinstance(one, Commander) and one is not self)
        return [one for one in others if one.active and one._claims & self._claims]

    def _subscriptions(self, ros: RosNames) -> Iterable[Subscription]:
        yield Subscription(f"{ros.prefix}/active", BOOL, lambda message: self.update(active=bool(message.data)))
