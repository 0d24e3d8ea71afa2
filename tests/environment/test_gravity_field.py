"""The gravity field and the Earth's orientation against SciPy, brahe's figures and conservation laws."""

import math
from datetime import UTC, datetime

import erfa
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from scipy.special import lpmv
from typer.testing import CliRunner

import onorbit
from onorbit.base.errors import NOWHERE
from onorbit.base.notes import Notes
from onorbit.cli.main import app
from onorbit.environment.gravity import GravityField
from onorbit.environment.icgem import EGM2008, read_icgem
from onorbit.orbit.constants import EARTH_RADIUS, MU
from onorbit.orbit.frames import eci_from_earth_fixed
from tests.scenes import link, load_quietly, notes_text, robot, simulate, write_scenario

EPOCH = datetime(2021, 7, 17, 5, tzinfo=UTC)
FULL = {"degree": 70, "third_bodies": ["sun", "moon"]}
START = np.array([4e6, -3e6, 4.5e6, -2e3, 5e3, 5.5e3])
LOW = {"position": START[:3] / 1e3, "velocity": START[3:] / 1e3, "time_start": EPOCH.isoformat()}
HEAD = "A field of our own.\nearth_gravity_constant 3.986D14\nradius 6378000\nmax_degree 2\nend_of_head ====\n"
ROWS = "gfc 0 0 1 0\ngfc 2 0 -4.8417e-4 0 1e-12 0\ngfc 2 1 0 0\ngfc 2 2 2.4D-6 -1.4D-6\n"


def egm2008(degree, bodies=()):
    return GravityField.from_coefficients(*read_icgem(EGM2008, degree, None, NOWHERE, Notes()), bodies)


def pull(field, time, position):
    return field.at(EPOCH, np.array([time])).acceleration(np.array([position]))[0]


def flying(*models, gravity=FULL, orbit=LOW, **keys):
    return simulate(*models, orbit=orbit, environment={"gravity": gravity, "drag": False, "contacts": False}, **keys)


@pytest.mark.parametrize(("degree", "order"), [(1, 1), (2, 0), (5, 5), (12, 3), (30, 30)])
def test_the_pull_is_the_gradient_of_the_series_even_over_the_poles(degree, order):
    random = np.random.default_rng(degree)
    given = 1e-4 * random.normal(size=(degree + 1, order + 1, 2)) * np.tri(degree + 1, order + 1)[..., None]
    field = GravityField.from_coefficients(MU, EARTH_RADIUS, given, ()).at(EPOCH, np.zeros(6))

    def potential(own):
        radius, longitude = np.linalg.norm(own, axis=-1), np.arctan2(own[..., 1], own[..., 0])
        total = 0.0
        for n, m in np.argwhere(given[..., 0]).tolist():
            norm = (-1) ** m * math.sqrt((1 + (m > 0)) * (2 * n + 1) * math.factorial(n - m) / math.factorial(n + m))
            wave = given[n, m, 0] * np.cos(m * longitude) + given[n, m, 1] * np.sin(m * longitude)
            total += bool(n) * (EARTH_RADIUS / radius) ** n * norm * lpmv(m, n, own[..., 2] / radius) * wave
        return MU / radius * total

    own = np.vstack([Rotation.random(4, random).apply([6.7e6, 0, 0]), [[0, 0, 7e6], [0, 0, -6.5e6]]])
    wanted = (potential(own[:, None] + 200 * np.eye(3)) - potential(own[:, None] - 200 * np.eye(3))) / 400
    wanted -= MU * own / np.linalg.norm(own, axis=1, keepdims=True) ** 3
    assert field.acceleration(own @ field.axes[0].T) @ field.axes[0] == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize(
    ("epoch", "in_itrf", "acceleration"),
    [  # from brahe 1.8, two hours on. The first spans a leap second
        (
            datetime(2016, 12, 31, 23, tzinfo=UTC),
            [-4432848.381, -2299912.6, 4506690.278],
            [-5.228593426989, 3.921328293365, -5.899205129424],
        ),
        (EPOCH, [1124243.514, -4864378.452, 4508203.5], [-5.228444165584, 3.921347389583, -5.899189300984]),
    ],
)
def test_the_earths_orientation_and_egm2008_agree_with_brahe(epoch, in_itrf, acceleration):
    times = np.array([7200.0])
    assert START[:3] @ eci_from_earth_fixed(epoch, times)[0] == pytest.approx(in_itrf, abs=0.05)
    assert egm2008(70).at(epoch, times).acceleration(START[None, :3])[0] == pytest.approx(acceleration, abs=1e-9)


