"""The reach and capture tasks: Gymnasium's checker passes, and a scripted policy solves them where chance does not."""

import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.spatial.transform import Rotation

import onorbit.learning

TOP_SPEED = 0.3  # rad/s, of an action of 1


def joint_rates(env, twist_in_hand_axes):
    """Damped least squares on the generalized Jacobian, for a velocity or for a velocity and a spin."""
    axes = Rotation.from_quat(env.sim.link("ets7::hand").state("world").orientation)
    twist = axes.apply(np.reshape(twist_in_hand_axes, (-1, 3))).ravel()
    jacobian = env.sim.model("ets7").dynamics.generalized_jacobian("ets7::hand")[: twist.size]
    rates = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(twist.size), twist) / TOP_SPEED
    return rates / max(1, np.abs(rates).max())


def reaching(env, seen):
    return joint_rates(env, 1.5 * seen["goal_position"])


def capturing(env, seen):
    pin = Rotation.from_quat(seen["fixture_orientation"]).apply([0, 0, 1])
    return [*joint_rates(env, [1.5 * seen["fixture_position"], 1.5 * np.cross([0, 0, 1], pin)]), 1]


def play(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    total, is_over = 0.0, False
    while not is_over:
        seen = {name: observation[part] for name, part in env.observation_slices.items()}
        observation, reward, terminated, truncated, info = env.step(policy(env, seen))
        total, is_over = total + reward, terminated or truncated
    return info["is_success"], total


@pytest.mark.parametrize("flat", [True, False])
@pytest.mark.parametrize("name", ["Reach", "Capture"])
def test_the_checker_finds_nothing(name, flat):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(f"onorbit/{name}-v0", flat=flat, render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize(("name", "policy"), [("Reach", reaching), ("Capture", capturing)])
def test_a_scripted_policy_solves_it_and_a_random_one_does_not(name, policy):
    env = gymnasium.make(f"onorbit/{name}-v0").unwrapped
    env.action_space.seed(0)
    for seed in range(10):
        solved, earned = play(env, policy, seed)
        assert solved, seed
        if seed < 3:
            by_chance, earned_by_chance = play(env, lambda env, _: env.action_space.sample(), seed)
            assert not by_chance
            assert earned_by_chance < earned


def test_an_open_gripper_captures_nothing():
    env = gymnasium.make("onorbit/Capture-v0", duration=8).unwrapped
    assert play(env, capturing, 0)[0]
    assert not play(env, lambda *given: [*capturing(*given)[:-1], -1], 0)[0]


def test_the_picture_shows_the_goal():
    env = gymnasium.make("onorbit/Reach-v0", render_mode="rgb_array")
    env.reset(seed=0)
    red, green, _ = env.render().astype(int).T
    assert red.shape == (320, 240)
    assert np.count_nonzero(red > 2 * green + 30) > 10


def test_make_vec_gives_the_threaded_environment():
    envs = gymnasium.make_vec("onorbit/Capture-v0", 2, threads=2, rate=20)
    assert isinstance(envs, onorbit.learning.ScenarioVectorEnv)
    envs.reset(seed=0)
    assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    assert [sim.time for sim in envs.sims] == [0.05, 0.05]
    envs.close()


def test_an_unknown_keyword_is_named():
    with pytest.raises(onorbit.InputError, match="Did you mean 'duration'"):
        gymnasium.make("onorbit/Reach-v0", durations=3)


def test_a_missing_extra_says_how_to_install_it():
    code = "import sys; sys.modules['gymnasium'] = None; import onorbit.learning"
    assert (
        "pip install '.[learn]'" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
