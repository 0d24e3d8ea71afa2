"""What the page is given: a replay, a live run and a posed model, each against the simulation itself."""

import time

import numpy as np
import pytest
from scenes import (
    LOW_ORBIT,
    angle_between,
    joint,
    limit,
    link,
    load_quietly,
    robot,
    sdf_joint,
    sdf_link,
    sdf_model,
    simulate,
    write_scenario,
)
from viewer_scenes import BALL, Watched, craft, red_height, replay_of, swinging

import onorbit
from onorbit.live.run import record_live
from onorbit.live.settings import Settings
from onorbit.results.run_steps import record
from onorbit.viewer.page.charts import charts
from onorbit.viewer.sources.posing import pose_model
from onorbit.viewer.sources.replay import Replay
from onorbit.viewer.sources.sampling import Sampling

ROCKET = {"name": "aft", "position": [-0.5, 0, 0], "direction": [1, 0, 0], "max_thrust": 20}


def test_a_replay_shows_what_the_simulation_did(tmp_path):
    path = swinging(tmp_path, orbit=LOW_ORBIT)
    replay, sim = replay_of(path, tmp_path), onorbit.load(path)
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


def test_a_long_replay_is_sped_up_and_names_its_phases(tmp_path):
    phases = [{"name": "wait", "duration": 200}, {"name": "go"}]
    replay = replay_of(write_scenario(tmp_path, BALL, step=0.5, duration=850, phases=phases), tmp_path)
    replay.pass_time(3)
    assert (replay.speed, replay.now()) == (20, 60)
    assert [replay.timeline.at(time).phase for time in (199, 200)] == ["wait", "go"]
    replay.pass_time(60)
    assert (replay.is_playing, replay.now()) == (False, 850)


def test_watching_a_live_run_changes_no_bit(tmp_path):
    path = swinging(tmp_path, orbit=LOW_ORBIT)
    watched, alone = onorbit.load(path), onorbit.load(path)
    live = Watched(watched)
    for _ in range(4):
        live.step_once()
    alone.advance(0.4)
    assert np.array_equal(watched.tap(1).drain().links, alone.tap(1).drain().links)
    live.step(-1)
    live.take_turn(0)
    assert (live.now(), watched.time) == pytest.approx((0.3, 0.4))


def test_a_thruster_slider_pushes_and_shows_in_the_replay(tmp_path):
    sim = onorbit.load(write_scenario(tmp_path, {"xml": BALL, "thrusters": [ROCKET]}))
    live = Watched(sim)
    live.set_setpoint(0, 0.5)
    live.step_once()
    assert sim.model("craft").state().velocity[0] == pytest.approx(10 / 10 * 0.1)
    assert live.timeline.at(0.1).thrust == pytest.approx([10])
    replay = replay_of(sim, tmp_path, 1)
    assert replay.timeline.at(0.5).thrust == pytest.approx([10])


def test_pulses_that_fall_between_samples_show_until_their_rocket_dies(tmp_path):
    faults = [{"thruster": "aft", "type": "dead", "time": 1}]
    sim = onorbit.load(
        write_scenario(tmp_path, {"xml": BALL, "thrusters": [ROCKET | {"pwm_frequency": 10}], "faults": faults})
    )
    live = Watched(sim)
    live.set_setpoint(0, 0.3)
    live.step_once()
    timeline = replay_of(sim, tmp_path, 2).timeline
    shown = [live.timeline.at(0.1), timeline.at(0.5), timeline.at(1.5)]
    assert [moment.thrust[0] for moment in shown] == pytest.approx([6, 6, 0])


def test_a_contact_arrow_carries_the_weight_that_rests_on_it(tmp_path):
    floor = robot(
        '<link name="world"/>', link("floor", shape='<box size="4 4 1"/>'), joint("j", "world", "floor", "fixed")
    )
    ball = {"xml": BALL, "position": [0, 0, 1]}
    sim = onorbit.load(write_scenario(tmp_path, floor, ball, environment={"uniform_gravity": [0, 0, -2]}))
    sim.advance(3)
    contact = Sampling(sim).timeline.at(3).contacts[0]
    assert np.abs(contact) == pytest.approx([0, 0, 0.5, 0, 0, 20], abs=0.01)
    replay = replay_of(sim, tmp_path, 1)
    assert replay.timeline.at(3).contacts[0] == pytest.approx(contact)


def test_a_replay_shows_the_frames_that_a_live_camera_does(tmp_path):
    camera = {"type": "camera", "width": 32, "height": 24, "position": [-3, 0, 1]}
    sim = onorbit.load(write_scenario(tmp_path, {"xml": craft(), "sensors": {"eye": camera}}))
    live = Watched(sim)
    live.camera = live.cameras[0]
    live.take_turn(0)
    replay = replay_of(sim, tmp_path, 0.5)
    replay.camera = replay.cameras[0]
    assert red_height(live.picture(0)) is not None
    assert np.array_equal(replay.picture(0), live.picture(0))


_GONE, _CUBE, _BALL = '<mesh filename="gone.dae"/>', '<box size="1 1 1"/>', '<sphere radius="1"/>'
_SDF_GONE, _SDF_CUBE = "<mesh><uri>gone.dae</uri></mesh>", "<box><size>1 1 1</size></box>"
_SDF_BALL = "<sphere><radius>1</radius></sphere>"


def _shaped(tag, shape):
    return f'<{tag} name="{tag}"><geometry>{shape}</geometry></{tag}>'


