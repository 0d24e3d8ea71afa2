import re
import subprocess
import sys

import numpy as np
import pytest
from actuator_scenes import BOX, rocket
from lxml import html
from scenes import load_quietly, rotor, write_scenario
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from onorbit.results.recording import read_recording
from onorbit.results.report.page import write_report
from onorbit.results.report.sections import Chart, Curve, colored, short_labels
from onorbit.results.report.thinning import BUCKETS, Thinned
from onorbit.results.report.tracks import Tracks
from onorbit.results.run import run


def parsed(path):
    return html.fromstring(path.read_text(encoding="utf-8"))


def test_the_page_is_self_contained_and_names_stay_text(finished):
    page = parsed(finished[1].report)
    assert page.xpath("//section[.//@data-plot]/h2/text()") == [
        "Path in LVLH", "Base attitude", "Joints", "Momentum", "Disturbances", "Orbit",
    ]  # fmt: skip
    assert all(link.startswith(("#", "data:")) for *_, link, _ in page.iterlinks())
    assert ["alert(1)" in script.text for script in page.xpath("//script")] == [False]
    assert "<script>alert(1)</script>" in page.xpath("//td/text()")
    assert "<script>alert(1)</script>" in page.xpath("//div[@class='legend']/span/text()")


def test_the_plotted_attitude_is_the_turn_since_the_start(scenario, tmp_path):
    sim = onorbit.load(scenario, overrides={"models.sat.orientation": [0.5, -0.5, 0.5, 0.5]})
    start = Rotation.from_quat(sim.model("sat").state("lvlh").orientation)
    run(sim, tmp_path, report=False)
    turn = start.inv() * Rotation.from_quat(sim.model("sat").state("lvlh").orientation)
    plotted = Tracks(read_recording(tmp_path))["attitude"]["sat"][-1, :, 1]
    assert np.allclose(plotted, turn.as_euler("xyz", degrees=True), atol=1e-10)


@pytest.mark.parametrize(
    ("overrides", "duration", "plotted"),
    [
        ({"recording.topics": []}, 1, []),
        ({"recording.topics": ["/gravityGradient/tool"]}, 0, ["Disturbances"]),
        ({"orbit": {"type": "fixed"}, "recording.topics": ["/Orbit*", "/momentum/*"]}, 1, ["Momentum"]),
    ],
)
def test_what_was_not_recorded_is_said_so(scenario, tmp_path, overrides, duration, plotted):
    page = parsed(run(onorbit.load(scenario, overrides=overrides), tmp_path, duration).report)
    assert page.xpath("//section[div[@class='charts']]/h2/text()") == plotted
    assert "It needs /joint_states in the recording" in page.text_content()


def report_of(folder, *models, **keys):
    return parsed(run(load_quietly(write_scenario(folder, *models, **keys)), folder / "run").report)


def titles(page, section):
    return page.xpath(f"//section[h2='{section}']//figcaption/text()")


def rows(page, section, table):
    found = page.xpath(f"//section[h2='{section}']/details[starts-with(summary, '{table}')]//tr[td]")
    return [[cell.text_content() for cell in row] for row in found]


def test_a_steady_spin_is_told_in_numbers_and_no_angle_jumps(tmp_path):
    page = report_of(tmp_path, {"xml": BOX, "angular_velocity": [0, 1, 0]}, duration=7)
    assert titles(page, "Base attitude") == ["Turn of the base"]
    assert "least angle" in page.text_content()
    assert not titles(page, "Momentum") + titles(page, "Path in LVLH")
    assert [row[:2] for row in rows(page, "Momentum", "Steady")] == [
        ["Linear momentum (kg·m/s)", "0"],
        ["Angular momentum (kg·m²/s)", "x = 0, y = 2, z = 0"],
    ]
    time, angle = Tracks(read_recording(tmp_path / "run"))["angle"]["craft"][:, 0].T
    assert angle == pytest.approx(np.degrees(np.pi - np.abs(time % (2 * np.pi) - np.pi)), abs=1e-6)


def test_a_brief_manoeuvre_gets_a_closer_look(tmp_path):
    points = [{"time": 50, "positions": [0]}, {"time": 54, "positions": [0.5]}]
    model = {"xml": rotor(), "servos": {"j": {}}, "trajectories": [{"joints": ["j"], "points": points}]}
    page = report_of(tmp_path, model, duration=60)
    [caption] = page.xpath("//section[h2='While the joints move']/p/text()")
    start, end = map(float, re.match(r"From (\S+) to (\S+) s", caption).groups())
    assert 49 < start < 50.5
    assert 53.5 < end < 55


