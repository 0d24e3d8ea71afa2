import json
import math
from datetime import UTC, datetime

import numpy as np
import pytest
from scenes import LOW_ORBIT, link, robot, simulate

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.documents.document import read_document
from onorbit.environment.gravity import NAMED_FIELDS
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.orbit.time_scales import J2000
from onorbit.scenario.orbits.reader import read_orbit
from validation.orbit_cases import LOW, VANGUARD, farthest, orbit_of

POINTS = [{"time": 0, "position": [7000, 0, 0]}, {"time": 100, "position": [7000, 700, 0]}]
DATED_POINTS = [point | {"time": f"2024-01-01T00:0{2 * n}:00.25"} for n, point in enumerate(POINTS)]
STATE = {"position": [7000, 0, 0], "velocity": [0, 7, 3]}
TIMES = np.array([0.0, 33.0, 90.0])


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(tmp_path, notes):
    def read(orbit, overrides=(), custom=None, gravity="j2"):
        (tmp_path / "s.yaml").write_text(json.dumps({"orbit": orbit}, indent=1))
        document = read_document(tmp_path / "s.yaml", notes).with_overrides(dict(overrides))
        return read_orbit(document, ["orbit"], NAMED_FIELDS[gravity], notes, custom)

    return read


def warnings(notes):
    return [str(note) for note in notes if note.is_warning]


def test_no_orbit_is_free_space(read):
    setup = read(None)
    assert (setup.orbit.is_free_space, setup.orbit.is_frozen, setup.orbit.epoch) == (True, False, J2000)
    assert (setup.publish_rate, setup.publish_orbit_parameters, setup.drag_coefficient) == (10, False, 2.2)


def test_pos_keys_make_a_frozen_point(read):
    orbit = read({"pos_y": 7000, "orientation_z": 0.707, "orientation_w": 0.707}).orbit
    assert (orbit.is_free_space, orbit.is_frozen) == (False, True)
    assert orbit.states(TIMES).position[2].tolist() == [0, 7e6, 0]
    assert orbit.states(TIMES).orientation[2] == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])


def test_onorbitros_files_load_unchanged(read, notes, shared):
    folder = shared / "models/onorbitros/orbit_publisher_pkg/config"
    orbit = read(str(folder / "dynamic_orbit.yaml"), gravity="point_mass").orbit
    assert (orbit.semi_major_axis, orbit.inclination, orbit.mean_anomaly) == pytest.approx([12e6, *[math.pi / 3] * 2])
    assert read(str(folder / "fixed_orbit.yaml")).orbit.is_free_space
    (warning,) = warnings(notes)
    assert "dynamic_orbit.yaml:28: angular_velocity" in warning


@pytest.mark.parametrize(
    "text", ["60", "060.0", "120/2", "(60.0*pi)/180.0", "PI/3", "deg(30*2)", "deg(60)", "rad(pi/3)"]
)
def test_angles(read, text):
    assert read(LOW | {"inclination": text}).orbit.inclination == pytest.approx(math.pi / 3)


def test_elements_hold_at_time_pass_perigee(read):
    keys = LOW | {"rate_of_right_ascension": "j2", "rate_argument_of_perigee": 1e-4}
    keys["time_pass_perigee"] = {"year": 2020, "mon": 0, "mday": 0}
    early, late = read(keys).orbit, read(keys | {"time_start": "2020-002T02:00:00+01:00"}).orbit
    assert early.epoch == datetime(2020, 1, 1, tzinfo=UTC)
    assert farthest(late.states(TIMES).position, early.states(TIMES + 90000).position) < 1e-5


def test_overrides_reach_into_an_orbit_file(read, tmp_path):
    (tmp_path / "o.yaml").write_text("semi_major_axix: 7000\ntime_start: {year: 2020, mon: 5}\neccentricity: 0.5\n")
    orbit = read("o.yaml", {"orbit.semi_major_axis": 20000, "orbit.time_start.year": 2021}).orbit
    assert (orbit.semi_major_axis, orbit.eccentricity, orbit.epoch) == (2e7, 0.5, datetime(2021, 5, 1, tzinfo=UTC))
    assert read({"semi_major_axix": 7000}, {"orbit.semi_major_axis": 8000}).orbit.semi_major_axis == 8e6
    with pytest.raises(InputError, match=r"o.yaml:3: eccentricity"):
        read("o.yaml")
    with pytest.raises(InputError, match=r"s.yaml \(override\).*eccentricity"):
        read("o.yaml", {"orbit.eccentricity": 2})
    (tmp_path / "p.yaml").write_text(json.dumps({"points": POINTS}))
    assert read("p.yaml", {"orbit.points.1.time": 50}).orbit.stop == 50


