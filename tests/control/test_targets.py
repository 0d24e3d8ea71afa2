"""The references that targets give, and how targets arrive over topics."""

from types import SimpleNamespace

import numpy as np
import pytest
from scenes import link, load_quietly, robot, sdf_link, sdf_model, write_scenario
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from onorbit.control.guidance import guidance
from onorbit.results.recording import read_recording
from onorbit.results.report.control import control_sections
from onorbit.ros.table import subscription_table
from validation.control_scenes import controlled, hand, servicer

STEP = 0.01


def references(sim, seconds, each_step=lambda: None):
    """Return the reference's motion and acceleration, in world, from the present step on."""
    rows, found = sim.device("arm")._targets[""].guidance.rows, []
    for _ in range(round(seconds / STEP)):
        each_step()
        sim.advance(STEP)
        found.append(rows[[guidance.REFERENCE, guidance.ACCELERATION]])
    return np.array(found)[:, 0], np.array(found)[:, 1, :6]


def assert_consistent(motion, acceleration, tolerance=1e-4):
    """The twist is the rate of the pose, and the acceleration that of the twist."""
    attitudes, mean_twist = Rotation.from_quat(motion[:, 3:7]), (motion[1:, 7:] + motion[:-1, 7:]) / 2
    steps = np.hstack([np.diff(motion[:, :3], axis=0), (attitudes[1:] * attitudes[:-1].inv()).as_rotvec()])
    np.testing.assert_allclose(steps / STEP, mean_twist, atol=tolerance)
    np.testing.assert_allclose(np.diff(motion[:, 7:], axis=0)[1:] / STEP, acceleration[1:-1], atol=tolerance)


@pytest.mark.parametrize("seed", range(4))
def test_an_approach_keeps_its_limits_and_ends_on_time(seed):
    rng = np.random.default_rng(seed)
    sim = controlled(servicer(velocity=rng.normal(0, 0.05, 3), angular_velocity=rng.normal(0, 0.03, 3)))
    position, attitude = hand(sim).position + rng.normal(0, 10 ** -rng.uniform(0.5, 3), 3), Rotation.random(rng=rng)
    limits = {"speed": 0.25, "acceleration": 0.3, "angular_speed": 1, "angular_acceleration": 1.5}
    sim.device("arm").update(
        target={"frame": "world", "position": position, "orientation": attitude.as_quat(), **limits}
    )
    status, first = sim.device("arm").read(), hand(sim)
    assert status.position_error == pytest.approx(np.linalg.norm(position - first.position))
    motion, acceleration = references(sim, status.time_left + 2 * STEP)
    assert_consistent(motion, acceleration)
    np.testing.assert_allclose(motion[0, 7:], [*first.velocity, *first.angular_velocity], atol=1e-12)
    assert np.linalg.norm(motion[:, 7:10], axis=1).max() <= 0.25 + 1e-12
    assert np.linalg.norm(acceleration[:, :3], axis=1).max() <= 0.3 + 1e-9
    assert np.linalg.norm(motion[:, 10:], axis=1).max() <= 1 + 1e-12
    np.testing.assert_allclose(motion[-1, :3], position, atol=1e-12)
    assert (Rotation.from_quat(motion[-1, 3:7]) * attitude.inv()).magnitude() < 1e-12
    assert not motion[-1, 7:].any()
    assert motion[-5, 7:].any()


def test_a_target_that_is_sent_at_every_step_is_reached_as_soon():
    sim = controlled()
    target = {"position": hand(sim).position + np.array([-0.3, 0, 0])}
    motion, acceleration = references(sim, 5.2, lambda: sim.device("arm").update(target=target))
    np.testing.assert_allclose(motion[-1, :3], target["position"], atol=1e-6)
    assert motion[:, 0].min() > target["position"][0] - 1e-6
    assert np.linalg.norm(acceleration[:, :3], axis=1).max() <= 0.05 + 1e-9


def test_waypoints_are_met_on_time_in_a_tumbling_frame():
    tumbler = {"xml": robot(link("body", 9, (1, 2, 2.5))), "position": [1, 0, 1], "angular_velocity": [0.05, 0.1, 0.02]}
    turns = Rotation.from_rotvec([[0, 2.5, 0], [0.3, 2.4, 0.2]]).as_quat() * [[-1], [1]]
    points = [
        {"time": 2, "position": [0, 0.1, 0.2], "orientation": turns[0]},
        {"time": 3, "position": [-0.1, 0, 0.3], "orientation": turns[1]},
        {"time": 4},
    ]
    sim = controlled(
        servicer(),
        tumbler,
        target={"frame": "body", "waypoints": points, "acceleration": 0.3, "angular_acceleration": 0.4},
    )
    pieces = []
    for seconds, point in ((2, points[0]), (1, points[1]), (1.5, points[1])):
        pieces.append(references(sim, seconds - STEP * (len(pieces) > 0)))
        body = sim.link("craft1::body").state("world")
        pieces.append(references(sim, STEP))
        axes, reference = Rotation.from_quat(body.orientation), pieces[-1][0][0]
        np.testing.assert_allclose(reference[:3], body.position + axes.apply(point["position"]), atol=1e-12)
        assert (
            Rotation.from_quat(reference[3:7]).inv() * axes * Rotation.from_quat(point["orientation"])
        ).magnitude() < 1e-9
    motion, acceleration = map(np.concatenate, zip(*pieces, strict=True))
    assert_consistent(motion, acceleration, 3e-4)
    assert np.linalg.norm(motion[:, 10:], axis=1).max() < 1.5


