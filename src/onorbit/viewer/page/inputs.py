"""Controls that both a user and the server set."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

_QUIET_SECONDS = 0.5  # after which a user is taken to have let go


def on_input(control: Any, action: Callable[[Any], object]) -> None:
    """Call `action` with each value that a user gives, in their order. Values that the server sets do not count."""

    async def handle(event: Any) -> None:
        value = event.target.value
        if event.client_id is not None and (isinstance(value, str) or math.isfinite(value)):
            action(value)

    control.on_update(handle)


class Dial:
    """A slider that shows a changing value, except while a user moves it."""

    def __init__(self, slider: Any, action: Callable[[float], object]) -> None:
        self.slider, self._action = slider, action
        self._moved_at: float | None = None
        on_input(slider, self._take)

    def show(self, value: float) -> None:
        if (moved_at := self._moved_at) is not None:
            if perf_counter() < moved_at + _QUIET_SECONDS:
                return
            # A value that was on its way may have overwritten the user's in their tab, and viser sends only changes.
            self._moved_at, self.slider.value = None, math.nextafter(value, math.inf)
        # A number box sends its nearest limit when it is left with a value beyond that.
        self.slider.min, self.slider.max = min(self.slider.min, value), max(self.slider.max, value)
        self.slider.value = value

    def _take(self, value: float) -> None:
        self._moved_at = perf_counter()
        self._action(float(value))