@pytest.mark.parametrize("key", ["time_start.year", "time_start.a.b", "inclination.x", "points.0.time.year"])
def test_an_override_below_a_single_value_of_an_orbit_file_is_refused(read, tmp_path, key):
    keys = {"time_start": "2020-05-06T07:00:00", "inclination": 0, "points": DATED_POINTS}
    (tmp_path / "o.yaml").write_text(json.dumps(keys))
    with pytest.raises(InputError, match=r"s.yaml \(override\).*is a single value"):
        read("o.yaml", {f"orbit.{key}": 2021})


def test_a_mapping_that_is_written_out_replaces_a_text_date_with_a_note(read, tmp_path, notes):
    (tmp_path / "o.yaml").write_text(json.dumps(LOW | {"time_start": "2020-05-06T07:00:00"}))
    orbit = read({"include": "o.yaml", "time_start": {"year": 2021}}, {"orbit.time_start.year": 2022}).orbit
    assert orbit.epoch == datetime(2022, 1, 1, tzinfo=UTC)
    assert any("'2020-05-06T07:00:00' is replaced as a whole" in note.text for note in notes)


def test_a_file_is_relative_to_the_file_that_names_it(read, tmp_path):
    (tmp_path / "orbits").mkdir()
    (tmp_path / "orbits/o.yaml").write_text("file: p.csv")
    (tmp_path / "orbits/p.csv").write_text("time,x,y,z\n0,7000,0,0\n9,7000,70,0\n")
    assert read("orbits/o.yaml").resolved["file"] == str(tmp_path / "orbits/p.csv")


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"pos_z": 8000.1, "atmosphere_angular_velocity": [0, 0, 1e-5]},
        LOW | {"inclination": "pi/7", "rate_of_right_ascension": "j2", "time_pass_perigee": {"year": 2011}},
        LOW | {"type": "numerical"},
        STATE,
        {"lines": VANGUARD},
        {"points": POINTS},
        {"points": DATED_POINTS},
    ],
)
def test_resolved_keys_give_the_same_bits(read, keys):
    first = read(keys)
    second = read(first.resolved)
    assert second.resolved == first.resolved
    np.testing.assert_equal(vars(second.orbit.states(TIMES)), vars(first.orbit.states(TIMES)))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"inclination": 5}, "semi_major_axis: is missing"),
        (LOW | {"semi_major_axis": 400}, "semi_major_axis: .*inside the Earth"),
        (LOW | {"semi_major_axis": 6778137}, "semi_major_axis: .*not metres"),
        (LOW | {"semi_major_axix": 7000}, "semi_major_axix: is another spelling"),
        (LOW | {"eccentricity": 0.2}, "eccentricity: .*inside the Earth"),
        (LOW | {"eccentricity": 1}, "eccentricity: 1 is not an ellipse"),
        (LOW | {"rate_of_right_ascension": 244.1444}, "rate_of_right_ascension: .*1 %"),
        (LOW | {"rate_argument_Of_perigee": -0.001}, "rate_argument_of_perigee: .*1 %"),
        (LOW | {"inclination": "__import__('os').getcwd()"}, "inclination: .*not an angle"),
        (LOW | {"inclination": "9**9**9"}, "not an angle"),
        (LOW | {"inclination": "1/0"}, "not an angle"),
        (LOW | {"inclination": "51,6"}, "not an angle"),
        (LOW | {"inclination": True}, "inclination: expected a number"),
        (LOW | {"inclinaton": 5}, "Did you mean 'inclination'"),
        (LOW | {"type": "keplar"}, "Did you mean 'kepler'"),
        (LOW | {"time_start": {"month": 3}}, "time_start.month: unknown key"),
        (LOW | {"time_start": {"mon": 13}}, "time_start: .*not a date"),
        (LOW | {"time_start": "01/02/2024"}, "time_start: .*not a date"),
        (LOW | STATE, "beside a state vector"),
        ({"position": [7000, 0, 0]}, "velocity: is missing"),
        (STATE | {"velocity": [0, 7500, 0]}, "velocity: .*not m/s"),
        (STATE | {"velocity": [0, 5, 0]}, "velocity: .*inside the Earth"),
        (STATE | {"position": [7e6, 0, 0]}, "position: .*not metres"),
        ({"pos_x": 400}, "pos_x: .*inside the Earth"),
        ({"orientation_w": 0}, "orientation_w: .*length"),
        ({"lines": VANGUARD[:1]}, "lines: is not one"),
        ({"lines": [*VANGUARD, VANGUARD[1]]}, "lines: is not one"),
        ({"lines": [VANGUARD[0], VANGUARD[1][:56]]}, "line 2 is cut short"),
        ({"lines": [VANGUARD[0], VANGUARD[1].replace("00005", "00006")]}, "line 1 is for satellite"),
        ({"lines": [VANGUARD[0], VANGUARD[1].replace("1859667", "9859667")]}, "decayed"),
        ({"points": POINTS[:1]}, "at least two"),
        ({"points": []}, "at least two"),
        ({"points": POINTS[::-1]}, r"points\[1\]: is not later"),
        ({"points": [POINTS[0], DATED_POINTS[1]]}, "mixes dates"),
        ({"points": [POINTS[0], POINTS[0] | {"time": 5}]}, "defines no lvlh"),
        ({"points": [POINTS[0], POINTS[1] | {"orientation": [0, 0, 0, 1]}]}, r"points\[0\]: has no orientation"),
        ({"points": DATED_POINTS, "time_start": "2023-01-01"}, "time_start: is outside the path"),
        ({"file": "absent.csv"}, "file: there is no file"),
        ("absent.yaml", "orbit: there is no file"),
        ({"include": None}, "include: is not a path"),
        (7000, "is not an orbit"),
    ],
)
def test_refusals_name_the_key(read, keys, message):
    with pytest.raises(InputError, match=r"s.yaml:\d+: .*" + message):
        read(keys)


