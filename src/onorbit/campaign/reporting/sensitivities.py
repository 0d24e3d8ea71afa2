"""Which of a sweep's inputs each of its outputs depends on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from onorbit.base.arrays import Array
from onorbit.base.verdicts import NOT_PHYSICAL
from onorbit.campaign.planning.dispersions import is_vector
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.planning.spatial_dispersions import Disc
from onorbit.campaign.reporting.columns import names_in, not_physical, numbers, unit_and_bounds
from onorbit.campaign.reporting.outcomes import MAX_ROWS
from onorbit.campaign.reporting.statistics import Sensitivity, sensitivity
from onorbit.campaign.reporting.table import as_text
from onorbit.results.report.plots import SHORT_LEVEL

FALSE_ALARMS = 0.05  # the chance that an output which depends on nothing is shown with some input
LEAST_SHARE = 0.005  # of the variance: less would be shown as 0 %


@dataclass(frozen=True, eq=False)
class Factor:
    """An input of the sweep, or a size that follows from one, with its value in each run."""

    name: str
    values: Array
    levels: list[str] | None = None  # what 0, 1, ... stand for, where the input is not a number
    unit: str = ""

    @property
    def label(self) -> str:
        """It spells out levels that are too long to stand on an axis."""
        levels = self.levels if self.levels and max(map(len, self.levels)) > SHORT_LEVEL else []
        meanings = "".join(f", {index} is {text}" for index, text in enumerate(levels[:MAX_ROWS]))
        return self.quantity + meanings

    @property
    def quantity(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def varies(self) -> bool:
        """By more than rounding."""
        known = self.values[np.isfinite(self.values)]
        return bool(known.size and np.ptp(known) > 1e-12 * np.abs(known).max())


@dataclass(frozen=True, eq=False)
class Response:
    """An outcome of the runs, with its value in each."""

    title: str
    values: Array
    unit: str = ""
    bounds: tuple[float, ...] = ()
    is_yes_or_no: bool = False
    output: str = ""  # as `metric.NAME` or `requirement.NAME`, if it is one


def factors(plan: SweepPlan, table: pa.Table, units: Mapping[str, str]) -> Iterator[Factor]:
    """Each input's columns, and for a list also how far it is from nominal, which often matters more than which way."""
    for key, nominal in plan.nominals.items():
        if (name := f"input.{key}") not in table.column_names:
            parts = [numbers(table, f"{name}.{at}") for at in names_in(table, f"{name}.") if at.isdecimal()]
            if isinstance(disc := plan.dispersions.get(key), Disc):
                yield from _of_disc(key, parts, nominal, disc, units[key])
            yield from (Factor(f"{key}.{index}", values, unit=units[key]) for index, values in enumerate(parts))
            yield from () if isinstance(disc, Disc) else _sizes(key, parts, nominal, units[key])
        elif pa.types.is_string(table[name].type) or pa.types.is_boolean(table[name].type):
            levels, codes = np.unique(list(map(as_text, table[name].to_pylist())), return_inverse=True)
            yield Factor(key, codes.astype(float), levels.tolist())
        else:
            yield Factor(key, numbers(table, name), unit=units[key])


def _of_disc(key: str, parts: list[Array], center: Any, disc: Disc, unit: str) -> Iterator[Factor]:
    axis, points = np.divide(disc.axis, np.linalg.norm(disc.axis)), np.reshape(np.transpose(parts), (-1, 3))
    yield Factor(f"{key}, across", np.linalg.norm(np.cross(points - center, axis), axis=1), unit=unit)
    if disc.along:
        yield Factor(f"{key}, along", points @ axis, unit=unit)


def _sizes(key: str, parts: list[Array], nominal: Any, unit: str) -> Iterator[Factor]:
    if len(parts) == 4 and key.endswith("orientation") and nominal:
        cosine = np.abs(np.dot(nominal, parts)) / np.linalg.norm(parts, axis=0) / np.linalg.norm(nominal)
        yield Factor(f"{key}, angle from nominal", 2 * np.arccos(np.minimum(cosine, 1)), unit="rad")
    elif len(parts) > 1:
        yield Factor(f"{key}, length", np.linalg.norm(parts, axis=0), unit=unit)
        if is_vector(nominal) and len(nominal) == len(parts) and any(nominal) and not key.endswith("velocity"):
            yield Factor(
                f"{key}, distance from nominal", np.linalg.norm(np.transpose(parts) - nominal, axis=1), unit=unit
            )


def responses(table: pa.Table) -> Iterator[Response]:
    yield Response("Success", numbers(table, "success"), is_yes_or_no=True)
    for name in names_in(table, "requirement.", ".worst"):
        yield _response(table, f"Requirement: {name}, worst value", f"requirement.{name}", ".worst")
    for name in names_in(table, "metric."):
        yield _response(table, f"Metric: {name}", f"metric.{name}")
    if phases := names_in(table, "phase.", ".duration"):
        yield Response("Length of the run", numbers(table, "end_time"), "s")
    if not (phases or names_in(table, "requirement.") or names_in(table, "metric.")):
        for model in names_in(table, "final.", ".mass"):
            for field, unit in (("position", "m"), ("angular_velocity", "rad/s")):
                length = np.linalg.norm([numbers(table, f"final.{model}.{field}.{axis}") for axis in "xyz"], axis=0)
                yield Response(f"{model}: size of the final {field.replace('_', ' ')}", length, unit)


def _response(table: pa.Table, title: str, output: str, suffix: str = "") -> Response:
    title += f" ({NOT_PHYSICAL})" * bool(not_physical(table, output).any())
    return Response(title, numbers(table, output + suffix), *unit_and_bounds(table, output), output=output)


def ranked(response: Response, candidates: list[Factor], is_drawn: bool) -> list[tuple[Factor, Sensitivity]]:
    """Return the inputs that stand out from chance, the strongest first. A bare grid has no chance in it."""
    tried = ((factor, sensitivity(factor.values, response.values, factor.levels is None)) for factor in candidates)
    limit = FALSE_ALARMS / max(len(candidates), 1) if is_drawn else 1.0
    kept = [
        (factor, found) for factor, found in tried if found and found.chance <= limit and found.share >= LEAST_SHARE
    ]
    return sorted(kept, key=lambda pair: -pair[1].share)
