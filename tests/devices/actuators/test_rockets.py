import math

import numpy as np
import pytest
from actuator_scenes import BOX, craft, rocket, wheel
from scenes import history, joint, link, robot, simulate
from scipy.spatial.transform import Rotation

from onorbit import OnorbitWarning

G0 = 9.80665


def impulse(sim):
    return sim.model("craft").momentum.linear[0]


@pytest.mark.parametrize("seed", range(12))
def test_pulses_deliver_their_impulse_whatever_the_step(seed):
    random = np.random.default_rng(seed)
    step, rise = 10 ** random.uniform(-2.5, -0.5), random.choice([0, 0.002, 0.05])
    sim = craft(step, thrusters=[rocket(rise_time=rise)])
    durations = step * 10 ** random.uniform(-4, 0.7, 8)
    for duration in durations:
        sim.device("craft::thrusters").pulse([duration])
        sim.advance(step * (math.ceil(duration / step) + random.integers(3)))
    sim.advance(1 + step)
    assert impulse(sim) == pytest.approx(2 * durations.sum(), rel=1e-11)
    assert sim.device("craft::thrusters").read().impulse[0] == pytest.approx(2 * durations.sum(), rel=1e-11)


@pytest.mark.parametrize("seed", range(12))
def test_pwm_has_delivered_the_right_impulse_after_every_step(seed):
    random = np.random.default_rng(seed)
    frequency, duty = 10 ** random.uniform(0.5, 3), random.choice([random.uniform(), 0.003, 1.0])
    sim = craft(thrusters=[rocket(pwm_frequency=frequency)])
    sim.device("craft::thrusters").set([duty])
    samples = history(sim, 2)
    cycles, phase = np.divmod(samples.time * frequency, 1)
    expected = 2 * (cycles * duty + np.minimum(phase, duty)) / frequency
    assert samples.momentum[:, 0, 0] == pytest.approx(expected, abs=1e-7)


def test_pwm_takes_its_duty_at_the_start_of_each_cycle():
    sim = craft(thrusters=[rocket(pwm_frequency=10)])
    for duty in (0.25, 0.9, 0.5, 0.0, 0.0, 1.0):
        sim.device("craft::thrusters").set([duty])
        sim.advance(0.05)
    assert impulse(sim) == pytest.approx(2 * 0.1 * (0.25 + 0.5))


def test_thrust_reaches_nine_tenths_in_the_rise_time():
    sim = craft(0.001, thrusters=[rocket(rise_time=0.2)])
    sim.device("craft::thrusters").set([0.5])
    sim.advance(0.2)
    assert sim.device("craft::thrusters").read().thrust[0] == pytest.approx(0.9, abs=1e-3)
    assert impulse(sim) == pytest.approx(0.2 - 0.9 * 0.2 / math.log(10), rel=1e-10)


@pytest.mark.parametrize(("duty", "expected"), [(0.049, 0), (0.05, 0.1)])
def test_pwm_skips_pulses_below_the_minimum_impulse(duty, expected):
    sim = craft(thrusters=[rocket(pwm_frequency=10, min_impulse=0.01)])
    sim.device("craft::thrusters").set([duty])
    sim.advance(1)
    assert impulse(sim) == pytest.approx(expected)


def test_a_short_pulse_is_refused_and_a_short_burn_is_completed():
    sim = craft(thrusters=[rocket(min_impulse=0.07)])
    thrusters = sim.device("craft::thrusters")
    with pytest.warns(OnorbitWarning, match="below its minimum impulse"):
        thrusters.pulse([0.03])
    sim.advance(1)
    assert impulse(sim) == 0
    for setpoint, seconds in ((0.5, 0.02), (0, 1)):
        thrusters.set([setpoint])
        sim.advance(seconds)
    assert impulse(sim) == pytest.approx(0.07)


def test_rockets_share_a_tank_to_its_last_gram():
    pair = [rocket("a", specific_impulse=10, rise_time=0.1), rocket("b", specific_impulse=10, pwm_frequency=7)]
    sim = craft(thrusters=pair, tanks=[{"name": "t", "propellant": 0.1}])
    assert sim.link("craft::base").mass == sim.model("craft").mass == 10.1
    sim.device("craft::thrusters").set([1, 0.4])
    tap = sim.device("craft::tanks").outputs["state"].tap()
    sim.advance(5)
    left, end = tap.drain().propellant[:, 0], sim.device("craft::thrusters").read()
    assert (np.diff(left) <= 0).all()
    assert left[-1] == 0 == left.min()
    assert sim.model("craft").mass == pytest.approx(10, abs=1e-14)
    assert not end.thrust.any()
    assert end.impulse.sum() == pytest.approx(0.1 * 10 * G0, rel=1e-12)


