"""The base of every standard controller.

A type gives `Keys`, and `changeable`, the keys among them that may change during a run, all with defaults. Its
constructor makes its `Target`s, attaches its law with a TICK hook of `self.period`, and sets `outputs` (see
`status_output`), `targets` and `claims`. It is made switched off; then its changeable keys are applied, as they
are at any later time.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from pydantic import PositiveFloat

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.section import KeyProblem, Section
from onorbit.control.standard.context import ControlContext, below
from onorbit.control.standard.target import Target
from onorbit.devices.device import Device

Change = Callable[[], None]


class ControllerKeys(Section):
    type: str
    model: str | None = None  # may be left out if there is only one
    rate: PositiveFloat | None = None  # Hz
    active: bool = True


class Controller(Device):
    Keys: ClassVar[type[ControllerKeys]] = ControllerKeys
    changeable: ClassVar[tuple[str, ...]] = ("active", "target", "gains")
    default_rate: ClassVar[float] = 100.0  # Hz, or else every step

    def __init__(self, name: str, keys: Any, context: ControlContext) -> None:
        super().__init__(name, {})
        self._context, self._active = context, False
        self._fixed_keys = keys.model_dump(exclude_unset=True, exclude=set(self.changeable))
        self.model = _model_name(keys.model, context)
        if keys.rate and keys.rate * context.parts.step > 1 + 1e-9:
            cause = f"at {keys.rate:g} Hz it would run more than once per step of {context.parts.step:g} s"
            raise KeyProblem(cause, f"Lower the rate, or set `step: {1 / keys.rate:g}`.", ["rate"])
        self.period = context.parts.clock.period(keys.rate or self.default_rate)  # in ticks
        self.targets: dict[str, Target] = {}  # the one under the key `target` is named ""
        self.claims: frozenset[str] = frozenset()  # what it commands, as "joint 'a::b'": one controller at a time may

    @property
    def active(self) -> bool:
        return self._active

    @property
    def rate(self) -> float:
        """In Hz."""
        return 1 / (self.period * self._context.parts.step)

    def update(self, **keys: Any) -> None:
        """Change keys as the scenario writes them. Switching on switches off those that command the same things."""
        try:
            change = self.prepare(keys)
        except KeyProblem as problem:
            where = Location(key=".".join(map(str, (self.name, *problem.key))))
            raise InputError(problem.cause, where, problem.mend) from None
        change()

    def prepare(self, keys: Mapping[str, Any]) -> Change:
        """Check keys now, raising KeyProblem, and return what applies them."""
        for key in keys:
            if key not in self.changeable:
                cause = "cannot change during a run" if key in self.Keys.model_fields else "unknown key"
                raise KeyProblem(cause, list_choices(str(key), self.changeable), [key])
        checked = self._context.check(self.Keys, {**self._fixed_keys, **keys})
        changes = []
        for key in self.changeable:
            if key in keys and key != "active" and getattr(checked, key) is not None:
                with below(key):
                    changes.append(self._prepare_key(key, getattr(checked, key)))
        active = checked.active if "active" in keys else None

        def apply() -> None:
            for change in changes:
                change()
            if active is not None:
                self._set_active(active)
            self._context.parts.engine.commanded()

        return apply

    def target_keys(self, name: str, target: Mapping[str, Any]) -> dict[str, Any]:
        """Return the keys that set one of `targets`."""
        return {"targets": {name: target}} if name else {"target": target}

    def _prepare_key(self, key: str, value: Any) -> Change:
        """Extend this for each changeable key but `active` and `target`. `value` has passed `Keys`."""
        if key != "target":
            raise NotImplementedError(key)
        return self.targets[""].prepare(value)

    def _switch(self, on: bool) -> None:
        """Take over from the present state, or leave the actuators safe, and with no jump."""
        raise NotImplementedError

    def _set_active(self, on: bool) -> None:
        if on == self._active:
            return
        for other in self.rivals() if on else ():
            other._set_active(False)
        self._active = on
        for target in self.targets.values():
            target.switch(on)
        self._switch(on)

    def rivals(self) -> list["Controller"]:
        """Return the other active controllers that command something that this one does."""
        return [one for one in self._context.controllers if one is not self and one.active and one.claims & self.claims]

    @property
    def misses_rate(self) -> bool:
        """Whether whole steps do not give the rate that was asked for."""
        return not math.isclose(self._fixed_keys.get("rate") or self.rate, self.rate, rel_tol=1e-6)


def _model_name(given: str | None, context: ControlContext) -> str:
    names = [placement.name for placement in context.parts.mechanism.placements]
    if given is None and len(names) == 1:
        return names[0]
    if given is None or given not in names:
        cause = "is missing" if given is None else f"there is no model '{given}'"
        raise KeyProblem(cause, list_choices(given or "", names), ["model"])
    return given
