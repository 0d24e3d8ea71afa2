"""The exit status, the summary, the report and the recording agree on how a mission went."""

import signal

import pytest
from lxml import html
from scenes import link, robot, write_scenario

import onorbit

DRIFTING = {"xml": robot(link("base")), "velocity": [1, 0, 0]}
LEAVE = [{"name": "leave", "until": {"of": "craft", "measure": "distance", "above": 3}}]


def speed_below(bound):
    return [{"name": "slow", "of": "craft", "measure": "speed", "below": bound}]


def badges(folder):
    return html.parse(folder / "report.html").xpath("//h1/span/text()")


def exiting(folder, call, **keys):
    (folder / "pilot.py").write_text(f"import sys\ndef pilot(sim):\n    if sim.time >= 1:\n        {call}")
    return write_scenario(folder, DRIFTING, duration=5, controllers=[{"python": "pilot.py:pilot", "rate": 2}], **keys)


@pytest.mark.parametrize(
    ("options", "status", "texts", "badge"),
    [
        ([], 1, ["Ended at 2 s. The mission failed.", "failed     leave: distance", "missed at 2 s"], "failed"),
        (["--duration", 2.5], 1, ["Ended at 2.5 s. The mission failed."], "failed"),
        (["--duration", 1], 0, ["The mission is incomplete.", "incomplete leave:"], "incomplete"),
        (["--duration", 9], 0, ["Completed at 3"], "passed"),
    ],
)
def test_a_phase_that_is_not_finished(command, tmp_path, options, status, texts, badge):
    found, output = command("run", write_scenario(tmp_path, DRIFTING, duration=2, phases=LEAVE), "--out", "a", *options)
    assert (found, [text for text in texts if text not in output]) == (status, [])
    assert badges(tmp_path / "a") == [badge]
    outcome = onorbit.read_recording("a").outcome
    assert (outcome.passed, outcome.unfinished_phase) == (not status, None if badge == "passed" else "leave")


@pytest.mark.parametrize(
    ("call", "keys", "status", "text", "shown"),
    [
        ("sys.exit()", {"requirements": speed_below(2)}, 0, "pilot.py:4).", ["passed"]),
        ("sys.exit(0)", {"requirements": speed_below(0.1)}, 1, "failed     slow", ["failed"]),
        ("raise SystemExit", {"phases": LEAVE}, 1, "failed     leave", ["failed"]),
        ("sys.exit(3)", {}, 1, "it called sys.exit(3)", ["failed"]),
        ("sys.exit('lost lock')", {}, 1, "lost lock", ["failed"]),
    ],
)
def test_a_controller_that_exits(command, tmp_path, call, keys, status, text, shown):
    found, output = command("run", exiting(tmp_path, call, **keys), "--out", "a")
    assert (found, text in output, " at 1 s" in output.splitlines()[0]) == (status, True, True)
    assert badges(tmp_path / "a") == shown
    assert onorbit.read_recording("a")["/tf"].time[-1] == 1


def test_in_python_it_ends_a_run_but_is_raised_by_a_plain_advance(tmp_path):
    path = exiting(tmp_path, "sys.exit()", requirements=speed_below(0.1), compare={"other": {"seed": 1}})
    result = onorbit.run(path, tmp_path / "a", report=False)
    assert (result.status, result.end_time, result.passed) == ("stopped", 1, False)
    assert onorbit.read_recording(tmp_path / "a" / "other").outcome.status == "stopped"
    with pytest.raises(SystemExit) as ending:
        onorbit.load(exiting(tmp_path, "sys.exit(4)")).advance(5)
    assert ending.value.code == 4


@pytest.mark.parametrize(("when", "badge"), [({"when": "end"}, "incomplete"), ({}, "failed")])
def test_an_interrupted_run_has_failed_only_what_could_not_have_come_right(command, tmp_path, when, badge):
    call = f"import signal; sim.time == 1 and signal.raise_signal({signal.SIGINT:d})"
    path = exiting(tmp_path, call, requirements=[speed_below(0.1)[0] | when])
    status, output = command("run", path, "--out", "a")
    assert (status, badges(tmp_path / "a")) == (128 + signal.SIGINT, [badge])
    assert f"{badge:11}slow" in output
    assert ("The mission failed." in output) == (badge == "failed")


