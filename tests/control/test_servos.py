import json

import numpy as np
import pytest
from scenes import history, joint, limit, link, notes_text, robot, rotor, simulate

import onorbit


def servo(inertia=0.5, inner="", kind="continuous", step=0.01, **keys):
    return simulate({"xml": rotor(inertia, inner, kind), "servos": {"j": keys}}, step=step)


def test_a_position_servo_answers_a_step_as_a_damped_oscillator():
    samples = history(servo(p=8, d=1, target=0.5), 3)
    t, frequency = samples.time, np.sqrt(16 - 1)
    expected = 0.5 * (1 - np.exp(-t) * (np.cos(frequency * t) + np.sin(frequency * t) / frequency))
    np.testing.assert_allclose(samples.joint_positions[:, 0], expected, atol=1e-7)
    np.testing.assert_allclose(samples.joint_efforts, 8 * (0.5 - samples.joint_positions) - samples.joint_velocities)


@pytest.mark.parametrize(("i_clamp", "left_over"), [(None, 0), (0.25, 0.75 / 8)])
def test_the_integral_cancels_a_steady_load_up_to_its_clamp(i_clamp, left_over):
    sim = servo(p=8, i=8, d=4, i_clamp=i_clamp)
    sim.joint("craft::j").set_position(0, effort=1)
    sim.advance(30)
    assert sim.joint("craft::j").position == pytest.approx(left_over, abs=1e-7)


def test_the_integral_does_not_wind_up_while_the_effort_is_limited():
    samples = history(servo(p=20, i=20, d=20, effort_limit=0.5, target=1), 15)
    assert np.abs(samples.joint_efforts).max() == 0.5
    assert samples.joint_velocities[50, 0] == pytest.approx(0.5)
    assert samples.joint_positions.max() < 1.3


def test_a_velocity_servo_is_a_first_order_lag_and_its_derivative_gain_adds_inertia():
    samples = history(servo(mode="velocity", p=1, target=2), 2)
    np.testing.assert_allclose(samples.joint_velocities[:, 0], 2 * (1 - np.exp(-2 * samples.time)), atol=1e-7)
    errors = 2 - history(servo(mode="velocity", p=1, d=0.5, target=2, step=0.001), 2, rate=1).joint_velocities[:, 0]
    assert errors[2] / errors[1] == pytest.approx(np.exp(-1 / (0.5 + 0.5)), rel=2e-3)


@pytest.mark.parametrize("inertia", [1e-3, 30])
@pytest.mark.parametrize(
    "keys",
    [
        {"target": 3},
        {"p": 500, "d": 5, "target": -3},
        {"mode": "velocity", "target": 9},
        {"mode": "effort", "target": 50},
    ],
)
def test_no_mode_passes_the_speed_limit(inertia, keys):
    speeds = np.abs(history(servo(inertia, limit(effort=100, velocity=0.5), "revolute", **keys), 2).joint_velocities)
    assert speeds.max() < 0.5 * 1.01
    assert speeds[-1, 0] == pytest.approx(0.5, rel=0.01)


def test_an_effort_servo_does_not_brake_a_joint_that_is_too_fast_already():
    keys = {"servos": {"j": {"mode": "effort", "target": 1, "speed_limit": 1}}, "joint_velocities": {"j": 3}}
    sim = simulate({"xml": rotor(), **keys})
    sim.advance(1)
    assert (sim.joint("craft::j").velocity, sim.joint("craft::j").effort) == (3, 0)


def test_high_gains_are_substepped_and_stay_accurate():
    sim = servo(0.01, p=1000, d=10, target=0.1)
    samples = history(sim, 0.2)
    slow, fast = sorted(np.roots([0.01, 10, 1000]), reverse=True)
    expected = 0.1 * (1 - (fast * np.exp(slow * samples.time) - slow * np.exp(fast * samples.time)) / (fast - slow))
    np.testing.assert_allclose(samples.joint_positions[2:, 0], expected[2:], atol=1e-4)
    assert "substeps" in sim.summary_lines()[0]
    assert "joint 'craft::j'" in sim.summary_lines()[0]


