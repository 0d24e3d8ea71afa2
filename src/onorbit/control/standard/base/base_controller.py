"""The base of the controllers that command a model's thrusters and wheels."""

import math
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.section import KeyProblem, Section
from onorbit.control.standard.base import actuation as a
from onorbit.control.standard.base.bank import REACH_SIZE, no_bank
from onorbit.control.standard.base.keys import BaseKeys
from onorbit.control.standard.base.layout import lay_out_thrusters, lay_out_wheels, slowest_valve_cycle, thrust_lag
from onorbit.control.standard.base.stack import make_stack, weigh
from onorbit.control.standard.context import ControlContext
from onorbit.control.standard.controller import Change, Controller
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.physics.hooks import Component

THRUSTER_RATE = 20.0  # Hz, for thrusters that have no PWM cycle
MAX_PHASE = 0.5  # bandwidth × period: beyond it, holding a command makes the loop ring
# In the order of `Actuation.gains`.
GAINS = {
    "bandwidth": math.nan,
    "position_bandwidth": math.nan,
    "damping_ratio": 1.0,
    "integral": math.nan,
    "max_force": math.inf,
    "max_torque": math.inf,
}


class BaseController(Controller):
    """A subclass sets `_law`, whose `held` begins as `actuation` says, and attaches it with `_attach`."""

    _law: Component

    def __init__(self, name: str, keys: BaseKeys, context: ControlContext, *, pushes: bool, turns: bool) -> None:
        super().__init__(name, keys, context)
        parts = context.parts
        index = [one.name for one in parts.mechanism.placements].index(self.model)
        assembly, scoped = Assembly(parts.engine, index), parts.mechanism.placements[index].scoped
        if not assembly.floats:
            raise KeyProblem(f"the base of '{self.model}' does not float", "Give the model `root: free`.")
        thrusters: Any = parts.devices.get(scoped("thrusters"))
        wheels: Any = parts.devices.get(scoped("wheels"))
        by_wheels = self._takes_wheels(keys, thrusters is not None, wheels is not None, pushes, turns)
        self._wheels = wheels if by_wheels else None
        self._thrusters = thrusters if pushes or keys.unloading or not by_wheels else None
        self.claims = frozenset(f"'{device.name}'" for device in (self._thrusters, self._wheels) if device)

        stack, delay = make_stack(parts.engine, assembly.root), 1 / self.rate
        thruster_bank = no_bank(stack)
        if self._thrusters:
            cycle = slowest_valve_cycle(thrusters)
            if keys.rate is None:
                self.period = parts.clock.period(1 / cycle if cycle else THRUSTER_RATE)
            delay = max(1 / self.rate, cycle) + thrust_lag(thrusters)
            if (bank := lay_out_thrusters(thrusters, stack, 1 / self.rate, keys.detects_faults)) is None:
                mend = "Give rockets a `max_thrust`, and propellers an `environment.medium`."
                raise KeyProblem(f"the thrusters of '{self.model}' give no thrust", mend)
            thruster_bank = bank
        self._first_driven = thrusters._rockets.commands if self._thrusters else wheels._law
        self._actuation = a.Actuation(
            stack=stack,
            weigh=weigh.address,
            thrusters=thruster_bank,
            wheels=lay_out_wheels(wheels, stack) if wheels else no_bank(stack),
            by_wheels=by_wheels,
            unloading=min(keys.unloading, MAX_PHASE / delay),
            delay=delay,
            gains=np.array(list(GAINS.values())),
            stored=np.zeros(3),
        )
        self._attach(self._actuation.thrusters, self._actuation.wheels)

    def _takes_wheels(self, keys: BaseKeys, has_thrusters: bool, has_wheels: bool, pushes: bool, turns: bool) -> bool:
        by_wheels = turns and (has_wheels if keys.torque_from is None else keys.torque_from == "wheels")
        if by_wheels and not has_wheels:
            raise KeyProblem(f"'{self.model}' has no wheels", "Give the model `wheels`.", ["torque_from"])
        if keys.unloading and not by_wheels:
            raise KeyProblem("this controller turns no wheels", "Remove it.", ["unloading"])
        if not has_thrusters and (pushes or keys.unloading or not by_wheels):
            lacking = "thrusters" if pushes or has_wheels or keys.torque_from else "wheels or thrusters"
            raise KeyProblem(f"'{self.model}' has no {lacking}", "Give them in the model's entry.")
        return by_wheels

    def _attach(self, *components: Component) -> None:
        """Ahead of the actuators, so that a command acts in the step in which it is given."""
        for component in components:
            self._context.parts.engine.attach(component, before=self._first_driven)

    def _prepare_key(self, key: str, value: Any) -> Change:
        return self._prepare_gains(value) if key == "gains" else super()._prepare_key(key, value)

    def _prepare_gains(self, gains: Section) -> Change:
        given = gains.model_dump(exclude_none=True)
        for key in ("bandwidth", "position_bandwidth"):
            if given.get(key, 0.0) > MAX_PHASE * self.rate:
                mend = f"Keep it to {MAX_PHASE * self.rate:g} rad/s, or raise the rate."
                raise KeyProblem(f"is too high for a controller that runs at {self.rate:g} Hz", mend, [key])
        values = np.array([given.get(key, math.nan) for key in GAINS])
        return partial(np.copyto, self._actuation.gains, values, where=~np.isnan(values))

    def _switch(self, on: bool) -> None:
        """Switched off, it closes the valves and lets the wheels coast."""
        self._law.held[:] = self._actuation.thrusters.held[REACH_SIZE:] = 0.0
        self._law.held[a.IS_ACTIVE] = on
        if self._thrusters and not on:
            self._thrusters.set(np.zeros(len(self._thrusters.names)))
        if self._wheels and not on:
            self._wheels.set_torques(np.zeros(len(self._wheels.names)))
