"""The field, magnetorquers, residual dipoles and the controllers that use them."""

import math
from datetime import UTC, datetime

import numpy as np
import pytest
from scenes import joint, link, notes_text, robot, simulate, write_scenario
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.environment.igrf import field_in_eci
from onorbit.orbit.frames import eci_from_earth_fixed
from validation.magnetic_cases import BUS, CHECKS, INERTIA, ONLY_MAGNETIC, ORBIT, RODS, oracle_field

WHEELS = [
    {"name": f"w{i}", "axis": np.eye(3)[i], "inertia": 1e-5, "max_torque": 1e-3, "max_speed": 600} for i in range(3)
]
TUMBLING = {"angular_velocity": [0.05, -0.08, 0.06], "frame": "world"}


def flying(craft=(), **keys):
    keys = {"orbit": ORBIT, "environment": ONLY_MAGNETIC, "step": 0.05} | keys
    return simulate({"xml": BUS, "magnetorquers": RODS, **dict(craft)}, **keys)


def rods(sim):
    return sim.device("craft::magnetorquers")


def energy(sim):
    craft = sim.model("craft")
    return craft.momentum.angular @ craft.state("world").angular_velocity / 2


@pytest.mark.parametrize("check", CHECKS)
def test_magnetism_agrees_with_its_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case


def test_the_field_is_smooth_over_the_poles():
    epoch, now = datetime(2025, 1, 1, tzinfo=UTC), np.zeros(3)
    for z in (7e6, -7e6):
        places = np.array([[0, 0, z], [1, 0, z], [-1, 0, z]]) @ eci_from_earth_fixed(epoch, now)[0].T
        at, one, other = field_in_eci(epoch, now, places)
        assert at == pytest.approx((one + other) / 2, abs=1e-16)


