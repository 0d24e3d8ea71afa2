"""The frames `sun` and `nadir`, against ERFA, their definitions and the derivatives of their own poses."""

import erfa
import numpy as np
import pytest
from base_craft import fly
from own_parts import with_parts
from scenes import angle_between, joint, link, robot, simulate
from scipy.spatial.transform import Rotation

import onorbit
from onorbit import extend

ORBIT = {"semi_major_axis": 7400, "eccentricity": 0.05, "inclination": 63, "mean_anomaly_ini": 40}
ORBIT |= {"time_start": "2026-07-04T06:00:00"}
BUS = robot(link("bus", 10, (0.2, 0.3, 0.4), center=(0.1, -0.2, 0.05)))
JOINTED = robot(
    link("bus", 10, (0.2, 0.3, 0.4)),
    link("boom", 4, center=(0.5, 0, 0)),
    joint("hinge", "bus", "boom", xyz=(0.4, 0.1, 0)),
)
WHEELS = [
    {"name": name, "axis": axis, "inertia": 1e-3, "max_torque": 0.02, "max_speed": 600}
    for name, axis in zip("xyz", np.eye(3), strict=True)
]
FAR = {"position": [3e4, 4e5, -2e5], "velocity": [5, -20, 30]}


def flying(*models, **keys):
    return simulate(*models, **{"orbit": ORBIT, "environment": {"drag": False}} | keys)


def sun_in_eci(seconds):
    """The Earth's place less its motion in the light's time, which is the annual aberration."""
    earth = erfa.epv00(*erfa.taitt(*erfa.utctai(*erfa.dtf2d("UTC", 2026, 7, 4, 6, 0, 0.0))))[0]
    return -(earth["p"] + earth["v"] * (seconds - 499.0) / 86400) * erfa.DAU


def unit(vector):
    return vector / np.linalg.norm(vector)


def axes_in_eci(thing, frame):
    seen, true = thing.state(frame).orientation, thing.state("eci").orientation
    return (Rotation.from_quat(true) * Rotation.from_quat(seen).inv()).as_matrix().T


@pytest.mark.parametrize("seed", range(4))
def test_the_axes_are_those_of_the_crafts_own_place(seed):
    random = np.random.default_rng(seed)
    orbit = ORBIT | {key: random.uniform(0, 180) for key in ("inclination", "right_ascension_ini", "mean_anomaly_ini")}
    sim = flying(BUS, {"xml": JOINTED, "angular_velocity": random.normal(size=3) / 5} | FAR, orbit=orbit, step=0.05)
    sim.advance(20)
    craft = sim.model("craft1")
    state = craft.state("eci")
    _, y, z = axes_in_eci(craft, "nadir")
    assert z == pytest.approx(-unit(state.position), abs=1e-12)
    assert y == pytest.approx(-unit(np.cross(state.position, state.velocity)), abs=1e-12)
    x, y, _ = axes_in_eci(craft, "sun")
    assert x == pytest.approx(unit(sun_in_eci(20) - state.position), abs=1e-7)
    assert y @ erfa.ecm06(2451545.0, 0)[2] == pytest.approx(0, abs=3e-7)
    assert np.linalg.norm(craft.state("sun").position) < 1e-9
    assert axes_in_eci(sim.link("craft1::boom"), "nadir") == pytest.approx(axes_in_eci(craft, "nadir"), abs=1e-12)
    apart = np.linalg.norm(state.position - sim.model("craft").state("eci").position)
    assert np.linalg.norm(sim.model("craft").state("craft1::nadir").position) == pytest.approx(apart)


@pytest.mark.parametrize("frame", ["sun", "nadir"])
def test_rates_are_the_derivatives_of_poses(frame):
    craft = {"xml": JOINTED, "angular_velocity": [0.02, -0.03, 0.05], "joint_velocities": {"hinge": 0.1}} | FAR
    sim = flying(craft, step=0.001)
    device = sim.add_profile("p", "craft").export_link(
        "boom", from_frame="boom", to_frame=frame, relative_velocity=True
    )
    tap = device.outputs["motion"].tap(100)
    sim.advance(0.02)
    seen = tap.drain()
    turn = Rotation.from_quat(seen.orientation[2]) * Rotation.from_quat(seen.orientation[0]).inv()
    assert seen.angular_velocity[1] == pytest.approx(turn.as_rotvec() / 0.02, abs=1e-7)
    for value, rate in (
        ("position", "velocity"),
        ("velocity", "acceleration"),
        ("angular_velocity", "angular_acceleration"),
    ):
        values = getattr(seen, value)
        assert getattr(seen, rate)[1] == pytest.approx((values[2] - values[0]) / 0.02, abs=2e-7)
    assert sim.link("craft::boom").state(frame).velocity == pytest.approx(seen.velocity[2], abs=1e-12)


