"""The `b_dot` controller: m = −k·Ḃ / |B|², with Ḃ the change of the field in the craft's axes since the last run.

The torque is −k times the part of the spin that lies across the field. The default k is Avanzini and Giulietti's
2·n·(1 + sin i)·I, with n the orbit's rate and I the least principal moment of inertia. Their i is the orbit's
inclination to the geomagnetic equator, for which that to the Earth's equator stands here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, call, routine
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import IDENTITY
from onorbit.base.stateful import saved
from onorbit.base.vec import Vec, cross, dot, load, norm, store
from onorbit.control.base.magnetic import Coils, command_dipole, take_coils
from onorbit.control.base.stack import Stack, angular_momentum, base_spin, make_stack, weigh
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import Controller, ControllerKeys
from onorbit.control.frame import TrackedFrame, frame_at, locate_frame
from onorbit.control.motion import rotate, unrotate
from onorbit.control.sensor_lookup import find_sensor
from onorbit.control.symmetric import least_eigenvalue
from onorbit.control.values import Positive
from onorbit.orbit.constants import MU
from onorbit.parts.commands import Change
from onorbit.parts.magnetorquers.law import field_at
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.magnetometer import Magnetometer
from onorbit.parts.sensors.noise import NoiseStream, NoisyChannels, add_noise
from onorbit.parts.sensors.settings import NO_AXIS_NOISE
from onorbit.physics.clock import Timer
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import TICK, Scene
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, vector

DEFAULT_RATE = 2.0  # Hz: a faster difference has more of the magnetometer's noise
MAX_TURN = 1.0  # rad between two runs. The command lags by that much, and from π/2 on it spins the craft up


class BDotKeys(ControllerKeys):
    gain: Positive | None = None
    """The torque for each rad/s of spin across the field, in N·m·s. At first it follows from the craft and orbit."""
    magnetometer: str | None = None
    """The sensor whose readings it uses, with their noise. By default it knows the true field."""
    detect_faults: bool = True
    """Whether it knows at once of a magnetorquer that is dead or stuck."""


@dataclass(frozen=True)
class BDotStatus:
    time: float
    active: float  # 1 or 0
    dipole: float  # A·m², in the controller's last run, as are the next two
    torque: float  # N·m
    saturated: float  # 1 while the magnetorquers give less than is wanted
    spin_error: float  # rad/s, of the base against world
    momentum: float  # N·m·s, without that of wheels


class BDotLaw(Component):
    active: Discrete[float] = 0.0
    dipole: Discrete[float] = 0.0
    torque: Discrete[float] = 0.0
    saturated: Discrete[float] = 0.0
    gain: Discrete[float] = math.nan
    last_field: Discrete[Floats]  # in the sensor's axes; zero before the first reading
    fastest_spin: Discrete[float] = 0.0  # rad/s, that it has met
    has_warned: Discrete[bool] = False
    period: int
    seconds: float  # between two runs
    stack: Stack
    weigh: int  # the callback's address
    coils: Coils
    sensor: TrackedFrame
    noise: NoisyChannels
    times: Floats  # scratch, as is the next: one reading
    readings: FloatRows
    is_fed: bool = False  # Python writes the reading before each run

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _detumble, self.period)]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        if self.has_warned or (turn := self.fastest_spin * self.seconds) <= MAX_TURN:
            return ()
        self.has_warned = True
        link = mechanism.link_name(self.sensor.body)
        return [f"'{link}' turns by {turn:.2g} rad between two runs of `b_dot`, which may spin it up. Raise the `rate`"]


class BDotProbe(Probe):
    law: BDotLaw

    @property
    def measure(self) -> Callback:
        return _measure


class BDot(Controller):
    _section = BDotKeys
    _takes_estimates = False
    _changeable = ("active", "gain")
    _saved = saved(law="_law")

    def __init__(self, name: str, keys: BDotKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, stack = context.parts, make_stack(context.parts.engine, context.assembly(self._model).root)
        if not context.assembly(self._model).floats:
            raise KeyProblem(f"the base of '{self._model}' does not float", "Give the model `root: free`.")
        coils, self._claims = take_coils(context, self._model, keys.detect_faults)
        sensor, fastest = frame_at(stack.base, IDENTITY), math.inf
        noise = NoiseStream(parts.seed, name, parts.step).channels(NO_AXIS_NOISE)
        if keys.magnetometer:
            with below("magnetometer"):
                device = find_sensor(parts, Magnetometer, "magnetometer", keys.magnetometer, self._model)
            spec, noise = device._spec, device._noisy
            sensor, fastest = frame_at(spec.body, spec.pose), spec.rate or math.inf
        if keys.rate is None:
            self._period = parts.clock.period(min(DEFAULT_RATE, fastest))
        elif keys.rate > fastest:
            raise KeyProblem("is faster than its magnetometer", f"Give up to {fastest:g} Hz.", ["rate"])
        self._law = law = BDotLaw(
            last_field=np.zeros(3),
            period=self._period,
            seconds=1 / self.rate,
            stack=stack,
            weigh=weigh.address,
            coils=coils,
            sensor=sensor,
            noise=noise,
            times=np.zeros(1),
            readings=np.zeros((1, 3)),
        )
        if keys.magnetometer and (device.outputs["field"]._is_held or device._spec.misalignment):
            law.is_fed = True
            parts.clock.add_timer(Timer(partial(self._take_reading, device), 0, self._period))
        parts.engine.attach(law)
        make_probe = partial(BDotProbe, width=6, law=law)
        self.outputs = {"status": LoopOutput(parts.clock, None, make_probe, _as_status)}

    def _take_reading(self, magnetometer: Magnetometer) -> None:
        self._law.readings[0] = magnetometer.read().magnetic_field

    def _prepare_key(self, key: str, value: Any) -> Change:
        return partial(setattr, self._law, key, value)

    def _switch(self, on: bool) -> None:
        law = self._law
        law.active, law.dipole, law.torque, law.saturated, law.last_field[:] = on, 0.0, 0.0, 0.0, 0.0
        law.coils.let_go()


def _as_status(time: Any, rows: Any) -> BDotStatus:
    return BDotStatus(time, *rows.T)


@Callback
def _detumble(scene: Scene, law: BDotLaw) -> None:
    if not law.active:
        return
    call(law.weigh, scene, law.stack)
    sensor = locate_frame(scene, law.sensor)
    true_world = field_at(scene, law.coils.law, sensor.position)
    if not law.is_fed:
        law.times[0] = scene.time
        store(law.readings[0], 0, unrotate(sensor, true_world))
        add_noise(law.noise, law.times, law.readings)
    field, last, wanted = load(law.readings[0], 0), load(law.last_field, 0), Vec(0, 0, 0)
    if norm(last) and norm(field) and norm(true_world):
        gain = _usual_gain(scene, law.stack) if math.isnan(law.gain) else law.gain
        wanted = (-gain / (law.seconds * dot(field, field))) * rotate(sensor, field - last)
    store(law.last_field, 0, field)
    dipole, is_saturated = command_dipole(scene, law.coils, wanted)
    law.dipole, law.torque, law.saturated = norm(dipole), norm(cross(dipole, true_world)), is_saturated
    law.fastest_spin = max(law.fastest_spin, norm(sensor.spin))


@routine
def _usual_gain(scene: Scene, stack: Stack) -> float:
    r = vector(scene.timetable, ORBIT_POSITION)
    normal = cross(r, vector(scene.timetable, ORBIT_VELOCITY))
    sine = math.hypot(normal.x, normal.y) / norm(normal) if norm(normal) else 0.0
    return 2.0 * math.sqrt(MU / norm(r) ** 3) * (1.0 + sine) * least_eigenvalue(stack.inertia)


@Callback
def _measure(scene: Scene, probe: BDotProbe) -> None:
    row, law = probe.rows[next_row(scene, probe)], probe.law
    call(law.weigh, scene, law.stack)
    row[0], row[1], row[2], row[3] = law.active, law.dipole, law.torque, law.saturated
    row[4], row[5] = norm(base_spin(scene, law.stack)), norm(angular_momentum(scene, law.stack))
