"""How high a base's bandwidth k may be on a craft that bends or sloshes.

The loop measures and pushes at the base. There, a mode adds g·s² / (s² + 2ζω·s + ω²) to the rigid craft's answer of 1,
where g is the square of its recoil. A rate gain of 2k then adds g·k·cos φ to the mode's decay ζω, where φ is the loop's
lag at ω. So feedback damps a mode until it is a quarter of a period late, and feeds it from there on.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from onorbit.control.base.actuation import DEFAULT_PHASE, Actuation
from onorbit.control.base.allocators.allocator import TORQUE
from onorbit.control.base.notch import notch_response
from onorbit.devices.natural_modes import CoupledMode

FAINT = 0.05  # the g below which a mode is too weak to keep clear of, shape or notch
CLEARANCE = 4.0  # the loop crosses over at 2k, which this puts an octave below the mode
LEAST_DAMPING_RATIO = 0.001  # that any structure is taken to have
FED_SHARE = 0.25  # of a mode's decay, for feedback and again for what is fed forward. The loop's own peak adds to it
LAG_MARGIN = 1.25  # on the loop's delay
MISTUNING = np.linspace(0.95, 1.05, 11)  # the frequencies that a mode may have in the loop, over its own


@dataclass(frozen=True)
class Margin:
    bandwidth: float  # rad/s
    mode: CoupledMode
    is_late: bool  # the loop feeds the mode, and does not merely come near it


def coupling(mode: CoupledMode, half: int) -> float:
    """Return g, of the base's translation or its rotation."""
    return float(mode.recoil[half : half + 3] @ mode.recoil[half : half + 3])


def margins(modes: Sequence[CoupledMode], actuation: Actuation, half: int) -> Iterator[Margin]:
    """Yield every bound that the modes set. They must come lowest first."""
    lightening = np.zeros((3, 3))
    for mode in modes:
        omega, g, recoil = math.tau * mode.frequency, coupling(mode, half), mode.recoil[half : half + 3]
        if g >= FAINT:  # a base that is held firmly lowers the mode by this root
            yield Margin(omega / math.sqrt(1 + g) / CLEARANCE, mode, False)
        # With a payload, the attitude loop already spares the base its rate gain against the links' sway.
        is_spared = half == TORQUE and actuation.stack.is_laden and mode.moves_links
        if g >= FAINT and omega * actuation.delay < math.pi and not is_spared:  # above it the base is that much lighter
            lightening += np.outer(recoil, recoil)
            yield Margin(DEFAULT_PHASE / (actuation.delay * (1 + np.linalg.norm(lightening, 2))), mode, True)
        notch = notch_response(actuation.avoidance.notches, omega * actuation.period * MISTUNING)
        yield Margin(_unfed_bandwidth(mode, actuation, half, notch), mode, True)


def least_smoothing(modes: Sequence[CoupledMode], actuation: Actuation, half: int) -> float:
    """To a mode that moves links, feeding their reaction forward is a rate gain of 1 / this time, with no notch."""
    bounds = (_unfed_bandwidth(mode, actuation, half, np.ones(1)) for mode in modes if mode.moves_links)
    return 0.5 / min(bounds, default=math.inf)


def _unfed_bandwidth(mode: CoupledMode, actuation: Actuation, half: int, notch: np.ndarray) -> float:
    omega = math.tau * mode.frequency
    lags = np.minimum(LAG_MARGIN * omega * actuation.delay - np.minimum(np.angle(notch), 0.0), math.pi)
    feeding = float(np.max(-np.cos(lags) * np.abs(notch))) * coupling(mode, half)
    if half == TORQUE and actuation.by_wheels:  # a torque that is held averages a fast mode out, as no pulse does
        feeding /= max(omega * actuation.period, 1.0)
    return FED_SHARE * max(mode.damping_ratio, LEAST_DAMPING_RATIO) * omega / feeding if feeding > 0.0 else math.inf