@pytest.mark.parametrize(
    "xml",
    [
        robot(
            link("whole", shape=_BALL, inner=_shaped("visual", _CUBE)),
            link("lacking", shape=_BALL, inner=_shaped("visual", _GONE)),
            link("guard", shape=_BALL),
            *(joint(f"to_{name}", "whole", name) for name in ("lacking", "guard")),
        ),
        sdf_model(
            sdf_link("whole", inner=_shaped("collision", _SDF_BALL) + _shaped("visual", _SDF_CUBE)),
            sdf_link("lacking", inner=_shaped("collision", _SDF_BALL) + _shaped("visual", _SDF_GONE)),
            sdf_link("guard", inner=_shaped("collision", _SDF_BALL)),
            *(sdf_joint(f"to_{name}", "whole", name) for name in ("lacking", "guard")),
        ),
        """<mujoco model="craft"><asset><mesh name="gone" file="gone.stl"/></asset><worldbody>
        <body name="whole"><freejoint/><geom size="1" group="3"/><geom type="box" size=".5 .5 .5"/>
          <body name="lacking"><joint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
            <geom size="1" group="3"/><geom type="mesh" mesh="gone" contype="0" conaffinity="0"/></body>
          <body name="guard" pos="3 0 0"><joint/><geom size="1" group="3"/></body>
        </body></worldbody></mujoco>""",
    ],
    ids=["urdf", "sdf", "mjcf"],
)
def test_only_a_link_whose_visual_mesh_is_missing_shows_its_collision_shape(tmp_path, xml):
    (tmp_path / "craft.xml").write_text(xml)
    with pytest.warns(onorbit.OnorbitWarning, match="left out a visual mesh"):
        scene = pose_model(tmp_path / "craft.xml", {}, {}, []).timeline.scene
    seen = {
        facts.name: [type(each.shape).__name__ for each in shapes.seen]
        for facts, shapes in zip(scene.facts.links, scene.shapes, strict=True)
    }
    assert seen == {"craft::whole": ["Box"], "craft::lacking": ["Sphere"], "craft::guard": []}


def test_a_pause_is_left_out_of_the_wall_time(tmp_path, monkeypatch):
    """The pause takes an hour by the clocks that measure the run."""
    skipped = []

    def clock():
        return time.perf_counter() + sum(skipped)

    def watch(sim, playback):
        def turn(timeout):
            if playback.is_paused:
                skipped.append(3600)
                playback.set_paused(False)

        return turn

    for module in ("live.episode", "live.playback", "results.run_steps"):
        monkeypatch.setattr(f"onorbit.{module}.perf_counter", clock)
    settings = Settings(real_time_factor=1.0, paused=True)
    [result] = record_live(write_scenario(tmp_path, BALL), tmp_path / "run", 0.2, settings, report=False, watch=watch)
    assert skipped == [3600]
    assert 0.15 < result.wall_time < 3600
    assert onorbit.read_recording(result.folder).outcome.wall_time == result.wall_time


def test_posing_agrees_with_a_simulation_that_starts_in_that_pose(tmp_path):
    xml = robot(
        *(link(name, center=(0.1, 0.2, 0)) for name in ("a", "b", "c", "d", "tip")),
        joint("turn", "a", "b", xyz=(1, 0, 0), rpy=(0.3, 0, 1)),
        joint("slide", "b", "c", "prismatic", xyz=(0, 1, 0), inner=limit()),
        joint("twin", "c", "d", axis=(0, 1, 0), inner='<mimic joint="turn" multiplier="-2" offset="0.1"/>'),
        joint("end", "d", "tip", "fixed", xyz=(0, 0, 1)),
    )
    (tmp_path / "arm.urdf").write_text(xml)
    posing = pose_model(tmp_path / "arm.urdf", {}, {}, [])
    assert posing.movable_joints == {0, 1}
    posing.set_joint(0, 0.7)
    posing.set_joint(1, -0.4)
    sim = simulate({"xml": xml, "joint_positions": {"turn": 0.7, "slide": -0.4}})
    for row, expected in zip(posing.timeline.at(0).links, sim.tap(1).drain().links[0], strict=True):
        assert row[:3] == pytest.approx(expected[:3])
        assert angle_between(row[3:], expected[3:7]) < 1e-9


def test_a_live_run_lists_its_faults_and_latches_as_its_recording_does(tmp_path):
    jets = [{"name": name, "direction": [1, 0, 0], "max_thrust": 1} for name in "ab"]
    chaser = {"xml": robot(link("base")), "grippers": {"hand": {"frame": "base", "target": "craft1::base"}}}
    chaser |= {"thrusters": jets, "faults": [{"thruster": "a", "type": "dead", "time": 0.15}]}
    target = {"xml": robot(link("base")), "position": [0.0325, 0, 0], "velocity": [-0.04, 0, 0]}  # latches at 0.32 s
    sim = load_quietly(write_scenario(tmp_path, chaser, target, step=0.01, phases=[{"name": "go"}]))

    def drive(recorder):
        live = Watched(sim)
        for step in range(6):
            if step == 5:
                sim.device("craft::thrusters").fail("b", "dead")
            live.step_once()
        shown.extend(live.events)
        return "completed", ""

    shown = []
    recorded = Replay(record(sim, tmp_path / "run", None, drive).folder).events
    assert [each.kind for each in shown] == ["phase", "fault", "latch", "fault"]
    assert [each.text for each in shown] == [each.text for each in recorded]
    assert [each.time for each in shown] == pytest.approx([0, 0.15, 0.4, 0.6])
    assert [each.time for each in recorded] == pytest.approx([0, 0.15, 0.32, 0.5])
