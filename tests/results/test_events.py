"""The events of a recording, against the times at which the scenario makes them happen."""

import signal
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from actuator_scenes import BOX, rocket, wheel
from cmg_scenes import cmg
from load_scenes import BOOM, contact_time, hitting, peak_force
from scenes import limit, link, load_quietly, robot, rotor, write_scenario

import onorbit
from onorbit.environment.sun import sun_position
from onorbit.results.events import _Spans, list_events

BODY = robot(link("base", 10))


def recorded(folder, *models, command=None, **keys):
    sim = load_quietly(write_scenario(folder, *models, **keys))
    if command:
        command(sim)
    return onorbit.read_recording(onorbit.run(sim, folder / "run", report=False, check=False).folder)


def story(recording, *kinds):
    return [(pytest.approx(event.time, abs=1e-9), event.text) for event in list_events(recording, kinds)]


def as_released(recording):
    recording.info = replace(recording.info, _logs_events=False, _limits={})
    return recording


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_planned_faults_are_listed_if_the_run_reaches_them(tmp_path, step):
    faults = [("a", "dead", 0), ("b", "stuck", 0.37), ("a", "stuck", 0.5), ("c", "dead", 2)]
    model = {"xml": BOX, "thrusters": [rocket(name) for name in "abc"]}
    model["faults"] = [{"thruster": name, "type": kind, "time": time} for name, kind, time in faults]
    recording = recorded(tmp_path, model, duration=1, step=step, recording={"topics": []})
    assert story(recording, "fault") == [
        (0, "The thruster craft::a is dead."),
        (0.37, "The thruster craft::b is stuck at a setpoint of 1."),
        (0.5, "The thruster craft::a is stuck at a setpoint of 1."),
    ]
    older = list_events(as_released(recording))
    assert [(event.time, event.subject) for event in older] == [(0, "craft::a"), (0.37, "craft::b"), (0.5, "craft::a")]


def test_commanded_faults_of_each_kind_have_their_own_times_also_in_a_resumed_run(tmp_path):
    (tmp_path / "trouble.py").write_text(f"""
import signal
def trouble(sim):
    tick = round(100 * sim.time)
    if 13 <= tick < 16:
        sim.device("craft::thrusters").fail("r", "stuck", 0.25)
    if tick == 17:
        sim.device("craft::thrusters").repair("r")
    if tick == 30:
        signal.raise_signal({signal.SIGINT:d})
    if tick == 77:
        sim.device("craft::cmgs").repair("c")
    if tick == 78:
        sim.device("craft::magnetorquers").fail("m", "dead")
""")
    coil = {"name": "m", "axis": [1, 0, 0], "max_dipole": 3, "fault": {"type": "stuck", "time": 0.61}}
    gyros = [cmg(fault={"type": "runaway", "time": 0.21})]
    model = {"xml": BOX, "thrusters": [rocket()], "cmgs": gyros, "magnetorquers": [coil]}
    controllers = [{"python": "trouble.py:trouble", "rate": 100}]
    first = recorded(tmp_path, model, duration=1, step=0.01, controllers=controllers, recording={"rate": 1})
    assert first.outcome.status == "interrupted"
    assert story(onorbit.read_recording(onorbit.resume(tmp_path / "run", report=False).folder), "fault") == [
        (0.13, "The thruster craft::r is stuck at a setpoint of 0.25."),
        (0.17, "The thruster craft::r is repaired."),
        (0.21, "The CMG craft::c is running away at 0.5 rad/s."),
        (0.61, "The magnetorquer craft::m is stuck at 3 A·m²."),
        (0.77, "The CMG craft::c is repaired."),
        (0.78, "The magnetorquer craft::m is dead."),
    ]


def test_a_latch_has_its_own_time_and_comes_before_the_phase_that_it_begins(tmp_path):
    chaser = {"xml": BODY, "grippers": {"hand": {"frame": "base", "target": "craft1::base"}}}
    target = {"xml": BODY, "position": [0.0325, 0, 0], "velocity": [-0.04, 0, 0]}  # within 0.02 m from 0.3125 s
    phases = [
        {"name": "wait", "until": {"of": "craft_hand", "measure": "latched"}},
        {"name": "hold", "duration": 1},
        {"name": "part", "set": {"craft_hand": {"release": True}}, "duration": 1},
    ]
    recording = recorded(tmp_path, chaser, target, duration=5, step=0.01, phases=phases, recording={"rate": 2})
    events = list_events(recording)
    assert [event.text for event in events[:3]] == [
        "The phase “wait” begins.", "The gripper craft_hand latches.", "The phase “hold” begins.",
    ]  # fmt: skip
    latches = [event.time for event in events if event.kind == "latch"]
    assert latches == [pytest.approx(0.32), pytest.approx(1.405, abs=0.006)]
    assert story(as_released(recording), "latch") == [
        (0.5, "The gripper craft_hand latches."),
        (1.5, "The gripper craft_hand lets go."),
    ]


