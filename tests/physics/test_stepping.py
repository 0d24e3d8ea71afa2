"""No step may change an answer: springs, limits, saturation and impacts against closed forms."""

import math

import numpy as np
import pytest
from own_parts import BALL as FREE_BALL
from own_parts import Spring, with_parts
from scenes import four_bar, history, joint, limit, link, notes_text, robot, rotor, simulate, write_scenario
from scipy.integrate import solve_ivp

import onorbit
from onorbit import extend

any_step = pytest.mark.parametrize("step", [0.25, 0.01, "auto"])
BOX = robot(link("box", 10, shape='<box size="0.1 0.1 0.1"/>'))
STIFF_FINGER = {"xml": rotor(1e-6), "servos": {"j": {"p": 10, "d": 1, "target": 1}}}  # which decays at 1e6 /s


def sprung(hertz, amplitude):
    spring = f'<gazebo reference="j"><springStiffness>{0.5 * (math.tau * hertz) ** 2}</springStiffness></gazebo>'
    return {"xml": rotor().replace("</robot>", f"{spring}</robot>"), "joint_positions": {"j": amplitude}}


@any_step
@pytest.mark.parametrize(("hertz", "amplitude", "seconds"), [(10, 1e-2, 30), (10, 1e-5, 30), (200, 1e-4, 1)])
@pytest.mark.parametrize("others", [[], [STIFF_FINGER]], ids=["alone", "beside a stiff servo"])
def test_an_undamped_hinge_keeps_its_amplitude_and_frequency(step, hertz, amplitude, seconds, others):
    sim = simulate(sprung(hertz, amplitude), *others, step=step)
    sim.advance(seconds)
    hinge = sim.joint("craft::j")
    assert hinge.position == pytest.approx(amplitude, rel=2e-3)
    assert abs(hinge.velocity / (math.tau * hertz)) < 0.01 * amplitude


@any_step
@pytest.mark.parametrize("inertia", [1e-2, 1e-7])
def test_a_saturated_servo_speeds_up_and_brakes_at_its_limit(step, inertia):
    servo = {"p": 1e3, "d": 1e3, "effort_limit": inertia, "target": 5}
    sim = simulate({"xml": rotor(inertia), "servos": {"j": servo}}, step=step)
    samples = history(sim, 4.5, rate=4)
    positions, corner = samples.joint_positions[:, 0], math.sqrt(11) - 1  # where t²/2 + t = 5
    assert positions[samples.time < corner] == pytest.approx(samples.time[samples.time < corner] ** 2 / 2, abs=1e-6)
    assert positions[-1] == pytest.approx(corner**2 - (2 * corner - 4.5) ** 2 / 2, abs=1e-4)


@any_step
@pytest.mark.parametrize("inertia", [2.0, 1e-6])
def test_a_joint_rides_its_speed_limit_from_the_moment_it_reaches_it(step, inertia):
    xml = rotor(inertia, limit(effort=inertia, velocity=0.4), "revolute")
    sim = simulate({"xml": xml, "servos": {"j": {"p": 100, "d": 10, "target": 5}}}, step=step)
    sim.advance(3)
    turning = sim.joint("craft::j")
    assert (turning.position, turning.velocity) == pytest.approx((0.4 * 3 - 0.4**2 / 2, 0.4), abs=1e-4)
    assert abs(turning.effort) < 1e-4 * inertia


