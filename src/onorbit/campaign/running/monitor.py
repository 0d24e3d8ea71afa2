"""Follows one run: its metrics at every substep, and a few curves over time for the report's envelopes."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.notes import Notes
from onorbit.campaign.jobs import CURVES, Row
from onorbit.campaign.planning.keys import MetricKeys
from onorbit.control.mission.conditions import ConditionReader
from onorbit.control.mission.measure import Measure
from onorbit.parts.outputs import LoopOutput
from onorbit.simulation import Simulation

MAX_MODELS_FOLLOWED = 4


class _Metric:
    def __init__(self, keys: MetricKeys, measure: Measure, notes: Notes) -> None:
        self.name, self.measure, self._take = keys.name, measure, keys.take
        self._tap = None if keys.take in ("start", "end") else measure.output._finest_tap()
        self._parts: list[float] = []  # of each stretch between looks: its extreme, or its weighted sum
        self._weight = 0.0
        self._last: tuple[Array, Array] = np.empty(0), np.empty(0)  # the time and value of the last sample
        self._notes = notes
        self._are_physical: list[bool] = []  # of each part
        self._start = self._read() if keys.take == "start" else None

    def look(self) -> float:
        """Return the present value, or for `max` and `min` the extreme since the last look."""
        if self._tap is not None and len((batch := self._tap.drain()).time):
            values = np.broadcast_to(self.measure.value(batch), batch.time.shape)
            is_physical = self._check_physical(batch)
            if self._take in ("max", "min"):
                at = getattr(np, f"arg{self._take}")(values)
                self._parts.append(float(values[at]))
                self._are_physical.append(bool(is_physical[at]))
                return self._parts[-1]
            self._are_physical.append(bool(is_physical.all()))
            self._add(batch.time, values**2 if self._take == "rms" else values)
        return _now(self.measure)

    def _add(self, times: Array, values: Array) -> None:
        """Substeps are uneven, so their samples are joined by straight lines."""
        weights = np.ones_like(times)
        if isinstance(self.measure.output, LoopOutput):
            times, values = np.append(self._last[0], times), np.append(self._last[1], values)
            self._last, weights, values = (times[-1:], values[-1:]), np.diff(times), (values[:-1] + values[1:]) / 2
        self._parts.append(math.fsum(weights * values))
        self._weight += math.fsum(weights)

    def result(self) -> tuple[float, bool]:
        """Return it, and whether it is physical."""
        if self._parts and self._take in ("max", "min"):
            at = getattr(np, f"arg{self._take}")(self._parts)
            return self._parts[at], self._are_physical[at]
        if not self._weight:
            return self._start or self._read()
        mean = math.fsum(self._parts) / self._weight
        return math.sqrt(mean) if self._take == "rms" else mean, all(self._are_physical)

    def _read(self) -> tuple[float, bool]:
        sample = self.measure.output.read()
        return float(self.measure.value(sample)), bool(self._check_physical(sample))

    def _check_physical(self, sample: Any) -> Any:
        return self.measure.check_physical(sample, f"the metric '{self.name}'", self._notes)


def _now(measure: Measure) -> float:
    return float(measure.value(measure.output.read()))


class Monitor:
    def __init__(self, sim: Simulation, metrics: Sequence[dict[str, Any]]) -> None:
        self._sim, reader = sim, ConditionReader(context := sim._parts)
        self._requirements = [
            (keys, reader.read(keys, ("requirements", index))) for index, keys in enumerate(context.keys.requirements)
        ]
        self._metrics = [
            _Metric(keys, reader.read(keys.model_copy(update={"below": 0}), ("metrics", index)).measure, context.notes)
            for index, keys in enumerate(map(MetricKeys.model_validate, metrics))
        ]
        self._models = list(sim.models.values())[:MAX_MODELS_FOLLOWED]
        self._labels: dict[str, dict[str, Any]] = {"time": {"unit": "s"}}
        for keys, condition in self._requirements:
            bounds = [bound for bound in (condition.above, condition.below) if math.isfinite(bound)]
            self._labels[f"requirement.{keys.name}"] = {
                "unit": condition.measure.unit,
                "bounds": bounds,
                "demand": str(condition),
            }
        self._labels |= {f"metric.{metric.name}": {"unit": metric.measure.unit} for metric in self._metrics}
        for model in self._models:
            self._labels |= {f"{model.name}.position.{axis}": {"unit": "m"} for axis in "xyz"}
            self._labels[f"{model.name}.angular_speed"] = {"unit": "rad/s"}
        self._points: list[list[float]] = []  # each in the order of the labels

    def look(self) -> None:
        phase = self._sim.mission.phase
        point = [self._sim.time]
        for keys, condition in self._requirements:
            point.append(_now(condition.measure) if not keys.during or phase in keys.during else math.nan)
        point += [metric.look() for metric in self._metrics]
        for state in (model.state("lvlh") for model in self._models):
            point += [*state.position, math.hypot(*state.angular_velocity)]
        self._points.append(point)

    def metrics(self) -> Row:
        cells: Row = {}
        for metric in self._metrics:
            cells[f"metric.{metric.name}"], is_physical = metric.result()
            cells |= {f"physical.metric.{metric.name}": is_physical} if metric.measure.is_load else {}
        return cells

    def curves(self, judged: Row) -> Row:
        """Each requirement's curve is made to pass through its worst value, which may lie between two looks."""
        if not self._points:
            return {}
        columns = dict(zip(self._labels, np.array(self._points).T, strict=True))
        for keys, _ in self._requirements:
            name = f"requirement.{keys.name}"
            if (worst := judged.get(f"{name}.worst")) is not None:
                columns[name][np.argmin(np.abs(columns["time"] - judged[f"{name}.time"]))] = worst
        with np.errstate(over="ignore"):
            packed = {name: base64.b64encode(values.astype("<f4").tobytes()) for name, values in columns.items()}
        return {CURVES: {name: label | {"values": packed[name].decode()} for name, label in self._labels.items()}}
