"""Magnetometers and sun sensors."""

import math

import numpy as np
import pytest
from scenes import link, notes_text, robot, simulate
from scipy.spatial.transform import Rotation
from sensor_scenes import read, sensor, two_links

import onorbit
from validation.magnetic_cases import ORBIT, oracle_field

BY_DAY = ORBIT | {"mean_anomaly_ini": 180}
CUBE = robot(link("base", shape='<box size="1 1 1"/>'))


def facing_sun(*others, turn=(0, 0, 0), orbit=BY_DAY, xml=CUBE, **keys):
    craft = {"xml": xml, "frame": "sun", "orientation": Rotation.from_rotvec(turn).as_quat()}
    return simulate(craft | {"sensors": {"s": {"type": "sun_sensor", **keys}}}, *others, orbit=orbit, step=0.01)


def test_an_sdf_magnetometer_reads_the_field_at_its_place_in_its_axes():
    noise = '<magnetometer><y><noise type="gaussian"><stddev>2e-7</stddev><mean>1e-6</mean></noise></y></magnetometer>'
    xml = two_links(sensor("m", "magnetometer", f"<pose>0 0 0 0.3 -1 2</pose><update_rate>100</update_rate>{noise}"))
    sim = simulate({"xml": xml, "position": [1e5, -8e5, 3e5]}, orbit=ORBIT, step=0.01)
    tap = sim.device("craft_m_sensor").outputs["field"].tap()
    links = sim.tap(100)
    sim.advance(10)
    true = links.drain()
    axes = Rotation.from_quat(true.links[:, 0, 3:7]) * Rotation.from_euler("xyz", [0.3, -1, 2])
    error = tap.drain().magnetic_field - axes.inv().apply(
        oracle_field(true.time, true.orbit[:, :3] + true.links[:, 0, :3])
    )
    assert error.mean(axis=0) == pytest.approx([0, 1e-6, 0], abs=2e-8)
    assert error.std(axis=0) == pytest.approx([0, 2e-7, 0], abs=1e-8)
    assert "ignored" not in notes_text(sim)


def test_a_magnetometer_that_cannot_be_right_says_so():
    in_gauss = "<magnetometer><x><noise><stddev>0.0001</stddev></noise></x></magnetometer>"
    xml = two_links(sensor("m", "magnetometer", in_gauss))
    assert "A gauss is 1e-4 T" in notes_text(simulate(xml, orbit=ORBIT))
    assert "free space has no Earth" in notes_text(simulate(xml))
    assert "left out: the magnetic field" in notes_text(simulate(xml, orbit=ORBIT | {"time_start": "2035-01-01"}))


@pytest.mark.parametrize(("angle", "status"), [(0, "tracking"), (0.49, "tracking"), (0.51, "out_of_view")])
def test_a_sun_sensor_sees_within_its_cone_and_out_of_its_own_hull(angle, status):
    sample = read(facing_sun(turn=(0, 0, angle), field_of_view=1), "s")
    assert (sample.status, sample.valid) == (status, status == "tracking")
    wanted = [math.cos(angle), -math.sin(angle), 0] if sample.valid else [math.nan] * 3
    assert sample.direction == pytest.approx(wanted, abs=1e-9, nan_ok=True)
    assert sample.illumination == pytest.approx(math.cos(angle) * sample.valid)


def test_the_earth_hides_the_sun():
    sample = read(facing_sun(orbit=ORBIT | {"mean_anomaly_ini": 0}), "s")
    assert (sample.status, sample.illumination) == ("eclipse", 0)


@pytest.mark.parametrize(("angle", "status"), [(0.44, "tracking"), (0.47, "shaded"), (-0.6, "tracking")])
def test_its_own_wall_shades_it(angle, status):
    """The wall's edge is 1 m ahead and 0.5 m aside, at atan(0.5) = 0.464 rad."""
    wall = '<collision><origin xyz="1 -0.6 0"/><geometry><box size="1 0.2 2"/></geometry></collision>'
    xml = robot(link("base", shape='<box size="1 1 1"/>', inner=wall))
    assert read(facing_sun(turn=(0, 0, angle), xml=xml, position=[0.5, 0, 0]), "s").status == status
    assert read(facing_sun(turn=(0, 0, angle), xml=xml, position=[0.5, 0, 0], shading=False), "s").valid


def test_another_craft_shades_it_while_it_passes():
    sim = facing_sun({"xml": CUBE, "position": [9, 9, 9]})
    sim.device("craft1").set_pose([20, -1, 0], [0, 0, 0, 1], velocity=[0, 1, 0], frame="craft::sun")
    tap = sim.device("craft_s_sensor").outputs["sun"].tap(100)
    sim.advance(2)
    seen = tap.drain()
    assert seen.time[seen.status == "shaded"][[0, -1]] == pytest.approx([0.5, 1.5], abs=0.015)


def test_an_sdf_sun_sensors_noise_is_across_the_line():
    inner = "<gz:sun_sensor><field_of_view>3</field_of_view><noise><stddev>0.01</stddev></noise></gz:sun_sensor>"
    xml = two_links(f'<sensor name="s" type="custom" gz:type="sun_sensor">{inner}</sensor>')
    turn = Rotation.from_rotvec([0, 1.4, 0])
    sim = simulate({"xml": xml, "frame": "sun", "orientation": turn.as_quat()}, step=0.01)
    tap = sim.device("craft_s_sensor").outputs["sun"].tap(100)
    sim.advance(20)
    seen = turn.apply(tap.drain().direction)
    assert np.linalg.norm(seen, axis=1) == pytest.approx(1)
    assert seen[:, 1:].std(axis=0) == pytest.approx([0.01, 0.01], rel=0.06)


def test_a_field_of_view_in_degrees_is_refused():
    with pytest.raises(onorbit.InputError, match=r"field_of_view: 120 is more than 2π. Give radians"):
        facing_sun(field_of_view=120)
