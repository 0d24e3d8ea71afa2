"""What the page is given: a replay, a live run and a posed model, each against the simulation itself."""

import socket
import sys
import urllib.request
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import LOW_ORBIT, MEAN_MOTION, angle_between, joint, limit, link, robot, simulate, write_scenario
from viewer_scenes import craft, red_height, swinging

import onorbit
from onorbit.results.scene import LinkFacts
from onorbit.viewer import timeline as keys
from onorbit.viewer.aim import Aim
from onorbit.viewer.page.bodies import inertia_box
from onorbit.viewer.page.drag_hits import DragHits
from onorbit.viewer.page.marks import trails
from onorbit.viewer.page.plots import charts
from onorbit.viewer.page.server import Viewer
from onorbit.viewer.sources.live import Live
from onorbit.viewer.sources.posing import Posing, load_alone
from onorbit.viewer.sources.replay import Replay
from onorbit.viewer.timeline import Gatherer, Series
from onorbit.viewer.viewpoint import Viewpoint

BALL = robot(link("ball", 10, shape='<sphere radius="0.5"/>'))
ROCKET = {"name": "aft", "position": [-0.5, 0, 0], "direction": [1, 0, 0], "max_thrust": 20}


def stepper_of(sim):
    def advance(most):
        sim.advance(steps := int(min(most, 7)) * sim.step)
        return round(steps / sim.step)

    return SimpleNamespace(advance=advance)


def step_once(live, sim):
    before = sim.time
    live.step(1)
    while live.now() < before + 0.1 - 1e-9:
        live.take_turn(stepper_of(sim))


def test_a_replay_shows_what_the_simulation_did(tmp_path):
    path = swinging(tmp_path, orbit=LOW_ORBIT)
    replay, sim = Replay(onorbit.run(path, tmp_path / "run", report=False).folder), onorbit.load(path)
    sim.advance(1.25)  # between two samples
    moment = replay.timeline.at(1.25)
    for row, name in zip(moment.links, sim.names.links, strict=True):
        assert row[:3] == pytest.approx(sim.link(name).state("world").position, abs=1e-4)
        assert angle_between(row[3:], sim.link(name).state("world").orientation) < 1e-3
    assert moment.orbit.position == pytest.approx(sim.orbit.position, abs=2)
    assert set(moment.wrenches) == {"gravity_gradient", "drag"}
    assert moment.joints == pytest.approx([1.5], abs=0.05)
    for chart in charts(replay.timeline):
        times, rows = replay.timeline.series[chart.key].rows
        assert chart.values(times, rows).shape == (len(times), len(chart.curves))
    replay.seek(1.25)
    replay.step(1)
    assert replay.now() == pytest.approx(1.3)
    replay.step(-1)
    assert replay.now() == pytest.approx(1.2)


def test_a_body_at_rest_in_lvlh_draws_an_arc_only_in_inertial_space(tmp_path):
    ahead = {"xml": BALL, "position": [0, 100, 0]}
    path = write_scenario(tmp_path, ahead, orbit=LOW_ORBIT, environment={"drag": False}, step=0.1, duration=300)
    timeline = Replay(onorbit.run(path, tmp_path / "run", report=False).folder).timeline
    lengths = [np.linalg.norm(np.ptp(trails(timeline, [0], 300, in_lvlh), axis=0)) for in_lvlh in (True, False)]
    assert lengths == pytest.approx([0, 200 * np.sin(150 * MEAN_MOTION)], abs=0.01)
    end = timeline.at(300)
    view = Viewpoint("lvlh").in_world(timeline, end)
    assert view.inverse().transform(tuple(end.links[0, :3])) == pytest.approx((100, 0, 0), abs=0.01)
    assert view.rotate((0, 0, 1)) == pytest.approx(np.divide(end.orbit.position, 6928137))


def test_watching_a_live_run_changes_no_bit(tmp_path):
    path = swinging(tmp_path, orbit=LOW_ORBIT)
    watched, alone = onorbit.load(path), onorbit.load(path)
    live = Live(watched, "run", paused=True)
    for _ in range(4):
        step_once(live, watched)
    alone.advance(0.4)
    assert np.array_equal(watched.tap(1).drain().links, alone.tap(1).drain().links)
    live.step(-1)
    assert (live.now(), watched.time) == pytest.approx((0.3, 0.4))


def test_a_thruster_slider_pushes_and_shows_in_the_replay(tmp_path):
    sim = onorbit.load(write_scenario(tmp_path, {"xml": BALL, "thrusters": [ROCKET]}))
    live = Live(sim, "run", paused=True)
    live.set_thruster(0, 0.5)
    step_once(live, sim)
    assert sim.model("craft").state().velocity[0] == pytest.approx(10 / 10 * 0.1)
    assert live.timeline.at(0.1).thrust == pytest.approx([10])
    replay = Replay(onorbit.run(sim, tmp_path / "run", 1, report=False).folder)
    assert replay.timeline.at(0.5).thrust == pytest.approx([10])


def test_pulses_that_fall_between_samples_show_until_their_rocket_dies(tmp_path):
    faults = [{"thruster": "aft", "type": "dead", "time": 1}]
    sim = onorbit.load(
        write_scenario(tmp_path, {"xml": BALL, "thrusters": [ROCKET | {"pwm_frequency": 10}], "faults": faults})
    )
    live = Live(sim, "run", paused=True)
    live.set_thruster(0, 0.3)
    step_once(live, sim)
    timeline = Replay(onorbit.run(sim, tmp_path / "run", 2, report=False).folder).timeline
    shown = [live.timeline.at(0.1), timeline.at(0.5), timeline.at(1.5)]
    assert [moment.thrust[0] for moment in shown] == pytest.approx([6, 6, 0])