def test_a_circle_about_a_centre_begins_after_the_approach():
    circle = {"center": [0.9, 0.2, 1.1], "radius": 0.1, "period": 4, "start": [1, 0, 5], "turns": 0.5}
    sim = controlled(target={"circle": circle})
    whole = sim.device("arm").read().time_left
    motion, acceleration = references(sim, whole + 2 * STEP)
    assert_consistent(motion, acceleration)
    on_circle = motion[-300:, :3] - circle["center"]
    np.testing.assert_allclose(np.linalg.norm(on_circle, axis=1), 0.1, atol=1e-12)
    np.testing.assert_allclose(on_circle[[0, -1]], [[0.1, 0, 0], [-0.1, 0, 0]], atol=1e-5)
    assert on_circle[150, 1] > 0.09


def test_other_axes_keep_a_target_from_turning_with_its_frame():
    tumbler = {"xml": robot(link("body")), "position": [1, 0, 1], "angular_velocity": [0, 0, 1]}
    sim = controlled(
        servicer(), tumbler, target={"frame": "body", "axes": "world", "position": [0, 0.2, 0], "orientation": "hold"}
    )
    np.testing.assert_allclose(references(sim, 5)[0][-1, :3], [1, 0.2, 1], atol=1e-12)


def test_navigation_noise_has_its_size_and_follows_the_seed():
    def positions(seed):
        sim = controlled(target={"noise": {"position": 1e-4, "velocity": 1e-3}}, scene={"seed": seed})
        return references(sim, 10)[0]

    first = positions(1)
    np.testing.assert_allclose(first[:, [0, 1, 2, 7, 8, 9]].std(axis=0), [1e-4] * 3 + [1e-3] * 3, rtol=0.1)
    assert np.abs(np.corrcoef(np.hstack([first[1:, :3], first[:-1, :3]]).T) - np.eye(6)).max() < 0.15
    assert np.array_equal(first, positions(1))
    assert not np.array_equal(first, positions(2))


def pose_message(frame, position, orientation):
    parts = {"position": zip("xyz", position, strict=True), "orientation": zip("xyzw", orientation, strict=True)}
    pose = SimpleNamespace(**{name: SimpleNamespace(**dict(part)) for name, part in parts.items()})
    return SimpleNamespace(header=SimpleNamespace(frame_id=frame), pose=pose)


def test_topics_aim_and_switch_a_controller():
    sim = controlled(active=False)
    inputs = subscription_table(sim)
    inputs["/control/arm/target"].apply(pose_message("/craft/base", (0.9, 0.2, 1.1), (0, 0, 0, 0)))
    inputs["/control/arm/active"].apply(SimpleNamespace(data=True))
    sim.advance(6)
    base = sim.link("craft::base").state("world")
    expected = base.position + Rotation.from_quat(base.orientation).apply([0.9, 0.2, 1.1])
    np.testing.assert_allclose(hand(sim).position, expected, atol=1e-5)
    for message in (pose_message("moon", (0, 0, 0), (0, 0, 0, 1)), pose_message("", (np.nan, 0, 0), (0, 0, 0, 1))):
        with pytest.raises(InputError, match=r"arm\.target\.(frame|position)"):
            inputs["/control/arm/target"].apply(message)


def test_the_status_is_recorded_and_reported_and_the_resolved_scenario_runs_alike(tmp_path):
    control = {"arm": {"type": "task_space", "hand": "hand", "target": {"position": [1, 0.2, 1]}}}
    first = load_quietly(write_scenario(tmp_path, servicer(), control=control, duration=1))
    onorbit.run(first, tmp_path / "run", report=False)
    recording = read_recording(tmp_path / "run")
    status = recording["/control/arm/status"]
    assert (
        dict(zip(status["names"], status["values"][-1], strict=True)).items()
        <= vars(first.device("arm").read()).items()
    )
    (section,) = control_sections(recording)
    assert "Tracking error: position" in [chart.title for chart in section.charts]
    (tmp_path / "again.yaml").write_text(recording.info.scenario)
    second = load_quietly(tmp_path / "again.yaml")
    second.advance(1)
    assert second.device("arm").read() == first.device("arm").read()


def test_an_offset_on_a_held_pose_is_a_step_in_its_own_axes():
    turn = Rotation.from_rotvec([0, 0, 0.1])
    sim = controlled(servicer(), target={"offset": {"position": [0, 0.03, -0.05], "orientation": turn.as_quat()}})
    before, attitude = hand(sim).position, Rotation.from_quat(hand(sim).orientation)
    sim.advance(6)
    np.testing.assert_allclose(hand(sim).position, before + attitude.apply([0, 0.03, -0.05]), atol=1e-5)
    assert ((attitude * turn).inv() * Rotation.from_quat(hand(sim).orientation)).magnitude() < 1e-5


@pytest.mark.parametrize("frame_id", ["arm/tip", "craft1/arm/tip"])
def test_a_submodel_s_link_is_found_by_its_name_in_tf(frame_id):
    other = {"xml": sdf_model(f'<model name="arm">{sdf_link("tip")}</model>'), "position": [3, 4, 0]}
    sim = controlled(servicer(), other, target={"frame": frame_id})
    sim.advance(STEP)
    distance = np.linalg.norm(hand(sim).position - [3, 4, 0])
    assert sim.device("arm").read().position_error == pytest.approx(distance)