@pytest.mark.parametrize("seed", range(4))
def test_many_joints_keep_to_their_speed_and_effort_limits_together(seed):
    rng = np.random.default_rng(seed)
    speeds, efforts, parts = 10 ** rng.uniform(-1.5, 0, 12), 10 ** rng.uniform(3, 4, 12), [link("l0", 100, [20] * 3)]
    for at in range(12):
        bounds = limit(effort=efforts[at], velocity=speeds[at])
        parts.append(link(f"l{at + 1}", mass := 10 ** rng.uniform(-1, 1), [0.02 * mass] * 3, (0.15, 0, 0)))
        parts.append(
            joint(f"j{at}", f"l{at}", f"l{at + 1}", "revolute", (0.3, 0, 0), axis=np.eye(3)[at % 3], inner=bounds)
        )
    samples = history(simulate({"xml": robot(*parts), "servos": {"*": {"target": 1}}}), 2)
    assert np.abs(samples.joint_velocities).max(axis=0) == pytest.approx(speeds, rel=2e-3)
    assert (np.abs(samples.joint_efforts) <= efforts * (1 + 1e-9)).all()


def collision(folder, step):
    requirements = [{"name": "no touch", "measure": "contact_force", "of": "craft", "below": 1}]
    first = {"xml": BOX, "position": [-1.3, 0, 0], "velocity": [1, 0, 0]}
    return write_scenario(folder, first, BOX, step=step, duration=4, requirements=requirements)


@pytest.mark.parametrize("step", [2, 0.1, 0.001, "auto"])
def test_an_impact_inside_one_step_is_judged_and_reported_alike_at_any_step(tmp_path, step):
    result = onorbit.run(collision(tmp_path, step), tmp_path / "run")
    [verdict], contacts = result.verdicts, onorbit.read_recording(result.folder)._peaks().contacts
    # A critically damped spring of 20 ms starts at 2 v / τ, and rebounds at v / e². The reduced mass is 5 kg.
    assert (verdict.status, verdict.time) == ("failed", pytest.approx(1.2, abs=1e-3))
    assert verdict.value == pytest.approx(5 * 2 / 0.02, rel=0.01)
    assert contacts["craft1::box"] == pytest.approx((verdict.value, verdict.time, 5 * (1 + math.e**-2)), rel=0.01)
    assert "Impulse (N·s)" in result.report.read_text("utf-8")


def test_the_peak_effort_of_a_step_command_is_seen_between_samples(tmp_path):
    phases = [{"name": "wait", "duration": 0.3}, {"name": "go", "set": {"craft::j": {"position": 1}}}]
    model, gentle = {"xml": rotor(), "servos": {"j": {"p": 200, "d": 20}}}, {"measure": "effort", "of": "craft::j"}
    keys = {"phases": phases, "requirements": [gentle | {"name": "gentle", "below": 199}], "recording": {"rate": 1}}
    result = onorbit.run(write_scenario(tmp_path, model, step=0.1, duration=2, **keys), tmp_path / "run", report=False)
    assert result.verdicts[0].value == pytest.approx(200)
    assert onorbit.read_recording(result.folder)._peaks().joints["craft::j"][3] == pytest.approx(200)


def test_a_requirement_that_fills_its_buffer_within_a_step_changes_no_bit(monkeypatch):
    monkeypatch.setattr("onorbit.physics.tap.BUFFER_BYTES", 1)
    requirement = {"name": "slow", "measure": "velocity", "of": "craft::j", "below": 1}
    watched, bare = (simulate(sprung(200, 1e-4), requirements=each) for each in ([requirement], []))
    watched.advance(0.1)
    for _ in range(10):
        bare.advance(0.01)
    assert watched.joint("craft::j").velocity == bare.joint("craft::j").velocity
    assert watched.mission.verdicts[0].value == pytest.approx(1e-4 * math.tau * 200, rel=1e-3)


def test_a_motion_that_cannot_be_followed_is_named_once():
    sim = simulate(sprung(30_000, 1e-4))
    with pytest.warns(onorbit.OnorbitWarning, match="the motion of joint 'craft::j' could not always be followed"):
        sim.advance(0.1)
    sim.advance(0.1)
    assert notes_text(sim).count("followed") == 1


class FastLag(extend.Force):
    def __init__(self, keys, setup):
        self.body, self.thrust = setup.frame(), setup.state("thrust")

    def evaluate(self, time):
        self.thrust.derivative = 500 * (2 * (time > 0.0337) - self.thrust.value)
        self.body.force = (self.thrust.value, 0, 0)


