"""Task-space control, judged from the links' recorded motion and not from what the controllers report."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.examples import example_path
from tests.scenes import history
from validation.case import Case
from validation.control_scenes import controlled, motion_of

LEVELS = ("velocity", "acceleration", "force")


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def turn_since_start(motion: np.ndarray) -> float:
    """The greatest, in rad."""
    attitudes = Rotation.from_quat(motion[:, 3:7])
    return float((attitudes * attitudes[0].inv()).magnitude().max())


def circle_errors(level: str, jacobian: str) -> tuple[float, float]:
    """Return the hand's worst errors, in m and degrees, on one turn of 0.3 m radius that turns the base by 5°."""
    radius, period, ramp = 0.3, 20.0, 5.0
    circle = {"radius": radius, "period": period, "normal": [1, 0, 0], "start": [0, 0, 1], "turns": 1}
    sim = controlled(level=level, jacobian=jacobian, target={"frame": "world", "circle": circle})
    samples = history(sim, period + ramp + 1)
    hand = motion_of(sim, samples, "craft::hand")
    # The rate rises as 3s² − 2s³ and falls likewise.
    rise, fall = (np.clip((samples.time - start) / ramp, 0, 1) for start in (0, period))
    cruise = np.clip(samples.time, ramp, period + ramp) - ramp
    angle = 2 * np.pi / period * (cruise + ramp * (rise**3 - rise**4 / 2 - fall**3 + fall**4 / 2))
    expected = hand[0, :3] + radius * np.column_stack([0 * angle, -np.sin(angle), np.cos(angle) - 1])
    return float(np.linalg.norm(hand[:, :3] - expected, axis=1).max()), float(np.degrees(turn_since_start(hand)))


def circles() -> Iterator[Case]:
    for level in LEVELS:
        (distance, angle), (fixed_distance, _) = (circle_errors(level, kind) for kind in ("generalized", "fixed_base"))
        name = f"A hand on a circle of 0.3 m radius, base free, {level} level"
        yield Case(f"{name}: position", "The circle's formula", distance, 1e-3, "m")
        yield Case(f"{name}: attitude", "Its attitude at the start", angle, 0.1, "deg")
        ratio = distance / fixed_distance
        yield Case(f"{name}: error over that with a fixed-base Jacobian", "onorbit, changed so", ratio, 0.5, "")


def reactionless() -> Iterator[Case]:
    sim = onorbit.load(example_path("ets7-reactionless"))
    samples = history(sim, 50, rate=10)
    plain, still = (motion_of(sim, samples, f"{name}::base_link") for name in ("plain", "reactionless"))
    first, second = (motion_of(sim, samples, f"{name}::link_6")[:, :3] for name in ("plain", "reactionless"))
    gap, source = np.linalg.norm((first - first[0]) - (second - second[0]), axis=1).max(), "onorbit, in plain motion"
    ratio = turn_since_start(still) / turn_since_start(plain)
    yield Case("ETS-VII's turn in reactionless motion, over that in plain motion", source, ratio, 0.01, "")
    yield Case("The distance between their hands' paths, of 0.4 m", source, float(gap), 1e-3, "m")


def visual_servoing() -> Iterator[Case]:
    sim = onorbit.load(example_path("humanoid"))
    sim.advance(17)
    rail, misses = sim.link("station::handrail").state("world"), []
    for side, along in (("left", 0.25), ("right", -0.25)):
        place = rail.position + Rotation.from_quat(rail.orientation).apply([0, along, 0])
        misses.append(float(np.linalg.norm(sim.link(f"humanoid::{side}_hand").state("world").position - place)))
    yield Case("The humanoid's hands, led by its camera alone", "The handrail's true place", max(misses), 2e-3, "m")


CHECKS = (circles, reactionless, visual_servoing)
