"""The keys of a sweep file."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, NonNegativeInt, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.campaign.planning.dispersions import (
    Choice,
    Integer,
    LogNormal,
    LogUniform,
    Normal,
    Number,
    Triangular,
    Uniform,
)
from onorbit.campaign.planning.spatial_dispersions import Ball, Direction, Disc, Orientation
from onorbit.control.mission.keys import ConditionKeys

FORMAT = 1
MAX_RUNS = 100_000

AnyDispersion = Annotated[
    Normal | Uniform | Triangular | LogUniform | LogNormal | Integer | Choice | Direction | Ball | Disc | Orientation,
    Field(discriminator="type"),
]


class RangeKeys(Keys):
    low: Number
    high: Number
    count: Annotated[int, Field(ge=2, le=MAX_RUNS)]
    log: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.log and min(self.low, self.high) <= 0:
            raise KeyProblem("needs a range above zero", "Change `low` and `high`, or remove it.", ["log"])
        return self

    def values(self) -> list[float]:
        spaced = (np.geomspace if self.log else np.linspace)(self.low, self.high, self.count)
        return [float(f"{value:.14g}") for value in spaced]  # 0.3, not 0.30000000000000004


class MetricKeys(ConditionKeys):
    name: str
    take: Literal["start", "end", "max", "min", "mean", "rms"] = "end"

    @model_validator(mode="before")
    @classmethod
    def _take_the_peak_pressure(cls, given: Any) -> Any:
        """At the end no rocket need be firing, and the zero would pass for the peak."""
        is_pressure = isinstance(given, dict) and given.get("measure") == "plume_pressure"
        return {"take": "max", **given} if is_pressure else given

    @model_validator(mode="after")
    def _refuse_bounds(self) -> Self:
        for key in ("above", "below"):
            if getattr(self, key) is not None:
                raise KeyProblem("a metric has no bound", "Make it one of the scenario's `requirements`.", [key])
        return self


class SweepKeys(Keys):
    format: int = FORMAT
    scenario: str
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None  # at each point of the grid
    seed: NonNegativeInt = 0
    set: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)] | RangeKeys] = Field(default_factory=dict)
    vary: dict[str, AnyDispersion] = Field(default_factory=dict)
    metrics: tuple[MetricKeys, ...] = ()
    envelopes: tuple[tuple[str, str], ...] = ()  # the axes of each chart of successes and failures
    files: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    timeout: Annotated[float, Field(ge=0.01, le=1e7)] | None = None  # s of wall time for each run

    @model_validator(mode="wrap")
    @classmethod
    def _check_kind(cls, given: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        """This comes before the refusal of unknown keys, which it may explain."""
        if given.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
            raise KeyProblem(f"this onorbit reads format {FORMAT}", "For a later format, upgrade onorbit.", ["format"])
        if "scenario" not in given and ("models" in given or "world" in given):
            raise KeyProblem("is a scenario, not a sweep", "Name it as `scenario` in a file with `grid` or `vary`.")
        return handler({key: one for key, one in given.items() if one is not None or key not in cls.model_fields})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.runs is None and (self.vary or not self.grid):
            raise KeyProblem("is missing", "Say how many runs to draw, here or with --runs.", ["runs"])
        if self.count > MAX_RUNS:
            cause = f"makes {self.count:,} runs, which is over the limit of {MAX_RUNS:,}"
            raise KeyProblem(cause, "Split the sweep.", ["grid"])
        names = [metric.name for metric in self.metrics]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise KeyProblem(f"'{name}' is used twice", "Give each its own name.", ["metrics", index, "name"])
        return self

    @property
    def count(self) -> int:
        sizes = (len(axis) if isinstance(axis, list) else axis.count for axis in self.grid.values())
        return math.prod(sizes) * (self.runs or 1)

    @property
    def plain_metrics(self) -> list[dict[str, Any]]:
        return [metric.model_dump(exclude_none=True) for metric in self.metrics]
