"""Gathers the shapes that a stream can strike, and lays out the arrays of its `Stream`."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from onorbit.forces.response import RESPONSE_SIZE
from onorbit.model.description import Collision, Link, Visual
from onorbit.model.shapes import Plane
from onorbit.parts.kind import DeviceContext
from onorbit.physics.placement import Placement
from onorbit.rays.exposure import Exposure
from onorbit.rays.geometry import POSE_SIZE, Instance
from onorbit.rays.staleness import GROUP_SIZE, Groups
from onorbit.rays.surface import morton_codes, surface_of


def struck_parts(context: DeviceContext) -> dict[int, list[Instance]]:
    """Return the shapes of each model that has any."""
    mechanism, environment = context.mechanism, context.environment
    surface = functools.cache(surface_of)
    models: dict[int, list[Instance]] = {}
    for link in mechanism.links.values():
        if not mechanism.placements[link.model].description.marks_lvlh:
            for item in _struck(link.link, environment.ray_geometry):
                if found := surface(item.shape):
                    models.setdefault(link.model, []).append(Instance(found, link.body, item.pose))
    return models


def coefficients(context: DeviceContext, key: str, default: float) -> dict[int, float]:
    """Return each model's own value of a key, or else the default."""
    return {craft.index: default if (own := getattr(craft.keys, key)) is None else own for craft in context.crafts}


def stream_fields(context: DeviceContext, coefficient: Mapping[int, float]) -> dict[str, Any] | None:
    """Return the fields of a `Stream`, or None if nothing can be struck."""
    mechanism, environment = context.mechanism, context.environment
    if not (models := struck_parts(context)):
        return None

    codes = morton_codes(np.array([mechanism.model_poses[model].position for model in models]))
    order = [model for _, model in sorted(zip(codes.tolist(), models, strict=True))]
    parts = list(itertools.chain.from_iterable(models[model] for model in order))
    groups = Groups(Exposure(parts), [len(models[model]) for model in order])
    bodies = [dict.fromkeys(part.body for part in models[model]) for model in order]
    first_body = np.cumsum([0, *map(len, bodies)])
    return {
        "groups": groups,
        "first_body": first_body,
        "body": np.array(list(itertools.chain(*bodies)), np.int64),
        "anchor_body": groups.exposure.geometry.body[groups.anchor],
        "coefficient": np.array([coefficient[model] for model in order], float),
        "ray_area": np.array([_ray_area(mechanism.placements[model], context) for model in order]),
        "refinement": environment.ray_density**2,
        "recast_every_step": environment.recast_every_step,
        "source_direction": np.zeros((len(order), 3)),
        "last_poses": np.zeros(len(parts) * POSE_SIZE),
        "cast_memory": np.zeros((len(order), GROUP_SIZE)),
        "responses": np.zeros((first_body[-1], RESPONSE_SIZE)),
    }


def _struck(link: Link, preferred: str) -> Iterator[Visual | Collision]:
    items = (link.visuals or link.collisions) if preferred == "visual" else (link.collisions or link.visuals)
    return (item for item in items if not isinstance(item.shape, Plane))


def _ray_area(placement: Placement, context: DeviceContext) -> float:
    if (matrix := placement.description.ray_matrix) is None:
        return 0.0
    across, up = matrix.spacing
    context.notes.add(
        "info",
        f"multi_laser_scan sets the rays of '{placement.name}' {across:g} m by {up:g} m apart. Its counts are not "
        "used: the matrix grows to cover the model, and is finer on small shapes",
        placement.description.where,
    )
    return abs(across * up)