def test_values_and_measures_are_those_of_each_models_place():
    def demand(measure, of, **keys):
        return {"name": measure + of, "measure": measure, "of": of, "below": 2, "when": "end", **keys}

    demands = [demand("magnetic_field", "craft", along=[0, 0, 1]), demand("eclipse_fraction", "craft")]
    behind = {"position": [-1.38e7, 0, 0], "orientation": [0.6, 0, 0, 0.8]}  # on the Earth's other side
    sim = flying(behind, orbit=ORBIT | {"mean_anomaly_ini": 0}, requirements=demands, duration=0.05)
    sim.advance(0.05)
    craft, state = sim.model("craft"), sim.model("craft").state("eci")
    here, there = oracle_field([0.05] * 2, np.array([sim.orbit.position, state.position]))
    assert sim.orbit.magnetic_field == pytest.approx(here, abs=1e-9)
    assert craft.magnetic_field == pytest.approx(there, abs=1e-9)
    assert sim.link("craft::base").magnetic_field == pytest.approx(there, abs=1e-9)
    assert (sim.orbit.eclipse_fraction, craft.eclipse_fraction) == (1, 0)
    # On 1 September the Sun has a right ascension of 10.7 h and a declination of 8.2°.
    x, y, z = craft.sun_direction
    assert (math.degrees(math.atan2(y, x)) / 15, math.degrees(math.asin(z))) == pytest.approx((10.7, 8.2), abs=0.05)
    along = Rotation.from_quat(state.orientation).inv().apply(there)[2]
    assert [verdict.value for verdict in sim.mission.verdicts] == pytest.approx([along, 0], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_each_link_feels_its_own_dipoles(seed):
    random = np.random.default_rng(seed)
    axes, levels, residual = random.normal(size=(3, 3)), random.uniform(-1, 1, 3), random.normal(size=3)
    xml = robot(link("base"), link("wing"), joint("hinge", "base", "wing", xyz=(0, 2, 0), rpy=random.normal(size=3)))
    links = ("wing", "base", "wing")
    coils = [{"name": f"c{i}", "link": links[i], "axis": axes[i], "max_dipole": 1} for i in range(3)]
    sim = flying({"xml": xml, "magnetorquers": coils, "residual_dipole": {"wing": residual}} | TUMBLING)
    rods(sim).set_dipoles(levels)
    sim.advance(2)
    own = levels[:, None] * axes / np.linalg.norm(axes, axis=1, keepdims=True)
    for name, dipole in (("base", own[1]), ("wing", own[0] + own[2] + residual)):
        state, wrench = sim.link(f"craft::{name}").state("eci"), sim.link(f"craft::{name}").wrenches()["magnetic"]
        wanted = np.cross(Rotation.from_quat(state.orientation).apply(dipole), oracle_field([2], state.position[None]))
        assert wrench.torque == pytest.approx(wanted[0], abs=3e-9)
        assert not wrench.force.any()


def test_a_scene_with_no_dipole_has_no_such_load_and_takes_any_date():
    sim = simulate({"xml": BUS, "residual_dipole": [0, 0, 0]}, orbit=ORBIT | {"time_start": "2040-01-01T00:00:00"})
    assert "magnetic" not in sim.names.wrench_sources
    with pytest.raises(onorbit.InputError, match=r"IGRF-14.* to 2030-01-01, but the run starts on 2040-01-01"):
        _ = sim.orbit.magnetic_field


@pytest.mark.parametrize("step", [0.05, "auto"])
def test_a_planned_fault_comes_on_time(step):
    """So heavy a craft hardly turns, and gains the integral of m × B."""
    coils = [RODS[0] | {"fault": {"type": "dead", "time": 7}}, RODS[1] | {"fault": {"type": "stuck", "time": 12}}]
    sim = flying({"xml": robot(link("base", 1, [1e3] * 3)), "magnetorquers": coils, "frame": "world"}, step=step)
    rods(sim).set_dipoles({"x": -0.4})
    times, places = np.arange(0.25, 20, 0.5), []
    for _ in times:
        sim.advance(0.25)
        places.append(sim.orbit.position)
        sim.advance(0.25)
    dipoles = np.column_stack([-0.4 * (times < 7), 0.5 * (times > 12), 0 * times])
    wanted = 0.5 * np.cross(dipoles, oracle_field(times, np.array(places))).sum(axis=0)
    assert sim.model("craft").momentum.angular == pytest.approx(wanted, abs=5e-9)
    assert rods(sim).read().dipole.tolist() == [0, 0.5]


def test_a_planned_fault_outlasts_an_earlier_one_that_is_repaired():
    sim = flying({"magnetorquers": [RODS[0] | {"fault": {"type": "stuck", "time": 2, "dipole": 0.3}}]})
    rods(sim).set_dipoles([0.1])
    rods(sim).fail("x", "dead")
    dipoles = []
    for _ in range(3):
        sim.advance(0.5 if not dipoles else 1)
        dipoles += rods(sim).read().dipole.tolist()
        rods(sim).repair("x")
    assert dipoles == [0, 0.1, 0.3]
    assert rods(sim).read().dipole.tolist() == [0.1]


def test_commands_are_clamped_and_faults_can_be_mended():
    sim = flying(phases=[{"name": "go", "set": {"craft::magnetorquers": {"dipoles": {"z": 0.25}}}}])
    with pytest.warns(onorbit.OnorbitWarning, match="dipole for 'x' was out of range"):
        rods(sim).set_dipoles({"x": 3})
    rods(sim).fail("y", "stuck", -0.1)
    sim.advance(0.1)
    assert rods(sim).read().dipole.tolist() == [0.5, -0.1, 0.25]
    rods(sim).repair("y")
    assert rods(sim).read().dipole.tolist() == [0.5, 0, 0.25]


@pytest.mark.parametrize("seed", range(4))
def test_b_dot_takes_energy_out_with_any_layout(seed):
    random = np.random.default_rng(seed)
    coils = [{"name": f"c{i}", "axis": random.normal(size=3), "max_dipole": random.uniform(0.05, 1)} for i in range(5)]
    coils[0]["fault"] = {"type": "dead"}
    sim = flying(TUMBLING | {"magnetorquers": coils[: 2 + seed]}, control={"b": {"type": "b_dot"}})
    energies = []
    for _ in range(10):
        energies.append(energy(sim))
        sim.advance(60)
    assert (np.diff(energies) < 0).all()
    assert rods(sim).read().dipole[1:].any()
    sim.device("b").update(active=False)
    assert not rods(sim).read().dipole.any()


@pytest.mark.parametrize("flaws", [{}, {"latency": 1}, {"misalignment": [0.1, 0, 0.2]}])
def test_b_dot_uses_its_magnetometers_readings_and_the_usual_gain(flaws):
    turn = Rotation.from_rotvec([0.3, 1, -2])
    sensors = {"m": {"type": "magnetometer", "rate": 1, "noise": 2e-7, "orientation": turn.as_quat(), **flaws}}
    strong = [rod | {"max_dipole": 100} for rod in RODS]
    control = {"b": {"type": "b_dot", "magnetometer": "m"}}
    sim = flying(TUMBLING | {"sensors": sensors, "magnetorquers": strong}, control=control)
    tap = sim.device("craft_m_sensor").outputs["field"].tap()
    sim.advance(3.5)
    last, now = turn.apply(tap.drain().magnetic_field[-2:])
    gain = 2 * math.sqrt(3.986004418e14 / 6.9e6**3) * (1 + math.sin(math.radians(80))) * INERTIA.min()
    assert rods(sim).read().dipole == pytest.approx(-gain * (now - last) / (now @ now), rel=1e-5)


def test_a_redundant_magnetorquer_cancels_one_that_is_stuck():
    spare = {"name": "spare", "axis": [-1, 0, 0], "max_dipole": 0.5, "fault": {"type": "stuck", "dipole": 0.3}}
    control = {"hold": {"type": "attitude", "target": {"frame": "world"}, "unloading": 0.002}}
    sim = flying({"magnetorquers": [*RODS, spare], "wheels": WHEELS, "frame": "world"}, control=control)
    sim.advance(5)
    assert rods(sim).read().dipole == pytest.approx([0.3, 0, 0, 0.3], abs=1e-5)


def test_a_saved_run_goes_on_with_the_same_bits(tmp_path):
    control = {
        "b": {"type": "b_dot", "magnetometer": "m"},
        "point": {"type": "attitude", "target": {"frame": "sun"}, "unloading": 0.01, "active": False},
    }
    phases = [{"name": "a", "duration": 6}, {"name": "b", "set": {"point": {"active": True}}}]
    craft = {
        "wheels": WHEELS,
        "sensors": {"m": {"type": "magnetometer", "noise": 1e-7}},
        "residual_dipole": [0, 0.1, 0],
    }
    sim = flying(TUMBLING | craft, control=control, phases=phases)
    sim.advance(2.3)
    rods(sim).fail("z", "dead")
    sim.device("b").update(gain=3e-4)
    sim.snapshot().save(tmp_path / "early.snapshot")
    sim.advance(5)
    sims = [sim, sim.copy(), onorbit.load_snapshot(tmp_path / "early.snapshot")]
    for each in sims:
        each.advance(12 - each.time)
    assert not sim.device("b").active
    assert rods(sim).read().dipole[:2].all()
    assert len({each.model("craft").state("world").orientation.tobytes() for each in sims}) == 1


def test_a_run_records_and_reports_it_all(tmp_path):
    sensors = {"m": {"type": "magnetometer"}, "s": {"type": "sun_sensor", "field_of_view": 6.28}}
    craft = {"xml": BUS, "magnetorquers": RODS, "sensors": sensors} | TUMBLING
    keys = {
        "orbit": ORBIT | {"mean_anomaly_ini": 180},
        "duration": 3,
        "step": 0.05,
        "control": {"b": {"type": "b_dot"}},
    }
    onorbit.run(write_scenario(tmp_path, craft, **keys), out=tmp_path / "run")
    recording = onorbit.read_recording(tmp_path / "run")
    field, place = recording["/magneticField/craft"]["magnetic_field"][0], recording["/OrbitPosition"]["position"][:1]
    assert field == pytest.approx(oracle_field([0], 1000 * place)[0], abs=1e-9)
    assert recording["/craft/m"]["magnetic_field"][0] == pytest.approx(field)
    assert recording["/craft/s"]["vector"][0] == pytest.approx(recording["/sunDirection/craft"]["vector"][0])
    assert recording["/craft/magnetorquer_states"]["data"][-1].all()
    assert recording["/magnetic/base"]["wrench.torque"][-1].all()
    page = (tmp_path / "run/report.html").read_text()
    assert all(title in page for title in ("Dipole", "Magnetometer", "Sun sensor", "Magnetic torque", "Eclipse and"))


def test_the_example_tells_its_story():
    sim = onorbit.load(onorbit.example_path("detumble"))
    sim.advance(sim._scenario.duration)
    assert [verdict.status for verdict in sim.mission.verdicts] == ["passed"] * 4
    assert sim.device("cubesat_sun_sensor").read().status in ("tracking", "eclipse")
    assert sim.time < sim._scenario.duration


def test_doubtful_runs_warn():
    assert "free space has no Earth" in notes_text(simulate({"xml": BUS, "magnetorquers": RODS}))
    with pytest.warns(onorbit.OnorbitWarning, match="'craft::base' turns by 1.5 rad between two runs"):
        flying({"angular_velocity": [0, 0, 3]}, control={"b": {"type": "b_dot"}}).advance(1)
    with pytest.warns(onorbit.OnorbitWarning, match="passed 2030-01-01, where IGRF-14 ends"):
        flying(orbit=ORBIT | {"time_start": "2029-12-31T23:59:59"}).advance(2)


@pytest.mark.parametrize(
    ("craft", "keys", "message"),
    [
        ({}, {"orbit": ORBIT | {"time_start": "2031-05-01T00:00:00"}}, r"magnetorquers\[0\]: .*starts on 2031-05-01"),
        ({}, {"orbit": ORBIT | {"time_start": "2029-12-31T00:00:00"}, "duration": 1e5}, "reaches 100000 s from 2029"),
        ({"magnetorquers": [RODS[0]] * 2}, {}, "'x' is used twice"),
        ({"magnetorquers": [RODS[0] | {"link": "bse"}]}, {}, "Did you mean 'base'"),
        ({"magnetorquers": [RODS[0] | {"axis": [0, 0, 0]}]}, {}, "axis: is not a direction"),
        ({"magnetorquers": [RODS[0] | {"fault": {"type": "stuck", "dipole": 2}}]}, {}, "dipole: it cannot stick at 2"),
        ({"residual_dipole": {"wing": [1, 0, 0]}}, {}, "residual_dipole: .*'wing', which is no link"),
        ({"magnetorquers": []}, {"control": {"b": {"type": "b_dot"}}}, "control.b: 'craft' has no magnetorquers"),
        ({}, {"control": {"b": {"type": "b_dot", "magnetometer": "m"}}}, "there is no magnetometer 'm'"),
        (
            {"wheels": WHEELS},
            {"control": {"b": {"type": "b_dot"}, "a": {"type": "attitude", "unloading": 0.01}}},
            "'b' commands the magnetorquers of 'craft' too",
        ),
        (
            {"wheels": WHEELS},
            {"control": {"a": {"type": "attitude", "unloading": 0.01, "unloading_from": "thrusters"}}},
            "has no thrusters",
        ),
    ],
)
def test_bad_keys_are_named(craft, keys, message):
    with pytest.raises(onorbit.InputError, match=message):
        flying(craft, **keys)
