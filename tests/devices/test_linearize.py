"""`sim.linearize()`, against closed forms."""

import math

import numpy as np
import pytest
from actuator_scenes import rocket, wheel
from flexible_scenes import rod
from own_parts import with_parts
from scenes import LOW_ORBIT, MEAN_MOTION, four_bar, joint, limit, link, robot, simulate
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

import onorbit
from onorbit import extend
from validation.linearization_cases import CHECKS, POINT_MASS, rates, sprung

HUB = link("hub", 500, (300, 400, 450))
MODE = {"frequency": 0.3, "damping_ratio": 0.01, "participation": [0, 0, 0, 0, 0, 9]}


def entry(plant, row, column):
    return plant.select(row, column).B.item()


@pytest.mark.parametrize("check", CHECKS)
def test_the_validation_cases_hold(check):
    for case in check():
        print(case)
        assert case.error <= case.limit, case


def test_a_mode_is_named_for_its_state():
    [mode] = simulate(sprung(damping=1.5)).linearize().modes()
    assert mode.state.startswith("craft::hinge.")


@pytest.mark.parametrize("center", [(0, 0, 0), (0.4, -0.7, 1.1)])
def test_gravity_gradient_libration_and_hills_equations(center):
    roll, pitch, yaw = 400, 450, 120
    xml = robot(link("hub", 500, (yaw, roll, pitch), center))  # lvlh has x up and z along the orbit's normal
    sim = simulate({"xml": xml}, orbit=LOW_ORBIT, environment=POINT_MASS)
    sim.state.update({"craft.position": [0, 0, 0], "craft.velocity": [0, 0, 0], "craft.angular_velocity": [0, 0, 0]})
    plant, k1, k3 = sim.linearize(), (pitch - yaw) / roll, (pitch - roll) / yaw
    coupled = np.sqrt(-np.roots([1, 1 + 3 * k1 + k1 * k3, 4 * k1 * k3]))
    expected = np.sort([*coupled, math.sqrt(3 * (roll - yaw) / pitch)]) * MEAN_MOTION
    assert rates(plant.select(["craft.orientation", "craft.angular_velocity"])) == pytest.approx(expected, rel=1e-5)
    hill = np.array([[3, 0, 0, 0, 2, 0], [0, 0, 0, -2, 0, 0], [0, 0, -1, 0, 0, 0]]) * MEAN_MOTION ** np.repeat(
        [2, 1], 3
    )
    assert plant.select(["craft.position", "craft.velocity"]).A[3:] == pytest.approx(hill, rel=1e-5, abs=1e-11)
    assert np.abs(plant.drift).max() < 1e-11


def test_a_spinner_is_unstable_about_its_middle_axis():
    xml, names = robot(link("hub", 500, (300, 400, 450), (1, 2, 3))), "craft.angular_velocity"
    middle = simulate({"xml": xml, "angular_velocity": [0, 0.5, 0]}).linearize().select(names)
    growth = 0.5 * math.sqrt(100 * 50 / (300 * 450))
    assert sorted(mode.pole.real for mode in middle.modes()) == pytest.approx([-growth, growth], rel=1e-6)


def test_a_momentum_wheel_makes_its_craft_nutate_whatever_its_dry_friction():
    wheels = [wheel(axis=[0, 0, 1], inertia=0.1, speed=200, max_speed=600), wheel("x", axis=[1, 0, 0], friction=0.01)]
    plant = simulate({"xml": robot(HUB), "wheels": wheels}).linearize()
    assert rates(plant) == pytest.approx([20 / math.sqrt(300 * 400)], rel=1e-6)
    assert entry(plant, "craft.angular_velocity[x]", "craft::wheels.torques[x]") == pytest.approx(-1 / 300)
    assert entry(plant, "craft::wheels.momentum[x]", "craft::wheels.torques[x]") == pytest.approx(1)


