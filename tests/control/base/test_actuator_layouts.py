"""Base control with all kinds of thrusters and wheels, sound and faulty."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.base_craft import (
    BLADES,
    FAN,
    GOAL,
    INERTIA,
    MASS,
    ON_OFF,
    PYRAMID,
    TURNED,
    base,
    fans,
    fly,
    rockets,
    statuses,
    wheels,
)
from tests.scenes import angle_between, link, notes_text, robot

ENGINE = {"name": "main", "direction": [1, 0, 0], "max_thrust": 400, "min_impulse": 100}
FLAT = [one | {"position": [*one["position"][:2], 0]} for one in rockets() if not one["direction"][2]]


@pytest.mark.parametrize(
    ("craft", "keys"),
    [
        ({}, {}),
        ({"thrusters": rockets(**ON_OFF)}, {}),
        ({"thrusters": rockets(min_impulse=0.02)}, {}),
        ({"wheels": wheels(PYRAMID)}, {}),
        ({"thrusters": fans(thrust=BLADES, **FAN)}, {"environment": {"medium": "air"}}),
        ({"thrusters": fans(thrust=BLADES, right_handed=False, inverted=True)}, {"environment": {"medium": "air"}}),
        ({"faults": [{"thruster": "t0", "type": "dead", "time": 3}]}, {}),
        ({"faults": [{"thruster": "t4", "type": "stuck", "time": 3}]}, {}),
    ],
    ids=["throttled", "on-off", "least burn", "wheels", "fans", "left-handed fans", "dead", "stuck"],
)
def test_it_flies_to_a_pose_with_default_gains(craft, keys):
    sim = fly({"type": "flight", "target": GOAL}, craft, **keys)
    seen = statuses(sim, 250)
    assert seen.tracking_error.max() < 0.03
    assert seen.tracking_angle_error.max() < 0.02
    assert np.linalg.norm(base(sim).position - GOAL["position"]) < 2e-3
    assert angle_between(base(sim).orientation, TURNED) < 2e-3


def test_feedback_copes_with_a_fault_that_it_is_not_told_of():
    craft = {"faults": [{"thruster": "t0", "type": "stuck", "setpoint": 0.2, "time": 0}]}
    told, untold = (fly({"type": "flight", "detect_faults": flag}, craft) for flag in (True, False))
    assert statuses(told, 200).position_error.max() < 1e-3 < statuses(untold, 200).position_error.max() < 0.1
    assert np.linalg.norm(base(untold).position) < 1e-3


def test_full_wheels_leave_the_rest_of_the_spin():
    sim = fly(
        {"type": "rate_damping", "torque_from": "wheels"},
        {"wheels": wheels(max_speed=100), "angular_velocity": [0, 0, 0.1]},
    )
    sim.advance(60)
    assert base(sim).angular_velocity[2] == pytest.approx(0.1 - 0.02 * 100 / (INERTIA[2] + 0.02), rel=1e-3)
    assert sim.device("c").read().saturated


def test_a_full_wheel_hands_its_part_to_the_others():
    four = wheels(PYRAMID)
    four[0]["speed"] = 600
    sim = fly(
        {"type": "rate_damping", "torque_from": "wheels"}, {"wheels": four, "angular_velocity": [0.002, 0.002, 0.002]}
    )
    sim.advance(60)
    assert np.linalg.norm(base(sim).angular_velocity) < 1e-6


def test_thrusters_unload_the_wheels():
    sim = fly({"type": "attitude", "unloading": 0.02}, {"wheels": wheels(speed=200)})
    assert statuses(sim, 100).angle_error.max() < 1e-5
    np.testing.assert_allclose(sim.device("craft::wheels").read().speed, 200 * np.exp(-2), rtol=2e-3)


def test_one_wheel_turns_about_its_own_axis():
    yaw = Rotation.from_rotvec([0, 0, 1]).as_quat()
    sim = fly({"type": "attitude", "target": {"orientation": yaw}}, {"wheels": wheels([(0, 0, 1)]), "thrusters": []})
    sim.advance(120)
    assert angle_between(base(sim).orientation, yaw) < 1e-6


def test_a_planar_craft_does_what_it_can():
    sim = fly({"type": "flight", "target": {"position": [1, 1, 1]}}, {"thrusters": FLAT})
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, [1, 1, 0], atol=1e-4)


def test_it_stays_quiet_once_every_thruster_is_dead():
    faults = [{"thruster": one["name"], "type": "dead", "time": 2} for one in rockets()]
    sim = fly({"type": "flight", "target": GOAL}, {"faults": faults})
    sim.advance(10)
    status = sim.device("c").read()
    assert (status.force, status.torque, status.saturated) == (0, 0, 1)


def test_wheels_take_up_the_torque_of_thrusters_that_miss_the_centre_of_mass():
    senses = enumerate([*np.eye(3), *-np.eye(3)])
    six = [{"name": f"t{index}", "direction": along, "max_thrust": 5} for index, along in senses]
    craft = {"xml": robot(link("base", MASS, INERTIA, center=(0, 0.02, 0))), "thrusters": six, "wheels": wheels()}
    sim = fly({"type": "flight", "target": {"position": [5, 0, 0], "speed": 0.1}}, craft)
    assert statuses(sim, 30).angle_error.max() < 1e-5
    assert sim.device("craft::wheels").read().momentum[2] == pytest.approx(0.02 * MASS * 0.1, rel=1e-3)
    sim.advance(60)
    np.testing.assert_allclose(base(sim).position, [5, 0, 0], atol=1e-5)


def test_a_planar_craft_pushes_whatever_that_does_about_its_free_axes():
    tall = {"xml": robot(link("base", MASS, (1e7, 1e7, 60), center=(0, 0, 0.05))), "thrusters": FLAT}
    controller = {"type": "flight", "target": {"position": [1, 1, 0]}}
    assert "cannot push it, without turning it, along ±x, ±y, ±z" in notes_text(fly(controller, tall))
    sim = fly(controller | {"controlled": ["x", "y", "rz"]}, tall)
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, [1, 1, 0], atol=1e-4)
    assert "cannot" not in notes_text(sim)


@pytest.mark.parametrize(
    ("kind", "craft", "warning"),
    [
        ("flight", {"thrusters": [ENGINE], "wheels": wheels()}, "along -x, ±y, ±z of the base of 'craft'"),
        ("attitude", {"thrusters": [], "wheels": wheels([(0, 0, 1)])}, "wheels cannot turn it about ±x, ±y of"),
        ("rate_damping", {"thrusters": FLAT}, "thrusters cannot turn it about ±x, ±y of"),
    ],
)
def test_an_axis_that_is_out_of_reach_is_warned_of(kind, craft, warning):
    assert warning in notes_text(fly({"type": kind}, craft))


def test_a_main_engine_is_left_to_the_user():
    craft = {"thrusters": [*rockets(**ON_OFF), ENGINE | {"position": [0, 0.002, 0]}]}
    sim = fly({"type": "flight", "target": GOAL}, craft)
    assert statuses(sim, 100).tracking_error.max() < 0.01
    assert "takes 'main' for a main engine" in notes_text(sim)
    sim = fly({"type": "attitude"}, craft)
    sim.device("craft::thrusters").set([0] * 24 + [1])
    assert statuses(sim, 60).angle_error[-20:].max() < 1e-3
    assert np.linalg.norm(base(sim).velocity) == pytest.approx(400 * 60 / MASS, rel=1e-3)


def test_it_fires_only_the_thrusters_that_are_named():
    spares = [one | {"name": f"spare{index}"} for index, one in enumerate(rockets(6))]
    sim = fly({"type": "flight", "thrusters": "t*", "target": GOAL}, {"thrusters": [*spares, *rockets()]})
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, GOAL["position"], atol=1e-4)
    assert not sim.device("craft::thrusters").read().impulse[:24].any()


def test_the_rate_leaves_time_for_the_least_burn():
    assert fly({"type": "flight"}, {"thrusters": rockets(min_impulse=1)}).device("c").rate == pytest.approx(5 / 1)


@pytest.mark.parametrize(
    ("kind", "given"),
    [("attitude", wheels([(0, 0, 1)])), ("rate_damping", wheels(max_speed=100)), ("flight", wheels(max_speed=100))],
)
def test_thrusters_do_by_default_what_the_wheels_cannot(kind, given):
    sim = fly({"type": kind}, {"wheels": given, "angular_velocity": [0.1, 0.1, 0.1]})
    sim.advance(400)
    assert np.linalg.norm(base(sim).angular_velocity) < 1e-6


def test_a_small_wheel_does_not_slow_a_slew():
    small = {"name": "small", "axis": [1, 1, 1], "inertia": 1e-4, "max_torque": 0.005, "max_speed": 600}
    slews = (fly({"type": "attitude", "target": GOAL}, {"wheels": [*wheels(), *more]}) for more in ([], [small]))
    without, with_it = (sim.device("c").read().time_left for sim in slews)
    assert with_it == pytest.approx(without, rel=0.01)
