"""Sets up and commands the servo of every joint coordinate."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.stateful import Stateful, saved
from onorbit.model.description import Drive
from onorbit.parts.delay_line import DelayLine
from onorbit.parts.servos import law
from onorbit.parts.servos.gains import Gains, default_position_gains, default_velocity_gains, driven_loads
from onorbit.physics.engine import Engine

Mode = Literal["position", "velocity", "effort"]
MODES: dict[Mode, int] = {"position": law.POSITION, "velocity": law.VELOCITY, "effort": law.EFFORT}

FILTER_STEPS = 2.0  # the time constant of a velocity servo's derivative
FILTER_MARGIN = 1.25  # that filter's own pole adds to the mode that its gain makes


class Servos(Stateful):
    """Coordinates are numbered as in the mechanism. All start passive."""

    _saved = saved(law="law", braked="_braked", retuned="_retuned", command_counts="command_counts")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._coordinates = coordinates = engine.mechanism.coordinates
        count = len(coordinates)
        self.loads = driven_loads(engine.mechanism, engine.data)
        self._chosen_gains: dict[tuple[int, Mode], Gains] = {}
        self.has_default_gains = np.zeros((count, law.EFFORT + 1), np.int64)  # by the law's mode
        self.has_default_gains[:, [law.POSITION, law.VELOCITY]] = True
        self._leaders = np.array([engine.mechanism.leader_of(row)[0] for row in range(count)], int)
        self._braked = np.zeros(count, bool)
        self._brake_torques = np.array([(one.axis.drive or Drive()).brake_torque for one in coordinates])
        # A follower is locked with its leader only if that cannot move at all.
        self._is_locked_along = np.array(
            [not coordinates[leader].motor or leader == row for row, leader in enumerate(self._leaders)], bool
        )
        self._friction = engine.mechanism.model.dof_frictionloss.copy()
        self._retuned = True
        self.command_counts = [0] * count  # so that a giver can tell whether its command still stands
        self.wired: list[tuple[Sequence[int], Mode, list[Any]]] = []  # rows, and the `_drivers` of a command to them
        self.delay_lines: dict[str, DelayLine] = {}  # by the table that each delays
        self.law = law.ServoLaw(
            mode=np.zeros(count, np.int64),
            position=np.zeros(count),
            velocity=np.zeros(count),
            effort=np.zeros(count),
            on_trajectory=np.zeros(count, np.int64),
            integral_effort=np.zeros(count),
            filtered_error=np.zeros(count),
            dofs=np.array([coordinate.driven[0] for coordinate in coordinates], np.int64),
            position_indices=np.array([coordinate.driven[1] for coordinate in coordinates], np.int64),
            leaders=self._leaders,
            gears=np.array([engine.mechanism.leader_of(row)[1] for row in range(count)]),
            gains=np.zeros((count, 4)),
            effort_limits=np.array([coordinate.axis.effort_limit for coordinate in coordinates], float),
            speed_limits=np.array([coordinate.axis.speed_limit for coordinate in coordinates], float),
            filter_time=FILTER_STEPS * engine.scene.step,
            last_regimes=np.zeros(count, np.int64),
            regimes=np.zeros(count, np.int64),
            terms=np.zeros((count, law.TERM_COUNT)),
        )
        if coordinates:
            engine.attach(self.law)

    def why_not_drivable(self, row: int) -> str | None:
        coordinate = self._coordinates[row]
        if coordinate.ball_part >= 0:
            return f"'{coordinate.name}' is part of a ball, and a servo drives only slides and hinges"
        if coordinate.axis.mimic:
            return f"joint '{coordinate.name}' mimics '{coordinate.axis.mimic.joint}', which is the one to drive"
        return None

    def why_not_brakable(self, rows: Sequence[int]) -> str | None:
        """A ball has a brake, though it has no servo."""
        return self.why_not_drivable(rows[0]) if self._coordinates[rows[0]].axis.mimic else None

    @property
    def braked(self) -> NDArray[np.bool_]:
        """By row. It is a view."""
        return self._braked

    def is_passive(self, row: int) -> bool:
        return bool(self.law.mode[row] == law.PASSIVE)

    def is_on_trajectory(self, row: int) -> bool:
        return bool(self.law.on_trajectory[row])

    def nearest_position(self, row: int, position: float) -> float:
        """Return the nearest that is within the coordinate's limits."""
        axis = self._coordinates[row].axis
        return min(max(position, axis.lower), axis.upper)

    def nearest_velocity(self, row: int, velocity: float) -> float:
        limit: float = self.law.speed_limits.item(row)
        return min(max(velocity, -limit), limit)

    def gains(self, row: int, mode: Mode) -> Gains:
        if mode == "effort":
            return Gains()
        default = default_position_gains if mode == "position" else default_velocity_gains
        return self._chosen_gains.get((row, mode)) or default(*self.loads[row])

    def choose_gains(self, row: int, mode: Mode, gains: Gains) -> None:
        """Set the gains for when the coordinate is next put into that mode."""
        self._chosen_gains[row, mode] = gains
        self.has_default_gains[row, MODES[mode]] = False

    def command(self, row: int, mode: Mode, position: float = 0.0, velocity: float = 0.0, effort: float = 0.0) -> None:
        """Hold a command in place of the last one, or of a trajectory. Use it inside `commanding`."""
        if self.law.mode[row] != MODES[mode]:
            if cause := self.why_not_drivable(row):
                raise InputError(cause)
            self._refuse_if_wired(row, mode)
            self._tune(row, self.gains(row, mode))
        self._hold(row, MODES[mode], position, self.nearest_velocity(row, velocity), effort)

    def release(self, row: int) -> None:
        self._tune(row, Gains())
        self._hold(row, law.PASSIVE, 0.0, 0.0, 0.0)

    def brake(self, rows: Iterable[int]) -> None:
        """Lock coordinates where they are, until they are commanded or released."""
        for row in rows:
            self.release(row)
            self._braked[row] = True

    @contextmanager
    def commanding(self) -> Iterator[None]:
        """Afterwards, tell the engine if the servos have become stiffer or softer."""
        try:
            yield
        finally:
            self._engine.commanded()
            if self._retuned:
                self._retuned = False
                self._declare_gains()

    def _refuse_if_wired(self, row: int, mode: Mode) -> None:
        """Wires write zero over the commands of other modes, so the joint would be servoed to that."""
        for rows, wired_mode, drivers in self.wired:
            for driver, entries in drivers if wired_mode != mode else ():
                if driver.active and row in (rows[entry] for entry in entries):
                    cause = f"'{driver.name}' drives joint '{self._coordinates[row].name}' by {wired_mode}"
                    raise InputError(cause, mend="Switch it off first.")

    def _hold(self, row: int, mode: int, position: float, velocity: float, effort: float) -> None:
        servos = self.law
        if servos.mode[row] != mode:  # commands of the old mode would mean something else in the new
            for table, line in self.delay_lines.items():
                line.fill(row, self._engine.scene.state[servos.position_indices[row]] * (table == "position"))
        servos.mode[row], servos.on_trajectory[row] = mode, False
        servos.position[row], servos.velocity[row], servos.effort[row] = position, velocity, effort
        self.command_counts[row] += 1

    def _tune(self, row: int, gains: Gains) -> None:
        self._braked[row] = False
        self.law.gains[row] = dataclasses.astuple(gains)
        self.law.integral_effort[row] = self.law.filtered_error[row] = 0.0
        self.law.last_regimes[row] = law.FREE
        self._retuned = True

    def _declare_gains(self) -> None:
        p, i, d, _ = self.law.gains.T
        by_velocity = self.law.mode == law.VELOCITY
        damping, stiffness = np.zeros((2, self._engine.mechanism.model.nv))
        damping[self.law.dofs] = np.where(by_velocity, p + FILTER_MARGIN * d / self.law.filter_time, d)
        stiffness[self.law.dofs] = np.where(by_velocity, i, p)
        is_braked = np.zeros(damping.size, bool)
        is_ideal, friction = np.isinf(self._brake_torques), self._friction.copy()
        is_braked[self.law.dofs] = (self._braked & is_ideal)[self._leaders] & self._is_locked_along
        friction[self.law.dofs] += np.where(self._braked & ~is_ideal, self._brake_torques, 0.0)
        self._engine.set_friction(friction)
        self._engine.set_servo_gains(damping, stiffness, is_braked)
