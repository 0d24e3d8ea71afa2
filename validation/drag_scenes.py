"""Small scenes for drag and solar pressure, on a circular equatorial orbit.

At time 0 lvlh has the world's axes, and the wind comes from +y.
"""

import json
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import onorbit

MU, EARTH_RADIUS, EARTH_RATE = 3.986004418e14, 6378137.0, 7.292115e-5
DRAG_COEFFICIENT = 2.2
PUBLISHED_DENSITY = {150: 2.076e-9, 180: 5.194e-10, 200: 2.541e-10, 250: 6.073e-11, 300: 1.916e-11}  # USSA76, by km
INERTIAL = '<inertial><mass value="100"/><inertia ixx="40" iyy="40" izz="40" ixy="0" ixz="0" iyz="0"/></inertial>'


def words(numbers: ArrayLike) -> str:
    return " ".join(map(repr, np.asarray(numbers, dtype=float).tolist()))


def shape(geometry: str, at: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0), tag: str = "visual") -> str:
    return f'<{tag}><origin xyz="{words(at)}" rpy="{words(rpy)}"/><geometry>{geometry}</geometry></{tag}>'


def box(size: ArrayLike, at: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0), tag: str = "visual") -> str:
    return shape(f'<box size="{words(size)}"/>', at, rpy, tag)


def link(name: str, *shapes: str) -> str:
    return f'<link name="{name}">{INERTIAL}{"".join(shapes)}</link>'


def craft(*shapes: str, more: str = "", **keys: Any) -> dict[str, Any]:
    """A scenario's model whose link `base` has `shapes`. `more` is further URDF."""
    return {"urdf": f'<robot name="craft">{link("base", *shapes)}{more}</robot>', **keys}


def load(
    models: Sequence[dict[str, Any]], altitude: float = 200, step: float = 0.01, orbit: Any = None, **environment: Any
) -> "onorbit.Simulation":
    """The models are named m0, m1 and so on. `altitude` is in km."""
    with tempfile.TemporaryDirectory() as name:
        folder, entries = Path(name), []
        for index, model in enumerate(models):
            (folder / f"m{index}.urdf").write_text(model["urdf"])
            keys = {key: value for key, value in model.items() if key != "urdf"}
            entries.append({"name": f"m{index}", "file": f"m{index}.urdf", **keys})
        circular = {"semi_major_axis": EARTH_RADIUS / 1000 + altitude, "eccentricity": 0, "inclination": 0}
        scenario = {"step": step, "orbit": orbit or circular, "environment": environment, "models": entries}
        (folder / "scenario.yaml").write_text(json.dumps(scenario, default=list))
        return onorbit.load(folder / "scenario.yaml")


def wind(simulation: "onorbit.Simulation", name: str = "m0::base") -> NDArray[np.float64]:
    """The velocity of a link's origin through the air."""
    state = simulation.link(name).state("eci")
    return state.velocity - np.cross((0, 0, EARTH_RATE), state.position)


def pressure(altitude: int = 200) -> float:
    """½ ρ C_D v² on the orbit, from the published density."""
    radius = EARTH_RADIUS + 1000 * altitude
    return PUBLISHED_DENSITY[altitude] * DRAG_COEFFICIENT * (math.sqrt(MU / radius) - EARTH_RATE * radius) ** 2 / 2


def struck(simulation: "onorbit.Simulation", name: str = "m0::base") -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A link's drag force and torque over the dynamic pressure that the reference's density gives: m² and m³."""
    wrench, velocity = simulation.link(name).wrenches()["drag"], wind(simulation, name)
    per_area = simulation.orbit.air_density * DRAG_COEFFICIENT * (velocity @ velocity) / 2
    return wrench.force / per_area, wrench.torque / per_area


def relative_error(found: ArrayLike, expected: ArrayLike) -> float:
    return float(np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected))
