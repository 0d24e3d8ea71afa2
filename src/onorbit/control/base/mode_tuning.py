"""Suits a base controller to its craft's modes: the ceilings of its default bandwidths, its notches and its shaper."""

import cmath
import math
from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.keys import KeyProblem
from onorbit.base.notes import NoteKind
from onorbit.control.base import actuation as a
from onorbit.control.base.allocators.allocator import FORCE, TORQUE
from onorbit.control.base.feedback import INTEGRAL_SHARE, bandwidth_of, smoothing_time
from onorbit.control.base.keys import BaseKeys, NotchKeys, PilotKeys
from onorbit.control.base.mode_margins import CLEARANCE, FAINT, coupling, least_smoothing, margins
from onorbit.control.base.notch import HIGHEST_NOTCH, notch_response, tune_notches
from onorbit.control.context import ControlContext
from onorbit.control.guidance.keys import ShaperType
from onorbit.control.guidance.shaper import pole_of, residual, tune_shaper
from onorbit.devices.natural_modes import CoupledMode, coupled_modes, has_flexure

MOST_CHOSEN = 3  # modes that it shapes or notches by itself
NOTABLE_SWING = 0.01  # of the most that a mode swings the base: one that is left with less needs no shaping
NOTCHED = 0.5  # a mode that other notches bring below this needs none of its own
NOTCH_PHASE = 0.125  # the most of a default bandwidth × the notches' delay
TOLERATED = 2.0  # times a default's bound, before a bandwidth that is given gets a warning
MOST_DAMPING_RATIO = 0.7  # of a pole that is shaped

GAIN_NAMES = {FORCE: "position_bandwidth", TORQUE: "bandwidth"}