def test_the_sun_and_moon_pull_as_points_do_less_their_pull_on_the_earth():
    days, wanted = erfa.taitt(*erfa.utctai(*erfa.dtf2d("UTC", 2021, 7, 17, 5, 0, 0))), 0.0
    for mu, place in ((1.32712440041e20, -erfa.epv00(*days)[0]["p"]), (4.9028e12, erfa.moon98(*days)["p"])):
        place, sight = erfa.DAU * place, erfa.DAU * place - START[:3]
        wanted += mu * (sight / np.linalg.norm(sight) ** 3 - place / np.linalg.norm(place) ** 3)
    tide = pull(egm2008(0, ("sun", "moon")), 0, START[:3]) - pull(egm2008(0), 0, START[:3])
    assert tide == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("step", [2, "auto"])
def test_craft_near_and_far_each_fall_through_the_whole_field(step):
    field = egm2008(70, ("sun", "moon"))
    offsets = [[0] * 6, [300, -200, 100, 0.1, 0, 0], [900, 0, 0, 1, 0, 0], [-5e4, 1.3e5, 1.4e5, -140, 100, -150]]
    models = [{"xml": robot(link("base")), "frame": "world", "position": o[:3], "velocity": o[3:]} for o in offsets]
    sim = flying(*models, step=step)
    sim.advance(1500)

    def rate(time, flat):
        states = flat.reshape(-1, 6)
        pulls = field.at(EPOCH, np.full(len(states), time)).acceleration(states[:, :3])
        return np.hstack([states[:, 3:], pulls]).ravel()

    wanted = solve_ivp(rate, (0, 1500), (START + offsets).ravel(), "DOP853", rtol=1e-13, max_step=25).y[:, -1]
    found = [model.state("eci").position for model in sim.models.values()]
    assert found == pytest.approx(wanted.reshape(-1, 6)[:, :3], abs=2e-4)


def test_an_eccentric_orbit_is_integrated_through_its_perigee():
    molniya = {"type": "numerical", "semi_major_axis": 26600, "eccentricity": 0.75, "inclination": 63}
    sim = flying(
        robot(link("base")), orbit=molniya | {"mean_anomaly_ini": -20, "time_start": EPOCH.isoformat()}, step=5
    )
    field, start = egm2008(70, ("sun", "moon")), np.append(sim.orbit.position, sim.orbit.velocity)
    sim.advance(4000)
    wanted = solve_ivp(
        lambda t, y: [*y[3:], *pull(field, t, y[:3])], (0, 4000), start, "DOP853", rtol=1e-13, max_step=40
    )
    assert sim.orbit.position == pytest.approx(wanted.y[:3, -1], abs=1e-3)


@pytest.mark.parametrize(("offset", "share"), [(0, 1e-6), (3e6, 3e-4)])
def test_a_links_torque_is_that_on_its_points(offset, share):
    turn, arms = Rotation.from_rotvec([0.3, -0.8, 0.5]), np.diag([1.0, 2.0, 3.0])
    craft = {"xml": robot(link("base", 6, 2 * (14 - arms.diagonal() ** 2))), "orientation": turn.as_quat()}
    sim = flying(craft | {"frame": "world", "position": [-offset, -offset, 0]})
    field, center = egm2008(70, ("sun", "moon")), START[:3] - [offset, offset, 0]
    wanted = sum(np.cross(arm, pull(field, 0, center + arm)) for arm in turn.apply(np.vstack([arms, -arms])))
    assert sim.link("craft::base").wrenches()["gravity_gradient"].torque == pytest.approx(
        wanted, abs=share * np.linalg.norm(wanted)
    )


