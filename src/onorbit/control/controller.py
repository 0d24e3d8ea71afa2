"""The base of every standard controller. Users get these objects, so what is only for the package has an underscore.

A type gives `_section`, and `_changeable`, the keys among them that may change during a run, all with defaults. Its
constructor makes its `Target`s, attaches its law with a TICK hook of `self._period`, and sets `outputs["status"]` (see
`status_output`), `_targets` and `_claims`. It is made switched off; then its changeable keys are applied, as they
are at any later time.
"""

import dataclasses
import math
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from onorbit.base.block import Floats
from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.stateful import saved
from onorbit.control.context import ControlContext, below
from onorbit.control.guidance.target import Target
from onorbit.control.navigation.belief_keys import AssumedKeys, Names
from onorbit.control.status import STATUS_UNITS
from onorbit.documents.validation import checked_keys
from onorbit.parts.commander import Commander
from onorbit.parts.commands import Change, in_turn
from onorbit.parts.ros_names import topic_parts
from onorbit.parts.topics import (
    STATUS_QUANTITY,
    Fields,
    RosNames,
    Subscription,
    Topic,
)

DEFAULT_RATE = 100.0  # Hz, or else every step
MAX_PHASE = 0.5  # bandwidth × period: beyond it, holding a command makes a loop ring


class ControllerKeys(Keys):
    type: str
    """The kind of controller."""
    model: str | None = None
    """The model that it controls. By default the only one."""
    rate: PositiveFloat | None = None
    """In Hz, rounded to whole steps. By default 100 Hz, that of its thrusters or sensors, or 2 Hz for `b_dot`."""
    active: bool = True
    """Whether it is switched on."""
    estimates: dict[str, Names] = Field(default_factory=dict)
    """By model, the estimators that it believes in place of the true state. A later one overrides an earlier one."""
    assumed: dict[str, AssumedKeys] = Field(default_factory=dict)
    """By model or link, the mass properties that it believes in place of the true ones."""