class ModeTuning:
    """It has no state of its own: all that it finds goes into the actuation's `avoidance`."""

    def __init__(
        self, keys: BaseKeys, context: ControlContext, model: str, actuation: a.Actuation, halves: Sequence[int]
    ) -> None:
        self._engine, self._index = context.parts.engine, context.model_names.index(model)
        self._actuation, self._halves, self._notch = actuation, halves, keys.notch
        self._shaping = isinstance(keys, PilotKeys) and keys.shaping
        self._feeds_joints = isinstance(keys, PilotKeys) and keys.feed_forward
        # `rate_damping` has a rate gain of k, where the others have 2k.
        self._scale = 1.0 if isinstance(keys, PilotKeys) else 2.0
        self._is_flexible = has_flexure(self._engine)
        self.is_needed = bool(self._is_flexible or self._notch or self._shaping)
        highest = HIGHEST_NOTCH / actuation.period
        for index, frequency in enumerate(keys.notch.frequency or () if keys.notch else ()):
            if frequency > highest:
                cause = f"is too high for a controller that runs at {1 / actuation.period:g} Hz"
                raise KeyProblem(cause, f"Keep it to {highest:g} Hz, or raise the rate.", ["notch", "frequency", index])

    def tune(self) -> None:
        """For the craft as it is now."""
        modes, actuation = self._modes(), self._actuation
        avoidance = actuation.avoidance
        a.weigh_stack(self._engine.scene, actuation)
        if self._notch:
            self._tune_notches(modes, self._notch)
        for half in self._halves:
            bounds = (margin.bandwidth for margin in margins(modes, actuation, half))
            avoidance.ceilings[half // 3] = min(self._scale * min(bounds, default=math.inf), self._by_notches())
            avoidance.least_smoothing[half // 3] = least_smoothing(modes, actuation, half)
        if self._shaping and not self._shaping.frequency:
            self._tune_shaper(modes, self._shaping.type)

    def remarks(self) -> Iterator[tuple[NoteKind, str, str]]:
        """Yield a note for each bandwidth that a mode holds down, or that was given too high, with its key."""
        actuation, modes = self._actuation, self._modes()
        a.weigh_stack(self._engine.scene, actuation)
        for half in self._halves:
            given, ceiling = actuation.gains[a.BANDWIDTH + half // 3], self._by_notches()
            worst = min(margins(modes, actuation, half), key=lambda margin: margin.bandwidth, default=None)
            if worst and self._scale * worst.bandwidth < ceiling:
                ceiling, mode = self._scale * worst.bandwidth, worst.mode
                risk = "the loop answers too late for" if worst.is_late else "the loop comes near"
                risk += f" the mode of '{mode.part}' at {mode.frequency:.3g} Hz"
            else:
                risk = "the notch's lag makes the loop ring"
            if given > TOLERATED * ceiling:
                text = f"at {given:g} rad/s, {risk}. The default would be at most {ceiling:.2g} rad/s"
                yield "warning", text, GAIN_NAMES[half]
            elif math.isnan(given) and ceiling * actuation.delay < a.DEFAULT_PHASE:
                yield "info", f"its default is at most {ceiling:.2g} rad/s, beyond which {risk}", GAIN_NAMES[half]

    def idle_keys(self) -> Iterator[str]:
        """Name those that were left to find their own frequencies, and found none."""
        if self._shaping and not self._actuation.avoidance.shaper.count:
            yield "shaping"
        if self._notch and not self._actuation.avoidance.notches.count:
            yield "notch"

    def _modes(self) -> list[CoupledMode]:
        """Gearboxes and sprung joints alone do not count: the stack's looseness allows for them."""
        modes = coupled_modes(self._engine, self._index) if self._is_flexible else []
        return modes if any(mode.kind != "spring" for mode in modes) else []

    def _felt(self, mode: CoupledMode) -> float:
        return sum(coupling(mode, half) for half in self._halves)

    def _tune_notches(self, modes: Sequence[CoupledMode], keys: NotchKeys) -> None:
        notches, period = self._actuation.avoidance.notches, self._actuation.period
        phases = [math.tau * frequency * period for frequency in keys.frequency or ()]
        tune_notches(notches, phases, keys.width, keys.depth)
        for mode in () if phases else sorted(modes, key=self._felt, reverse=True):
            phase = math.tau * mode.frequency * period
            is_fit = self._felt(mode) >= FAINT and mode.frequency * period <= HIGHEST_NOTCH
            if is_fit and len(phases) < MOST_CHOSEN and abs(notch_response(notches, phase)) > NOTCHED:
                phases.append(phase)
                tune_notches(notches, phases, keys.width, keys.depth)
        notches.memory[notches.count :] = 0.0

    def _by_notches(self) -> float:
        """Return the bandwidth that they leave room for."""
        notches = self._actuation.avoidance.notches
        if not (self._notch and notches.count):
            return math.inf
        omegas = notches.phases[: notches.count] / self._actuation.period
        return self._scale * float(min(omegas.min() / CLEARANCE, NOTCH_PHASE / np.sum(self._notch.width / omegas)))

    def _tune_shaper(self, modes: Sequence[CoupledMode], kind: ShaperType) -> None:
        shaper, poles = self._actuation.avoidance.shaper, list[complex]()
        tune_shaper(shaper, kind, poles)
        a.survey_actuators(self._engine.scene, self._actuation)
        # A step of acceleration swings the base by g / ω².
        swings = [(self._felt(mode) / mode.frequency**2, mode) for mode in modes if self._felt(mode) >= FAINT]
        swings.sort(key=lambda pair: -pair[0])
        for swing, mode in swings:
            pole = self._pole_in_loop(mode)
            if len(poles) < MOST_CHOSEN and swing * residual(shaper, pole) > NOTABLE_SWING * swings[0][0]:
                poles.append(pole)
                tune_shaper(shaper, kind, poles)

    def _pole_in_loop(self, mode: CoupledMode) -> complex:
        """What rings after a slew is the closed loop, which lowers a mode as far as it holds the base against it."""
        omega = math.tau * mode.frequency
        pole = pole_of(omega, min(mode.damping_ratio, MOST_DAMPING_RATIO))
        for _ in range(40):
            mass = 1 + sum(coupling(mode, half) * self._held_share(mode, half, pole) for half in self._halves)
            decay = mode.damping_ratio * omega / mass
            pole = (pole - decay + 1j * cmath.sqrt(omega**2 / mass - decay**2)) / 2
        return pole_of(abs(pole), min(max(-pole.real / abs(pole), 0.0), MOST_DAMPING_RATIO))

    def _held_share(self, mode: CoupledMode, half: int, s: complex) -> complex:
        """Return the part of the base's recoil that the controller takes out, at a complex frequency."""
        actuation = self._actuation
        k, integral = bandwidth_of(actuation, half), actuation.gains[a.INTEGRAL]
        integral = INTEGRAL_SHARE * k if math.isnan(integral) else integral
        late = cmath.exp(-s * actuation.delay / 2)
        loop = late * (2 * actuation.gains[a.DAMPING_RATIO] * k * s + k * k * (1 + integral / s)) / s**2
        loop *= complex(notch_response(actuation.avoidance.notches, s.imag * actuation.period))
        if actuation.gains[a.DEADBAND + half // 3]:  # what rings on inside it is left to itself
            loop = 0.0
        is_fed = self._feeds_joints and mode.kind in ("beam", "spring")
        return complex((loop + is_fed * late / (1 + s * smoothing_time(actuation, half))) / (1 + loop))