def test_a_users_part_is_substepped_too():
    sim = with_parts(FREE_BALL, {"jet": {"type": FastLag}}, step=0.1)
    sim.advance(0.2)
    assert sim.state["craft.velocity"][0] == pytest.approx(0.2 - 0.0337 - 1 / 500, abs=1e-6)


def test_the_momentum_error_falls_with_the_tolerance_and_hides_nothing():
    errors = []
    for tolerance in (1e-3, 1e-8):
        servos = {"drive": {"mode": "velocity", "target": 6, "p": 100}}
        sim = simulate({"xml": four_bar(), "servos": servos}, tolerance=tolerance)
        samples = history(sim, 3)
        assert np.abs(samples.momentum).max() < 1e-6
        assert np.ptp(samples.models[:, 0, :3], axis=0).max() < 1e-9
        errors.append(sim.momentum_error.linear)
    assert errors[0] > 100 * errors[1] > 0


def test_a_latched_pair_with_wheels_keeps_its_momentum_and_a_new_state_is_taken_as_given():
    wheel = {"name": "w", "axis": [0, 1, 1], "inertia": 0.1, "max_torque": 1, "max_speed": 300, "speed": 50}
    grip = {"frame": "base", "distance": 3, "angle": 3.1, "speed": 2, "angular_speed": 5}
    chaser = {"xml": robot(link("base", 50, (4, 5, 6))), "wheels": [wheel], "grippers": {"grip": grip}}
    sim = simulate(chaser, {"xml": robot(link("client", 20, (2, 3, 4))), "position": [2, 0, 0]})
    sim.advance(0.1)
    sim.state["craft1.velocity"] = [0, 0.5, 0.2]
    sim.device("craft::wheels").set_torques([0.3])
    assert sim.device("craft_grip").capture("craft1")
    samples = history(sim, 3)
    linear, angular = samples.momentum[..., :3], samples.momentum[..., 3:]
    assert linear.sum(axis=1) == pytest.approx(np.tile([0, 10, 4], (301, 1)), abs=1e-7)
    assert np.ptp((angular + np.cross(samples.models[..., :3], linear)).sum(axis=1), axis=0).max() < 1e-6


def test_a_scenario_that_version_0_1_saved_keeps_the_usual_tolerance():
    saved = simulate(FREE_BALL, tolerance=1e-10, versions={"onorbit": "0.1.0"})
    assert saved._scenario.tolerances == simulate(FREE_BALL)._scenario.tolerances
    for versions in ({}, {"onorbit": "0.10.0"}):
        assert simulate(FREE_BALL, tolerance=1e-10, versions=versions)._scenario.tolerances.substep == 1e-10


