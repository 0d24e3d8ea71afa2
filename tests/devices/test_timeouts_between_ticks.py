"""Automatic steps can stop between ticks. A command given there holds for its timeout, and under a step more."""

import pytest
from actuator_scenes import BOX, as_declared, rocket
from scenes import link, robot, rotor, simulate

from onorbit.model.actuators import Actuators, Servo

STEP = 0.01


def _wrench():
    sim = simulate(robot(link("body")), step="auto")
    return (
        sim,
        lambda: sim.device("craft_body_link").set_wrench([1, 0, 0]),
        lambda: sim.model("craft").state().velocity[0],
    )


def _joint_effort():
    sim = simulate(rotor(inertia=1.0), step="auto")
    device = sim.add_profile("base", "craft").export_joint("rotor", ["j"], ignore_joint_names=True)
    return sim, lambda: device.command(effort=[1]), lambda: device.read().velocity[0]


@pytest.mark.parametrize(("start", "seconds"), [(0.003, 1.007), (0.509, 1.001), (0.5, 1.0)])
@pytest.mark.parametrize("scene", [_wrench, _joint_effort])
def test_a_push_lasts_until_the_first_tick_after_its_timeout(scene, start, seconds):
    sim, push, speed = scene()
    sim.advance(start)
    push()
    sim.advance(2)
    assert speed() == pytest.approx(seconds, abs=1e-9)


def test_a_thrusters_watchdog_waits_its_whole_time():
    sim = simulate({"xml": BOX, "thrusters": [rocket(watchdog=1)]}, step="auto")
    thrusters = sim.device("craft::thrusters")
    sim.advance(0.003)
    thrusters.set([1])
    sim.advance(0.999)
    assert thrusters.read().setpoint == [1]
    sim.advance(STEP)
    assert thrusters.read().setpoint == [0]


def test_a_servos_watchdog_waits_its_whole_time():
    sim = as_declared(Actuators(servos=(Servo("s", "j", max_torque=100, watchdog=1),)), xml=rotor(), step="auto")
    sim.advance(0.003)
    sim.device("craft::servos").set(["j"], velocities=[0.1])
    sim.advance(0.999)
    assert sim.joint("craft::j").velocity == pytest.approx(0.1, abs=1e-6)
    sim.advance(2)
    assert sim.joint("craft::j").velocity == pytest.approx(0, abs=1e-6)
