import pytest
from scenes import joint, link, robot, rotor, simulate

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


def test_a_last_phase_that_ends_at_its_second_try_completes_the_mission():
    sim = simulate(BALL, COMING, phases=[{"name": "close", "until": NEAR, "timeout": 3, "on_timeout": "close"}])
    sim.advance(9)
    assert (len(sim.mission.history), sim.mission.is_complete, sim.mission.passed) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "command", "message"),
    [("b", {"brake": True}, "mimics"), ("b", {"effort": 1}, "mimics"), ("a", {"brake": True, "effort": 0}, "both")],
)
def test_a_joint_s_command_is_checked_before_the_run(name, command, message):
    joints = joint("a", "base", "first"), joint("b", "base", "second", inner='<mimic joint="a"/>')
    with pytest.raises(onorbit.InputError, match=rf"phases\[0\].set.craft::{name}: .*{message}"):
        simulate(
            robot(*map(link, ("base", "first", "second")), *joints),
            phases=[{"name": "it", "set": {f"craft::{name}": command}}],
        )


def test_a_glob_commands_the_joints_that_can_take_it_and_a_name_wins():
    joints = [joint(name, "base", f"on_{name}") for name in "ab"] + [
        joint("c", "base", "on_c", inner='<mimic joint="a"/>')
    ]
    xml = robot(*map(link, ("base", "on_a", "on_b", "on_c")), *joints)
    sim = simulate(xml, phases=[{"name": "it", "set": {"craft::b": {"velocity": -0.1}, "craft::*": {"velocity": 0.2}}}])
    sim.advance(5)
    assert [sim.joint(f"craft::{name}").velocity for name in "abc"] == pytest.approx([0.2, -0.1, 0.2], abs=1e-3)
    with pytest.raises(onorbit.InputError, match=r"there is no .* joint 'craft::z\*'"):
        simulate(xml, phases=[{"name": "it", "set": {"craft::z*": {"brake": True}}}])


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


@pytest.mark.parametrize(
    ("phase", "message"),
    [
        ({"until": NEAR | {"measure": "distanse"}}, "Did you mean 'distance'"),
        ({"until": NEAR | {"to": "craft::bsae"}}, r"until\[0\].to: .*Did you mean 'craft::base'"),
        ({"until": NEAR | {"below": None}}, "has no bound"),
        ({"until": {"of": "craft_hand", "measure": "latchd"}}, "Did you mean 'latched'"),
        ({"until": NEAR, "timeout": 1, "on_timeout": "b"}, "there is no phase 'b'"),
        ({"timeout": 1}, "needs `until`"),
        ({"abort_if": NEAR, "on_abort": "b"}, "there is no phase 'b'"),
        ({"on_abort": "a"}, "needs `abort_if`"),
        ({"set": {"craft_hnad": {}}}, "Did you mean 'craft_hand'"),
        ({"set": {"craft_hand": {"capture": "nothing"}}}, "there is no link or frame 'nothing'"),
        ({"set": {"craft_hand": {"grab": "craft1"}}}, "grab: unknown key"),
    ],
)
def test_a_bad_phase_is_refused_before_the_run(phase, message):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: phases\[0\].*{message}"):
        simulate({"xml": BALL, "grippers": {"hand": {"frame": "base"}}}, COMING, phases=[{"name": "a"} | phase])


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


@pytest.mark.parametrize("key", ["duration", "settle", "timeout"])
def test_a_span_too_long_to_count_in_steps_is_refused(key):
    with pytest.raises(onorbit.InputError, match=key):
        simulate(BALL, COMING, phases=[{"name": "wait", "until": NEAR, key: 1e308}])


FAR = NEAR | {"below": 1.5}  # which takes 7 s, where NEAR takes 4


@pytest.mark.parametrize(
    ("phases", "unfinished"),
    [
        ([{"until": FAR}, {"duration": 1}], "0"),
        ([{"duration": 9}, {"until": NEAR}], "1"),
        ([{"until": NEAR}, {"until": FAR}], "1"),
        ([{"until": NEAR, "settle": 2}], "0"),
        ([{"until": FAR, "timeout": 5}], "0"),
        ([{"until": NEAR | {"below": 2.51}}], None),  # met after the last check, at 4.98 s
        ([{"until": NEAR, "duration": 9}], None),
        ([{"until": NEAR}, {"duration": 9}], None),
        ([{"until": NEAR, "timeout": 9, "on_timeout": "2"}, {}, {"until": FAR}], None),
    ],
)
def test_a_mission_fails_if_its_time_ends_before_an_until_is_met(phases, unfinished):
    sim = simulate(BALL, COMING, duration=5, phases=[{"name": str(at)} | one for at, one in enumerate(phases)])
    sim.advance(3)
    assert (sim.mission.passed, sim.mission.verdicts) == (True, ())
    assert sim.mission.unfinished_phase
    sim.advance(2)
    assert (sim.mission.passed, sim.mission.unfinished_phase) == (not unfinished, unfinished)
    found = [(one.name, one.status, one.time) for one in sim.mission.verdicts]
    assert found == ([(unfinished, "failed", 5)] if unfinished else [])


@pytest.mark.parametrize("duration", [0, 0.025, 0.035, 0.045, 0.104])
def test_it_fails_too_where_the_duration_is_no_whole_number_of_steps(duration, tmp_path):
    sim = simulate(BALL, COMING, duration=duration, phases=[{"name": "close", "until": NEAR}])
    assert not onorbit.run(sim, tmp_path, report=False).passed


def test_it_fails_too_if_the_orbit_ends_first():
    orbit = {"type": "path", "points": [{"time": time, "position": [7000, time, 0]} for time in (0, 1, 2)]}
    sim = simulate(BALL, COMING, orbit=orbit, phases=[{"name": "close", "until": NEAR}])
    sim.advance(9)
    assert (sim.time, sim.mission.passed) == (2, False)


@pytest.mark.parametrize(("bound", "on_abort"), [(3, "retreat"), (3, None), (0.5, "retreat")])
def test_a_condition_aborts_a_phase_and_nothing_else_leads_to_the_retreat(bound, on_abort):
    close = {"name": "close", "duration": 5, "abort_if": [FAR, NEAR | {"below": bound + 0.01}], "on_abort": on_abort}
    after = [{"name": "dock", "duration": 1}, {"name": "retreat", "until": NEAR | {"below": 2.01}}]
    sim = simulate(BALL, COMING, phases=[close, *after, {"name": "leave", "duration": 1}])
    sim.advance(4.5)
    sim = sim.copy()
    sim.advance(20)
    if bound == 0.5:
        assert spans(sim) == [("close", 0, 5), ("dock", 5, 6)]
        assert (sim.mission.passed, sim.mission.is_complete) == (True, True)
        return
    assert spans(sim) == [("close", 0, 4), *[("retreat", 4, 6), ("leave", 6, 7)] * bool(on_abort)]
    (verdict,) = sim.mission.verdicts
    assert (verdict.name, verdict.status, verdict.time) == ("close", "failed", 4)
    assert "≤ 3.01 m" in verdict.demand
