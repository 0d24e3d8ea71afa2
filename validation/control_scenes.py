"""A small servicer whose arms are heavy for its base, so that the base moves a good deal."""

from typing import Any

import numpy as np

from tests.scenes import joint, limit, link, robot, simulate

# Each link's axis, length and mass.
LINKS = [
    ((0, 0, 1), 0.2, 6.0),
    ((0, 1, 0), 0.4, 5.0),
    ((0, 0, 1), 0.4, 4.0),
    ((0, 1, 0), 0.4, 4.0),
    ((0, 0, 1), 0.4, 3.0),
    ((0, 1, 0), 0.15, 2.0),
    ((0, 0, 1), 0.15, 2.0),
]
BENT = (0.1, 0.2, 0.1, 1.5, 0.1, 0.9, 0.0)


def arm(
    prefix: str = "", at: Any = (0, 0, 0.5), scale: float = 1.0, inner: str = "", limits: dict[int, str] | None = None
) -> list[str]:
    """Seven joints `j0` to `j6` that end in the link `hand`. `limits` replaces some of their <limit>s."""
    parts, parent = [], "base"
    for index, (axis, full_length, mass) in enumerate(LINKS):
        name, length, radius = f"{prefix}l{index}", scale * full_length, scale * 0.06
        across = mass * (3 * radius**2 + length**2) / 12
        bounds = (limits or {}).get(index, limit(-3, 3, 100, 1.5))
        parts.append(link(name, mass, (across, across, mass * radius**2 / 2), (0, 0, length / 2)))
        parts.append(joint(f"{prefix}j{index}", parent, name, "revolute", at, axis=axis, inner=bounds + inner))
        parent, at = name, (0, 0, length)
    return [*parts, link(f"{prefix}hand", 0), joint(f"{prefix}tool", parent, f"{prefix}hand", "fixed", at)]


def servicer(*arms: list[str], prefixes: tuple[str, ...] = ("",), **keys: Any) -> dict[str, Any]:
    parts = [part for one in arms or [arm()] for part in one]
    positions = {f"{prefix}j{index}": angle for prefix in prefixes for index, angle in enumerate(BENT)}
    return {"xml": robot(link("base", 200, (60, 70, 80)), *parts), "joint_positions": positions, **keys}


def controlled(*models: Any, scene: dict[str, Any] | None = None, **keys: Any) -> Any:
    """Load the servicer, or other models, with a task-space controller named `arm`."""
    hand = {} if "hands" in keys else {"hand": "hand"}
    control = {"arm": {"type": "task_space", "model": "craft", **hand, **keys}}
    return simulate(*(models or [servicer()]), control=control, **(scene or {}))


def motion_of(sim: Any, samples: Any, name: str) -> np.ndarray:
    """Return a link's (n, 13) motions in world."""
    return np.asarray(samples.links[:, sim.names.links.index(name)])


def hand(sim: Any, name: str = "craft::hand") -> Any:
    return sim.link(name).state("world")


def moved_by(shift: Any, **keys: Any) -> dict[str, Any]:
    """Return a target at this offset from where the servicer's hand starts."""
    return {"frame": "world", "position": hand(simulate(servicer())).position + shift, **keys}
