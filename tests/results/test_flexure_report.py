"""Flexure in recordings, reports, exports and `inspect`."""

import json
from html import escape

import numpy as np
import pytest
from flexible_scenes import bending_craft, kicked
from scenes import joint, limit, link, load_quietly, robot, write_scenario

import onorbit
from onorbit.cli.inspect import inspect_model
from onorbit.results.report import spectra
from onorbit.results.report.environment import environment_sections
from onorbit.results.report.flexure import Vibrations, compared_charts, flexure_sections
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo, as_json, from_json

VARIANTS = {
    "rigid": {"models.craft.links": {}},
    "slow": {"recording.rates": {"/*_flexure/*": 1}},
    "blind": {"recording.exclude": ["/*_flexure/*"]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("flexible")
    return onorbit.run(kicked(place, duration=30, compare=VARIANTS), place / "run").folder


@pytest.mark.parametrize(("count", "pieces"), [(1000, 1), (100_001, 7)])
def test_a_steady_vibration_peaks_at_its_amplitude(count, pieces):
    times, spectrum = np.arange(count) / 20, spectra.Spectrum(20)
    for piece in np.array_split(5 + np.outer(np.sin(2 * np.pi * 1.237 * times), [0.03, 0, 0.04]), pieces):
        spectrum.add(piece)
    frequency, amplitude = max(spectrum.points().tolist(), key=lambda point: point[1])
    assert frequency == pytest.approx(1.237, abs=5 / count)
    assert amplitude == pytest.approx(0.05, rel=0.01)
    assert len(spectrum.points()) < 2000


def test_the_spectrum_peaks_where_the_frequencies_are_marked(folder):
    [section] = flexure_sections(Vibrations(onorbit.read_recording(folder)))
    chart = next(chart for chart in section.charts if chart.title == "craft: spectrum of deflection")
    assert len(chart.curves) == 3
    for curve in chart.curves:
        assert np.abs(np.subtract(chart.frequencies, curve.x[curve.y.argmax()])).min() < 0.01
    assert not section.warnings


def test_the_table_has_the_recorded_peak_and_says_where_it_is(folder):
    recording = onorbit.read_recording(folder)
    [section] = flexure_sections(Vibrations(recording))
    rows = {row[0]: row[1:3] for row in section.table.rows}
    for name, point in (("wing", "the tip"), ("fin", "the centre of mass"), ("boom", "the tip")):
        assert rows[name] == [
            point,
            np.linalg.norm(recording[f"/craft_{name}_flexure/deflection"]["data"], axis=1).max(),
        ]


def test_flexure_is_recorded_fast_enough_or_the_report_says_so(folder):
    topics = onorbit.read_recording(folder).topics
    assert (topics["/craft_boom_flexure/energy"].rate, topics["/tf"].rate) == (20, 10)
    assert "A recording at 1 Hz is too slow to show" in (folder / "slow/report.html").read_text()
    assert "slow: A recording at 1 Hz" in (folder / "report.html").read_text()
    assert "It needs /*_flexure/*" in (folder / "blind/report.html").read_text()
    assert "Flexure" not in (folder / "rigid/report.html").read_text()


def test_a_rigid_variant_is_zero_and_an_unrecorded_one_is_absent(folder):
    runs = {name: Vibrations(onorbit.read_recording(folder / name)) for name in ("rigid", "", "blind")}
    charts = {chart.title: chart for chart in compared_charts(runs, dict.fromkeys(runs, (0, 30)))}
    for title in ("craft::wing: deflection of the tip, z", "craft::boom: modal energy"):
        assert [(curve.label, curve.peak > 0) for curve in charts[title].curves] == [("rigid", False), ("", True)]
        assert title in (folder / "report.html").read_text()
    assert [curve.label for curve in charts["craft::fin: spectrum of deflection"].curves] == [""]


def test_a_beam_is_one_row_of_the_disturbances(tmp_path):
    path = write_scenario(tmp_path, bending_craft(), duration=0.1, environment={"uniform_gravity": [0, 0, -2]})
    recording = onorbit.read_recording(onorbit.run(path, tmp_path / "run").folder)
    [section] = environment_sections(recording.info, Tracks(recording))
    rows = {row[0]: row[1] for row in section.table.rows}
    assert set(rows) == {"bus", "wing", "fin", "boom, one section", "load", "camera", "mast"}
    sections = [each for each in load_quietly(path).model("craft")._description.links if "boom" in each.name]
    assert rows["boom, one section"] == pytest.approx(2 * max(each.inertial.mass for each in sections))
    assert "boom/n1" not in (tmp_path / "run/report.html").read_text()


def test_names_stay_text(tmp_path):
    name, model = "<script>$x^$</script>", bending_craft()
    model["xml"] = model["xml"].replace('"wing"', f'"{escape(name)}"')
    model["links"][name] = model["links"].pop("wing")
    page = onorbit.run(write_scenario(tmp_path, model, duration=0), tmp_path / "run").report.read_text()
    assert name not in page
    assert f"{escape(name)}: deflection" in page


def test_a_description_from_before_flexure_opens(folder):
    stored = json.loads(as_json(onorbit.read_recording(folder).info))
    del stored["_crafts"], stored["_pieces"]
    assert from_json(RunInfo, json.dumps(stored))._crafts == ()


def test_a_table_has_only_the_values(folder):
    table = onorbit.read_recording(folder)["/craft_boom_flexure/deflection"].to_arrow()
    assert table.column_names == ["time", "data[0]", "data[1]", "data[2]"]


def test_inspect_lists_a_beam_once_with_the_frequencies_it_is_right_for(tmp_path, capsys):
    inspect_model(path := write_scenario(tmp_path, bending_craft()))
    shown = " ".join(capsys.readouterr().out.split())
    assert "craft::boom beam of 5 m in 8 sections, right up to 3 Hz" in shown
    assert "carrying mast, camera" in shown
    assert "boom::" not in shown
    for mode in load_quietly(path).model("craft").natural_modes():
        assert (f" {mode.frequency:#.4g} Hz {mode.part}" in shown) == (mode.kind != "beam" or mode.frequency < 3)


def test_inspect_gives_two_masses_on_a_spring_their_free_frequency(tmp_path, capsys):
    spring = '<gazebo reference="j"><springStiffness>300</springStiffness></gazebo>'
    xml = robot(link("a", 6), link("b", 3), joint("j", "a", "b", "prismatic", inner=limit()), spring)
    (tmp_path / "pair.urdf").write_text(xml)
    inspect_model(tmp_path / "pair.urdf")
    assert f"free-free {np.sqrt(300 / 2) / (2 * np.pi):.4g} Hz" in " ".join(capsys.readouterr().out.split())
