from types import SimpleNamespace as Fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from onorbit.ros.control_topics import subscriptions
from tests.base_craft import ARMED_BUS, BUS, INERTIA, fans, rockets, wheels
from tests.scenes import LOW_ORBIT, angle_between, history, joint, link, robot, simulate

TURNED = Rotation.from_rotvec([1.0, -2.0, 0.5]).as_quat()
GOAL = {"position": [2, -1, 1], "orientation": TURNED}
PYRAMID = [(1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)]
ON_OFF = {"pwm_frequency": 10, "min_impulse": 0.02, "rise_time": 0.02}
FAN = {"rotor": {"type": "first_order", "time_constant": 0.2}}
BLADES = {"type": "fluid_dynamics", "forward": 0.2, "reverse": 0.1, "torque": 0.03}


def fly(controller, craft=None, others=(), **keys):
    craft = {"xml": BUS, "thrusters": rockets()} | (craft or {})
    return simulate(craft, *others, **{"step": 0.05, "control": {"c": {"model": "craft", **controller}}} | keys)


def base(sim, frame="lvlh"):
    return sim.link("craft::base").state(frame)


def statuses(sim, seconds):
    tap = sim.device("c").outputs["status"].tap(2)
    sim.advance(seconds)
    return tap.drain()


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
    told, untold = (fly({"type": "flight", "detects_faults": flag}, craft) for flag in (True, False))
    assert statuses(told, 200).position_error.max() < 1e-3 < statuses(untold, 200).position_error.max() < 0.1
    assert np.linalg.norm(base(untold).position) < 1e-3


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
    hasty = {"speed": 50, "acceleration": 50, "turn_rate": 5, "turn_acceleration": 50}
    sim = fly({"type": "flight", "target": {"position": [30, 0, 0], "orientation": TURNED, **hasty}}, craft)
    seen = statuses(sim, 300)
    assert seen.saturated.any()
    assert seen.position_error.max() < 70
    assert max(seen.position_error[-1], seen.angle_error[-1]) < 1e-4


def test_full_wheels_leave_the_rest_of_the_spin():
    sim = fly({"type": "rate_damping"}, {"wheels": wheels(max_speed=100), "angular_velocity": [0, 0, 0.1]})
    sim.advance(60)
    assert base(sim).angular_velocity[2] == pytest.approx(0.1 - 0.02 * 100 / (INERTIA[2] + 0.02), rel=1e-3)
    assert sim.device("c").read().saturated


def test_a_full_wheel_hands_its_part_to_the_others():
    four = wheels(PYRAMID)
    four[0]["speed"] = 600
    sim = fly({"type": "rate_damping"}, {"wheels": four, "angular_velocity": [0.002, 0.002, 0.002]})
    sim.advance(60)
    assert np.linalg.norm(base(sim).angular_velocity) < 1e-6


def test_thrusters_unload_the_wheels():
    sim = fly({"type": "attitude", "unloading": 0.02}, {"wheels": wheels(speed=200)})
    assert statuses(sim, 100).angle_error.max() < 1e-5
    np.testing.assert_allclose(sim.device("craft::wheels").read().speed, 200 * np.exp(-2), rtol=2e-3)


def test_one_wheel_turns_about_its_own_axis():
    yaw = Rotation.from_rotvec([0, 0, 1]).as_quat()
    sim = fly({"type": "attitude", "target": {"orientation": yaw}}, {"wheels": wheels([(0, 0, 1)])})
    sim.advance(120)
    assert angle_between(base(sim).orientation, yaw) < 1e-6


def test_a_planar_craft_does_what_it_can():
    flat = [one | {"position": [*one["position"][:2], 0]} for one in rockets() if not one["direction"][2]]
    sim = fly({"type": "flight", "target": {"position": [1, 1, 1]}}, {"thrusters": flat})
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, [1, 1, 0], atol=1e-4)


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


def test_a_turn_about_a_point_ahead_keeps_its_range():
    target = {"position": [5, 0, 0], "orientation": TURNED, "turn_rate": 0.03, "turn_acceleration": 0.002}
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


def test_one_takes_over_from_another_and_the_last_closes_the_valves():
    control = {"c": {"type": "flight", "target": GOAL}, "d": {"type": "rate_damping", "active": False}}
    sim = fly({}, control=control)
    sim.advance(3)
    sim.device("d").update(active=True)
    sim.advance(1)
    assert not sim.device("c").active
    assert sim.device("craft::thrusters").read().thrust.any()
    sim.device("d").update(active=False)
    sim.advance(0.1)
    assert not sim.device("craft::thrusters").read().thrust.any()