def test_modes_and_slosh_are_raised_by_the_recoil_of_the_hub():
    slosh = {"mass_fraction": 0.6, "frequency": 0.1, "damping_ratio": 0}
    tanks = [{"name": "fuel", "propellant": 100, "slosh": slosh}]
    plant = simulate({"xml": robot(HUB), "links": {"hub": {"modes": [MODE]}}, "tanks": tanks}).linearize()
    expected = [0.1 / math.sqrt(1 - 60 / 600)] * 3 + [0.3 / math.sqrt(1 - 81 / 450)]
    assert rates(plant) / math.tau == pytest.approx(expected, rel=1e-6)
    assert plant.modes()[-1].damping_ratio == pytest.approx(0.01 / math.sqrt(1 - 81 / 450), rel=1e-6)


def test_a_pendulum_sloshes_under_the_thrust_that_is_commanded():
    tanks = [{"name": "fuel", "propellant": 100, "slosh": {"shape": "sphere", "radius": 0.35, "damping_ratio": 0}}]
    xml = robot(link("hub", 500, (1e9, 1e9, 1e9)))
    engine = rocket(max_thrust=400, direction=[0, 0, 1], specific_impulse=220)
    sim = simulate({"xml": xml, "tanks": tanks, "thrusters": [engine]})
    sim.device("craft::thrusters").set([0.75])
    plant, tank = sim.linearize(), sim.device("craft_fuel_tank").read()
    expected = math.sqrt(300 / 600 / tank.length / (1 - tank.slosh_mass / 600))
    assert rates(plant)[-2:] == pytest.approx([expected] * 2, rel=1e-5)
    assert plant.select(inputs="*.setpoints").trim.tolist() == [0.75]


def test_a_mass_that_rides_on_a_mode_lowers_it():
    mode = {"frequency": 1, "damping_ratio": 0, "participation": [0, 0, 3, 0, 0, 0]}
    xml = robot(HUB, link("tip", 8), joint("on", "hub", "tip", "fixed", (2, 0, 0)))
    modes = [mode | {"shapes": {"tip": [0, 0, 0.5, 0, 0, 0]}}]
    plant = simulate({"xml": xml, "root": "fixed", "links": {"hub": {"modes": modes}}}).linearize()
    assert len(plant.states) == 2
    assert plant.modes()[0].frequency == pytest.approx(1 / math.sqrt(1 + 8 * 0.25), rel=1e-6)


class Lagging(extend.Actuator):
    """A force along x that follows its command with a lag, and a drag of v·|v|."""

    def __init__(self, keys, setup):
        self.frame, self.level = setup.frame("hub"), setup.state("level")
        self.wanted = setup.command("wanted", limits=(-1, 1))

    def evaluate(self, time):
        self.level.derivative = (self.wanted.value - self.level.value) / 0.25
        self.frame.force = [self.level.value, 0, 0] - 1e3 * self.frame.velocity * np.abs(self.frame.velocity)


def test_a_part_of_ones_own_brings_its_state_and_its_command():
    plant = with_parts(robot(HUB), {"jet": {"type": Lagging}}).linearize()
    assert rates(plant) == pytest.approx([4])
    assert entry(plant, "craft::jet.level", "craft::jet.wanted") == pytest.approx(4)


def test_a_clamped_beam_has_the_first_frequency_of_euler_and_bernoulli():
    beam = {"length": 7, "bending_stiffness": [2e5, 8e5], "torsional_stiffness": 1e5}
    plant = simulate({"xml": robot(rod("boom", 30, 7)), "root": "fixed", "links": {"boom": {"beam": beam}}}).linearize()
    assert rates(plant)[0] == pytest.approx(1.8751**2 * math.sqrt(2e5 / (30 * 7**3)), rel=1e-3)


