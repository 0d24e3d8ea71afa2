"""What surrounds the models in a test tank or a cabin."""

import math
from dataclasses import dataclass
from typing import Literal

from onorbit.base.pose import Vector

DENSITIES = {"vacuum": 0.0, "air": 1.204, "water": 1000.0}  # kg/m³: dry air at 20 °C and 101.3 kPa, and fresh water
STONEFISH_AIR_DENSITY = 1.0  # kg/m³, whatever its <conditions> say


@dataclass(frozen=True)
class Medium:
    name: Literal["vacuum", "air", "water"] = "vacuum"
    density: float = 0.0  # kg/m³
    gravity: Vector = (0.0, 0.0, 0.0)  # uniform, in world axes
    up: Vector = (0.0, 0.0, 1.0)  # unit, in world axes
    surface: float = math.inf  # m: the fluid fills all places where position · up is less
    current: Vector = (0.0, 0.0, 0.0)  # m/s, in world axes
