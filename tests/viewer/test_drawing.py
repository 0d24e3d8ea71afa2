"""Trails, framing, rays, inertias and plots, and the series that they are drawn from."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, MEAN_MOTION, joint, link, robot, simulate, write_scenario
from viewer_scenes import BALL, SCRIPT, craft, replay_of

from onorbit.base.events import Event
from onorbit.results.events import KINDS
from onorbit.results.scene import LinkFacts
from onorbit.viewer import timeline as keys
from onorbit.viewer.aim import Aim
from onorbit.viewer.page.bodies import inertia_box
from onorbit.viewer.page.charts import charts
from onorbit.viewer.page.drag_hits import DragHits
from onorbit.viewer.page.events import SIGNS, marked
from onorbit.viewer.page.plots import POINTS, liveliest, plotted, readable
from onorbit.viewer.sources.sampling import Sampling
from onorbit.viewer.timeline import Gatherer, Series
from onorbit.viewer.trails import Trails
from onorbit.viewer.viewpoint import Viewpoint


def test_a_body_at_rest_in_lvlh_draws_an_arc_only_in_inertial_space(tmp_path):
    ahead = {"xml": BALL, "position": [0, 100, 0]}
    path = write_scenario(tmp_path, ahead, orbit=LOW_ORBIT, environment={"drag": False}, step=0.1, duration=300)
    timeline = replay_of(path, tmp_path).timeline
    lengths = [np.linalg.norm(np.ptp(Trails(timeline).until(300, in_lvlh), axis=0)) for in_lvlh in (True, False)]
    assert lengths == pytest.approx([0, 200 * np.sin(150 * MEAN_MOTION)], abs=0.01)
    end = timeline.at(300)
    view = Viewpoint("lvlh").in_world(timeline, end)
    assert view.inverse().transform(tuple(end.links[0, :3])) == pytest.approx((100, 0, 0), abs=0.01)
    assert view.rotate((0, 0, 1)) == pytest.approx(np.divide(end.orbit.position, 6928137))


def test_the_trail_of_a_long_tumble_is_still_a_circle(tmp_path):
    xml = robot(link("hull"), link("tip"), joint("j", "hull", "tip", "fixed", xyz=(2, 0, 0)))
    spinning = {"xml": xml, "frame": "world", "angular_velocity": [0, 0, 0.1], "velocity": [0, -0.1, 0]}
    path = write_scenario(tmp_path, spinning, step=0.5, duration=6000, recording={"rate": 2})
    trail = Trails(replay_of(path, tmp_path).timeline).until(6000, in_lvlh=False)[:, -1]
    # It goes through 600 rad, 1 m from the centre of mass, which is at rest.
    assert np.linalg.norm(np.diff(trail, axis=0), axis=1).sum() == pytest.approx(600, rel=0.01)


def test_the_camera_finds_an_arm_behind_its_base():
    hull, arm = link("hull", shape='<box size="2 2 2"/>'), link("arm", shape='<sphere radius="0.1"/>')
    for side in (1, -1):
        timeline = Sampling(simulate(robot(hull, arm, joint("j", "hull", "arm", xyz=(1.2 * side, 0, 0))))).timeline
        camera, _ = Aim(timeline, Viewpoint(followed=0), [0.0]).camera(0.5, 0.4)
        assert camera.position[0] * side > 1


def test_drag_rays_strike_the_windward_half_of_a_ball():
    timeline = Sampling(simulate(BALL, orbit=LOW_ORBIT)).timeline
    moment = timeline.at(0)
    hits = DragHits(timeline.scene).at(moment)
    wind = moment.velocity - np.cross((0, 0, 7.292115e-5), moment.orbit.position)
    assert len(hits) > 1000
    assert np.linalg.norm(hits, axis=1) == pytest.approx(0.5, abs=2e-3)
    assert hits.mean(axis=0) == pytest.approx(2 / 3 * 0.5 * wind / np.linalg.norm(wind), abs=0.01)


def test_an_inertia_box_is_the_uniform_box_with_that_inertia():
    inertia = np.diag([2**2 + 3**2, 1**2 + 3**2, 1**2 + 2**2]) * 6 / 12
    [box] = inertia_box(LinkFacts(name="a", model=0, mass=6, center=(1, 0, 0), inertia=inertia.tolist()))
    assert np.abs(box.pose.rotation) @ box.shape.size == pytest.approx([1, 2, 3])


def test_a_plot_keeps_a_force_that_lasts_one_sample():
    timeline, times = Sampling(simulate(BALL)).timeline, np.arange(4000.0)
    contacts = np.zeros((4000, 16, 6))
    contacts[1234, 0, 3:] = 0, 30, -40
    timeline.series[keys.CONTACTS] = Series(times, contacts)
    [chart] = [chart for chart in charts(timeline) if chart.key == keys.CONTACTS]
    shown, forces = plotted(timeline, chart, 3000)
    assert (len(shown), shown[0], shown[-1], forces.sum()) == (POINTS, 0, 3000, 50)
    assert shown[forces.argmax()] == pytest.approx(1234, abs=3000 / POINTS)


def test_a_replay_opens_on_a_plot_that_changes_early(tmp_path):
    points = [{"time": 8, "positions": [0]}, {"time": 10, "positions": [1]}]
    late = {"xml": craft(), "trajectories": [{"joints": [SCRIPT], "points": points}]}
    for velocity, title in ((0, "craft: joints"), (1, "craft: position in LVLH")):
        (folder := tmp_path / str(velocity)).mkdir()
        orbit = {"semi_major_axis": 7000, "eccentricity": 0.05, "mean_anomaly_ini": 90}  # it climbs from the start
        path = write_scenario(folder, late | {"velocity": [velocity, 0, 0]}, orbit=orbit, environment={"drag": False})
        timeline = replay_of(path, folder, 10).timeline
        assert liveliest(timeline, list(charts(timeline))).title == title


def test_of_events_that_crowd_the_slider_the_graver_is_marked():
    events = [Event(time, kind, "", "") for time, kind in ((10, "phase"), (11, "fault"), (50, "phase"), (200, "latch"))]
    assert sorted(each.time for each in marked(events, (0, 100))) == [11, 50]
    assert set(SIGNS) == set(KINDS)


@pytest.mark.parametrize(
    ("value", "shown", "unit"), [(0, 0, "N"), (1e-17, 1e-17, "N"), (-2.5e-5, -25, "10⁻⁶ N"), (0.5, 0.5, "N")]
)
def test_small_values_are_plotted_in_a_smaller_unit(value, shown, unit):
    assert readable(np.array([value]), "N") == (pytest.approx([shown]), unit)


@pytest.mark.parametrize("seed", range(5))
def test_a_thinned_series_is_even_and_keeps_both_ends(seed):
    times = np.arange(1000.0 + seed)
    pieces = np.split(times, np.unique(np.random.default_rng(seed).integers(1, 999, 12)))
    gatherer = Gatherer(max_values=100)
    for piece in pieces:
        gatherer.add(piece, piece[:, None])
    kept, values = gatherer.series().rows
    assert kept.tolist() == values[:, 0].tolist() == sorted({*times[::16], times[-1]})


def test_a_live_series_stays_bounded(monkeypatch):
    monkeypatch.setattr(keys, "MAX_VALUES", 800)
    series = Series(np.zeros(1), np.zeros((1, 2)))
    for time in range(1, 5000):
        series.append(time, (time, -time))
    times, values = series.rows
    assert len(times) < 300
    assert (times[0], times[-1]) == (0, 4999)
    assert np.array_equal(values[:, 1], -times)
