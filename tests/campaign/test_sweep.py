import importlib.util
import os
import shutil
import sys
from contextlib import closing
from datetime import datetime

import numpy as np
import pyarrow.parquet
import pytest
from lxml import html
from scenes import load_quietly

import onorbit
from benchmarks.sweep import results_of, separate_cluster
from onorbit import InputError
from onorbit.campaign.journal import Journal
from tests.campaign.project import rows_of, write


def test_rows_hold_what_a_coasting_craft_must_do(first):
    assert pyarrow.parquet.read_table(first.folder / "runs.parquet").to_pylist() == rows_of(first)
    assert [row["input.models.craft.args.hull"] for row in rows_of(first)] == ["small", "large"] * 5
    for row in rows_of(first):
        reach = 2 * np.linalg.norm([row[f"input.models.craft.velocity.{axis}"] for axis in range(3)])
        expected = [reach, reach, reach / 2, reach / 3**0.5]
        found = [row["requirement.<i>near</i>.worst"], row["metric.max"], row["metric.mean"], row["metric.rms"]]
        assert found == pytest.approx(expected, rel=2e-3)
        assert row["history.metric.max"] == pytest.approx(np.linspace(0, reach, 201), abs=1e-3)
        assert (row["status"], row["success"]) == ("completed", reach < 2)
        scales = [row[f"input.models.craft.links.{name}.mass_scale"] for name in ("bus", "wheel")]
        assert row["final.craft.mass"] == pytest.approx(np.dot(scales, [10, 2]))
    assert 0 < first.interval[0] < first.success_rate < first.interval[1] < 1


def test_the_report_stands_alone_and_keeps_text_as_text(first):
    page = html.parse(first.report).getroot()
    assert f"{100 * first.success_rate:.1f} %" in page.text_content()
    assert "requirement failed: <i>near</i>" in page.text_content()
    assert all(source.startswith("data:") for source in page.xpath("//@src"))
    assert page.xpath("//section[h2='Envelopes']//@data-plot")
    strongest = page.xpath("//figure[figcaption='Metric: max']//td")[0].text
    assert strongest == "models.craft.velocity, length"


def test_workers_with_none_of_the_files_give_the_same_bits_though_one_is_killed(first, project, surroundings, tmp_path):
    hidden = project.with_name("hidden")
    with separate_cluster(tmp_path / "cluster") as (address, workers), pytest.MonkeyPatch.context() as patch:
        for name, value in surroundings.items():
            patch.setenv(name, value)

        def progress(done, _):
            if done == 0:  # before any worker has heard of the sweep
                project.rename(hidden)
                shutil.rmtree(tmp_path / "out" / "files")
            if done == 3:
                workers[0].kill()

        try:
            result = onorbit.sweep(
                project / "study", tmp_path / "out", scheduler=address, progress=progress, report=False
            )
        finally:
            hidden.rename(project)
    assert results_of(result.table) == results_of(first.table)


def test_a_row_is_rerun_to_the_bit_and_matches_a_plain_run(first, study, tmp_path, recwarn, monkeypatch):
    row = rows_of(first)[7]
    result = onorbit.rerun(first.folder, 7, tmp_path / "again")
    assert not [str(one.message) for one in recwarn if issubclass(one.category, onorbit.OnorbitWarning)]
    assert result.verdicts[0].value == row["requirement.<i>near</i>.worst"]
    assert onorbit.read_recording(result.folder).info.seed == row["seed"]
    assert result.report.exists()

    cells = {name.removeprefix("input."): cell for name, cell in row.items() if name.startswith("input.")}
    monkeypatch.delitem(sys.modules, "counter", raising=False)
    np.random.seed(row["seed"])
    sim = load_quietly(study / "scenario.yaml", {"models.craft.velocity": [0, 0, 0], "seed": row["seed"]} | cells)
    del sys.modules["counter"]
    sim.advance(2)
    assert sim.joint("craft::j").position == row["final.craft::j.position"]
    assert sim.model("craft").state().position[1] == row["final.craft.position.y"]
    with pytest.raises(InputError, match="from 0 to 9"):
        onorbit.rerun(first.folder, 10)


@pytest.mark.parametrize(
    ("change", "warnings"), [({"unit": "", "demand": "as it was once worded"}, 0), ({"values": ""}, 1)]
)
def test_a_rerun_compares_a_curve_s_values_and_not_its_wording(first, tmp_path, recwarn, change, warnings):
    folder = shutil.copytree(first.folder, tmp_path / "copy", symlinks=True)
    with closing(Journal(folder)) as journal:
        row = journal.rows[7]
        row["curves"]["requirement.<i>near</i>"] |= change
        journal.add(7, row)
    onorbit.rerun(folder, 7, tmp_path / "again")
    assert sum("differs from its row" in str(one.message) for one in recwarn) == warnings


def test_a_value_that_cannot_be_kept_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"grid.orbit.time_start: cannot be kept: .* datetime"):
        onorbit.sweep({"scenario": "ets7", "grid": {"orbit.time_start": [datetime.now()]}}, tmp_path)


def test_each_way_of_failing_is_a_row_with_its_reason(study, project, tmp_path):
    cases = [{"fault": fault} for fault in ("raise", "exit", "crash", "hang", "none")] + [{"wrong": 1}]
    keys = {"scenario": study / "scenario.yaml", "grid": {"controllers.0.args": cases}, "timeout": 2}
    result = onorbit.sweep(keys, tmp_path, workers=2)
    pilot = os.path.join(project, "code", "pilot.py")
    expected = [
        f"<b>boom</b> ({pilot}:16)",
        f"sys.exit(3) ({pilot}:17)",
        f"fault), at {pilot}:18",
        f"2 s of wall time, at {pilot}:19",
    ]
    for row, reason in zip(rows_of(result), [*expected, "", "cannot be set up"], strict=True):
        assert reason in row["reason"]
        assert (row["status"], row["success"]) == (("failed", False) if reason else ("completed", True))
    assert (result.interval, result.errors, result.success_rate) == (None, 5, 1)
    with pytest.raises(InputError) as refusal:
        onorbit.rerun(tmp_path, 5)
    assert str(refusal.value) == rows_of(result)[5]["reason"]
    assert "<b>boom</b>" in html.parse(result.report).getroot().text_content()


def test_a_misspelt_key_is_told_before_anything_runs(study, tmp_path):
    text = f"scenario: {study / 'scenario.yaml'}\ngrid:\n  environment.dragg: [true, false]\n"
    with pytest.raises(InputError, match=r"typo.yaml:3: environment.dragg: unknown key. Did you mean 'drag'"):
        onorbit.sweep(write(tmp_path / "typo.yaml", text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_says_how_to_install_dask(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[sweep\]"):
        onorbit.sweep("capture")
