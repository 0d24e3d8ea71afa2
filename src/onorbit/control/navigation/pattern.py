"""Decides which patches are the markers, by whether one pose explains them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.control.navigation.blobs import Blob
from onorbit.control.navigation.pnp import Fit, fit_pose

MIN_MARKERS = 4  # three leave up to four poses, and nothing to check them by
MAX_CANDIDATES = 3  # patches of each colour
MAX_DEMOTIONS = 3  # how far down the lists of candidates it looks, over all colours together
MAX_TRIES = 40


def is_spread(points: Array) -> bool:
    """Whether the points are not all on one line."""
    sizes = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(sizes[1] > 1e-3 * sizes[0])


def find_pattern(
    points: Array, blobs: Sequence[Sequence[Blob]], tolerance: float, expected: Fit | None
) -> tuple[Fit, list[int]] | None:
    """Return the first pose that fits within `tolerance` (rad), and the markers that it rests on."""
    candidates = {}
    for index, found in enumerate(blobs):
        order = np.arange(len(found))
        if expected and found:
            due = expected.rotation @ points[index] + expected.position
            order = np.argsort([-blob.direction @ due for blob in found], kind="stable")
        if found:
            candidates[index] = [found[one].direction for one in order[:MAX_CANDIDATES]]
    # A marker that is partly hidden, or a look-alike in place of a hidden one, spoils the fit until it is left out.
    for count in range(len(candidates), max(MIN_MARKERS, len(candidates) - 2) - 1, -1):
        tries = (
            (list(used), ranks)
            for ranks in _rankings(count)
            for used in itertools.combinations(candidates, count)
            if all(rank < len(candidates[index]) for index, rank in zip(used, ranks, strict=True))
        )
        for used, ranks in itertools.islice(tries, MAX_TRIES):
            directions = np.array([candidates[index][rank] for index, rank in zip(used, ranks, strict=True)])
            fit = fit_pose(points[used], directions, expected.rotation if expected else None)
            if fit and fit.residual <= tolerance and is_spread(points[used]):
                return fit, used
    return None


def _rankings(count: int) -> Iterator[list[int]]:
    """Yield a rank for each marker's patch, with the likeliest choices first."""
    for total in range(MAX_DEMOTIONS + 1):
        for demoted in itertools.combinations_with_replacement(range(count), total):
            yield [demoted.count(index) for index in range(count)]
