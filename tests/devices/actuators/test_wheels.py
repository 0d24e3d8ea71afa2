import numpy as np
import pytest
from actuator_scenes import craft, wheel
from scenes import history, joint, link, robot, simulate

from onorbit import InputError, OnorbitWarning


def test_a_wheel_turns_the_craft_the_other_way_until_its_speed_limit():
    sim = craft(wheels=[wheel()])
    wheels = sim.device("craft::wheels")
    with pytest.warns(OnorbitWarning, match="clamped"):
        wheels.set_torques([3])
    tap = wheels.outputs["state"].tap()
    sim.advance(2)
    assert sim.link("craft::base").state().angular_velocity[2] == pytest.approx(-0.1 * 2 / 2.5)
    assert wheels.read().speed[0] == pytest.approx(0.1 * 2 * (1 / 0.01 + 1 / 2.5))
    sim.advance(8)
    batch = tap.drain()
    assert batch.speed.max() == pytest.approx(50, abs=1e-9) == batch.speed[-1, 0]
    assert batch.torque.max() == 0.1
    assert batch.torque[-1, 0] == pytest.approx(0, abs=1e-9)
    assert sim.model("craft").momentum.angular == pytest.approx([0, 0, 0], abs=1e-12)


def test_heavy_wheels_on_one_axis_settle_at_their_speeds():
    sim = craft(wheels=[wheel(name, inertia=4, max_torque=50) for name in "abc"])
    sim.device("craft::wheels").set_speeds([3, 1, -2])
    sim.advance(3)
    assert sim.device("craft::wheels").read().speed == pytest.approx([3, 1, -2])


def test_the_first_speed_is_against_the_link_and_counts_in_the_momentum():
    sim = craft(wheels=[wheel(speed=40)], angular_velocity=[0, 0, 2])
    assert sim.device("craft::wheels").read().speed[0] == pytest.approx(40)
    assert sim.model("craft").momentum.angular[2] == pytest.approx(2.5 * 2 + 0.01 * 42)


def test_a_wheel_on_a_gimbal_keeps_the_momentum():
    xml = robot(
        link("base", 50, (4, 5, 6)), link("gimbal"), joint("j", "base", "gimbal", axis=(1, 0, 0), xyz=(0, 1, 0))
    )
    wheels = [wheel(link="gimbal", speed=300, max_speed=600)]
    sim = simulate({"xml": xml, "wheels": wheels, "servos": {"j": {"target": 1}}})
    samples = history(sim, 5)
    assert np.abs(samples.momentum[:, 0, 3:] - [0, 0, 3]).max() < 1e-5
    assert np.linalg.norm(samples.links[-1, 0, 10:]) > 0.1


def test_fast_nutation_is_substepped():
    wheels = [wheel(speed=500, max_speed=600)]
    sim = simulate({"xml": robot(link("base", 1, [0.01] * 3)), "wheels": wheels, "angular_velocity": [0.1, 0, 0]})
    samples = history(sim, 0.1)
    assert samples.links[:, 0, 10] == pytest.approx(0.1 * np.cos(500 * samples.time), abs=1e-3)
    [line] = sim.summary_lines()
    assert "substeps, for link 'craft::base'" in line


def test_a_wheel_on_a_test_stand_spins_up_alone():
    sim = craft(wheels=[wheel()], root="fixed")
    sim.device("craft::wheels").set_torques([0.1])
    sim.advance(1)
    assert sim.device("craft::wheels").read().speed[0] == pytest.approx(10)


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_friction_stops_a_wheel_for_good_and_the_craft_takes_its_momentum(step):
    sim = craft(step, wheels=[wheel(speed=40, friction=0.01)])
    sim.advance(20)
    assert sim.device("craft::wheels").read().speed[0] == pytest.approx(40 - 20 * 0.01 * (1 / 0.01 + 1 / 2.5))
    sim.advance(30)
    assert sim.device("craft::wheels").read().speed[0] == pytest.approx(0, abs=1e-12)
    assert sim.link("craft::base").state().angular_velocity[2] == pytest.approx(0.4 / 2.51)


def test_a_wheel_sticks_until_its_motor_passes_the_static_friction():
    sim = craft(wheels=[wheel(name, friction=0.01, static_friction=0.02) for name in "ab"], root="fixed")
    wheels = sim.device("craft::wheels")
    wheels.set_torques([-0.0199, -0.0201])
    sim.advance(30)
    before = wheels.read().speed
    sim.advance(1)
    assert before[0] == 0
    assert wheels.read().speed - before == pytest.approx([0, -0.0101 / 0.01])


@pytest.mark.parametrize("speed", [30, -0.001, 50])
def test_a_commanded_speed_is_held_against_friction(speed):
    sim = craft(wheels=[wheel(friction=0.01, viscous_friction=1e-4)])
    sim.device("craft::wheels").set_speeds([speed])
    sim.advance(10)
    sample = sim.device("craft::wheels").read()
    assert (sample.speed[0], sample.torque[0]) == pytest.approx((speed, np.sign(speed) * 0.01 + 1e-4 * speed))


@pytest.mark.parametrize("step", [0.1, "auto"])
def test_imbalance_swings_a_craft_round_its_place_at_any_step(step):
    wheels = [wheel(speed=47, static_imbalance=1e-4, dynamic_imbalance=2e-6)]
    sim = simulate({"xml": robot(link("base", 10, (2, 2, 3))), "wheels": wheels}, step=step)
    links = history(sim, 20, rate=10).links[:, 0]
    assert np.linalg.norm(links[:, 7:9], axis=1) == pytest.approx(1e-4 * 47 / 10, rel=1e-3)
    assert np.linalg.norm(links[:, 10:12], axis=1) == pytest.approx(2e-6 * 47 / (2 - 0.01), rel=0.011)
    assert np.abs(links[:, :3]).max() < 2.01 * 1e-4 / 10


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"friction": 0.02, "static_friction": 0.01}, "less static friction"), ({"dynamic_imbalance": 2}, "g·cm²")],
)
def test_friction_and_imbalance_that_make_no_sense_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        craft(wheels=[wheel(**keys)])