def test_the_closer_look_has_all_of_a_manoeuvre_in_a_long_run(tmp_path):
    points = [{"time": 702.3, "positions": [0]}, {"time": 703.3, "positions": [0.5]}]
    model = {"xml": rotor(), "servos": {"j": {}}, "trajectories": [{"joints": ["j"], "points": points}]}
    page = report_of(tmp_path, model, duration=1700, step=0.1, recording={"topics": ["/joint_states"]})
    [caption] = page.xpath("//section[h2='While the joints move']/p/text()")
    start, end = map(float, re.match(r"From (\S+) to (\S+) s", caption).groups())
    assert 698 < start < 702.4
    assert 703.2 < end < 708


def test_many_rockets_are_summed_and_each_has_its_impulse(tmp_path):
    thrusters = [rocket(f"r{number}", pwm_frequency=10) for number in range(5)]
    sim = load_quietly(write_scenario(tmp_path, {"xml": BOX, "thrusters": thrusters}))
    sim.device("craft::thrusters").set([0, 0.1, 0.2, 0.3, 0.4])
    page = parsed(run(sim, tmp_path / "run", 5).report)
    assert titles(page, "Actuators") == ["Summed thrust", "Impulse"]
    assert [row[-1] for row in rows(page, "Actuators", "Ranges") if "Impulse" in row[1]] == ["0", "1", "2", "3", "4"]


def test_a_tank_s_signals_are_named_in_words_and_a_steady_one_is_not_drawn(tmp_path):
    tank = {"name": "fuel", "propellant": 3, "slosh": {"mass_fraction": 0.5, "frequency": 1}}
    model = {"xml": BOX, "tanks": [tank | {"position": [0.1, 0, 0]}], "angular_velocity": [0, 0, 1]}
    page = report_of(tmp_path, model, duration=1)
    assert titles(page, "Tanks") == ["Displacement"]
    assert page.xpath("//section[h2='Tanks']//div[@class='legend']/span/text()") == ["fuel x", "fuel y", "fuel z"]
    assert [row[:2] for row in rows(page, "Tanks", "Steady")] == [
        ["Pressure", "fuel = 1"],
        ["Slosh mass (kg)", "fuel = 1.5"],
    ]


def test_a_label_keeps_its_colour_from_chart_to_chart():
    time = np.arange(2.0)
    first, second = colored(
        Chart("", "", tuple(Curve(label, time, time) for label in labels)) for labels in (["a", "b"], ["c", "b"])
    )
    assert first.curves[1].color == second.curves[1].color
    assert len({curve.color for curve in (*first.curves, *second.curves)}) == 3


def test_a_worlds_own_joint_keeps_its_label():
    assert short_labels(["hinge"]) == {"hinge": "hinge"}


def test_a_report_never_replaces_another_kind_of_file(finished):
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report(finished[1].folder, finished[1].recording)


@pytest.mark.parametrize("seed", range(4))
def test_thinning_keeps_every_spike_and_both_ends_in_bounded_memory(seed):
    random = np.random.default_rng(seed)
    time, values = 7 + np.arange(200_000) * 0.01, random.normal(size=(200_000, 2))
    spikes = np.arange(100) * 2000 + random.integers(500, size=100)
    values[spikes, 0], values[spikes + 7, 1] = 50 + random.random(100), -50 - random.random(100)
    thinned = Thinned()
    for part in np.split(np.arange(len(time)), np.unique(random.integers(1, len(time), size=60))):
        thinned.add(time[part], values[part])
    points = thinned.points
    assert len(points) <= 2 * BUCKETS + 4
    for curve, rows in enumerate((spikes, spikes + 7)):
        expected = {(time[row], values[row, curve]) for row in (0, *rows, -1)}
        assert expected <= set(map(tuple, points[:, curve]))
        assert np.all(np.diff(points[:, curve, 0]) >= 0)


def test_writing_a_report_imports_no_slow_library(finished, tmp_path):
    code = "import sys; from onorbit.results.report.page import write_report; write_report(*sys.argv[1:]);"
    code += "print({'matplotlib', 'IPython'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code, finished[1].folder, tmp_path / "a.html"], capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr
