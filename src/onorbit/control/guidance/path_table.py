"""Lays a target's keys out as a path for the step loop."""

import math

import numpy as np
from numpy.typing import NDArray

from onorbit.control.guidance.keys import CircleKeys, TargetKeys
from onorbit.control.guidance.path import Path
from onorbit.control.motion import POSE_SIZE

RAMP_TURNS = 0.25  # the part of a circle's period over which it gathers and loses speed


def make_path(keys: TargetKeys, holds_by_default: bool) -> Path:
    """Where the keys give no pose, it is the one at the start if `holds_by_default`, and else the frame's own."""
    pose = np.full(POSE_SIZE, math.nan) if holds_by_default else np.eye(POSE_SIZE)[-1]
    for part, given in ((pose[:3], keys.position), (pose[3:], keys.orientation)):
        if given is not None:
            part[:] = math.nan if given == "hold" else given
    spokes, rate, ramp, braking = np.zeros((2, 3)), 0.0, 0.0, 0.0
    if circle := keys.circle:
        spokes, rate, turns = _spokes(circle), math.tau / circle.period, circle.turns or math.inf
        ramp, braking = min(RAMP_TURNS, turns) * circle.period, turns * circle.period
        pose[:3] = math.nan if circle.center is None else circle.center + spokes[0]
    times, poses = _waypoints(keys, pose) if keys.waypoints else (np.zeros(1), pose[None])
    return Path(
        times=times,
        poses=poses,
        first_given=int(np.isnan(poses[:, -1]).sum()),
        offset=np.array([*keys.offset.position, *keys.offset.orientation]),
        spokes=spokes,
        drift=np.array([*(keys.velocity or (0, 0, 0)), *(keys.angular_velocity or (0, 0, 0))], float),
        circle_rate=rate,
        circle_ramp=ramp,
        circle_braking=braking,
        duration=times[-1] + braking + ramp,
        waits=keys.circle is not None,
        row=np.zeros(2 * POSE_SIZE),
    )


def _spokes(circle: CircleKeys) -> NDArray[np.float64]:
    normal = np.array(circle.normal)
    start = np.eye(3)[np.argmin(np.abs(normal))] if circle.start is None else np.array(circle.start)
    first = start - (start @ normal) * normal
    first *= circle.radius / np.linalg.norm(first)
    return np.array([first, np.cross(normal, first)])


def _waypoints(keys: TargetKeys, default: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    start = np.full(POSE_SIZE, math.nan)
    if not any(point.orientation for point in keys.waypoints):
        start[3:] = default[3:]
    times, poses = [0.0], [start]
    for point in keys.waypoints:
        pose = poses[-1].copy()
        if point.position:
            pose[:3] = point.position
        if point.orientation:
            pose[3:] = np.multiply(point.orientation, -1.0 if pose[3:] @ point.orientation < 0 else 1.0)
        times.append(point.time)
        poses.append(pose)
    skipped = int(times[1] == 0)
    return np.array(times[skipped:]), np.array(poses[skipped:])
