"""What ros_control's controllers do with a command, on top of the servos. A command that is refused changes nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.stateful import Stateful, saved
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos import law
from onorbit.parts.servos.gains import Gains
from onorbit.parts.servos.keys import RosControllerKeys, ServoKeys
from onorbit.parts.servos.servos import Mode
from onorbit.parts.servos.trajectory import Follower, Track, polynomials

MAX_COMMAND = 1e9  # of any value, in SI units
SAME_TIME = 1e-9  # s: ROS times are whole nanoseconds


@dataclass(frozen=True)
class JointController:
    name: str
    keys: RosControllerKeys
    rows: tuple[int, ...]  # of the servos
    gains: Mapping[int, ServoKeys] = field(default_factory=dict)  # by row, while it is active
    is_from_plugin: bool = False  # the scenario does not name it, so it changes nothing until it is commanded

    @property
    def namespace(self) -> str:
        """Its controller manager's, with no slash at the end."""
        return self.name.rpartition("/")[0]


@dataclass(frozen=True)
class TimedPoints:
    start: float  # s: when it takes over
    times: NDArray[np.float64]  # (n,), rising
    motions: NDArray[np.float64]  # (n, joints, 3): position, velocity, acceleration
    derivatives_given: NDArray[np.int64]  # (n,): 0 to 2