def test_nadir_rolls_with_the_orbits_plane():
    orbit = ORBIT | {"type": "numerical"}
    sim = flying({"xml": robot(link("bus")), "frame": "nadir"}, orbit=orbit, environment={"gravity": "j2"})
    assert np.linalg.norm(sim.model("craft").state("lvlh").angular_velocity) < 1e-11
    assert abs(sim.model("craft").state("world").angular_velocity @ unit(sim.orbit.position)) > 1e-7


@pytest.mark.parametrize("frame", ["sun", "nadir"])
def test_a_model_starts_and_is_placed_in_them(frame):
    turn, spin = [0.5, -0.5, 0.5, 0.5], [0.01, 0.02, -0.03]
    sim = flying({"xml": robot(link("bus")), "frame": frame, "orientation": turn, "angular_velocity": spin} | FAR)
    craft = sim.model("craft")
    assert angle_between(craft.state(frame).orientation, turn) < 1e-9
    assert craft.state(frame).angular_velocity == pytest.approx(spin, abs=1e-11)
    sim.device("craft").set_pose(orientation=[0, 0, 0, 1], angular_velocity=[0, 0, 0], frame=frame)
    assert angle_between(craft.state(frame).orientation, [0, 0, 0, 1]) < 1e-9
    assert craft.state("lvlh").position == pytest.approx(FAR["position"])


@pytest.mark.parametrize("frame", ["sun", "nadir"])
@pytest.mark.parametrize("key", ["target", "facing"])
def test_attitude_points_a_far_craft(frame, key):
    axis = [0, 1, 0] if key == "facing" else [1, 0, 0] if frame == "sun" else [0, 0, 1]
    aim = {"frame": frame} | ({"axis": axis} if key == "facing" else {})
    pointed = {"name": "pointed", "measure": "pointing_error", "of": "craft1", "to": frame, "axis": axis}
    sim = flying(
        BUS,
        {"xml": BUS, "wheels": WHEELS} | FAR,
        step=0.05,
        control={"point": {"type": "attitude", "model": "craft1", key: aim}},
        phases=[
            {"name": "slew", "until": {k: v for k, v in pointed.items() if k != "name"} | {"below": 1e-5}, "settle": 5}
        ],
    )
    sim.advance(300)
    assert 20 < sim.time < 300
    state = sim.model("craft1").state("eci")
    line = sun_in_eci(sim.time) - state.position if frame == "sun" else -state.position
    assert Rotation.from_quat(state.orientation).apply(axis) == pytest.approx(unit(line), abs=1.1e-5)


def test_a_sun_target_that_comes_late_changes_nothing_before_and_is_in_copies():
    sims = [
        flying({"xml": BUS, "wheels": WHEELS}, step=0.05, control={"point": {"type": "attitude"}}) for _ in range(2)
    ]
    sims[0].model("craft").state("sun")
    for sim in sims:
        sim.advance(40)
        sim.device("point").update(facing={"frame": "sun"})
        sim.advance(3)
    sims.append(sims[1].copy())
    for sim in sims:
        sim.advance(10)
    ends = [sim.model("craft").state("world").orientation.tolist() for sim in sims]
    assert ends[0] == ends[1] == ends[2]


def test_pointing_error_to_a_model_is_to_its_origin():
    aimed = {"name": "aimed", "measure": "pointing_error", "of": "craft", "to": "craft1", "axis": [0, 2, 0], "below": 1}
    sim = flying(BUS, {"xml": BUS, "position": [30, 40, 0]}, requirements=[aimed])
    sim.advance(sim.step)
    assert sim.mission.verdicts[0].value == pytest.approx(np.arctan2(3, 4), abs=1e-6)


def test_a_craft_does_not_point_at_the_place_where_it_is():
    aimed = {"name": "aimed", "measure": "pointing_error", "of": "craft", "to": "lvlh", "below": 0.01}
    sim = simulate({"xml": BUS, "orientation": [0, 0, 1, 0]}, requirements=[aimed])
    sim.advance(sim.step)
    assert (sim.mission.verdicts[0].status, sim.mission.verdicts[0].value) == ("failed", None)


def test_another_crafts_lvlh_is_faced_at_its_centre_of_mass_and_not_towards_the_earth():
    aimed = {"name": "aimed", "measure": "pointing_error", "of": "craft", "to": "craft1::lvlh", "below": 1}
    sim = flying(
        {"xml": BUS, "wheels": WHEELS},
        {"xml": BUS, "position": [30, 40, 0]},
        step=0.05,
        control={"point": {"type": "attitude", "model": "craft", "facing": {"frame": "craft1::lvlh"}}},
        requirements=[aimed],
    )
    sim.advance(100)
    assert sim.mission.verdicts[0].value == pytest.approx(np.arccos(unit(np.array([30.1, 39.8, 0.05]))[0]), abs=1e-6)
    own = sim.link("craft::bus").state("world")
    sight = sim.model("craft1").state("world").position - own.position
    assert Rotation.from_quat(own.orientation).apply([1, 0, 0]) == pytest.approx(unit(sight), abs=1e-4)


