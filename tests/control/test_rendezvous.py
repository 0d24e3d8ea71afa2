"""Relative starts, burns, transfers, aborts and passive safety, against closed forms and SciPy's propagation."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation

from onorbit import InputError, load_snapshot
from onorbit.ros.messages import build_message
from onorbit.ros.table import subscription_table
from tests.base_craft import BUS, MASS, ON_OFF, TURNED, wheels
from tests.rendezvous_scenes import (
    CENTER,
    ENGINE,
    J2,
    LAYOUT,
    LOPSIDED,
    MU,
    OVAL,
    PERIOD,
    RATE,
    ROUND,
    ahead,
    eci,
    falling,
    finish,
    meet,
    now,
    seen,
)
from tests.ros_arm import ROS2
from tests.scenes import notes_text, simulate
from validation.rendezvous_cases import transfer


def test_a_start_holds_between_centres_of_mass():
    start = {"client": "client", "position": [3, -40, 5], "velocity": [0.01, 0.02, -0.03]}
    client = {"position": [500, 9000, 0], "angular_velocity": [0.1, 0.2, 0]}
    craft = {"xml": LOPSIDED, "start": start, "orientation": TURNED, "angular_velocity": [0, 0.3, 0.1]}
    sim = meet(craft, client=client, orbit=OVAL)
    np.testing.assert_allclose(now(sim), [start["position"], start["velocity"]], atol=1e-7)
    sim.advance(5)
    sim.reset()
    np.testing.assert_allclose(now(sim)[0], start["position"], atol=1e-7)


def test_a_curvilinear_start_stays_on_the_clients_circle():
    start = {"client": "client", "position": [0, -8000, 0], "curvilinear": True}
    path = ahead(meet({"start": start}, client={"start": {"position": [0, 0, 0]}}), PERIOD)
    angle = 8000 / 7143e3
    np.testing.assert_allclose(path, [[7143e3 * (math.cos(angle) - 1), -7143e3 * math.sin(angle), 0]] * 601, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_relative_elements_are_the_differences_of_the_elements(seed):
    a, longitude, *vectors = lengths = np.random.default_rng(seed).normal(size=6) * 500
    given = {"semi_major_axis": a, "mean_longitude": longitude, "eccentricity": vectors[:2], "inclination": vectors[2:]}
    orbit = OVAL | {"argument_of_perigee_ini": 70, "right_ascension_ini": 20}
    sim = meet({"start": {"client": "client", "relative_elements": given}}, orbit=orbit)

    def absolute(name):
        own = sim.model(name).elements
        e, perigee = own.eccentricity, own.argument_of_perigee
        anomaly = 2 * math.atan(math.sqrt((1 - e) / (1 + e)) * math.tan(own.true_anomaly / 2))
        node, latitude, tilt = own.right_ascension, perigee + anomaly - e * math.sin(anomaly), math.radians(40)
        angles = [latitude + node * math.cos(tilt), e * math.cos(perigee), e * math.sin(perigee), own.inclination]
        return np.array([own.semi_major_axis / 1e7, *angles, node * math.sin(tilt)])

    np.testing.assert_allclose(1e7 * (absolute("chaser") - absolute("client")), lengths, atol=1e-3)


@pytest.mark.parametrize("drift", [0, 30])
def test_a_safety_ellipse_on_a_circular_orbit_is_that_of_clohessy_and_wiltshire(drift):
    ellipse = {"radial": 50, "cross_track": 30, "center": -20, "phase": 1, "drift": drift}
    path, turns = (
        ahead(meet({"start": {"client": "client", "safety_ellipse": ellipse}}), PERIOD),
        np.linspace(0, 1, 601),
    )
    cos, sin = np.cos(1 + math.tau * turns), np.sin(1 + math.tau * turns)
    wanted = [50 * cos - drift / (3 * math.pi), -20 - 100 * sin + drift * turns, 30 * sin]
    np.testing.assert_allclose(path.T, wanted, atol=0.01)


def test_a_safety_ellipse_on_an_oval_orbit_closes_and_keeps_off_the_line_of_flight():
    ellipse = {"radial": 50, "cross_track": 50, "center": 200, "phase": 2}
    sim = meet({"start": {"client": "client", "safety_ellipse": ellipse}}, orbit=OVAL)
    path = ahead(sim, sim.model("client").elements.period)
    np.testing.assert_allclose(path[-1], path[0], atol=1e-3)
    assert np.abs(path[:, 0]).max() == pytest.approx(50, abs=0.05)
    assert np.hypot(path[:, 0], path[:, 2]).min() > 50 / 1.3 - 0.05


def test_a_safety_ellipse_does_not_drift_with_j2():
    start = {"client": "client", "safety_ellipse": {"radial": 50, "cross_track": 50, "center": -4000}}
    orbit = ROUND | {"mean_anomaly_ini": 45}
    path = ahead(meet({"start": start}, orbit=orbit, environment={"gravity": "j2"}), PERIOD, J2)
    assert abs(path[-1, 1] - path[0, 1]) < 2  # equal osculating axes would give 90 m


def test_a_co_rotating_start_is_at_rest_in_the_clients_frame():
    client = {"start": {"position": [5, 6, 7]}, "orientation": TURNED, "angular_velocity": [0.03, -0.02, 0.04]}
    sim = meet({"co_rotating_with": "client", "position": [-6, 1, 0]}, client=client)
    host, own = (sim.link(f"{name}::base").state("world") for name in ("client", "chaser"))
    arm = Rotation.from_quat(host.orientation).apply([-6, 1, 0])
    np.testing.assert_allclose(own.position, host.position + arm, atol=1e-12)
    np.testing.assert_allclose(own.velocity, host.velocity + np.cross(host.angular_velocity, arm), atol=1e-12)
    np.testing.assert_allclose([*own.orientation, *own.angular_velocity], [*host.orientation, *host.angular_velocity])


@pytest.mark.parametrize("engine", [False, True])
def test_a_transfer_on_an_oval_orbit_lands_where_an_independent_propagation_says(engine):
    for case in transfer(engine):
        print(case)
        assert case.error <= case.limit, case


def test_phases_hop_by_half_an_orbit_and_then_enter_a_safety_ellipse():
    done = {"of": "c", "measure": "burns_left", "below": 0}
    ellipse = {"radial": 40, "cross_track": 30, "phase": math.pi / 2}
    phases = [
        {"name": "hop", "set": {"c": {"transfer": {"position": [0, -300, 0], "orbits": 0.5}}}, "until": done},
        {"name": "enter", "set": {"c": {"transfer": {"safety_ellipse": ellipse, "time": 1500, "corrections": 1}}}},
    ]
    craft = {
        "start": {"client": "client", "position": [0, -1300, 0]},
        "thruster_layout": LAYOUT | {"type": "quads", "pwm_frequency": 2, "min_impulse": 0.005},
    }
    sim = meet(craft, {"facing": {"frame": "client"}}, phases=phases)
    sim.advance(PERIOD / 2 - 50)
    assert sim.device("c").read().delta_v == pytest.approx(1000 * RATE / 4, rel=0.005)
    sim.advance(200)
    assert sim.mission.phase == "enter"
    assert finish(sim).passive_safety == pytest.approx(40, abs=0.5)  # where it passes above and below
    assert not [note for note in sim.notes if note.is_warning]


@pytest.mark.parametrize("valve", [{}, ON_OFF])
def test_a_burn_turns_to_aim_the_engine_burns_what_tsiolkovsky_says_and_turns_back(valve):
    rocket = {"specific_impulse": 300} | valve
    craft = {
        "position": [0, -500, 0],
        "thrusters": [ENGINE | rocket],
        "thruster_layout": LAYOUT | rocket | {"specific_impulse": 1e9},
        "tanks": [{"name": "fuel", "propellant": 50}],
    }
    sim = meet(craft, {"engine": "main", "facing": {"frame": "client"}}, step=0.05)
    delta_v, before = np.array([-3.0, 4.0, 0.0]), falling(eci(sim, "chaser"), 400)
    sim.device("c").update(burn={"delta_v": delta_v, "frame": "world", "delay": 120})
    sim.advance(240)
    wanted = falling(before(120) + np.append([0, 0, 0], delta_v), 120)(120)
    np.testing.assert_allclose(eci(sim, "chaser")[3:], wanted[3:], atol=1e-3)
    np.testing.assert_allclose(eci(sim, "chaser")[:3], wanted[:3], atol=0.3)
    assert sim.model("chaser").mass == pytest.approx(250 * math.exp(-5 / (300 * 9.80665)), abs=1e-3)
    assert finish(sim).facing_error < 0.02


def test_a_craft_with_only_wheels_and_an_engine_raises_its_orbit():
    craft = {"thruster_layout": None, "thrusters": [ENGINE | {"position": [-0.5, 0, 0]}], "wheels": wheels()}
    sim = meet(craft, {"engine": "main", "burn": [0, 2, 0], "rate": 20}, step=0.05)
    finish(sim)
    speed = 7143e3 * RATE + 2
    assert sim.model("chaser").elements.semi_major_axis == pytest.approx(1 / (2 / 7143e3 - speed**2 / MU), abs=1)


def test_a_burn_does_not_hunt_though_each_command_fires_several_least_pulses():
    layout = LAYOUT | {"pwm_frequency": 4, "min_impulse": 0.05}
    for size in (0.0154, 0.0158, 0.0162):
        sim = meet({"position": [0, -500, 0], "thruster_layout": layout}, {"rate": 1, "burn": [0, size, 0]})
        sim.advance(8)
        assert sim.device("c").read().burns_left == 0
        assert abs(sim.device("c").read().delta_v_left) <= 2 * 4 * 0.05 / MASS


def test_passive_safety_follows_the_centre_of_mass_of_a_craft_that_sloshes():
    """The liquid starts with 0.1 m/s along the track, and so gives the whole a known drift."""
    tank = {"name": "fuel", "propellant": 50, "slosh": {"mass_fraction": 0.5, "frequency": 0.1}}
    craft = {"start": {"client": "client", "position": [0, -500, 0], "curvilinear": True}, "tanks": [tank]}
    demand = {"name": "safe", "measure": "passive_safety", "of": "chaser", "to": "client", "above": 1, "when": "end"}
    sim = meet(craft, requirements=[demand])
    state = eci(sim, "chaser")
    slip = -0.1 * state[3:] / np.linalg.norm(state[3:])
    sim.state["chaser_fuel_tank.rate"] = (
        Rotation.from_quat(sim.link("chaser::base").state("eci").orientation).inv().apply(slip)
    )
    times = np.arange(0, 2 * PERIOD)
    client, whole = (
        falling(eci(sim, "client"), times[-1]),
        falling(state + np.append([0, 0, 0], slip * 25 / 250), times[-1]),
    )
    wanted = np.linalg.norm((whole(times) - client(times))[:3], axis=0).min()
    for _ in range(4):
        sim.advance(1.25)
        assert sim.mission.verdicts[0].value == pytest.approx(wanted, abs=0.5)


def test_no_note_names_a_gain_that_it_lacks():
    tank = {"name": "fuel", "propellant": 200, "slosh": {"mass_fraction": 0.8, "frequency": 0.02}}
    sim = meet({"position": [0, -500, 0], "tanks": [tank], "thruster_layout": LAYOUT | {"specific_impulse": 200}}, {})
    assert "position_bandwidth" not in notes_text(sim)


@pytest.mark.parametrize("seed", range(3))
def test_passive_safety_is_the_closest_approach_of_the_coast(seed):
    random = np.random.default_rng(seed)
    start = {"client": "client", "position": (at := random.normal(size=3) * 200), "velocity": -at / 400}
    demand = {
        "name": "safe",
        "measure": "passive_safety",
        "of": "chaser",
        "to": "client",
        "above": 1,
        "horizon": 1,
        "when": "end",
    }
    sim = meet({"start": start}, {"horizon": 1}, orbit=OVAL, environment={"gravity": "j2"}, requirements=[demand])
    sim.advance(0.25)
    client, craft = (falling(eci(sim, name), 9900, J2) for name in ("client", "chaser"))

    def distance(time):
        return np.linalg.norm((craft(time) - client(time))[:3], axis=0)

    nearest = np.argmin(distance(np.arange(9900.0)))
    wanted = minimize_scalar(distance, bounds=(nearest - 1, nearest + 1)).fun
    assert [sim.mission.verdicts[0].value, sim.device("c").read().passive_safety] == pytest.approx(
        [wanted] * 2, abs=0.005
    )


def test_slosh_moves_neither_the_passive_safety_nor_the_orbit():
    slosh = {"mass_fraction": 0.5, "frequency": 0.05, "damping_ratio": 0}
    craft = {"position": [0, -500, 0], "tanks": [{"name": "fuel", "propellant": 100, "slosh": slosh}]}
    craft["thruster_layout"] = LAYOUT | {"specific_impulse": 200}
    craft["thrusters"] = [ENGINE | {"position": [0, -0.5, 0], "direction": [0, 1, 0], "specific_impulse": 300}]
    common = {"of": "chaser", "above": 0, "when": "end"}
    demands = [
        {"name": "safe", "measure": "passive_safety", "to": "client"},
        {"name": "a", "measure": "semi_major_axis"},
    ]
    sim = meet(craft, {"active": False}, environment={"drag": False}, requirements=[one | common for one in demands])
    sim.device("chaser::thrusters").set({"main": 1})
    sim.advance(0.25)
    sim.device("chaser::thrusters").set({"main": 0})
    found = []
    for _ in range(5):  # the hub's speed swings by 17 mm/s, which would be 32 m of the axis
        sim.advance(4)
        found.append([sim.device("c").read().passive_safety, *(one.value for one in sim.mission.verdicts)])
    assert np.ptp(found, axis=0) == pytest.approx([0, 0, 0], abs=2)
    assert found[-1][2] == pytest.approx(7143e3 + 2 * (25 / 300) / RATE, abs=0.5)


@pytest.mark.parametrize(
    ("place", "orbit"), [([0, -12, 0], ROUND), ([-12, 0, 0], OVAL), ([0, 0, 12], ROUND), ([5, 9, -6], OVAL)]
)
def test_an_abort_takes_over_from_an_approach_and_leaves_for_good(place, orbit):
    pilot = {"type": "flight", "model": "chaser", "target": {"frame": "client", "axes": "lvlh", "speed": 0.1}}
    sim = meet({"position": place}, {"active": False}, orbit=orbit, others={"pilot": pilot})
    sim.advance(20)
    sim.device("c").update(abort={"distance": 60})
    assert not sim.device("pilot").active
    status, period = finish(sim), sim.model("client").elements.period
    distances = np.linalg.norm(ahead(sim, 6 * period), axis=1)
    assert distances.min() > 9.5
    assert distances[50:].min() > 59
    assert status.delta_v < 0.3


def test_a_transfer_on_estimates_waits_for_them_and_lands_off_by_their_error():
    transfer = {"position": [0, -50, 0], "time": 200}
    control = {"engine": "main", "estimates": {"chaser": "own", "client": "other"}, "transfer": transfer}
    control["assumed"] = {"client": {"mass": 999, "inertia": [9, 9, 9]}}
    written = {"own": {"type": "estimate", "model": "chaser"}, "other": {"type": "estimate", "model": "client"}}
    sim = meet({"position": [0, -100, 0], "thrusters": [ENGINE]}, control, others=written)
    sim.advance(20)
    assert not sim.device("chaser::thrusters").read().impulse.any()
    assert sim.device("c").reads_true == {"joints of chaser", "mass of chaser", "thrust of chaser"}
    belief = np.array([0.0, 2.0, 3.0])
    while sim.time < 400 and sim.device("c").read().burns_left != 0:
        own = sim.link("chaser::base").state("world")
        sim.device("own").write(
            **{key: getattr(own, key) for key in ("position", "orientation", "velocity", "angular_velocity")}
        )
        sim.device("other").write(position=belief, orientation=[0, 0, 0, 1])
        sim.advance(0.25)
    arm = sim.link("chaser::base").state("world").position - belief
    np.testing.assert_allclose(Rotation.from_quat(sim.orbit.orientation).inv().apply(arm), [0, -50, 0], atol=0.5)


def test_a_burn_allows_for_delayed_commands():
    craft = {"position": [0, -100, 0], "thrusters": [ENGINE | {"position": [-0.5, 0, 0]}], "command_delay": 0.2}
    burn = {"delta_v": [2, 1, 0], "frame": "world", "delay": 100}
    sim = meet(craft, {"engine": "main", "rate": 2, "burn": burn}, step=0.1)
    wanted = falling(falling(eci(sim, "chaser"), 100)(100) + np.array([0, 0, 0, 2, 1, 0]), 60)(60)
    sim.advance(160)
    np.testing.assert_allclose(eci(sim, "chaser")[3:], wanted[3:], atol=1e-3)
    np.testing.assert_allclose(eci(sim, "chaser")[:3], wanted[:3], atol=0.5)


def test_a_burn_holds_while_the_craft_turns_fast():
    turning = {"frame": "world", "orientation": TURNED}
    sim = meet(
        {"position": [0, -100, 0]},
        {"target": turning, "burn": {"delta_v": [0.2, 0, 0.1], "frame": "world", "delay": 8}},
    )
    before = falling(eci(sim, "chaser"), 60)
    sim.advance(60)
    wanted = falling(before(8) + np.array([0, 0, 0, 0.2, 0, 0.1]), 52)(52)
    np.testing.assert_allclose(eci(sim, "chaser")[3:], wanted[3:], atol=1e-4)


def test_a_miss_of_a_safety_ellipse_does_not_become_a_drift():
    transfer = {"safety_ellipse": {"radial": 60, "cross_track": 50}, "time": 600}
    sim = meet(
        {"position": [0, -300, 0]}, {"transfer": transfer}, client={"thrusters": [ENGINE | {"position": CENTER}]}
    )
    sim.advance(100)
    sim.device("client::thrusters").pulse([0.02])
    finish(sim)
    path = ahead(sim, PERIOD)
    assert abs(path[0, 0] - 60) > 3
    np.testing.assert_allclose(path[-1], path[0], atol=1)


def test_automatic_steps_fly_the_same_transfer():
    control = {"rate": 2, "transfer": {"position": [10, -50, 5], "time": 900, "corrections": 2}}
    sim = meet({"position": [0, -300, 0]}, control, step="auto")
    finish(sim)
    np.testing.assert_allclose(seen(eci(sim, "client"), eci(sim, "chaser"))[0], [10, -50, 5], atol=0.1)


def test_a_burn_with_a_latched_client_gives_the_stack_its_delta_v():
    hand = {"hand": {"frame": "base", "position": [2, 0, 0], "target": "client::base"}}
    craft = {"position": [-2, 0, 0], "grippers": hand, "thrusters": [ENGINE]}
    sim = meet(craft, {"engine": "main", "burn": [0, -2, 0]}, client={"xml": BUS}, step=0.05)
    finish(sim)
    sim.advance(100)
    energy = sum(-MU / 2 / sim.model(name).elements.semi_major_axis for name in ("client", "chaser")) / 2
    radius = 7143e3 - 1
    assert energy == pytest.approx((radius * RATE - 2) ** 2 / 2 - MU / radius, abs=0.002 * radius * RATE)


def test_a_snapshot_in_the_middle_of_a_burn_goes_on_the_same(tmp_path):
    control = {
        "engine": "main",
        "engine_threshold": 0.01,
        "facing": {"frame": "client"},
        "transfer": {"position": [0, -50, 0], "time": 200},
    }
    sim = meet({"position": [0, -150, 0], "thrusters": [ENGINE]}, control)
    sim.advance(15)
    sim.snapshot().save(tmp_path / "burn.snapshot")
    twin = load_snapshot(tmp_path / "burn.snapshot")
    assert finish(twin) == finish(sim)
    np.testing.assert_array_equal(eci(twin, "chaser"), eci(sim, "chaser"))


def test_ros_commands_a_burn_and_an_abort_which_cuts_the_engine_and_turns_it():
    sim = meet({"position": [0, -100, 0], "thrusters": [ENGINE]}, {"engine": "main"})

    def send(name, **content):
        subscription = subscription_table(sim)[f"/control/c/{name}"]
        subscription.apply(build_message(ROS2, subscription.type, content))

    send("burn", x=0.0, y=2.0, z=0.0)
    while sim.device("c").read().delta_v < 0.3:
        sim.advance(0.25)
    send("abort")
    assert finish(sim).delta_v < 1.5
    distances = np.linalg.norm(ahead(sim, 6 * PERIOD), axis=1)
    assert distances.min() > 60
    assert distances[50:].min() > 99


def test_what_cannot_be_flown_is_warned_of():
    sim = meet({"position": [0, -100, 0]}, {"transfer": {"position": [0, -50, 20], "orbits": 0.5}})
    sim.advance(1)
    assert "will miss by 19.9 m" in notes_text(sim)
    dead = {"thrusters": [ENGINE], "faults": [{"thruster": "main", "type": "dead"}]}
    sim = meet(dead, {"engine": "main", "burn": [1, 0, 0]})
    sim.advance(200)
    assert "a burn is late, with 1 m/s still to give" in notes_text(sim)


@pytest.mark.parametrize(("kind", "count", "force"), [("corners", 24, 20), ("quads", 16, 10), ("pairs", 12, 10)])
def test_each_layout_flies_in_all_six_axes(kind, count, force):
    target = {"position": [1, 2, -1], "orientation": TURNED}
    craft = {"xml": BUS, "thruster_layout": LAYOUT | {"type": kind, "size": [1, 1.4, 0.8]}}
    sim = simulate(craft, step=0.05, control={"c": {"type": "flight", "target": target}})
    sim.advance(150)
    assert max(sim.device("c").read().position_error, sim.device("c").read().angle_error) < 1e-4
    assert not notes_text(sim)
    sim = simulate(craft | {"thrusters": [{"name": "*_mz", "max_thrust": 10}]})
    thrusters = sim.device("craft::thrusters")
    assert len(thrusters.names) == count
    thrusters.set([float(name.endswith("_mz")) for name in thrusters.names])
    sim.advance(1)
    state = sim.link("craft::base").state("world")
    np.testing.assert_allclose(
        [*state.velocity, *state.angular_velocity], [0, 0, -2 * force / MASS, 0, 0, 0], atol=1e-12
    )


@pytest.mark.parametrize(
    ("craft", "control", "orbit", "text"),
    [
        ({"start": {}}, None, ROUND, "start: names no place"),
        ({"start": {"position": [1, 0, 0]}, "position": [0, 0, 0]}, None, ROUND, "cannot go with `start`"),
        ({"start": {"position": [1, 0, 0], "client": "chaser"}}, None, ROUND, "no model 'chaser' comes before"),
        ({"start": {"position": [1, 0, 0]}, "root": "fixed"}, None, ROUND, "does not fly free"),
        ({"start": {"relative_elements": {"inclination": [0, 9]}}}, None, {"semi_major_axis": 7000}, "equatorial"),
        ({"co_rotating_with": "clint"}, None, ROUND, "client"),
        ({}, {"engine": "mian"}, ROUND, "there is no thruster 'mian'"),
        ({}, {"client": "chaser"}, ROUND, "is the craft that it flies"),
        ({}, {"transfer": {"position": [1, 0, 0]}}, ROUND, "needs one time of flight"),
        ({}, {"target": {"position": [1, 0, 0]}}, ROUND, "gives only the attitude"),
        ({}, {"burn": [1, 0, 0], "abort": True}, ROUND, "one manoeuvre at a time"),
        ({}, {}, None, "fall freely round the Earth"),
    ],
)
def test_mistakes_are_named(craft, control, orbit, text):
    with pytest.raises(InputError, match=text):
        meet(craft, control, orbit=orbit)
