"""The lvlh frame of a trajectory: x radial outward, z along the orbit normal, y = z × x."""

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import SimulationError


def has_orbit_plane(position: NDArray[np.float64], velocity: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return where the motion has a part across the radius, without which lvlh is not defined."""
    momentum = np.linalg.norm(np.cross(position, velocity), axis=-1)
    return momentum > 1e-9 * np.linalg.norm(position, axis=-1) * (1 + np.linalg.norm(velocity, axis=-1))


def lvlh_motion(
    position: NDArray[np.float64],
    velocity: NDArray[np.float64],
    position_rate: NDArray[np.float64],
    velocity_rate: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return lvlh's orientation (n, 4) and angular velocity (n, 3) in eci.

    Where `position_rate` is the velocity, lvlh turns at h / r² about z and at r aₙ / h about x.
    """
    if not has_orbit_plane(position, velocity).all():
        raise SimulationError("lvlh is not defined where the orbit is at rest, moves radially or is not finite")
    momentum = np.cross(position, velocity)
    radius, size = np.linalg.norm(position, axis=-1, keepdims=True), np.linalg.norm(momentum, axis=-1, keepdims=True)
    x, z = position / radius, momentum / size
    y = np.cross(z, x)
    momentum_rate = np.cross(position_rate, velocity) + np.cross(position, velocity_rate)
    roll_rate = -np.sum(momentum_rate * y, axis=-1, keepdims=True) / size
    return _quaternion_of_axes(x, y, z), np.cross(x, position_rate) / radius + roll_rate * x


def _quaternion_of_axes(x: NDArray[np.float64], y: NDArray[np.float64], z: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return quaternions with w ≥ 0. Each row of `outer` is the quaternion times four of one of its components."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = x.T, y.T, z.T
    outer = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, yz - zy],
            [xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz],
            [xz + zx, yz + zy, 1 - xx - yy + zz, xy - yx],
            [yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz],
        ]
    )
    best = outer[np.argmax(np.diagonal(outer), axis=-1), :, np.arange(len(xx))]
    return best / np.copysign(np.linalg.norm(best, axis=-1, keepdims=True), best[:, 3:])
