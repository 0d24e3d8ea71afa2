"""Reduces a recording to what the report plots, in one pass and bounded memory."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.results.recording import Recording
from onorbit.results.report.thinning import Thinned
from onorbit.results.topic_data import TopicData
from onorbit.ros.relative_poses import relative_poses

MOTION = ("center_pose", "center_twist", "joint_states")
_OTHERS = ("momentum", "altitude", "own_altitude", "air_density", "magnetic_field", "eclipse_fraction")


class Tracks:
    """`tracks[kind]` gives the points (n, curves, 2 or more) of each subject, and is empty if none was recorded.

    With a `span` of time it has only the models' and joints' motion, and a turn counts from the span's start.
    """

    def __init__(self, recording: Recording, span: tuple[float, float] | None = None) -> None:
        self.end_time = recording.info.start_time
        self.joints: tuple[str, ...] = ()
        self.peaks = recording._peaks()
        self._first_poses: dict[str, Array] = {}
        self._thinned: dict[str, dict[str, Thinned]] = defaultdict(lambda: defaultdict(Thinned))
        quantities = MOTION if span else (*MOTION, *_OTHERS, *recording.info.wrench_sources)
        for piece in pieces_of(recording, quantities):
            if span is None:
                self._add(piece)
            elif (kept := (span[0] <= piece.time) & (piece.time <= span[1])).any():
                fields = {path: values[kept] for path, values in piece.fields.items()}
                self._add(replace(piece, time=piece.time[kept], fields=fields))

    def __getitem__(self, kind: str) -> dict[str, Array]:
        return {subject: thinned.points for subject, thinned in self._thinned[kind].items()}

    def _add(self, piece: TopicData) -> None:
        self.end_time = max(self.end_time, piece.time[-1])
        subject = "" if piece.topic.quantity == "joint_states" else "".join(piece.topic.subjects)
        for kind, *values in self._curves(piece, subject):
            self._thinned[kind][subject].add(piece.time, *values)

    def _curves(self, piece: TopicData, subject: str) -> Iterator[tuple[str, *tuple[Array, ...]]]:
        quantity = piece.topic.quantity
        if quantity == "center_pose":
            pose = piece["pose"]
            turn = relative_poses(pose, self._first_poses.setdefault(subject, pose[0]))[:, 3:]
            yield "position", pose[:, :3]
            yield "path", pose[:, :2], pose[:, 1::-1]
            yield "attitude", np.degrees(_roll_pitch_yaw(turn))
            yield "angle", np.degrees(2 * np.arctan2(np.linalg.norm(turn[:, :3], axis=1), np.abs(turn[:, 3])))[:, None]
        elif quantity == "center_twist":
            yield "angular_velocity", np.degrees(piece["twist.angular"])
        elif quantity == "momentum":
            yield "linear_momentum", piece["twist.linear"]
            yield "angular_momentum", piece["twist.angular"]
        elif quantity == "joint_states":
            self.joints = piece.topic.subjects
            yield from ((f"joint_{field}", piece[field]) for field in ("position", "velocity", "effort"))
        elif quantity == "magnetic_field":
            yield quantity, 1e6 * np.linalg.norm(piece["magnetic_field"], axis=1, keepdims=True)
        elif quantity in _OTHERS:
            yield quantity, piece["data"][:, None]
        else:
            yield quantity, np.linalg.norm(piece["wrench"].reshape(-1, 2, 3), axis=-1)


def pieces_of(recording: Recording, quantities: Collection[str]) -> Iterator[TopicData]:
    return recording.pieces(name for name, topic in recording.topics.items() if topic.quantity in quantities)


def _roll_pitch_yaw(quaternions: Array) -> Array:
    x, y, z, w = quaternions.T
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.stack([roll, pitch, yaw], axis=-1)
