import numpy as np
import pytest
from scenes import LOW_ORBIT, MEAN_MOTION, angle_between, joint, link, robot, simulate
from scipy.spatial.transform import Rotation
from sensor_scenes import BALL, IMU, PUSH, pushed, read

from validation.sensor_cases import MU, readings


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
