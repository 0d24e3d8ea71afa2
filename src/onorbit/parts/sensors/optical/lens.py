"""A camera's calibration, and the ray through each pixel, in the optical frame: x right, y down and z ahead."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.parts.sensors.optical.camera_settings import LensKeys

# The distance from the image's centre, in focal lengths, of a ray at an angle from the axis; and the reverse.
_PROJECTIONS: dict[str, tuple[Callable[..., Array], Callable[..., Array]]] = {
    "pinhole": (np.tan, np.arctan),
    "stereographic": (lambda angle: 2 * np.tan(angle / 2), lambda radius: 2 * np.arctan(radius / 2)),
    "equidistant": (np.positive, np.positive),
    "equisolid_angle": (lambda angle: 2 * np.sin(angle / 2), lambda radius: 2 * np.arcsin(radius / 2)),
    "orthographic": (np.sin, np.arcsin),
}
_NEWTON_STEPS, _TOLERANCE = 25, 1e-9


@dataclass(frozen=True)
class CameraInfo:
    """As ROS and OpenCV have it: the first pixel's centre is at (0, 0)."""

    time: float
    width: int
    height: int
    matrix: Array  # 3 × 3
    distortion_model: str  # "plumb_bob", or "equidistant" for OpenCV's fisheye model
    distortion: Array


def calibration(settings: LensKeys) -> CameraInfo:
    given, (radius_at, _) = settings.intrinsics, _PROJECTIONS[settings.projection]
    half_angle = min(settings.horizontal_fov / 2, 3.1)  # short of π, where the stereographic radius is infinite
    fx = given.fx or given.fy or settings.width / 2 / float(radius_at(half_angle))
    cx = (settings.width - 1) / 2 if given.cx is None else given.cx
    cy = (settings.height - 1) / 2 if given.cy is None else given.cy
    matrix = np.array([(fx, given.s, cx), (0, given.fy or fx, cy), (0, 0, 1)])
    if settings.projection == "pinhole":
        model, coefficients = "plumb_bob", np.array([*settings.distortion.model_dump().values()])
    else:
        # OpenCV's model is a series in the angle, and holds only ahead of the camera.
        angles = np.linspace(0, np.pi / 2, 64)
        powers = angles[:, None] ** (3, 5, 7, 9)
        model, coefficients = "equidistant", np.linalg.lstsq(powers, radius_at(angles) - angles)[0]
    return CameraInfo(0.0, settings.width, settings.height, matrix, model, coefficients)


def pixel_rays(info: CameraInfo, projection: str) -> NDArray[np.float32]:
    """Return (height, width, 3). A pinhole's have z = 1 and a fisheye's unit length. NaN is outside the lens."""
    rays = np.empty((info.height, info.width, 3), np.float32)
    (fx, skew, cx), (_, fy, cy), _ = info.matrix
    band = max(1, 2**14 // info.width)  # of rows, whose workings stay in the cache
    for top in range(0, info.height, band):
        y = (np.arange(top, min(top + band, info.height))[:, None] - cy) / fy
        x, y = np.broadcast_arrays((np.arange(info.width) - cx - skew * y) / fx, y)
        with np.errstate(all="ignore"):
            parts = _undistorted(x, y, info.distortion) if projection == "pinhole" else _fisheye(x, y, projection)
        rays[top : top + band] = np.stack(parts, axis=-1)
    return rays


def _fisheye(x: Array, y: Array, projection: str) -> tuple[Array, Array, Array]:
    radius = np.hypot(x, y) + 1e-300
    angle = _PROJECTIONS[projection][1](radius)
    angle[angle > np.pi] = np.nan
    return np.sin(angle) * x / radius, np.sin(angle) * y / radius, np.cos(angle)


def _undistorted(seen_x: Array, seen_y: Array, coefficients: Array) -> tuple[Array, Array, Array]:
    """Invert the distortion by Newton's method."""
    if not coefficients.any():
        return seen_x, seen_y, np.ones_like(seen_x)
    (k1, k2, p1, p2, k3), x, y = coefficients, seen_x, seen_y
    for _ in range(_NEWTON_STEPS):
        square = x * x + y * y
        gain, slope = 1 + square * (k1 + square * (k2 + square * k3)), k1 + square * (2 * k2 + 3 * k3 * square)
        miss_x = x * gain + 2 * p1 * x * y + p2 * (square + 2 * x * x) - seen_x
        miss_y = y * gain + 2 * p2 * x * y + p1 * (square + 2 * y * y) - seen_y
        xx, yy = gain + 2 * (slope * x * x + p1 * y + 3 * p2 * x), gain + 2 * (slope * y * y + p2 * x + 3 * p1 * y)
        xy = 2 * (slope * x * y + p1 * x + p2 * y)
        determinant, is_found = xx * yy - xy * xy, np.abs(miss_x) + np.abs(miss_y) < _TOLERANCE
        if is_found.all():
            break
        x, y = x - (yy * miss_x - xy * miss_y) / determinant, y - (xx * miss_y - xy * miss_x) / determinant
    # Past the radius at which the polynomial folds back, no lens is described.
    valid = np.where(is_found & (determinant > 0) & (gain > 0), 1.0, np.nan)
    return x * valid, y * valid, valid
