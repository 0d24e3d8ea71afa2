import numpy as np
import pytest
from scenes import (
    four_bar,
    history,
    joint,
    limit,
    link,
    notes_text,
    robot,
    rotor,
    sdf_joint,
    sdf_link,
    sdf_model,
    simulate,
)
from scipy.spatial.transform import Rotation

import onorbit


def test_damping_slows_a_joint_exponentially():
    sim = simulate({"xml": rotor(0.5, '<dynamics damping="0.2"/>'), "joint_velocities": {"j": 2}})
    sim.advance(3)
    assert sim.joint("craft::j").velocity == pytest.approx(2 * np.exp(-0.2 / 0.5 * 3), rel=1e-9)


def test_friction_stops_a_joint_and_holds_it_against_a_smaller_effort():
    sim = simulate({"xml": rotor(0.5, '<dynamics friction="0.25"/>'), "joint_velocities": {"j": 2}})
    sim.advance(5)
    wheel = sim.joint("craft::j")
    assert wheel.position == pytest.approx(2**2 / (2 * 0.25 / 0.5), abs=1e-3)
    wheel.set_effort(0.2)
    sim.advance(5)
    assert abs(wheel.velocity) < 1e-6


@pytest.mark.parametrize("step", [0.001, 0.01, 0.2])
def test_a_limit_holds_a_light_link_against_a_large_effort(step):
    sim = simulate(rotor(0.01, limit(-0.1, 0.04, 20, 0.2), "prismatic"), step=step)
    sim.joint("craft::j").set_effort(20)
    positions = history(sim, 2).joint_positions
    assert positions.max() < 0.043
    assert positions[-1, 0] == pytest.approx(0.04, abs=2e-4)


def test_a_joint_that_starts_outside_its_limits_is_not_thrown():
    sim = simulate(rotor(1, limit(-3, -0.5), "revolute"))
    assert "outside its limits" in notes_text(sim)
    wheel = sim.joint("craft::j")
    sim.advance(1)
    assert (wheel.position, wheel.velocity) == (0, 0)
    wheel.set_position(-1)
    sim.advance(3)
    wheel.set_effort(1)
    sim.advance(5)
    assert wheel.position == pytest.approx(-0.5, abs=1e-3)


def test_a_spring_swings_at_its_natural_frequency():
    spring = "<dynamics><spring_stiffness>0.9</spring_stiffness><spring_reference>0.3</spring_reference></dynamics>"
    sim = simulate(sdf_model(sdf_link("a"), sdf_joint("j", "world", "a", in_axis=spring)))
    sim.advance(2)
    assert sim.joint("craft::j").position == pytest.approx(0.3 * (1 - np.cos(3 * 2)), abs=1e-7)


def test_a_mimic_joint_follows_from_the_start_and_shares_the_load():
    mimic = '<mimic joint="lead" multiplier="-2" offset="0.1"/>'
    parts = ['<link name="world"/>', link("a"), link("b"), joint("lead", "world", "a")]
    xml = robot(*parts, joint("follow", "world", "b", inner=mimic))
    sim = simulate({"xml": xml, "joint_positions": {"lead": 0.3}})
    assert sim.joint("craft::follow").position == pytest.approx(-0.5)
    sim.joint("craft::lead").set_effort(0.5)
    lead, follow = history(sim, 2).joint_positions.T
    np.testing.assert_allclose(follow, -2 * lead + 0.1, atol=1e-6)
    assert lead[-1] == pytest.approx(0.3 + 0.5 * 0.5 / (0.1 + 4 * 0.1) * 2**2, rel=1e-5)
    with pytest.raises(onorbit.InputError, match="mimics"):
        sim.joint("craft::follow").set_position(0)


def test_planar_and_floating_joints_leave_their_directions_free():
    parts = [link("base", 10), link("puck"), link("drone"), joint("plane", "base", "puck", "planar")]
    velocities = {"plane": [0.1, -0.2, 0.3], "free": [0.1, 0.2, 0.3, 0, 0.2, 0]}
    sim = simulate({"xml": robot(*parts, joint("free", "base", "drone", "floating")), "joint_velocities": velocities})
    sim.advance(2)
    for name, velocity in velocities.items():
        np.testing.assert_allclose(sim.joint(f"craft::{name}").position, 2 * np.array(velocity), atol=1e-9)
    np.testing.assert_allclose(sim.link("craft::puck").state("world").position, [0.2, -0.4, 0], atol=1e-9)
    np.testing.assert_allclose(sim.link("craft::base").state("world").position, 0, atol=1e-9)


