"""Mappings in place of files, other names for keys, and the one rule for names and globs."""

import copy
import json

import jsonschema
import numpy as np
import pytest
from scenes import joint, limit, link, load_quietly, robot, simulate

import onorbit
from onorbit.scenario.json_schema import scenario_json_schema

ARM = robot(
    link("base", 10),
    *(link(name, center=(0.5, 0, 0)) for name in ("arm_1", "arm_2")),
    link("arm_tip", 0),
    joint("j_1", "base", "arm_1", "revolute", inner=limit()),
    joint("j_2", "arm_1", "arm_2", "revolute", (1, 0, 0), inner=limit()),
    joint("weld", "arm_2", "arm_tip", "fixed"),
)
JETS = {name: {"direction": [1, 0, 0], "max_thrust": 12} for name in ("aft_1", "aft_2", "main")}
USUAL = {
    "servos": {"j_1": {"effort_limit": 2, "speed_limit": 0.5, "target": 1}},
    "thrusters": [{"name": "jet", "link": "arm_1", "direction": [0, 1, 0], "max_thrust": 1, "specific_impulse": 60}],
    "tanks": [{"name": "fuel", "link": "arm_2", "propellant": 1}],
    "wheels": [{"name": "z", "link": "arm_1", "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 0.1, "max_speed": 5}],
    "grippers": {"hand": {"frame": "arm_2"}},
    "sensors": {"imu": {"type": "imu", "link": "arm_2"}},
}
OTHER = {
    "servos": [{"name": "craft::j_1", "max_torque": 2, "max_speed": 0.5, "target": 1}],
    "thrusters": {"jet": {"frame": "craft::arm_1", "direction": [0, 1, 0], "max_thrust": 1, "specific_impulse": 60}},
    "tanks": {"fuel": {"frame": "arm_2", "propellant": 1}},
    "wheels": {"z": {"frame": "arm_1", "axis": [0, 0, 1], "inertia": 0.01, "effort_limit": 0.1, "speed_limit": 5}},
    "grippers": [{"name": "hand", "link": "arm_2"}],
    "sensors": [{"name": "imu", "type": "imu", "frame": "arm_2"}],
}
GO = {"set": {"craft::thrusters": {"setpoints": {"jet": 1}}, "craft::wheels": {"torques": [0.1]}}}


@pytest.fixture
def craft(tmp_path, monkeypatch):
    (tmp_path / "arm.urdf").write_text(ARM)
    monkeypatch.chdir(tmp_path)
    return {"name": "craft", "file": "arm.urdf"}


def ending(sim):
    sim.advance(1)
    return np.hstack([*sim.state.values(), sim.device("craft_imu_sensor").read().linear_acceleration])


def test_both_spellings_give_the_same_run_and_pass_the_schema(craft):
    usual = {"models": [craft | USUAL], "phases": [{"name": "go", **GO}]}
    other = {"models": [craft | OTHER], "phases": {"go": GO}}
    assert np.array_equal(ending(onorbit.load(usual)), ending(onorbit.load(other)))
    jsonschema.validate(other, scenario_json_schema())


def test_a_mapping_is_run_left_unchanged_and_saved(craft, tmp_path):
    scenario = {
        "duration": 1,
        "models": [craft | OTHER | {"velocity": np.array([1.0, 0, 0]), "file": tmp_path / "arm.urdf"}],
    }
    before = repr(scenario)
    result = onorbit.run(scenario, "run", report=False)
    assert repr(scenario) == before
    assert np.array_equal(ending(onorbit.load(result.folder / "scenario.yaml")), ending(onorbit.load(scenario)))
    with pytest.raises(onorbit.InputError, match=r"^the scenario: models\[0\].postion: unknown key"):
        onorbit.load({"models": [craft | {"postion": [1, 0, 0]}]})


@pytest.mark.parametrize(("keys", "key"), [(USUAL, "effort_limit"), (OTHER, "max_torque"), (OTHER, "effort_limit")])
def test_an_override_replaces_a_key_under_either_name(craft, keys, key):
    sim = onorbit.load({"models": [craft | keys]}, {f"models.craft.wheels.z.{key}": 0.7})
    assert sim.device("craft::wheels").commands["torques"].limits.tolist() == [[-0.7, 0.7]]


@pytest.mark.parametrize(
    ("at", "value", "key", "text"),
    [
        (("wheels", "z", "effort_limit"), -1, "wheels.z.effort_limit", "greater than 0"),
        (("wheels", "z", "max_torque"), 1, "wheels.z.max_torque", "means the same as `effort_limit`"),
        (("wheels", "z", "name"), "y", "wheels.z.name", "is not 'z'"),
        (("thrusters", "jet", "max_thrust"), "much", "thrusters.jet.max_thrust", "expected a number"),
        (("grippers", 0, "link"), "arm_3", "grippers[0].link", "no link or frame 'arm_3'"),
        (("sensors", 0, "frame"), "arm_3", "sensors[0].frame", "no link 'arm_3'"),
        (("sensors", 0, "link"), "arm_1", "sensors[0].link", "means the same as `frame`"),
        (("servos", 0, "max_speed"), 0, "servos[0].max_speed", "greater than 0"),
    ],
)
def test_a_fault_is_placed_as_it_was_written(craft, tmp_path, at, value, key, text):
    keys = copy.deepcopy(OTHER)
    keys[at[0]][at[1]][at[2]] = value
    lines = json.dumps({"models": [craft | keys]}, indent=1)
    (tmp_path / "scenario.yaml").write_text(lines)
    with pytest.raises(onorbit.InputError, match=text) as refusal:
        onorbit.load("scenario.yaml")
    assert refusal.value.where.key == f"models[0].{key}"
    assert f'"{at[2]}": {json.dumps(value)}' in lines.splitlines()[refusal.value.where.line - 1]


def test_a_name_wins_over_a_glob_wherever_it_stands(craft):
    keys = {
        "joint_positions": {"craft::j_2": 0.2, "j_*": 0.5},
        "links": {"arm_2": {"mass": 3}, "craft::arm_*": {"mass": 2}},
    }
    sim = load_quietly({"models": [craft | keys | {"servos": ["j_*"], "brakes": "craft::j_1"}]})
    assert [joint.position for joint in sim.joints.values()] == [0.5, 0.2]
    assert [link.mass for link in sim.links.values()] == [10, 2, 3, 0]


def test_thrusters_are_commanded_by_name_and_the_others_keep_theirs():
    first = {"name": "first", "duration": 1, "set": {"craft::thrusters": {"setpoints": {"aft_2": 0.25, "aft_*": 1}}}}
    second = {"name": "second", "set": {"craft::thrusters": {"setpoints": {"main": 0.5}}}}
    sim = simulate({"xml": robot(link("ball", 12)), "thrusters": JETS}, phases=[first, second])
    sim.advance(2)
    assert sim.state["craft.velocity"][0] == pytest.approx(1.25 + 1.75)
    thrusters = sim.device("craft::thrusters")
    thrusters.set({"*": 0})
    thrusters.pulse({"main": 0.125})
    sim.advance(1)
    assert sim.state["craft.velocity"][0] == pytest.approx(3.125)
    with pytest.raises(onorbit.InputError, match="Did you mean 'main'"):
        thrusters.set({"aft_1": 1, "mian": 1})
    assert not thrusters.read().setpoint.any()


def test_naming_one_thruster_renews_only_its_own_watchdog():
    sim = simulate(
        {"xml": robot(link("ball", 12)), "thrusters": {name: jet | {"watchdog": 1} for name, jet in JETS.items()}}
    )
    sim.device("craft::thrusters").set({"main": 1})
    sim.advance(0.5)
    sim.device("craft::thrusters").update(setpoints={"aft_1": 1})
    sim.advance(3)
    assert sim.device("craft::thrusters").read().impulse == pytest.approx([12, 0, 12])
