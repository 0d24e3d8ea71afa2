"""Range-and-bearing and relative-pose sensors."""

import math

import numpy as np
import pytest
from scenes import link, notes_text, robot, simulate
from scipy.spatial.transform import Rotation
from sensor_scenes import read, sensor, two_links

import onorbit

CUBE = robot(link("base", shape='<box size="1 1 1"/>'))
KINDS = ("range_bearing", "relative_pose")


def watching(kind, place, *others, client=None, **keys):
    craft = {"xml": CUBE, "sensors": {"s": {"type": kind, "target": "client", **keys}}}
    return simulate(craft, {"xml": CUBE, "name": "client", "position": place} | (client or {}), *others, step=0.01)


def samples(sim, seconds):
    tap = sim.device("craft_s_sensor").outputs["target"].tap()
    sim.advance(seconds)
    return tap.drain()


@pytest.mark.parametrize("seed", range(3))
def test_both_read_the_geometry_that_scipy_gives(seed):
    random = np.random.default_rng(seed)
    own, mount, other = (Rotation.from_quat(random.normal(size=4)) for _ in range(3))
    here, there, offset = random.normal(size=(3, 3)) * [[5], [3000], [0.1]]
    keys = {"target": "client::base", "field_of_view": math.tau, "position": offset, "orientation": mount.as_quat()}
    sensors = {kind: keys | {"type": kind} for kind in KINDS}
    craft = {"xml": CUBE, "position": here, "orientation": own.as_quat(), "sensors": sensors}
    sim = simulate(craft, {"xml": CUBE, "name": "client", "position": there, "orientation": other.as_quat()})
    x, y, z = sight = (own * mount).inv().apply(there - here - own.apply(offset))
    polar, pose = (read(sim, kind) for kind in KINDS)
    distance = np.linalg.norm(sight)
    assert (polar.range, polar.azimuth, polar.elevation) == pytest.approx(
        (distance, math.atan2(y, x), math.asin(z / distance))
    )
    assert polar.position == pytest.approx(sight)
    assert pose.position == pytest.approx(sight)
    assert (Rotation.from_quat(pose.orientation).inv() * (own * mount).inv() * other).magnitude() < 1e-12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("place", "keys", "status"),
    [
        ([10, 5.7, 0], {}, "tracking"),
        ([10, 0, 5.8], {}, "out_of_view"),
        ([-10, 0, 0], {"field_of_view": 6.28}, "tracking"),
        ([10, 0, 0], {"max_range": 9.9}, "too_far"),
        ([10, 0, 0], {"min_range": 10.1}, "too_near"),
        ([10, 0, 0], {"self_occlusion": True}, "occluded"),
        ([10, 0, 0], {"position": [-1, 0, 0]}, "occluded"),
        ([10, 0, 0], {"position": [-1, 0, 0], "occlusion": False}, "tracking"),
    ],
)
def test_a_target_that_is_out_of_sight_gives_no_numbers(kind, place, keys, status):
    sample = read(watching(kind, place, **keys), "s")
    assert (sample.status, sample.valid) == (status, status == "tracking")
    assert np.isnan(sample.position).tolist() == [status != "tracking"] * 3


def test_a_third_craft_hides_the_target_only_while_it_is_between():
    crossing = {"xml": CUBE, "name": "near", "position": [4000, -1.005, 0], "velocity": [0, 1, 0]}
    behind = {"xml": CUBE, "name": "far", "position": [8002, 0, 0]}
    batch = samples(watching("range_bearing", [8000, 0, 0], crossing, behind), 2)
    assert np.array_equal(batch.status == "occluded", np.abs(batch.time - 1.005) < 0.5)


@pytest.mark.parametrize(("distance", "exponent"), [(5, 1), (500, 1), (20, 2)])
def test_noise_grows_with_range_and_the_covariance_says_so(distance, exponent):
    keys = {"range_noise": 0.02, "range_noise_growth": 1e-3, "bearing_noise": 1e-4, "growth_exponent": exponent}
    batch = samples(watching("range_bearing", [distance, 0, 0], **keys), 40)
    expected = [math.hypot(0.02, 1e-3 * distance**exponent), 1e-4, 1e-4]
    assert np.std([batch.range, batch.azimuth, batch.elevation], axis=1) == pytest.approx(expected, rel=0.04)
    assert batch.covariance.mean(axis=0) == pytest.approx(np.diag(expected) ** 2, rel=0.01)


def test_the_noise_of_a_pose_is_in_the_axes_of_the_sensor():
    turn = Rotation.from_rotvec([0, 0, 1.5])
    keys = {"position_noise_growth": [0.01, 0, 0.001], "orientation_noise": [0.02, 0, 0.005]}
    batch = samples(watching("relative_pose", [30, 0, 0], client={"orientation": turn.as_quat()}, **keys), 40)
    errors = np.hstack([batch.position, (Rotation.from_quat(batch.orientation) * turn.inv()).as_rotvec()])
    expected = [0.3, 0, 0.03, 0.02, 0, 0.005]
    assert errors.std(axis=0) == pytest.approx(expected, rel=0.04, abs=1e-12)
    assert batch.covariance.mean(axis=0) == pytest.approx(np.diag(expected) ** 2, rel=0.01)


def test_sdf_declares_one_as_a_custom_sensor():
    inner = "<range_bearing><target>tool</target><range_noise><mean>0.25</mean></range_noise></range_bearing>"
    sim = simulate(two_links(sensor("s", 'custom" xmlns:gz="g" gz:type="range_bearing', inner)))
    assert read(sim, "s").range == pytest.approx(1.25)
    assert "ignored" not in notes_text(sim)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "clinet"}, "no model, link or frame 'clinet'"),
        ({"target": "craft"}, "on its own link"),
        ({"field_of_view": 30}, "Give radians"),
        ({"min_range": 5, "max_range": 2}, "max_range: is not beyond"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(onorbit.InputError, match=message):
        watching("relative_pose", [10, 0, 0], **keys)
