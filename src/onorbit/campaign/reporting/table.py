"""Turns the finished runs into one table, with a row for each."""

import base64
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from onorbit.campaign.jobs import CURVES, Row
from onorbit.campaign.planning.dispersions import is_number, is_vector
from onorbit.campaign.planning.plan import SweepPlan

_FIRST = {
    "run": pa.int64(),
    "status": pa.string(),
    "success": pa.bool_(),
    "reason": pa.string(),
    "seed": pa.int64(),
    "end_time": pa.float64(),
    "wall_time": pa.float64(),
    "warnings": pa.string(),
}
_GROUPS = ("requirement", "phase", "metric", "physical", "final")


def build_table(plan: SweepPlan, finished: Mapping[int, Row]) -> pa.Table:
    rows: list[Row] = [
        row if "seed" in row else row | {"seed": _seed(plan, run)} for run, row in sorted(finished.items())
    ]
    columns = {name: _array([row.get(name) for row in rows], kind) for name, kind in _FIRST.items()}
    inputs = [plan.inputs(row["run"]) for row in rows]
    for key in plan.inputs(0):
        columns |= dict(_input_columns(f"input.{key}", [one[key] for one in inputs], plan.options.get(key)))
    names = dict.fromkeys(name for row in rows for name in row)
    for name in (name for group in _GROUPS for name in names if name.startswith(f"{group}.")):
        cells = [row.get(name) for row in rows]
        columns[name] = pa.array(cells, pa.float64() if all(cell is None for cell in cells) else None)
    fields = [pa.field(name, column.type) for name, column in columns.items()]
    curves = [row.get(CURVES, {}) for row in rows]
    for name in dict.fromkeys(name for own in curves for name in own):
        labels = [own[name] for own in curves if name in own]
        is_steady = len({label.get("demand") for label in labels}) == 1  # the sweep may vary a bound
        known = labels[0] if is_steady else {}
        values = [
            np.frombuffer(base64.b64decode(own[name]["values"]), "<f4") if name in own else None for own in curves
        ]
        columns[f"history.{name}"] = pa.array(values, pa.list_(pa.float32()))
        metadata = {
            "unit": labels[0]["unit"],
            "bounds": json.dumps(known.get("bounds", [])),
            "demand": known.get("demand", ""),
        }
        fields.append(pa.field(f"history.{name}", pa.list_(pa.float32()), metadata=metadata))
    return pa.table(list(columns.values()), pa.schema(fields))


def _seed(plan: SweepPlan, run: int) -> int | None:
    """Return the seed of a run that ended before it could report one."""
    seed = {change.key: change.value for change in plan.job(run).changes}.get("seed", plan.scenario_seed)
    return seed if type(seed) is int else None


def _array(cells: list[Any], kind: pa.DataType | None = None) -> pa.Array:
    try:
        return pa.array(cells, kind)
    except (OverflowError, UnicodeError, pa.ArrowInvalid):  # a huge whole number, or a file name that is not Unicode
        return pa.array([None if cell is None else str(cell).encode(errors="replace").decode() for cell in cells])


def _input_columns(name: str, values: list[Any], options: list[Any] | None) -> Iterator[tuple[str, pa.Array]]:
    """A list of numbers has a column for each component. What is neither that nor a plain value becomes JSON."""
    kinds = options or values
    if kinds and all(map(is_vector, kinds)) and len({len(one) for one in kinds}) == 1:
        for index in range(len(kinds[0])):
            yield f"{name}.{index}", _array([one[index] for one in values])
    elif all(map(is_number, kinds)) or all(isinstance(one, bool) for one in kinds):
        yield name, _array(values)
    else:
        yield name, _array([as_text(one) for one in values], pa.string())


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