def test_a_link_named_sun_keeps_its_name():
    gears = robot(link("bus"), link("sun"), joint("gear", "bus", "sun", xyz=(3, 0, 0)))
    sim = flying({"xml": gears}, requirements=[{"name": "r", "measure": "distance", "of": "craft::sun", "below": 9}])
    sim.advance(sim.step)
    assert sim.mission.verdicts[0].value == pytest.approx(3)


def test_faults_are_named():
    with pytest.raises(onorbit.InputError, match=r"control.point.facing.frame: a craft has no frame 'nadir' without"):
        simulate({"xml": BUS, "wheels": WHEELS}, control={"point": {"type": "attitude", "facing": {"frame": "nadir"}}})
    with pytest.raises(onorbit.InputError, match=r"frame: a craft has no frame 'nadir' without an orbit"):
        simulate({"xml": BUS, "frame": "nadir"})
    with pytest.raises(onorbit.InputError, match=r"of: each model has a frame 'sun' of its own.*'craft::sun'"):
        flying(BUS, BUS, requirements=[{"name": "r", "measure": "angle", "of": "sun", "below": 1}])
    with pytest.raises(onorbit.InputError, match="Did you mean 'nadir'"):
        flying(BUS).model("craft").state("nadr")


def test_flight_keeps_station_sunward_of_a_craft_and_coasts_in_its_own_frame():
    sim = fly({"type": "flight", "target": {"frame": "craft1::sun", "position": [5, 0, 0]}}, others=[BUS], orbit=ORBIT)
    sim.advance(200)
    own, other = (sim.model(name).state("eci").position for name in ("craft", "craft1"))
    assert own - other == pytest.approx(5 * unit(sun_in_eci(200) - other), abs=0.01)
    sim.device("c").update(target={"frame": "nadir", "position": [5, 0, 0]})
    sim.advance(120)
    assert sim.device("c").read().force < 1e-3
    assert angle_between(sim.model("craft").state("nadir").orientation, [0, 0, 0, 1]) < 1e-3


class SunSail(extend.Force):
    """Pushes with 1 N away from the Sun."""

    def __init__(self, keys, setup):
        self.own, self.sun = setup.frame(position="center"), setup.frame("sun")

    def evaluate(self, time):
        self.own.force = -self.sun.rotation[:, 0]


def test_a_users_part_follows_them():
    sim = with_parts(BUS, {"sail": SunSail}, orbit=ORBIT)
    [force] = [wrench.force for source, wrench in sim.link("craft::bus").wrenches().items() if "sail" in source]
    assert force == pytest.approx(-unit(sun_in_eci(0) - sim.orbit.position), abs=1e-7)


def test_a_craft_that_has_burnt_has_an_orbit_and_an_lvlh_of_its_own():
    """After a kick backwards, it is at its perigee half a period later."""
    radius, mu = 7.1e6, 3.986004418e14
    speed = (mu / radius) ** 0.5 - 60
    axis = 1 / (2 / radius - speed**2 / mu)
    perigee, half = 2 * axis - radius, np.pi * (axis**3 / mu) ** 0.5
    wanted = {"altitude": perigee - 6378137, "perigee_altitude": perigee - 6378137, "eccentricity": radius / axis - 1}
    checks = [{"name": name, "measure": name, "of": "craft", "above": 0} for name in wanted]
    craft = {"xml": robot(link("base", center=(0.5, 0, 0))), "velocity": [0, -60, 0], "position": [-0.5, 0, 0]}
    sim = simulate(craft, orbit={"semi_major_axis": 7100}, step=half / 1000, requirements=checks)
    sim.advance(half)
    model = sim.model("craft")
    assert [verdict.value for verdict in sim.mission.verdicts] == pytest.approx(list(wanted.values()), rel=1e-5)
    assert (model.altitude, model.elements.period) == pytest.approx((wanted["altitude"], 2 * half), rel=1e-5)
    assert (sim.orbit.altitude, model.elements.apogee_altitude) == pytest.approx([radius - 6378137] * 2, rel=1e-5)
    seen = model.state("craft::lvlh")
    assert seen.position == pytest.approx([0, 0, 0], abs=1e-6)
    in_world = model.state("world")
    own_axes = Rotation.from_quat(in_world.orientation) * Rotation.from_quat(seen.orientation).inv()
    assert own_axes.as_matrix() == pytest.approx(np.diag([-1, -1, 1]), abs=1e-5)
    assert in_world.angular_velocity[2] - seen.angular_velocity[2] == pytest.approx(speed * radius / perigee**2, 1e-5)
