import numpy as np
import pytest
from scenes import four_bar

import onorbit
from onorbit.learning import ScenarioEnv
from tests.learning.craft import CRAFT, play


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"actions": {}}, "actions: has 0 values"),
        ({"actions": ["craft::ja"]}, "actions: expected keys and values"),
        ({"actions": {"ja": "effort"}}, "actions.ja: there is no joint or actuator 'ja'. Did you mean 'craft::ja'"),
        ({"actions": {"craft::ja": "torque"}}, "Known: position, velocity, effort"),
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
