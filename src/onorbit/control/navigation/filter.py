"""The base of the built-in filters. They take their sensors' own samples in batches, to compiled code."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from onorbit.base.stateful import Saved, saved
from onorbit.control.context import ControlContext
from onorbit.control.navigation.estimator import Estimator
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.sensors.sensor import SensorDevice
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.physics.clock import Timer
from onorbit.physics.tap import Tap

USUAL_RATE = 10.0  # Hz, for a sensor that has none


class Filter(Estimator):
    """A subclass sets `_law`, calls `_listen_to`, and gives `_take`."""

    _saved = saved(law="_law", taps="_taps", timer="_timer", last_tick="_last_tick")

    def __init__(self, name: str, keys: Any, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        self._keys, self._clock = keys, context.parts.clock
        self._sensors: Sequence[SensorDevice] = ()
        self._taps: list[Tap[Any]] = []
        self._last_tick = -1
        self._timer = self._clock.add_timer(Timer(self._run, 0))

    @property
    def reads_true(self) -> frozenset[str]:
        return frozenset()

    def _listen_to(self, *sensors: SensorDevice, usual_rate: float | None) -> None:
        if self._keys.rate is None:
            self._period = self._clock.period(usual_rate or USUAL_RATE)
        self._sensors, self._timer.period = sensors, self._period

    def _make_room(self, state: Saved) -> None:
        if state["taps"] and not self._taps:
            self._open_taps()

    def _open_taps(self) -> None:
        outputs = (next(iter(sensor.outputs.values())) for sensor in self._sensors)
        self._taps[:] = (output.tap(output.rate or self.rate) for output in outputs)

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        for tap in self._taps:
            tap.close(sample_now=False)
        self._taps.clear()

    def _run(self) -> None:
        tick, last = self._clock.tick, self._last_tick
        if not self.active or tick == last:
            return
        if is_new := not self._taps:
            self._open_taps()
        self._last_tick = tick
        # Most of the time goes on making samples, so a tap that can have none is left alone.
        self._take(*(tap.drain() if is_new or _is_due(tap, last, tick) else None for tap in self._taps))
        self._written()

    def _take(self, *batches: Any) -> None:
        """Take each sensor's new samples, or None, and bring the estimate up to now."""
        raise NotImplementedError

    def _warn_of_biases(self, key: str, noises: Iterable[NoiseKeys], *sensors: SensorDevice) -> None:
        is_biased = any(bias_variance(noise) or noise.dynamic_bias_stddev for noise in noises)
        if is_biased or any(sensor._spec.misalignment for sensor in sensors):
            self._warn("it does not estimate this sensor's bias or tilt, so its errors may exceed its sigmas", key)


def _is_due(tap: Any, last: int, tick: int) -> bool:
    latency = tap._output._latency
    return bool(latency or (tick // tap._period > last // tap._period))


def bias_variance(noise: NoiseKeys) -> float:
    return math.hypot(noise.mean, noise.bias_mean, noise.bias_stddev) ** 2


def mount_of(sensor: SensorDevice) -> Anchor:
    return Anchor(sensor._scoped_name, sensor._spec.body, sensor._spec.pose)
