import math
from datetime import UTC, datetime
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sgp4.api import Satrec

from onorbit.base.errors import SimulationError
from onorbit.environment.gravity import NAMED_FIELDS
from onorbit.orbit.constants import EARTH_FLATTENING, EARTH_RADIUS, MU
from onorbit.orbit.elements import elements_from_state
from onorbit.orbit.frames import eci_from_teme, rotated
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.kepler import KeplerOrbit, eccentric_anomaly
from onorbit.orbit.numerical import NumericalOrbit
from onorbit.orbit.spline import QuinticSpline
from onorbit.orbit.time_scales import seconds_between
from validation.orbit_cases import LOW, MOLNIYA, VANGUARD, cases, farthest, orbit_of

DEEP_SPACE = [
    "1 08195U 75081A   06176.33215444  .00000099  00000-0  11873-3 0   813",
    "2 08195  64.1586 279.0717 6877146 264.7651  20.2257  2.00491383225656",
]
DECAYING = [
    "1 22312U 93002D   06094.46235912  .99999999  81888-5  49949-3 0  3953",
    "2 22312  62.1486  77.4698 0308723 267.9229  88.7392 15.95744531 98783",
]
WAYPOINTS = [
    {"time": 0, "position": [7000, 0, 0], "velocity": [0, 7.5, 0], "orientation": [0, 0, 0, 1]},
    {"time": 700, "position": [5100, 4800, 300], "orientation": [0.6, 0, 0, 0.8]},
    {"time": 1500, "position": [-300, 7000, 100], "acceleration": [0, -0.008, 0], "orientation": [0, 0.6, 0, -0.8]},
]
SOURCES = {
    "kepler": MOLNIYA | {"rate_of_right_ascension": 5e-5, "rate_argument_of_perigee": -7e-5},
    "numerical": LOW | {"type": "numerical"},
    "tle": {"lines": DEEP_SPACE},
    "path with attitudes": {"points": WAYPOINTS},
    "path": {"points": [{key: point[key] for key in point if key != "orientation"} for point in WAYPOINTS]},
}


def test_validation_cases_are_within_their_limits():
    results = list(cases())
    assert results
    assert [case for case in results if not case.error <= case.limit] == []


@pytest.mark.parametrize("name", SOURCES)
def test_rates_are_the_derivatives(name):
    orbit, times, lapse = orbit_of(SOURCES[name], "j2"), np.linspace(10, 1400, 23), 0.02
    before, now, after = (orbit.states(times + offset) for offset in (-lapse, 0, lapse))
    if name != "tle":  # SGP4's own velocity is kept
        assert farthest((after.position - before.position) / (2 * lapse), now.velocity) < 2e-5
    assert farthest((after.velocity - before.velocity) / (2 * lapse), now.acceleration) < 1e-7
    turn = Rotation.from_quat(after.orientation) * Rotation.from_quat(before.orientation).inv()
    assert farthest(turn.as_rotvec() / (2 * lapse), now.angular_velocity) < 1e-10


@pytest.mark.parametrize("name", SOURCES)
def test_answers_do_not_depend_on_other_questions(name):
    times = np.random.default_rng(1).uniform(0, 1500 if "path" in name else 110_000, 7)
    together, orbit = orbit_of(SOURCES[name], "j2").states(times), orbit_of(SOURCES[name], "j2")
    for index in np.argsort(-times):
        alone = orbit.states(times[index : index + 1])
        for field, values in vars(alone).items():
            assert np.array_equal(values[0], getattr(together, field)[index]), field
    assert orbit.states(np.empty(0)).orientation.shape == (0, 4)


def test_lvlh_is_radial_along_track_and_normal():
    for angles in np.random.default_rng(2).uniform(0, math.tau, (30, 4)):
        states = KeplerOrbit(9e6, 0.2, *angles).states(np.linspace(0, 8000, 9))
        frame = Rotation.from_quat(states.orientation)
        for axis, direction in (([1, 0, 0], states.position), ([0, 0, 1], np.cross(states.position, states.velocity))):
            assert farthest(frame.apply(axis), direction / np.linalg.norm(direction, axis=1, keepdims=True)) < 1e-14


@pytest.mark.parametrize("eccentricity", [0, 1e-9, 0.3, 0.9, 0.999, 1 - 1e-12])
def test_keplers_equation_is_solved_to_full_precision(eccentricity):
    anomalies = np.append(np.geomspace(1e-8, 3.1, 40), -2.0)
    with localcontext(prec=60):
        sines = [
            sum((-1) ** k * Decimal(x) ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(30)) for x in anomalies
        ]
        means = [float(Decimal(x) - Decimal(eccentricity) * sine) for x, sine in zip(anomalies, sines, strict=True)]
    np.testing.assert_allclose(eccentric_anomaly(np.array(means), eccentricity), anomalies, rtol=4e-15)


def test_numerical_keeps_few_legs_and_can_go_back():
    orbit = NumericalOrbit([7e6, 0, 0], [0, 1, 0], NAMED_FIELDS["none"].at)
    for hour in (*range(0, 300, 7), 30, 2):
        assert orbit.states(np.array([3600.0 * hour + 5])).position[0, 1] == pytest.approx(3600 * hour + 5)
        assert len(orbit._legs) <= 8


def test_numerical_ends_on_the_ground():
    orbit = NumericalOrbit([EARTH_RADIUS + 1000, 0, 0], [-10, 1e-3, 0], NAMED_FIELDS["none"].at)
    assert orbit.end(0, 119) is None
    assert orbit.end(119, 500).time == pytest.approx(120, abs=1e-5)


