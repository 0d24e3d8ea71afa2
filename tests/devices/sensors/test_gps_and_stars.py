import numpy as np
import pytest
from scenes import angle_between, notes_text, simulate
from scipy.spatial.transform import Rotation
from sensor_scenes import BALL, read

from onorbit.environment.sun import sun_position
from onorbit.orbit.time_scales import J2000
from validation.sensor_cases import EARTH_RADIUS, readings


def test_gps_noise_is_in_metres_east_north_and_up():
    noisy = {"horizontal_position_noise": 2, "vertical_position_noise": 5, "vertical_velocity_noise": 0.1}
    rounded = {"vertical_position_noise": {"precision": 10}}
    sensors = {"true": {"type": "gps"}, "noisy": {"type": "navsat"} | noisy, "coarse": {"type": "gps"} | rounded}
    sim = simulate({"xml": BALL, "sensors": sensors}, orbit={"type": "fixed", "pos_x": 3500, "pos_z": 6000})
    tap = sim.device("craft_true_sensor").outputs["fix"].tap()
    found, true = readings(sim, "noisy", 40), tap.drain()
    radius = EARTH_RADIUS + true.altitude
    east = (found.longitude - true.longitude) * radius * np.cos(true.latitude)
    errors = [east, (found.latitude - true.latitude) * radius, found.altitude - true.altitude]
    assert np.std(errors, axis=1) == pytest.approx([2, 2, 5], rel=0.04)
    assert np.std(found.velocity - true.velocity, axis=0) == pytest.approx([0, 0, 0.1], rel=0.04)
    assert np.linalg.norm(found.position_ecef - true.position_ecef, axis=1) == pytest.approx(
        np.linalg.norm(errors, axis=0), rel=0.01
    )
    assert read(sim, "coarse").altitude == round(read(sim, "true").altitude, -1)


def test_gps_has_no_fix_in_free_space_and_says_so():
    sim = simulate({"xml": BALL, "sensors": {"gps": {"type": "gps"}}})
    assert read(sim, "gps").has_fix is False
    assert np.isnan(read(sim, "gps").latitude)
    assert "free space has no Earth" in notes_text(sim)


def test_gps_under_water_does_not_ask_for_an_orbit():
    sim = simulate({"xml": BALL, "sensors": {"gps": {"type": "gps"}}}, environment={"medium": "water"})
    assert read(sim, "gps").has_fix is False
    assert [note.kind for note in sim.notes if "has no fix" in note.text] == ["info"]


def tracker_status(place_km, towards, spin=(0, 0, 0), **keys):
    orientation = Rotation.align_vectors([towards], [[1, 0, 0]])[0].as_quat()
    sensors = {"stars": {"type": "star_tracker", "orientation": orientation} | keys}
    orbit = {"type": "fixed", **dict(zip(("pos_x", "pos_y", "pos_z"), place_km, strict=True))}
    found = read(simulate({"xml": BALL, "angular_velocity": spin, "sensors": sensors}, orbit=orbit), "stars")
    assert found.valid == (found.status == "tracking") == (angle_between(found.orientation, orientation) < 1e-12)
    return found.status


def test_a_star_tracker_is_blinded_within_its_exclusion_angles():
    sun = sun_position(J2000, np.zeros(1))[0]
    sun /= np.linalg.norm(sun)
    aside = np.cross(sun, [0, 0, 1]) / np.hypot(*sun[:2])

    def from_sun(degrees):
        return np.cos(np.radians(degrees)) * sun + np.sin(np.radians(degrees)) * aside

    limb = np.degrees(np.arcsin(EARTH_RADIUS / 7e6))
    by_day = [tracker_status(7000 * sun, from_sun(angle)) for angle in (29.9, 30.1, 159.9 - limb, 160.1 - limb)]
    assert by_day == ["sun", "tracking", "tracking", "earth"]
    assert tracker_status(-7000 * sun, from_sun(100), sun_exclusion=2) == "tracking"
    assert tracker_status((0, 0, 0), sun) == "sun"
    limited = [tracker_status((0, 0, 0), -sun, (0.03, spin, 0), max_angular_speed=0.05) for spin in (0.039, 0.041)]
    assert limited == ["tracking", "too_fast"]


def test_a_star_tracker_has_its_own_noise_in_roll():
    keys = {"type": "star_tracker", "cross_axis_noise": 1e-5, "roll_noise": 7e-5, "orientation": [0, 0.6, 0, 0.8]}
    found = readings(simulate({"xml": BALL, "sensors": {"stars": keys}}), "stars", 40)
    errors = (Rotation.from_quat(keys["orientation"]).inv() * Rotation.from_quat(found.orientation)).as_rotvec()
    assert errors.std(axis=0) == pytest.approx([7e-5, 1e-5, 1e-5], rel=0.04)
