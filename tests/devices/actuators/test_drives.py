"""Drives and brakes against closed forms."""

import numpy as np
import pytest
from contact_scenes import FLEXIBLE, MOTOR, STIFF, driven
from scenes import four_bar, joint, limit, link, notes_text, robot, rotor, simulate

import onorbit


@pytest.mark.parametrize("kind", ["continuous", "prismatic"])
def test_a_rigid_gearbox_adds_the_motors_inertia_and_friction(kind):
    sim, axis, drive = driven(MOTOR | {"friction": 3, "viscous_friction": 4}, rotor(6, limit(), kind))
    axis.set_effort(2.9)
    sim.advance(1)
    assert abs(axis.position) < 1e-5
    axis.set_effort(11)
    sim.advance(1)
    read, speed = drive.read(), 2 * (1 - np.exp(-0.5))
    assert (axis.velocity, read.motor_velocity) == pytest.approx((speed, 100 * speed), rel=1e-4)
    assert (read.torque, read.friction) == pytest.approx((6 * np.exp(-0.5), -3 - 4 * speed), rel=1e-4)
    assert sim.model("craft").dynamics.mass_matrix()[-1, -1] == pytest.approx(8)


@pytest.mark.parametrize("step", [0.1, 0.001, "auto"])
def test_a_flexible_gearbox_rings_undamped_and_its_encoders_differ(step):
    sensors = {side: {"type": "encoder", "joint": "j", "side": side} for side in ("link", "motor")}
    sim, axis, drive = driven(FLEXIBLE, step=step, sensors=sensors, joint_positions={"j": 0.3})
    axis.set_effort(8)
    sim.advance(3)
    twist = 6 / 3000 * (1 - np.cos(np.sqrt(3000 / 1.5) * 3))
    assert (drive.read().twist, drive.read().torque / 3000) == pytest.approx((twist, twist), abs=1e-6)
    assert axis.position == pytest.approx(0.3 + 4.5 - twist / 4, abs=1e-6)
    link_side, motor_side = (sim.device(f"craft_{side}_sensor").read().position for side in sensors)
    assert (link_side, motor_side / 100 - link_side) == pytest.approx((axis.position, twist), abs=1e-6)
    assert axis.effort == 8


def test_the_link_waits_until_the_motor_has_crossed_half_the_backlash():
    sim, axis, drive = driven(FLEXIBLE | {"backlash": 0.02})
    axis.set_effort(1)
    sim.advance(0.19)
    assert (axis.position, drive.read().twist) == pytest.approx((0, 0.19**2 / 4), abs=1e-9)
    sim.advance(0.02)
    assert axis.position > 1e-6


@pytest.mark.parametrize("gearbox", [{}, MOTOR, STIFF], ids=["bare", "rigid", "flexible"])
@pytest.mark.parametrize("step", [0.1, 0.001, "auto"])
def test_a_brake_slips_at_its_torque_which_sensors_feel(gearbox, step):
    keys = {"joint_velocities": {"j": 2}, "sensors": {"ft": {"type": "force_torque", "joint": "j"}}}
    sim, axis, drive = driven(gearbox | {"brake_torque": 12}, step=step, **keys)
    inertia = 8 if gearbox else 6
    axis.brake()
    sim.advance(0.5)
    assert axis.velocity == pytest.approx(2 - 6 / inertia, abs=1e-4)
    assert (axis.effort, drive.read().brake_torque, drive.read().torque) == pytest.approx((-12, -12, -72 / inertia))
    assert sim.device("craft_ft_sensor").read().torque[2] == pytest.approx(72 / inertia)
    sim.advance(2)
    assert (axis.position, axis.velocity) == pytest.approx((inertia / 6, 0), abs=2e-4)
    twin = sim.copy()
    twin.joint("craft::j").set_effort(inertia)
    twin.advance(1)
    assert twin.joint("craft::j").velocity == pytest.approx(1, abs=1e-3)


def test_an_ideal_brake_shows_its_impulse_and_says_that_the_load_is_not_physical():
    sim = simulate(
        {"xml": rotor(6), "joint_velocities": {"j": 2}, "sensors": {"ft": {"type": "force_torque", "joint": "j"}}}
    )
    axis, tap = sim.joint("craft::j"), sim.device("craft_ft_sensor").outputs["wrench"].tap(100)
    sim.advance(0.1)
    axis.brake()
    assert (axis.velocity, axis.effort) == pytest.approx((0, -12 / 0.02))
    sim.advance(0.1)
    assert tap.drain().torque[:, 2].sum() * 0.01 == pytest.approx(12)
    assert "not physical" in notes_text(sim)


