"""A linear model with named states, inputs and outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.extras import how_to_install
from onorbit.base.names import names_matching, unknown_name
from onorbit.devices.linear.coordinates import Coordinates, Places, frame_motion

SLOWEST = 1e-6  # rad/s, a turn in 73 days: a pole that is nearer to zero is a free motion

Patterns = str | Sequence[str] | None


@dataclass(frozen=True)
class PlantMode:
    """One real pole, or one of a complex pair."""

    frequency: float  # Hz, undamped: |pole| / 2π
    damping_ratio: float  # negative if it grows. A real pole has 1 or −1
    pole: complex  # 1/s
    state: str  # that takes the greatest part in it


@dataclass(frozen=True)
class OperatingPoint:
    coordinates: Coordinates
    point: tuple[Array, Array]
    layout: tuple[str, ...]  # the links of its simulation
    rows: Places  # of the plant's states among the coordinates
    signs: Array


@dataclass(frozen=True, eq=False, repr=False)
class Plant:
    """ẋ = drift + A·x + B·u and y = C·x + D·u, for small changes x, u and y from the operating point, in SI units."""

    A: Array
    B: Array
    C: Array
    D: Array
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    time: float  # of the operating point
    trim: Array  # the inputs there
    drift: Array  # zero if that is an equilibrium, or a steady motion
    _origin: OperatingPoint

    def __repr__(self) -> str:
        sizes = f"{len(self.states)} states, {len(self.inputs)} inputs and {len(self.outputs)} outputs"
        return f"<Plant at {self.time:g} s: {sizes}>"

    def modes(self) -> list[PlantMode]:
        """Return them from the slowest to the fastest. Free motions, whose poles are at zero, are left out."""
        from scipy.linalg import eig

        if not self.states:
            return []
        poles, left, right = eig(self.A, left=True)
        leading = np.argmax(np.abs(left * right), axis=0)  # by participation factors, which no choice of units changes
        modes = [
            PlantMode(abs(pole) / math.tau, 0.0 - pole.real / abs(pole), pole, self.states[state])
            for pole, state in zip(poles.tolist(), leading, strict=True)
            if pole.imag >= 0 and abs(pole) > SLOWEST
        ]
        return sorted(modes, key=lambda mode: mode.frequency)

    def select(self, states: Patterns = None, inputs: Patterns = None, outputs: Patterns = None) -> "Plant":
        """Return the part that these names or globs give, in their order. The other states are held at zero."""
        x, u = _chosen(states, self.states, "state"), _chosen(inputs, self.inputs, "input")
        y = _chosen(outputs, self.outputs, "output")
        if outputs is None:  # without the states that have gone
            gone = set(self.states) - {self.states[row] for row in x}
            y = [row for row in y if self.outputs[row] not in gone]
        return replace(
            self,
            A=self.A[x][:, x],
            B=self.B[x][:, u],
            C=self.C[y][:, x],
            D=self.D[y][:, u],
            states=tuple(self.states[row] for row in x),
            inputs=tuple(self.inputs[row] for row in u),
            outputs=tuple(self.outputs[row] for row in y),
            trim=self.trim[u],
            drift=self.drift[x],
            _origin=replace(self._origin, rows=self._origin.rows[x], signs=self._origin.signs[x]),
        )

    def deviation(self, sim: Any) -> Array:
        """Return x as it truly is now, in the simulation that it was made from or in another of that scenario."""
        origin, engine = self._origin, sim._engine
        if tuple(engine.mechanism.links) != origin.layout or engine.mechanism.model.nv != origin.coordinates.dof_count:
            raise InputError("the plant is of another scenario", mend="Linearize this simulation.")
        now = origin.coordinates.measure(engine.scene.state, frame_motion(engine, origin.coordinates.frame))
        return origin.signs * origin.coordinates.difference(now, origin.point, sim.time - self.time)[origin.rows]

    def to_scipy(self) -> Any:
        """Return a `scipy.signal.StateSpace`."""
        from scipy.signal import StateSpace

        return StateSpace(*map(np.array, (self.A, self.B, self.C, self.D)))

    def to_control(self) -> Any:
        """Return a `control.StateSpace`. It allows no dot in a name, so each is an underscore."""
        try:
            import control
        except ImportError:
            raise InputError("python-control is not installed", mend=how_to_install("control")) from None
        names = {
            key: [name.replace(".", "_") for name in getattr(self, key)] for key in ("states", "inputs", "outputs")
        }
        return control.ss(self.A, self.B, self.C, self.D, **names)


def _chosen(patterns: Patterns, names: Sequence[str], kind: str) -> list[int]:
    """The name of a vector stands for all its entries, and brackets in a glob for themselves."""
    if patterns is None:
        return list(range(len(names)))
    found: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        glob = str(pattern).replace("[", "[[]")
        if not (matches := names_matching(glob, names) or names_matching(f"{glob}[[]*]", names)):
            raise unknown_name(pattern, names, kind)
        found += matches
    return [names.index(name) for name in dict.fromkeys(found)]
