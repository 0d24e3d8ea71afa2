"""Many environments on threads, against single ones."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import SyncVectorEnv
from scenes import link, robot

from onorbit.learning import ScenarioEnv, ScenarioVectorEnv
from tests.learning.craft import IMU, OBSERVATIONS, SCATTER


def test_noise_is_new_in_each_episode_and_follows_the_seed(make_task):
    envs = ScenarioVectorEnv(make_task(observations=IMU), 2)
    first, second = envs.reset(seed=3)[0], envs.reset()[0]
    assert len({tuple(row) for row in (*first, *second)}) == 4
    assert np.array_equal(envs.reset(seed=3)[0], first)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_vector_gives_the_bits_of_single_environments(make_task, threads, mode):
    task = make_task(
        observations=OBSERVATIONS | IMU,
        privileged={"ball": {"frame": "craft1", "to": "craft::c"}},
        scatter=SCATTER,
        duration=0.7,
        reward=lambda step: step["ball"].position[:, 0] + step.time + step.action[:, 1] - step.failed,
        failed=lambda step: step["arm"].position[:, 0] > 0.9,
        succeeded=lambda step: step["arm"].position[:, 2] > 0.4,
    )
    ours = ScenarioVectorEnv(task, 4, threads=threads, autoreset_mode=mode)
    theirs = SyncVectorEnv([lambda: ScenarioEnv(task)] * 4, autoreset_mode=mode)
    assert np.array_equal(ours.reset(seed=5)[0], theirs.reset(seed=5)[0])
    ends = np.zeros(2)
    for actions in np.random.default_rng(0).uniform(-1, 1, (30, 4, 6)):
        (*mine, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, mine, expected))
        assert all(map(np.array_equal, info.get("final_obs", ()), their_info.get("final_obs", ())))
        assert ("final_obs" in info) == ("final_obs" in their_info)
        ends += mine[2].sum(), mine[3].sum()
    assert ends.all()
    ours.close()


def test_without_autoreset_a_mask_resets_those_that_ended(make_task):
    envs = ScenarioVectorEnv(make_task(succeeded=lambda step: step.action[:, 0] > 0), 2, autoreset_mode="Disabled")
    actions = np.outer([0, 1], np.ones(6))
    with pytest.raises(ResetNeeded):
        envs.step(actions)
    envs.reset()
    ended = envs.step(actions)[2]
    with pytest.raises(ResetNeeded):
        envs.step(actions)
    envs.reset(options={"reset_mask": ended})
    assert [sim.time for sim in envs.sims] == [0.1, 0]


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_a_simulation_that_blows_up_fails_its_episode_and_no_other(make_task, step):
    rocket = {"name": "huge", "direction": [1, 0, 0], "max_thrust": 1e9}
    body = {"xml": robot(link("base")), "thrusters": [rocket]}
    fields = {"actions": {"craft::thrusters": "setpoint"}, "observations": {"base": {"frame": "craft"}}}
    envs = ScenarioVectorEnv(make_task({"step": step}, [body], **fields), 3, threads=1)
    envs.reset()
    seen, rewards, terminated, _, info = envs.step([[0], [1], [0]])
    assert (terminated.tolist(), rewards.tolist()) == ([False, True, False], [0, -1, 0])
    assert "craft::base" in info["stop_reason"][1]
    assert seen in envs.observation_space
    for _ in range(2):
        assert not envs.step(np.zeros((3, 1)))[2].any()
    assert [sim.time for sim in envs.sims] == pytest.approx([0.3, 0.1, 0.3])
