"""What a controller does with an action's goal, and when that goal ends."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.joint_controllers import MAX_COMMAND, SAME_TIME, JointController, JointControllers
from onorbit.parts.servos.keys import ConstraintKeys, GripperActionKeys, JointConstraintKeys
from onorbit.ros.stamps import as_stamp, seconds_of
from onorbit.ros.trajectory_messages import has_efforts, named_rows, rows_by_name, timed_points, upstreams_objection

Content = Mapping[str, Any]
Status = Literal["succeeded", "aborted", "canceled", "preempted"]

INVALID_GOAL, INVALID_JOINTS, PATH_TOLERANCE_VIOLATED, GOAL_TOLERANCE_VIOLATED = -1, -2, -4, -5
STOPPED_SPEED = 0.01  # rad/s or m/s: upstream's default `stopped_velocity_tolerance`
_LIFTED = -1.0  # as a goal's tolerance


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str = ""
    code: int = 0


@dataclass(frozen=True)
class GoalSetting:
    """The simulation and the controller that a goal is sent to."""

    context: DeviceContext
    controller: JointController
    is_ros1: bool
    warn: Callable[[str, str], None]  # is given one of a few fixed texts, and the detail


class Goal:
    """Making one starts it, or else raises InputError and changes nothing."""

    action: ClassVar[str]  # its type
    leaf: ClassVar[str]  # its name below the controller's
    command: tuple[str, Any]  # the leaf of the topic, and the message or its content, that ask for the same

    def __init__(self, setting: GoalSetting, message: Any) -> None:
        self._context, self._controller = setting.context, setting.controller
        self._controls: JointControllers = setting.context.kept[JointControllers]
        self._controls.require_active(setting.controller.name)
        self.rows: list[int] = self._start(setting, message)
        self._counts = self._command_counts()

    def judge(self) -> Outcome | None:
        """Return None while it goes on."""
        if self._command_counts() != self._counts:
            return Outcome("preempted", "another command took its joints over", INVALID_GOAL)
        return self._judge()

    def hold(self, spared: Any = ()) -> None:
        """Stop the joints, except those spared and those that another command has taken."""
        counts = self._command_counts()
        self._controls.stop([row for row in self.rows if row not in spared and counts[row] == self._counts[row]])

    def feedback(self) -> Content:
        raise NotImplementedError

    def result(self, outcome: Outcome) -> Content:
        return self.feedback()

    def _start(self, setting: GoalSetting, message: Any) -> list[int]:
        raise NotImplementedError

    def _judge(self) -> Outcome | None:
        raise NotImplementedError

    def _command_counts(self) -> dict[int, int]:
        return {row: self._context.servos.command_counts[row] for row in self.rows}

    def _name(self, row: int) -> str:
        return self._context.mechanism.coordinates[row].name.partition(SCOPE)[2]


class TrajectoryGoal(Goal):
    """Arrays have a row for positions and one for velocities, and a column for each of the controller's joints."""

    action, leaf = "control_msgs/action/FollowJointTrajectory", "follow_joint_trajectory"

    def _start(self, setting: GoalSetting, message: Any) -> list[int]:
        trajectory, context, self._all = message.trajectory, self._context, list(self._controller.rows)
        row_of, self.command = rows_by_name(context, self._all), ("joint_trajectory", trajectory)
        if hasattr(message, "multi_dof_trajectory") and len(message.multi_dof_trajectory.points):
            raise InputError("the goal has a multi_dof_trajectory", mend="Give only joints with one coordinate.")
        self._begin = self._end = context.clock.time
        self._times, self._last = np.zeros(0), dict[int, float]()
        if setting.is_ros1 and not len(trajectory.points):
            self._controls.stop(rows := self._all)
        else:
            rows = named_rows(trajectory, row_of)
            if not len(trajectory.points):
                raise InputError("the trajectory has no points", mend="Cancel a goal to stop the joints.")
            points = timed_points(trajectory, context.clock.time)
            if objection := upstreams_objection(trajectory, self._controller.keys, setting.is_ros1):
                raise objection
            self._controls.follow(rows, points)
            if has_efforts(trajectory):
                setting.warn("a goal's efforts were not used", "the servos feed none forward along a trajectory")
            self._begin, self._times, self._end = points.start, points.times, float(points.times[-1])
            self._last = dict(zip(rows, points.motions[-1, :, 0].tolist(), strict=True))
        self._read_tolerances(message, row_of, setting)
        rows = [row for row in rows if not context.servos.why_not_drivable(row)]
        self._is_judged = np.isin(self._all, rows)
        return rows

    def feedback(self) -> Content:
        (desired, actual), time = self._motions(), self._context.clock.time
        since = as_stamp(time - self._begin)
        points = {"desired": desired, "actual": actual, "error": desired - actual}
        return {
            "header": {"stamp": as_stamp(time)},
            "joint_names": [self._name(row) for row in self._all],
            "index": max(min(int(self._times.searchsorted(time, "right")), self._times.size - 1), 0),
            **{key: {"positions": at[0], "velocities": at[1], "time_from_start": since} for key, at in points.items()},
        }

    def result(self, outcome: Outcome) -> Content:
        return {"error_code": outcome.code, "error_string": outcome.text}

    def _judge(self) -> Outcome | None:
        desired, actual = self._motions()
        time, errors = self._context.clock.time, np.abs(desired - actual) * self._is_judged
        if time < self._end - SAME_TIME:
            missed = self._missed(errors, self._on_path, "path") if time >= self._begin else None
            return Outcome("aborted", missed, PATH_TOLERANCE_VIOLATED) if missed else None
        is_late = time >= self._end + self._delay - SAME_TIME
        if missed := self._missed(errors, self._at_goal, "goal"):
            return Outcome("aborted", missed, GOAL_TOLERANCE_VIOLATED) if is_late else None
        is_settling = (errors[1] > STOPPED_SPEED)[self._settles].any() and (not is_late or not self._delay)
        return None if is_settling else Outcome("succeeded", "Goal successfully reached!")

    def _missed(self, errors: Array, tolerances: Array, which: str) -> str | None:
        for order, column in np.argwhere((tolerances > 0) & (errors > tolerances)):
            row = self._all[column]
            unit = self._context.mechanism.coordinates[row].unit + "/s" * order
            error, tolerance = errors[order, column], tolerances[order, column]
            return f"{self._name(row)} is off by {error:.3g} {unit}, and its {which} tolerance is {tolerance:g}"
        return None

    def _motions(self) -> tuple[Array, Array]:
        """Return what is desired, and what is actual. At the end a goal beyond a limit counts as it was given."""
        actual, time = self._context.present.sample().joints[0, :2][:, self._all], self._context.clock.time
        desired = np.array([self._controls.reference(row) for row in self._all]).T
        for column, row in enumerate(self._all if time >= self._end - SAME_TIME else ()):
            axis = self._context.mechanism.coordinates[row].axis
            if row in self._last and not axis.lower <= self._last[row] <= axis.upper:
                desired[0, column] = self._last[row]
        return desired, actual

    def _read_tolerances(self, message: Any, row_of: Mapping[str, int], setting: GoalSetting) -> None:
        """As upstream, one that cannot be used leaves the controller's own in force, all of them."""
        keys = self._controller.keys.constraints or ConstraintKeys()
        own = [keys.joints.get(name, JointConstraintKeys()) for name in self._controller.keys.joint_names]
        stopped = keys.stopped_velocity_tolerance
        self._on_path = np.array([(each.trajectory, 0.0) for each in own]).T
        self._at_goal = np.array([(each.goal, stopped or 0.0) for each in own]).T
        self._settles, delay = np.full(len(own), stopped is None), keys.goal_time
        given, late = [*message.path_tolerance, *message.goal_tolerance], seconds_of(message.goal_time_tolerance)
        values = [late, *(value for each in given for value in (each.position, each.velocity, each.acceleration))]
        if any(each.name not in row_of for each in given) or not all(one >= 0 or one == _LIFTED for one in values):
            setting.warn("a goal's tolerances were not used", "one names an unknown joint, or is negative and not -1")
        else:
            delay = late or delay
            for tolerances, listed in (
                (self._on_path, message.path_tolerance),
                (self._at_goal, message.goal_tolerance),
            ):
                for each in listed:
                    column, pair = self._all.index(row_of[each.name]), np.array([each.position, each.velocity])
                    tolerances[pair != 0, column] = pair[pair != 0]
                    self._settles[column] &= tolerances is self._on_path or not each.velocity
            if any(each.acceleration > 0 for each in given):
                setting.warn("a goal's tolerances of acceleration were not checked", "joints report no acceleration")
        self._delay = delay if delay > 0 else 0.0 if setting.is_ros1 and delay != _LIFTED else math.inf


