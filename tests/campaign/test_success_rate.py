"""A sweep tells runs that could not be run from missions that failed."""

import math
import subprocess
import sys

import pytest
from lxml import html
from scenes import link, robot, write_scenario

import onorbit
from onorbit.campaign.reporting.statistics import success_interval
from tests.campaign.project import rows_of, write

PILOT = """
import sys
def pilot(sim, act="fly"):
    if act == "break": raise ValueError("broken")
    if act == "quit": sys.exit()
"""


@pytest.fixture
def sweep_of(tmp_path):
    def sweep_of(speeds, acts, runs):
        write(tmp_path / "pilot.py", PILOT)
        phases = [{"name": "leave", "until": {"of": "craft", "measure": "distance", "above": 1}}]
        controllers = [{"python": "pilot.py:pilot", "rate": 1}]
        write_scenario(tmp_path, robot(link("base")), duration=2, phases=phases, controllers=controllers)
        grid = {"models.craft.velocity": [[speed, 0, 0] for speed in speeds], "controllers.0.args.act": acts}
        return write(tmp_path / "sweep.yaml", {"scenario": "scenario.yaml", "runs": runs, "grid": grid})

    return sweep_of


def command(*words):
    return subprocess.run([sys.executable, "-m", "onorbit", "sweep", *words], capture_output=True, text=True)


def cards_of(result):
    return {name.text: name.getnext().text for name in html.parse(result.report).xpath("//dt")}


def test_runs_that_could_not_be_run_are_left_out_of_the_rate_and_exit_1(sweep_of, tmp_path):
    done = command(sweep_of([1, 0.1], ["fly", "break", "quit"], 2), "--workers", "1", "--out", tmp_path / "out")
    assert done.returncode == 1
    assert "2 of 8 runs succeeded: 25.0 %" in done.stdout
    assert "failed     6, such as run 2" in done.stdout
    assert "not run    4, such as run 1: A controller failed" in done.stdout
    assert "4 of 12 runs could not be run" in done.stderr

    result = onorbit.sweep(tmp_path / "out")
    assert (result.runs, result.errors, result.success_rate, result.interval) == (12, 4, 0.25, success_interval(2, 8))
    rows = rows_of(result)
    assert [(row["status"], row["success"]) for row in rows[:4]] == [
        *(("completed", True), ("failed", False), ("stopped", False), ("completed", False))
    ]
    assert rows[3]["reason"] == "the phase leave was not finished"
    cards = cards_of(result)
    assert [cards[name] for name in ("Success rate", "Mission failed", "Could not be run")] == ["25.0 %", "6", "4"]
    by_value = html.parse(result.report).xpath("//details[contains(summary, 'listed value')]//td[3]/text()")
    assert by_value == ["2 of 4", "0 of 4", "2 of 4", "0 of 4"]
    page = html.parse(result.report)
    assert page.xpath("//h1/span/text()") == ["6 of 8 failed"]
    listed = page.xpath("//section[h2='Failed runs']/details")
    assert [run.find("summary").text for run in listed] == [f"Run {row['run']}" for row in rows if not row["success"]]
    assert listed[2].find("summary").text_content() == "Run 3failed the phase leave was not finished"
    assert [[cell.text for cell in row] for row in listed[2].xpath(".//tr[td]")] == [
        ["models.craft.velocity", "[0.1, 0, 0]", "[0, 0, 0]", "m/s"],
        ["controllers.0.args.act", "fly", None, None],
        ["seed", str(rows[3]["seed"]), "0", None],
    ]


def test_missions_that_fail_exit_0(sweep_of, tmp_path):
    done = command(sweep_of([0.1], ["fly"], 1), "--workers", "1", "--out", tmp_path / "out")
    assert (done.returncode, "0 of 1 runs succeeded" in done.stdout) == (0, True)


def test_there_is_no_rate_if_no_run_could_be_run(sweep_of, tmp_path):
    done = command(sweep_of([1], ["break"], 2), "--workers", "1", "--out", tmp_path / "out")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "No run could be run.")
    result = onorbit.sweep(tmp_path / "out")
    assert (math.isnan(result.success_rate), result.interval, cards_of(result)["Success rate"]) == (
        True,
        None,
        "unknown",
    )