@pytest.mark.parametrize("lines", [VANGUARD, DEEP_SPACE, DECAYING])
def test_tle_agrees_with_the_librarys_own_reader(lines):
    orbit, times = orbit_of({"lines": lines}), np.array([0.0, 6000.0])
    teme = rotated(eci_from_teme(orbit.epoch, times).mT, orbit.states(times).position)
    wanted = [Satrec.twoline2rv(*lines).sgp4_tsince(time / 60)[1] for time in times]
    assert farthest(teme, 1000 * np.array(wanted)) < 1e-3


def test_tle_can_start_later():
    later = orbit_of({"lines": VANGUARD, "time_start": "2000-06-28T00:50:19.733568"}).states(np.zeros(1))
    assert farthest(later.position, orbit_of({"lines": VANGUARD}).states(np.array([21600.0])).position) < 1e-4


def test_decay_is_found_however_the_run_is_split():
    orbit = orbit_of({"lines": DECAYING})
    end = orbit.end(0, 1e6)
    assert altitude(orbit.states(np.array([end.time])).position)[0] == pytest.approx(80e3, abs=100)
    assert end == next(found for start in range(0, 10**6, 777) if (found := orbit.end(start, start + 777)))
    with pytest.raises(SimulationError, match="decayed"):
        orbit.states(np.array([40000.0]))


def test_path_meets_its_attitudes_and_ends():
    orbit = orbit_of({"points": WAYPOINTS})
    orientation = orbit.states(np.array([0.0, 700, 1500])).orientation
    np.testing.assert_allclose(np.abs(np.vecdot(orientation, [point["orientation"] for point in WAYPOINTS])), 1)
    assert orbit.powered
    assert not orbit_of({"points": WAYPOINTS, "free_fall": True}).powered
    assert orbit.breakpoints(0, 1500).tolist() == [700]
    assert orbit.end(0, 1499) is None
    assert orbit.end(1499, 2000).time == 1500


@pytest.mark.parametrize("count", [2, 3, 4, 6, 30])
def test_spline_meets_whatever_is_given_and_is_smooth(count):
    random = np.random.default_rng(count)
    for share_missing in (0, 0.5, 0.8, 1):
        times, given = np.cumsum(random.uniform(0.5, 2, count)), random.normal(size=(3, count, 3))
        given[1:][random.random((2, count)) < share_missing] = np.nan
        spline, known = QuinticSpline(times, *given), ~np.isnan(given)
        np.testing.assert_allclose(np.array(spline.motion(times))[known], given[known], atol=1e-9)
        np.testing.assert_allclose(spline.motion(times - 1e-11), spline.motion(times + 1e-11), atol=1e-6)


def test_two_states_are_joined_by_a_cubic():
    ends, none = np.array([[0.0] * 3, [1.0] * 3]), np.full((2, 3), np.nan)
    position, _, _ = QuinticSpline(np.array([0.0, 1]), ends, 0 * ends, none).motion(np.array([0.25]))
    assert position[0] == pytest.approx(3 * 0.25**2 - 2 * 0.25**3)


def test_elements_are_recovered():
    random = np.random.default_rng(3)
    for _ in range(30):
        given = (random.uniform(7e6, 4e7), random.uniform(0.01, 0.9), random.uniform(0.1, 3), *random.uniform(0, 6, 2))
        found = elements_from_state(*KeplerOrbit(*given, math.pi).motion(np.zeros(1))[:2])
        period = math.tau * math.sqrt(given[0] ** 3 / MU)
        np.testing.assert_allclose(np.ravel(list(vars(found).values())), [*given, math.pi, period], rtol=1e-10)


@pytest.mark.parametrize(
    ("eccentricity", "inclination", "angles"),
    [(0, 1, (0.5, 0, 0.7)), (0.1, 0, (0, 1.2, 0)), (0, 0, (0, 0, 1.2)), (0, math.pi, (0, 0, 0.2))],
)
def test_elements_of_circular_and_equatorial_orbits(eccentricity, inclination, angles):
    found = elements_from_state(*KeplerOrbit(8e6, eccentricity, inclination, 0.5, 0.7).motion(np.zeros(1))[:2])
    assert (found.right_ascension[0], found.argument_of_perigee[0], found.true_anomaly[0]) == pytest.approx(angles)


@pytest.mark.filterwarnings("error")
def test_elements_of_states_that_are_no_ellipse():
    found = elements_from_state(
        np.array([[0, 0, 0], [7e6, 0, 0], [7e6, 0, 0]]), np.array([[0, 0, 0]] * 2 + [[0, 2e4, 0]])
    )
    assert not np.array(list(vars(found).values()))[:, :2].any()
    assert found.eccentricity[2] == pytest.approx(7e6 * 4e8 / MU - 1)
    assert found.period[2] == 0


def test_altitude_inverts_erfas_geodetic_coordinates():
    import erfa

    latitudes, heights = np.meshgrid(np.linspace(-math.pi / 2, math.pi / 2, 19), [-100, 0, 4e5, 3.6e7, 1e9])
    position = erfa.gd2gce(EARTH_RADIUS, EARTH_FLATTENING, 1.0, latitudes, heights)
    np.testing.assert_allclose(altitude(position), heights, atol=1e-6, rtol=0)


def test_leap_seconds_count():
    assert seconds_between(datetime(2016, 12, 31, 23, 59, tzinfo=UTC), datetime(2017, 1, 1, tzinfo=UTC)) == 61
