"""Recordings, topics and taps as Arrow tables and pandas data frames."""

import sys

import numpy as np
import pytest
from scenes import load_quietly, rotor, write_scenario

import onorbit

WHEELS = [{"name": name, "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 1, "max_speed": 600} for name in "ab"]


@pytest.fixture
def sim(tmp_path):
    """Its joint turns at 2 rad/s."""
    craft = {
        "xml": rotor(),
        "joint_velocities": {"j": 2},
        "wheels": WHEELS,
        "sensors": {"imu": {"type": "imu", "rate": 20}},
    }
    return load_quietly(write_scenario(tmp_path, craft))


def test_a_topic_and_a_whole_recording(sim, tmp_path):
    recording = onorbit.read_recording(onorbit.run(sim, tmp_path / "run", 1, report=False).folder)
    joints = recording["/joint_states"].to_pandas()
    assert list(joints) == ["time", *(f"{field}[craft::j]" for field in ("position", "velocity", "effort"))]
    assert joints["position[craft::j]"].to_numpy() == pytest.approx(2 * joints["time"].to_numpy())
    assert recording["/joint_states"].to_arrow().to_pydict() == joints.to_dict("list")

    both = recording.to_pandas(["/joint_states", "/craft/imu"])
    assert both["time"].to_numpy() == pytest.approx(np.arange(21) / 20)
    assert both["/craft/imu:angular_velocity.z"].to_numpy() == pytest.approx(2)
    assert both["/joint_states:velocity[craft::j]"].isna().tolist() == [False, True] * 10 + [False]
    assert recording.to_arrow().num_columns > both.shape[1]


def test_a_tap_closes_itself_and_its_tables_keep_the_samples(sim):
    with sim.tap(10) as tap, sim.device("craft::wheels").outputs["state"].tap(10) as wheels:
        sim.device("craft::wheels").set_torques({"b": 0.5})
        sim.advance(0.95)
    sim.advance(1)
    assert not tap.is_open
    frame = tap.to_pandas()
    assert frame["time"].tolist() == pytest.approx([*np.arange(10) / 10, 0.95])
    assert frame["links.angular_velocity.z[craft::wheel]"].to_numpy() == pytest.approx(2 - frame["time"].to_numpy())
    assert np.array_equal(tap.drain().joint_positions[:, 0], frame["joint_positions[craft::j]"])
    assert tap.to_arrow().num_rows == 0
    assert wheels.to_pandas().iloc[-1][["momentum[a]", "momentum[b]"]].tolist() == pytest.approx([0.02, 0.02 + 0.475])


def test_without_pandas_the_error_says_how_to_get_it(sim, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(onorbit.InputError, match="Install the extra `pandas`"):
        sim.tap(10).to_pandas()
