"""An action's server, as ROS 2 and actionlib make it of services and topics. It has one goal at a time.

It waits for no client, so a goal goes on if its client dies.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from onorbit.base.errors import InputError
from onorbit.live.ros_control.goals import (
    INVALID_GOAL,
    INVALID_JOINTS,
    Content,
    Goal,
    GoalSetting,
    Outcome,
    TrajectoryGoal,
)
from onorbit.live.transports.transport import QUEUE_DEPTH
from onorbit.live.wire import Respond, RosWire
from onorbit.parts.servos.joint_controllers import SAME_TIME
from onorbit.ros.stamps import as_stamp, seconds_of
from onorbit.ros.trajectory_messages import WrongJointsError
from onorbit.ros.wire_types import CANCEL_GOAL, actionlib_type

FEEDBACK_PERIOD = 0.05  # s of simulated time: upstream's default `action_monitor_rate`
KEPT_GOALS = 32  # that have ended, for clients that ask late
_MAX_ID = 1000  # characters of a goal's id in ROS 1, which every status repeats
_STATUS_SECONDS = 0.2  # of wall time, between actionlib's heartbeats


@dataclass
class _GoalHandle:
    info: Content  # its identity and stamp, as the protocol has them
    time: float  # of that stamp
    status: int
    text: str = ""
    result: Content | None = None
    result_requests: list[Respond] = field(default_factory=list)


class ActionServer:
    """It outlasts a reset, and is then attached to the new simulation."""

    def __init__(self, wire: RosWire, name: str, kind: type[Goal]) -> None:
        self._wire, self._name, self.kind = wire, name, kind
        self._handles: dict[Any, _GoalHandle] = {}  # by identity, oldest first
        self._running: tuple[Goal, _GoalHandle] | None = None
        self._feedback_due = -math.inf

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def attach(self, setting: GoalSetting, record: Callable[[Goal], None]) -> None:
        self._setting, self._record = setting, record
        self._offer()

    def watch(self) -> None:
        """Judge the goal by the present state."""
        if not self._running:
            return
        goal, handle = self._running
        if (outcome := goal.judge()) is None:
            if self._time >= self._feedback_due - SAME_TIME:
                self._feedback_due = self._time + FEEDBACK_PERIOD
                self._send_feedback(handle, goal.feedback())
            return
        if outcome.status == "aborted":
            self._setting.warn("a goal was aborted", outcome.text)
        if outcome.status != "succeeded" and isinstance(goal, TrajectoryGoal):  # a stalled gripper keeps its grip
            goal.hold()
        self.end(outcome)

    def end(self, outcome: Outcome) -> None:
        if self._running:
            (goal, handle), self._running = self._running, None
            self._conclude(handle, self._status_of(outcome), outcome.text, goal.result(outcome))

    def keep_alive(self) -> None: ...

    @property
    def _time(self) -> float:
        return self._setting.context.clock.time

    def _start(self, key: Any, handle: _GoalHandle, message: Any) -> InputError | None:
        """Return why the goal is refused, if it is."""
        try:
            goal = self.kind(self._setting, message)
        except InputError as problem:
            self._setting.warn("a goal was rejected", str(problem))
            return problem
        self._record(goal)
        if self._running:
            self._running[0].hold(spared=goal.rows)
            self.end(Outcome("preempted", "Current goal preempted by new incoming action.", self._preempted_code))
        self._running, self._feedback_due = (goal, handle), self._time
        self._keep(key, handle)
        return None

    def _keep(self, key: Any, handle: _GoalHandle) -> None:
        self._handles[key] = handle
        for old in [key for key, each in self._handles.items() if each.result is not None][:-KEPT_GOALS]:
            del self._handles[old]

    def _to_cancel(self, key: Any, before: float) -> _GoalHandle | None:
        """A request names a goal, or a time up to which goals are meant, or neither and so means all."""
        if not self._running:
            return None
        handle = self._running[1]
        is_meant = self._handles.get(key) is handle or (handle.time <= before if before else not key)
        return handle if is_meant else None

    def _cancel(self) -> None:
        if self._running:
            self._running[0].hold()
            self.end(Outcome("canceled"))

    _preempted_code = 0

    def _offer(self) -> None:
        raise NotImplementedError

    def _status_of(self, outcome: Outcome) -> int:
        raise NotImplementedError

    def _send_feedback(self, handle: _GoalHandle, feedback: Content) -> None:
        raise NotImplementedError

    def _conclude(self, handle: _GoalHandle, status: int, text: str, result: Content) -> None:
        raise NotImplementedError


class Ros2ActionServer(ActionServer):
    _EXECUTING, _UNKNOWN_GOAL, _GOAL_TERMINATED = 2, 2, 3
    _STATUS_TYPE = "action_msgs/msg/GoalStatusArray"
    _preempted_code = INVALID_GOAL

    def _offer(self) -> None:
        wire, below, action = self._wire, f"{self._name}/_action", self.kind.action
        if wire.serve(f"{below}/send_goal", f"{action}_SendGoal", self._take_goal):
            wire.serve(f"{below}/get_result", f"{action}_GetResult", self._give_result)
            wire.serve(f"{below}/cancel_goal", CANCEL_GOAL, self._take_cancel)
            wire.publisher(f"{below}/feedback", f"{action}_FeedbackMessage")
            wire.publisher(f"{below}/status", self._STATUS_TYPE, 1, latched=True)

    def _take_goal(self, request: Any, respond: Respond) -> None:
        key, stamp = _uuid_key(request.goal_id), as_stamp(self._time)
        handle = _GoalHandle(
            {"goal_id": {"uuid": np.array(request.goal_id.uuid)}, "stamp": stamp}, self._time, self._EXECUTING
        )
        is_accepted = key not in self._handles and self._start(key, handle, request.goal) is None
        respond({"accepted": is_accepted, "stamp": stamp})
        self._send_statuses()

    def _give_result(self, request: Any, respond: Respond) -> None:
        if (handle := self._handles.get(_uuid_key(request.goal_id))) is None or len(
            handle.result_requests
        ) >= QUEUE_DEPTH:
            respond({})  # the status is UNKNOWN
        elif handle.result is None:
            handle.result_requests.append(respond)
        else:
            respond({"status": handle.status, "result": handle.result})

    def _take_cancel(self, request: Any, respond: Respond) -> None:
        key = _uuid_key(request.goal_info.goal_id)
        if handle := self._to_cancel(key, seconds_of(request.goal_info.stamp)):
            respond({"goals_canceling": [handle.info]})
            self._cancel()
        else:
            respond({"return_code": key and (self._GOAL_TERMINATED if key in self._handles else self._UNKNOWN_GOAL)})

    def _status_of(self, outcome: Outcome) -> int:
        return {"succeeded": 4, "canceled": 5, "aborted": 6, "preempted": 6}[outcome.status]

    def _send_feedback(self, handle: _GoalHandle, feedback: Content) -> None:
        content = {"goal_id": handle.info["goal_id"], "feedback": feedback}
        self._wire.send(f"{self._name}/_action/feedback", f"{self.kind.action}_FeedbackMessage", content)

    def _conclude(self, handle: _GoalHandle, status: int, text: str, result: Content) -> None:
        handle.status, handle.result = status, result
        self._send_statuses()
        while handle.result_requests:
            handle.result_requests.pop()({"status": status, "result": result})

    def _send_statuses(self) -> None:
        listed = [{"goal_info": each.info, "status": each.status} for each in self._handles.values()]
        self._wire.send(f"{self._name}/_action/status", self._STATUS_TYPE, {"status_list": listed})


def _uuid_key(goal_id: Any) -> int:
    """It is 0 for none."""
    return int.from_bytes(bytes(goal_id.uuid), "big")


class ActionlibServer(ActionServer):
    _ACTIVE, _REJECTED, _RECALLED = 1, 5, 8
    _STATUS_TYPE = "actionlib_msgs/msg/GoalStatusArray"
    _status_due = -math.inf

    def keep_alive(self) -> None:
        if perf_counter() >= self._status_due:
            self._send_statuses()

    def _offer(self) -> None:
        self._wire.listen(f"{self._name}/goal", self._type("Goal"), self._take_goal)
        self._wire.listen(f"{self._name}/cancel", "actionlib_msgs/msg/GoalID", self._take_cancel)
        self._wire.publisher(f"{self._name}/status", self._STATUS_TYPE)
        for part in ("Feedback", "Result"):
            self._wire.publisher(f"{self._name}/{part.lower()}", self._type(part))

    def _type(self, part: str) -> str:
        return actionlib_type(self.kind.action, f"Action{part}")

    def _take_goal(self, message: Any) -> None:
        time = seconds_of(message.goal_id.stamp) or self._time
        key = message.goal_id.id or f"onorbit-{perf_counter()}"
        handle = _GoalHandle({"id": key, "stamp": as_stamp(time)}, time, self._ACTIVE)
        if len(key) > _MAX_ID:
            self._setting.warn("a goal was dropped", f"its id is longer than the limit of {_MAX_ID} characters")
        elif known := self._handles.get(key):
            if known.status == self._RECALLED:  # its cancel came first, on the other topic
                self._conclude(known, self._RECALLED, "", {})
        elif problem := self._start(key, handle, message.goal):
            code = INVALID_JOINTS if isinstance(problem, WrongJointsError) else INVALID_GOAL
            self._keep(key, handle)
            self._conclude(handle, self._REJECTED, str(problem), {"error_code": code, "error_string": str(problem)})
        else:
            self._send_statuses()

    def _take_cancel(self, message: Any) -> None:
        if self._to_cancel(message.id, seconds_of(message.stamp)):
            self._cancel()
        elif 0 < len(message.id) <= _MAX_ID and message.id not in self._handles:
            self._keep(message.id, _GoalHandle({"id": message.id}, self._time, self._RECALLED, result={}))

    def _status_of(self, outcome: Outcome) -> int:
        return {"succeeded": 3, "canceled": 2, "aborted": 4, "preempted": 2}[outcome.status]

    def _send_feedback(self, handle: _GoalHandle, feedback: Content) -> None:
        self._send("Feedback", handle, feedback)

    def _conclude(self, handle: _GoalHandle, status: int, text: str, result: Content) -> None:
        handle.status, handle.text, handle.result = status, text, result
        self._send("Result", handle, result)
        self._send_statuses()

    def _send(self, part: str, handle: _GoalHandle, content: Content) -> None:
        whole = {"header": {"stamp": as_stamp(self._time)}, "status": _goal_status(handle), part.lower(): content}
        self._wire.send(f"{self._name}/{part.lower()}", self._type(part), whole)

    def _send_statuses(self) -> None:
        self._status_due, listed = perf_counter() + _STATUS_SECONDS, map(_goal_status, self._handles.values())
        content = {"header": {"stamp": as_stamp(self._time)}, "status_list": listed}
        self._wire.send(f"{self._name}/status", self._STATUS_TYPE, content)


def _goal_status(handle: _GoalHandle) -> Content:
    return {"goal_id": handle.info, "status": handle.status, "text": handle.text}
