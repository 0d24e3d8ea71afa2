"""Poses against other poses, for whole arrays, as tf holds them."""

import numpy as np
from numpy.typing import NDArray

from onorbit.base.pose import Pose
from onorbit.physics.samples import POSITION


def relative_poses(children: NDArray[np.float64], parents: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each child's pose in its parent's frame. Both are (..., 7 or more), and begin with a pose."""
    axis, real = -parents[..., 3:6], parents[..., 6:7]  # the parent's turn, undone
    offset = children[..., POSITION] - parents[..., POSITION]
    position = offset + 2 * np.cross(axis, np.cross(axis, offset) + real * offset)
    child_axis, child_real = children[..., 3:6], children[..., 6:7]
    turn_axis = real * child_axis + child_real * axis + np.cross(axis, child_axis)
    turn_real = real * child_real - np.vecdot(axis, child_axis)[..., None]
    return np.concatenate([position, turn_axis, turn_real], axis=-1)


def poses_from(parents: NDArray[np.float64], offset: Pose) -> NDArray[np.float64]:
    """Return the poses of a frame that is at `offset` in each of the parents."""
    undone = relative_poses(np.array([0.0, 0, 0, 0, 0, 0, 1]), parents)
    return relative_poses(np.array([*offset.position, *offset.orientation]), undone)