def test_the_camera_finds_an_arm_behind_its_base():
    hull, arm = link("hull", shape='<box size="2 2 2"/>'), link("arm", shape='<sphere radius="0.1"/>')
    for side in (1, -1):
        timeline = Live(simulate(robot(hull, arm, joint("j", "hull", "arm", xyz=(1.2 * side, 0, 0)))), "run").timeline
        camera, _ = Aim(timeline, Viewpoint(followed=0), [0.0]).camera(0.5, 0.4)
        assert camera.position[0] * side > 1


def test_a_contact_arrow_carries_the_weight_that_rests_on_it(tmp_path):
    floor = robot(
        '<link name="world"/>', link("floor", shape='<box size="4 4 1"/>'), joint("j", "world", "floor", "fixed")
    )
    ball = {"xml": BALL, "position": [0, 0, 1]}
    sim = onorbit.load(write_scenario(tmp_path, floor, ball, environment={"uniform_gravity": [0, 0, -2]}))
    sim.advance(3)
    contact = Live(sim, "run").timeline.at(3).contacts[0]
    assert np.abs(contact) == pytest.approx([0, 0, 0.5, 0, 0, 20], abs=0.01)
    replay = Replay(onorbit.run(sim, tmp_path / "run", 1, report=False).folder)
    assert replay.timeline.at(3).contacts[0] == pytest.approx(contact)


def test_a_replay_shows_the_frames_that_a_live_camera_does(tmp_path):
    camera = {"type": "camera", "width": 32, "height": 24, "position": [-3, 0, 1]}
    sim = onorbit.load(write_scenario(tmp_path, {"xml": craft(), "sensors": {"eye": camera}}))
    live = Live(sim, "run", paused=True)
    live.camera, live.is_watched = live.cameras[0], True
    live.take_turn(stepper_of(sim))
    replay = Replay(onorbit.run(sim, tmp_path / "run", 0.5, report=False).folder)
    replay.camera = replay.cameras[0]
    assert red_height(live.picture(0)) is not None
    assert np.array_equal(replay.picture(0), live.picture(0))


def test_drag_rays_strike_the_windward_half_of_a_ball():
    timeline = Live(simulate(BALL, orbit=LOW_ORBIT), "run").timeline
    moment = timeline.at(0)
    hits = DragHits(timeline.scene).at(moment)
    wind = moment.velocity - np.cross((0, 0, 7.292115e-5), moment.orbit.position)
    assert len(hits) > 1000
    assert np.linalg.norm(hits, axis=1) == pytest.approx(0.5, abs=2e-3)
    assert hits.mean(axis=0) == pytest.approx(2 / 3 * 0.5 * wind / np.linalg.norm(wind), abs=0.01)


def test_posing_agrees_with_a_simulation_that_starts_in_that_pose(tmp_path):
    xml = robot(
        *(link(name, center=(0.1, 0.2, 0)) for name in ("a", "b", "c", "d", "tip")),
        joint("turn", "a", "b", xyz=(1, 0, 0), rpy=(0.3, 0, 1)),
        joint("slide", "b", "c", "prismatic", xyz=(0, 1, 0), inner=limit()),
        joint("twin", "c", "d", axis=(0, 1, 0), inner='<mimic joint="turn" multiplier="-2" offset="0.1"/>'),
        joint("end", "d", "tip", "fixed", xyz=(0, 0, 1)),
    )
    (tmp_path / "arm.urdf").write_text(xml)
    posing = Posing(load_alone(tmp_path / "arm.urdf", {}, {}, []), "arm")
    assert posing.movable_joints == {0, 1}
    posing.set_joint(0, 0.7)
    posing.set_joint(1, -0.4)
    sim = simulate({"xml": xml, "joint_positions": {"turn": 0.7, "slide": -0.4}})
    for row, expected in zip(posing.timeline.at(0).links, sim.tap(1).drain().links[0], strict=True):
        assert row[:3] == pytest.approx(expected[:3])
        assert angle_between(row[3:], expected[3:7]) < 1e-9


def test_an_inertia_box_is_the_uniform_box_with_that_inertia():
    inertia = np.diag([2**2 + 3**2, 1**2 + 3**2, 1**2 + 2**2]) * 6 / 12
    [box] = inertia_box(LinkFacts(name="a", model=0, mass=6, center=(1, 0, 0), inertia=inertia.tolist()))
    assert np.abs(box.pose.rotation) @ box.shape.size == pytest.approx([1, 2, 3])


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


def test_the_server_is_on_loopback_shares_nothing_and_frees_its_port():
    with Viewer(Posing(simulate(craft()), "craft"), port=0) as viewer:
        port = int(viewer.url.removeprefix("http://127.0.0.1:"))
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(viewer.url) as page:
            assert page.status == 200
        assert viewer._server.get_host() == "127.0.0.1"
        assert type(viewer._server).request_share_url.__module__ == Viewer.__module__
        with pytest.raises(onorbit.InputError, match=f"port {port} cannot be used"):
            Viewer(Posing(simulate(craft()), "craft"), port)
    socket.create_server(("127.0.0.1", port)).close()


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    with pytest.raises(onorbit.InputError, match=r"pip install '.\[view\]'"):
        Viewer(Posing(simulate(craft()), "craft"))