def latched(spin=0.0, **gripper):
    keys = {"angular_velocity": [spin, 0, 0]}
    servicer = {"xml": robot(HUB), "grippers": {"hand": {"frame": "hub", "position": [2, 0, 0], **gripper}}}
    client = {"xml": robot(link("bus", 2000, (900, 1000, 1200))), "name": "client", "position": [2, 0, 0]}
    sim = simulate(servicer | keys | {"wheels": [wheel()]}, client | keys)
    sim.device("craft_hand").capture("client::bus")
    sim.advance(0.01)
    return sim


def test_a_rigid_latch_makes_one_body_of_two():
    plant, moments = latched(spin=0.4).linearize(), np.array([1200, 1400 + 400 * 4, 1650 + 400 * 4])
    assert not [name for name in plant.states if name.startswith("client")]
    assert entry(plant, "craft.angular_velocity[x]", "client.torque[x]") == pytest.approx(1 / 1200, rel=1e-3)
    nutation = 0.4 * math.sqrt(np.prod(1 - moments[0] / moments[1:]))
    assert rates(plant.select("craft.angular_velocity")) == pytest.approx([nutation], rel=1e-3)


def test_a_compliant_latch_has_modes_of_its_own():
    found = rates(latched(stiffness=[8e3, 3e3], damping=[0, 0]).linearize())
    assert len(found) == 6
    for expected in (8e3 / 400, 3e3 * (1 / 300 + 1 / 900)):  # along the line of the two, and about it
        assert np.abs(found / math.sqrt(expected) - 1).min() < 1e-6


def test_a_servo_and_a_gearbox_with_backlash_and_friction():
    arm = joint("j", "base", "arm", "revolute", inner=limit(0, 1, effort=0.01) + '<dynamics friction="2"/>')
    drive = {"gear_ratio": 100, "motor_inertia": 4e-4, "stiffness": 3e3, "backlash": 0.004, "efficiency": 0.8}
    xml = robot(link("base"), link("arm", 1, (6, 6, 6)), arm)
    sim = simulate({"xml": xml, "root": "fixed", "drives": {"j": drive}})
    assert rates(sim.linearize()) == pytest.approx([math.sqrt(3e3 * (1 / 4 + 1 / 6))], rel=1e-5)
    sim.joint("craft::j").brake()
    assert rates(sim.linearize()) == pytest.approx([math.sqrt(3e3 / 6)], rel=1e-5)
    sim.joint("craft::j").set_position(0)
    plant = sim.linearize().select(inputs="craft::j.position_command", outputs="craft::j.position")
    assert (-plant.C @ np.linalg.solve(plant.A, plant.B)).item() == pytest.approx(1, rel=1e-6)


def test_a_loop_and_a_mimic_joint_each_leave_one_freedom():
    assert len(simulate({"xml": four_bar(), "root": "fixed"}).linearize().states) == 2
    second = joint("b", "base", "two", inner='<mimic joint="a" multiplier="-2"/>')
    xml = robot(link("base"), link("one", 1, (1, 1, 1)), link("two", 1, (3, 3, 3)), joint("a", "base", "one"), second)
    plant = simulate({"xml": xml, "root": "fixed"}).linearize()
    assert plant.states == ("craft::a.position", "craft::a.velocity")
    assert entry(plant, "craft::a.velocity", "craft::a.effort") == pytest.approx(1 / (1 + 4 * 3), rel=1e-3)


def busy(**keys):
    cmg = {"name": "c", "gimbal_axis": [0, 0, 1], "spin_axis": [0, 1, 0], "momentum": 20, "max_gimbal_rate": 1}
    sensors = {
        "imu": {"type": "imu", "position": [1, 0, 0], "angular_velocity_noise": {"stddev": 0.1, "precision": 0.01}}
    }
    craft = {
        "xml": sprung(damping=1),
        "links": {"hub": {"modes": [MODE]}},
        "wheels": [wheel(axis=[1, 0, 0])],
        "cmgs": [cmg],
        "thrusters": [rocket(max_thrust=20, direction=[0, 1, 0])],
        "sensors": sensors,
    }
    return simulate(craft, orbit=LOW_ORBIT, **keys)


