import numpy as np
import pyarrow as pa
import pytest
from load_scenes import BOOM, hitting, peak_force
from scenes import write_scenario

import onorbit
from onorbit.campaign.reporting.maps import _best_pairs
from onorbit.campaign.reporting.sensitivities import Factor, Response

POSITION, VELOCITY = "models.craft1.position", "models.craft1.velocity"


def definition(folder, stiffness=1e5, **keys):
    limit = {"name": "<b>gentle</b>", "measure": "contact_force", "of": "craft", "below": 35}
    scenario = write_scenario(folder, BOOM, hitting(stiffness), duration=1, requirements=[limit])
    return {
        "scenario": str(scenario),
        "runs": 24,
        "vary": {
            POSITION: {"type": "disc", "radius": 0.1, "axis": [0, 1, 0]},
            VELOCITY: {"type": "disc", "radius": 0, "axis": [0, -1, 0], "along": [0.05, 0.1]},
        },
        "metrics": [
            {"name": "peak", "measure": "force", "of": "craft::root", "take": "max"},
            {"name": "mean", "measure": "force", "of": "craft::root", "take": "mean"},
            {"name": "last", "measure": "force", "of": "craft::root"},
            {"name": "closing", "measure": "speed", "of": "craft1", "along": [0, -1, 0], "take": "start"},
        ],
    } | keys


def test_a_sweep_maps_its_successes_and_its_peak_loads(tmp_path):
    result = onorbit.sweep(definition(tmp_path), tmp_path / "out", workers=1)
    table, page = result.table.to_pydict(), result.report.read_text()
    speeds = -np.array(table[f"input.{VELOCITY}.1"])
    assert table["metric.closing"] == pytest.approx(speeds)
    assert table["metric.peak"] == pytest.approx(peak_force(1e5, speeds), rel=0.02)
    assert 0 < result.successes < 24
    assert "<h2>Envelope of success</h2>" in page
    assert "<h2>Peak loads</h2>" in page
    assert "not physical" not in page
    assert "<b>gentle" not in page

    chosen = definition(tmp_path, envelopes=[[f"{POSITION}, across", "closing"], ["peak", "<b>gentle</b>"]])
    page = onorbit.sweep(chosen, tmp_path / "out", workers=1).report.read_text()
    assert f"<figcaption>closing (m/s) against {POSITION}, across (m)</figcaption>" in page
    assert "<figcaption>&lt;b&gt;gentle&lt;/b&gt;, worst value (N) against peak (N)</figcaption>" in page


def test_a_sweep_marks_loads_that_are_not_physical(tmp_path):
    result = onorbit.sweep(definition(tmp_path, None, runs=2), tmp_path / "out", workers=1)
    marks = {name: result.table[name] for name in result.table.column_names if name.startswith("physical.")}
    assert pa.table(marks).to_pylist()[0] == {
        "physical.requirement.<b>gentle</b>": False,
        "physical.metric.peak": False,
        "physical.metric.mean": False,
        "physical.metric.last": True,
    }
    page = result.report.read_text()
    assert page.count("not physical in 2 of 2") == 2 * 3
    assert "the metric &#x27;peak&#x27; has read a load that is not physical" in page


def test_an_unknown_axis_is_refused_before_anything_runs(tmp_path):
    with pytest.raises(onorbit.InputError, match=r"envelopes\[0\]\[1\]: there is no .* 'closin'.*closing"):
        onorbit.sweep(definition(tmp_path, envelopes=[["peak", "closin"]]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_pair_that_matters_only_together_is_found():
    values = np.random.default_rng(0).uniform(-1, 1, (10, 200))
    inputs = [Factor(str(index), row) for index, row in enumerate(values)]
    best = next(_best_pairs(inputs, Response("", 1.0 * (values[3] * values[7] > 0))))
    assert {cause.name for cause in best} == {"3", "7"}
