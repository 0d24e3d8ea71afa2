"""A moving joint of a running simulation."""

import math
import reprlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.parts.commands import Cautions, Command, SideEffect
from onorbit.parts.servos.servos import MODES, Mode, Servos
from onorbit.physics.mechanism import MovingJoint
from onorbit.physics.present import Present

Values = float | Sequence[float] | Array

_POSITION, _VELOCITY, _EFFORT = range(3)  # as a sample has them


class Joint:
    """Values are floats, or arrays for a joint with several coordinates. A command holds until the next."""

    def __init__(self, joint: MovingJoint, present: Present, servos: Servos) -> None:
        self._joint, self._present, self._servos = joint, present, servos

    def __repr__(self) -> str:
        return f"<Joint {self.name}>"

    @property
    def name(self) -> str:
        return self._joint.name

    @property
    def position(self) -> Any:
        return self._read(_POSITION)

    @property
    def velocity(self) -> Any:
        return self._read(_VELOCITY)

    @property
    def effort(self) -> Any:
        """What the servo applies after its limits, or what the brake does."""
        return self._read(_EFFORT)

    @property
    def gains(self) -> dict[str, Any]:
        """The servo's `p`, `i`, `d` and `i_clamp` now, in its present mode."""
        columns = self._servos.law.gains[self._joint.coordinates].T
        values = [column.item() if column.size == 1 else column for column in columns]
        return dict(zip(("p", "i", "d", "i_clamp"), values, strict=True))

    @property
    def axis(self) -> Array:
        """The first axis, in world axes."""
        rotation = self._present.engine.scene.bodies.rotation[self._joint.parent_body]
        return rotation.reshape(3, 3) @ self._joint.axis_in_parent

    def set_position(self, position: Values, velocity: Values = 0.0, effort: Values = 0.0) -> None:
        """Servo to a position, brought within the joint's limits. Velocity and effort are fed forward."""
        self._command("position", position, velocity, effort)

    def set_velocity(self, velocity: Values, effort: Values = 0.0) -> None:
        self._command("velocity", 0.0, velocity, effort)

    def set_effort(self, effort: Values) -> None:
        self._command("effort", 0.0, 0.0, effort)

    def brake(self) -> None:
        """Hold the joint until the next command. With no `brake_torque` to slip at, it stops at once."""
        if cause := self._servos.why_not_brakable(self._joint.coordinates):
            raise InputError(cause)
        with self._servos.commanding():
            self._servos.brake(self._joint.coordinates)

    def release(self) -> None:
        """Leave the joint passive."""
        with self._servos.commanding():
            for row in self._joint.coordinates:
                self._servos.release(row)

    def _as_command(self, mode: Mode, notes: Notes) -> Command:
        """For wires, which set what the servos follow in this mode, with nothing fed forward."""
        law, engine, rows = self._servos.law, self._present.engine, self._joint.coordinates
        if cause := self._servos.why_not_drivable(rows[-1]):
            raise InputError(cause)
        coordinates = [engine.mechanism.coordinates[row] for row in rows]
        limits: Any = [(each.axis.lower, each.axis.upper) for each in coordinates]
        if mode != "position":
            limits = np.outer((law.speed_limits if mode == "velocity" else law.effort_limits)[rows], (-1, 1))
        command = Command(
            mode,
            "",
            [each.name for each in coordinates],
            limits,
            engine=engine,
            cautions=Cautions(self.name, notes),
            table=getattr(law, mode),
            rows=rows,
            claims=[f"joint '{each.name}'" for each in coordinates],
            also=[SideEffect(getattr(law, other), 0.0) for other in MODES if other != mode],
            take_over=partial(self._take_over, mode),
            rest=(lambda: self.position) if mode == "position" else None,
        )
        self._servos.wired.append((rows, mode, command._drivers))
        return command

    def _take_over(self, mode: Mode) -> None:
        """Put it into a mode, where a trajectory, a brake or another command has it."""
        servos, state = self._servos, self._present.engine.scene.state
        for row in self._joint.coordinates:
            if servos.law.mode[row] != MODES[mode] or servos.is_on_trajectory(row):
                with servos.commanding():
                    servos.command(row, mode, state[servos.law.position_indices[row]])

    def _read(self, quantity: int) -> Any:
        rows, engine = self._joint.coordinates, self._present.engine
        if len(rows) == 1 and quantity != _EFFORT:  # a sample would work out all forces again after each command
            dofs, coordinate = engine.scene.dofs, engine.mechanism.coordinates[rows.start]
            if quantity == _VELOCITY:
                return dofs.velocity.item(coordinate.dof)
            return dofs.position.item(coordinate.position_index)
        values = self._present.sample().joints[0, quantity, rows.start : rows.stop]
        return values.item() if len(rows) == 1 else values.copy()

    def _command(self, mode: Mode, *parts: Values) -> None:
        rows = self._joint.coordinates
        if cause := self._servos.why_not_drivable(rows[-1]):
            raise InputError(cause)
        commands = list(zip(rows, *map(self._per_coordinate, parts), strict=True))
        with self._servos.commanding():
            for row, position, velocity, effort in commands:
                self._servos.command(row, mode, self._servos.nearest_position(row, position), velocity, effort)

    def _per_coordinate(self, given: Values) -> list[float]:
        count = len(self._joint.coordinates)
        if isinstance(given, float) and math.isfinite(given):
            return [given] * count
        try:
            values = np.broadcast_to(given, count).tolist()
            if all(map(math.isfinite, values)):
                return values
        except (TypeError, ValueError, OverflowError):
            pass
        mend = "Give a finite number." if count == 1 else f"Give {count} finite numbers."
        raise InputError(f"joint '{self.name}' cannot be commanded with {reprlib.repr(given)}", mend=mend)
