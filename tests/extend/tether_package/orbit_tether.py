"""A massless, elastic tether on a motorised reel, and a controller that holds its tension."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit import extend

Triple = tuple[float, float, float]


def tension_of(strain: float, strain_rate: float, stiffness: float, damping: float) -> float:
    """A Kelvin-Voigt line, which cannot push."""
    return max(0.0, stiffness * strain + damping * strain_rate) if strain > 0.0 else 0.0


class Reel(extend.Actuator):
    """Pays a tether out or winds it in, with a first-order lag, between a frame of its model and any other."""

    class Keys(extend.Keys):
        frame: str | None = None
        """Where the tether leaves the reel. By default it is the root link."""
        position: Triple = (0.0, 0.0, 0.0)
        """An offset from that frame, in m."""
        end: str
        """The frame that the far end is tied to."""
        stiffness: PositiveFloat
        """EA, in N."""
        damping: NonNegativeFloat = 0.0
        """In N·s."""
        length: PositiveFloat | None = None
        """What is paid out at the start, in m. By default the tether is just taut."""
        min_length: PositiveFloat = 0.1
        max_length: PositiveFloat = 1000.0
        max_speed: PositiveFloat = 1.0
        """Of the line, in m/s."""
        lag: Annotated[float, Field(ge=0.05)] = 0.2
        """The motor's time constant, in s."""
        breaking_load: PositiveFloat | None = None
        """In N."""

        @model_validator(mode="after")
        def _check_lengths(self):
            if self.min_length >= self.max_length:
                raise extend.KeyProblem("is not above `min_length`", "Give a longer tether.", ["max_length"])
            return self

    def __init__(self, keys: Keys, setup: extend.Setup) -> None:
        self.near, self.far = setup.frame(keys.frame, keys.position), setup.frame(keys.end)
        length = keys.length or float(np.linalg.norm(self.far.position - self.near.position))
        if not keys.min_length <= length <= keys.max_length:
            raise extend.KeyProblem(f"the tether cannot be {length:g} m long", "Move its ends.", ["length"])
        self.length = setup.state("length", length, unit="m")
        self.line_speed = setup.state("line_speed", unit="m/s")
        self.is_broken = setup.discrete_state("is_broken")
        self.speed = setup.command("speed", unit="m/s", limits=(-keys.max_speed, keys.max_speed))
        self.tension = setup.output("tension", unit="N")
        self.breaking_load = keys.breaking_load or math.inf

    def evaluate(self, time: float) -> None:
        keys, length, line_speed = self.keys, self.length.value, self.line_speed.value
        self.length.derivative = line_speed
        self.line_speed.derivative = (self.allowed_speed(length) - line_speed) / keys.lag
        if self.is_broken.value:
            return
        line = self.far.position - self.near.position
        distance = np.linalg.norm(line)
        if distance <= length:
            return
        direction = line / distance
        parting = np.sum(direction * (self.far.velocity - self.near.velocity))
        strain_rate = (parting - distance * line_speed / length) / length
        self.tension.value = tension_of(distance / length - 1.0, strain_rate, keys.stiffness, keys.damping)
        self.near.force = self.tension.value * direction
        self.far.force = -self.tension.value * direction

    def update(self, time: float, period: float) -> None:
        if self.tension.value > self.breaking_load:
            self.is_broken.value = 1.0

    def allowed_speed(self, length: float) -> float:
        """The motor slows so that the line comes to rest at its ends."""
        reach = 4 * self.keys.lag
        return min(
            max(self.speed.value, (self.keys.min_length - length) / reach), (self.keys.max_length - length) / reach
        )


class TensionHold(extend.Controller):
    """Winds a reel in while its tension is below the one that is wanted, and pays it out while it is above."""

    class Keys(extend.Keys):
        reel: str
        tension: PositiveFloat
        """In N."""
        gain: PositiveFloat
        """In m/s for each N."""
        integral_gain: NonNegativeFloat = 0.0
        """In m/s² for each N."""

    def __init__(self, keys: Keys, setup: extend.Setup) -> None:
        self.measured = setup.reading(keys.reel, "tension")
        self.wanted = setup.command("tension", keys.tension, unit="N", limits=(0, 10 * keys.tension))
        self.integral = setup.state("integral", unit="m/s")
        self.speed = setup.drive(keys.reel, "speed")

    def evaluate(self, time: float) -> None:
        error = self.measured.value - self.wanted.value
        self.integral.derivative = self.keys.integral_gain * error
        self.speed.value = self.keys.gain * error + self.integral.value
