"""The base of the controllers that command a model's thrusters, wheels and CMGs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from onorbit.base.keys import KeyProblem
from onorbit.base.pose import IDENTITY, Pose
from onorbit.base.stateful import saved
from onorbit.control.base import actuation as a
from onorbit.control.base.allocators import choice, cmgs
from onorbit.control.base.allocators.allocator import FORCE, TORQUE, Allocator, no_allocator
from onorbit.control.base.allocators.thrusters import lay_out_thrusters
from onorbit.control.base.craft import ControlledCraft
from onorbit.control.base.keys import BaseKeys, PilotKeys
from onorbit.control.base.magnetic import Unloader, unloading_coils
from onorbit.control.base.mode_tuning import ModeTuning
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import MAX_PHASE, Controller, overwriting
from onorbit.control.guidance.shaper import shaper_of
from onorbit.control.values import AXES, Axis
from onorbit.parts.commands import Change, in_turn
from onorbit.physics.hooks import Component

# In the order of `Actuation.gains`.
GAINS = {
    "position_bandwidth": math.nan,
    "bandwidth": math.nan,
    "max_force": math.inf,
    "max_torque": math.inf,
    "position_deadband": 0.0,
    "deadband": 0.0,
    "damping_ratio": 1.0,
    "integral": math.nan,
}


class BaseController(Controller):
    """A subclass sets `_law`, and attaches it with `_attach`."""

    _saved = saved(law="_law")
    _law: a.BaseLaw

    def __init__(
        self,
        name: str,
        keys: BaseKeys,
        context: ControlContext,
        *,
        controlled: Sequence[Axis],
        link: str | None = None,
        point: Pose = IDENTITY,
        prefers_wheels: bool = True,
    ) -> None:
        super().__init__(name, keys, context)
        self._craft = craft = ControlledCraft(context, self._model, keys)
        with below("link"):
            self._own = craft.frame_on_base(link, point)
        self._controlled = np.isin(AXES, controlled).astype(float)
        pushes, turn_count = bool(self._controlled[:3].any()), int(self._controlled[3:].sum())
        by_wheels = craft.turns_by_wheels(keys, turn_count, prefers_wheels)
        self._claims = frozenset(f"the {axis} axis of '{self._model}'" for axis in controlled)
        if by_wheels:
            self._claims |= {f"the {craft.rotor_name} of '{self._model}'"}
        self._coils, claims = unloading_coils(context, self._model, keys)
        self._claims, self._unloading = self._claims | claims, min(keys.unloading, MAX_PHASE * self.rate)
        if pushes or (keys.unloading and not self._coils) or not by_wheels:
            thrusters, delay = self._take_thrusters(keys, by_wheels)
        elif keys.thrusters:
            raise KeyProblem("this controller fires no thrusters", "Add `torque_from: thrusters`.", ["thrusters"])
        else:
            thrusters, delay = no_allocator(craft.stack), 1 / self.rate
        if craft.cmgs and craft.uses_cmgs and by_wheels:
            delay = max(delay, cmgs.response_time(craft.cmgs, 1 / self.rate))
        elif keys.steering:
            raise KeyProblem("this controller steers no CMGs", "Remove it.", ["steering"])
        rotors, idle_rotors = craft.lay_out_rotors(keys, 1 / self.rate)
        self._actuation = a.Actuation(
            stack=craft.stack,
            weigh=craft.weigh,
            thrusters=thrusters,
            wheels=rotors,
            idle_rotors=idle_rotors,
            by_wheels=by_wheels,
            leans_on_wheels=by_wheels or not turn_count,
            unloading=0.0 if self._coils else min(keys.unloading, MAX_PHASE / delay),
            avoidance=a.make_avoidance(shaper_of(keys.shaping if isinstance(keys, PilotKeys) else None)),
            period=self._period * context.parts.engine.scene.step,
            delay=delay,
            gains=np.array(list(GAINS.values())),
            stored=np.zeros(3),
        )
        a.survey_actuators(context.parts.engine.scene, self._actuation)
        halves = [half for half in (FORCE, TORQUE) if self._controlled[half : half + 3].any()]
        self._tuning = ModeTuning(keys, context, self._model, self._actuation, halves)
        self._tunes = False  # modes can be found only once the engine has started
        if self._tuning.is_needed:
            context.parts.engine.attach(self._actuation.avoidance)
        self._warn_if_weak(thrusters, FORCE, "thrusters cannot push it, without turning it, along")
        if by_wheels:
            self._warn_if_weak(self._actuation.wheels, TORQUE, f"{craft.rotor_name} cannot turn it about")
        else:
            self._warn_if_weak(thrusters, TORQUE, "thrusters cannot turn it about")

    def _take_thrusters(self, keys: BaseKeys, by_wheels: bool) -> tuple[Allocator, float]:
        """Claim them and suit the rate to them. Return their allocator, and the time in which they answer."""
        craft, parts = self._craft, self._context.parts
        if craft.thrusters is None:
            raise KeyProblem(f"'{self._model}' has no thrusters", "Give them in the model's entry.")
        if keys.thrusters:
            with below("thrusters"):
                members = choice.matching(craft.thrusters.members, keys.thrusters)
        else:
            engines = choice.main_engines(craft.thrusters.members)
            members = [one for one in craft.thrusters.members if one.part.name not in engines]
            for engine in engines:
                text = f"it takes '{engine}' for a main engine, and fires that only if `thrusters` names it"
                parts.notes.add("info", text, self._context.where(self.name))
        self._claims |= {f"thruster '{one.part.name}' of '{self._model}'" for one in members}
        if keys.rate is None:
            self._period = parts.clock.period(1 / choice.usual_period(members))
        pushes, turns = self._controlled[:3].any(), craft.axes_turned(self._own, self._controlled[3:]) & (not by_wheels)
        allocator = lay_out_thrusters(
            members,
            craft.thrusters.commands,
            craft.stack,
            period=1 / self.rate,
            detects_faults=keys.detect_faults,
            minded=np.array([pushes, pushes, pushes, *turns], float),
        )
        if allocator is None:
            mend = "Give rockets a `max_thrust`, and propellers an `environment.medium`."
            raise KeyProblem(f"the thrusters of '{self._model}' give no thrust", mend)
        return allocator, choice.response_time(members, 1 / self.rate)

    def _warn_if_weak(self, allocator: Allocator, half: int, failing: str) -> None:
        lacking = allocator.directions_out_of_reach(half)
        if len(lacking) + self._controlled[half : half + 3].sum() > 3:
            self._warn(f"the {failing} {', '.join(lacking)} of the base of '{self._model}', so it may miss its aim")

    def _attach(self, *components: Component) -> None:
        for component in components:
            self._craft.attach_before_actuators(component)
        if self._coils:
            self._craft.attach_before_actuators(Unloader(law=self._law, coils=self._coils, gain=self._unloading))

    def _engine_started(self) -> None:
        self._tunes = self._tuning.is_needed
        self._tune()
        self._remark_on_gains()
        for key in self._tuning.idle_keys():
            text = f"it finds no mode that the base of '{self._model}' feels, so it does nothing for now"
            self._context.parts.notes.add("info", text, self._context.where(self.name, key))

    @property
    def gains(self) -> dict[str, float]:
        """Those in use now, by their keys."""
        raise NotImplementedError

    def _tune(self) -> None:
        if self._tunes:
            self._tuning.tune()

    def _remark_on_gains(self) -> None:
        for kind, text, key in self._tuning.remarks() if self._tunes else ():
            if key in self.gains:  # `rendezvous` pushes, but has no loop on its position
                self._context.parts.notes.add(kind, text, self._context.where(self.name, "gains", key))

    def _prepare_key(self, key: str, value: Any) -> Change:
        if key != "gains":
            return super()._prepare_key(key, value)
        given = dict(value)
        for name in ("bandwidth", "position_bandwidth"):
            self._check_bandwidth(name, given.get(name))
        return in_turn(overwriting(self._actuation.gains, [given.get(name) for name in GAINS]), self._remark_on_gains)

    def _switch(self, on: bool) -> None:
        """Switched off, it closes the valves, lets the wheels coast and stops the gimbals."""
        self._law.switch(on)
        if on:
            self._tune()
        self._actuation.thrusters.let_go()
        if self._coils:
            self._coils.let_go()
        if self._actuation.by_wheels:
            self._actuation.wheels.let_go()