@pytest.mark.parametrize(
    "gearbox", [MOTOR | {"efficiency": 0.7, "friction": 1}, FLEXIBLE | {"damping": 20, "efficiency": 0.7}]
)
def test_default_servos_move_a_driven_arm_and_a_free_craft_keeps_its_momentum(gearbox):
    parts = link("bus", 100, [30, 40, 50]), link("a", 5, center=(0.5, 0, 0)), link("b", 3, center=(0.4, 0, 0))
    joints = joint("j", "bus", "a", xyz=(1, 0, 0)), joint("k", "a", "b", xyz=(1, 0, 0), axis=(0, 1, 0))
    sim = simulate({"xml": robot(*parts, *joints), "drives": {"*": gearbox}, "servos": {"*": {"target": 0.5}}})
    sim.advance(6)
    assert [axis.position for axis in sim.joints.values()] == pytest.approx([0.5, 0.5], abs=2e-3)
    assert sim.momentum_error.angular < 1e-4
    assert not sim.notes


def test_a_motor_goes_where_its_link_is_put_and_starts_where_a_loop_closes():
    sim, _, drive = driven(FLEXIBLE)
    sim.state["craft::j.position"], sim.state["craft::j.velocity"] = 1.0, 0.5
    sim.advance(1)
    assert (drive.read().twist, drive.read().motor_position) == pytest.approx((0, 150), abs=1e-8)
    sim = simulate({"xml": four_bar(), "drives": {"pivot": FLEXIBLE}, "joint_positions": {"drive": 0.4}})
    assert sim.device("craft_pivot_drive").read().motor_position == pytest.approx(
        100 * sim.joint("craft::pivot").position
    )


@pytest.mark.parametrize(
    ("drives", "message"),
    [
        ({"j": {"stiffness": -1}}, r"yaml:\d+: .*drives.j.stiffness"),
        ({"j": {"efficiency": 1.2}}, "efficiency"),
        ({"j": {"gear_ratio": 0}}, "gear_ratio"),
        ({"j": {"backlash": 0.1}}, "backlash: means nothing to a rigid gearbox"),
        ({"j": {"stiffness": 5}}, "needs a motor"),
        ({"elbow": {}}, r"yaml:\d+: .*no moving joint 'elbow'"),
        ({"weld": {}}, "'weld' is fixed"),
        ({"echo": {}}, "mimics 'j'"),
    ],
)
def test_an_impossible_drive_is_refused(drives, message):
    joints = joint("j", "a", "b"), joint("weld", "b", "c", "fixed"), joint("echo", "a", "d", inner='<mimic joint="j"/>')
    with pytest.raises(onorbit.InputError, match=message):
        simulate({"xml": robot(*map(link, "abcd"), *joints), "drives": drives})


def test_an_encoder_on_a_motor_needs_a_drive():
    with pytest.raises(onorbit.InputError, match="no motor's side"):
        simulate({"xml": rotor(), "sensors": {"e": {"type": "encoder", "joint": "j", "side": "motor"}}})


def test_a_brake_slips_at_its_whole_torque_from_a_slow_turn_and_does_not_creep_under_a_latched_load():
    demand = {"name": "load", "measure": "torque", "of": "craft_j_drive", "below": 1e9}
    keys = {"drives": {"j": {"brake_torque": 100}}, "brakes": "j"}
    sim = simulate({"xml": rotor(50), "joint_velocities": {"j": 0.01}, **keys}, requirements=[demand])
    sim.advance(0.1)
    assert sim.mission.verdicts[0].value == pytest.approx(100)
    assert sim.joint("craft::j").position == pytest.approx(50 * 0.01**2 / 200, rel=0.05)
    hand = {"frame": "wheel", "position": [1, 0, 0], "target": "craft1::base"}
    load, gravity = (
        {"xml": robot(link("base", 5000, [3000] * 3)), "position": [1, 0, 0]},
        {"uniform_gravity": [0, 0.01, 0]},
    )
    sim = simulate({"xml": rotor(0.01), "grippers": {"hand": hand}, **keys}, load, environment=gravity)
    sim.advance(20)
    assert abs(sim.joint("craft::j").position) < 1e-7


def test_a_light_link_on_a_damped_gearbox_follows_its_motor_and_a_braked_one_cannot_be_set_moving():
    sim, axis, drive = driven(MOTOR | {"stiffness": 2e4, "damping": 20}, rotor(1e-4))
    axis.set_effort(2)
    sim.advance(1)
    assert (axis.position, drive.read().torque) == pytest.approx((1 / 2.0001, 2e-4 / 2.0001), rel=1e-3)
    axis.brake()
    with pytest.raises(onorbit.InputError, match="is braked"):
        sim.state["craft::j.velocity"] = 0.5
