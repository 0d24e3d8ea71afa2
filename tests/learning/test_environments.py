"""Any scenario as an environment, against the same commands and readings through the simulation's own interface."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scenes import link, robot

import onorbit
from onorbit.learning import ScenarioEnv
from tests.learning.craft import CRAFT, IMU, OBSERVATIONS, SCATTER, play


@pytest.mark.parametrize("way", ["compiled", "controller", "tap", "auto"])
def test_actions_and_observations_are_those_of_the_simulation(make_task, way):
    task = make_task({"step": "auto"} if way == "auto" else {}, flat=False)
    env, sim, calls = ScenarioEnv(task), onorbit.load(task.scenario), []
    env.reset()
    if way == "controller":
        env.sim.attach_controller(lambda sim: calls.append(sim.time), rate=4)
    tap = env.sim.tap(100) if way == "tap" else None
    for action in np.random.default_rng(0).uniform(-1.3, 1.3, (10, 6)):
        seen, a = env.step(action)[0], np.clip(action, -1, 1)
        sim.joint("craft::ja").set_position(0.5 + 1.5 * a[0])
        sim.joint("craft::jb").set_velocity(0.5 + 1.5 * a[1])
        sim.joint("craft::jc").set_effort(4 * a[2])
        sim.device("craft::thrusters").set(np.maximum(a[3:5], 0))
        sim.device("craft::wheels").set_torques(0.2 * a[5:])
        sim.advance(0.1)
        assert env.sim.time == sim.time
        assert seen["arm_position"] == pytest.approx([each.position for each in sim.joints.values()], abs=1e-6)
        assert seen["arm_velocity"] == pytest.approx([each.velocity for each in sim.joints.values()], abs=1e-6)
        assert seen["wheel_speed"] == pytest.approx(sim.device("craft::wheels").read().speed, abs=1e-6)
        for name, value in vars(sim.link("craft::base").state("lvlh")).items():
            assert seen[f"base_{name}"] == pytest.approx(value, abs=1e-6)
            assert getattr(env.sim.link("craft::base").state("lvlh"), name) == pytest.approx(value, abs=1e-11)
    assert calls == ([0, 0.25, 0.5, 0.75] if way == "controller" else [])
    assert tap is None or len(tap.drain().time) == 101


def test_an_episode_goes_on_past_the_timetables_window(make_task):
    body = {"xml": robot(link("base")), "wheels": CRAFT["wheels"], "position": [5, 0, 0]}
    fields = {"actions": {"craft::wheels": "speed"}, "observations": {"base": {"frame": "craft"}}, "rate": 0.01}
    task = make_task({"step": 1}, [body], **fields, duration=1500)
    env, sim = ScenarioEnv(task), onorbit.load(task.scenario)
    sim.advance(1500)
    for _ in range(2):
        assert len(play(env, [0])[0]) == 15
        assert env.sim.model("craft").state().position == pytest.approx(sim.model("craft").state().position, abs=1e-9)


def test_the_policy_takes_a_joint_from_its_trajectory_and_its_brake(make_task):
    moving = CRAFT | {"trajectories": [{"joints": ["jb"], "points": [{"time": 1, "positions": [-1]}]}]}
    env = ScenarioEnv(make_task(models=[moving], actions={"craft::jb": "velocity"}))
    env.reset()
    for _ in range(2):
        for _ in range(10):
            env.step([0.1])
        assert env.sim.joint("craft::jb").velocity == pytest.approx(0.3, abs=0.02)
        env.sim.joint("craft::jb").brake()


def test_a_gripper_follows_the_sign_of_its_action_and_opens_at_a_reset(make_task):
    actions = {"craft_hand": {"mode": "capture", "target": "craft1::ball"}}
    env = ScenarioEnv(make_task(actions=actions, observations={"hand": {"device": "craft_hand"}}, flat=False))
    for _ in range(2):
        seen, _ = env.reset()
        assert (seen["hand_latched"], seen["hand_distance"]) == (0, pytest.approx(1.5))
        assert [env.step([sign])[0]["hand_latched"].item() for sign in (1, 0.1, 0, -1, 1)] == [1, 1, 0, 0, 1]


def test_a_gripper_that_starts_latched_can_be_opened(make_task):
    task = make_task(
        actions={"craft_hand": {"mode": "capture", "target": "craft1::ball"}},
        observations={"hand": {"device": "craft_hand", "fields": "latched"}},
        randomize=lambda sim, _: sim.device("craft_hand").capture("craft1::ball"),
    )
    env = ScenarioEnv(task)
    assert (env.reset()[0], env.step([-1])[0]) == (1, 0)


def test_the_checker_passes_with_sensors_and_pictures(make_task):
    observations = OBSERVATIONS | IMU | {"eye": {"device": "craft_eye_sensor"}}
    env = ScenarioEnv(make_task(observations=observations, scatter=SCATTER, flat=False), render_mode="rgb_array")
    with pytest.warns(UserWarning, match="not having a spec"):
        check_env(env)
    assert np.array_equal(env.reset()[0]["eye_pixels"], env.render())
    assert env.observation_space["eye_pixels"].dtype == np.uint8
