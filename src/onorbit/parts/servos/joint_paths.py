"""Turns the models' `trajectories` into waypoints for each servo."""

from dataclasses import dataclass, field
from itertools import pairwise

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.parts.kind import Craft
from onorbit.parts.servos.keys import MIN_INTERVAL, POINT_KEYS, TrajectoryKeys, TrajectoryPointKeys
from onorbit.parts.servos.rows import ServoRows
from onorbit.parts.servos.servos import Mode
from onorbit.parts.servos.trajectory import Waypoint, peak_rate
from onorbit.physics.initial_state import MAX_MISFIT
from onorbit.physics.mechanism import Coordinate


@dataclass(frozen=True)
class JointPath:
    """All the trajectories of one coordinate, end to end."""

    coordinate: Coordinate
    mode: Mode
    where: Location  # of the first
    waypoints: list[Waypoint] = field(default_factory=list)

    def add(self, waypoint: Waypoint, joint: str, where: Location) -> None:
        if self.mode == "position":
            require_reachable(self.coordinate, waypoint.value, where)
        last = self.waypoints[-1] if self.waypoints else None
        if last is None or waypoint.time >= last.time + MIN_INTERVAL:
            self.waypoints.append(waypoint)
        elif (waypoint.time, waypoint.value) != (last.time, last.value):  # one may begin where the last ended
            cause = f"{waypoint.time:g} s is not after the last point for '{joint}', at {last.time:g} s"
            raise InputError(cause, where, "List each joint's points in order of time.")

    def start_from(self, value: float) -> None:
        """Lead up to a first point that is later than time 0."""
        if self.waypoints[0].time >= MIN_INTERVAL:
            self.waypoints.insert(0, Waypoint(0.0, value))

    def warn_if_faster(self, limit: float, notes: Notes) -> None:
        speeds = [abs(point.value) for point in self.waypoints if self.mode == "velocity"]
        speeds += [peak_rate(*pair) for pair in pairwise(self.waypoints) if self.mode == "position"]
        if (fastest := max(speeds, default=0.0)) > limit * (1 + 1e-9):
            asked = f"asks {fastest:.3g} {self.coordinate.unit}/s of '{self.coordinate.name}'"
            notes.add("warning", f"{asked}, whose limit is {limit:g}: it will lag", self.where)


def read_joint_paths(craft: Craft, rows: ServoRows) -> dict[int, JointPath]:
    """Return them by servo row."""
    paths: dict[int, JointPath] = {}
    for number, trajectory in enumerate(craft.keys.trajectories):
        at = ("trajectories", number)
        for column, joint in enumerate(trajectory.joints):
            row = rows.drivable(craft.name, joint, craft.where(*at, "joints", column))
            path = paths.setdefault(row, JointPath(rows.coordinates[row], trajectory.mode, craft.where(*at)))
            if path.mode != trajectory.mode:
                mend = f"Give {POINT_KEYS[path.mode][0]} in all of them."
                raise InputError(f"joint '{joint}' has trajectories of two kinds", craft.where(*at), mend)
            for place, point in enumerate(trajectory.points):
                path.add(_waypoint(trajectory, point, column), joint, craft.where(*at, "points", place))
    return paths


def require_reachable(coordinate: Coordinate, position: float, where: Location) -> None:
    if not coordinate.axis.lower - MAX_MISFIT <= position <= coordinate.axis.upper + MAX_MISFIT:
        cause = f"{position:g} is outside the limits of '{coordinate.name}'"
        mend = f"Give a position from {coordinate.axis.lower:g} to {coordinate.axis.upper:g} {coordinate.unit}."
        raise InputError(cause, where, mend)


def _waypoint(trajectory: TrajectoryKeys, point: TrajectoryPointKeys, column: int) -> Waypoint:
    """Derivatives that are not given are zero."""
    given = [values[column] if (values := getattr(point, key)) else 0.0 for key in POINT_KEYS[trajectory.mode]]
    value, rate, acceleration = [*given, 0.0, 0.0][:3]
    return Waypoint(point.time, value, rate, acceleration, trajectory.interpolation)
