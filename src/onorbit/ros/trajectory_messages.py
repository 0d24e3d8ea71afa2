"""Reads a trajectory_msgs/JointTrajectory, of ROS 1 or ROS 2."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import short_names
from onorbit.parts.servos.joint_controllers import TimedPoints
from onorbit.parts.servos.keys import RosControllerKeys
from onorbit.ros.definitions import ros2_distribution
from onorbit.ros.stamps import seconds_of

MAX_POINTS = 100_000
MAX_LEAD = 1e8  # s: a stamp further ahead than this was read from the wall clock
_AT_REST = float(np.finfo(np.float32).eps)  # rad/s or m/s, as upstream has it


class WrongJointsError(InputError):
    pass


def rows_by_name(context: DeviceContext, rows: Iterable[int]) -> dict[str, int]:
    """A joint goes by its name in its model, in /joint_states and in the simulation."""
    scoped = context.present.names.joints
    shown = short_names(scoped)
    return {name: row for row in rows for name in (scoped[row].partition(SCOPE)[2], shown[row], scoped[row])}


def named_rows(message: Any, row_of: Mapping[str, int]) -> list[int]:
    """Return the servo rows of the message's joints, which may be any of the controller's, in any order."""
    if not len(message.joint_names):
        raise WrongJointsError("the trajectory names no joints", mend="Fill in joint_names.")
    for name in message.joint_names:
        if name not in row_of:
            raise WrongJointsError(f"the controller has no joint '{name[:80]}'", mend=list_choices(name[:80], row_of))
    rows = [row_of[name] for name in message.joint_names]
    if len(set(rows)) < len(rows):
        raise WrongJointsError("the trajectory names a joint twice", mend="Name each once.")
    return rows


def upstreams_objection(message: Any, keys: RosControllerKeys, is_ros1: bool) -> InputError | None:
    """Return why the real controller would refuse a trajectory that has points, and that can be followed here."""
    is_lenient = keys.plugin is None  # it stands for no real one
    may_be_partial, may_end_moving = keys.allow_partial_joints_goal, keys.allow_nonzero_velocity_at_trajectory_end
    if may_be_partial is None:
        may_be_partial = is_lenient
    if may_end_moving is None:
        may_end_moving = is_lenient or is_ros1 or ros2_distribution() == "humble"
    if not may_be_partial and len(message.joint_names) < len(keys.joint_names):
        mend = "Name all the controller's, or set its allow_partial_joints_goal."
        return WrongJointsError("the trajectory leaves joints out", mend=mend)
    if not may_end_moving and (np.abs(message.points[-1].velocities) > _AT_REST).any():
        mend = "End it at rest, or set the controller's allow_nonzero_velocity_at_trajectory_end."
        return InputError("the trajectory ends in motion", mend=mend)
    if not (is_lenient or is_ros1 or "effort" in (keys.interfaces or ())) and has_efforts(message, even_zeros=True):
        return InputError("the trajectory has efforts, and the controller no effort interface", mend="Leave them out.")
    return None


def has_efforts(message: Any, even_zeros: bool = False) -> bool:
    return any(len(point.effort) if even_zeros else point.effort.any() for point in message.points)


def timed_points(message: Any, now: float) -> TimedPoints:
    """A stamp of zero means now."""
    count, points = len(message.joint_names), message.points
    if len(points) > MAX_POINTS:
        raise InputError(f"the trajectory has more than the limit of {MAX_POINTS:,} points", mend="Send it in parts.")
    start = seconds_of(message.header.stamp) or now
    if start > now + MAX_LEAD:
        cause = f"the trajectory is stamped {start:.0f} s, and the simulated time is {now:g} s"
        raise InputError(cause, mend="Set use_sim_time in the sender, or leave the stamp at zero.")
    motions, given = np.zeros((len(points), count, 3)), np.zeros(len(points), np.int64)
    for index, point in enumerate(points):
        for order, field in enumerate(("positions", "velocities", "accelerations")):
            values = getattr(point, field)
            if len(values) == count:
                motions[index, :, order] = values
                given[index] += order == given[index] + 1  # accelerations count only beside velocities
            elif len(values) or order == 0:
                cause = f"point {index} has {len(values)} {field} for {count} joints"
                raise InputError(cause, mend="Give one for each joint.")
    return TimedPoints(start, start + np.array([seconds_of(point.time_from_start) for point in points]), motions, given)
