"""What a run returns."""

from dataclasses import dataclass
from pathlib import Path

from onorbit.base.verdicts import MomentumError, Verdict
from onorbit.results.run_folder import RECORDING
from onorbit.results.run_info import Status
from onorbit.results.verification import Verification

WHOLE = ("completed", "stopped")  # the statuses of a run that has nothing left to do


@dataclass(frozen=True, kw_only=True)
class RunResult:
    folder: Path
    status: Status
    reason: str  # why it ended early
    end_time: float  # s, simulated
    wall_time: float  # s, of stepping and recording, without pauses
    message_count: int
    verdicts: tuple[Verdict, ...]
    passed: bool  # whether no requirement or phase has failed
    summary: tuple[str, ...]  # how the loop had to step
    unfinished_phase: str | None = None  # the first whose `until` had yet to be met
    momentum_error: MomentumError | None = None
    report: Path | None = None
    signal: int | None = None  # the one that interrupted it
    verification: Verification | None = None  # if that was asked for, and the run came to its end

    @property
    def recording(self) -> Path:
        return self.folder / RECORDING
