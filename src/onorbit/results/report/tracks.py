"""Reduces a recording to what the report plots, in one pass and bounded memory."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from onorbit.results.recording import Recording, TopicData
from onorbit.results.report.thinning import Thinned
from onorbit.ros.relative_poses import relative_poses


class Tracks:
    """`tracks[kind]` gives the points (n, curves, 2 or more) of each subject, and is empty if none was recorded."""

    def __init__(self, recording: Recording) -> None:
        self.end_time = recording.info.start_time
        self.joints: tuple[str, ...] = ()
        self._wrench_sources = recording.info.wrench_sources
        self._first_poses: dict[str, NDArray[np.float64]] = {}
        self._thinned: dict[str, dict[str, Thinned]] = defaultdict(lambda: defaultdict(Thinned))
        plotted = {"center_pose", "center_twist", "momentum", "joint_states", "altitude", "air_density"}
        plotted |= set(self._wrench_sources)
        # Even a state that has diverged is drawn.
        with np.errstate(all="ignore"):
            for piece in recording.pieces(
                name for name, topic in recording.topics.items() if topic.quantity in plotted
            ):
                self.end_time = max(self.end_time, piece.time[-1])
                subject = "" if piece.topic.quantity == "joint_states" else "".join(piece.topic.subjects)
                for kind, *values in self._curves(piece, subject):
                    self._thinned[kind][subject].add(piece.time, *values)

    def __getitem__(self, kind: str) -> dict[str, NDArray[np.float64]]:
        return {subject: thinned.points for subject, thinned in self._thinned[kind].items()}

    def _curves(self, piece: TopicData, subject: str) -> Iterator[tuple[str, *tuple[NDArray[np.float64], ...]]]:
        quantity = piece.topic.quantity
        if quantity == "center_pose":
            pose = piece["pose"]
            since_start = relative_poses(pose, self._first_poses.setdefault(subject, pose[0]))
            yield "position", pose[:, :3]
            yield "path", pose[:, :2], pose[:, 1::-1]
            yield "attitude", np.degrees(_roll_pitch_yaw(since_start[:, 3:]))
        elif quantity == "center_twist":
            yield "angular_velocity", np.degrees(piece["twist.angular"])
        elif quantity == "momentum":
            yield "linear_momentum", piece["twist.linear"]
            yield "angular_momentum", piece["twist.angular"]
        elif quantity == "joint_states":
            self.joints = piece.topic.subjects
            yield from ((f"joint_{field}", piece[field]) for field in ("position", "velocity", "effort"))
        elif quantity in self._wrench_sources:
            yield quantity, np.linalg.norm(piece["wrench"].reshape(-1, 2, 3), axis=-1)
        else:
            yield quantity, piece["data"][:, None]


def _roll_pitch_yaw(quaternions: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z, w = quaternions.T
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.stack([roll, pitch, yaw], axis=-1)
