"""The filters' errors against the truth are as large as their covariances say."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from onorbit import InputError
from onorbit.examples import example_path
from onorbit.results.recording import read_recording
from onorbit.results.report.estimates import estimate_sections
from onorbit.results.run import run
from onorbit.ros.table import subscription_table
from tests.navigation_scenes import (
    ATTITUDE,
    MOMENTS,
    RELATIVE,
    SENSORS,
    TUMBLE,
    closed_loop,
    encounter,
    normalised_error,
)
from tests.ros.test_controller_topics import send
from tests.scenes import load_quietly, notes_text

SEEDS = 50
ALL = {"att": ATTITUDE, "far": RELATIVE, "near": TUMBLE}


def assert_consistent(found):
    squares, counts = np.transpose(found)
    assert chi2.ppf(0.025, counts.sum()) < squares.sum() < chi2.ppf(0.975, counts.sum())


def test_over_50_seeds_each_normalised_error_is_within_its_95_percent_bounds():
    found = {name: [] for name in ALL}
    for seed in range(SEEDS):
        sim = encounter(ALL, seed, center=(0, 0, 0), step=0.2)
        sim.advance(60.2)
        for name, own in found.items():
            own.append(normalised_error(sim, name))
    for own in found.values():
        assert_consistent(own)


def test_the_tumble_is_learnt_and_coasts_through_an_outage():
    sim = encounter({"att": ATTITUDE, "near": TUMBLE}, 3, step=0.2, sensors={"pose": {"outages": [[400, 1000]]}})
    near = sim.device("near")
    sim.advance(400)
    inertial = sim._parts.mechanism.links["client::hull"].link.inertial
    status, moments = near.read(), np.diag(inertial.inertia)
    assert [status.ratio_y, status.ratio_z] == pytest.approx(moments[1:] / moments[0], abs=3 * status.ratio_y_sigma)
    assert status.ratio_y_sigma < 0.05 * status.ratio_y  # from 14 %
    assert near.center == pytest.approx([0.8, -0.3, 0.2], abs=0.02)
    sim.advance(120)  # a whole turn, unseen
    errors = near.outputs["errors"].read()
    assert near.read().age > 120
    assert np.linalg.norm(errors.errors[3:6]) < np.radians(1)
    assert (np.abs(errors.errors) < 3.5 * errors.sigmas).all()


def test_late_and_lost_samples_and_thrust_leave_the_errors_inside_their_bounds():
    flawed = {name: {"latency": 1.4, "dropout_probability": 0.2} for name in ("stars", "radar", "pose")}
    pilot = {"type": "flight", "model": "craft", "rate": 5, "target": {"position": [3, -20, 1], "speed": 0.3}}
    found = {name: [] for name in ALL}
    for seed in range(4):
        sim = encounter(ALL | {"pilot": pilot}, seed, sensors=flawed, center=(0, 0, 0), step=0.2)
        sim.advance(40.2)
        for name, own in found.items():
            own.append(normalised_error(sim, name))
            assert sim.device(name).read().rejected == 0
    for own in found.values():
        squares, counts = np.transpose(own)
        assert squares.sum() < chi2.ppf(0.999, counts.sum())


def test_a_chaser_flies_along_with_a_tumbling_client_on_sensors_alone_and_a_copy_does_the_same():
    sim = closed_loop()
    sim.advance(200.3)
    copy = sim.copy()
    for one in (sim, copy):
        one.advance(50)
    assert set().union(*(sim.device(name).reads_true for name in (*ALL, "pilot"))) == {
        "joints of craft",
        "mass of craft",
    }
    chaser, client = (sim.link(name).state("world") for name in ("craft::base", "client::hull"))
    assert np.linalg.norm(chaser.position - client.position) == pytest.approx(3, abs=0.05)
    assert chaser.angular_velocity == pytest.approx(client.angular_velocity, abs=2e-3)
    assert (copy.link("craft::base").state("world").position == chaser.position).all()


def test_the_report_plots_each_error_inside_its_bounds(tmp_path):
    sim = closed_loop(duration=60, recording={"rate": 1})
    sim.attach_controller(lambda sim: sim.device("near").update(active=sim.time < 58), rate=1)
    result = run(sim, tmp_path / "run", report=False)
    (section,) = estimate_sections(read_recording(result.folder))
    assert len(section.charts) == 2 + 2 + 6
    assert all(curve.bound for chart in section.charts for curve in chart.curves)
    assert min(row[2] for row in section.table.rows) > 90
    assert np.isfinite([row[-2:] for row in section.table.rows]).all()


def test_the_marker_tracker_feeds_the_tumble_filter():
    small = {"models.humanoid.sensors.eye.width": 240, "models.humanoid.sensors.eye.height": 180}
    keys = {
        "type": "tumble_filter",
        "model": "humanoid",
        "sensor": "rail",
        "frame": "station::handrail",
        "center_sigma": 0,
    }
    sim = load_quietly(example_path("humanoid"), small | {"control.near": keys})
    sim.advance(3)
    errors = sim.device("near").outputs["errors"].read().errors
    assert sim.device("near").read().rejected == 0
    assert np.abs(errors[:3]).max() < 0.01
    assert np.abs(errors[3:6]).max() < 0.02


def test_an_estimate_comes_over_ros_with_its_twist_in_its_own_axes():
    sim = encounter({"mine": {"type": "estimate", "model": "client"}})
    assert "/control/mine/write" in subscription_table(sim)
    pose = {"position": {"x": 1.0}, "orientation": {"z": 0.5**0.5, "w": 0.5**0.5}}
    send(sim, "/control/mine/write", pose={"pose": pose}, twist={"twist": {"linear": {"x": 2.0}}})
    sim.advance(1)
    assert sim.device("mine").estimate.position == pytest.approx([1, 2, 0])


@pytest.mark.parametrize(
    ("control", "message"),
    [
        ({"far": RELATIVE, "att": ATTITUDE}, "no attitude filter 'att' of 'craft' before this one"),
        ({"att": ATTITUDE | {"imu": "stars"}}, "there is no IMU 'stars'"),
        ({"att": ATTITUDE, "near": TUMBLE | {"sensor": "radar"}}, "there is no relative-pose sensor 'radar'"),
        ({"att": ATTITUDE, "near": TUMBLE | {"inertia_sigma": 10}}, "10 % is 0.1"),
        ({"att": ATTITUDE | {"estimates": {"craft": "att"}}}, "means nothing"),
    ],
)
def test_bad_keys_are_refused(control, message):
    with pytest.raises(InputError, match=message):
        encounter(control)


@pytest.mark.parametrize("flaw", [{"bias": {"range": 1}}, {"misalignment": [0, 0.01, 0]}])
def test_a_flaw_that_is_not_estimated_earns_a_warning(flaw):
    assert "may exceed its sigmas" in notes_text(encounter({"att": ATTITUDE, "far": RELATIVE}, sensors={"radar": flaw}))


def test_the_gyro_s_bias_is_found_in_its_own_axes():
    bias = [3e-4, -1e-4, 2e-4]
    noises = [{"stddev": 1e-5, "mean": one} for one in bias]
    sim = encounter({"att": ATTITUDE}, sensors={"imu": {"angular_velocity_noise": noises}}, step=0.2)
    sim.advance(60)
    assert sim.device("att").gyro_bias == pytest.approx(bias, abs=5e-6)


def test_the_relative_sigmas_allow_for_a_craft_that_sees_no_stars():
    blind = {name: {"outages": [[5, 1000]]} for name in ("stars", "stars_behind")}
    sensors = blind | {"imu": {"angular_velocity_noise": {"stddev": 5e-4, "bias_stddev": 1e-4}}}
    found = []
    for seed in range(4):
        sim = encounter({"att": ATTITUDE, "near": TUMBLE}, seed, distance=100, sensors=sensors, step=0.2)
        sim.advance(100.2)
        errors = sim.device("near").outputs["errors"].read()
        found.append(errors.errors[:6] / errors.sigmas[:6])
    assert 0.5 < np.sqrt(np.mean(np.square(found))) < 1.5


def guided(*sources, **keys):
    """The client's frame swings round its centre of mass at up to 5 cm/s, and so does the assumed centre."""
    guide = {"type": "rendezvous", "model": "craft", "client": "client", "rate": 1}
    guide["estimates"] = {"craft": ["att", "far"], "client": sources}
    guide["assumed"] = {"client": {"mass": 7828, "inertia": list(MOMENTS), "center": [0, 0.5, 0]}}
    return encounter(ALL | {"far": RELATIVE | {"center_sigma": 1}, "guide": guide}, 3, step=0.2, **keys)


def test_a_transfer_on_the_filters_goes_by_the_centre_of_mass_that_they_find():
    sim = guided("far", "near")
    sim.advance(300)
    sim.device("guide").update(transfer={"position": [0, -30, 0], "time": 200})
    sim.advance(230)
    assert sim.device("guide").read().burns_left == 0
    own, client = (sim.model(name).state("lvlh") for name in ("craft", "client"))
    assert own.position - client.position == pytest.approx([0, -30, 0], abs=0.3)
    assert np.linalg.norm(own.velocity - client.velocity) < 1e-3


@pytest.mark.parametrize("sources", [["far"], ["far", "near"]])
def test_an_orbit_filter_places_the_centre_of_mass_alone_or_once_the_tumble_filter_is_lost(sources):
    sim = guided(*sources, sensors={"pose": {"outages": [[2, 1000]]}})
    sim.advance(60.2)
    imu = Rotation.from_quat(sim.link("craft::base").state("world").orientation).apply(SENSORS["imu"]["position"])
    found = np.linalg.norm(imu + sim.device("far").estimate.position)
    assert sim.device("guide").read().client_distance == pytest.approx(found, abs=0.02)
