"""Rock's ModelTask pushes a link at its centre of mass, and turns every rate but the velocity into the link's axes."""

import numpy as np
import pytest
from scenes import link, robot, simulate

import onorbit

OFF_CENTRE = robot(link("bus", 2, (1, 1, 1), center=(0, 0.5, 0)))
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about z, so the link's x is the world's y


def exported(start=None, **keys):
    profiles = {"base": {"model": "craft", "links": {"bus2world": {"from_frame": "bus", **keys}}}}
    sim = simulate({"xml": OFF_CENTRE, "orientation": QUARTER_TURN, **(start or {})}, profiles=profiles)
    return sim, sim.device("craft_bus2world")


@pytest.mark.parametrize(
    ("keys", "at", "spin"),
    [
        ({}, None, 0.5),
        ({"wrench_at": "center_of_mass"}, None, 0),
        ({}, "center_of_mass", 0),
        ({"wrench_at": "center_of_mass"}, "origin", 0.5),
    ],
)
def test_a_force_at_the_centre_of_mass_turns_nothing(keys, at, spin):
    sim, device = exported(**keys)
    device.set_wrench([1, 0, 0], at=at)
    sim.advance(1)
    assert device.read().angular_velocity == pytest.approx([0, 0, spin], abs=1e-12)
    if not spin:
        assert device.read().velocity == pytest.approx([0, 0.5, 0], abs=1e-12)


def test_rocks_axes_keep_the_velocity_in_the_target_frame():
    sim, device = exported({"velocity": [1, 0, 0], "angular_velocity": [0.1, 0, 0]}, axes="rock")
    device.set_wrench([4, 0, 0], [0, 0, 3], at="center_of_mass")
    for sample in (device.read(), sim.device("craft_bus_link").read().in_rock_axes()):
        rates = [sample.velocity, sample.angular_velocity, sample.acceleration, sample.angular_acceleration]
        np.testing.assert_allclose(rates, [[1, 0, 0], [0, -0.1, 0], [2 + 3 * 0.5, 0, 0], [0, 0, 3]], atol=1e-12)


def test_a_copy_keeps_both_choices():
    sim = simulate({"xml": OFF_CENTRE, "orientation": QUARTER_TURN})
    sim.add_profile("base", "craft").export_link("own", "bus", axes="rock", wrench_at="center_of_mass")
    device = sim.copy().device("craft_own")
    device.set_wrench([2, 0, 0])
    assert device.read().acceleration == pytest.approx([1, 0, 0], abs=1e-12)


def test_an_unknown_point_is_refused():
    with pytest.raises(onorbit.InputError, match="center_of_mass"):
        exported()[1].set_wrench([1, 0, 0], at="centre")


def test_the_centre_of_mass_of_a_beam_is_its_middle():
    beam = {"length": 4, "bending_stiffness": [2e5, 2e5], "torsional_stiffness": 1e6, "max_frequency": 20}
    sim = simulate({"xml": robot(link("boom", 12, (0.1, 16, 16), center=(2, 0, 0))), "links": {"boom": {"beam": beam}}})
    sim.device("craft_boom_link").set_wrench([0, 12, 0], at="center_of_mass")
    sim.advance(0.2)
    state = sim.model("craft").state()
    assert state.velocity == pytest.approx([0, 0.2, 0], abs=1e-4)
    assert state.angular_velocity == pytest.approx([0, 0, 0], abs=5e-3)  # at its root it would be 0.3
