"""What can be plotted of a timeline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.description import SCOPE
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.geodetic import altitude
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.viewer.colors import PALETTE
from onorbit.viewer.page.marks import load_label
from onorbit.viewer.timeline import CONTACTS, JOINTS, LINKS, ORBIT, THRUST, Timeline, unrotated

MAX_MODELS = 32
_FIRST, _SECOND = slice(0, 3), slice(3, 6)  # a wrench's force and torque, or a contact's point and force


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    curves: list[str]
    key: str  # of the series that it is drawn from
    values: Callable[[Array, Array], Array]  # (n, curves), of n times and that series' rows at them


def charts(timeline: Timeline) -> Iterator[Chart]:
    facts, series = timeline.scene.facts, timeline.series
    if JOINTS in series:
        yield from _by_model("joints", JOINTS, [(joint.name, joint.unit) for joint in facts.joints])
    for model in [model for model in facts.models if not model.marks_lvlh][:MAX_MODELS]:
        yield Chart(f"{model.name}: position in LVLH", "m", [*"xyz"], LINKS, partial(_position, timeline, model.root))
        yield Chart(f"{model.name}: turn in LVLH", "degrees", [*"xyz"], LINKS, partial(_turn, timeline, model.root))
    if THRUST in series:
        yield from _by_model("thrust", THRUST, [(thruster.name, "N") for thruster in facts.thrusters])
    for source in timeline.sources:
        yield Chart(f"{load_label(source)}: force", "N", ["largest on a link"], source, partial(_largest, _FIRST))
        yield Chart(f"{load_label(source)}: torque", "N·m", ["largest on a link"], source, partial(_largest, _SECOND))
    if CONTACTS in series:
        yield Chart("Contact force", "N", ["hardest contact"], CONTACTS, partial(_largest, _SECOND))
    if facts.has_earth:
        yield Chart("Altitude", "km", ["reference"], ORBIT, _altitude)


def _by_model(subject: str, key: str, columns: list[tuple[str, str]]) -> Iterator[Chart]:
    """`columns` has each one's scoped name and unit. A chart holds as many as there are colours."""
    models: dict[str, list[tuple[int, str, str]]] = {}
    for column, (scoped, unit) in enumerate(columns):
        model, _, name = scoped.partition(SCOPE)
        models.setdefault(model, []).append((column, name or model, unit))
    for model, members in models.items():
        for first in range(0, len(members), len(PALETTE)):
            chosen, names, units = zip(*members[first : first + len(PALETTE)], strict=True)
            span = f" {first + 1} to {first + len(chosen)}" if len(members) > len(PALETTE) else ""
            unit = " or ".join(dict.fromkeys(units))
            yield Chart(f"{model}: {subject}{span}", unit, list(names), key, partial(_columns, list(chosen)))


def _columns(chosen: list[int], times: Array, rows: Array) -> Array:
    return rows[:, chosen]


def _largest(part: slice, times: Array, rows: Array) -> Array:
    return np.linalg.norm(rows[..., part], axis=-1).max(axis=1, initial=0.0, keepdims=True)


def _altitude(times: Array, rows: Array) -> Array:
    return altitude(rows[:, POSITION])[:, None] / KILOMETRE


def _lvlh(timeline: Timeline, times: Array) -> Array:
    if ORBIT not in timeline.series:
        return np.array([0.0, 0.0, 0.0, 1.0])
    return timeline.series[ORBIT].blended(times)[:, ORIENTATION]


def _position(timeline: Timeline, link: int, times: Array, rows: Array) -> Array:
    return unrotated(_lvlh(timeline, times), rows[:, link, POSITION])


def _turn(timeline: Timeline, link: int, times: Array, rows: Array) -> Array:
    """The rotation vector from the first attitude, in lvlh's axes."""
    from scipy.spatial.transform import Rotation

    attitudes = Rotation.from_quat(_lvlh(timeline, times)).inv() * Rotation.from_quat(rows[:, link, ORIENTATION])
    return (attitudes * attitudes[0].inv()).as_rotvec(degrees=True)
