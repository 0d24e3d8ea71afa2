"""The keys of a marker tracker."""

import itertools
import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.control.controller import ControllerKeys
from onorbit.control.navigation.blobs import HUE_TOLERANCE, hue_of, saturation_of
from onorbit.control.navigation.pattern import MIN_MARKERS, is_spread
from onorbit.control.values import Amount, Positive, Triple

MAX_MARKERS = 12
LEAST_SATURATION = 0.5

Level = Annotated[float, Field(ge=0, le=1)]


class MarkerKeys(Keys):
    color: tuple[Level, Level, Level]
    """Red, green and blue, from 0 to 1."""
    position: Triple
    """Of its centre, in m, in the frame that is estimated."""


class TrackerKeys(ControllerKeys):
    camera: str
    """A camera whose format is rgb8 or bgr8."""
    markers: Annotated[tuple[MarkerKeys, ...], Field(min_length=MIN_MARKERS, max_length=MAX_MARKERS)]
    """The coloured discs to find, each of a hue of its own."""
    smoothing: Amount = 1.0
    """The time constant of its filter, in s."""
    tolerance: Positive = 1.0
    """The root-mean-square miss, in pixels, above which a fit is dropped."""
    timeout: Positive = 5.0
    """How long the estimate coasts without a fit, in s."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for index, marker in enumerate(self.markers):
            if saturation_of(marker.color) < LEAST_SATURATION:
                raise KeyProblem("is too near to grey", "Give a strong colour.", ["markers", index, "color"])
        for (_, first), (index, second) in itertools.combinations(enumerate(self.markers), 2):
            if hue_of(first.color) @ hue_of(second.color) > math.cos(HUE_TOLERANCE):
                mend = "Give each marker a hue of its own."
                raise KeyProblem("cannot be told from an earlier marker's", mend, ["markers", index, "color"])
        if not is_spread(np.array([marker.position for marker in self.markers])):
            raise KeyProblem("are all on one line", "Spread them out, and best not in one plane.", ["markers"])
        return self
