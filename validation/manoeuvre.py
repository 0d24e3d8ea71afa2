"""The ETS-VII arm manoeuvre in free space, flown by onorbit and by Pinocchio."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio

from tests.scenes import angle_between, history, simulate
from validation.pinocchio_reference import Array, floating_model, fly

# The published timing, less the 680 s in which nothing moves.
TIMES = (0.0, 2.5, 25.1, 64.5, 87.1, 95.0)
REACH = np.array([0, 0.2638, -0.3207, 0.0568, 0, 0])
SHARES = (0, 0, 1, 1, 0, 0)
JOINTS = [f"joint{number}" for number in range(1, 7)]


@dataclass(frozen=True)
class Manoeuvre:
    model_file: Path
    servos: str | Mapping[str, Any]  # as the scenario takes them

    def _load(self, interpolation: str, step: float) -> Any:
        points = [{"time": time, "positions": share * REACH} for time, share in zip(TIMES, SHARES, strict=True)]
        trajectory = {"joints": JOINTS, "interpolation": interpolation, "points": points}
        return simulate({"file": str(self.model_file), "servos": self.servos, "trajectories": [trajectory]}, step=step)

    def momentum_error(self, interpolation: str, step: float = 0.01) -> float:
        """The system's largest linear or angular momentum, over the arm's peak. The arm's is minus the base's."""
        sim = self._load(interpolation, step)
        samples = history(sim, TIMES[-1], rate=20)
        base, inertial = samples.links[:, 0], sim.model("craft")._description.links[0].inertial
        axes = np.array([pinocchio.Quaternion(row[3:7]).matrix() for row in base])
        offset = axes @ inertial.center
        linear = inertial.mass * (base[:, 7:10] + np.cross(base[:, 10:], offset))
        spin = np.einsum("nij,jk,nlk,nl->ni", axes, inertial.inertia, axes, base[:, 10:])
        angular = spin + np.cross(base[:, :3] + offset - samples.models[:, 0, :3], linear)
        system = np.linalg.norm(samples.momentum[:, 0].reshape(-1, 2, 3), axis=2).max(axis=0)
        return float((system / np.linalg.norm([linear, angular], axis=2).max(axis=1)).max())

    def attitude_errors(self, urdf: str, p: Array, d: Array) -> tuple[float, float]:
        """The base's angle from Pinocchio's, in rad, with the arm out and at the end."""
        sim, model = self._load("linear", 0.01), floating_model(urdf)
        for link, inertia in zip(sim.model("craft")._description.links, list(model.inertias)[1:], strict=True):
            if not np.allclose(link.inertial.inertia, inertia.inertia):  # both must fly a repaired inertia
                number = model.frames[model.getFrameId(link.name)].parentJoint
                model.inertias[number] = pinocchio.Inertia(inertia.mass, inertia.lever, link.inertial.inertia)

        def servos(time: float, inside: float, position: Array, velocity: Array) -> Array:
            piece = np.searchsorted(TIMES, inside) - 1
            slope = (SHARES[piece + 1] - SHARES[piece]) / (TIMES[piece + 1] - TIMES[piece])
            return p * ((SHARES[piece] + slope * (time - TIMES[piece])) * REACH - position) + d * (
                slope * REACH - velocity
            )

        errors = []
        for time, expected in fly(model, pinocchio.neutral(model), np.zeros(model.nv), TIMES, servos).items():
            sim.advance(time - sim.time)
            errors.append(angle_between(sim.link("craft::base_link").state("world").orientation, expected[3:7]))
        return max(errors[:-1]), errors[-1]