def test_a_latch_that_closes_and_breaks_between_two_samples(tmp_path):
    hand = {"frame": "base", "target": "craft1::base", "stiffness": [2000, 100], "breaking_load": [2, None]}
    target = {"xml": BODY, "position": [0.0325, 0, 0], "velocity": [-0.04, 0, 0]}
    recording = recorded(tmp_path, {"xml": BODY, "grippers": {"hand": hand}}, target, duration=1, recording={"rate": 1})
    closes, breaks = list_events(recording)
    assert (closes.text, breaks.text) == (
        "The gripper craft_hand latches.",
        "The gripper craft_hand breaks under its load.",
    )
    # The spring's force is 4 N sin(20 t).
    assert breaks.time - closes.time == pytest.approx(np.arcsin(0.5) / 20, rel=0.01)


def test_an_impact_and_the_requirement_that_it_fails(tmp_path):
    gentle = {"name": "gentle", "measure": "contact_force", "of": "craft", "below": 1}
    keys = {"duration": 1, "step": 0.1, "recording": {"rate": 5}, "requirements": [gentle]}
    impact, failure = list_events(recorded(tmp_path, {"xml": BOOM}, hitting(2e9), **keys))
    assert (impact.subject, failure.kind, failure.subject) == ("craft::boom and craft1::base", "requirement", "gentle")
    assert impact.time == pytest.approx(0.123 + contact_time(2e9) / 2, abs=contact_time(2e9) / 10)
    assert float(impact.text.split()[-2]) == pytest.approx(peak_force(2e9), rel=0.01)


def test_a_wheel_at_its_top_speed_and_a_joint_at_its_effort_limit(tmp_path):
    def drive(sim):
        sim.device("craft::wheels").set_torques([0.1])
        sim.joint("craft1::j").set_velocity(3)

    arm = {"xml": rotor(0.5, limit(effort=1), "revolute"), "servos": {"j": {"mode": "velocity", "p": 500}}}
    recording = recorded(tmp_path, {"xml": BOX, "wheels": [wheel()]}, arm, duration=7, command=drive)
    joint, top = list_events(recording)
    assert (joint.subject, joint.time, joint.end) == (
        "craft1::j",
        pytest.approx(0, abs=0.11),
        pytest.approx(1.5, abs=0.11),
    )
    assert (top.time, top.end) == (pytest.approx(50 * 0.01 / 0.1, abs=0.11), 7)
    assert top.text == "The wheel craft::w is at its top speed until the end."


def test_a_tank_that_runs_dry(tmp_path):
    jet = {"name": "jet", "direction": [1, 0, 0], "max_thrust": 9.80665, "specific_impulse": 100}  # 0.01 kg/s
    model = {"xml": BOX, "thrusters": [jet], "tanks": [{"name": "gas", "propellant": 0.0125}]}
    recording = recorded(tmp_path, model, duration=2, command=lambda sim: sim.device("craft::thrusters").set([1]))
    assert story(recording, "saturation") == [(1.3, "The tank craft::gas is empty until the end.")]


def test_eclipses_of_an_orbit_that_is_edge_on_to_the_sun_from_a_sample_a_minute(tmp_path):
    epoch, radius = datetime(2026, 3, 20, 14, 46, tzinfo=UTC), 7e6  # an equinox
    orbit = {"semi_major_axis": radius / 1e3, "time_start": epoch.isoformat(), "publish_rate": 1 / 60}
    keys = {"orbit": orbit, "environment": {"drag": False}, "recording": {"topics": ["/OrbitPosition"]}}
    first, second = list_events(recorded(tmp_path, BODY, duration=9000, step=1, **keys))
    x, y, _ = sun_position(epoch, np.array([2000.0]))[0]
    rate, half = np.sqrt(3.986004418e14 / radius**3), np.arcsin(6378137 / radius)
    assert first.time == pytest.approx((np.pi + np.arctan2(y, x) - half) / rate, abs=0.5)
    assert first.end - first.time == pytest.approx(2 * half / rate, abs=1)
    assert (second.text, second.end) == ("The Earth hides the Sun until the end.", 9000)


@pytest.mark.parametrize("seed", range(4))
def test_spans_do_not_depend_on_the_pieces_and_keep_all_their_time(seed):
    random = np.random.default_rng(seed)
    time, flags = np.arange(3000.0), (random.random(3000) < 0.03)
    whole, split = _Spans(40), _Spans(40)
    whole.add(time, flags)
    for part in np.split(np.arange(3000), np.unique(random.integers(1, 3000, 200))):
        split.add(time[part], flags[part])
    assert list(split.events("saturation", "", "")) == list(whole.events("saturation", "", ""))
    assert sum(span.seconds for span in whole._spans) == flags[:-1].sum()
    assert all(after.start - before.end > 40 for before, after in zip(whole._spans, whole._spans[1:], strict=False))


def test_a_run_of_the_first_release():
    recording = onorbit.read_recording(Path(__file__).parents[1] / "stored/format-1")
    assert [(event.time, event.subject) for event in list_events(recording, ["phase"])][-1] == (1, "burn")
    assert {event.kind for event in list_events(recording)} <= {"phase", "eclipse"}
