"""The keys of a model's `tanks`."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.pose import as_vector
from onorbit.model.actuators import PendulumSlosh, SpringSlosh
from onorbit.parts.actuator_group import ACTUATOR_LIST, Direction, Name, Triple
from onorbit.parts.flexure.keys import DampingRatio, Frequency

Size = Annotated[float, Field(ge=1e-3, le=100)]
_OF_SPRING = ("mass_fraction", "frequency")
_OF_PENDULUM = ("radius", "height", "axis", "density", "viscosity")
HYDRAZINE_DENSITY, HYDRAZINE_VISCOSITY = 1004.0, 0.9e-6  # kg/m³ and m²/s, at 25 °C


class SloshKeys(Keys):
    mass_fraction: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of the propellant that is a mass on a spring."""
    frequency: Frequency | None = None
    """Of that mass, in Hz."""
    shape: Literal["sphere", "cylinder"] | None = None
    """Of the tank. The slosh is then a pendulum, in place of the spring."""
    radius: Size | None = None
    """Of the tank's inside, in m."""
    height: Size | None = None
    """Of a cylinder's inside, in m."""
    axis: Direction | None = None
    """From the tank's bottom to its top, in the link's frame: the way that thrust accelerates it. By default z."""
    density: Annotated[float, Field(ge=1, le=3e4)] | None = None
    """Of the liquid, in kg/m³. By default hydrazine's, as is the next."""
    viscosity: Annotated[float, Field(ge=0, le=1e-2)] | None = None
    """Kinematic, in m²/s."""
    damping_ratio: DampingRatio | None = None
    """By default none for a spring, and for a pendulum that of a wall with no baffles."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = {None: _OF_SPRING, "sphere": ("radius",), "cylinder": ("radius", "height")}[self.shape]
        for key in {None: _OF_PENDULUM, "sphere": (*_OF_SPRING, "height"), "cylinder": _OF_SPRING}[self.shape]:
            if getattr(self, key) is not None:
                cause = f"means nothing to a {self.shape}" if self.shape else "needs a `shape`"
                raise KeyProblem(
                    cause, "Give `mass_fraction` and `frequency`, or else the tank's `shape` and size.", [key]
                )
        for key in needed:
            if getattr(self, key) is None:
                raise KeyProblem("is missing", f"Give {' and '.join(f'`{each}`' for each in needed)}.", [key])
        return self

    @property
    def described(self) -> SpringSlosh | PendulumSlosh:
        if self.mass_fraction and self.frequency:
            return SpringSlosh(self.mass_fraction, math.tau * self.frequency, self.damping_ratio or 0.0)
        axis, viscosity = self.axis or (0, 0, 1), HYDRAZINE_VISCOSITY if self.viscosity is None else self.viscosity
        unit = as_vector(np.divide(axis, math.hypot(*axis)))
        return PendulumSlosh(
            self.radius or 0, self.height, unit, self.density or HYDRAZINE_DENSITY, viscosity, self.damping_ratio
        )


class BlowDownKeys(Keys):
    ratio: Annotated[float, Field(ge=1, le=1000)]
    """The pressure at time 0 over that when the tank is empty. Thrust falls in proportion to it."""
    exponent: Annotated[float, Field(ge=1, le=1.7)] = 1.0
    """Of the gas's law p·Vⁿ: 1 for slow burns, and up to its ratio of specific heats for fast ones."""


class TankKeys(Keys):
    _with_synonyms = ("link",)

    name: Name
    """What rockets and samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    propellant: NonNegativeFloat
    """At time 0, in kg. It comes on top of the link's mass."""
    position: Triple | None = None
    """Of its centre, in m, in the link's frame. By default it is the link's centre of mass."""
    radius: NonNegativeFloat = 0.0
    """Of the uniform ball that the propellant is taken to be, in m."""
    slosh: SloshKeys | None = None
    """A mass on a spring, or a pendulum that follows from the tank's shape and fill."""
    blow_down: BlowDownKeys | None = None
    """Its pressure falls as it empties. By default it is regulated."""

    @model_validator(mode="after")
    def _check_fill(self) -> Self:
        if (
            self.slosh
            and isinstance(liquid := self.slosh.described, PendulumSlosh)
            and self.propellant > liquid.capacity
        ):
            mend = "Give a larger tank, or the liquid's `density`."
            raise KeyProblem(f"is more than the {liquid.capacity:.4g} kg that the tank holds", mend, ["propellant"])
        return self


class ModelTankKeys(Keys):
    tanks: Annotated[tuple[TankKeys, ...], *ACTUATOR_LIST] = ()
    """The propellant that rockets draw on."""