def test_splitting_reading_and_copying_change_no_bit():
    def start():
        craft = {
            "xml": ARMED_BUS,
            "thrusters": rockets(**ON_OFF),
            "wheels": wheels(),
            "joint_velocities": {"shoulder": 0.1},
        }
        return fly({"type": "flight", "target": GOAL | {"noise": {"position": 0.01}}}, craft, orbit=LOW_ORBIT)

    whole, split = start(), start()
    whole.advance(12)
    history(split, 3.35, rate=20)
    split.device("c").read()
    split = split.copy()
    split.advance(8.65)
    np.testing.assert_array_equal(split._engine.scene.state, whole._engine.scene.state)


@pytest.mark.parametrize(
    ("controller", "craft", "message"),
    [
        ({"type": "flight"}, {"thrusters": [], "wheels": wheels()}, "has no thrusters"),
        ({"type": "attitude"}, {"thrusters": []}, "has no wheels or thrusters"),
        ({"type": "attitude", "torque_from": "wheels"}, {}, "has no wheels"),
        ({"type": "attitude", "unloading": 0.1}, {}, "turns no wheels"),
        ({"type": "attitude"}, {"root": "fixed"}, "does not float"),
        ({"type": "attitude", "controlled": "pose"}, {}, "type: flight"),
        ({"type": "attitude", "link": "tip"}, {"xml": ARMED_BUS}, "not fixed to the base"),
        ({"type": "attitude", "gains": {"bandwidth": 50}}, {}, "too high"),
        ({"type": "attitude", "facing": {"frame": "nowhere"}}, {}, "no frame 'nowhere'"),
        ({"type": "attitude", "facing": {"frame": "lvlh", "axis": [0, 0, 0]}}, {}, "no direction"),
        ({"type": "flight", "controlled": "position", "facing": {"frame": "lvlh"}}, {}, "does not turn"),
        ({"type": "flight"}, {"thrusters": fans(thrust=BLADES)}, "give no thrust"),
        ({"type": "rate_damping", "frame": "nowhere"}, {}, "no frame 'nowhere'"),
    ],
)
def test_bad_keys_are_refused(controller, craft, message):
    with pytest.raises(InputError, match=message):
        fly(controller, craft)


def test_an_attitude_takes_no_time_to_cover_the_distance_to_its_frame():
    other = {"xml": BUS, "position": [0, 500, 0], "orientation": TURNED}
    sim = fly({"type": "attitude", "target": {"frame": "craft1"}}, others=[other])
    sim.advance(60)
    assert sim.device("c").read().time_left == 0
    assert angle_between(base(sim).orientation, TURNED) < 1e-4


def test_one_controller_can_push_while_another_turns():
    control = {
        "c": {"type": "flight", "controlled": "position", "target": {"position": GOAL["position"]}},
        "d": {"type": "attitude", "target": {"orientation": TURNED}},
    }
    sim = fly({}, {"wheels": wheels(), "thrusters": rockets(watchdog=0.01)}, control=control)
    sim.advance(150)
    np.testing.assert_allclose(base(sim).position, GOAL["position"], atol=1e-5)
    assert angle_between(base(sim).orientation, TURNED) < 1e-5


def test_it_runs_with_automatic_steps():
    sim = fly({"type": "flight", "target": GOAL}, step="auto", orbit=LOW_ORBIT)
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, GOAL["position"], atol=1e-4)


def test_it_stays_quiet_once_every_thruster_is_dead():
    faults = [{"thruster": one["name"], "type": "dead", "time": 2} for one in rockets()]
    sim = fly({"type": "flight", "target": GOAL}, {"faults": faults})
    sim.advance(10)
    status = sim.device("c").read()
    assert (status.force, status.torque, status.saturated) == (0, 0, 1)


def test_a_target_comes_over_its_topic():
    sim = fly({"type": "flight"})
    inputs = {one.name: one for one in subscriptions(sim)}
    point, turn = Fields(x=1, y=0, z=0), Fields(**dict(zip("xyzw", TURNED, strict=True)))
    inputs["/control/c/target"].apply(
        Fields(header=Fields(frame_id="lvlh"), pose=Fields(position=point, orientation=turn))
    )
    sim.advance(80)
    np.testing.assert_allclose(base(sim).position, [1, 0, 0], atol=1e-4)
    assert angle_between(base(sim).orientation, TURNED) < 1e-4