class GripperGoal(Goal):
    action, leaf = "control_msgs/action/GripperCommand", "gripper_cmd"

    def _wanted(self, message: Any) -> tuple[float, float]:
        """Return the position, and the most effort or else 0."""
        return message.command.position, message.command.max_effort

    def _start(self, setting: GoalSetting, message: Any) -> list[int]:
        self._keys, [row] = self._controller.keys.gripper or GripperActionKeys(), self._controller.rows
        self._position, effort = self._wanted(message)
        if not abs(effort) <= MAX_COMMAND:
            raise InputError(f"{effort:g} is not an effort", mend="Give a finite one, or 0 for no limit.")
        self._controls.command([row], "position", [self._position])
        self._controls.limit_effort(row, next((each for each in (effort, self._keys.max_effort) if each > 0), math.inf))
        self._last_moved, self._has_reached, self._has_stalled = self._context.clock.time, False, False
        self.command = "command", {"data": self._position}
        return [row]

    def feedback(self) -> Content:
        position, velocity, effort = self._context.present.sample().joints[0, :, self.rows[0]].tolist()
        state = {"name": [self._name(self.rows[0])], "position": [position], "velocity": [velocity], "effort": [effort]}
        flags = {"stalled": self._has_stalled, "reached_goal": self._has_reached}
        return {"position": position, "effort": effort, "state": state, **flags}

    def _judge(self) -> Outcome | None:
        position, velocity, _ = self._context.present.sample().joints[0, :, self.rows[0]].tolist()
        time, keys = self._context.clock.time, self._keys
        if abs(self._position - position) < keys.goal_tolerance:
            self._has_reached = True
            return Outcome("succeeded")
        if abs(velocity) > keys.stall_velocity_threshold:
            self._last_moved = time
        self._has_stalled = time - self._last_moved > keys.stall_timeout + SAME_TIME
        if self._has_stalled:
            return Outcome("succeeded" if keys.allow_stalling else "aborted", f"the gripper stalled at {position:.4g}")
        return None


class ParallelGripperGoal(GripperGoal):
    action = "control_msgs/action/ParallelGripperCommand"

    def _wanted(self, message: Any) -> tuple[float, float]:
        if len(positions := message.command.position) != 1:
            raise InputError(f"the goal has {len(positions)} positions", mend="Give one.")
        return float(positions[0]), float(next(iter(message.command.effort), 0.0))


def goal_class(controller: JointController, is_ros1: bool) -> type[Goal] | None:
    if controller.keys.type == "gripper":
        is_parallel = (controller.keys.plugin or "").startswith("parallel_gripper") and not is_ros1
        return ParallelGripperGoal if is_parallel else GripperGoal
    return TrajectoryGoal if controller.keys.type == "trajectory" else None
