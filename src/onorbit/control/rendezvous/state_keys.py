"""The keys that say where a craft is against a client: at its start, or at the end of a transfer."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem, Keys
from onorbit.orbit.relative import ClientOrbit

HORIZON = 2.0  # orbits, for which passive safety looks ahead by default

Length = Annotated[float, Field(ge=-1e7, le=1e7)]
Speed = Annotated[float, Field(ge=-1e4, le=1e4)]
Orbits = Annotated[float, Field(ge=1e-4, le=100)]


class SafetyEllipseKeys(Keys):
    radial: Annotated[float, Field(gt=0, le=1e7)]
    """Its radial half-axis, in m. That along the track is twice as long."""
    cross_track: Length
    """Its half-axis across the orbit's plane, in m. A negative one tilts it the other way."""
    center: Length = 0.0
    """How far ahead of the client its centre is, in m."""
    phase: Annotated[float, Field(ge=-100, le=100)] = 0.0
    """Where the craft is on it, in rad: above the centre at 0, and behind it at π/2."""
    drift: Length = 0.0
    """How far its centre moves ahead in each orbit, in m."""


class RelativeElementKeys(Keys):
    """The quasi-nonsingular ones, osculating, and each times the client's semi-major axis."""

    semi_major_axis: Length = 0.0
    """a·δa, in m."""
    mean_longitude: Length = 0.0
    """a·δλ, in m."""
    eccentricity: tuple[Length, Length] = (0.0, 0.0)
    """a·δe, in m, with x towards the ascending node."""
    inclination: tuple[Length, Length] = (0.0, 0.0)
    """a·δi, in m: from the difference in inclination, and from that in the node."""


class RelativeStateKeys(Keys):
    position: tuple[Length, Length, Length] | None = None
    """Of its centre of mass, in m, in the client's lvlh."""
    velocity: tuple[Speed, Speed, Speed] | None = None
    """The rate of `position`, in m/s. By default none."""
    curvilinear: bool = False
    """Whether `position` is a difference in radius, and arcs along the client's orbit and out of its plane."""
    safety_ellipse: SafetyEllipseKeys | None = None
    """A relative orbit that never crosses the client's line of flight."""
    relative_elements: RelativeElementKeys | None = None
    """The differences from the client's orbital elements."""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        forms = [key for key in ("position", "safety_ellipse", "relative_elements") if getattr(self, key) is not None]
        if not forms:
            raise KeyProblem("names no place", "Give `position`, `safety_ellipse` or `relative_elements`.")
        if len(forms) > 1:
            raise KeyProblem(f"cannot go with `{forms[0]}`", "Keep one of them.", [forms[1]])
        for key in ("velocity", "curvilinear"):
            if getattr(self, key) and self.position is None:
                raise KeyProblem("goes only with `position`", "Remove it.", [key])
        return self

    def state_about(self, client: ClientOrbit) -> Array:
        """Return the position and velocity in eci."""
        if self.safety_ellipse:
            return client.safety_ellipse(**dict(self.safety_ellipse))
        if given := self.relative_elements:
            lengths = [given.semi_major_axis, given.mean_longitude, *given.eccentricity, *given.inclination]
            return client.relative_elements(lengths)
        assert self.position is not None
        place = client.curvilinear if self.curvilinear else client.rectilinear
        return place(self.position, self.velocity or (0.0, 0.0, 0.0))


class StartKeys(RelativeStateKeys):
    client: str | None = None
    """A model that comes before this one. By default it is the reference orbit."""
