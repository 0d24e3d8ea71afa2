"""The `impedance` controller: task-space control of one hand that yields to the force at its wrist."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from onorbit.base.keys import KeyProblem, Keys, for_each_axis
from onorbit.base.stateful import saved
from onorbit.control.arm import admittance
from onorbit.control.arm.keys import Level, TaskSpaceKeys
from onorbit.control.arm.task_space import ArmStatus, TaskSpace
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import overwriting
from onorbit.control.frame import frame_at
from onorbit.control.sensor_lookup import find_sensor
from onorbit.control.values import Amount, Positive, Triple
from onorbit.parts.commands import Change
from onorbit.parts.sensors.force_torque import ForceTorque
from onorbit.physics.clock import Timer

NOISE_ROWS = 4096  # samples of the sensor's noise that are drawn at once
# As `Admittance.terms` has them: critically damped at 5 rad/s.
DEFAULT_TERMS = ((20.0, 2.0), (200.0, 20.0), (500.0, 50.0), (0.0, 0.0))

Positives = Annotated[tuple[Positive, Positive, Positive], BeforeValidator(for_each_axis)]
Amounts = Annotated[tuple[Amount, Amount, Amount], BeforeValidator(for_each_axis)]


class ImpedanceTermKeys(Keys):
    """They are in the order of `Admittance.terms`."""

    mass: Positives | None = None
    """In kg, for all axes or for each. At first 20."""
    inertia: Positives | None = None
    """In kg·m², for all axes or for each. At first 2."""
    damping: Amounts | None = None
    """In N·s/m, for all axes or for each. At first 200."""
    angular_damping: Amounts | None = None
    """In N·m·s/rad, for all axes or for each. At first 20."""
    stiffness: Amounts | None = None
    """In N/m, for all axes or for each. At first 500."""
    angular_stiffness: Amounts | None = None
    """In N·m/rad, for all axes or for each. At first 50."""
    force: Triple | None = None
    """That the hand should apply, in N. At first none."""
    torque: Triple | None = None
    """That the hand should apply, in N·m. At first none."""


class ImpedanceKeys(TaskSpaceKeys):
    level: Level = "acceleration"
    """Whether it finds the joints' velocities, their accelerations or their efforts."""
    hand: str
    """The link or frame to control."""
    sensor: str
    """The force-torque sensor in the wrist."""
    impedance: ImpedanceTermKeys | None = None
    """How the hand yields, in the axes of its reference. A term that is left out keeps its value."""
    max_shift: Positive = 0.3
    """The most that it yields along each axis, in m."""
    max_turn: Positive = 0.5
    """The most that it yields about each axis, in rad."""


@dataclass(frozen=True)
class ImpedanceStatus(ArmStatus):
    force: float  # N, as the sensor reads it
    torque: float  # N·m, about the hand's origin
    deflection: float  # m


class Impedance(TaskSpace):
    _section = ImpedanceKeys
    _changeable = ("active", "target", "gains", "impedance")
    _status_type = ImpedanceStatus
    _saved = saved(admittance="_admittance", noise_timer="_noise_timer")

    def __init__(self, name: str, keys: ImpedanceKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, guidance = context.parts, self._targets[""].guidance
        with below("sensor"):
            sensor = find_sensor(parts, ForceTorque, "force-torque sensor", keys.sensor, self._model)
            output: Any = sensor.outputs["wrench"]
            probe, spec = (output._measured if output._is_held else output)._make_buffer().wrench, sensor._spec
            if guidance.own.body not in probe.beyond:
                raise KeyProblem(f"'{keys.hand}' does not hang from this sensor's joint", "Name one in the wrist.")
        if spec.settings.force_range or spec.settings.torque_range:
            parts.notes.add(
                "warning", f"'{name}' feels the whole load, even beyond the range of its sensor", spec.where
            )
        noises = [*spec.settings.force_noise, *spec.settings.torque_noise]
        self._noisy = spec.stream.channels([noise.model_copy(update={"precision": 0.0}) for noise in noises])
        period = parts.clock.period(spec.rate) if spec.rate and spec.rate < self.rate else self._period
        self._admittance = admittance.Admittance(
            shift=np.zeros(6),
            shift_rate=np.zeros(6),
            reading=np.zeros(6),
            arm=self._law,
            guidance=guidance,
            terms=np.repeat(DEFAULT_TERMS, 3, axis=1),
            travel=np.array([keys.max_shift, keys.max_turn]),
            sensor_frame=frame_at(spec.body, spec.pose),
            sensor_period=period,
            probe=probe,
            measure=probe.measure.address,
            sign=-probe.sign,
            noise=np.zeros((NOISE_ROWS, 6)),
            precisions=np.array([noise.precision for noise in noises]),
            scratch=np.zeros(6),
            is_fed=output._is_held,
        )
        guidance.is_compliant = True
        parts.engine.attach(self._admittance, before=self._law)
        self._noise_timer = parts.clock.add_timer(Timer(self._draw_noise, 0, NOISE_ROWS * period))
        if output._is_held:
            own_period = parts.clock.period(output.rate)
            parts.clock.add_timer(Timer(partial(self._take_reading, output), output._latency % own_period, own_period))

    def _take_reading(self, output: Any) -> None:
        sample = output.read()
        self._admittance.reading[:] = *sample.force, *sample.torque

    def _draw_noise(self) -> None:
        """The noise depends only on the tick, so the loop feels the very readings that the sensor's topic has."""
        clock, table = self._context.parts.clock, self._admittance.noise
        ticks = clock.tick + self._admittance.sensor_period * np.arange(1, NOISE_ROWS + 1)
        table[:] = self._noisy(ticks * clock.step, np.zeros_like(table))

    def _prepare_key(self, key: str, value: Any) -> Change:
        if key != "impedance":
            return super()._prepare_key(key, value)
        terms = np.reshape([given or [np.nan] * 3 for given in dict(value).values()], (-1, 6))
        return overwriting(self._admittance.terms, terms)

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._admittance.shift[:] = self._admittance.shift_rate[:] = 0.0
