"""What a recording says about its run, so that the one file is enough for a report."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeVar

from pydantic import TypeAdapter

from onorbit.base.events import Event
from onorbit.base.notes import NoteKind
from onorbit.base.verdicts import MomentumError, PhaseSpan, Verdict

# Raised when a change would make an earlier onorbit misread a recording. A new field needs only a default.
FORMAT = 1
INFO_RECORD, PEAKS_RECORD, OUTCOME_RECORD = "onorbit", "onorbit.peaks", "onorbit.outcome"
EVENTS_RECORD = "onorbit.events"  # a number follows it, since there is one for each chunk that has any
MAX_REASON_LENGTH = 2000  # characters; the outcome must fit in the room that is kept for it on a full disk

Status = Literal["completed", "stopped", "interrupted", "failed"]


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    name: str
    mass: float  # kg
    links: int
    joints: int  # those that move
    is_held: bool  # on lvlh or the world


@dataclass(frozen=True)
class ModeInfo:
    frequency: float  # Hz
    part: str
    kind: str
    base_share: float


@dataclass(frozen=True, kw_only=True)
class CraftInfo:
    """Models that are mounted on one another, and can vibrate."""

    name: str
    floats: bool
    links: tuple[str, ...]  # those that are flexible
    points: tuple[str, ...]  # in words, what each one's deflection is of
    beams: tuple[str, ...]  # among those
    modes: tuple[ModeInfo, ...]  # the lowest first
    left_out: int  # modes of beams, above the frequency up to which those are right

    @property
    def support(self) -> str:
        return "free-free" if self.floats else "with its base held"


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """Written before the first message."""

    name: str
    started: str  # wall clock, ISO 8601
    epoch: str | None  # UTC at simulated time 0, ISO 8601; None in free space
    medium: str  # vacuum, air or water
    start_time: float  # s, simulated
    duration: float | None  # s, as asked for; None until it is stopped
    step: float  # s
    seed: int
    versions: dict[str, str]
    scenario: str  # the resolved scenario's YAML
    variants: tuple[str, ...]  # that its `compare` names
    models: tuple[ModelInfo, ...]
    joint_units: dict[str, str]
    wrench_sources: tuple[str, ...]
    notes: tuple[tuple[NoteKind, str], ...]
    _crafts: tuple[CraftInfo, ...] = ()  # at the start, if any link is flexible
    _pieces: dict[str, str] = field(default_factory=dict)  # as `Model.pieces` gives them, by scoped name
    _limits: dict[str, dict[str, float]] = field(default_factory=dict)  # as `Device._limits` gives them
    _logs_events: bool = False  # a recording of version 0.1 does not


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Written after the last message. A run that was killed has none."""

    status: Status
    reason: str = ""
    end_time: float  # s, simulated
    wall_time: float  # s
    summary: tuple[str, ...] = ()
    notes: tuple[tuple[NoteKind, str], ...] = ()  # those that arose during the run
    phases: tuple[PhaseSpan, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    passed: bool = True
    unfinished_phase: str | None = None  # the first whose `until` had yet to be met
    momentum_error: MomentumError | None = None  # a recording of version 0.1 has none


@dataclass(frozen=True)
class LoadPeak:
    subject: str  # a joint or a device
    field: str
    unit: str
    peak: float  # of its size
    time: float  # s
    physical: bool


@dataclass(frozen=True)
class PairLoad:
    links: tuple[str, str]
    peak: float  # N
    time: float  # s
    impulse: float  # N·s
    physical: bool  # throughout


@dataclass(frozen=True)
class Impact:
    load: PairLoad
    times: list[float]
    forces: list[float]


@dataclass(frozen=True, kw_only=True)
class RunLoads:
    pairs: tuple[PairLoad, ...] = ()
    has_more_pairs: bool = False  # than could be followed
    impacts: tuple[Impact, ...] = ()  # the hardest, in order of time
    impact_count: int = 0
    joints: tuple[LoadPeak, ...] = ()  # each one's force, and then its torque
    devices: tuple[LoadPeak, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RunPeaks:
    """Of every substep, and written before the outcome. What was zero throughout is left out."""

    joints: dict[str, tuple[float | None, float | None, float, float]]  # lowest, highest, speed and effort
    wrenches: dict[str, dict[str, tuple[float, float]]]  # by source and link: force and torque
    contacts: dict[str, tuple[float, float, float]]  # by link: force, its time, and the impulse
    loads: RunLoads | None = None  # only where something can touch, or a device declares loads


@dataclass(frozen=True)
class LoggedEvents:
    """Faults and latches. They are written as they happen, so that a run that is killed has them too."""

    events: tuple[Event, ...]


Record = TypeVar("Record", RunInfo, RunPeaks, LoggedEvents, Outcome)


def as_json(record: RunInfo | RunPeaks | LoggedEvents | Outcome) -> str:
    """A number that is not finite becomes null. A path's bytes that are not UTF-8 become question marks."""
    plain = json.loads(json.dumps(asdict(record)), parse_constant=lambda _: None)
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def from_json(kind: type[Record], text: str) -> Record:
    """Raise ValueError if it does not fit. Fields that a later onorbit has added are passed over."""
    return TypeAdapter(kind).validate_json(text)