def test_it_predicts_the_simulations_answer_to_small_commands():
    sim = busy()
    plant = sim.linearize(sensors=["craft_imu_sensor"])
    commands = {"craft::wheels.torques[w]": 2e-3, "craft::cmgs.rates[c]": 1e-4, "craft::thrusters.setpoints[r]": 1e-4}
    sim.device("craft::wheels").set_torques([2e-3])
    sim.device("craft::cmgs").set_rates([1e-4])
    sim.device("craft::thrusters").set([1e-4])
    sim.advance(5)
    pushed = plant.drift + plant.select(inputs=list(commands)).B @ list(commands.values())
    expected = expm(5 * np.block([[plant.A, pushed[:, None]], [np.zeros(len(pushed) + 1)]]))[:-1, -1]
    assert plant.deviation(sim) == pytest.approx(expected, rel=2e-3, abs=2e-7)
    gyro = plant.select("craft.angular_velocity", outputs="craft_imu_sensor.angular_velocity")
    assert np.abs(gyro.C - np.eye(3)).max() < 1e-8


def test_an_accelerometer_feels_a_force_at_once():
    sensors = {"imu": {"type": "imu", "position": [2, 0, 0], "rate": 10, "latency": 0.1}}
    turned = {"xml": robot(HUB), "sensors": sensors, "orientation": Rotation.from_rotvec([1, 2, 3]).as_quat()}
    plant = simulate(turned).linearize(frame="world", sensors="craft_imu_sensor")
    direct = plant.select(inputs=["craft.force[y]", "craft.torque[z]"], outputs="*.linear_acceleration[y]").D
    assert direct[0] == pytest.approx([1 / 500, 2 / 450])


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_it_changes_no_later_bit(step):
    ends = []
    for linearizes in (False, True):
        sim = busy(step=step)
        tap = sim.tap(3)
        sim.device("craft::wheels").set_torques([0.01])
        sim.joint("craft::hinge").set_position(0.01)
        for _ in range(2):
            sim.advance(1.2345)
            if linearizes:
                sim.linearize(sensors=["craft_imu_sensor"])
        sim.advance(1)
        ends.append((tap.drain().links.tobytes(), sim.device("craft_imu_sensor").read().angular_velocity.tobytes()))
    assert ends[0] == ends[1]


def test_scipy_and_python_control_get_the_same_system():
    plant = simulate(sprung(damping=1.5)).linearize().select("craft::hinge.*", "*.effort", "*hinge.position")
    system = plant.to_control()
    assert system.input_labels == ["craft::hinge_effort"]
    assert system.dcgain() == pytest.approx(1 / 40)
    assert np.array_equal(plant.to_scipy().A, plant.A)


def test_what_it_leaves_out_is_said_and_what_it_cannot_do_is_refused():
    sim = simulate(sprung(axis="<limit><lower>-0.01</lower><upper>0.01</upper><effort>50</effort></limit>"))
    sim.joint("craft::hinge").set_effort(5)
    sim.advance(3)
    with pytest.warns(onorbit.OnorbitWarning) as caught:
        plant = sim.linearize()
    assert "'craft::hinge' presses on its stop" in str(caught[0].message)
    assert "may mislead: 'craft::hinge.velocity' changes" in str(caught[1].message)
    with pytest.raises(onorbit.InputError, match="no state 'hinge'"):
        plant.select("hinge")
    other = simulate(robot(HUB))
    with pytest.raises(onorbit.InputError, match="another scenario"):
        plant.deviation(other)
    with pytest.raises(onorbit.InputError, match="no frame 'eci'"):
        other.linearize(frame="eci")
    other.attach_controller(lambda sim: sim.linearize(), 1)
    with pytest.raises(onorbit.OnorbitError, match="while it advances"):
        other.advance(1)
