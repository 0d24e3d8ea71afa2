"""The marker detector, the pose fit, and the tracker that joins them to a camera."""

import numpy as np
import pytest
from scenes import load_quietly
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from onorbit.control.navigation.blobs import Blob, find_blobs
from onorbit.control.navigation.pattern import find_pattern
from onorbit.control.navigation.pnp import fit_pose
from onorbit.examples import example_path

FOCAL_LENGTH = 200.0


def seen(rng, count, is_flat=False):
    points = rng.uniform(-0.2, 0.2, (count, 3)) * [1, 1, not is_flat]
    rotation, position = (
        Rotation.random(rng=rng).as_matrix(),
        np.array([0, 0, rng.uniform(1, 4)]) + rng.normal(0, 0.2, 3),
    )
    places = points @ rotation.T + position
    return points, places / np.linalg.norm(places, axis=1, keepdims=True), rotation, position


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_pose_is_found_from_any_attitude(is_flat):
    rng = np.random.default_rng(0)
    for _ in range(60):
        points, directions, rotation, position = seen(rng, rng.integers(4, 8), is_flat)
        fit = fit_pose(points, directions)
        np.testing.assert_allclose(fit.rotation, rotation, atol=1e-5)
        np.testing.assert_allclose(fit.position, position, atol=1e-5)


def test_look_alikes_and_hidden_markers_are_told_apart():
    points, directions, rotation, _ = seen(np.random.default_rng(1), 6)
    blobs, stray = [[Blob(direction, 10)] for direction in directions], Blob(np.array([0.28, 0, 0.96]), 99)
    blobs[0], blobs[1], blobs[2] = [stray, *blobs[0]], [stray], []
    fit, used = find_pattern(points, blobs, 1e-4, None)
    assert used == [0, 3, 4, 5]
    np.testing.assert_allclose(fit.rotation, rotation, atol=1e-6)
    assert find_pattern(points, [[stray]] * 6, 1e-4, None) is None


def test_a_disc_is_found_to_a_small_part_of_a_pixel_in_any_light():
    row, column = (np.indices((480, 640)) + 0.5) / 8 - 0.5
    picture = np.full((480, 640, 3), 90.0)
    picture[np.hypot(column - 20.3, (row - 30.6) * 1.5) < 7] = (200, 10, 10)
    picture[np.hypot(column - 50.7, row - 20.2) < 6] = (5, 60, 5)
    picture[np.hypot(column - 78, row - 50) < 6] = (10, 10, 200)  # cut by the edge
    picture[(np.abs(column - 50) < 8) & (np.abs(row - 45) < 5)] = (200, 10, 10)  # not round
    picture[column < 19] *= 0.5  # a shadow across the first
    pixels = picture.reshape(60, 8, 80, 8, 3).mean(axis=(1, 3)).round().astype(np.uint8)
    rays = np.dstack([*np.indices((60, 80))[::-1] / FOCAL_LENGTH, np.ones((60, 80))]).astype(np.float32)
    (red,), (green,), blue = find_blobs(pixels, rays, np.eye(3))
    centres = [FOCAL_LENGTH * blob.direction[:2] / blob.direction[2] for blob in (red, green)]
    np.testing.assert_allclose(centres, [[20.3, 30.6], [50.7, 20.2]], atol=0.05)
    assert not blue
    assert find_blobs(np.zeros_like(pixels), rays, np.eye(3)) == [[], [], []]


def humanoid(**overrides):
    small = {"models.humanoid.sensors.eye.width": 240, "models.humanoid.sensors.eye.height": 180}
    return load_quietly(example_path("humanoid"), small | overrides)


def test_the_hands_go_where_the_picture_says_and_not_where_the_rail_is():
    markers = humanoid()._scenario.resolved()["control"]["rail"]["markers"]
    shifted = [marker | {"position": np.add(marker["position"], [0, 0, -0.05])} for marker in markers]
    lens = {"models.humanoid.sensors.eye.distortion": {"k1": -0.1}, "models.humanoid.sensors.eye.format": "bgr8"}
    sim = humanoid(**{"control.rail.markers": shifted, **lens})
    sim.advance(10)
    np.testing.assert_allclose(sim.link("humanoid::left_hand").state("lvlh").position, [-0.1, 0.25, 0.05], atol=2e-3)


def test_the_hands_stop_while_the_frame_is_unknown_and_go_on_when_it_is_found():
    sim = humanoid()
    arms, tracker, hand = sim.device("arms"), sim.device("rail"), sim.link("humanoid::left_hand")
    sim.advance(3)
    tracker.update(active=False)
    assert arms.read().position_error == tracker.read().age == np.inf
    sim.advance(4)
    assert np.linalg.norm(hand.state("world").velocity) < 1e-4
    tracker.update(active=True)
    sim.advance(2)
    assert tracker.read().markers_seen == 5
    assert arms.read().tracking_error < 2e-3
    assert np.linalg.norm(hand.state("world").velocity) > 5e-3


def test_a_late_image_is_used_once_and_an_outage_loses_the_frame():
    eye = "models.humanoid.sensors.eye"
    sim = humanoid(**{f"{eye}.latency": 0.3, f"{eye}.outages": [[1, 100]], "control.rail.timeout": 1})
    sim.advance(0.25)
    assert sim.device("rail").read().age == np.inf
    sim.advance(0.75)
    assert sim.device("rail").read().age == pytest.approx(0.75)  # at 0.75 s it found the image of 0.25 s
    sim.advance(1.5)
    assert sim.device("rail").read().age == np.inf


def test_markers_that_leave_the_view_are_forgotten():
    spinning = {"models.humanoid.angular_velocity": [0, 0, 0.5], "models.humanoid.position": [-1, 0, -0.1]}
    sim = humanoid(**spinning, **{"control.rail.timeout": 1, "control.arms.active": False})
    sim.advance(0.3)
    assert sim.device("rail").read().age < 0.25
    sim.advance(3)
    assert sim.device("rail").read().age == np.inf


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("control.rail.camera", "eey", "Did you mean 'humanoid::eye'"),
        ("models.humanoid.sensors.eye.format", "mono8", "gives no colour images"),
        ("control.rail.markers.1.color", [0.5, 0.5, 0.5], r"markers\[1\].color: is too near to grey"),
        ("control.rail.markers.1.color", [0.9, 0.1, 0], "cannot be told from"),
        ("control.rail.markers", [{"color": [1, 0, 0], "position": [0, 0, 0]}], "at least 4"),
    ],
)
def test_bad_keys_are_refused(key, value, message):
    with pytest.raises(InputError, match=message):
        humanoid(**{key: value})