class Navigates(extend.Sensor):
    def __init__(self, keys, setup):
        self.felt, self.speed = setup.reading("imu", "linear_acceleration"), setup.state("speed", np.zeros(3))

    def evaluate(self, time):
        self.speed.derivative = self.felt.value


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_a_part_reads_an_imus_means_and_no_pulse_is_lost_or_invented(step):
    rocket = {"name": "jet", "direction": [1, 0, 0], "max_thrust": 2, "pwm_frequency": 5}
    model = {"thrusters": [rocket], "sensors": {"imu": {"type": "imu", "rate": 5}}}
    sim = with_parts(FREE_BALL, {"nav": Navigates}, model, step=step)
    sim.device("craft::thrusters").set([0.25])
    sim.advance(0.5)
    moment = sim.snapshot()
    sim.advance(0.3)
    sim.restore(moment)
    sim.state["craft.velocity"] = [7, 7, 7]  # which nothing aboard feels
    sim.advance(1.7)
    assert sim.state["craft::nav.speed"] == pytest.approx([0.25 * 2, 0, 0], abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("mode", ["position", "velocity"])
def test_a_saturating_pid_agrees_with_scipy_at_any_step(seed, mode):
    rng = np.random.default_rng(seed)
    p, i, d, most = (
        np.array([50, 200, 5, 2] if mode == "position" else [5, 80, 0, 0.5]) * rng.uniform(0.7, 1.3, 4) ** seed
    )

    def rate(_time, state):
        position, speed, integral = state
        error = 1 - (position if mode == "position" else speed)
        effort = np.clip(asked := p * error + integral - d * speed, -most, most)
        return speed, effort / 0.5, i * error - np.clip((asked - effort) / 1e-3, *sorted([0, i * error]))

    expected = solve_ivp(rate, (0, 1.5), [0, 0, 0], "LSODA", rtol=1e-10, atol=1e-10, max_step=1e-3).y[0, -1]
    servo = {"mode": mode, "p": p, "i": i, "d": d, "effort_limit": most, "target": 1}
    for step in (0.1, 0.01, 0.001):
        sim = simulate({"xml": rotor(), "servos": {"j": servo}}, step=step)
        sim.advance(1.5)
        assert sim.joint("craft::j").position == pytest.approx(expected, abs=5e-5)


def test_a_small_vibration_on_a_users_spring_is_not_damped():
    spring = {"type": Spring, "stiffness": 2 * (math.tau * 10) ** 2, "compiled": True}
    sim = with_parts(FREE_BALL, {"spring": spring}, {"position": [1e-5, 0, 0]})
    sim.advance(60)
    assert sim.state["craft.position"][0] == pytest.approx(1e-5, rel=0.01)


def test_a_hinge_that_another_mimics_loses_no_more_of_a_small_vibration_than_of_a_large():
    follower = link("other", 0.5, [0.5] * 3) + joint("k", "world", "other", inner='<mimic joint="j"/>')
    shares = []
    for amplitude in (1e-1, 1e-5):
        model = sprung(10, amplitude)
        sim = simulate(model | {"xml": model["xml"].replace("<gazebo", follower + "<gazebo")})
        shares.append(np.abs(history(sim, 30).joint_positions[-200:]).max() / amplitude)
    assert shares[1] == pytest.approx(shares[0], rel=1e-3)
    assert shares[1] > 0.97


@any_step
def test_the_peak_speed_of_a_stiff_joint_is_seen(step):
    slow = {"name": "slow", "measure": "velocity", "of": "craft::j", "below": 0.095}
    sim = simulate(
        {"xml": rotor(1e-6), "servos": {"j": {"p": 10, "d": 1, "target": 0.01}}}, step=step, requirements=[slow]
    )
    sim.advance(1)
    assert sim.mission.verdicts[0].value == pytest.approx(10 * 0.01 / 1, rel=0.01)


@pytest.mark.parametrize(("miss", "warnings"), [(0, 1), (30, 0)])
def test_a_bound_that_may_have_been_passed_between_long_steps_is_a_warning(miss, warnings):
    apart = {"name": "apart", "measure": "distance", "of": "craft", "above": 3}
    sim = simulate({"xml": BOX, "position": [-44.5, miss, 0], "velocity": [1, 0, 0]}, step=10, requirements=[apart])
    sim.advance(100)
    assert sim.mission.verdicts[0].status == "passed"
    assert notes_text(sim).count("may have been broken between two steps, just after 40 s") == warnings


def test_a_slow_imu_counts_whole_turns_in_long_steps():
    model = {"xml": FREE_BALL, "angular_velocity": [0, 0, 6], "sensors": {"imu": {"type": "imu", "rate": 0.1}}}
    sim = simulate(model, step="auto", tolerance=1e-4)
    tap = sim.device("craft_imu_sensor").outputs["imu"].tap()
    sim.advance(30)
    assert tap.drain().delta_angle[1:, 2] == pytest.approx([60] * 3, rel=1e-3)
