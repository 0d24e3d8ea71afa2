import json

import numpy as np
import pytest
from actuator_scenes import BOX, craft, rocket, wheel
from scenes import load_quietly, notes_text, sdf_joint, sdf_link, sdf_model, simulate, write_scenario

from onorbit import InputError

TANK = {"name": "t", "propellant": 1}
FAN = {"name": "fan", "type": "propeller", "direction": [0, 1, 0], "diameter": 0.1, "max_input": 300}
TABLE = {"type": "linear_interpolation", "speeds": [0, 1], "thrusts": [0, 1]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"thrusters": [rocket(link="bass")]}, r"thrusters\[0].*Did you mean 'base'"),
        ({"thrusters": [rocket(), rocket()]}, r"thrusters\[1].*used twice"),
        ({"thrusters": [rocket(direction=[0, 0, 0])]}, r"thrusters\[0].direction: is not a direction"),
        ({"thrusters": [rocket("jet_*")]}, r"thrusters\[0].name: 'jet_\*' matches no thruster"),
        ({"servos": {"*": {"p": 1e308}}}, r"servos.*\.p: .*not allowed"),
        ({"thrusters": [rocket(direction=None)]}, r"thrusters\[0].direction: is missing"),
        ({"thrusters": [rocket(max_thrust=None)]}, r"thrusters\[0].max_thrust: is missing"),
        ({"thrusters": [rocket(max_thrust=-1)]}, r"thrusters\[0].max_thrust"),
        ({"thrusters": [rocket(max_thrust=True)]}, "expected a number"),
        ({"thrusters": [rocket(max_thrust=1e300)]}, "up to 1e"),
        ({"thrusters": [rocket(rise=1)]}, r"thrusters\[0].rise: unknown key"),
        ({"thrusters": [rocket(type="jet")]}, "Known: rocket, propeller"),
        ({"thrusters": ["r"]}, r"thrusters\[0]: expected keys and values"),
        ({"thrusters": [rocket(pwm_frequency=1e9)]}, "up to 10000"),
        ({"thrusters": [rocket(pwm_frequency=10, min_impulse=1)]}, "could never fire"),
        ({"thrusters": [rocket()], "tanks": [TANK]}, "no specific_impulse"),
        ({"thrusters": [rocket(tank="u")], "tanks": [TANK]}, "no tank of its model"),
        ({"thrusters": [rocket()], "tanks": [TANK, TANK | {"name": "u"}]}, "one of t, u"),
        ({"thrusters": [FAN]}, r"thrusters\[0].thrust: is missing"),
        ({"thrusters": [FAN | {"thrust": TABLE | {"speeds": [1, 0]}}]}, "do not rise"),
        ({"thrusters": [FAN | {"thrust": TABLE | {"speeds": [1]}}]}, "in pairs"),
        ({"thrusters": [FAN | {"thrust": TABLE, "rotor": {"type": "bessa"}}]}, r"thrusters\[0].rotor.jmsp: is missing"),
        ({"wheels": [wheel(speed=51)]}, "past its max_speed"),
        ({"faults": [{"thruster": "r", "type": "dead"}]}, "no thrusters to fail"),
        ({"thrusters": [rocket()], "faults": [{"thruster": "s", "type": "dead"}]}, r"faults\[0].thruster.*Known: r"),
        ({"thrusters": [rocket()], "faults": [{"thruster": "r", "type": "stuck", "setpoint": -1}]}, "from 0 to 1"),
        ({"ros_publisher": {"servos": "/s"}}, "ros_publisher.servos: 'craft' has no servos"),
        ({"ros_publisher": [{"servos": "/s"}, {"thrusters": "/t"}]}, "under the one key"),
    ],
)
def test_faults_name_their_key_and_a_mend(keys, message):
    with pytest.raises(InputError, match=message) as raised:
        craft(**keys)
    assert raised.value.where.line
    assert raised.value.mend


def test_a_specific_impulse_with_no_tank_warns():
    assert "no mass is lost" in notes_text(craft(thrusters=[rocket(specific_impulse=200)]))


