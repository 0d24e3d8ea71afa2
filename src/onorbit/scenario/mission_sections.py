"""The keys of a scenario's `phases` and `requirements`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from onorbit.base.errors import list_choices
from onorbit.base.pose import Vector
from onorbit.base.section import KeyProblem, Section, as_list, for_each_axis
from onorbit.scenario.gripper_sections import Rotation

Seconds = Annotated[float, Field(ge=0, le=1e12)]
Radii = Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], BeforeValidator(for_each_axis)]


class CorridorSection(Section):
    axis: Vector
    half_angle: Annotated[float, Field(gt=0, lt=math.pi / 2)]

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if not any(self.axis):
            raise KeyProblem("has no direction", "Give a vector that is not zero.", ["axis"])
        return self


class ConditionSection(Section):
    measure: str
    of: str
    to: str | None = None
    above: float | None = None
    below: float | None = None
    orientation: Rotation | None = None  # of `angle`
    radii: Radii | None = None  # of `keep_out`
    corridor: CorridorSection | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for key, measure in (("orientation", "angle"), ("radii", "keep_out"), ("corridor", "keep_out")):
            if getattr(self, key) is not None and self.measure != measure:
                raise KeyProblem(f"belongs to `measure: {measure}`", "Remove it.", [key])
        if self.measure == "keep_out" and self.radii is None:
            raise KeyProblem("is missing", "Give the zone's radius, or its three radii.", ["radii"])
        if self.above is not None and self.below is not None and self.above > self.below:
            raise KeyProblem("is greater than `below`, so nothing can meet both", "Swap them.", ["above"])
        return self


class RequirementSection(ConditionSection):
    name: str
    during: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    when: Literal["always", "end"] = "always"


class JointCommandSection(Section):
    position: float | None = None
    velocity: float | None = None
    effort: float | None = None
    brake: Literal[True] | None = None


class PhaseSection(Section):
    name: str
    set: dict[str, dict[str, Any]] = Field(default_factory=dict)
    until: Annotated[tuple[ConditionSection, ...], BeforeValidator(as_list)] = ()
    settle: Seconds = 0.0
    duration: Seconds | None = None
    timeout: Annotated[Seconds, Field(gt=0)] | None = None
    on_timeout: str | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for key, needed in (("settle", "until"), ("timeout", "until"), ("on_timeout", "timeout")):
            if getattr(self, key) and not getattr(self, needed):
                raise KeyProblem(f"needs `{needed}`", f"Add `{needed}`, or remove it.", [key])
        return self


class MissionKeys(Section):
    phases: tuple[PhaseSection, ...] = ()
    requirements: tuple[RequirementSection, ...] = ()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for key, entries in (("phases", self.phases), ("requirements", self.requirements)):
            names = [entry.name for entry in entries]
            for index, name in enumerate(names):
                if name in names[:index]:
                    raise KeyProblem(f"'{name}' is used twice", "Give each its own name.", [key, index, "name"])
        known = [phase.name for phase in self.phases]
        uses = [(phase.on_timeout, ("phases", index, "on_timeout")) for index, phase in enumerate(self.phases)]
        for index, requirement in enumerate(self.requirements):
            uses += [(name, ("requirements", index, "during")) for name in requirement.during]
        for used, at in uses:
            if used is not None and used not in known:
                raise KeyProblem(f"there is no phase '{used}'", list_choices(used, known), at)
        for index, (phase, after) in enumerate(zip(self.phases, self.phases[1:], strict=False)):
            if not phase.until and phase.duration is None and all(used != after.name for used, _ in uses[: len(known)]):
                raise KeyProblem(
                    f"never ends, so '{after.name}' cannot begin", "Add `duration` or `until`.", ["phases", index]
                )
        return self