@pytest.mark.parametrize(
    "lines",
    [
        [" ".join(line.split()) for line in VANGUARD],
        ["VANGUARD 1", *VANGUARD],
        ["0 STARLINK 2 1", *VANGUARD],
        "VANGUARD 1\n  " + " \n  ".join(VANGUARD) + "\n",
        " ".join(VANGUARD),
        [line.replace(" 00005", "     5") for line in VANGUARD],
        [line.replace(" 00005", " A0005") for line in VANGUARD],
    ],
)
def test_pasted_element_sets(read, notes, lines):
    position = read({"lines": lines}).orbit.states(TIMES).position
    assert np.array_equal(position, orbit_of({"lines": VANGUARD}).states(TIMES).position)
    assert not warnings(notes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lines": [VANGUARD[0][:-1] + "0", VANGUARD[1]]}, "checksum is 3"),
        ({"lines": VANGUARD, "time_start": "2001-01-01"}, "187 days"),
        (LOW | {"angular_velocity": 0.002}, "contradicts"),
        (LOW | {"type": "numerical", "rate_of_right_ascension": 1e-5}, "is not used"),
        (LOW | {"atmosphere_angular_velocity": 0.00418}, "rad/s"),
        ({"points": [POINTS[0] | {"time": 50}, POINTS[1]]}, "time 0 is this point"),
    ],
)
def test_warnings(read, notes, keys, message):
    read(keys, gravity="point_mass")
    (warning,) = warnings(notes)
    assert message in warning


class Circle(ReferenceOrbit):
    def __init__(self, radius):
        self.radius = radius

    def motion(self, times):
        out = self.radius * np.column_stack([np.cos(times / 1000), np.sin(times / 1000), 0 * times])
        return out, np.cross([0, 0, 1e-3], out), -1e-6 * out


def test_a_users_own_source(read):
    setup = read(LOW | {"drag_coefficient": 3}, custom=Circle(7e6))
    assert setup.drag_coefficient == 3
    assert setup.orbit.states(TIMES).angular_velocity[1] == pytest.approx([0, 0, 1e-3])
    assert read(setup.resolved, custom=Circle(7e6)).resolved == setup.resolved
    for custom, message in ((None, "comes from Python"), (Circle(7000), "not kilometres"), (Circle, "instance")):
        with pytest.raises(InputError, match=message):
            read(setup.resolved, custom=custom)


def test_a_fault_in_an_element_set_names_its_file(read, tmp_path):
    (tmp_path / "cut.tle").write_text(f"{VANGUARD[0]}\n{VANGUARD[1][:56]}")
    with pytest.raises(InputError, match=r"cut.tle:1: line 2 is cut short"):
        read("cut.tle")


@pytest.mark.parametrize(
    ("gravity", "keys", "warns"),
    [
        ("j2", {}, True),
        ("j2", {"inclination": 90}, True),
        ("j2", {"rate_argument_of_perigee": "j2"}, True),
        ("j2", {"rate_argument_of_perigee": "j2", "inclination": 90}, False),
        ("j2", {"rate_of_right_ascension": "j2"}, False),
        ("j2", {"rate_of_right_ascension": -5e-5}, False),
        ("j2", {"type": "numerical"}, False),
        ("point_mass", {}, False),
    ],
)
def test_j2_with_an_ellipse_that_does_not_precess_warns(gravity, keys, warns):
    sim = simulate(robot(link("base")), orbit=LOW_ORBIT | keys, environment={"gravity": gravity, "drag": False})
    found = [(note.where.key, "`type: numerical`" in note.text) for note in sim.notes if note.is_warning]
    assert found == [("orbit", True)] * warns