def test_the_resolved_scenario_gives_the_same_actuators(tmp_path):
    rotor = {"type": "mechanical_pi", "inertia": 1, "kp": 2, "ki": 3, "integral_limit": 4}
    thrusters = [rocket(specific_impulse=70), FAN | {"rotor": rotor, "thrust": {"type": "quadratic", "forward": 1}}]
    keys = {"thrusters": thrusters, "tanks": [TANK], "wheels": [wheel()], "ros_subscriber": {"wheels": "/w"}}
    first = load_quietly(write_scenario(tmp_path, {"xml": BOX, **keys}))
    (tmp_path / "again.yaml").write_text(json.dumps(first._scenario.resolved()))
    again = load_quietly(tmp_path / "again.yaml")
    for one, other in zip(declared_parts(first), declared_parts(again), strict=True):
        assert vars(one) | {"where": None} == vars(other) | {"where": None}
    for name in ("craft::thrusters", "craft::tanks", "craft::wheels"):
        assert first.device(name)._topic_names == again.device(name)._topic_names


def declared_parts(sim):
    thrusters, tanks, wheels = (sim.device(f"craft::{kind}") for kind in ("thrusters", "tanks", "wheels"))
    return [
        *(member.part for member in thrusters._rig.members),
        *tanks._craft.placement.description.actuators.tanks,
        *wheels._rig.parts,
    ]


def plugged(*settings):
    plugin = '<plugin filename="gz-sim-spacecraft-thruster-model-system" name="SpacecraftThrusterModel">{}</plugin>'
    return sdf_model(sdf_link("a"), sdf_link("b"), sdf_joint("j", "a", "b", "fixed"), *map(plugin.format, settings))


def settings(link, number, thrust="1.5"):
    return (
        f"<link_name> {link} </link_name><actuator_number>{number}</actuator_number><max_thrust>{thrust}</max_thrust>"
    )


def test_gazebo_plugins_become_rockets_that_the_scenario_can_adjust():
    adjusted = {"thrusters": [{"name": "*", "specific_impulse": 60}], "tanks": [TANK]}
    sim = simulate({"xml": plugged(settings("a", 1), settings("b", 0, "3")), **adjusted})
    thrusters = sim.device("craft::thrusters")
    assert thrusters.names == ("b", "a")
    assert "not run" not in notes_text(sim)
    thrusters.set([0.25, 0])
    sim.advance(1)
    assert sim.model("craft").momentum.linear == pytest.approx([0, 0, 0.75], abs=1e-3)
    assert sim.model("craft").mass == pytest.approx(3 - 0.75 / 60 / 9.80665)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (settings("a", 0, "1,5"), "decimal point"),
        (settings("a", 0, "nan"), "0 or more"),
        (settings("a", 0.5), "whole number"),
        (settings("c", 0), "no link"),
        ("<actuator_number>0</actuator_number>", "<link_name>"),
    ],
)
def test_bad_plugins_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        simulate(plugged(text))


def test_a_gap_in_the_actuator_numbers_keeps_its_place_and_a_repeat_is_refused():
    sim = simulate(plugged(settings("a", 0), settings("a", 2)))
    assert "number 1, so that setpoint does nothing" in notes_text(sim)
    assert sim.device("craft::thrusters").thrust_limits[:, 1].tolist() == [1.5, 0, 1.5]
    with pytest.raises(InputError, match="two thrusters"):
        simulate(plugged(settings("a", 0), settings("b", 0)))


def test_the_atmos_free_flyer_translates_and_turns(shared):
    file = shared / "models/atmos_spacecraft_2d/spacecraft_2d/model.sdf"
    sim = simulate({"file": str(file)})
    thrusters = sim.device("craft::thrusters")
    assert thrusters.names[1:4] == ("thruster_1", "unused_2", "thruster_3")  # the file leaves one out
    assert np.linalg.matrix_rank(thrusters.wrench_matrix()[[0, 1, 5]]) == 3
    thrusters.set([0, 0.5, 1, 0.5, 0, 0, 0, 0])
    sim.advance(0.1)
    assert sim.model("craft").momentum.linear == pytest.approx([-0.14, 0, 0], abs=1e-3)
