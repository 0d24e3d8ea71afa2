"""Any scenario as an environment, against the same commands and readings through the simulation's own interface."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from scenes import LOW_ORBIT, angle_between, four_bar, joint, limit, link, robot, write_scenario

import onorbit
from onorbit.learning import ScenarioEnv, ScenarioVectorEnv, Task

LIMIT = limit(-1, 2, effort=4, velocity=3)
CRAFT = {
    "xml": robot(
        link("base", 20, (2, 3, 4), shape='<box size="0.5 0.5 0.5"/>'),
        *(link(name, center=(0.3, 0, 0)) for name in "abc"),
        joint("ja", "base", "a", "revolute", (0.5, 0, 0), inner=LIMIT),
        joint("jb", "a", "b", "revolute", (0.5, 0, 0), axis=(0, 1, 0), inner=LIMIT),
        joint("jc", "b", "c", "revolute", (0.5, 0, 0), inner=LIMIT),
    ),
    "thrusters": [
        {"name": "aft", "direction": [1, 0, 0], "max_thrust": 2, "watchdog": 0.05},
        {"name": "side", "direction": [0, 1, 0], "max_thrust": 1, "position": [0.2, 0, 0]},
    ],
    "wheels": [{"name": "yaw", "axis": [0, 0, 1], "inertia": 0.02, "max_torque": 0.2, "max_speed": 600}],
    "grippers": {"hand": {"frame": "c", "distance": 10, "angle": 3.2, "speed": 10, "angular_speed": 10}},
    "sensors": {
        "imu": {"type": "imu", "angular_velocity_noise": {"stddev": 0.01, "bias_stddev": 0.1}},
        "eye": {"type": "camera", "width": 8, "height": 6, "position": [0.3, 0, 0]},
    },
}
BALL = {"xml": robot(link("ball", shape='<sphere radius="0.2"/>')), "position": [3, 0, 0]}
ACTIONS = {
    "craft::ja": "position",
    "craft::jb": {"mode": "velocity", "range": [-1, 2]},
    "craft::jc": "effort",
    "craft::thrusters": "setpoint",
    "craft::wheels": "torque",
}
OBSERVATIONS = {"arm": {"joints": "craft::*"}, "base": {"frame": "craft::base"}, "wheel": {"device": "craft::wheels"}}
SCATTER = {"craft::j*": {"position": 0.3, "velocity": 0.1}, "craft1": {"position": 0.5, "angular_velocity": 0.1}}
IMU = {"imu": {"device": "craft_imu_sensor", "fields": "angular_velocity"}}


@pytest.fixture
def make_task(tmp_path):
    def make(scenario=(), models=(CRAFT, BALL), **fields):
        path = write_scenario(tmp_path, *models, **{"orbit": LOW_ORBIT, **dict(scenario)})
        return Task(path, **{"actions": ACTIONS, "observations": OBSERVATIONS, **fields})

    return make


def play(env, action, limit=200):
    env.reset(seed=0)
    rewards = []
    for _ in range(limit):
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    return rewards, terminated, truncated, info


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


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "learning.md").read_text()
    names = {}
    exec(page.split("```python")[2].split("```")[0], names)
    rewards, *_ = play(names["env"], [0.1] * 3, limit=5)
    assert max(rewards) < 0


def test_the_checker_passes_with_sensors_and_pictures(make_task):
    observations = OBSERVATIONS | IMU | {"eye": {"device": "craft_eye_sensor"}}
    env = ScenarioEnv(make_task(observations=observations, scatter=SCATTER, flat=False), "rgb_array")
    with pytest.warns(UserWarning, match="not having a spec"):
        check_env(env)
    assert np.array_equal(env.reset()[0]["eye_pixels"], env.render())
    assert env.observation_space["eye_pixels"].dtype == np.uint8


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
    ours = ScenarioVectorEnv(task, 4, threads, autoreset_mode=mode)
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


MISSION = {
    "phases": [
        {"name": "wait", "duration": 0.25},
        {"name": "leave", "until": {"of": "craft", "measure": "distance", "above": 0.01}, "timeout": 3},
    ],
    "requirements": [
        {"name": "steady", "of": "craft", "measure": "angular_speed", "below": 0.004},
        {"name": "moving", "of": "craft", "measure": "speed", "above": 0.005, "when": "end"},
    ],
}


@pytest.mark.parametrize(
    ("action", "rewards", "success"), [([1, 0], [1, 2], True), ([0, 0], [1, -1], False), ([0, 1], [-1], False)]
)
def test_phases_and_requirements_give_reward_and_end(make_task, action, rewards, success):
    env = ScenarioEnv(make_task(MISSION, actions={"craft::thrusters": "setpoint"}))
    for _ in range(2):
        earned, terminated, truncated, info = play(env, action)
        assert [reward for reward in earned if reward] == rewards
        assert (terminated, truncated, info["is_success"]) == (True, False, success)


def test_scatter_is_even_within_its_box_as_lvlh_sees_it(make_task):
    box = {"position": [0.5, 0, 0.1], "angle": [0, 0, 0.2], "velocity": 0, "angular_velocity": [0.1, 0, 0]}
    mimic = robot(
        *(link(name) for name in "abc"),
        joint("lead", "a", "b", "revolute", inner=limit(-0.1, 2)),
        joint("follow", "b", "c", "revolute", inner=limit(-5, 5) + '<mimic joint="lead" multiplier="-2"/>'),
    )
    fields = {"actions": {"craft::wheels": "torque"}, "scatter": {"craft": box, "craft1::*": {"position": 0.5}}}
    env = ScenarioEnv(make_task(models=[CRAFT, {"xml": mimic, "servos": {"lead": {}}}], **fields))
    draws = []
    for seed in range(200):
        env.reset(seed=seed)
        state, (lead, follow) = (
            env.sim.link("craft::base").state(),
            map(env.sim.joint, ["craft1::lead", "craft1::follow"]),
        )
        assert follow.position == pytest.approx(-2 * lead.position)
        assert lead.effort == pytest.approx(0, abs=1e-9)
        turn = angle_between(state.orientation, [0, 0, 0, 1])
        draws.append([*state.position, *state.velocity, *state.angular_velocity, turn, lead.position])
    top = np.array([0.5, 0, 0.1, 0, 0, 0, 0.1, 0, 0, 0.2, 0.5])
    assert np.max(draws, axis=0) == pytest.approx(top, rel=0.1, abs=1e-12)
    assert np.min(draws, axis=0) == pytest.approx([*-top[:-2], 0, -0.1], rel=0.1, abs=0.01)


def test_the_users_own_draws_follow_the_seed(make_task):
    task = make_task(
        draw_overrides=lambda random: {"models.craft.thrusters.side.max_thrust": random.uniform(1, 9)},
        randomize=lambda sim, random: sim.device("craft::thrusters").fail("aft", "stuck", random.uniform()),
        observations={"jets": {"device": "craft::thrusters", "fields": "thrust"}},
    )
    env, random = ScenarioEnv(task), np.random.default_rng(4)
    env.reset(seed=4)
    side, _, aft = random.uniform(1, 9), random.integers(2**63), 2 * random.uniform()
    assert env.step([0, 0, 0, 0, 1, 0])[0] == pytest.approx([aft, side])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"actions": {}}, "actions: has 0 values"),
        ({"actions": ["craft::ja"]}, "actions: expected keys and values"),
        ({"actions": {"ja": "effort"}}, "actions.ja: there is no joint or actuator 'ja'. Did you mean 'craft::ja'"),
        ({"actions": {"craft::ja": "torque"}}, "Use position or velocity or effort"),
        ({"actions": {"craft::ja": "efort"}}, "Did you mean 'effort'"),
        ({"actions": {"craft::j*": "effort", "craft::ja": "position"}}, "has an action already"),
        ({"actions": {"craft::ja": {"mode": "effort", "range": [-5, 5]}}}, "between -4 and 4"),
        ({"actions": {"craft::ja": {"mode": "effort", "range": [1, -1]}}}, "range: is empty"),
        ({"actions": {"craft::thrusters": {"mode": "setpoint", "range": [0, np.nan]}}}, "range"),
        ({"actions": {"craft_hand": "capture"}}, "Give a `target`"),
        ({"observations": {"x": {"frame": "craft", "device": "craft_hand"}}}, "must read one thing"),
        ({"observations": {"x": {"frame": "craft", "to": "moon"}}}, "observations.x: there is no frame 'moon'"),
        ({"observations": {"x": {"joints": "*", "fields": "speed"}}}, "there is no field 'speed'"),
        ({"observations": {"x": {"device": "craft_hand", "output": "gap"}}}, "there is no output 'gap'"),
        ({"privileged": {"arm": {"joints": "*"}}}, "also the name of an observation"),
        ({"scatter": {"craft::ja": {"angle": 1}}}, "only `position` and `velocity`"),
        ({"scatter": {"craft": {"position": -1}}}, "scatter.craft.position"),
        ({"models": [CRAFT | {"root": "lvlh"}], "scatter": {"craft": {"position": 1}}}, "does not fly free"),
        ({"models": [CRAFT, four_bar()], "scatter": {"craft1::drive": {"position": 1}}}, "closed loop"),
        ({"rate": 0}, "rate"),
        ({"camera": "craft_imu_sensor"}, "there is no rgb8 camera"),
        ({"reward": 3}, "reward: is not a function"),
        ({"reward": lambda step: step["arm"].position}, r"reward: gave float64 in the shape \(1, 3\)"),
        ({"reward": lambda step: np.nan}, "reward: gave NaN"),
        ({"failed": lambda step: None}, "failed: gave object"),
        ({"succeeded": lambda step: step["army"]}, "Did you mean 'arm'"),
        ({"draw_overrides": lambda random: {"models.craft.thrusters": CRAFT["thrusters"][:1]}}, "changes the actions"),
    ],
)
def test_a_bad_task_says_what_to_mend(make_task, fields, words):
    with pytest.raises(onorbit.InputError, match=words):
        play(ScenarioEnv(make_task(**fields)), np.zeros(6), limit=1)


def test_a_bad_action_changes_nothing(make_task):
    env = ScenarioEnv(make_task())
    env.reset()
    for action in ([0] * 5, [np.nan] * 6, "fast", None, np.zeros((1, 6))):
        with pytest.raises(onorbit.InputError, match="the action"):
            env.step(action)
    assert env.sim.time == 0
