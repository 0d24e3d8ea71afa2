import numpy as np
import pytest
from lxml import html
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from onorbit.results.recording import read_recording
from onorbit.results.report.page import write_report
from onorbit.results.report.thinning import BUCKETS, Thinned
from onorbit.results.report.tracks import Tracks
from onorbit.results.run import run


def parsed(path):
    return html.fromstring(path.read_text(encoding="utf-8"))


def test_the_page_is_self_contained_and_names_stay_text(finished):
    page = parsed(finished[1].report)
    assert page.xpath("//section[.//img]/h2/text()") == [
        "Path in LVLH", "Base attitude", "Joints", "Disturbances", "Momentum", "Orbit",
    ]  # fmt: skip
    assert all(link.startswith(("#", "data:")) for *_, link, _ in page.iterlinks())
    assert not page.xpath("//script")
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
    assert page.xpath("//section[.//img]/h2/text()") == plotted
    assert "It needs /joint_states in the recording" in page.text_content()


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
