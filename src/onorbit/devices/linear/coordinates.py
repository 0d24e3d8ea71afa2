"""The coordinates of a linear model: how far each degree of freedom, and each state of a part, is from a point.

A vector of them has a position for each dof, then a velocity for each, and then the parts' states. A turn is a rotation
vector in the axes of what turns. A free body is measured against a frame, which may itself turn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.pose import IDENTITY
from onorbit.parts.frames.point_motion import ORIENTATION, SPIN, SPIN_RATE, WIDTH, point_on
from onorbit.parts.frames.relative_motion import RelativeMotionProbe
from onorbit.physics.engine import Engine

Places = NDArray[np.int64]


class FrameMotion(NamedTuple):
    """In world, whose origin it shares."""

    attitude: Rotation
    spin: Array
    spin_rate: Array


def frame_motion(engine: Engine, frame: int) -> FrameMotion:
    source, target = point_on(engine, frame, IDENTITY), point_on(engine, 0, IDENTITY)
    (probe := RelativeMotionProbe(width=WIDTH, is_relative=False, source=source, target=target)).allocate(1)
    engine.sample_now(probe)
    row = probe.rows[0]
    return FrameMotion(Rotation.from_quat(row[ORIENTATION:][:4]), row[SPIN:][:3], row[SPIN_RATE:][:3])


@dataclass(frozen=True)
class Coordinates:
    """`measure` gives a point in them: a vector with zeros for its turns, and those apart as quaternions."""

    frame: int  # as an anchor's body
    position_count: int
    dof_count: int
    scalars: Places  # (place in the state, dof) of each slide, hinge and free translation
    turns: Places  # (place in the state, first dof) of each ball and free rotation
    roots: Places  # the rows of `turns` that are free rotations
    centers: Array  # for each of those, the point of its body whose position counts, in the body's frame
    parts: Places  # in the state

    def measure(self, state: Array, frame: FrameMotion) -> tuple[Array, Array]:
        count, turns = self.dof_count, np.array([state[at : at + 4] for at, _ in self.turns]).reshape(-1, 4)
        values = np.concatenate([np.zeros(count), state[self.position_count :][:count], state[self.parts]])
        values[self.scalars[:, 1]] = state[self.scalars[:, 0]]
        for row, center in zip(self.roots, self.centers, strict=True):
            position, velocity, spin = self._of_root(values, row)
            attitude, back = _rotation(turns[row]), frame.attitude.inv()
            place = position + attitude.apply(center)
            velocity[:] = back.apply(velocity + attitude.apply(np.cross(spin, center)) - np.cross(frame.spin, place))
            position[:], turns[row] = back.apply(place), (back * attitude).as_quat(scalar_first=True)
            spin -= attitude.inv().apply(frame.spin)
        return values, turns

    def place(self, values: Array, turns: Array, frame: FrameMotion, state: Array) -> None:
        """The inverse of `measure`, but that the turns in `values` are added."""
        values, count = values.copy(), self.dof_count
        attitudes = [
            _rotation(turn) * Rotation.from_rotvec(values[dof : dof + 3])
            for turn, (_, dof) in zip(turns, self.turns, strict=True)
        ]
        for row, center in zip(self.roots, self.centers, strict=True):
            position, velocity, spin = self._of_root(values, row)
            attitude = attitudes[row] = frame.attitude * attitudes[row]
            spin += attitude.inv().apply(frame.spin)
            place = frame.attitude.apply(position)
            carried = np.cross(frame.spin, place) - attitude.apply(np.cross(spin, center))
            position[:], velocity[:] = place - attitude.apply(center), frame.attitude.apply(velocity) + carried
        for attitude, (at, _) in zip(attitudes, self.turns, strict=True):
            state[at : at + 4] = attitude.as_quat(scalar_first=True)
        state[self.scalars[:, 0]], state[self.parts] = values[self.scalars[:, 1]], values[2 * count :]
        state[self.position_count :][:count] = values[count : 2 * count]

    def rates(self, state: Array, rate: Array, frame: FrameMotion) -> Array:
        """Return those of the velocities and of the parts' states. The positions' are left at zero."""
        first, count, w = self.position_count, self.dof_count, frame.spin
        rates = np.concatenate([np.zeros(count), rate[first:][:count], rate[self.parts]])
        for row, center in zip(self.roots, self.centers, strict=True):
            (at, dof), (_, linear, angular) = self.turns[row], self._of_root(rates, row)
            attitude, spin = _rotation(state[at : at + 4]), state[first + dof :][:3]
            place = state[at - 3 : at] + attitude.apply(center)
            velocity = state[first + dof - 3 :][:3] + attitude.apply(np.cross(spin, center))
            linear += attitude.apply(np.cross(angular, center) + np.cross(spin, np.cross(spin, center)))
            linear -= np.cross(frame.spin_rate, place) + np.cross(w, 2 * velocity - np.cross(w, place))
            linear[:] = frame.attitude.inv().apply(linear)
            angular += np.cross(spin, attitude.inv().apply(w)) - attitude.inv().apply(frame.spin_rate)
        return rates

    def kinematics(self, values: Array) -> Array:
        """Return the rows of A for the positions. A turn is counted from an attitude that keeps its present spin."""
        rows = np.eye(self.dof_count, values.size, self.dof_count)
        for _, dof in self.turns:
            rows[dof : dof + 3, dof : dof + 3] = np.cross(values[self.dof_count + dof :][:3], np.eye(3))
        return rows

    def difference(self, now: tuple[Array, Array], then: tuple[Array, Array], seconds: float) -> Array:
        """Return how far a point is from where an earlier one would be by now, had it kept its velocities."""
        count, change = self.dof_count, now[0] - then[0]
        travel = seconds * then[0][count : 2 * count]
        change[:count] -= travel
        for turn, earlier, (_, dof) in zip(now[1], then[1], self.turns, strict=True):
            due = _rotation(earlier) * Rotation.from_rotvec(travel[dof : dof + 3])
            change[dof : dof + 3] = (due.inv() * _rotation(turn)).as_rotvec()
        return change

    def _of_root(self, values: Array, row: int) -> tuple[Array, Array, Array]:
        """Return views of its position, its velocity and its angular velocity."""
        dof, velocities = self.turns[row, 1], values[self.dof_count :]
        return values[dof - 3 : dof], velocities[dof - 3 : dof], velocities[dof : dof + 3]


def _rotation(quaternion: Array) -> Rotation:
    return Rotation.from_quat(quaternion, scalar_first=True)
