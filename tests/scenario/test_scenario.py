import json

import numpy as np
import pytest
from scenes import LOW_ORBIT, history, limit, load_quietly, notes_text, rotor, sdf_link, simulate, write_scenario

import onorbit

ARM = rotor(inner=limit(-1, 1), kind="revolute")


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ({"postion": [0, 0, 0]}, {}, r"models\[0\].postion: unknown key. Did you mean 'position'"),
        ({"position": [0, 0]}, {}, r"models\[0\].position: has too few values"),
        ({"orientation": [0, 0, 0, 0]}, {}, "orientation: is not a rotation"),
        ({"orientation": [0, 0, 1.57]}, {}, "Give 4: a quaternion as x, y, z, w"),
        ({}, {"orbit": {"altitude": 500}}, r"orbit.altitude: .*the altitude plus 6378\.137 km"),
        ({"name": "a::b"}, {}, "name: is not a model's name"),
        ({"joint_positions": {"jj": 0}}, {}, "joint_positions.jj: .*Did you mean 'j'"),
        ({"joint_positions": {"j": 90}}, {}, "joint_positions.j: 90 is outside the joint's limits.* rad"),
        ({"joint_velocities": {"j": [1, 2]}}, {}, "joint_velocities.j: has 2 values"),
        ({"servos": {"k*": {}}}, {}, "has no joint 'k\\*' to drive"),
        ({"servos": {"j": {"p": -1}}}, {}, "servos.j.p: -1 is not allowed"),
        ({"mount": "x::y", "root": "free"}, {}, "root: cannot go with `mount`"),
        ({}, {"format": 2, "tethers": []}, "format: this onorbit reads format 1"),
        ({}, {"step": 0}, "step: 0 is not allowed"),
        ({}, {"environment": {"atmosphere": "nrlmsis"}}, "atmosphere: NRLMSIS needs its solar indices"),
        ({}, {"packages": {"p": "nowhere"}}, "packages.p: there is no folder"),
        ({}, {"world": {"file": "model0.xml"}}, "world.file: holds a model, not a world"),
    ],
)
def test_a_bad_key_is_named_with_its_file_and_line(model, keys, message):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: .*{message}"):
        simulate({"xml": ARM} | model, **keys)


def test_models_need_files_and_names_of_their_own():
    with pytest.raises(onorbit.InputError, match="nothing to simulate"):
        simulate()
    with pytest.raises(onorbit.InputError, match=r"models\[1\].name: there is a model named 'craft' already"):
        simulate(ARM, {"xml": ARM, "name": "craft"})
    with pytest.raises(onorbit.InputError, match=r"models\[0\].file: .*absent.urdf"):
        simulate({"file": "absent.urdf"})


def test_a_quaternion_that_is_far_from_unit_length_is_scaled_with_a_warning(tmp_path):
    with pytest.warns(onorbit.OnorbitWarning, match="has length 1.414"):
        sim = onorbit.load(write_scenario(tmp_path, {"xml": ARM, "orientation": [1, 0, 0, 1]}))
    np.testing.assert_allclose(sim.joint("craft::j").axis, [0, -1, 0], atol=1e-15)
    assert "length" not in notes_text(simulate({"xml": ARM, "orientation": [0.707, 0, 0, 0.707]}))


def test_a_joints_own_entry_adds_to_a_pattern():
    sim = simulate({"xml": ARM, "servos": {"j": {"target": 0.5}, "*": {"p": 6, "target": 0.1}}})
    assert sim.joint("craft::j").effort == 3


def test_the_resolved_scenario_gives_the_same_run_from_another_folder(tmp_path):
    (tmp_path / "gains.yaml").write_text("c: {type: effort_controllers/JointPositionController, joint: j, pid: {p: 3}}")
    (tmp_path / "orbit.yaml").write_text(json.dumps(LOW_ORBIT))
    (tmp_path / "mine.py").write_text("def go(sim): sim.joint('craft::j').set_position(sim.time / 9)")
    keys = {"orbit": "orbit.yaml", "controllers": [{"python": "mine.py:go", "rate": 5}], "search_paths": ["."]}
    path = write_scenario(tmp_path, {"xml": ARM, "servos": "gains.yaml", "root": "lvlh"}, **keys)
    first = load_quietly(path, {"orbit.inclination": 51.6, "models.craft.position": [1, 2, 3]})
    (tmp_path / "other").mkdir()
    (tmp_path / "other/copy.yaml").write_text(json.dumps(first._scenario.resolved()))
    second = load_quietly(tmp_path / "other/copy.yaml")
    assert second._scenario.resolved() == first._scenario.resolved()
    np.testing.assert_array_equal(history(first, 3).links, history(second, 3).links)


def test_an_override_reaches_into_a_world_that_is_only_named(tmp_path):
    model = f'<model name="$(arg name)">{sdf_link("a")}</model>'
    (tmp_path / "w.xacro").write_text(
        f'<sdf version="1.9" xmlns:xacro="http://ros.org/wiki/xacro"><world name="w">{model}</world></sdf>'
    )
    (tmp_path / "s.yaml").write_text("world: w.xacro\nenvironment: {atmosphere: ussa76}")
    assert list(load_quietly(tmp_path / "s.yaml", {"world.args.name": "dock"}).models) == ["dock"]
    with pytest.raises(onorbit.InputError, match="'atmosphere' is a single value"):
        load_quietly(tmp_path / "s.yaml", {"environment.atmosphere.ap": 4})


def test_an_override_is_told_that_a_model_with_no_name_goes_by_its_index(tmp_path):
    (tmp_path / "s.yaml").write_text("models: [{file: servicer.urdf}]")
    with pytest.raises(onorbit.InputError, match="no `name` key goes by its index"):
        onorbit.load(tmp_path / "s.yaml", {"models.servicer.position": [0, 1, 0]})
