import math

import numpy as np
import pytest
from scenes import LOW_ORBIT, MEAN_MOTION, four_bar, joint, link, robot, sdf_joint, sdf_link, sdf_model, simulate
from scipy.spatial.transform import Rotation

from onorbit import InputError

STEP = 1e-3
BALL = robot(link("body", 4.0, (2, 2, 2)))
TOOL = '<frame name="tool" attached_to="d"><pose>0.3 -0.2 0.1 0.4 0.5 0.6</pose></frame>'
CHAIN = sdf_model(
    sdf_link("a", mass=20, center=(0.1, 0.2, 0)),
    *(sdf_link(name, (x, 0.3, -0.2), center=(0.2, 0, 0.1)) for x, name in enumerate("bcd", 1)),
    sdf_joint("hinge", "a", "b", axis=(0, 0.6, 0.8)),
    sdf_joint("ball", "b", "c", "ball"),
    sdf_joint("slide", "c", "d", "prismatic", axis=(1, 0, 0)),
    TOOL,
)


def restless_scene():
    """Two chains whose every joint moves: one tumbling, one held on the lvlh of an eccentric, perturbed orbit."""
    moving = {"xml": CHAIN, "joint_velocities": {"hinge": 0.7, "ball": [0.3, -0.5, 0.4], "slide": 0.2}}
    tumbling = moving | {"position": [3, -40, 5], "velocity": [0.1, 0.2, 0.3], "angular_velocity": [0.3, -0.2, 0.5]}
    orbit = {
        "type": "numerical",
        "semi_major_axis": 9000,
        "eccentricity": 0.2,
        "inclination": 50,
        "mean_anomaly_ini": 40,
    }
    sim = simulate(tumbling, moving | {"root": "lvlh"}, orbit=orbit, environment={"gravity": "j2"}, step=STEP)
    sim.advance(0.3)
    return sim, sim.add_profile("base", "craft")


@pytest.mark.parametrize(
    ("source", "target"),
    [("tool", "world"), ("tool", "craft1::tool"), ("craft1::c", "lvlh"), ("c", "eci"), ("lvlh", "b"), ("world", "a")],
)
def test_relative_rates_are_the_derivatives_of_the_pose(source, target):
    sim, profile = restless_scene()
    tap = profile.export_link("seen", source, target, relative_velocity=True).outputs["motion"].tap()
    sim.advance(4 * STEP)
    got = tap.drain()

    def slope(values):
        return np.array([1, -8, 0, 8, -1]) @ (values - values[2]) / (12 * STEP)

    turns = Rotation.from_quat(got.orientation)
    rounding = 1e-5 if target == "eci" else 1e-8  # of positions near 1e7 m
    assert got.velocity[2] == pytest.approx(slope(got.position), abs=rounding)
    assert got.acceleration[2] == pytest.approx(slope(got.velocity), abs=1e-8)
    assert got.angular_velocity[2] == pytest.approx(slope((turns * turns[2].inv()).as_rotvec()), abs=1e-9)
    assert got.angular_acceleration[2] == pytest.approx(slope(got.angular_velocity), abs=1e-9)


def test_by_default_the_target_counts_as_fixed():
    sim, profile = restless_scene()
    in_world, target = profile.craft_d_link_dev.read(), sim.link("craft1::c").state("world")
    got, back = profile.export_link("d2c", "d", "craft1::c").read(), Rotation.from_quat(target.orientation).inv()
    assert got.position == pytest.approx(back.apply(in_world.position - target.position))
    own_axes = Rotation.from_quat(in_world.orientation).inv()
    for rate in ("velocity", "angular_velocity", "acceleration", "angular_acceleration"):
        assert getattr(got, rate) == pytest.approx(back.apply(getattr(in_world, rate)))
        assert getattr(got.in_own_axes(), rate) == pytest.approx(own_axes.apply(getattr(in_world, rate)))


@pytest.mark.parametrize("frame", ["world", "lvlh", "eci"])
def test_exports_agree_with_link_states(frame):
    sim, profile = restless_scene()
    got = profile.export_link("seen", "c", frame, relative_velocity=frame == "lvlh").read()
    assert got.time == sim.time
    for name, value in vars(sim.link("craft::c").state(frame)).items():
        assert getattr(got, name) == pytest.approx(value, rel=1e-12, abs=1e-12)


def test_acceleration_in_lvlh_is_hills():
    (x, _, z), (vx, vy, _), n = (10, 20, -5), (0.1, -0.2, 0.3), MEAN_MOTION
    model = {"xml": BALL, "position": [x, 20, z], "velocity": [vx, vy, 0.3]}
    sim = simulate(model, orbit=LOW_ORBIT, environment={"drag": False})
    got = sim.add_profile("base", "craft").export_link("seen", "body", "lvlh", relative_velocity=True).read()
    assert got.acceleration == pytest.approx([3 * n * n * x + 2 * n * vy, -2 * n * vx, -n * n * z], rel=1e-5)


