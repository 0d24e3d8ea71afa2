"""The `task_space` controller: one or several hands follow their targets while the base floats."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.stateful import saved
from onorbit.control.arm import arm as a
from onorbit.control.arm.keys import TaskSpaceKeys
from onorbit.control.arm.layout import choose_joints, lay_out, refuse_efforts_into_flexure
from onorbit.control.changes import overwriting
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import Controller
from onorbit.control.frame import TrackedFrame
from onorbit.control.guidance.shaper import shaper_of
from onorbit.control.guidance.target import Target
from onorbit.control.status import Status, status_output
from onorbit.control.values import AXES, Axis
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.parts.commands import Change, in_turn

BANDWIDTHS = {"velocity": 4.0, "acceleration": 6.0, "force": 10.0}  # rad/s, where the rate allows
DEFAULT_PHASE = 0.2  # the most of a default bandwidth × the period
OTHER_GAINS = {"damping_ratio": 1.0, "integral": 0.0, "posture": 0.0, "singular_threshold": 0.02, "joint_speed": 2.0}


@dataclass(frozen=True)
class ArmStatus(Status):
    least_singular_value: float  # of the task's Jacobian, with lengths in arm lengths
    limited: float  # 1 while a joint's position, speed or effort limit changes the motion
    base_turn: float  # rad: what its joints have turned the base by since it was switched on


class TaskSpace(Controller):
    _section: ClassVar[type[TaskSpaceKeys]] = TaskSpaceKeys
    _changeable: ClassVar[tuple[str, ...]] = ("active", "target", "targets", "gains")
    _status_type: ClassVar[type[ArmStatus]] = ArmStatus
    _saved = saved(law="_law")

    def __init__(self, name: str, keys: TaskSpaceKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, assembly = context.parts, context.assembly(self._model)
        if keys.reactionless and not assembly.floats:
            raise KeyProblem(f"the base of '{self._model}' does not float", "Remove it.", ["reactionless"])
        hands = self._find_hands(keys, assembly)
        rows = choose_joints(parts, assembly, self._model, keys.joints, [frame for frame, _ in hands.values()])
        for hand, (frame, _) in hands.items():
            if not set(rows) & set(assembly.rows_that_move(frame.body)):
                mend = "Name a link at the end of an arm, and any `joints` among those that lead to it."
                raise KeyProblem("none of the joints moves it", mend, ["hands", hand] if hand else ["hand"])
        if keys.level == "force":
            refuse_efforts_into_flexure(parts, rows)
        self.joints = tuple(parts.mechanism.coordinates[row].name for row in rows)
        self._claims = frozenset(f"joint '{joint}'" for joint in self.joints)
        self._law = law = lay_out(parts, assembly, keys, rows, list(hands.values()), self._period)
        law.gains[:] = min(BANDWIDTHS[keys.level], DEFAULT_PHASE * self.rate), *OTHER_GAINS.values()
        for (hand, (frame, axes)), guide in zip(hands.items(), law.guides, strict=True):
            controlled = np.isin(AXES, axes).astype(float)
            self._targets[hand] = target = Target(
                context,
                f"{name}\n{hand}",
                frame,
                self._period,
                model=self._model,
                controlled=controlled,
                shaper=shaper_of(keys.shaping),
                rows=guide,
            )
            parts.engine.attach(target.guidance)
        parts.engine.attach(law)
        self.outputs = {"status": status_output(parts.clock, law, list(self._targets.values()), self._status_type)}

    def _find_hands(self, keys: TaskSpaceKeys, assembly: Assembly) -> dict[str, tuple[TrackedFrame, tuple[Axis, ...]]]:
        given = {name: (hand.frame, hand.controlled) for name, hand in keys.hands.items()}
        hands = {}
        for name, (frame_name, axes) in (given or {"": (str(keys.hand), None)}).items():
            with below(*(("hands", name) if name else ("hand",))):
                frame = self._context.frame(frame_name, self._model)
                if not assembly.carries(frame.body):
                    raise KeyProblem(f"'{frame_name}' is no part of '{self._model}'", "Name one of its links.")
            hands[name] = frame, axes or keys.controlled
        return hands

    def _prepare_key(self, key: str, value: Any) -> Change:
        if key == "gains":
            self._check_bandwidth("bandwidth", value.bandwidth)
            return overwriting(self._law.gains, list(dict(value).values()))
        if key != "targets":
            return super()._prepare_key(key, value)
        changes = []
        for hand, keys in value.items():
            with below(hand):
                if hand not in self._targets:
                    raise KeyProblem(f"there is no hand '{hand}'", list_choices(hand, self._targets))
                changes.append(self._targets[hand].prepare(keys))
        return in_turn(*changes)

    def _switch(self, on: bool) -> None:
        """Each servo goes on from the rate and effort that it has. Switched off, the arm slows to rest and holds."""
        parts, law = self._context.parts, self._law
        servos, rows = parts.servos, law.servo_rows.tolist()
        rates = parts.engine.data.qvel[servos.law.dofs[rows]]
        efforts = parts.present.sample().joints[0, 2, rows] if parts.clock.tick else np.zeros(len(rows))
        by_effort = on and law.level == a.BY_FORCE
        with servos.commanding():
            for row, rate, effort in zip(rows, rates, efforts, strict=True):
                servos.command(row, "effort" if by_effort else "velocity", 0.0, rate, effort if by_effort else 0.0)
                servos.law.integral_effort[row] = 0.0 if by_effort else effort
        if on:
            law.forget()
        law.active, law.stage = on, a.STARTING if on else a.STOPPING
        law.commanded_rates[:] = servos.law.velocity[rows]
