"""Reads a trajectory_msgs/JointTrajectory, of ROS 1 or ROS 2."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import short_names
from onorbit.parts.servos.joint_controllers import TimedPoints
from onorbit.ros.topic import NANOSECONDS

MAX_POINTS = 100_000
MAX_LEAD = 1e8  # s: a stamp further ahead than this was read from the wall clock


def rows_by_name(context: DeviceContext, rows: Iterable[int]) -> dict[str, int]:
    """A joint goes by its name in its model, in /joint_states and in the simulation."""
    scoped = context.present.names.joints
    shown = short_names(scoped)
    return {name: row for row in rows for name in (scoped[row].partition(SCOPE)[2], shown[row], scoped[row])}


def named_rows(message: Any, row_of: Mapping[str, int]) -> list[int]:
    """Return the servo rows of the message's joints, which may be any of the controller's, in any order."""
    if not len(message.joint_names):
        raise InputError("the trajectory names no joints", mend="Fill in joint_names.")
    for name in message.joint_names:
        if name not in row_of:
            raise InputError(f"the controller has no joint '{name[:80]}'", mend=list_choices(name[:80], row_of))
    rows = [row_of[name] for name in message.joint_names]
    if len(set(rows)) < len(rows):
        raise InputError("the trajectory names a joint twice", mend="Name each once.")
    return rows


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


def seconds_of(time: Any) -> float:
    return float(time.sec + time.nanosec / NANOSECONDS)
