import dataclasses

import numpy as np
import pytest
from scenes import (
    LOW_ORBIT,
    MEAN_MOTION,
    angle_between,
    four_bar,
    joint,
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

from onorbit.environment.sun import sun_position
from onorbit.orbit.time_scales import J2000
from validation.sensor_cases import CHECKS, EARTH_RADIUS, MU, NO_DRAG, readings

BALL = robot(link("base", 4, shape='<sphere radius="0.5"/>'))
IMU = {"imu": {"type": "imu"}}
PUSH = np.array([0.3, -0.2, 0.5])  # m/s²


def read(sim, name):
    return sim.device(f"craft_{name}_sensor").read()


def pushed(*models, **keys):
    """World accelerates by PUSH, so all that is fixed in it has a weight."""
    start = np.array([7000.0, 0, 0])
    points = [
        {"time": t, "position": start + PUSH * t**2 / 2e3, "velocity": PUSH * t / 1e3, "acceleration": PUSH / 1e3}
        | {"orientation": [0, 0, 0, 1]}
        for t in (0, 100)
    ]
    environment = NO_DRAG | {"gravity": "none"}
    return simulate(*models, orbit={"type": "path", "points": points}, environment=environment, **keys)


@pytest.mark.parametrize("check", CHECKS)
def test_sensors_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case


@pytest.mark.parametrize(("root", "expected"), [("fixed", PUSH), ("lvlh", PUSH), ("free", 0 * PUSH)])
def test_an_imu_on_a_powered_path_feels_it_only_if_it_is_carried(root, expected):
    sim = pushed({"xml": BALL, "root": root, "sensors": IMU})
    assert np.allclose(readings(sim, "imu", 2).linear_acceleration, expected, rtol=0, atol=1e-9)


def test_an_imu_that_hovers_feels_its_weight():
    points = [{"time": time, "position": [7000, 0, 0], "orientation": [0, 0, 0, 1]} for time in (0, 10)]
    sim = simulate({"xml": BALL, "root": "fixed", "sensors": IMU}, orbit={"type": "path", "points": points})
    assert read(sim, "imu").linear_acceleration == pytest.approx([MU / 7e6**2, 0, 0], abs=1e-12)


@pytest.mark.parametrize("relative_motion", [True, False])
def test_an_imu_fixed_in_world_feels_the_tide_unless_that_is_off(relative_motion):
    craft = {"xml": BALL, "root": "fixed", "position": [2, 3, 0], "sensors": IMU}
    sim = simulate(craft, orbit=LOW_ORBIT, environment={"relative_motion": relative_motion})
    expected = relative_motion * MEAN_MOTION**2 * np.array([-4, 3, 0])
    assert read(sim, "imu").linear_acceleration == pytest.approx(expected, abs=1e-11)


def test_an_imu_feels_drag():
    sim = simulate({"xml": BALL, "frame": "world", "sensors": IMU}, orbit={"semi_major_axis": 6678})
    drag = sim.link("craft::base").wrenches()["drag"].force
    assert np.linalg.norm(drag) > 1e-4
    assert read(sim, "imu").linear_acceleration == pytest.approx(drag / 4, abs=1e-14)


def test_an_imu_feels_an_applied_force_and_the_joint_carries_its_share():
    pair = robot(link("base", 3), link("tip"), joint("strut", "base", "tip", "fixed", xyz=(1, 0, 0)))
    sim = simulate({"xml": pair, "sensors": IMU | {"load": {"type": "force_torque", "joint": "strut"}}})
    sim.device("craft_tip_link").set_wrench(force=[2, 0, 0])
    sim.advance(0.1)
    assert read(sim, "imu").linear_acceleration == pytest.approx([0.5, 0, 0], abs=1e-12)
    assert read(sim, "load").force == pytest.approx([1.5, 0, 0], abs=1e-12)


@pytest.mark.parametrize(("root", "medium"), [("fixed", "water"), ("free", "vacuum"), ("free", "water")])
def test_in_a_tank_an_imu_feels_all_but_its_weight(root, medium):
    mass, displaced, g = 900, 1000 * 4 / 3 * np.pi * 0.5**3, 9.81
    ball = link("ball", mass, (90, 90, 90), shape='<sphere radius="0.5"/>')
    sensors = IMU | {"load": {"type": "force_torque", "joint": "eye"}}
    craft = {"xml": robot(link("hook", 0), ball, joint("eye", "hook", "ball", "fixed")), "position": [0, 0, -5]}
    environment = {"medium": medium, "uniform_gravity": [0, 0, -g], "fluid": {"density": 1000}}
    sim = simulate(craft | {"root": root, "sensors": sensors}, environment=environment)
    sinking = 0 if root == "fixed" else g if medium == "vacuum" else g * (mass - displaced) / (mass + displaced / 2)
    assert read(sim, "imu").linear_acceleration == pytest.approx([0, 0, g - sinking], abs=1e-6)
    assert read(sim, "load").force == pytest.approx([0, 0, (root == "fixed") * g * (displaced - mass)], abs=1e-3)


def test_an_imu_feels_thrust():
    thruster = {"name": "main", "direction": [1, 0, 0], "max_thrust": 2}
    sim = simulate({"xml": BALL, "sensors": IMU, "thrusters": [thruster]})
    sim.device("craft::thrusters").set([1])
    sim.advance(0.1)
    assert read(sim, "imu").linear_acceleration == pytest.approx([0.5, 0, 0], abs=1e-12)


def test_an_imu_on_a_driven_arm_reads_the_derivative_of_its_velocity():
    arm = robot(
        link("base", 5),
        link("upper", center=(0.3, 0, 0)),
        link("slider"),
        "<link name='mount'/>",
        joint("hinge", "base", "upper", xyz=(0.5, 0, 0), axis=(0, 0.6, 0.8)),
        joint(
            "slide", "upper", "slider", "prismatic", axis=(1, 0, 0), inner='<limit lower="-9" upper="9" effort="9"/>'
        ),
        joint("bolt", "slider", "mount", "fixed", xyz=(0.1, 0.2, 0.3), rpy=(1, 2, 3)),
    )
    sensors = {"imu": {"type": "imu", "link": "mount"}}
    sim = simulate({"xml": arm, "angular_velocity": [0.3, 0.2, 0.1], "sensors": sensors}, step=1e-3)
    sim.joint("craft::hinge").set_effort(0.2)
    sim.joint("craft::slide").set_effort(0.5)
    sim.advance(0.5)
    states, felt = [], []
    for _ in range(3):
        sim.advance(1e-3)
        states.append(sim.link("craft::mount").state("world"))
        felt.append(read(sim, "imu"))
    attitude = Rotation.from_quat(states[1].orientation)
    assert attitude.apply(felt[1].linear_acceleration) == pytest.approx(
        (states[2].velocity - states[0].velocity) / 2e-3, abs=1e-5
    )
    assert attitude.apply(felt[1].angular_velocity) == pytest.approx(states[1].angular_velocity, abs=1e-12)
    assert angle_between(felt[1].orientation, states[1].orientation) < 1e-12


def test_an_imu_gives_its_orientation_in_the_chosen_frame():
    sensors = {name: {"type": "imu", "orientation_frame": name} for name in ("lvlh", "none")}
    sim = simulate({"xml": BALL, "root": "lvlh", "sensors": sensors}, orbit=LOW_ORBIT, step=1)
    sim.advance(100)
    assert angle_between(read(sim, "lvlh").orientation, [0, 0, 0, 1]) < 1e-9
    assert read(sim, "lvlh").angular_velocity == pytest.approx([0, 0, MEAN_MOTION], abs=1e-12)
    assert np.isnan(read(sim, "none").orientation).all()


def test_gps_noise_is_in_metres_east_north_and_up():
    noisy = {"horizontal_position_noise": 2, "vertical_position_noise": 5, "vertical_velocity_noise": 0.1}
    rounded = {"vertical_position_noise": {"precision": 10}}
    sensors = {"true": {"type": "gps"}, "noisy": {"type": "navsat"} | noisy, "coarse": {"type": "gps"} | rounded}
    sim = simulate({"xml": BALL, "sensors": sensors}, orbit={"type": "fixed", "pos_x": 3500, "pos_z": 6000})
    tap = sim.device("craft_true_sensor").outputs["fix"].tap()
    found, true = readings(sim, "noisy", 40), tap.drain()
    radius = EARTH_RADIUS + true.altitude
    east = (found.longitude - true.longitude) * radius * np.cos(true.latitude)
    errors = [east, (found.latitude - true.latitude) * radius, found.altitude - true.altitude]
    assert np.std(errors, axis=1) == pytest.approx([2, 2, 5], rel=0.04)
    assert np.std(found.velocity - true.velocity, axis=0) == pytest.approx([0, 0, 0.1], rel=0.04)
    assert np.linalg.norm(found.position_ecef - true.position_ecef, axis=1) == pytest.approx(
        np.linalg.norm(errors, axis=0), rel=0.01
    )
    assert read(sim, "coarse").altitude == round(read(sim, "true").altitude, -1)


def test_gps_has_no_fix_in_free_space_and_says_so():
    sim = simulate({"xml": BALL, "sensors": {"gps": {"type": "gps"}}})
    assert read(sim, "gps").has_fix is False
    assert np.isnan(read(sim, "gps").latitude)
    assert "free space has no Earth" in notes_text(sim)


def test_gps_under_water_does_not_ask_for_an_orbit():
    sim = simulate({"xml": BALL, "sensors": {"gps": {"type": "gps"}}}, environment={"medium": "water"})
    assert read(sim, "gps").has_fix is False
    assert [note.kind for note in sim.notes if "has no fix" in note.text] == ["info"]


def tracker_status(place_km, towards, spin=(0, 0, 0), **keys):
    orientation = Rotation.align_vectors([towards], [[1, 0, 0]])[0].as_quat()
    sensors = {"stars": {"type": "star_tracker", "orientation": orientation} | keys}
    orbit = {"type": "fixed", **dict(zip(("pos_x", "pos_y", "pos_z"), place_km, strict=True))}
    found = read(simulate({"xml": BALL, "angular_velocity": spin, "sensors": sensors}, orbit=orbit), "stars")
    assert found.valid == (found.status == "tracking") == (angle_between(found.orientation, orientation) < 1e-12)
    return found.status


def test_a_star_tracker_is_blinded_within_its_exclusion_angles():
    sun = sun_position(J2000, np.zeros(1))[0]
    sun /= np.linalg.norm(sun)
    aside = np.cross(sun, [0, 0, 1]) / np.hypot(*sun[:2])

    def from_sun(degrees):
        return np.cos(np.radians(degrees)) * sun + np.sin(np.radians(degrees)) * aside

    limb = np.degrees(np.arcsin(EARTH_RADIUS / 7e6))
    by_day = [tracker_status(7000 * sun, from_sun(angle)) for angle in (29.9, 30.1, 159.9 - limb, 160.1 - limb)]
    assert by_day == ["sun", "tracking", "tracking", "earth"]
    assert tracker_status(-7000 * sun, from_sun(100), sun_exclusion=2) == "tracking"
    assert tracker_status((0, 0, 0), sun) == "sun"
    limited = [tracker_status((0, 0, 0), -sun, (0.03, spin, 0), max_angular_speed=0.05) for spin in (0.039, 0.041)]
    assert limited == ["tracking", "too_fast"]


def test_a_star_tracker_has_its_own_noise_in_roll():
    keys = {"type": "star_tracker", "cross_axis_noise": 1e-5, "roll_noise": 7e-5, "orientation": [0, 0.6, 0, 0.8]}
    found = readings(simulate({"xml": BALL, "sensors": {"stars": keys}}), "stars", 40)
    errors = (Rotation.from_quat(keys["orientation"]).inv() * Rotation.from_quat(found.orientation)).as_rotvec()
    assert errors.std(axis=0) == pytest.approx([7e-5, 1e-5, 1e-5], rel=0.04)


@pytest.mark.parametrize("direction", ["child_to_parent", "parent_to_child"])
@pytest.mark.parametrize("frame", ["child", "parent", "sensor"])
@pytest.mark.parametrize("held", ["wall", "beam"])
def test_a_cantilever_loads_its_joint_with_its_weight(frame, direction, held):
    """Holding the child makes MuJoCo's tree run against the joint."""
    turned = Rotation.from_euler("xyz", [0.3, 0.5, 0.7])
    beam = sdf_link("beam", mass=3, center=(0.5, 0, 0)).replace("0.0 0.0 0.0 0 0 0", "1 0 0 0.3 0.5 0.7", 1)
    settings = f"<force_torque><frame>{frame}</frame><measure_direction>{direction}</measure_direction></force_torque>"
    sensor = f'<sensor name="load" type="force_torque"><pose>9 9 9 0 0 1</pose>{settings}</sensor>'
    bolt = sdf_joint("bolt", "wall", "beam", "fixed", xyz=(0, 0.2, 0), inner=sensor)
    sim = pushed(sdf_model(sdf_link("wall", mass=2), beam, bolt, sdf_joint("tie", "world", held, "fixed")))
    point = np.add([1, 0, 0], turned.apply([0, 0.2, 0]))
    force, arm = (-3 * PUSH, turned.apply([0.5, -0.2, 0])) if held == "wall" else (2 * PUSH, -point)
    axes = {"child": turned, "parent": Rotation.identity(), "sensor": turned * Rotation.from_rotvec([0, 0, 1])}[frame]
    expected = axes.inv().apply([force, np.cross(arm, force)]) * (1 if direction == "child_to_parent" else -1)
    found = read(sim, "load")
    assert np.allclose([found.force, found.torque], expected, rtol=0, atol=1e-9)


def test_a_driven_joint_carries_its_effort():
    sim = simulate({"xml": rotor(), "sensors": {"load": {"type": "force_torque", "joint": "j", "frame": "parent"}}})
    sim.joint("craft::j").set_effort(0.3)
    sim.advance(0.5)
    assert read(sim, "load").torque == pytest.approx([0, 0, -0.3], abs=1e-12)


def test_the_free_hinges_of_a_loop_carry_no_torque_and_its_links_obey_newton():
    names = ("drive", "pin", "pivot", "closer")
    sensors = {name: {"type": "force_torque", "joint": name} for name in names}
    sensors["imu"] = {"type": "imu", "link": "rocker", "position": [0, 0.4, 0]}
    sim = simulate({"xml": four_bar(), "angular_velocity": [0.5, -0.3, 0.2], "sensors": sensors}, step=1e-3)
    sim.joint("craft::drive").set_effort(0.5)
    sim.advance(0.3)
    found = {name: read(sim, name) for name in names}
    assert [found[name].torque[2] for name in names] == pytest.approx([-0.5, 0, 0, 0], abs=1e-8)
    assert -found["pivot"].force - found["closer"].force == pytest.approx(
        read(sim, "imu").linear_acceleration, abs=1e-5
    )


def test_a_box_at_rest_weighs_on_its_contacts_and_on_the_floor_s_joint():
    shapes = "".join(
        f'<collision name="{name}"><pose>{x} 0 0 0 0 0</pose>'
        "<geometry><box><size>0.4 1 0.2</size></box></geometry></collision>"
        for name, x in (("left", -0.3), ("right", 0.3))
    )
    up = Rotation.align_vectors([PUSH], [[0, 0, 1]])[0]
    sensors = {"all": {"type": "contact", "position": [0, 0.5, 0]}, "left": {"type": "contact", "collisions": "left"}}
    box = {"xml": sdf_model(sdf_link("box", mass=5, inner=shapes)), "sensors": sensors | IMU}
    floor = robot(
        "<link name='world'/>", link("plate", 7, shape='<box size="3 3 0.2"/>'), joint("leg", "world", "plate", "fixed")
    )
    floor_sensors = {"load": {"type": "force_torque", "joint": "leg"}, "touch": {"type": "contact"}}
    level = {"orientation": up.as_quat()}
    sim = pushed(box | level | {"position": up.apply([0, 0, 0.201])}, {"xml": floor, "sensors": floor_sensors} | level)
    before = read(sim, "all")
    assert (before.touching, before.other_link, before.force.any()) == (False, "", False)
    sim.advance(1)
    found, g = read(sim, "all"), np.linalg.norm(PUSH)
    assert (found.touching, found.other_link) == (True, "craft1::plate")
    assert np.allclose([found.force, found.torque], [[0, 0, 5 * g], [-0.5 * 5 * g, 0, 0]], atol=1e-5)
    assert found.position == pytest.approx([0, -0.5, -0.1], abs=1e-4)
    assert 0 < found.depth < 1e-4
    assert read(sim, "left").force[2] == pytest.approx(5 * g / 2, abs=1e-5)
    assert read(sim, "imu").linear_acceleration == pytest.approx([0, 0, g], abs=1e-6)
    assert sim.device("craft1_touch_sensor").read().force == pytest.approx([0, 0, -5 * g], abs=1e-5)
    assert sim.device("craft1_load_sensor").read().force == pytest.approx([0, 0, -12 * g], abs=1e-5)


def test_an_encoder_counts_whole_steps():
    sensors = {"count": {"type": "encoder", "joint": "j", "resolution": 0.01}}
    found = readings(simulate({"xml": rotor(), "joint_velocities": {"j": -0.123}, "sensors": sensors}), "count", 1)
    assert found.position == pytest.approx(np.round(-0.123 * found.time, 2))
    assert found.velocity == pytest.approx(-0.123)


def test_reading_and_tapping_change_nothing_and_a_read_equals_its_sample():
    noise = {"stddev": 0.1, "bias_stddev": 0.1, "dynamic_bias_stddev": 0.1, "dynamic_bias_correlation_time": 9}
    sensors = {
        "imu": {"type": "imu", "link": "arm", "angular_velocity_noise": noise, "orientation_noise": noise},
        "gps": {"type": "gps", "horizontal_position_noise": noise},
        "stars": {"type": "star_tracker", "roll_noise": noise},
        "load": {"type": "force_torque", "joint": "j", "force_noise": noise},
        "touch": {"type": "contact", "link": "arm", "force_noise": noise},
        "count": {"type": "encoder", "joint": "j", "position_noise": noise},
    }
    arm = robot(link("base"), link("arm", shape='<sphere radius="0.5"/>'), joint("j", "base", "arm", xyz=(0, 0.2, 0)))

    def start(sensors):
        craft = {"xml": arm, "velocity": [0.5, 0, 0], "angular_velocity": [0.1, 0.2, 0.3], "sensors": sensors}
        return simulate(craft, {"xml": BALL, "position": [1.02, 0, 0]}, orbit=LOW_ORBIT, environment=NO_DRAG, seed=7)

    tapped, polled, bare = start(sensors), start(dict(reversed(sensors.items()))), start({})
    taps = {name: next(iter(tapped.device(f"craft_{name}_sensor").outputs.values())).tap() for name in sensors}
    tapped.advance(0.4)
    bare.advance(0.4)
    batches = {name: tap.drain() for name, tap in taps.items()}
    assert batches["touch"].touching.any()
    for tick in range(41):
        polled.advance(0.01 if tick else 0)
        for name, batch in batches.items():
            for field, value in dataclasses.asdict(read(polled, name)).items():
                np.testing.assert_array_equal(value, getattr(batch, field)[tick], f"{name}.{field}")
    for sim in (tapped, polled):
        assert (sim.link("craft::arm").state("world").velocity == bare.link("craft::arm").state("world").velocity).all()
    assert all(len(tap.drain().time) == 0 for tap in taps.values())
