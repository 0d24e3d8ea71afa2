import dataclasses
import sys

import numpy as np
import pytest
from scenes import rotor, sdf_joint, sdf_link, sdf_model, simulate

import onorbit
from onorbit.control.registry import CONTROLLERS, load_controller_type
from onorbit.control.status import STATUS_UNITS
from tests.base_craft import rockets, wheels
from tests.mission.test_mission import BALL, COMING, NEAR


def test_a_requirement_that_the_orbit_s_end_leaves_untested_has_not_passed():
    phases = [{"name": "wait", "duration": 1e4}, {"name": "close"}]
    points = [{"time": time, "position": [7000, time, 0]} for time in (0, 2, 4)]
    keys = {"orbit": {"type": "path", "points": points}, "phases": phases}
    sim = simulate(BALL, COMING, requirements=[NEAR | {"name": "it", "during": "close"}], **keys)
    assert sim.mission.passed
    sim.advance(5)
    assert sim.stop_reason
    assert not sim.mission.passed


def verdict(requirement, seconds=12, other=COMING, **keys):
    sim = simulate(BALL, other, requirements=[{"name": "it"} | requirement], **keys)
    for _ in range(3):
        sim.advance(seconds / 3)
        assert len(sim.mission.verdicts) == 1
    return sim.mission.verdicts[0]


@pytest.mark.parametrize(
    ("keys", "clearance"),
    [
        ({"radii": 1.5}, 0.5),
        ({"radii": 3}, -1),
        ({"radii": [1, 3, 1]}, -1),
        ({"radii": 3, "corridor": {"axis": [0, 5, 0], "half_angle": 0.9}}, 0.09),
    ],
)
def test_keep_out_gives_the_least_clearance(keys, clearance):
    passing = COMING | {"position": [-5, 2, 0]}
    found = verdict({"measure": "keep_out", "of": "craft1", "to": "craft"} | keys, 60, passing)
    assert found.status == ("passed" if clearance > 0 else "failed")
    if "corridor" not in keys:
        assert (found.value, found.time) == pytest.approx((clearance, 10))


def test_the_peak_contact_force_is_caught_between_recorded_samples():
    found = verdict({"measure": "contact_force", "of": "craft", "below": 100}, step=0.001)
    # At first touch the damper acts alone: twice the speed over the time constant, times the reduced mass.
    assert (found.status, found.time) == ("failed", pytest.approx(8, abs=0.003))
    assert found.value == pytest.approx(2 * 0.5 / 0.02 * 5, rel=0.1)


def test_attitude_is_judged_against_an_orientation():
    turning = {"xml": BALL, "position": [9, 0, 0], "angular_velocity": [0, 0, 0.01]}
    keys = {"measure": "angle", "of": "craft1", "orientation": [0, 0, np.sin(0.025), np.cos(0.025)], "below": 0.08}
    found = verdict(keys, other=turning)
    assert (found.status, found.value, found.time) == ("passed", pytest.approx(0.07), pytest.approx(12))


@pytest.mark.parametrize(
    ("keys", "status", "value"),
    [
        ({"during": "a"}, "failed", 5),
        ({"during": "b"}, "failed", 4),
        ({"during": "b", "when": "end"}, "passed", 2.5),
        ({"when": "end"}, "passed", 2),
        ({"during": "d"}, "untested", None),
    ],
)
def test_a_requirement_can_be_kept_to_phases_or_to_their_end(keys, status, value):
    phases = [{"name": name, "duration": duration} for name, duration in zip("abcd", (2, 3, 50, 1), strict=True)]
    found = verdict(NEAR | keys, 6, phases=phases)
    assert (found.status, found.value) == (status, value and pytest.approx(value))


def judged(*models, seconds=1, **requirement):
    sim = simulate(*models, requirements=[{"name": "it", **requirement}])
    sim.advance(seconds)
    return sim.mission.verdicts[0]


def test_a_submodel_is_measured_as_its_links():
    arm = f'<model name="arm">{sdf_link("tip")}</model>'
    model = sdf_model(sdf_link("base", mass=100), arm, sdf_joint("j", "base", "arm::tip", "fixed"))
    rocket = {"name": "aft", "direction": [1, 0, 0], "max_thrust": 9.80665, "specific_impulse": 10}
    tank = {"name": "fuel", "link": "arm::tip", "propellant": 1}
    entry = {"xml": model, "thrusters": [rocket], "tanks": [tank], "faults": [{"thruster": "aft", "type": "stuck"}]}
    assert judged(entry, of="craft::arm", measure="propellant_used", below=1).value == pytest.approx(0.1)


@pytest.mark.parametrize("when", ["always", "end"])
def test_an_infinite_value_is_judged_like_any_other(when):
    control = {"arm": {"type": "task_space", "hand": "wheel", "active": False}}
    requirement = {"name": "it", "of": "arm", "measure": "least_singular_value", "above": 0.1, "when": when}
    sim = simulate(rotor(), control=control, requirements=[requirement])
    sim.advance(0.1)
    assert [(verdict.status, verdict.value) for verdict in sim.mission.verdicts] == [("passed", np.inf)]


def test_every_number_that_a_device_gives_has_its_unit_in_a_demand():
    sensors = {kind: {"type": kind} for kind in ("imu", "gps", "odometry", "magnetometer", "contact")}
    sensors |= {kind: {"type": kind, "target": "craft1"} for kind in ("range_bearing", "relative_pose")}
    craft = {"xml": BALL, "thrusters": rockets(specific_impulse=200), "wheels": wheels(), "sensors": sensors}
    craft |= {"tanks": [{"name": "fuel", "propellant": 1}]}
    keys = {"control": {"pilot": {"type": "flight", "model": "craft"}}, "orbit": {"semi_major_axis": 7000}}
    demands = {"speed": "craft::wheels", "angle_error": "pilot", "thrust": "craft::thrusters"}
    requirements = [{"name": field, "of": of, "measure": field, "below": 500} for field, of in demands.items()]
    sim = simulate(craft, COMING, requirements=requirements, **keys)
    assert [one.demand.partition("≤ ")[2] for one in sim.mission.verdicts] == ["500 rad/s", "500 rad", "500 N"]

    outputs = [output for device in sim.devices.values() for output in device.outputs.values()]
    numbers = [
        (one, name) for one in outputs for name, value in vars(one.read()).items() if np.asarray(value).dtype == float
    ]
    bare = {name for output, name in numbers if name not in output._units}
    assert bare == {"time", "active", "saturated", "setpoint", "orientation", "covariance"}


def test_every_field_of_a_standard_status_has_a_unit_or_is_a_pure_number():
    modules = {sys.modules[load_controller_type(name).__module__] for name in CONTROLLERS}
    statuses = {one for module in modules for name, one in vars(module).items() if name.endswith("Status")}
    bare = {field.name for status in statuses for field in dataclasses.fields(status)} - STATUS_UNITS.keys()
    assert {name for name in bare if not name.startswith("ratio_")} == {
        *("time", "active", "valid", "limited", "saturated"),
        *("burns_left", "innovation", "least_singular_value", "markers_seen", "rejected"),
    }


def test_a_scan_is_refused_and_a_camera_s_constant_is_judged():
    sensors = {"lidar": {"type": "lidar"}, "eye": {"type": "camera", "width": 8, "height": 8}}
    with pytest.raises(onorbit.InputError, match="not a number or a vector"):
        judged({"xml": BALL, "sensors": sensors}, of="craft_lidar_sensor", measure="ranges", above=5)
    assert judged({"xml": BALL, "sensors": sensors}, of="craft_eye_sensor", measure="width", above=5).value == 8