class Controller(Commander):
    _section: ClassVar[type[ControllerKeys]] = ControllerKeys
    _changeable: ClassVar[tuple[str, ...]] = ("active",)
    _takes_estimates: ClassVar[bool] = True  # not one that reads only sensors, which must feel the truth
    _saved = saved(targets="_targets")

    def __init__(self, name: str, keys: Any, context: ControlContext) -> None:
        super().__init__(name, {}, context.parts.devices)
        self._context, self._ros_name = context, ("/control", name)
        self._fixed_keys = keys.model_dump(exclude_unset=True, exclude=set(self._changeable))
        self._model = model_name(keys.model, context)
        with below("rate"):
            context.parts.clock.refuse_faster_than_steps(keys.rate or 0.0)
            self._period = context.parts.clock.period(keys.rate or DEFAULT_RATE)  # in ticks
        if keys.rate and not math.isclose(keys.rate, self.rate, rel_tol=1e-6):
            self._warn(f"it runs at {self.rate:.6g} Hz, which is as near as whole steps come", "rate")
        self._targets: dict[str, Target] = {}  # by hand; the one under the key `target` is named ""

    @property
    def rate(self) -> float:
        """In Hz."""
        return 1 / (self._period * self._context.parts.step)

    @property
    def reads_true(self) -> frozenset[str]:
        """What it takes from the truth, as "position of MODEL", and likewise attitude, joints and mass."""
        from onorbit.control.navigation.believed_engine import true_inputs

        return true_inputs(self._context.parts.engine)

    def _aim(self, hand: str, message: Any) -> None:
        """Replace one of `_targets` by a PoseStamped. An orientation of all zeros keeps the present one."""
        point, turn = message.pose.position, message.pose.orientation
        orientation = [turn.x, turn.y, turn.z, turn.w]
        target = {
            "frame": message.header.frame_id.lstrip("/") or None,
            "position": [point.x, point.y, point.z],
            "orientation": orientation if any(orientation) else "hold",
        }
        self.update(**({"targets": {hand: target}} if hand else {"target": target}))

    def _start(self, keys: ControllerKeys) -> None:
        """Apply the scenario's changeable keys, once every controller has been made."""
        self.outputs["status"]._units = STATUS_UNITS
        change = self._prepare_checked(keys, keys.model_fields_set | {"active"})
        if keys.active:
            self._refuse_rivals()
        change()

    def _engine_started(self) -> None:
        """Finish whatever needs the parts' hooks to have run."""

    def _prepare(self, keys: Mapping[str, Any]) -> Change:
        """Check keys now, raising KeyProblem, and return what applies them."""
        for key in keys:
            if key not in self._section.model_fields:
                raise KeyProblem("unknown key", list_choices(str(key), self._changeable), [key])
            if key not in self._changeable:
                raise KeyProblem("cannot change during a run", f"These can: {', '.join(self._changeable)}.", [key])
        return self._prepare_checked(checked_keys(self._section, {**self._fixed_keys, **keys}), keys)

    def _prepare_checked(self, keys: ControllerKeys, given: Collection[str]) -> Change:
        changes = []
        for key in self._changeable:
            if key in given and key != "active" and getattr(keys, key) is not None:
                with below(key):
                    changes.append(self._prepare_key(key, getattr(keys, key)))
        if "active" in given:
            changes.append(partial(self._set_active, keys.active))
        return in_turn(*changes, self._context.parts.engine.commanded)

    def _prepare_key(self, key: str, value: Any) -> Change:
        """Extend this for each changeable key but `active` and `target`. `value` has passed `_section`."""
        if key != "target":
            raise NotImplementedError(key)
        return self._targets[""].prepare(value)

    def _switch(self, on: bool) -> None:
        """Take over from the present state, or leave the actuators safe, and with no jump."""
        raise NotImplementedError

    def _take_or_leave(self, on: bool) -> None:
        for target in self._targets.values():
            target.switch(on)
        self._switch(on)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        output = next(iter(self.outputs.values()))
        names = tuple(field.name for field in dataclasses.fields(output.read()))[1:]

        def values(samples: Any) -> Fields:
            return {"values": np.column_stack([getattr(samples, name) for name in names])}

        kind, layout = "onorbit_msgs/msg/ControlStatus", {"names": names, "values": [0.0] * len(names)}
        yield Topic(f"{ros.prefix}/status", kind, STATUS_QUANTITY, values, layout, names, output.rate, source=output)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield from super()._subscriptions(ros)
        for hand, part in zip(self._targets, topic_parts(list(self._targets)), strict=True):
            topic = f"{ros.prefix}/{part}/target" if hand else f"{ros.prefix}/target"
            yield Subscription(topic, "geometry_msgs/msg/PoseStamped", partial(self._aim, hand))

    def _check_bandwidth(self, key: str, bandwidth: float | None) -> None:
        if bandwidth and bandwidth > MAX_PHASE * self.rate:
            mend = f"Keep it to {MAX_PHASE * self.rate:g} rad/s, or raise the rate."
            raise KeyProblem(f"is too high for a controller that runs at {self.rate:g} Hz", mend, [key])

    def _warn(self, text: str, *key: str) -> None:
        self._context.parts.notes.add("warning", text, self._context.where(self.name, *key))


def model_name(given: str | None, context: ControlContext) -> str:
    names = context.model_names
    if given is None and len(names) == 1:
        return names[0]
    if given is None or given not in names:
        cause = "is missing" if given is None else f"there is no model '{given}'"
        raise KeyProblem(cause, list_choices(given or "", names), ["model"])
    return given


def overwriting(numbers: Floats, given: Any) -> Change:
    """Return the change that writes `given` into `numbers`. An entry that is None keeps its value."""
    values = np.array(given, float)
    return partial(np.copyto, numbers, values, where=~np.isnan(values))