class JointControllers(Stateful):
    _saved, _saved_as = saved(follower="follower"), "joint controllers"

    def __init__(
        self,
        context: DeviceContext,
        declared: Mapping[str, JointController],
        first_modes: Mapping[int, Mode],
        own_gains: dict[tuple[int, Mode], Gains],
    ) -> None:
        """`own_gains` has what a servo had before a controller gave it others."""
        self.declared, self.first_modes, self._own_gains = declared, first_modes, own_gains
        self.active = {name for name, each in declared.items() if each.keys.is_active}  # only a live run changes it
        self._own_effort_limits: dict[int, float] = {}
        self.follower = Follower(context.engine, context.servos.law)
        self._servos, self._clock, self._present = context.servos, context.clock, context.present
        self._coordinates = context.mechanism.coordinates

    def require_active(self, name: str) -> None:
        if name in self.declared and name not in self.active:
            raise InputError(f"{name} is not active", mend="Start it with a spawner, or switch to it.")

    def activate(self, controller: JointController, rows: Sequence[int]) -> None:
        """Give these of its joints its gains, and the command that leaves them where they are."""
        self.active.add(controller.name)
        self._take(rows, controller.keys.mode, controller.gains)

    def deactivate(self, controller: JointController) -> None:
        self.active.discard(controller.name)
        self.hold(controller.rows)

    def hold(self, rows: Sequence[int]) -> None:
        """As gz_ros2_control holds the joints that no controller has."""
        self._take(rows, "position", {})

    def limit_effort(self, row: int, limit: float) -> None:
        """The joint's own limit still holds."""
        limits = self._servos.law.effort_limits
        with self._servos.commanding():
            limits[row] = min(limit, self._own_effort_limits.setdefault(row, limits[row]))

    def _take(self, rows: Sequence[int], mode: Mode, gains: Mapping[int, ServoKeys]) -> None:
        servos, positions = self._servos, self._present.sample().joints[0, 0].tolist()
        with servos.commanding():
            for row in (row for row in rows if self._coordinates[row].axis.mimic is None):
                own = self._own_gains.setdefault((row, mode), servos.gains(row, mode))
                servos.choose_gains(row, mode, own.changed(gains[row].given_gains) if row in gains else own)
                servos.law.effort_limits[row] = self._own_effort_limits.get(row, servos.law.effort_limits[row])
                if servos.braked[row]:  # only a command lifts a brake
                    continue
                servos.release(row)  # so that the gains are taken up even if the mode stays
                servos.command(row, mode, servos.nearest_position(row, positions[row]) if mode == "position" else 0.0)

    def command(self, rows: Sequence[int], mode: Mode, values: Sequence[float]) -> None:
        """A position is brought within the joint's limits. A mimic joint's value is passed over."""
        if len(values) != len(rows):
            raise InputError(f"{len(values)} values cannot command {len(rows)} joints", mend="Give one for each.")
        if not all(abs(value) <= MAX_COMMAND for value in values):
            raise _unusable_number()
        with self._servos.commanding():
            for row, value in zip(rows, values, strict=True):
                allowed = self._servos.nearest_position(row, value) if mode == "position" else value
                if self._coordinates[row].axis.mimic is None:
                    self._servos.command(row, mode, **{mode: allowed})

    def stop(self, rows: Sequence[int]) -> None:
        """Hold the joints where they are."""
        self.command(rows, "position", self._present.sample().joints[0, 0, list(rows)].tolist())

    def reference(self, row: int) -> tuple[float, float]:
        """Return the position and velocity that are wanted now."""
        return self._present_track(row, self._clock.time).at(self._clock.time)[:2]

    def follow(self, rows: Sequence[int], points: TimedPoints) -> None:
        """Go on as before until the start, and from the reference there to the first point that is still to come."""
        now = self._clock.time
        if not (np.abs(points.motions) <= MAX_COMMAND).all():
            raise _unusable_number()
        if (np.diff(points.times) < SAME_TIME / 2).any():
            raise InputError("the points' times do not rise", mend="Give each a later time_from_start than the last.")
        if points.times[-1] < now - SAME_TIME:
            cause = f"the trajectory ended at {points.times[-1]:g} s, and it is {now:g} s now"
            raise InputError(cause, mend="Leave its stamp at zero to start it at once.")
        columns = {row: column for column, row in enumerate(rows) if self._coordinates[row].axis.mimic is None}
        if not columns:
            return
        tracks = self._new_tracks(columns, points, now)
        with self._servos.commanding():
            for row in tracks:
                self._servos.command(row, "position")
            self.follower.follow(tracks)

    def _new_tracks(self, columns: Mapping[int, int], points: TimedPoints, now: float) -> dict[int, Track]:
        """`columns` has each row's place in the points."""
        begin, old = max(now, points.start), [self._present_track(row, now) for row in columns]
        ahead = points.times > begin + SAME_TIME
        first = int(ahead.argmax()) if ahead.any() else -1  # with nothing ahead, the last point is due at once
        times, given = np.append(begin, points.times[first:]), points.derivatives_given[first:]
        knots = np.empty((len(columns), times.size, 4))  # time, position, velocity, acceleration
        knots[..., 0] = times
        for own, track, (row, column) in zip(knots, old, columns.items(), strict=True):
            own[0, 1:], own[1:, 1:] = track.at(begin), points.motions[first:, column]
            lead = own[0, 1] - points.motions[max(first - 1, 0), column, 0]
            own[1:, 1] = self._as_followed(row, own[1:, 1], lead)
        if first < 0:
            new = [Track.holding(begin, position) for position in knots[:, -1, 1]]
        else:
            met = np.minimum(given, np.append(given[0], given[:-1]))  # the derivatives that both ends of a piece have
            new = [Track(times, pieces) for pieces in polynomials(knots, met)]
        return {row: track.then(later, now) for row, track, later in zip(columns, old, new, strict=True)}

    def _as_followed(self, row: int, positions: NDArray[np.float64], lead: float) -> NDArray[np.float64]:
        """Keep to the joint's limits. One that has none, and is `lead` ahead of the points, takes the shorter way."""
        coordinate = self._coordinates[row]
        limits = coordinate.axis.lower, coordinate.axis.upper
        if coordinate.unit == "rad" and limits == (-math.inf, math.inf):
            return positions + math.tau * round(lead / math.tau)
        return positions.clip(*limits)

    def _present_track(self, row: int, now: float) -> Track:
        """Return the position that is wanted now and later. A joint that is not under position control has its own."""
        if self._servos.law.mode[row] == law.POSITION:
            return self.follower.track(row) or Track.holding(now, self._servos.law.position[row])
        return Track.holding(now, self._present.sample().joints[0, 0, row])


def _unusable_number() -> InputError:
    return InputError(f"a value is NaN, infinite or beyond {MAX_COMMAND:g}", mend="Give finite values in SI units.")
