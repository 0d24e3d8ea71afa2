"""The `task_space` controller: one or several hands follow their targets while the base floats."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.stateful import Saved, fill_absent, saved
from onorbit.control.arm import arm as a
from onorbit.control.arm.keys import GainKeys, TaskSpaceKeys
from onorbit.control.arm.layout import choose_joints, lay_out, refuse_efforts_into_flexure, rows_for, rows_to_latches
from onorbit.control.arm.load import choose_limits, make_pace, weigh_arm
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import Controller, ControllerKeys, overwriting
from onorbit.control.frame import TrackedFrame
from onorbit.control.guidance.course import UNDER_WAY
from onorbit.control.guidance.shaper import shaper_of
from onorbit.control.guidance.target import Target
from onorbit.control.guidance.watch import make_target_watch
from onorbit.control.status import Status, status_output
from onorbit.control.values import AXES, Axis
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.parts.commands import Change, in_turn

FAR_LENGTHS = 0.05  # of the arm: a hand that stays farther from its reference has lost it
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
    _saved = saved(law="_law", rotor_momenta="_rotor_momenta")

    def __init__(self, name: str, keys: TaskSpaceKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, assembly = context.parts, context.assembly(self._model)
        if keys.reactionless and not assembly.floats:
            raise KeyProblem(f"the base of '{self._model}' does not float", "Remove it.", ["reactionless"])
        hands = self._find_hands(keys, assembly)
        rows = choose_joints(parts, assembly, self._model, keys.joints, [frame for frame, _ in hands.values()])
        for hand, (frame, _) in hands.items():
            if not set(rows) & {*rows_for(parts, assembly, frame), *rows_to_latches(parts, assembly)}:
                mend = "Name a link at the end of an arm, and any `joints` among those that lead to it."
                raise KeyProblem("none of the joints moves it", mend, ["hands", hand] if hand else ["hand"])
        if keys.level == "force":
            refuse_efforts_into_flexure(parts, rows)
        self.joints = tuple(parts.mechanism.coordinates[row].name for row in rows)
        self._claims = frozenset(f"joint '{joint}'" for joint in self.joints)
        self._law = law = lay_out(parts, assembly, keys, rows, list(hands.values()), self._period)
        law.gains[:] = math.nan, *OTHER_GAINS.values()
        self._paces = []
        self._rotor_momenta = parts.engine.scene.bodies.stored_momentum  # the law reads them before a step writes them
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
            if parts.mechanism.spare_welds:
                self._paces.append(make_pace(law, target.guidance))
                parts.engine.attach(self._paces[-1])
        parts.engine.attach(law)
        for hand, target in self._targets.items():
            label = f"the hand '{hand}' of '{name}'" if hand else f"'{name}'"
            parts.engine.attach(make_target_watch(label, target.guidance, FAR_LENGTHS * law.length))
        self.outputs = {"status": status_output(parts.clock, law, list(self._targets.values()), self._status_type)}

    @property
    def gains(self) -> dict[str, float]:
        """Those in use now, by their keys."""
        weigh_arm(self._context.parts.engine.scene, self._law)
        return dict(zip(GainKeys.model_fields, [self._law.bandwidth, *self._law.gains[1:].tolist()], strict=True))

    def _prepare_checked(self, keys: ControllerKeys, given: Collection[str]) -> Change:
        return in_turn(super()._prepare_checked(keys, given), self._choose_limits)

    def _engine_started(self) -> None:
        self._choose_limits()

    def _choose_limits(self) -> None:
        """So that the status can tell the time left before a new target has begun."""
        for pace in self._paces:
            if pace.guidance.progress.stage != UNDER_WAY:
                choose_limits(self._context.parts.engine.scene, pace)

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, rotor_momenta=np.zeros_like(self._rotor_momenta))

    def _find_hands(self, keys: TaskSpaceKeys, assembly: Assembly) -> dict[str, tuple[TrackedFrame, tuple[Axis, ...]]]:
        given = {name: (hand.frame, hand.controlled) for name, hand in keys.hands.items()}
        hands = {}
        for name, (frame_name, axes) in (given or {"": (str(keys.hand), None)}).items():
            with below(*(("hands", name) if name else ("hand",))):
                frame = self._context.frame(frame_name, self._model)
                if not (assembly.carries(frame.body) or assembly.could_latch(frame.body)):
                    mend = "Name one of its links, or a frame of a free craft that a gripper can latch to it."
                    raise KeyProblem(f"'{frame_name}' is no part of '{self._model}'", mend)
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