def test_a_requirement_that_was_never_tested_leaves_it_incomplete(command, tmp_path):
    phases = [{"name": "first", "duration": 2}, {"name": "second", "duration": 2}]
    demands = [speed_below(2)[0] | {"during": ["second"]}]
    path = write_scenario(tmp_path, DRIFTING, duration=5, phases=phases, requirements=demands)
    status, output = command("run", path, "--out", "a", "--duration", 1)
    assert (status, badges(tmp_path / "a"), "The mission is incomplete." in output) == (0, ["incomplete"], True)


def test_a_variant_that_fails_fails_the_run(command, tmp_path):
    path = exiting(
        tmp_path,
        "assert sim.model('craft').state().velocity[0] < 2",
        compare={"fast": {"models.craft.velocity": [3, 0, 0]}},
    )
    assert (command("run", path, "--out", "a")[0], badges(tmp_path / "a")) == (1, ["failed"])
    assert "In the variant “fast”" in html.parse("a/report.html").xpath("//main/p/text()")[0]


def test_the_requirements_that_a_variant_fails_are_told_and_do_not_count(command, tmp_path):
    compare = {f"speed_{speed}": {"models.craft.velocity": [speed * 1.234e-3, 0, 0]} for speed in range(1, 7)}
    compare["fast"] = {"models.craft.velocity": [3, 0, 0]}
    path = write_scenario(tmp_path, DRIFTING, duration=0.1, requirements=speed_below(2), compare=compare)
    status, output = command("run", path, "--out", "a")
    assert (status, badges(tmp_path / "a")) == (0, ["passed"])
    assert "The mission passed." in output
    assert [line for line in output.splitlines() if "variant" in line] == ["  variant    fast fails on slow"]
    page = html.parse("a/report.html")
    assert "the variant “fast” fails on “slow”" in page.xpath("//main/p/text()")[0]
    cells = page.xpath("//details[contains(summary, 'in each variant')]//td/span/text()")
    assert (len(cells), cells[0], cells[-1]) == (8, "passed: 1", "failed: 3")


def test_many_requirements_are_not_folded_away_and_keep_their_times(command, tmp_path):
    demands = [speed_below(2)[0] | {"name": f"r{number}", "when": "end"} for number in range(15)]
    command("run", write_scenario(tmp_path, DRIFTING, duration=1234.25, step=0.25, requirements=demands), "--out", "a")
    [table] = html.parse("a/report.html").xpath("//details[@open][summary='Requirements (15)']")
    assert table.xpath(".//tr[2]/td[last()]/text()") == ["1234.25"]


def test_no_correction_of_momentum_is_claimed_where_none_was_looked_for(command, tmp_path):
    path = write_scenario(tmp_path, DRIFTING, duration=0.1, environment={"medium": "air"})
    status, output = command("run", path, "--out", "a")
    assert status == 0
    assert "corrected by" not in output + (tmp_path / "a/report.html").read_text()


def test_the_summary_has_the_first_events_of_each_kind(command, tmp_path):
    phases = [{"name": f"p{number}", "duration": 0.1} for number in range(20)]
    thrusters = [{"name": "jet", "direction": [1, 0, 0], "max_thrust": 1}]
    model = DRIFTING | {"thrusters": thrusters, "faults": [{"thruster": "jet", "type": "dead", "time": 1.95}]}
    _, output = command("run", write_scenario(tmp_path, model, duration=5, phases=phases), "--out", "a")
    assert (
        "  phase      at 1.4 s: The phase “p14” begins.\n  fault      at 1.95 s: The thruster craft::jet is dead.\n"
        in output
    )
    assert "5 more are in the report's timeline" in output
