import numpy as np
import pytest
from scenes import rotor, simulate
from sensor_scenes import sensor, two_links

from validation.sensor_cases import readings


def test_an_encoder_counts_whole_steps():
    sensors = {"count": {"type": "encoder", "joint": "j", "resolution": 0.01}}
    found = readings(simulate({"xml": rotor(), "joint_velocities": {"j": -0.123}, "sensors": sensors}), "count", 1)
    assert found.position == pytest.approx(np.round(-0.123 * found.time, 2))
    assert found.velocity == pytest.approx(-0.123)


def test_an_encoder_on_a_joint_with_two_axes_gives_both():
    second = "<axis2><xyz>1 0 0</xyz></axis2>" + sensor("count", "encoder")
    sim = simulate({"xml": two_links(on_joint=second, kind="universal"), "joint_positions": {"wrist": [0.1, 0.2]}})
    assert np.array_equal(sim.device("craft_count_sensor").read().position, [0.1, 0.2])