@pytest.mark.parametrize("distance", [500, 2e5])
def test_an_accelerometer_that_falls_far_from_the_reference_reads_nothing(distance):
    craft = {"xml": robot(link("base")), "position": [0, distance, 0], "sensors": {"imu": {"type": "imu"}}}
    sim = flying(craft)
    sim.advance(1)
    assert sim.device("craft_imu_sensor").read().linear_acceleration == pytest.approx([0, 0, 0], abs=1e-9)


def test_altitude_and_the_air_follow_the_true_pole():
    ball = robot(link("base", shape='<sphere radius="1"/>'))
    sim = simulate(ball, orbit=LOW, environment={"gravity": {"degree": 0}})
    axes = eci_from_earth_fixed(EPOCH, np.zeros(1))[0]
    height = erfa.gc2gd(erfa.WGS84, START[:3] @ axes)[2]
    assert sim.orbit.altitude == pytest.approx(height, abs=1e-3)
    assert abs(simulate(ball, orbit=LOW).orbit.altitude - height) > 10
    wind = START[3:] - np.cross(7.292115e-5 * axes[:, 2], START[:3])
    drag = sim.link("craft::base").wrenches()["drag"].force
    assert drag / np.linalg.norm(drag) == pytest.approx(-wind / np.linalg.norm(wind), abs=1e-6)


def test_nrlmsis_is_interpolated_to_its_own_values_through_a_low_perigee():
    air = {"type": "nrlmsis", "f107": 150, "f107a": 150, "ap": 4}
    orbit = {"semi_major_axis": 24400, "eccentricity": 0.73, "inclination": 28, "mean_anomaly_ini": -3}
    craft = {"xml": robot(link("base", 1e9, shape='<box size="1 1 1"/>')), "frame": "world"}
    sim = simulate(craft, orbit=orbit | {"atmosphere_angular_velocity": 0}, environment={"atmosphere": air}, step=1)
    for _ in range(12):
        sim.advance(50)
        wanted = 1.1 * sim.orbit.air_density * np.abs(sim.orbit.velocity).sum() * sim.orbit.velocity
        assert -sim.link("craft::base").wrenches()["drag"].force == pytest.approx(wanted, rel=5e-4, abs=0)


@pytest.mark.parametrize(
    ("air", "warns"), [({"type": "nrlmsis", "f107": 150, "f107a": 150, "ap": 4}, 1), ("ussa76", 0)]
)
def test_a_craft_that_leaves_the_references_air_is_a_warning(air, warns, recwarn):
    craft = {"xml": robot(link("base", 1e3, shape='<sphere radius="1"/>')), "position": [0, 0, 299e3]}
    sim = simulate(craft | {"velocity": [0, 0, 200]}, orbit=LOW, environment={"atmosphere": air}, step=1)
    for _ in range(3):
        sim.advance(10)
    told = [str(each.message) for each in recwarn if "300 km from the reference" in str(each.message)]
    assert [text.partition(" is ")[0] for text in told] == ["at 6 s 'craft::base'"] * warns


def test_mu_sets_the_period_of_a_kepler_orbit():
    sim = flying(robot(link("base")), gravity={"mu": 3.99e14}, orbit={"semi_major_axis": 7000}, step=10)
    sim.advance(1000)
    assert np.arctan2(*sim.orbit.position[1::-1]) == pytest.approx(1000 * math.sqrt(3.99e14 / 7e6**3))


def test_an_orbit_that_cannot_follow_the_field_and_a_date_past_the_data_are_told():
    sim = flying(robot(link("base")), orbit={"semi_major_axis": 7000, "time_start": "2150-01-01"})
    assert "Set `type: numerical`" in notes_text(sim)
    assert "orientation is known from 1973" in notes_text(sim)
    assert "orientation is known" not in notes_text(flying(robot(link("base"))))


def with_file(folder, text, **keys):
    (folder / "own.gfc").write_text(text)
    return write_scenario(folder, robot(link("base")), orbit=LOW, environment={"gravity": {"file": "own.gfc", **keys}})


