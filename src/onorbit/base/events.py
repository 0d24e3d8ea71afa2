"""Something that happened in a run. Devices, recordings, the report and the viewer share it."""

from dataclasses import dataclass
from typing import Literal

EventKind = Literal["phase", "fault", "impact", "latch", "saturation", "eclipse", "requirement"]


@dataclass(frozen=True)
class Event:
    time: float  # s, simulated
    kind: EventKind
    subject: str  # the name of the phase, part, controller, requirement or links
    text: str  # a whole sentence, which names the subject
    end: float | None = None  # s, of one that lasts


@dataclass(frozen=True)
class ActuatorFault:
    subject: str  # the actuator's scoped name
    noun: str  # such as "thruster"
    state: str  # what follows "is", such as "dead"

    def as_event(self, time: float) -> Event:
        return Event(time, "fault", self.subject, f"The {self.noun} {self.subject} is {self.state}.")
