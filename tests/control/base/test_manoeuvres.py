"""Holds, slews and approaches of a base."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.base_craft import (
    BUS,
    GOAL,
    ON_OFF,
    TURNED,
    base,
    fly,
    rockets,
    statuses,
    wheels,
)
from tests.scenes import LOW_ORBIT, angle_between, history, joint, link, robot


@pytest.mark.parametrize("frame", ["lvlh", "world"])
@pytest.mark.parametrize("source", ["wheels", "thrusters"])
def test_attitude_is_held_in_either_frame_with_either_actuator(frame, source):
    controller = {"type": "attitude", "torque_from": source, "target": {"frame": frame, "orientation": TURNED}}
    sim = fly(
        controller, {"wheels": wheels(speed=100)}, orbit=LOW_ORBIT | {"semi_major_axis": 8000, "eccentricity": 0.1}
    )
    sim.advance(300)
    assert angle_between(base(sim, frame).orientation, TURNED) < 1e-6
    assert sim.device("craft::thrusters").read().impulse.any() == (source == "thrusters")
    assert np.linalg.norm(base(sim).velocity) < 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_it_recovers_from_far_beyond_its_reach(seed):
    random = np.random.default_rng(seed)
    craft = {"velocity": random.normal(size=3), "angular_velocity": 0.5 * random.normal(size=3)}
    hasty = {"speed": 50, "acceleration": 50, "angular_speed": 5, "angular_acceleration": 50}
    sim = fly({"type": "flight", "target": {"position": [30, 0, 0], "orientation": TURNED, **hasty}}, craft)
    seen = statuses(sim, 300)
    assert seen.saturated.any()
    assert seen.position_error.max() < 70
    assert max(seen.position_error[-1], seen.angle_error[-1]) < 1e-4


def test_free_axes_are_left_to_drift():
    craft = {"velocity": [0.01, 0.01, 0], "angular_velocity": [0, 0, 0.02]}
    sim = fly({"type": "flight", "controlled": ["x", "z"]}, craft)
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, [0, 1, 0], atol=2e-3)
    np.testing.assert_allclose(base(sim).angular_velocity, [0, 0, 0.02], atol=1e-9)


def test_it_faces_a_drifting_craft_while_it_flies_round_it():
    circle = {"radius": 10, "period": 300, "center": [0, 0, 0], "start": [0, -1, 0]}
    controller = {
        "type": "flight",
        "facing": {"frame": "craft1"},
        "target": {"frame": "craft1", "axes": "lvlh", "circle": circle},
    }
    other = {"xml": BUS, "velocity": [0.01, 0, 0], "angular_velocity": [0.1, 0, 0]}
    sim = fly(controller, {"position": [0, -10, 0]}, [other], orbit=LOW_ORBIT)
    assert sim.device("c").read().facing_error == np.inf
    sim.advance(150)
    for _ in range(6):
        sim.advance(50)
        sight = sim.model("craft1").state("lvlh").position - base(sim).position
        np.testing.assert_allclose(sight, Rotation.from_quat(base(sim).orientation).apply([10, 0, 0]), atol=5e-3)
    sim.device("c").update(facing=False, target={"orientation": TURNED})
    sim.advance(150)
    assert angle_between(base(sim).orientation, TURNED) < 1e-4


def test_a_long_turn_to_face_a_craft_does_not_overshoot():
    """A critically damped loop never crosses its goal. A wound-up integral would take it 0.1 rad past."""
    controller = {"type": "attitude", "facing": {"frame": "craft1"}, "gains": {"bandwidth": 0.1}}
    sim = fly(controller, others=[{"xml": BUS, "position": [0, 100, 0]}])
    for _ in range(40):
        sim.advance(5)
        turn = Rotation.from_quat(base(sim).orientation).as_rotvec()[2]
        assert turn < np.pi / 2 + 0.02
    assert turn == pytest.approx(np.pi / 2, abs=0.005)


def test_a_turn_about_a_point_ahead_keeps_its_range():
    target = {"position": [5, 0, 0], "orientation": TURNED, "angular_speed": 0.03, "angular_acceleration": 0.002}
    sim = fly({"type": "flight", "point": [5, 0, 0], "target": target})
    assert statuses(sim, 150).position_error.max() < 5e-3
    np.testing.assert_allclose(base(sim).position, [5, 0, 0] - Rotation.from_quat(TURNED).apply([5, 0, 0]), atol=1e-4)


def test_a_heavy_load_on_a_loose_joint_does_not_upset_it():
    loose = robot(link("base", 20, (2, 2, 2)), link("load", 200, (80, 80, 80)), joint("j", "base", "load"))
    craft = {"xml": loose, "thrusters": rockets(**ON_OFF), "angular_velocity": [0, 0, 0.01]}
    seen = statuses(fly({"type": "attitude"}, craft | {"joint_velocities": {"j": -0.01}}), 300)
    assert seen.angle_error[-100:].max() < 0.02


def test_it_does_not_push_against_a_target_that_it_has_latched():
    grip = {"hand": {"frame": "base", "position": [2, 0, 0], "target": "craft1::base"}}
    sim = fly(
        {"type": "flight", "target": {"frame": "craft1"}}, {"grippers": grip}, [{"xml": BUS, "position": [2, 0, 0]}]
    )
    sim.advance(20)
    assert sim.device("craft_hand").latched
    assert sim.device("craft::thrusters").read().impulse.sum() < 1e-6


def test_an_attitude_takes_no_time_to_cover_the_distance_to_its_frame():
    other = {"xml": BUS, "position": [0, 500, 0], "orientation": TURNED}
    sim = fly({"type": "attitude", "target": {"frame": "craft1"}}, others=[other])
    sim.advance(60)
    assert sim.device("c").read().time_left == 0
    assert angle_between(base(sim).orientation, TURNED) < 1e-4


def test_a_swing_round_a_far_point_keeps_to_what_the_thrusters_can_push():
    sim = fly({"type": "flight", "point": [8, 0, 0], "target": {"orientation": TURNED}})
    seen = statuses(sim, 120)
    assert seen.position_error.max() < 5e-3
    assert not seen.saturated.any()
    assert seen.angle_error[-1] < 1e-4


def test_a_tumble_is_not_unwound_once_it_has_stopped():
    spin, braking = 0.3, 0.002
    controller = {"type": "attitude", "target": {"angular_acceleration": braking, "angular_speed": 0.05}}
    sim = fly(controller, {"angular_velocity": [0, 0, spin]})
    rates = history(sim, 350, rate=10).links[:, 0, 12]
    assert 0.1 * rates[rates > 0].sum() > spin**2 / (2 * braking) > 3 * 2 * np.pi
    assert -0.1 * rates[rates < 0].sum() <= np.pi
    assert np.abs(np.diff(rates)).max() < 0.1 * braking * 1.01
    assert angle_between(base(sim).orientation, [0, 0, 0, 1]) < 1e-6


def test_a_dead_band_spares_the_propellant_of_a_hold():
    spent = []
    for gains in ({}, {"deadband": 0.01, "position_deadband": 0.02}):
        sim = fly({"type": "flight", "target": GOAL, "gains": gains}, {"thrusters": rockets(**ON_OFF)})
        sim.advance(200)
        before, seen = sim.device("craft::thrusters").read().impulse.sum(), statuses(sim, 600)
        spent.append(sim.device("craft::thrusters").read().impulse.sum() - before)
        assert seen.position_error.max() < 0.02 * np.sqrt(3)
        assert seen.angle_error.max() < 0.01 * np.sqrt(3)
    assert spent[1] < 0.1 * spent[0]


@pytest.mark.parametrize("why", ["a captured load", "a cap"])
def test_an_approach_is_paced_for_the_craft_as_it_then_is(why):
    load = {"xml": robot(link("base", 2000, (2000, 2500, 3000))), "position": [2, 0, 0]}
    sim = fly({"type": "flight"}, {"grippers": {"hand": {"frame": "base", "position": [2, 0, 0]}}}, [load])
    sim.advance(1)
    if why == "a cap":
        sim.device("c").update(gains={"max_force": 0.5, "max_torque": 0.2})
    else:
        assert sim.device("craft_hand").capture("craft1::base")
    sim.device("c").update(target=GOAL)
    seen = statuses(sim, 400)
    assert not seen.saturated.any()
    assert max(seen.tracking_error.max(), seen.tracking_angle_error.max()) < 5e-3
    assert seen.time_left[-1] == 0


@pytest.mark.parametrize("kind", ["flight", "rate_damping"])
def test_it_does_not_fight_a_station_that_it_has_docked_to(kind):
    grip = {"hand": {"frame": "base", "position": [2, 0, 0], "target": "craft1::base"}}
    sim = fly(
        {"type": kind}, {"grippers": grip}, [{"xml": BUS, "root": "lvlh", "position": [2, 0, 0]}], orbit=LOW_ORBIT
    )
    sim.advance(20)
    assert sim.device("craft_hand").latched
    assert not sim.device("craft::thrusters").read().impulse.any()
