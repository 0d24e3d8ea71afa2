"""Reads a sweep's table back, by the names of its columns."""

import json

import numpy as np
import pyarrow as pa

from onorbit.base.arrays import Array


def numbers(table: pa.Table, name: str) -> Array:
    return np.array(table[name].to_pylist(), float)


def judged_runs(table: pa.Table) -> pa.Table:
    """Leave out the runs that could not be run to their end, which say nothing of the mission."""
    return table.filter(pa.array([status != "failed" for status in table["status"].to_pylist()], pa.bool_()))


def names_in(table: pa.Table, prefix: str, suffix: str = "") -> list[str]:
    fitting = (name for name in table.column_names if name.startswith(prefix) and name.endswith(suffix))
    return [name.removeprefix(prefix).removesuffix(suffix) for name in fitting]


def history(table: pa.Table, curve: str) -> tuple[list[Array], list[Array]]:
    """Return the times and the values of each run that has this curve."""
    runs = zip(table["history.time"].to_numpy(), table[f"history.{curve}"].to_numpy(), strict=True)
    found = [(times.astype(float), values.astype(float)) for times, values in runs if values is not None]
    return [times for times, _ in found], [values for _, values in found]


def unit_and_bounds(table: pa.Table, curve: str) -> tuple[str, tuple[float, ...]]:
    if f"history.{curve}" not in table.column_names:
        return "", ()
    metadata = table.schema.field(f"history.{curve}").metadata
    return metadata[b"unit"].decode(), tuple(json.loads(metadata[b"bounds"]))


def not_physical(table: pa.Table, output: str) -> Array:
    """Return 1 for each run in which this `metric.NAME` or `requirement.NAME` is a load that is not physical."""
    name = f"physical.{output}"
    return 1.0 * (numbers(table, name) == 0) if name in table.column_names else np.zeros(len(table))


def demand_of(table: pa.Table, requirement: str) -> str:
    name = f"history.requirement.{requirement}"
    return table.schema.field(name).metadata[b"demand"].decode() if name in table.column_names else ""
