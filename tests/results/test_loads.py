import numpy as np
import pytest
from load_scenes import BALL, BOOM, SPEED, contact_time, hitting, peak_force
from scenes import four_bar, link, load_quietly, robot, rotor, write_scenario
from typer.testing import CliRunner

import onorbit
from onorbit.cli.main import app
from onorbit.parts.loads import impacts
from onorbit.results.report.loads import _span_of_peak

CELL = {"xml": BOOM, "sensors": {"cell": {"type": "force_torque", "joint": "root"}}}
SOFT = {"name": "gentle", "measure": "contact_force", "of": "craft", "below": 1e6}


def run(folder, *models, **keys):
    result = onorbit.run(load_quietly(write_scenario(folder, *models, **keys)), folder / "out")
    return onorbit.read_recording(result.folder)._peaks().loads, result.report.read_text()


def rattle(**keys):
    """A ball between two walls, which leaves each with 0.8 of its speed."""
    wall = {"xml": robot(link("wall", shape='<box size="4 1 4"/>')), "root": "fixed"}
    material = {"base": {"contact": {"stiffness": 1e6, "restitution": 0.8, "friction": 0}}}
    ball = {"xml": BALL, "velocity": [0, 1, 0], "links": material} | keys
    return ball, wall | {"position": [0, 1.01, 0]}, wall | {"position": [0, -1.01, 0]}


@pytest.mark.parametrize("step", [0.1, "auto"])
def test_an_impact_of_a_tenth_of_a_millisecond_is_drawn_from_a_recording_at_5_hz(step, tmp_path):
    stiffness = 2e9
    keys = {"duration": 1, "step": step, "recording": {"rate": 5}}
    loads, page = run(tmp_path, CELL, hitting(stiffness), **keys)
    [pair], [impact], peak, length = loads.pairs, loads.impacts, peak_force(stiffness), contact_time(stiffness)
    assert pair.links == ("craft::boom", "craft1::base")
    assert (pair.peak, pair.impulse) == pytest.approx((peak, 2 * 2 * SPEED), rel=0.01)
    assert pair.time == pytest.approx(0.123 + length / 2, abs=length / 10)
    phase = np.clip((np.array(impact.times) - 0.123) / length, 0, 1)
    assert impact.forces == pytest.approx(peak * np.sin(np.pi * phase), abs=0.01 * peak)
    assert np.count_nonzero(impact.forces) > 10
    found = {(one.subject, one.field): one.peak for one in (*loads.joints, *loads.devices)}
    arms = {"craft::stand": 4, "craft::root": 3, "craft_cell_sensor": 3}
    expected = {(name, "force"): peak for name in arms} | {(name, "torque"): arms[name] * peak for name in arms}
    assert found == pytest.approx(expected, rel=0.01)
    assert "<h2>Loads</h2>" in page
    assert "<figcaption>craft::boom and craft1::base</figcaption>" in page
    assert "not physical" not in page


def test_the_hardest_impacts_are_kept_and_the_rest_are_counted(tmp_path):
    loads, page = run(tmp_path, *rattle(), duration=1.2)
    arrivals = 0.01 + np.cumsum([0, *(0.02 / 0.8 ** np.arange(1, 30) + contact_time(1e6))])
    assert loads.impact_count == np.sum(arrivals < 1.2) > impacts.MAX_IMPACTS
    speeds = 0.8 ** np.arange(impacts.MAX_IMPACTS)
    assert [one.load.impulse for one in loads.impacts] == pytest.approx(2 * 1.8 * speeds, rel=0.01)
    assert f"Only the {impacts.MAX_IMPACTS} hardest of {loads.impact_count} impacts" in page
    assert "All contacts of a link together (1)" in page


def test_a_curve_of_thousands_of_substeps_keeps_its_shape(tmp_path):
    loads, _ = run(tmp_path, BOOM, hitting(20), duration=1.5, step=0.0002)
    [impact], times = loads.impacts, np.linspace(0, contact_time(20), 999)
    assert len(impact.times) == impacts.MAX_POINTS
    curve = np.interp(0.123 + times, impact.times, impact.forces)
    assert curve == pytest.approx(peak_force(20) * np.sin(np.pi * times / times[-1]), abs=1e-3 * peak_force(20))
    assert max(impact.forces) == impact.load.peak


def test_a_knock_that_turns_into_a_long_push_is_enlarged():
    assert _span_of_peak(np.array([1, 1.001, 1.002, 500]), np.array([0, 100, 0.0, 1])) == pytest.approx((1, 1.0055))
    assert _span_of_peak(np.array([1.0, 2, 500]), np.array([0, 100.0, 90])) == (1, 500)


def test_pairs_beyond_the_limit_are_owned_up_to(tmp_path, monkeypatch):
    monkeypatch.setattr(impacts, "MAX_PAIRS", 1)
    loads, page = run(tmp_path, *rattle(), duration=0.1)
    assert [pair.links for pair in loads.pairs] == [("craft::base", "craft1::wall")]
    assert "Only the first 1 pairs" in page
    assert "craft2::wall</td>" in page


def test_every_joint_s_peak_is_what_a_requirement_on_it_finds(tmp_path):
    names = [f"craft::{name}" for name in ("drive", "pin", "pivot", "closer")]
    asked = [{"name": a + b, "of": a, "measure": b, "below": 1e9} for a in names for b in ("force", "torque")]
    thruster = {"name": "jet", "link": "coupler", "direction": [0, 0.6, 0.8], "max_thrust": 9}
    craft = {"xml": four_bar(), "thrusters": [thruster], "angular_velocity": [0.3, 0, 1]}
    phases = [{"name": "coast", "duration": 0.5}, {"name": "fire", "set": {"craft::thrusters": {"setpoints": [1]}}}]
    keys = {"duration": 2, "requirements": asked, "phases": phases, "recording": {"rate": 100}, "step": 0.01}
    loads, _ = run(tmp_path, craft, {"xml": BALL, "position": [9, 0, 0]}, {"xml": BALL, "position": [-9, 0, 0]}, **keys)
    verdicts = onorbit.read_recording(tmp_path / "out").outcome.verdicts
    found = {one.subject + one.field: one.peak for one in loads.joints}
    assert found == pytest.approx({one.name: one.value for one in verdicts}, rel=1e-9)
    assert min(found.values()) > 0.01


def test_loads_from_links_with_no_material_are_marked_everywhere(tmp_path):
    path = write_scenario(tmp_path, CELL, hitting(), duration=1, requirements=[SOFT])
    said = CliRunner().invoke(app, ["run", str(path), "--out", str(tmp_path / "out")]).output
    assert "s (not physical)" in said
    recording = onorbit.read_recording(tmp_path / "out")
    loads = recording._peaks().loads
    assert not any(one.physical for one in (*recording.outcome.verdicts, *loads.pairs, *loads.joints, *loads.devices))
    assert [kind for kind, text in recording.outcome.notes if "not physical" in text] == ["warning"]
    marks = (tmp_path / "out" / "report.html").read_text().count(">not physical</span>")
    assert marks == 1 + 1 + 1 + 2 + 4  # the requirement, the close-up, the pair, the sensor and the joints


def test_a_run_in_which_nothing_can_touch_follows_no_loads(tmp_path):
    loads, page = run(tmp_path, rotor(), duration=1)
    assert loads is None
    assert "Loads" not in page
