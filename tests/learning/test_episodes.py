"""How an episode begins, and how it ends."""

import numpy as np
import pytest
from scenes import angle_between, joint, limit, link, robot

from onorbit import example_path
from onorbit.learning import ScenarioEnv, Task
from tests.learning.craft import CRAFT, play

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


@pytest.mark.parametrize(
    ("goal", "thrust", "ends"),
    [(None, 1, (True, False, True)), (np.inf, 1, (False, True, False)), (np.inf, 0, (True, False, False))],
)
def test_keeping_the_requirements_is_a_success_only_for_a_task_with_no_goal(make_task, goal, thrust, ends):
    fields = {"actions": {"craft::thrusters": "setpoint"}, "succeeded": goal and (lambda step: step.time > goal)}
    task = make_task({"requirements": MISSION["requirements"]}, **fields, duration=1)
    _, terminated, truncated, info = play(ScenarioEnv(task), [thrust, 0])
    assert (terminated, truncated, info["is_success"]) == ends


def test_a_drawn_duration_and_drawn_requirements_count(make_task):
    drawn = iter([{"duration": 0.3}, {"duration": 0.5, "requirements": MISSION["requirements"]}])
    env = ScenarioEnv(make_task({"duration": 1}, draw_overrides=lambda _: next(drawn)))
    assert [play(env, [-1 / 3, -1 / 3, 0, 0, 0, 0])[0] for _ in range(2)] == [[0, 0, 0], [0, 0, 0, 0, -1]]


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


def test_a_reward_sees_the_base_react_to_the_arm():
    task = Task(
        example_path("ets7"),
        actions={"ets7::joint[1-3]": "velocity"},
        observations={"base": {"frame": "ets7::base_link"}},
        reward=lambda step: -np.linalg.norm(step["base"].angular_velocity, axis=1),
    )
    rewards, *_ = play(ScenarioEnv(task), [0.1] * 3, limit=5)
    assert max(rewards) < 0