def test_a_feather_light_finger_is_treated_implicitly_and_keeps_momentum():
    finger = link("finger", 1e-3, [1e-8] * 3, center=(0.01, 0, 0))
    xml = robot(link("palm"), finger, joint("j", "palm", "finger", xyz=(0.1, 0, 0), inner='<dynamics damping="2"/>'))
    sim = simulate({"xml": xml, "servos": {"j": {"p": 4, "target": 1}}})
    samples = history(sim, 2)
    np.testing.assert_allclose(samples.joint_positions[:, 0], 1 - np.exp(-4 / 2 * samples.time), atol=1e-5)
    fingers_momentum = 1e-3 * 0.01 * np.abs(samples.joint_velocities).max()
    assert np.abs(samples.momentum).max() < 1e-4 * fingers_momentum
    assert sim._engine.integrator.most_substeps < 20  # an explicit method would need 70,000


def test_commands_switch_modes_and_are_checked():
    sim = simulate(rotor(0.5, limit(-1, 1), "revolute"))
    wheel = sim.joint("craft::j")
    wheel.set_position(7)
    sim.advance(3)
    assert wheel.position == pytest.approx(1, abs=1e-6)
    wheel.set_velocity(-0.2)
    sim.advance(3)
    wheel.release()
    assert wheel.effort == 0
    sim.advance(1)
    assert wheel.velocity == pytest.approx(-0.2, abs=1e-6)
    for bad in (float("nan"), [1, 2], "fast", None):
        with pytest.raises(onorbit.InputError, match="finite number"):
            wheel.set_effort(bad)


@pytest.mark.parametrize(
    "text",
    [
        "robot:\n  c: {type: effort_controllers/JointPositionController, joint: j, pid: {p: 8, i: 0, d: 1}}",
        "s: {type: joint_state_controller/JointStateController}\n"
        "c: {type: effort_controllers/JointTrajectoryController, joints: [j], gains: {j: {p: 8, d: 1}}}",
        "c: {type: position_controllers/JointPositionController, joint: j}\n"
        "gazebo_ros_control: {pid_gains: {j: {p: 8, d: 1}}}",
        "controller_manager: {ros__parameters: {c: {type: joint_trajectory_controller/JointTrajectoryController}}}\n"
        "c: {ros__parameters: {joints: [j], gains: {j: {p: 8, d: 1}}}}",
    ],
)
def test_gains_come_from_a_ros_controller_file(tmp_path, text):
    (tmp_path / "controllers.yaml").write_text(text)
    sim = simulate({"xml": rotor(), "servos": str(tmp_path / "controllers.yaml"), "joint_velocities": {"j": 2}})
    sim.joint("craft::j").set_position(0.5)
    assert sim.joint("craft::j").effort == 8 * 0.5 - 1 * 2


def test_an_integral_that_ros_1_would_not_use_is_noted(tmp_path):
    text = "c: {type: effort_controllers/JointPositionController, joint: j, pid: {p: 8, i: 1}}"
    (tmp_path / "controllers.yaml").write_text(text)
    assert "i_clamp: 0" in notes_text(simulate({"xml": rotor(), "servos": str(tmp_path / "controllers.yaml")}))


@pytest.mark.parametrize("name", ["panda", "astrobee", "ur5", "canadarm2", "sdf_pr2"])
def test_public_robots_hold_and_reach_a_pose_with_default_settings(shared, name):
    root = shared / "models"
    entry = next(entry for entry in json.loads((root / "index.json").read_text()) if entry["name"] == name)
    model = {"file": str(root / entry["entry"]), "args": entry["xacro_args"], "root": "free"}
    packages = {package: str(root / folder) for package, folder in entry.get("packages", {}).items()}
    keys = {"packages": packages, "allow_missing_meshes": True, "orbit": {"semi_major_axis": 6800}}
    sim = simulate(model | {"servos": {"*": {}}, "angular_velocity": [0.02, 0.05, 0.01]}, **keys)
    held = history(sim, 5).joint_positions
    print(sim.summary_lines(), np.abs(held - held[0]).max())
    assert np.abs(held - held[0]).max() < 1e-3
    if name == "sdf_pr2":  # its fingers are loops, whose joints cannot all be sent somewhere
        return
    targets = {}
    for spec in sim.model("craft")._description.joints:
        if spec.axes and not spec.axes[0].mimic:
            lower, upper = max(spec.axes[0].lower, -1), min(spec.axes[0].upper, 1)
            targets[f"craft::{spec.name}"] = 0.3 * lower + 0.7 * upper
            sim.joint(f"craft::{spec.name}").set_position(targets[f"craft::{spec.name}"])
    sim.advance(25)
    print(sim.summary_lines())
    assert {name: sim.joint(name).position for name in targets} == pytest.approx(targets, abs=2e-3)
