"""A rigid transform. Quaternions are x, y, z, w."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


def as_vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, dtype=float).tolist()
    return x, y, z


def as_unit_quaternion(values: ArrayLike) -> Quaternion:
    x, y, z, w = np.asarray(values, dtype=float).tolist()
    length = math.hypot(x, y, z, w)
    return x / length, y / length, z / length, w / length


def angle_between(one: ArrayLike, other: ArrayLike) -> NDArray[np.float64]:
    """Return the angle between unit quaternions, or rows of them. Their chord gives it exactly even if it is small."""
    chords = np.linalg.norm(np.subtract(one, other), axis=-1), np.linalg.norm(np.add(one, other), axis=-1)
    angles: NDArray[np.float64] = 4 * np.arcsin(np.minimum(*chords) / 2)
    return angles


@dataclass(frozen=True)
class Pose:
    """Where a frame is in its parent. Poses chain as `a_from_c = a_from_b @ b_from_c`."""

    position: Vector = (0.0, 0.0, 0.0)
    orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @classmethod
    def from_rpy(cls, position: ArrayLike, rpy: ArrayLike) -> Self:
        """Turn by roll, pitch and yaw about the fixed x, y and z axes, as URDF and SDF do."""
        (cr, sr), (cp, sp), (cy, sy) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in as_vector(rpy))
        x, y = sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy
        z, w = cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy
        return cls(as_vector(position), (x, y, z, w))

    @property
    def rotation(self) -> NDArray[np.float64]:
        """The 3 × 3 matrix whose columns are the frame's axes."""
        return np.array([self.rotate(axis) for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]).T

    def rotate(self, vector: Vector) -> Vector:
        (x, y, z, w), (a, b, c) = self.orientation, vector
        tx, ty, tz = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return a + w * tx + y * tz - z * ty, b + w * ty + z * tx - x * tz, c + w * tz + x * ty - y * tx

    def transform(self, point: Vector) -> Vector:
        (x, y, z), (a, b, c) = self.position, self.rotate(point)
        return x + a, y + b, z + c

    def inverse(self) -> "Pose":
        x, y, z, w = self.orientation
        back = Pose(orientation=(-x, -y, -z, w))
        a, b, c = back.rotate(self.position)
        return Pose((-a, -b, -c), back.orientation)

    def __matmul__(self, other: "Pose") -> "Pose":
        (x, y, z, w), (a, b, c, d) = self.orientation, other.orientation
        product = (
            w * a + x * d + y * c - z * b,
            w * b - x * c + y * d + z * a,
            w * c + x * b - y * a + z * d,
            w * d - x * a - y * b - z * c,
        )
        return Pose(self.transform(other.position), as_unit_quaternion(product))


IDENTITY = Pose()
