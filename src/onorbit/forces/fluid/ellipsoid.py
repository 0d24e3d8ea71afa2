"""A solid's added mass, as that of the ellipsoid with its volume and proportions, by Lamb's ideal flow."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.forces.fluid.solids import Outline

MIN_ASPECT = 1e-6
ROUND = 1e-6  # two radii that differ by less than this share are equal, and turning them stirs nothing


def added_volumes(outline: Outline) -> tuple[Array, Array]:
    """Return the added mass and the added inertia about the centroid, as 3 × 3 tensors for a fluid of unit density."""
    from scipy.special import elliprd

    variances, axes = np.linalg.eigh(outline.covariance)
    radii = np.sqrt(np.maximum(variances, MIN_ASPECT**2 * variances.max()))
    radii *= np.cbrt(outline.volume / (4 / 3 * np.pi * radii.prod()))
    a2, b2, c2 = (np.roll(radii**2, -shift) for shift in range(3))
    alpha = 2 / 3 * radii.prod() * elliprd(b2, c2, a2)
    gap, difference = b2 - c2, np.roll(alpha, -2) - np.roll(alpha, -1)
    divisor = np.where(np.abs(gap) > ROUND * b2, 2 * gap - (b2 + c2) * difference, np.inf)
    masses, moments = alpha / (2 - alpha), gap**2 * difference / divisor / 5
    return outline.volume * axes * masses @ axes.T, outline.volume * axes * moments @ axes.T