def test_a_right_handed_screw_advances_by_its_pitch():
    screw = sdf_joint("j", "world", "nut", "screw", inner="<screw_thread_pitch>0.05</screw_thread_pitch>")
    sim = simulate({"xml": sdf_model(sdf_link("nut"), screw), "joint_positions": {"j": np.pi}})
    assert sim.link("craft::nut").state("world").position[2] == pytest.approx(0.025)
    sim.joint("craft::j").set_position(4 * np.pi)
    sim.advance(4)
    assert sim.link("craft::nut").state("world").position[2] == pytest.approx(0.1, abs=1e-6)


@pytest.mark.parametrize("kind", ["revolute", "prismatic", "universal", "ball"])
@pytest.mark.parametrize("ends", [("world", "a"), ("a", "world")])
def test_a_joint_to_the_world_moves_its_child_against_its_parent_in_either_direction(kind, ends):
    position, expected = {
        "revolute": (0.4, Rotation.from_rotvec([0, 0, 0.4])),
        "prismatic": (0.4, Rotation.identity()),
        "universal": ([0.4, 0.7], Rotation.from_euler("ZX", [0.4, 0.7])),
        "ball": ([0.1, 0.2, 0.3], Rotation.from_rotvec([0.1, 0.2, 0.3])),
    }[kind]
    second_axis = "<axis2><xyz>1 0 0</xyz></axis2>" * (kind == "universal")
    xml = sdf_model(sdf_link("a"), sdf_joint("j", *ends, kind, inner=second_axis))
    sim = simulate({"xml": xml, "joint_positions": {"j": position}})
    state, sign = sim.link("craft::a").state("world"), 1 if ends[0] == "world" else -1
    assert Rotation.from_quat(state.orientation).approx_equal(expected**sign, atol=1e-12)
    np.testing.assert_allclose(state.position, [0, 0, sign * 0.4 * (kind == "prismatic")], atol=1e-12)
    np.testing.assert_allclose(sim.joint("craft::j").position, position, atol=1e-12)


def test_a_gimbal_with_a_massless_middle_link_moves_as_a_universal_joint():
    links = [link("base", 10, (1, 1, 1)), link("middle", 0), link("tip", 1, center=(0, 0, 0.5))]
    gimbal = robot(*links, joint("a", "base", "middle", axis=(0, 1, 0)), joint("b", "middle", "tip", axis=(1, 0, 0)))
    cross = sdf_joint("u", "base", "tip", "universal", axis=(0, 1, 0), inner="<axis2><xyz>1 0 0</xyz></axis2>")
    universal = sdf_model(sdf_link("base", mass=10), sdf_link("tip", center=(0, 0, 0.5)), cross)
    first = history(simulate({"xml": gimbal, "joint_velocities": {"a": 0.3, "b": 0.2}}), 3)
    second = history(simulate({"xml": universal, "joint_velocities": {"u": [0.3, 0.2]}}), 3)
    np.testing.assert_allclose(first.joint_positions, second.joint_positions, atol=1e-8)


def test_a_massless_tip_can_be_driven_and_a_massless_model_is_refused():
    sim = simulate(robot(link("base"), link("camera", 0), joint("pan", "base", "camera")))
    assert "moves no mass" in notes_text(sim)
    sim.joint("craft::pan").set_position(1)
    sim.advance(3)
    assert sim.joint("craft::pan").position == pytest.approx(1, abs=1e-6)
    with pytest.raises(onorbit.InputError, match=r"model0.xml:2: link 'craft::base' flies free but has no mass"):
        simulate(robot(link("base", 0)))


def test_a_loop_is_closed_at_the_start_from_its_driving_joint_and_keeps_momentum():
    sim = simulate({"xml": four_bar(), "joint_positions": {"drive": 2.0}, "joint_velocities": {"drive": 1.0}})
    assert sim.model("craft").mass == 203
    samples = history(sim, 3)
    turns = dict(zip(sim.names.joints, samples.joint_positions.T, strict=True))
    around = turns["craft::drive"] + turns["craft::pin"] + turns["craft::closer"] - turns["craft::pivot"]
    assert turns["craft::drive"][0] == pytest.approx(2, abs=1e-14)
    assert np.abs(around).max() < 1e-4
    np.testing.assert_allclose(samples.momentum - samples.momentum[0], 0, atol=1e-5)
    with pytest.raises(onorbit.InputError, match="cannot close"):
        simulate({"xml": four_bar(), "joint_positions": {"drive": 2.0, "pivot": 0.0}})
