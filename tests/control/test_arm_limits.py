"""Task-space control at singularities and at the joints' limits."""

import numpy as np
import pytest
from scenes import history, limit, link, robot
from scipy.spatial.transform import Rotation

from validation.control_cases import LEVELS
from validation.control_scenes import arm, controlled, hand, motion_of, moved_by, servicer

each_level = pytest.mark.parametrize("level", LEVELS)


@each_level
@pytest.mark.parametrize("scale", [0.1, 1, 8])
def test_an_arm_of_any_size_comes_to_rest_short_of_what_it_cannot_reach_and_comes_back(level, scale):
    strong = dict.fromkeys(range(7), limit(-3, 3, 100 * scale**2, 1.5))
    model = servicer() | {
        "xml": robot(link("base", 200, np.multiply(scale**2, (60, 70, 80))), *arm(scale=scale, limits=strong))
    }
    sim = controlled(model, level=level)
    home, quick = hand(sim).position, {"speed": 0.5 * scale, "acceleration": 0.5 * scale}
    sim.device("arm").update(target={"position": home + scale * np.array([3, 0, 1]), **quick})
    samples = history(sim, 20, rate=20)
    assert np.linalg.norm(hand(sim).position - home) > 0.2 * scale
    assert np.abs(samples.joint_velocities).max() <= 1.5
    assert np.abs(samples.joint_velocities[-20:]).max() < 0.02
    sim.device("arm").update(target={"position": home, "orientation": motion_of(sim, samples, "craft::hand")[0, 3:7]})
    sim.advance(12)
    assert np.linalg.norm(hand(sim).position - home) < 1e-3 * scale


@each_level
def test_it_starts_from_a_singular_pose(level):
    sim = controlled(servicer(joint_positions={"j3": 1e-3}), level=level, target={"position": [0.4, 0, 2.1]})
    samples = history(sim, 15)
    assert np.abs(samples.joint_velocities).max() <= 1.5
    assert sim.device("arm").read().position_error < 1e-3


@each_level
def test_other_joints_take_over_from_one_at_its_limit(level):
    target = moved_by([-0.1, 0.5, 0])
    free = history(controlled(level=level, target=target), 9).joint_positions[:, 0]
    sim = controlled(servicer(arm(limits={0: limit(-3, 0.15, 100, 1.5)})), level=level, target=target)
    held = history(sim, 9).joint_positions[:, 0]
    assert free.max() > 0.2
    assert 0.13 < held.max() < 0.15
    assert sim.device("arm").read().position_error < 1e-4


@each_level
@pytest.mark.parametrize("seed", range(2))
def test_wild_targets_keep_every_limit(level, seed):
    rng = np.random.default_rng(seed)
    bounds = dict.fromkeys(range(7), limit(-1.6, 1.6, 30, 0.6))
    sim = controlled(servicer(arm(limits=bounds)), level=level)
    for _ in range(3):
        pose = {"position": rng.normal(0, 1.5, 3), "orientation": Rotation.random(rng=rng).as_quat()}
        sim.device("arm").update(
            target=pose | dict.fromkeys(("speed", "acceleration", "angular_speed", "angular_acceleration"), 20)
        )
        samples = history(sim, 5)
        assert np.abs(samples.joint_positions).max() < 1.6
        assert np.abs(samples.joint_velocities).max() <= 0.6 * (1 + 1e-3)
        assert np.abs(samples.joint_efforts).max() <= 30
