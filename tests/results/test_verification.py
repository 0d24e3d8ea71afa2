"""`--verify` says how far the answers move at a tighter tolerance."""

import math
import signal

import numpy as np
import pytest
from lxml import html
from scenes import angle_between, joint, link, load_quietly, robot, write_scenario

import onorbit

ARM = robot(
    link("base", 20, (1, 2, 2.5)), link("boom", 3, center=(0.5, 0, 0)), joint("j", "base", "boom", xyz=(0.3, 0, 0))
)
TUMBLING = {"xml": ARM, "angular_velocity": [0.1, 0.2, 0.05], "joint_velocities": {"j": 0.1}}
BEND = {"name": "bend", "of": "craft::j", "measure": "position", "below": 100, "when": "end"}
LOOSE = 1e-4

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")


@pytest.fixture
def path(tmp_path):
    keys = {"duration": 60, "step": "auto", "tolerance": LOOSE, "recording": {"rate": 0.1}}
    return write_scenario(tmp_path, TUMBLING, requirements=[BEND], **keys)


def ended(path, tolerance):
    sim = load_quietly(path, {"tolerance": tolerance})
    sim.advance(60)
    return sim


def test_it_gives_the_difference_of_two_runs_which_is_near_the_true_error(path, tmp_path):
    found = onorbit.run(path, tmp_path / "a", report=False, verify=True).verification
    loose, tight, exact = (ended(path, tolerance).state for tolerance in (LOOSE, 1e-6, 1e-13))
    assert (found.tolerance, found.tighter_tolerance, found.disagreements) == (LOOSE, 1e-6, ())
    expected = {name: np.linalg.norm(np.subtract(loose[name], tight[name])) for name in loose}
    expected["craft.orientation"] = angle_between(loose["craft.orientation"], tight["craft.orientation"])
    assert found.states == pytest.approx(expected | {"time": 0}, rel=1e-6)
    assert found.requirements == {"bend": found.states["craft::j.position"]}
    error = abs(loose["craft::j.position"] - exact["craft::j.position"])
    assert error > 0
    assert found.requirements["bend"] == pytest.approx(error, rel=0.3)
    assert [found.units[name] for name in ("craft.orientation", "craft::j.velocity")] == ["rad", "rad/s"]


def test_the_run_itself_is_the_same_and_its_variants_are_kept(path, tmp_path):
    keys = {"compare": {"other": {"seed": 2}}}
    plain, verified = (
        onorbit.run(load_quietly(path, keys), tmp_path / str(verify), report=False, verify=verify)
        for verify in (False, True)
    )
    assert (plain.verification, plain.verdicts) == (None, verified.verdicts)
    assert {each.name for each in verified.folder.iterdir() if each.is_dir()} == {"other", "verify"}
    assert verified.verification == onorbit.run(path, tmp_path / "b", report=False, verify=True).verification


def test_a_simulation_is_verified_with_its_commands_and_controllers(path, tmp_path):
    calls, sim = [], load_quietly(path)
    sim.joint("craft::j").set_effort(0.01)
    sim.advance(5)
    sim.attach_controller(lambda sim: calls.append(sim.time), 0.1)
    found = onorbit.run(sim, tmp_path / "a", 20, report=False, verify=True).verification
    assert calls == [5, 15]
    assert 0 < found.states["craft::j.position"] < 0.01
    assert onorbit.read_recording(tmp_path / "a" / "verify").outcome.end_time == 25


def test_the_command_and_the_report_show_it(command, path, tmp_path):
    status, output = command("run", path, "--verify", "--out", "a")
    moved = abs(ended(path, LOOSE).joint("craft::j").position - ended(path, 1e-6).joint("craft::j").position)
    assert status == 0
    assert f"bend: worst value {moved:.2g}\n" in output
    assert f"craft::j: position {moved:.2g} rad, velocity" in output
    assert command("report", "a", "--out", "again.html")[0] == 0
    for page in ("a/report.html", "again.html"):
        (cell,) = html.parse(page).xpath("//section[h2='Verification']//tr[td='bend']/td[2]/text()")
        assert float(cell) == pytest.approx(moved, rel=0.01)
    (tmp_path / "a" / "verification.json").write_text("{")
    assert "verification.json: is damaged" in command("report", "a")[1]


def test_a_verdict_that_depends_on_the_tolerance_exits_1(command, path):
    loose, tight = (ended(path, tolerance).joint("craft::j").position for tolerance in (LOOSE, 1e-6))
    bound = f"requirements.bend.{'below' if loose < tight else 'above'}={(loose + tight) / 2!r}"
    status, output = command("run", path, "--verify", "--out", "a", "--set", bound)
    assert (status, "changed    the requirement 'bend' goes from passed to failed" in output) == (1, True)
    page = html.parse("a/report.html")
    assert page.xpath("//h1/span/text()") == ["failed"]
    assert "depends on the tolerance" in page.xpath("//main/p/text()")[0]


def test_a_second_run_that_fails_is_a_disagreement(path, tmp_path):
    sim = load_quietly(path)
    sim.attach_controller(lambda sim: math.sqrt(sim._scenario.keys.tolerance - LOOSE), 1)
    result = onorbit.run(sim, tmp_path / "a", 1, report=False, verify=True)
    (line,) = result.verification.disagreements
    assert (result.status, result.verification.states) == ("completed", {})
    assert line.startswith("the run failed at the tighter tolerance: A controller failed")


@pytest.mark.parametrize("call", [1, 2], ids=["first run", "second run"])
def test_a_resumed_run_is_still_verified(path, tmp_path, call):
    starts = []

    def progress(done, _):
        starts.extend([done] * (done == 0))
        if done == 0 and len(starts) == call:
            signal.raise_signal(signal.SIGINT)

    cut = onorbit.run(path, tmp_path / "a", report=False, verify=True, check=False, progress=progress)
    assert (cut.status, cut.verification) == ("interrupted", None)
    whole = onorbit.run(path, tmp_path / "b", report=False, verify=True)
    assert onorbit.resume(tmp_path / "a", report=False).verification == whole.verification


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["--set", "tolerance=1e-14"], "tolerance: 1e-14 is as tight as it can be"),
        (["--set", "compare={verify: {seed: 1}}"], "compare.verify: is the name of the folder"),
        (["--view"], "a live run cannot be repeated"),
        (["--resume"], "goes on as it began"),
    ],
)
def test_what_cannot_be_verified_is_refused_before_it_runs(command, path, tmp_path, options, text):
    status, output = command("run", path, "--verify", *options)
    assert (status, text in output, (tmp_path / "runs").exists()) == (2, True, False)
