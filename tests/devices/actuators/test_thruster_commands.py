import math
import warnings

import pytest
from actuator_scenes import craft, rocket
from scenes import notes_text

from onorbit import InputError


def test_faults_from_the_scenario_and_from_python():
    faults = [{"thruster": "a", "type": "dead", "time": 1}, {"thruster": "b", "type": "stuck", "time": 1.5}]
    sim = craft(thrusters=[rocket("a"), rocket("b", pwm_frequency=1)], faults=faults)
    thrusters = sim.device("craft::thrusters")
    thrusters.set([1, 0])
    sim.advance(2)
    assert thrusters.read().impulse == pytest.approx([2, 1])
    thrusters.repair("a")
    thrusters.fail("b", "stuck", 0.25)
    thrusters.pulse([0, 1])
    sim.advance(1)
    assert thrusters.read().impulse == pytest.approx([4, 1.5])
    assert thrusters.read().setpoint.tolist() == [1, 0]
    with pytest.raises(InputError, match="Known: a, b"):
        thrusters.fail("c", "dead")


def test_the_watchdog_stops_a_thruster_that_hears_nothing():
    sim = craft(thrusters=[rocket("a", watchdog=0.5), rocket("b")])
    for _ in range(2):
        sim.device("craft::thrusters").set([1, 1])
        sim.advance(0.3)
    sim.advance(1)
    assert sim.device("craft::thrusters").read().impulse == pytest.approx([1.6, 3.2])
    assert sim.device("craft::thrusters").read().setpoint.tolist() == [0, 1]


def test_bad_setpoints_are_dropped_and_large_ones_clamped_with_one_warning():
    sim = craft(thrusters=[rocket("a"), rocket("b")])
    thrusters = sim.device("craft::thrusters")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for excess in range(1, 100):
            thrusters.set([1 + excess, 0.5])
    assert len(caught) == notes_text(sim).count("clamped") == 1
    for bad in ([1], [0, 0, 0], [0, math.nan], [0, math.inf], ["0", "1"], None, [[0, 0]], [0, [0]]):
        with pytest.raises(InputError, match="craft::thrusters"):
            thrusters.set(bad)
    assert thrusters.read().setpoint.tolist() == [1, 0.5]