def test_a_full_tank_weighs_as_a_link_of_its_mass_would():
    at, spin, arm = [0.3, -0.2, 0.4], [0.3, 0.5, -0.2], (link("arm", 2), joint("j", "base", "arm", xyz=(1, 0, 0)))
    start = {"position": [300, 0, 0], "angular_velocity": spin, "servos": {"j": {"target": 1}}}
    tank = {"name": "t", "link": "arm", "propellant": 5, "position": at, "radius": 0.2}
    ours = simulate({"xml": robot(link("base", 10), *arm), "tanks": [tank], **start})
    ball = link("ball", 5, [0.4 * 5 * 0.2**2] * 3), joint("weld", "arm", "ball", "fixed", xyz=at)
    solid = simulate({"xml": robot(link("base", 10), *arm, *ball), **start})
    assert ours.model("craft").momentum.angular == pytest.approx(solid.model("craft").momentum.angular, rel=1e-12)
    for sim in (ours, solid):
        sim.joint("craft::j").set_effort(0.1)
        sim.advance(3)
    assert ours.link("craft::arm").state().position == pytest.approx(
        solid.link("craft::arm").state().position, abs=1e-9
    )


def test_a_link_still_touches_where_its_shapes_are_when_a_tank_moves_its_centre():
    ball = '<sphere radius="0.1"/>'
    second = f'<collision><origin xyz="-0.5 0 0"/><geometry>{ball}</geometry></collision>'
    tanks = [{"name": "t", "propellant": 9, "position": [-3, 0, 0]}]
    moving = {"xml": robot(link("base", shape=ball, inner=second)), "tanks": tanks, "velocity": [0.1, 0, 0]}
    wall = {"xml": robot(link("base", shape=ball, inner=second)), "position": [0.8, 0, 0], "root": "fixed"}
    sim = simulate(moving, wall)
    assert history(sim, 3).links[:, 0, 0].max() == pytest.approx(0.1, abs=0.002)


def test_a_rocket_follows_its_moving_link():
    xml = robot(link("base", 1e6, [1e6] * 3), link("gimbal"), joint("j", "base", "gimbal", xyz=(0, 2, 0)))
    mounted = rocket(link="gimbal", position=[0, 0, 1])
    sim = simulate({"xml": xml, "joint_velocities": {"j": 1.0}, "thrusters": [mounted]})
    sim.device("craft::thrusters").set([1])
    sim.advance(2)
    assert sim.model("craft").momentum.linear[:2] == pytest.approx([2 * math.sin(2), 2 - 2 * math.cos(2)], rel=1e-4)


def test_the_wrench_matrix_predicts_the_response():
    random, turned = np.random.default_rng(1), Rotation.from_rotvec([0.4, 1, -2])
    rockets = [rocket(f"r{i}", position=random.normal(size=3), direction=random.normal(size=3)) for i in range(9)]
    rockets.append(rocket("back", direction=[-1, 0, 0]))
    xml = robot(link("base", 1e3, [1e3] * 3, center=(0.2, 0.1, 0)))
    sim = simulate({"xml": xml, "thrusters": rockets, "orientation": turned.as_quat()}, step=1e-4)
    thrusters, setpoints = sim.device("craft::thrusters"), random.uniform(size=10)
    matrix, directions = thrusters.wrench_matrix(), np.array([each["direction"] for each in rockets])
    assert pytest.approx(directions / np.linalg.norm(directions, axis=1)[:, None]) == matrix[:3].T
    thrusters.set(setpoints)
    sim.advance(1e-4)
    felt = turned.inv().apply(sim.model("craft").momentum).ravel() / 1e-4
    assert felt == pytest.approx(matrix @ (setpoints * thrusters.thrust_limits[:, 1]), rel=1e-7)


def test_bits_do_not_depend_on_splitting_or_reading():
    def fly(pieces):
        rockets = [rocket(position=[0, 0.1, 0], pwm_frequency=7, rise_time=0.02, specific_impulse=1)]
        sim = craft(
            thrusters=rockets, wheels=[wheel()], tanks=[{"name": "t", "propellant": 0.2, "position": [1, 2, 3]}]
        )
        sim.device("craft::thrusters").set([0.6])
        sim.device("craft::wheels").set_speeds([10])
        for _ in range(pieces):
            sim.advance(2 / pieces)
            for kind in ("thrusters", "tanks", "wheels") if pieces > 1 else ():
                sim.device(f"craft::{kind}").outputs["state"].tap(30)
                sim.device(f"craft::{kind}").read()
        return sim._engine.scene.state.tobytes()

    assert fly(1) == fly(7)


def test_each_model_has_its_own_thrusters_and_tanks():
    keys = {"xml": BOX, "thrusters": [rocket(specific_impulse=1)], "tanks": [{"name": "t", "propellant": 1}]}
    sim = simulate(keys, {"xml": BOX}, keys)
    sim.device("craft2::thrusters").set([1])
    sim.advance(1)
    assert [model.mass for model in sim.models.values()] == pytest.approx([11, 10, 11 - 2 / G0])
    assert sim.device("craft2::tanks").read().propellant == pytest.approx([1 - 2 / G0])
    assert impulse(sim) == 0
