"""With `step: auto`, actuators let a coast take long steps, and act just as they do with fixed steps."""

import numpy as np
import pytest
from actuator_scenes import BOX, rocket, wheel
from scenes import angle_between, history, simulate

TANKS = [{"name": "fuel", "propellant": 2.0, "position": [0.1, 0.2, 0]}]


def both(environment=None, **keys):
    model = {"xml": BOX, "angular_velocity": [0.01, -0.02, 0.015], **keys}
    return [simulate(dict(model), step=step, tolerance=1e-11, environment=environment or {}) for step in (0.01, "auto")]


def long_share(sim):
    return sim._engine.long_steps.ticks_spanned / sim._engine.scene.tick


def assert_same_motion(fixed, automatic):
    expected, found = (sim.model("craft").state("world") for sim in (fixed, automatic))
    assert found.position == pytest.approx(expected.position, abs=1e-6)
    assert found.velocity == pytest.approx(expected.velocity, abs=1e-8)
    assert angle_between(found.orientation, expected.orientation) < 1e-6


def test_a_coast_with_shut_valves_and_free_wheels_takes_long_steps():
    thrusters = [rocket(specific_impulse=200), rocket("pwm", specific_impulse=200, pwm_frequency=7, rise_time=0.02)]
    sims = both(thrusters=thrusters, tanks=TANKS, wheels=[wheel(speed=20), wheel("x", axis=[1, 0, 0], speed=-5)])
    for sim in sims:
        sim.advance(300)
    assert_same_motion(*sims)
    assert long_share(sims[1]) > 0.999
    assert sims[1]._engine.long_steps.count < 300


@pytest.mark.parametrize("seed", range(8))
def test_pulses_duties_watchdogs_and_faults_land_as_with_fixed_steps(seed):
    random = np.random.default_rng(seed)
    common = {"specific_impulse": 100, "max_thrust": 0.2, "position": [0, 0.02, 0], "min_impulse": 0.0002}
    thrusters = [
        rocket("throttled", watchdog=0.37, rise_time=random.choice([0, 0.02]), **common),
        rocket("pwm", watchdog=4.1, pwm_frequency=random.choice([0.4, 1, 3.3, 90, 250]), **common),
        rocket("faulty", rise_time=0.01, **common),
    ]
    stuck = random.uniform(5, 60)
    faults = [{"thruster": "faulty", "type": kind, "time": t} for kind, t in (("stuck", stuck), ("dead", stuck + 0.3))]
    sims = both(thrusters=thrusters, tanks=TANKS, faults=faults)
    taps = [sim.device("craft::thrusters").outputs["state"].tap() for sim in sims]
    for _ in range(8):
        wait, values, is_pulse = random.integers(600, 1500) / 100, random.uniform(0, 0.3, 2), random.random() < 0.4
        for sim in sims:
            sim.advance(wait)
            device = sim.device("craft::thrusters")
            (device.pulse if is_pulse else device.set)([*values + 0.011, 0])
    for sim in sims:
        sim.advance(20)
    expected, found = (tap.drain() for tap in taps)
    assert expected.impulse[-1, [0, 2]].all()
    assert np.array_equal(found.thrust, expected.thrust)
    assert np.array_equal(found.setpoint, expected.setpoint)
    assert sims[1].model("craft").mass == pytest.approx(sims[0].model("craft").mass, abs=1e-13)
    assert_same_motion(*sims)
    assert long_share(sims[1]) > 0.6


def test_a_driven_wheel_meets_its_speed_limit_as_with_fixed_steps():
    sims = both(wheels=[wheel()])
    taps = [sim.device("craft::wheels").outputs["state"].tap() for sim in sims]
    for sim in sims:
        wheels = sim.device("craft::wheels")
        for command, value, seconds in ((wheels.set_torques, 0.005, 110), (wheels.set_speeds, -10, 10)):
            command([value])
            sim.advance(seconds)
        wheels.set_torques([0])
        sim.advance(60)
    expected, found = (tap.drain() for tap in taps)
    assert expected.speed.max() == pytest.approx(50, abs=1e-3)
    assert found.speed == pytest.approx(expected.speed, abs=1e-7)
    assert_same_motion(*sims)
    assert long_share(sims[1]) > 0.8


def test_a_propellers_watchdog_lands_on_its_tick():
    fan = {"name": "fan", "type": "propeller", "direction": [1, 0, 0], "diameter": 0.2, "max_input": 200}
    fan |= {"watchdog": 3.33, "rotor": {"type": "first_order", "time_constant": 0.5}}
    sims = both({"medium": "air"}, thrusters=[fan | {"thrust": {"type": "quadratic", "forward": 1e-5}}])
    for sim in sims:
        sim.device("craft::thrusters").set([1])
    expected, found = (history(sim, 10, rate=1) for sim in sims)
    assert found.models == pytest.approx(expected.models, abs=1e-6)
    assert long_share(sims[1]) > 0.5
