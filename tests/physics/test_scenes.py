"""Several models: contact, mounting, holding and worlds."""

import numpy as np
import pytest
from scenes import (
    LOW_ORBIT,
    MEAN_MOTION,
    angle_between,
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

import onorbit

SPHERE = '<sphere radius="0.5"/>'
BALL = robot(link("base", shape=SPHERE))
SOLID = '<collision name="c"><geometry><sphere><radius>0.5</radius></sphere></geometry></collision>'


def speed(sim, name):
    return sim.model(name).state("world").velocity[0]


@pytest.mark.parametrize("step", [0.002, 0.01, 0.5])
def test_a_collision_does_not_depend_on_the_step(step):
    sim = simulate(BALL, {"xml": BALL, "position": [-1.5, 0, 0], "velocity": [0.2, 0, 0]}, step=step)
    sim.advance(5)
    assert speed(sim, "craft") + speed(sim, "craft1") == pytest.approx(0.2, abs=1e-12)
    restitution = (speed(sim, "craft") - speed(sim, "craft1")) / 0.2
    assert restitution == pytest.approx(np.exp(-2), abs=0.05)  # a critically damped spring that cannot pull


def test_contacts_can_be_switched_off():
    sim = simulate(
        BALL, {"xml": BALL, "position": [-1.5, 0, 0], "velocity": [1, 0, 0]}, environment={"contacts": False}
    )
    sim.advance(3)
    assert (speed(sim, "craft"), speed(sim, "craft1")) == (0, 1)


def test_each_of_forty_models_touches_the_next():
    rows = [{"xml": BALL, "position": [-1.1 * (n % 2), 3 * (n // 2), 0], "velocity": [n % 2, 0, 0]} for n in range(40)]
    sim = simulate(*rows)
    sim.advance(1)
    assert all(0.3 < speed(sim, name) < 0.7 for name in sim.models)


@pytest.mark.parametrize("self_collide", [False, True])
def test_links_of_one_model_touch_only_if_the_file_asks(self_collide):
    links = [sdf_link("base"), sdf_link("a", (-2, 0, 0), inner=SOLID), sdf_link("b", inner=SOLID)]
    slides = [sdf_joint(f"to_{name}", "base", name, "prismatic", axis=(1, 0, 0)) for name in "ab"]
    xml = sdf_model(f"<self_collide>{str(self_collide).lower()}</self_collide>", *links, *slides)
    sim = simulate({"xml": xml, "joint_velocities": {"to_a": 1}})
    sim.advance(2)
    assert (sim.joint("craft::to_b").velocity > 0.4) == self_collide


@pytest.mark.parametrize("friction", [0, 0.3])
def test_a_pressed_block_slides_against_the_smaller_friction(friction):
    def block(size, mu):
        surface = f"<surface><friction><ode><mu>{mu}</mu><mu2>{mu}</mu2></ode></friction></surface>"
        return f'<collision name="c"><geometry><box><size>{size}</size></box></geometry>{surface}</collision>'

    table = sdf_model("<static>true</static>", sdf_link("top", (0, 0, -0.6), inner=block("20 20 1", 0.9)))
    links = [sdf_link("carriage"), sdf_link("pad", inner=block("0.2 0.2 0.2", friction))]
    slides = [
        sdf_joint("x", "world", "carriage", "prismatic", axis=(1, 0, 0)),
        sdf_joint("z", "carriage", "pad", "prismatic"),
    ]
    sim = simulate(sdf_model(*links, *slides), table)
    sim.joint("craft::z").set_effort(-10)
    sim.joint("craft::x").set_effort(5)
    sim.advance(1)
    assert sim.joint("craft::x").velocity == pytest.approx((5 - 10 * friction) / 2, rel=0.02)


def test_a_flat_mesh_can_be_struck(tmp_path):
    (tmp_path / "plate.obj").write_text("v 0 -1 -1\nv 0 1 -1\nv 0 1 1\nv 0 -1 1\nf 1 2 3\nf 1 3 4\n")
    plate = robot(link("base", shape=f'<mesh filename="{tmp_path}/plate.obj"/>'))
    sim = simulate(plate, {"xml": BALL, "position": [-1, 0, 0], "velocity": [0.5, 0, 0]})
    sim.advance(2)
    assert 0.25 <= speed(sim, "craft") < 0.32


def test_overlap_at_the_start_is_named():
    assert "'craft::base' and 'craft1::base' overlap by 0.4 m" in notes_text(
        simulate(BALL, {"xml": BALL, "position": [0.6, 0, 0]})
    )


@pytest.mark.parametrize("other_root", ["lvlh", "fixed"])
def test_held_models_that_overlap_do_not_shake_their_joints(other_root):
    xml = robot(link("base", 100, shape=SPHERE), link("wheel"), joint("j", "base", "wheel"))
    held, other = {"root": "lvlh", "position": [0, 5, 0]}, {"root": other_root, "position": [0.6, 5, 0]}
    sim = simulate({"xml": xml, **held}, {"xml": xml, **other}, orbit=LOW_ORBIT, environment={"drag": False})
    sim.advance(1)
    assert abs(sim.joint("craft::j").velocity) < 1e-12
    assert "pushed apart" not in notes_text(sim)


def test_a_mounted_arm_turns_its_host_although_its_file_fixes_it():
    arm = {"xml": rotor(0.5), "mount": "craft::bus", "position": [0, 0, 1]}
    sim = simulate({"xml": robot(link("bus", 100, (9, 9, 2))), "position": [5, 0, 0]}, arm)
    np.testing.assert_allclose(sim.link("craft1::wheel").state("world").position, [5, 0, 1])
    sim.joint("craft1::j").set_position(1)
    sim.advance(5)
    half_turn = -0.5 / (2 + 0.5) / 2
    expected = [0, 0, np.sin(half_turn), np.cos(half_turn)]
    assert angle_between(sim.link("craft::bus").state("world").orientation, expected) < 1e-8


@pytest.mark.parametrize(
    ("mount", "message"), [("craft::buss", "Did you mean 'craft::bus'"), ("craft1::wheel", "carry itself")]
)
def test_a_bad_mount_is_explained(mount, message):
    with pytest.raises(onorbit.InputError, match=message):
        simulate(robot(link("bus")), {"xml": rotor(), "mount": mount})


def test_a_model_can_be_freed_or_fixed():
    parts = [link("base"), link("wheel"), joint("j", "base", "wheel")]
    tied = robot('<link name="world"/>', joint("tie", "world", "base", "fixed"), *parts)
    sim = simulate({"xml": tied, "root": "free"}, {"xml": robot(*parts), "root": "fixed"})
    for name in sim.models:
        sim.joint(f"{name}::j").set_effort(0.1)
    sim.advance(1)
    spins = [sim.link(f"{name}::base").state("world").angular_velocity[2] for name in sim.models]
    assert spins == pytest.approx([-1, 0])
    with pytest.raises(onorbit.InputError, match="does not fly free"):
        simulate({"xml": tied, "velocity": [1, 0, 0]})


def test_a_held_model_stays_on_lvlh_while_its_slider_feels_the_turning_frame():
    xml = robot(link("base", 500), link("bead"), joint("j", "base", "bead", "prismatic", axis=(1, 0, 0), inner=limit()))
    craft = {"xml": xml, "root": "lvlh", "position": [2, -30, 4]}
    sim = simulate(craft, orbit=LOW_ORBIT, step=0.5, environment={"drag": False})
    sim.advance(1000)
    base = sim.link("craft::base").state("lvlh")
    np.testing.assert_allclose([*base.position, *base.orientation], [2, -30, 4, 0, 0, 0, 1], atol=1e-10)
    np.testing.assert_allclose([*base.velocity, *base.angular_velocity], 0, atol=1e-12)
    expected = 2 * np.cosh(np.sqrt(3) * MEAN_MOTION * 1000) - 2  # Hill: ẍ = 3n²x, to first order in 30 m over 7000 km
    assert sim.joint("craft::j").position == pytest.approx(expected, rel=1e-4)


def test_a_wheel_on_a_held_model_keeps_its_spin_as_an_elliptical_orbit_speeds_up():
    orbit = {"semi_major_axis": 12000, "eccentricity": 0.4}
    sim = simulate({"xml": rotor(), "root": "lvlh"}, orbit=orbit, step=1)
    spins = history(sim, 4000, rate=0.01).links[:, 0, 10:]
    np.testing.assert_allclose(spins - spins[0], 0, atol=1e-12)
    assert sim.joint("craft::j").velocity > 5e-4


def test_a_held_model_stops_what_strikes_it():
    sim = simulate({"xml": BALL, "root": "lvlh"}, {"xml": BALL, "position": [-1.2, 0, 0], "velocity": [0.2, 0, 0]})
    sim.advance(2)
    assert speed(sim, "craft") == 0
    assert -0.05 < speed(sim, "craft1") <= 0


WORLD = f"""<sdf version="1.9"><world name="w"><physics type="ode"><max_step_size>0.004</max_step_size></physics>
<model name="orbitReference">{sdf_link("referenceSpaceCraft", inner=SOLID.replace("0.5", "0.001"))}</model>
<model name="probe"><pose>0 0 3 0 0 0</pose>{sdf_link("body", inner=SOLID)}</model></world></sdf>"""


def test_a_world_gives_models_and_the_step_but_no_gravity():
    sim = simulate(BALL, {"name": "probe", "velocity": [0.1, 0, 0]}, world=WORLD, orbit=LOW_ORBIT)
    assert sim.step == 0.004
    assert "gravity" in notes_text(sim)
    sim.advance(4)
    np.testing.assert_allclose(sim.link("probe::body").state("world").position, [0.4, 0, 3], atol=1e-3)
    np.testing.assert_allclose(sim.link("craft::base").state("world").position, 0, atol=1e-4)
    marker = sim.link("orbitReference::referenceSpaceCraft").state("lvlh")
    assert angle_between(marker.orientation, [0, 0, 0, 1]) < 1e-12


def test_every_onorbitros_world_runs(shared):
    worlds = sorted((shared / "models/onorbitros").glob("*/worlds/*"))
    assert len(worlds) == 4
    for world in worlds:
        sim = simulate(BALL, world={"file": str(world)}, orbit=LOW_ORBIT, environment={"drag": False})
        sim.advance(1)
        assert np.linalg.norm(sim.model("craft").state("lvlh").position) < 1e-9
        assert "orbitReference" in sim.models
