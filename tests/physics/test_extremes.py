"""Scenes at the edges: inertias far apart, models that come down, and joints or names that no model owns."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, four_bar, joint, link, notes_text, robot, rotor, sdf_joint, sdf_link, simulate

import onorbit

BOX = '<box size="1 1 1"/>'
NO_DRAG = {"drag": False}


def ball(mass):
    return robot(link("base", mass, [0.1 * mass] * 3, shape='<sphere radius="0.5"/>'))


def world(*parts):
    return f'<sdf version="1.9"><world name="w">{"".join(parts)}</world></sdf>'


def rebound(target, mass, **keys):
    """The velocity of a ball after it has struck the target."""
    sim = simulate(target, {"xml": ball(mass), "position": [1.1, 0, 0], "velocity": [-0.1, 0.02, 0]}, **keys)
    sim.advance(3)
    return sim.model("craft1").state().velocity


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_a_braked_craft_is_struck_like_a_rigid_one(step):
    def craft(kind):
        return robot(link("base", 10, shape=BOX), link("arm", center=(0, 1, 0)), joint("j", "base", "arm", kind))

    braked = rebound({"xml": craft("continuous"), "brakes": "*"}, 10, step=step)
    assert braked == pytest.approx(rebound(craft("fixed"), 10, step=step), abs=1e-5)


@pytest.mark.parametrize("mass", [10, 4e5])
def test_a_held_model_is_struck_like_a_fixed_one(mass):
    station = robot(link("base", mass, [mass] * 3, shape=BOX))
    held, fixed = (rebound({"xml": station, "root": root}, 0.1) for root in ("lvlh", "fixed"))
    assert held == pytest.approx(fixed, abs=1e-5)


def test_braking_its_crank_stops_a_whole_loop():
    sim = simulate({"xml": four_bar(), "joint_velocities": {"drive": 1}})
    sim.advance(0.5)
    sim.joint("craft::drive").brake()
    sim.advance(1)
    assert [each.velocity for each in sim.joints.values()] == pytest.approx([0] * 4, abs=1e-6)


def test_default_gains_allow_for_the_load_on_a_mimic_joint():
    geared = robot(
        '<link name="world"/>',
        link("motor", 0.01, [1e-5] * 3),
        link("dish", 50, [20] * 3),
        joint("drive", "world", "motor"),
        joint("pan", "world", "dish", inner='<mimic joint="drive" multiplier="0.5"/><dynamics damping="3"/>'),
    )
    sim = simulate({"xml": geared, "servos": {"drive": {"target": 1}}})
    sim.advance(2)
    assert sim.joint("craft::pan").position == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("step", [0.5, "auto"])
def test_a_run_stops_when_a_model_falls_to_the_ground(step):
    radius, ground = 7e6, 6378137.0 - 200
    at_rest = {"xml": ball(1), "frame": "world", "velocity": [0, -((3.986004418e14 / radius) ** 0.5), 0]}
    sim = simulate(at_rest, orbit={"semi_major_axis": radius / 1000}, environment=NO_DRAG, step=step)
    sim.advance(2000)
    share = ground / radius
    fall = (radius**3 / (2 * 3.986004418e14)) ** 0.5 * ((share * (1 - share)) ** 0.5 + np.arccos(share**0.5))
    assert sim.stop_reason == "model 'craft' reached the ground"
    assert fall <= sim.time <= fall + sim.step
    landed = sim.time
    sim.advance(10)
    assert sim.time == landed


def test_a_spin_is_followed_at_any_step():
    sim = simulate({"xml": ball(1), "angular_velocity": [0, 0, 7]}, step=10)
    sim.advance(10)
    assert sim.state["craft.orientation"] == pytest.approx([0, 0, np.sin(35), np.cos(35)], abs=1e-4)


def test_a_ground_plane_warns_only_in_orbit():
    floor, above = world("<include><uri>model://ground_plane</uri></include>"), {"xml": ball(1), "position": [0, 0, 2]}
    assert "endless" in notes_text(simulate(above, world=floor, orbit=LOW_ORBIT, environment=NO_DRAG))
    assert "endless" not in notes_text(simulate(above, world=floor))


def test_a_worlds_own_joint_moves_and_can_be_driven():
    models = (f'<model name="{name}">{sdf_link("base")}</model>' for name in "ab")
    sim = simulate(world=world(*models, sdf_joint("hinge", "a::base", "b::base")))
    sim.joint("hinge").set_effort(0.1)
    sim.advance(1)
    assert sim.model("b").state().angular_velocity == pytest.approx([0, 0, 1])
    assert sim.model("a").state().angular_velocity == pytest.approx([0, 0, -1])


@pytest.mark.parametrize("name", ["a::b", "a:"])
def test_a_files_own_name_may_hold_colons(name):
    sim = simulate({"name": None, "xml": rotor().replace('"craft"', f'"{name}"'), "servos": {"j": {"target": 1}}})
    sim.advance(2)
    assert sim.joint(f"{name}::j").position == pytest.approx(1, abs=1e-4)


def test_too_long_a_chain_is_refused_with_its_line():
    links = (link(f"l{index}") for index in range(1030))
    joints = (joint(f"j{index}", f"l{index}", f"l{index + 1}", "fixed") for index in range(1029))
    with pytest.raises(onorbit.InputError, match=r"model0\.xml:1022.*1,020 links in a row"):
        simulate(robot(*links, *joints))


def test_a_lone_point_mass_feels_the_drag_that_a_solid_does():
    def flown(inertia):
        craft = {"xml": robot(link("base", 5, [inertia] * 3, shape=BOX)), "angular_velocity": [0.1, 0.2, 0.3]}
        sim = simulate(craft, orbit={"semi_major_axis": 6678})
        sim.advance(20)
        return sim

    point = flown(0)
    assert "no inertia" in notes_text(point)
    assert point.model("craft").state().position == pytest.approx(flown(1).model("craft").state().position, rel=1e-4)


@pytest.mark.parametrize("gear", [1, -0.01])
def test_a_massless_leader_drives_its_mimic(gear):
    geared = robot(
        '<link name="world"/>',
        link("dummy", 0),
        link("wheel", 2, [1] * 3),
        joint("drive", "world", "dummy"),
        joint("spin", "world", "wheel", inner=f'<mimic joint="drive" multiplier="{gear}"/>'),
    )
    sim = simulate({"xml": geared, "servos": {"drive": {"mode": "effort", "target": gear}}})
    sim.advance(1)
    assert sim.joint("craft::spin").position == pytest.approx(0.5, rel=1e-3)
    assert gear * sim.joint("craft::drive").position == pytest.approx(0.5, rel=1e-3)


def test_a_trajectory_may_begin_a_rounding_error_after_zero():
    points = [{"time": 1e-300, "positions": [0.5]}, {"time": 1e12, "positions": [0.5]}]
    sim = simulate({"xml": rotor(), "trajectories": [{"joints": ["j"], "points": points}]})
    sim.advance(2)
    assert sim.joint("craft::j").position == pytest.approx(0.5, abs=1e-4)
