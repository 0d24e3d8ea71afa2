"""The pose of known points from the directions in which they are seen.

The error is each point's distance from its ray. For a given rotation the best translation is linear in it, which
leaves a quadratic form in the rotation's entries. Gauss-Newton descends that from 24 starts that cover all attitudes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array

ITERATIONS = 20
MAX_STEP, SETTLED = 0.7, 1e-9  # rad
LOYALTY = 3.0  # the expected pose is kept until another fits this many times better: flat patterns have two

_STARTS = Rotation.create_group("O").as_matrix()
_GENERATORS = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2)  # the cross-product matrices of x, y and z


@dataclass(frozen=True)
class Fit:
    rotation: Array  # the pattern's axes in the camera's
    position: Array
    residual: float  # rad: the root mean square of the directions' misses


def fit_pose(points: Array, directions: Array, expected: Array | None = None) -> Fit | None:
    """Take (n, 3) points and unit directions, and a rotation to prefer. None means that no pose has them all ahead."""
    center = points.mean(axis=0)
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    placing = np.einsum("ab,nc->nabc", np.eye(3), points - center).reshape(-1, 3, 9)  # R·p, from R's entries
    shifting = -np.linalg.pinv(across.sum(axis=0)) @ (across @ placing).sum(axis=0)
    misses = (across @ (placing + shifting)).reshape(-1, 9)
    rotations = _descend(misses, _STARTS if expected is None else np.concatenate([expected[None], _STARTS]))

    seen = np.einsum("nak,sk->sna", placing + shifting, rotations.reshape(-1, 9))
    chords = seen / np.maximum(np.linalg.norm(seen, axis=-1, keepdims=True), 1e-300) - directions
    residuals = np.sqrt((chords**2).sum(axis=-1).mean(axis=-1))
    best = int(np.argmin(residuals))
    if expected is not None and residuals[0] <= LOYALTY * residuals[best]:
        best = 0
    if residuals[best] > 1:
        return None
    return Fit(rotations[best], seen[best].mean(axis=0) - rotations[best] @ center, float(residuals[best]))


def fit_covariance(points: Array, fit: Fit) -> Array:
    """Of the position and then a small turn, in the camera's axes, if each direction has a variance of 1 rad²."""
    arms = points @ fit.rotation.T
    ranges = np.linalg.norm(arms + fit.position, axis=1)[:, None, None]
    rays = (arms + fit.position)[:, :, None] / ranges
    across = (np.eye(3) - rays * rays.mT) / ranges
    slopes = np.concatenate([across, across @ np.einsum("kab,nb->nak", _GENERATORS, arms)], axis=2).reshape(-1, 6)
    return np.linalg.pinv(slopes.T @ slopes, hermitian=True)


def _descend(misses: Array, rotations: Array) -> Array:
    for _ in range(ITERATIONS):
        slopes = (_GENERATORS @ rotations[:, None]).reshape(-1, 3, 9) @ misses.T
        normal = slopes @ slopes.swapaxes(1, 2)
        normal += (1e-9 * np.trace(normal, axis1=1, axis2=2) + 1e-300)[:, None, None] * np.eye(3)
        steps = -np.linalg.solve(normal, slopes @ (rotations.reshape(-1, 9) @ misses.T)[..., None])[..., 0]
        sizes = np.linalg.norm(steps, axis=1, keepdims=True)
        rotations = Rotation.from_rotvec(steps * MAX_STEP / np.maximum(sizes, MAX_STEP)).as_matrix() @ rotations
        if sizes.max() < SETTLED:
            break
    return rotations
