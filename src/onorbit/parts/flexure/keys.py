"""The keys of a link's `modes`, `wing`, `points` and `beam`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, Positive

MAX_MODES = 200

Frequency = Annotated[float, Field(ge=1e-6, le=1e4)]
DampingRatio = Annotated[float, Field(ge=0, le=1)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Six = tuple[Number, Number, Number, Number, Number, Number]
_OneOrTwo = Positive | tuple[Positive, Positive]


class ModeKeys(Keys):
    frequency: Frequency
    """With the link's frame clamped, in Hz."""
    damping_ratio: DampingRatio = 0.0
    """As a share of critical damping: 0.005 is 0.5 %."""
    participation: Six
    """Mass-normalised: three translations in √kg, then three rotations in √kg·m about the link's origin."""
    shapes: dict[str, Six] = Field(default_factory=dict)
    """Mass-normalised, by point or child link: three translations, then three rotations, in the link's axes."""


class WingKeys(Keys):
    out_of_plane: Frequency
    """Its first frequency of bending out of its plane, in Hz."""
    in_plane: Frequency | None = None
    """Likewise, in its plane. By default it is rigid there."""
    torsion: Frequency | None = None
    """Likewise, of twisting. By default it does not."""
    damping_ratio: DampingRatio = 0.0
    """Of every mode."""
    count: Annotated[int, Field(ge=1, le=5)] = 2
    """How many modes each of those three gives."""


def _for_both(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given] * 2


class BeamKeys(Keys):
    length: Annotated[float, Field(ge=1e-3, le=1e5)]
    """Along the link's x axis, from its origin, in m."""
    bending_stiffness: Annotated[
        tuple[Positive, Positive], BeforeValidator(_for_both, json_schema_input_type=_OneOrTwo)
    ]
    """EI about y and then about z, or one for both, in N·m²."""
    torsional_stiffness: Positive
    """GJ, in N·m²."""
    damping_ratio: DampingRatio = 0.0
    """Of each of its modes up to `max_frequency`."""
    max_frequency: Frequency | None = None
    """Up to which it must be right, in Hz. By default, the bare beam's third frequency in its softer plane."""


class FlexureKeys(Keys):
    modes: Annotated[tuple[ModeKeys, ...], Field(min_length=1, max_length=MAX_MODES)] | str | None = None
    """Its cantilever modes, or the path of a CSV table of them."""
    wing: WingKeys | None = None
    """Modes made from its first frequencies, as those of a uniform plate."""
    points: dict[str, tuple[Number, Number, Number]] = Field(default_factory=dict)
    """New links that ride on its modes, each by its position in the link's frame."""
    beam: BeamKeys | None = None
    """It bends and twists as a uniform beam."""

    @model_validator(mode="after")
    def _check_flexure(self) -> Self:
        given = [key for key in ("modes", "wing", "beam") if getattr(self, key)]
        if len(given) > 1:
            raise KeyProblem(f"cannot go with `{given[0]}`", "Keep one of the two.", [given[1]])
        if self.points and not (self.modes or self.wing):
            raise KeyProblem(
                "needs `modes` or `wing`", "On a beam, whatever is mounted rides where it sits.", ["points"]
            )
        return self

    @property
    def gives_flexure(self) -> bool:
        return bool(self.modes or self.wing or self.beam)