def test_acceleration_in_a_closed_loop():
    sim = simulate({"xml": four_bar(), "joint_velocities": {"drive": 1.0}}, step=STEP)
    sim.advance(0.2)
    tap = sim.device("craft_coupler_link").outputs["motion"].tap()
    sim.advance(2 * STEP)
    got = tap.drain()
    assert got.acceleration[1] == pytest.approx((got.velocity[2] - got.velocity[0]) / (2 * STEP), abs=1e-5)


def test_models_joints_and_named_frames_are_frames():
    links = sdf_link("a", (1, 0, 0)), sdf_link("b", (2, 0, 0)), sdf_joint("j", "a", "b", xyz=(0, 3, 0))
    frame = '<frame name="tool" attached_to="b"><pose>0 0 4 0 0 0</pose></frame>'
    profile = simulate({"xml": sdf_model(*links, frame), "position": [0, 0, 10]}).add_profile("base", "craft")
    places = {"craft": [0, 0, 10], "craft::__model__": [0, 0, 10], "craft::j": [2, 3, 10], "tool": [2, 0, 14]}
    for number, (name, place) in enumerate(places.items()):
        assert profile.export_link(f"export{number}", name).read().position == pytest.approx(place)
    assert not hasattr(profile.export_link("world2tool", "world", "tool"), "set_wrench")


def test_a_wrench_is_in_the_links_axes_and_lapses():
    sim = simulate({"xml": BALL, "orientation": [0, 0, 0.5**0.5, 0.5**0.5]})
    device = sim.device("craft_body_link")
    sim.advance(0.5)
    device.set_wrench([8, 0, 0], [3, 0, 0])
    assert device.read().acceleration == pytest.approx([0, 2, 0])
    sim.advance(3)
    assert [*device.read().velocity, *device.read().angular_velocity] == pytest.approx([0, 2, 0, 0, 1.5, 0], abs=1e-9)
    assert not device.read().acceleration.any()
    device.timeout = math.inf
    device.set_wrench([-4, 0, 0])
    sim.advance(2)
    assert device.read().velocity == pytest.approx([0, 0, 0], abs=1e-9)


def test_wrenches_act_at_their_frames_and_add_up():
    nozzle = '<frame name="nozzle" attached_to="a"><pose>0 2 0 0 0 1.5707963267948966</pose></frame>'
    sim = simulate(sdf_model(sdf_link("a", mass=10, center=(0, 0.5, 0)), nozzle), BALL)
    profile = sim.add_profile("base", "craft")
    profile.export_link("nozzle", "nozzle", timeout=0.25).set_wrench([0, -1, 0])  # along the link's x, 1.5 m off centre
    assert profile.craft_dev.read().angular_acceleration == pytest.approx([0, 0, -1.5])
    sim.device("craft1_body_link").set_wrench([4, 0, 0])
    profile.craft_a_link_dev.set_wrench([3, 0, 0])  # 0.5 m off centre the other way
    sim.advance(0.25)
    assert sim.model("craft").momentum.linear == pytest.approx([1, 0, 0])
    assert profile.craft_dev.read().angular_acceleration == pytest.approx([0, 0, 1.5])
    assert sim.model("craft1").momentum.linear == pytest.approx([1, 0, 0])


def test_splitting_and_reading_change_no_bit():
    def run(pieces):
        sim, profile = restless_scene()
        profile.craft_c_link_dev.timeout = 0.05
        profile.craft_c_link_dev.set_wrench([1, 2, 3], [0.1, 0, 0.2])
        for _ in range(pieces):
            sim.advance(0.1 / pieces)
            if pieces > 1:
                profile.craft_d_link_dev.outputs["motion"].tap(200)
        return np.hstack(list(vars(profile.craft_d_link_dev.read()).values())).tolist()

    assert run(1) == run(7)


def test_unused_devices_add_nothing_to_the_loop():
    def hook_count(links):
        parts = [link(f"l{i}") for i in range(links)] + [
            joint(f"j{i}", "l0", f"l{i}", "fixed") for i in range(1, links)
        ]
        sim = simulate(robot(*parts))
        assert sim.device(f"craft_l{links - 1}_link").read().time == 0
        return len(sim._engine.scene.hooks), sim._engine.scene.wrenches.size

    assert hook_count(200) == hook_count(1)


@pytest.mark.parametrize("force", [[1, 2], [0, math.nan, 0], "push", None, 3.0, [1e300, 0, 0]])
def test_a_bad_wrench_is_refused(force):
    with pytest.raises(InputError, match="the force on 'craft_body_link' cannot be"):
        simulate(BALL).device("craft_body_link").set_wrench(force)


@pytest.mark.parametrize("timeout", [0, -1, math.nan, None, "1"])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises(InputError, match="is not a timeout"):
        simulate(BALL).device("craft_body_link").timeout = timeout
