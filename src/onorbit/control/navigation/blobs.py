"""Finds round patches of a colour in an image, whatever their brightness."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

MIN_CHROMA = 24  # of 255: the greatest channel less the least
MIN_SATURATION = 0.4  # of the marker's own
HUE_TOLERANCE = np.radians(18)
MIN_AREA = 6  # pixels
MIN_ROUNDNESS = 0.96  # the area over that of the ellipse with the same moments: 0.955 for a square
MAX_EXAMINED = 12  # the largest patches of a colour
BORDER = 2  # pixels round a patch that it may partly cover

# Two axes across the grey line of RGB space.
_CHROMA_PLANE = np.array([[1, -0.5, -0.5], [0, 0.75**0.5, -(0.75**0.5)]], np.float32).T


@dataclass(frozen=True)
class Blob:
    direction: NDArray[np.float64]  # of its centre: a unit vector in the optical frame
    area: float  # pixels


def saturation_of(colors: Any) -> Any:
    return np.ptp(colors, axis=-1) / np.maximum(np.max(colors, axis=-1), 1e-9)


def hue_of(color: Any) -> NDArray[np.float64]:
    """Return a unit vector in the chroma plane."""
    chroma = np.asarray(color, float) @ _CHROMA_PLANE
    return np.asarray(chroma / np.linalg.norm(chroma))


def find_blobs(rgb: NDArray[np.uint8], rays: NDArray[np.float32], colors: NDArray[np.float64]) -> list[list[Blob]]:
    """Return each colour's whole, round patches, the largest first. `rays` holds each pixel's direction."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    where = np.nonzero(chroma >= MIN_CHROMA)
    pixels = rgb[where].astype(np.float32)
    planar, saturations = pixels @ _CHROMA_PLANE, saturation_of(pixels)
    hues = np.array([hue_of(color) for color in colors])
    likeness = planar @ hues.T / np.hypot(*planar.T)[:, None]
    found = []
    for index, (color, hue) in enumerate(zip(colors, hues, strict=True)):
        mask = np.zeros(chroma.shape, bool)
        is_like = likeness[:, index] >= np.maximum(np.cos(HUE_TOLERANCE), likeness.max(axis=1))
        mask[where] = is_like & (saturations >= MIN_SATURATION * saturation_of(color))
        labels, _ = ndimage.label(mask)
        areas, boxes = np.bincount(labels[mask])[1:], ndimage.find_objects(labels)
        largest = [one for one in np.argsort(-areas, kind="stable")[:MAX_EXAMINED] if areas[one] >= MIN_AREA]
        blobs = (_measure(rgb, rays, labels, one + 1, boxes[one], hue) for one in largest)
        found.append([blob for blob in blobs if blob])
    return found


def _measure(
    rgb: NDArray[np.uint8], rays: NDArray[np.float32], labels: Any, label: int, box: Any, hue: NDArray[np.float64]
) -> Blob | None:
    """A pixel at the edge counts by how much of the colour it has. A patch that is cut off or not round is None."""
    if any(part.start < BORDER or part.stop + BORDER > size for part, size in zip(box, labels.shape, strict=True)):
        return None
    window = tuple(slice(part.start - BORDER, part.stop + BORDER) for part in box)
    inside, strength = labels[window] == label, rgb[window] @ _CHROMA_PLANE @ hue
    core = ndimage.binary_erosion(inside)
    # Each edge pixel is judged against the nearest inner one, so that a shadow across the patch does not shift it.
    outer = ~(core if core.any() else inside)
    nearest = ndimage.distance_transform_edt(outer, return_distances=False, return_indices=True)
    cover = np.clip(strength / strength[tuple(nearest)], 0, 1) * ndimage.binary_dilation(inside, np.ones((3, 3), bool))
    area = float(cover.sum())
    spread = np.cov(np.indices(cover.shape).reshape(2, -1), aweights=cover.ravel(), bias=True) - np.eye(2) / 12
    direction = np.tensordot(cover, rays[window], 2)
    if area < MIN_ROUNDNESS * 4 * np.pi * np.sqrt(max(np.linalg.det(spread), 0)) or not np.isfinite(direction).all():
        return None
    return Blob(direction / np.linalg.norm(direction), area)
