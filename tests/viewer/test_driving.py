"""Who commands what in a live run, and how a joint is handed back."""

import numpy as np
import pytest
from own_parts import with_parts
from scenes import joint, link, robot, rotor, simulate
from viewer_scenes import BALL

import onorbit
from onorbit import extend
from onorbit.viewer.sources.driving import OTHERS, PAGE, TRAJECTORY, Driving

RAMP = {
    "joints": ["j"],
    "interpolation": "linear",
    "points": [{"time": 0, "positions": [0]}, {"time": 20, "positions": [2]}],
}


def overridden(sim, position):
    """Return the page's side of a simulation whose first joint has followed its slider for 5 s."""
    driving = Driving(sim._parts)
    driving.hold_joint(0, 0.0)
    driving.hold_joint(0, position)
    sim.advance(5)
    assert sim.joint("craft::j").position == pytest.approx(position, abs=1e-3)
    assert (driving.read().joints[0].value, driving.read().joints[0].by) == (position, PAGE)
    return driving


@pytest.mark.parametrize(
    ("keys", "offer", "by", "quantity", "value"),
    [
        ({"trajectories": [RAMP]}, "hand back to its trajectory", TRAJECTORY, "position", 1.0),
        ({"servos": {"j": {"target": 0.3}}}, "hand back to its servo", OTHERS, "position", 0.3),
        ({"servos": {"j": {"mode": "velocity", "target": 0.2}}}, "hand back to its servo", OTHERS, "velocity", 0.2),
        ({}, "let it go", "", "effort", 0.0),
        ({"brakes": ["j"]}, "brake it again", "", "position", -0.5),
    ],
)
def test_a_joint_is_handed_back_to_what_the_scenario_gave_it(keys, offer, by, quantity, value):
    sim = simulate({"xml": rotor(), **keys})
    driving = overridden(sim, -0.5)
    for _ in range(2):
        assert driving.read().joints[0].hand_back == offer
        driving.hand_back(0)
        sim.advance(2.5)
        shown = driving.read().joints[0]
        assert (shown.value, shown.by, shown.hand_back) == (None, by, "")
        assert sim._parts.servos.braked[0] == ("brakes" in keys)
        driving.hold_joint(0, -0.5)
    driving.hand_back(0)
    assert getattr(sim.joint("craft::j"), quantity) == pytest.approx(value, abs=1e-3)


def test_a_later_command_ends_the_hold_and_is_not_given_again():
    sim = simulate({"xml": rotor(), "trajectories": [RAMP]})
    driving = overridden(sim, -0.5)
    sim.joint("craft::j").set_velocity(1.0)
    assert (driving.read().joints[0].by, driving.read().joints[0].hand_back) == (OTHERS, "")
    driving.hand_back(0)  # a click that came too late
    sim.advance(2)
    assert sim.joint("craft::j").velocity == pytest.approx(1, abs=1e-3)
    driving.hold_joint(0, 0.25)
    assert driving.read().joints[0].hand_back == "leave it to the next command"
    driving.hand_back(0)
    sim.advance(5)
    assert sim.joint("craft::j").position == pytest.approx(0.25, abs=1e-3)


def test_an_arm_controller_reaches_its_target_once_it_has_its_joint_back():
    xml = robot(
        '<link name="world"/>',
        *(link(name, center=(0.5, 0, 0)) for name in ("upper", "lower")),
        link("hand", 0.1),
        joint("j", "world", "upper"),
        joint("elbow", "upper", "lower", xyz=(1, 0, 0)),
        joint("wrist", "lower", "hand", "fixed", xyz=(1, 0, 0)),
    )
    target = {"frame": "world", "position": [1, 1, 0]}
    arm = {"type": "task_space", "hand": "hand", "controlled": ["x", "y"], "target": target}
    sim = simulate({"xml": xml, "joint_positions": {"elbow": 1.2}}, control={"arm": arm})
    driving = overridden(sim, -0.5)
    assert [each.by for each in driving.read().joints.values()] == [PAGE, "the controller 'arm'"]
    assert driving.read().joints[0].hand_back == "hand back to 'arm'"
    driving.hand_back(0)
    sim.advance(30)
    assert [sim.joint(f"craft::{name}").position for name in ("j", "elbow")] == pytest.approx([0, np.pi / 2], abs=1e-3)


class Spin(extend.Controller):
    def __init__(self, keys, setup):
        self.speed = setup.drive("j", "velocity")

    def evaluate(self, time):
        self.speed.value = 0.5


def test_a_users_own_controller_keeps_its_joint_until_it_is_switched_off():
    sim = with_parts(rotor(), {"spin": Spin})
    driving = Driving(sim._parts)
    with pytest.raises(onorbit.InputError, match="Switch it off first"):
        driving.hold_joint(0, 1.0)
    driving.switch_controller("craft::spin", False)
    driving.hold_joint(0, 1.0)
    assert driving.read().controllers == {"craft::spin": False}
    driving.switch_controller("craft::spin", True)
    sim.advance(2)
    assert driving.read().joints[0].by == "the controller 'craft::spin'"
    assert sim.joint("craft::j").velocity == pytest.approx(0.5, abs=1e-3)


def test_a_setpoint_is_shown_as_it_is_whoever_gave_it():
    sim = simulate({"xml": BALL, "thrusters": [{"name": "aft", "direction": [1, 0, 0], "max_thrust": 20}]})
    driving, thrusters = Driving(sim._parts), sim.device("craft::thrusters")

    def shown():
        return [(each.value, each.by) for each in driving.read().setpoints]

    assert shown() == [(0, "")]
    driving.set_setpoint(0, 0.5)
    assert shown() == [(0.5, PAGE)]
    for value in (0.25, 0.5):
        thrusters.set([value])
        assert shown() == [(value, OTHERS)]
    thrusters.fail("aft", "dead")
    assert driving.read().faults == {driving.setpoints[0].folder: ["The thruster craft::aft is dead."]}
