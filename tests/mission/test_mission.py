import numpy as np
import pytest
from scenes import link, robot, rotor, sdf_joint, sdf_link, sdf_model, simulate

import onorbit

BALL = robot(link("base", 10, shape='<sphere radius="0.5"/>'))
COMING = {"xml": BALL, "position": [-5, 0, 0], "velocity": [0.5, 0, 0]}
NEAR = {"measure": "distance", "of": "craft1::base", "to": "craft::base", "below": 3}


def spans(sim):
    return [
        (span.name, pytest.approx(span.start), span.end and pytest.approx(span.end)) for span in sim.mission.history
    ]


def test_phases_switch_by_time_and_by_condition_and_the_last_ends_the_run():
    phases = [
        {"name": "push", "duration": 1.23, "set": {"craft::j": {"effort": 1}}},
        {"name": "coast", "set": {"craft::j": {}}, "until": NEAR | {"to": "world", "below": 2.99}, "settle": 1},
        {"name": "stop", "set": {"craft::j": {"velocity": 0}}, "duration": 3},
    ]
    sim = simulate(rotor(), COMING, phases=phases)
    sim.advance(3)
    assert sim.mission.phase == "coast"
    assert sim.joint("craft::j").velocity == pytest.approx(1.23 / 0.5)
    sim.advance(100)
    assert spans(sim) == [("push", 0, 1.23), ("coast", 1.23, 5.03), ("stop", 5.03, 8.03)]
    assert (sim.time, sim.stop_reason) == (pytest.approx(8.03), "the last phase, stop, is over")
    assert sim.joint("craft::j").velocity == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("on_timeout", [None, "retreat"])
def test_a_phase_that_times_out_fails_the_mission(on_timeout):
    phases = [{"name": "close", "until": NEAR, "timeout": 2, "on_timeout": on_timeout}, {"name": "dock", "duration": 1}]
    sim = simulate(BALL, COMING, phases=[*phases, {"name": "retreat"}])
    sim.advance(3)
    assert (sim.mission.phase, sim.time) == (("retreat", 3) if on_timeout else ("close", 2))
    assert [(verdict.status, verdict.time) for verdict in sim.mission.verdicts] == [("failed", 2)]


def test_phases_work_a_gripper():
    phases = [
        {
            "name": "wait",
            "set": {"craft_hand": {"capture": "craft1::base"}},
            "until": {"of": "craft_hand", "measure": "latched"},
        },
        {"name": "hold", "duration": 1},
        {"name": "part", "set": {"craft_hand": {"release": True}}},
    ]
    sim = simulate(
        {"xml": BALL, "grippers": {"hand": {"frame": "base", "distance": 2.02, "speed": 1}}}, COMING, phases=phases
    )
    sim.advance(9)
    assert spans(sim) == [("wait", 0, 6), ("hold", 6, 7), ("part", 7, None)]
    assert not sim.device("craft_hand").latched


def verdict(requirement, seconds=12, other=COMING, **keys):
    sim = simulate(BALL, other, requirements=[{"name": "it"} | requirement], **keys)
    for _ in range(3):
        sim.advance(seconds / 3)
        assert len(sim.mission.verdicts) == 1
    return sim.mission.verdicts[0]


@pytest.mark.parametrize(
    ("keys", "clearance"),
    [
        ({"radii": 1.5}, 0.5),
        ({"radii": 3}, -1),
        ({"radii": [1, 3, 1]}, -1),
        ({"radii": 3, "corridor": {"axis": [0, 5, 0], "half_angle": 0.9}}, 0.09),
    ],
)
def test_keep_out_gives_the_least_clearance(keys, clearance):
    passing = COMING | {"position": [-5, 2, 0]}
    found = verdict({"measure": "keep_out", "of": "craft1", "to": "craft"} | keys, 60, passing)
    assert found.status == ("passed" if clearance > 0 else "failed")
    if "corridor" not in keys:
        assert (found.value, found.time) == pytest.approx((clearance, 10))


def test_the_peak_contact_force_is_caught_between_recorded_samples():
    found = verdict({"measure": "contact_force", "of": "craft", "below": 100}, step=0.001)
    # At first touch the damper acts alone: twice the speed over the time constant, times the reduced mass.
    assert (found.status, found.time) == ("failed", pytest.approx(8, abs=0.003))
    assert found.value == pytest.approx(2 * 0.5 / 0.02 * 5, rel=0.1)


def test_attitude_is_judged_against_an_orientation():
    turning = {"xml": BALL, "position": [9, 0, 0], "angular_velocity": [0, 0, 0.01]}
    keys = {"measure": "angle", "of": "craft1", "orientation": [0, 0, np.sin(0.025), np.cos(0.025)], "below": 0.08}
    found = verdict(keys, other=turning)
    assert (found.status, found.value, found.time) == ("passed", pytest.approx(0.07), pytest.approx(12))


@pytest.mark.parametrize(
    ("keys", "status", "value"),
    [
        ({"during": "a"}, "failed", 5),
        ({"during": "b"}, "failed", 4),
        ({"during": "b", "when": "end"}, "passed", 2.5),
        ({"when": "end"}, "passed", 2),
        ({"during": "d"}, "untested", None),
    ],
)
def test_a_requirement_can_be_kept_to_phases_or_to_their_end(keys, status, value):
    phases = [{"name": name, "duration": duration} for name, duration in zip("abcd", (2, 3, 50, 1), strict=True)]
    found = verdict(NEAR | keys, 6, phases=phases)
    assert (found.status, found.value) == (status, value and pytest.approx(value))


