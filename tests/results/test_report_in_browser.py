"""The report in headless Chromium, with no network."""

import base64

import numpy as np
import pytest
from actuator_scenes import rocket
from report_pages import Page
from scenes import link, load_quietly, robot, write_scenario

import onorbit
from onorbit.results.report.drawing import TimeAxis
from onorbit.results.report.markup import Badge, Table, page_html
from onorbit.results.report.plots import _packed
from onorbit.results.report.section_markup import section_html
from onorbit.results.report.sections import Chart, Curve, Section

NAME = "<img src=x onerror=alert(1)></script>_of_a_very_long_name_with_no_space_in_it_at_all"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A craft drifts at [2, 1e-3, 0] m/s for 100 s, and its thruster dies at 30 s."""
    folder = tmp_path_factory.mktemp("drift")
    faults = [{"thruster": NAME, "type": "dead", "time": 30}]
    model = {"xml": robot(link("base")), "velocity": [2, 1e-3, 0], "thrusters": [rocket(NAME)], "faults": faults}
    demands = [{"name": NAME, "measure": "speed", "of": "craft", "below": 1}]
    keys = {"duration": 100, "step": 0.1, "recording": {"rate": 1}, "requirements": demands}
    return onorbit.run(load_quietly(write_scenario(folder, model, **keys)), folder / "run").report


def test_the_pointer_shows_recorded_values_and_events(browser, report):
    page = Page(browser, report)
    position = page.plot("Position")
    assert page.point_at(position, 0.752) == ["time", "75 s", "x", "150 m", "y", "0.075 m", "z", "0 m"]
    assert page.point_at(position, 0.3)[-1] == f"30 s: The thruster craft::{NAME} is dead."
    path = page.point_at(page.plot("In the x-y plane, from ○ to ●"), 0.5)
    assert path == ["craft", "time", "50 s", "x", "100 m", "y", "0.05 m"]
    page.page.mouse.move(0, 0)
    assert page.page.locator(".tip").is_hidden()
    page.check_and_close()


def test_a_drag_zooms_every_plot_of_time_and_a_double_click_goes_back(browser, finished):
    page = Page(browser, finished[1].report)  # 4.03 s at 10 Hz
    dragged, other = page.plot("Position"), page.plot("Altitude")
    page.drag(dragged, (1 / 4.03, 0.5), (2 / 4.03, 0.5))
    assert [page.point_at(plot, 0.3)[1] for plot in (dragged, other)] == ["1.3 s"] * 2
    other.locator(".u-over").dblclick()
    assert [page.point_at(plot, 0.3)[1] for plot in (dragged, other)] == ["1.2 s"] * 2
    page.drag(dragged, (3 / 4.03, 0.2), (4 / 4.03, 0.8))
    assert page.point_at(dragged, 0.5)[1] == "3.5 s"
    dragged.get_by_role("button", name="Reset zoom").click()
    assert page.point_at(dragged, 0.5)[1] == "2 s"
    assert page.page.get_by_role("button").count() == 0
    page.check_and_close()


def test_numbers_of_any_size_are_drawn_and_read_and_a_wide_table_fits(browser, tmp_path):
    time = np.arange(5.0)
    values = {
        "tiny": ([1e-45, 2e-45, 3e-45, 4e-45, 5e-45], "3e−45 N"),
        "diverged": ([1, 2, 3, 1e90, np.inf], "3 N"),
        "offset": (6e6 + 0.01 * time, "6000000.02 N"),
        "gaps": ([np.nan, np.nan, -7, np.nan, np.nan], "−7 N"),
        "flat": (0 * time, "0 N"),
    }
    charts = [Chart(title, "N", (Curve("a", time, np.array(own, float)),)) for title, (own, _) in values.items()]
    charts.append(
        Chart("sizes", "N", (Curve("a", time, 1e-20 * time), Curve("b", time, 1e-24 * time)), is_magnitude=True)
    )
    charts.append(Chart("nothing", "N", (Curve("a", time, np.nan * time),)))
    table = Table("Wide", ["Link", *["Gravity gradient torque (N·m)"] * 18], [[NAME, *[-1.234e-15] * 18]])
    with np.errstate(all="ignore"):
        content = {"All": section_html(Section("All", "", charts, table), TimeAxis((0, 4)))}
    keys = {"kind": "", "name": "", "started": "", "summary_html": "", "footer": ""}
    (path := tmp_path / "page.html").write_text(
        page_html(verdict=Badge("", ""), sections_html=content, **keys), "utf-8"
    )
    page = Page(browser, path)
    for title, (_, shown) in (values | {"sizes": (0, "2e−24 N")}).items():
        assert page.point_at(page.plot(title), 0.5)[-1] == shown
    assert page.point_at(page.plot("nothing"), 0.5) == []
    page.drag(page.plot("sizes"), (0.4, 0.1), (0.8, 0.3))
    assert page.page.locator("td.number").count() == 18
    page.check_and_close()


def test_the_requirements_of_many_variants_fit(browser, tmp_path):
    compare = {f"long_variant_{number}": {"models.craft.velocity.0": 1.2345e-3 * number} for number in range(7)}
    demands = [{"name": "a rather long name", "measure": "speed", "of": "craft", "below": 0.004}]
    model = {"xml": robot(link("base")), "velocity": [1, 0, 0]}
    path = write_scenario(tmp_path, model, duration=0.2, requirements=demands, compare=compare)
    page = Page(browser, onorbit.run(load_quietly(path), tmp_path / "run").report)
    assert page.page.locator("td .status", has_text="failed: ").count() == 4
    page.check_and_close()


@pytest.mark.parametrize("seed", range(3))
def test_packed_numbers_keep_seven_digits_and_their_changes(seed):
    random = np.random.default_rng(seed)
    for _ in range(100):
        values = 10.0 ** random.uniform(-60, 60) * (
            random.normal() * 10.0 ** random.uniform(-3, 9) + random.normal(size=9)
        )
        text = _packed(values)
        found = np.frombuffer(base64.b64decode(text[1:]), f"<f{text[0]}")
        assert found == pytest.approx(values, rel=1e-7, abs=0)
        assert np.abs(found - values).max() <= 1e-5 * np.ptp(values)
