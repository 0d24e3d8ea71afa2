import math
from dataclasses import replace

import numpy as np
import pytest
from actuator_scenes import as_declared
from scenes import history, joint, limit, link, notes_text, robot

from onorbit import InputError, OnorbitWarning
from onorbit.model.actuators import Actuators, Servo

ARM = robot(
    link("base", 100, [50] * 3),
    *(link(name) for name in "abc"),
    joint("j1", "base", "a", "revolute", inner=limit(-2, 2)),
    joint("j2", "base", "b"),
    joint("passive", "base", "c"),
)
FIRST, SECOND = Servo("s1", "j1", max_torque=100), Servo("s2", "j2", max_torque=100)


def arm(first=FIRST, **keys):
    sim = as_declared(Actuators(servos=(SECOND, first)), xml=ARM, **keys)
    return sim, sim.device("craft::servos")


def test_setpoints_go_by_name_and_the_last_one_holds():
    sim, servos = arm()
    assert servos.names == ("craft/j2", "craft/j1")
    servos.set(["craft/j1", "craft/j2"], positions=[0.5, -0.3], velocities=[9, 9])
    sim.advance(1)
    assert servos.read().position == pytest.approx([-0.3, 0.5], abs=1e-6)
    servos.set(["craft/j2"], velocities=[0.2])
    sim.advance(1)
    assert servos.read().velocity == pytest.approx([0.2, 0], abs=1e-6)
    assert servos.read().position[1] == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize(
    "command",
    [
        ([], [1]),
        (["craft/j1"], [1, 2]),
        (["craft/j1"], [], [1, 2]),
        (["craft/j2", "craft/j1"], [1, math.nan]),
        (["j1"],),
    ],
)
def test_a_bad_command_changes_nothing(command):
    sim, servos = arm()
    with pytest.raises(InputError, match="craft::servos"):
        servos.set(*command)
    sim.advance(0.5)
    assert not servos.read().position.any()


def test_unknown_names_warn_without_flooding_and_the_rest_apply():
    sim, servos = arm()

    def flood():
        for number in range(200):
            servos.set([f"craft/x{number}", "craft/passive", "craft/j1"], [1, 1, 5])

    with pytest.warns(OnorbitWarning) as caught:
        flood()
    assert len(caught) == 20
    assert "no servo 'craft/passive'" in notes_text(sim)
    assert "clamped" in notes_text(sim)
    sim.advance(1)
    assert servos.read().position == pytest.approx([0, 2], abs=1e-3)


def test_the_file_gives_the_limits_and_the_first_target():
    sim, _ = arm(replace(FIRST, max_torque=2, max_velocity=0.5, initial_position=1))
    samples = history(sim, 4)
    assert np.abs(samples.joint_efforts[:, 0]).max() == pytest.approx(2)
    assert samples.joint_velocities[:, 0].max() == pytest.approx(0.5, rel=0.02)
    assert samples.joint_positions[-1, 0] == pytest.approx(1, abs=1e-4)


def test_a_small_position_gain_gives_stonefishs_time_constant():
    sim, servos = arm(replace(FIRST, position_gain=0.002, velocity_gain=0.5))
    servos.set(["j1"], [0.1])
    sim.advance(0.5)
    assert servos.read().position[1] == pytest.approx(0.1 * (1 - 1 / math.e), rel=0.01)


def test_the_scenario_wins_over_the_file():
    keys = {"j1": {"target": -1, "effort_limit": 7}, "passive": {}}
    sim, servos = arm(replace(FIRST, max_torque=2, initial_position=1), servos=keys)
    assert np.abs(history(sim, 3).joint_efforts[:, 0]).max() == pytest.approx(7)
    assert servos.names[2] == "craft/passive"
    assert servos.read().position == pytest.approx([0, -1, 0], abs=1e-3)


def test_the_watchdog_stops_a_velocity_command():
    sim, servos = arm(replace(FIRST, watchdog=0.5))
    servos.set(servos.names, velocities=[1, 1])
    sim.advance(1.5)
    assert servos.read().position == pytest.approx([1.5, 0.5], abs=1e-3)
    servos.set(["j1"], velocities=[1])
    sim.joint("craft::j1").set_velocity(-0.2)
    sim.advance(1)
    assert servos.read().velocity[1] == pytest.approx(-0.2, abs=1e-3)


def test_a_servo_on_no_joint_is_refused():
    with pytest.raises(InputError, match="has no joint 'j7'"):
        arm(replace(FIRST, joint="j7"))