@pytest.mark.parametrize(
    ("phase", "message"),
    [
        ({"until": NEAR | {"measure": "distanse"}}, "Did you mean 'distance'"),
        ({"until": NEAR | {"to": "craft::bsae"}}, r"until\[0\].to: .*Did you mean 'craft::base'"),
        ({"until": NEAR | {"below": None}}, "has no bound"),
        ({"until": {"of": "craft_hand", "measure": "latchd"}}, "Did you mean 'latched'"),
        ({"until": NEAR, "timeout": 1, "on_timeout": "b"}, "there is no phase 'b'"),
        ({"timeout": 1}, "needs `until`"),
        ({"set": {"craft_hnad": {}}}, "Did you mean 'craft_hand'"),
        ({"set": {"craft_hand": {"capture": "nothing"}}}, "there is no link or frame 'nothing'"),
        ({"set": {"craft_hand": {"grab": "craft1"}}}, "grab: unknown key"),
    ],
)
def test_a_bad_phase_is_refused_before_the_run(phase, message):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: phases\[0\].*{message}"):
        simulate({"xml": BALL, "grippers": {"hand": {"frame": "base"}}}, COMING, phases=[{"name": "a"} | phase])


def judged(*models, seconds=1, **requirement):
    sim = simulate(*models, requirements=[{"name": "it", **requirement}])
    sim.advance(seconds)
    return sim.mission.verdicts[0]


def test_phases_fire_thrusters_and_drive_wheels():
    actuators = {
        "thrusters": [{"name": "aft", "link": "craft::base", "direction": [1, 0, 0], "max_thrust": 20}],
        "wheels": [{"name": "roll", "axis": [1, 0, 0], "inertia": 0.01, "max_torque": 1, "max_speed": 600}],
    }
    burn = {"craft::thrusters": {"setpoints": [0.5]}, "craft::wheels": {"torques": [0.1]}}
    coast = {"craft::thrusters": {"setpoints": [0]}, "craft::wheels": {"torques": [0]}}
    phases = [{"name": "burn", "duration": 2, "set": burn}, {"name": "coast", "set": coast}]
    sim = simulate({"xml": BALL, **actuators}, phases=phases)
    sim.advance(5)
    assert sim.model("craft").state().velocity == pytest.approx([2, 0, 0])
    assert sim.device("craft::wheels").read().momentum == pytest.approx([0.2])
    for wrong, text in (
        ({"craft::thrusters": {"setpoints": [1, 1]}}, "wrong number"),
        ({"craft::thrusters": {"setpoint": [1]}}, "Did you mean 'setpoints'"),
        ({"craft::wheels": {"torques": [1], "speeds": [1]}}, "needs one command"),
    ):
        with pytest.raises(onorbit.InputError, match=text):
            simulate({"xml": BALL, **actuators}, phases=[{"name": "burn", "set": wrong}])


def test_a_phase_waits_for_a_joint_s_signed_position():
    until = {"of": "craft::j", "measure": "position", "below": -3.99}
    sim = simulate(rotor(), phases=[{"name": "turn", "set": {"craft::j": {"effort": -1}}, "until": until}])
    sim.advance(10)
    assert sim.time == pytest.approx(2)  # −t² rad


def test_a_submodel_is_measured_as_its_links():
    arm = f'<model name="arm">{sdf_link("tip")}</model>'
    model = sdf_model(sdf_link("base", mass=100), arm, sdf_joint("j", "base", "arm::tip", "fixed"))
    rocket = {"name": "aft", "direction": [1, 0, 0], "max_thrust": 9.80665, "specific_impulse": 10}
    tank = {"name": "fuel", "link": "arm::tip", "propellant": 1}
    entry = {"xml": model, "thrusters": [rocket], "tanks": [tank], "faults": [{"thruster": "aft", "type": "stuck"}]}
    assert judged(entry, of="craft::arm", measure="propellant_used", below=1).value == pytest.approx(0.1)


@pytest.mark.parametrize("when", ["always", "end"])
def test_an_infinite_value_is_judged_like_any_other(when):
    control = {"arm": {"type": "task_space", "hand": "wheel", "active": False}}
    requirement = {"name": "it", "of": "arm", "measure": "least_singular_value", "above": 0.1, "when": when}
    sim = simulate(rotor(), control=control, requirements=[requirement])
    sim.advance(0.1)
    assert [(verdict.status, verdict.value) for verdict in sim.mission.verdicts] == [("passed", np.inf)]


def test_a_scan_is_refused_and_a_camera_s_constant_is_judged():
    sensors = {"lidar": {"type": "lidar"}, "eye": {"type": "camera", "width": 8, "height": 8}}
    with pytest.raises(onorbit.InputError, match="not a number or a vector"):
        judged({"xml": BALL, "sensors": sensors}, of="craft_lidar_sensor", measure="ranges", above=5)
    assert judged({"xml": BALL, "sensors": sensors}, of="craft_eye_sensor", measure="width", above=5).value == 8


@pytest.mark.parametrize("key", ["duration", "settle", "timeout"])
def test_a_span_too_long_to_count_in_steps_is_refused(key):
    with pytest.raises(onorbit.InputError, match=key):
        simulate(BALL, COMING, phases=[{"name": "wait", "until": NEAR, key: 1e308}])
