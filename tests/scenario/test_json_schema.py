"""The schema must agree with loading: it admits what loads, and flags the slips that loading refuses."""

import re
from pathlib import Path

import jsonschema
import pytest
from scenes import limit, rotor, simulate

import onorbit
from onorbit.scenario.json_schema import scenario_json_schema
from validation.orbit_cases import LOW, VANGUARD

DOCS = Path(__file__).parents[2] / "docs"
ARM = rotor(inner=limit(-1, 1), kind="revolute")
POINTS = [{"time": f"2024-01-01T00:0{n}:00", "position": [7000, 420 * n, 0]} for n in range(2)]
ROCKET = {"name": "a", "direction": [1, 0, 0], "max_thrust": 1}
IMU = {"type": "imu", "link": "wheel"}
ARM_CONTROL = {"type": "task_space", "hand": "wheel"}


@pytest.fixture(scope="module")
def schema():
    return scenario_json_schema()


@pytest.fixture(scope="module")
def is_valid(schema):
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    return lambda model, keys: validator.is_valid({"models": [{"file": "a.urdf"} | model], **keys})


@pytest.fixture(scope="module")
def keys_by_section(schema):
    sections = {"top": schema} | schema["definitions"]
    return {name: section.get("properties", {}) for name, section in sections.items()}


def test_every_key_is_described_in_one_line(keys_by_section):
    lacking = [
        f"{section}.{name}"
        for section, keys in keys_by_section.items()
        for name, key in keys.items()
        if not re.fullmatch(r".{4,160}", key.get("description", ""))
    ]
    assert lacking == []


def test_every_key_is_in_the_reference(keys_by_section):
    words = set(re.findall(r"^\| `(\w+)`", (DOCS / "reference/keys.md").read_text(), re.MULTILINE))
    assert {name for keys in keys_by_section.values() for name in keys} - words == set()


def test_a_key_has_its_type_default_choices_and_limits(keys_by_section):
    gravity, eccentricity = (
        keys_by_section["EnvironmentKeys"]["gravity"],
        keys_by_section["KeplerKeys"]["eccentricity"],
    )
    assert (gravity["default"], gravity["anyOf"][0]["enum"]) == ("point_mass", ["point_mass", "j2", "none"])
    assert (eccentricity["default"], eccentricity["type"], eccentricity["minimum"]) == (0, "number", 0)
    assert eccentricity["description"].endswith("Default: 0.0.")
    assert "km" in keys_by_section["NumericalKeys"]["semi_major_axis"]["description"]


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ({}, {"orbit": None, "environment": None, "seed": None, "search_paths": ".", "step": "auto"}),
        ({"servos": None, "sensors": None, "trajectories": None}, {"environment": {"rays": None, "drag": "off"}}),
        ({"name": 7, "joint_positions": {"j": 0.1}, "joint_velocities": {"j": [0.1]}, "brakes": "j"}, {}),
        ({"servos": {"j": None}, "links": {"wheel": {"inertia_scale": 2}}}, {"recording": {"topics": "/a, /b"}}),
        ({"root": "free", "angular_velocity": {"random_axis": 1}, "thrusters": [ROCKET]}, {}),
        ({"sensors": {"a": IMU | {"angular_velocity_noise": 0.1, "orientation_noise": [1, {"mean": 1}, 1]}}}, {}),
        ({}, {"control": {"arm": ARM_CONTROL | {"controlled": "position"}}}),
        ({}, {"control": {"arm": {"type": "task_space", "hands": {"left": "wheel"}, "reactionless": False}}}),
        ({}, {"phases": [{"name": "a", "until": {"measure": "position", "of": "craft::j", "above": 1}}]}),
        ({}, {"orbit": LOW | {"inclination": "pi/3", "rate_of_right_ascension": "j2", "time_start": {"year": 2020}}}),
        ({}, {"orbit": {"semi_major_axix": 7000, "atmosphere_angular_velocity": [0, 0, 0]}}),
        ({}, {"orbit": {"type": "kepler", "semi_major_axix": 7000, "time_start": "2024-04-17"}}),
        ({}, {"orbit": {"position": [7000, 0, 0], "velocity": [0, 7.5, 0]}}),
        ({}, {"orbit": {"lines": "\n".join(VANGUARD)}}),
        ({}, {"orbit": {"type": "path", "points": POINTS}}),
    ],
)
def test_other_spellings_load_and_are_admitted(model, keys, is_valid):
    simulate({"xml": ARM} | model, **keys)
    assert is_valid(model, keys)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ({}, {"orbit": "leo.yaml", "world": "dock.sdf"}),
        ({"servos": "gains.yaml"}, {"orbit": {"type": "tle", "include": "iss.tle", "time_start": "2024-01-01"}}),
        ({"sensors": {"a": False, "b": "off", "c": {"width": 64}}}, {}),
    ],
)
def test_what_other_files_complete_is_admitted(model, keys, is_valid):
    assert is_valid(model, keys)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ({}, {"modles": []}),
        ({"postion": [0, 0, 0]}, {}),
        ({"position": [0, 0]}, {}),
        ({"position": [0, 0, "up"]}, {}),
        ({"links": {"wheel": {"inertia_scale": -1}}}, {}),
        ({"servos": {"j": {"kp": 1}}}, {}),
        ({"thrusters": [ROCKET | {"rise": 1}]}, {}),
        ({"thrusters": [ROCKET | {"diameter": 1}]}, {}),
        ({"sensors": {"a": IMU | {"type": "gyro"}}}, {}),
        ({"sensors": {"a": IMU | {"width": 64}}}, {}),
        ({"sensors": {"a": IMU | {"orientation_noise": {"stdev": 1}}}}, {}),
        ({"sensors": {"a": {"widht": 64}}}, {}),
        ({}, {"environment": {"gravity": "moon"}}),
        ({}, {"environment": {"drag": "some"}}),
        ({}, {"world": {"flie": "dock.sdf"}}),
        ({}, {"orbit": LOW | {"type": "keppler"}}),
        ({}, {"orbit": LOW | {"inclinaton": 5}}),
        ({}, {"orbit": LOW | {"type": "kepler", "lines": VANGUARD}}),
        ({}, {"orbit": LOW | {"drag_coefficient": "high"}}),
        ({}, {"orbit": LOW | {"time_start": {"month": 3}}}),
        ({}, {"control": {"arm": ARM_CONTROL | {"level": "jerk"}}}),
        ({}, {"control": {"arm": ARM_CONTROL | {"levle": "force"}}}),
        ({}, {"control": {"arm": ARM_CONTROL | {"target": {"postion": [0, 0, 0]}}}}),
        ({}, {"control": {"arm": {"hand": "wheel"}}}),
        ({}, {"phases": [{"name": "a", "until": {"measure": "position", "of": "craft::j", "over": 1}}]}),
    ],
)
def test_slips_are_refused_and_flagged(model, keys, is_valid):
    with pytest.raises(onorbit.InputError):
        simulate({"xml": ARM} | model, **keys)
    assert not is_valid(model, keys)
