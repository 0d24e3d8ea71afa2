import numpy as np
import pytest

import onorbit
from onorbit.base.errors import InputError
from onorbit.examples import example_path
from tests.base_craft import BUS
from tests.scenes import simulate


def test_the_chaser_captures_and_detumbles_its_target():
    sim = onorbit.load(example_path("capture"))
    target = sim.model("target")
    assert target.mass == 410
    assert np.linalg.norm(target.state("lvlh").angular_velocity) == pytest.approx(np.radians(2), rel=1e-3)
    assert np.linalg.norm(sim.link("chaser::bus").state("lvlh").position) == pytest.approx(50)
    for source in ("gravity_gradient", "drag", "solar_pressure"):
        assert sim.link("chaser::bus").wrenches()[source].force.any()
    sim.advance(900)
    assert sim.mission.is_complete
    assert {verdict.status for verdict in sim.mission.verdicts} == {"passed"}
    assert sim.device("chaser_gripper").latched
    assert np.linalg.norm(target.state("world").angular_velocity) < 5e-4


def spins(seed, count):
    sim = simulate(*[{"xml": BUS, "angular_velocity": {"random_axis": 0.5}}] * count, seed=seed)
    return np.array([link.state("world").angular_velocity for link in sim.links.values()])


def test_random_axes_cover_the_sphere_and_follow_the_seed():
    axes = spins(0, 200) / 0.5
    np.testing.assert_allclose(np.linalg.norm(axes, axis=1), 1)
    np.testing.assert_allclose(axes.mean(axis=0), 0, atol=0.13)  # three standard deviations, as is the next
    np.testing.assert_allclose(axes.T @ axes / len(axes), np.eye(3) / 3, atol=0.065)
    np.testing.assert_array_equal(spins(0, 1)[0], 0.5 * axes[0])
    assert not np.allclose(spins(1, 1), spins(0, 1))


@pytest.mark.parametrize(
    ("given", "message"), [({"random_axis": -1}, "random_axis"), ({"random": 1}, "unknown key"), ([1, 2], "too few")]
)
def test_a_bad_spin_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        simulate({"xml": BUS, "angular_velocity": given})
