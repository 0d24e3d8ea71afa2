"""<population>: copies of one model, laid out and named as Gazebo Classic does it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import as_vector
from onorbit.model.context import Reading
from onorbit.model.description import Settings
from onorbit.model.sdf import elements as xml

MAX_POPULATION = 10_000

_DISTRIBUTIONS = ("random", "uniform", "grid", "linear-x", "linear-y", "linear-z")


def clones(population: Settings, reading: Reading) -> Iterator[Settings]:
    model = xml.find(population, "model")
    if model is None:
        raise InputError("<population> has no <model>", population.where, "Add the model to copy.")
    pose = xml.read_pose(population)
    offsets, corner = _layout(population, reading)
    for index, offset in enumerate(offsets):
        # Gazebo turns the region about its corner, and does not turn the models.
        position = np.add(pose.transform(as_vector(offset)), corner)
        placed = replace(xml.find_or_empty(population, "pose"), text="{} {} {} 0 0 0".format(*position))
        frame = {key: value for key, value in placed.attributes.items() if key == "relative_to"}
        clone = xml.overridden(model, [replace(placed, attributes=frame)])
        yield xml.renamed(clone, f"{xml.name_of(model)}_clone_{index}")


def _layout(population: Settings, reading: Reading) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the copies' offsets from the region's corner, and that corner's offset from the population's pose."""
    distribution = xml.find_or_empty(population, "distribution")
    kind = xml.text(distribution, "type") or "random"
    if kind not in _DISTRIBUTIONS:
        raise InputError(f"unknown distribution '{kind}'", distribution.where, list_choices(kind, _DISTRIBUTIONS))
    if kind == "grid":
        rows, columns = _count(distribution, "rows"), _count(distribution, "cols")
        _check_size(rows * columns, population)
        step = np.array(xml.vector(distribution, "step", (0.5, 0.5, 0.0)))
        cells = np.array([(column, row, 0) for row in range(rows) for column in range(columns)]).reshape(-1, 3)
        return cells * step, -step * (columns - 1, rows - 1, 0) / 2
    count = _count(population, "model_count")
    if kind in ("random", "uniform"):
        reading.remark("info", "a population's places are the same at every load, but not Gazebo's", population.where)
    shares = _shares(kind, count, population.attributes.get("name", ""))
    if box := xml.find(population, "box"):
        size = np.array(xml.sizes(box, "size", (1.0, 1.0, 1.0)))
        return shares * size, -size / 2
    cylinder = xml.find(population, "cylinder")
    if cylinder is None or kind.startswith("linear"):
        regions = "<box>" if kind.startswith("linear") else "<box> or <cylinder>"
        raise InputError(f"a {kind} population needs a {regions}", population.where, "Add the region to fill.")
    radii, angles = xml.size(cylinder, "radius", 1.0) * np.sqrt(shares[:, 0]), 2 * np.pi * shares[:, 1]
    heights = xml.size(cylinder, "length", 1.0) * shares[:, 2]
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]), np.zeros(3)


def _shares(kind: str, count: int, name: str) -> NDArray[np.float64]:
    """Points in the unit cube."""
    if kind == "random":
        return np.random.default_rng(list(name.encode())).random((count, 3))
    shares, indices = np.full((count, 3), 0.5), np.arange(count)
    if kind == "uniform":  # a golden-ratio lattice covers the plane evenly for any count
        shares[:, 0], shares[:, 1] = (indices + 0.5) / count, (0.5 + indices * (5**0.5 - 1) / 2) % 1
    else:
        shares[:, "xyz".index(kind[-1])] = indices / count
    return shares


def _count(element: Settings, tag: str) -> int:
    count = xml.size(element, tag, 1.0)
    if not count.is_integer():
        raise InputError(f"<{tag}> is {count:g}", xml.find_or_empty(element, tag).where, "Give a whole number.")
    _check_size(int(count), element)
    return int(count)


def _check_size(count: int, element: Settings) -> None:
    if count > MAX_POPULATION:
        raise InputError(f"the population exceeds the limit of {MAX_POPULATION:,} models", element.where)