UNNORMALISED = (
    f"gfc 2 2 {2.4e-6 * (5 / 12) ** 0.5} {-1.4e-6 * (5 / 12) ** 0.5}\ngfc 2 1 0 0\ngfc 2 0 {-4.8417e-4 * 5**0.5} 0"
)


@pytest.mark.parametrize("text", [HEAD + ROWS, "norm unnormalized\n" + HEAD + UNNORMALISED])
def test_a_files_own_constants_and_coefficients_are_used(text, tmp_path):
    sim = load_quietly(with_file(tmp_path, text))
    axes = eci_from_earth_fixed(EPOCH, np.zeros(1))[0]
    radial = pull(sim._scenario.environment.gravity, 0, 7e6 * axes[:, 0]) @ axes[:, 0]
    harmonics = 4.8417e-4 * 5**0.5 / 2 + 2.4e-6 * 15**0.5 / 2
    assert radial == pytest.approx(-3.986e14 / 7e6**2 * (1 + 3 * (6378 / 7000) ** 2 * harmonics), rel=1e-12)
    assert not [note for note in sim.notes if note.is_warning]


def test_a_snapshot_or_a_copy_needs_no_field_file_and_the_orbit_command_reads_one(tmp_path):
    path = with_file(tmp_path, HEAD + ROWS)
    sim = load_quietly(path)
    sim.advance(5)
    sim.snapshot().save(tmp_path / "kept.snapshot")
    rows = CliRunner().invoke(app, ["orbit", str(path), "--duration", "10", "--no-plot"]).stdout.splitlines()
    (tmp_path / "own.gfc").unlink()
    again = onorbit.load_snapshot(tmp_path / "kept.snapshot")
    twin = sim.copy()
    for each in (sim, again, twin):
        each.advance(5)
    assert again.orbit.position.tolist() == twin.orbit.position.tolist() == sim.orbit.position.tolist()
    assert 1e3 * np.array(rows[-1].split(",")[1:4], float) == pytest.approx(sim.orbit.position, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (HEAD + ROWS, {"degree": 3}, r"yaml:\d+.*degree 3 is too high: own.gfc ends at 2"),
        ("", {"file": None, "degree": 121}, "the built-in EGM2008 ends at 120"),
        (HEAD + ROWS, {"degree": 2, "order": 3}, "above the degree"),
        (HEAD + ROWS, {"mu": 398600.4}, "not km³/s²"),
        (HEAD + ROWS, {"third_bodies": ["venus"]}, "third_bodies"),
        (HEAD + ROWS, {"file": "none.gfc"}, "none.gfc"),
        (ROWS, {}, "has no line end_of_head"),
        (HEAD.replace("radius", "size") + ROWS, {}, "has no radius"),
        (HEAD.replace("6378000", "1738000") + ROWS, {}, r"gfc:3.*radius is"),
        (HEAD + ROWS[:-9], {}, r"gfc:9.*is no row"),
        (HEAD + ROWS[:-4], {}, r"gfc:9.*cannot be the Earth's"),
        (HEAD + ROWS.replace("2.4D-6", "nan"), {}, r"gfc:9.*not a number"),
        (HEAD + ROWS + ROWS, {}, r"gfc:10.*come twice"),
        (HEAD + "gfc 0 0 1 0", {}, "ends with no row of degree 2"),
    ],
)
def test_a_damaged_field_is_refused(text, keys, message, tmp_path):
    with pytest.raises(onorbit.InputError, match=message):
        load_quietly(with_file(tmp_path, text, **keys))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + ROWS.replace("gfc 2 1 0 0\n", ""), "1 missing rows count as zeros"),
        (HEAD + ROWS + "trnd 2 0 1e-11 0", "change with time is ignored"),
        (HEAD + UNNORMALISED, "Check `norm`"),
    ],
)
def test_a_doubtful_field_is_a_warning(text, message, tmp_path):
    assert message in notes_text(load_quietly(with_file(tmp_path, text)))
