"""Notes the faults and latches of a recorded run at their own times, which its samples would miss or make late."""

from dataclasses import replace
from typing import Any

import numpy as np

from onorbit.base.events import ActuatorFault, Event
from onorbit.parts.device import Device
from onorbit.parts.kind import DeviceContext

# By a field of a gripper's sample, which is also its topic's quantity: what it does as that comes on, and goes off.
LATCH_VERBS = {
    "latched": ("latches", "lets go"),
    "mated": ("has drawn in to a hard mate", ""),
    "broken": ("breaks under its load", ""),
}


class LatchChanges:
    """Turns one gripper's samples into events. It is given them piece by piece."""

    def __init__(self, name: str) -> None:
        self._name, self._last = name, dict[str, bool]()

    def events(self, time: Any, flags: dict[str, Any]) -> list[Event]:
        found = []
        for field, values in flags.items():
            if field == "latched" and field not in self._last and values[0]:
                found.append(self._event(time[0], "is latched from the start"))
            for at in np.flatnonzero(np.diff(values, prepend=self._last.get(field, values[0]))):
                breaks = field == "latched" and not values[at] and "broken" in flags and flags["broken"][at]
                if (verb := LATCH_VERBS[field][not values[at]]) and not breaks:
                    found.append(self._event(time[at], verb))
            self._last[field] = values[-1]
        return found

    def _event(self, time: float, verb: str) -> Event:
        return Event(float(time), "latch", self._name, f"The gripper {self._name} {verb}.")


class FaultWatch:
    """Devices tell it of each commanded fault at once, and it finds a planned one once that is past.

    Devices can tell only one watch. A second, with `is_told` false, finds commanded faults when it is drained.
    """

    def __init__(self, context: DeviceContext, is_told: bool = True) -> None:
        self._clock, self._devices = context.clock, list(context.devices.values())
        self._known: dict[tuple[str, str], ActuatorFault] = {}  # by noun and subject
        self._planned: list[tuple[float, ActuatorFault]] = []  # that had yet to come at the last look
        self._events: list[Event] = []
        for device in self._devices if is_told else ():
            device._on_fault = self._look
        self._look()

    def drain(self) -> list[Event]:
        self._look()
        events, self._events = self._events, []
        return events

    def close(self) -> None:
        for device in self._devices:
            device._on_fault = Device._on_fault

    def _look(self) -> None:
        now = self._clock.time
        for time, fault in self._planned:
            if time < now:
                self._note(time, fault)
        present = {(fault.noun, fault.subject): fault for device in self._devices for fault in device._faults()}
        for key in [key for key in self._known if key not in present]:
            self._events.append(replace(self._known.pop(key), state="repaired").as_event(now))
        for fault in present.values():
            self._note(now, fault)
        planned = (each for device in self._devices for each in device._planned_faults() if each[0] >= now)
        self._planned = sorted(planned, key=lambda each: each[0])

    def _note(self, time: float, fault: ActuatorFault) -> None:
        if self._known.get(key := (fault.noun, fault.subject)) != fault:
            self._known[key] = fault
            self._events.append(fault.as_event(time))
