"""A level grid beneath the subject, which shows size and drift where there is no Earth to go by."""

import math
from typing import Any

from onorbit.base.pose import Pose
from onorbit.viewer.page.sight import Sight, placed

GRID = "Grid"
_CELLS = 24  # along a side


class Grid:
    """`floor` is its pose in world, and `size` the subject's radius."""

    def __init__(self, canvas: Any, floor: Pose, size: float) -> None:
        self._cell = _round_length(size / 2)
        side, color = _CELLS * self._cell, (120, 130, 140)
        lines = {"cell_size": self._cell, "section_size": side, "cell_color": color, "section_color": color}
        fading = {"fade_from": "origin", "fade_distance": side / 2, "shadow_opacity": 0.0}
        self._node = canvas.add_grid("/world/grid", side, side, visible=False, **lines, **fading, **placed(floor))

    @property
    def legend(self) -> list[tuple[str, str]]:
        return [("#a6b0ba", f"▦ {GRID}: {self._cell:g} m")] if self._node.visible else []

    def draw(self, sight: Sight) -> None:
        self._node.visible = sight.shown.get(GRID, False)


def _round_length(most: float) -> float:
    power = 10.0 ** math.floor(math.log10(most))
    return next((digit * power for digit in (5, 2) if digit * power <= most), power)
