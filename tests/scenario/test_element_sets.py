import json

import numpy as np
import pytest
from sgp4 import exporter, omm
from sgp4.api import Satrec

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.environment.gravity import GravityField
from onorbit.orbit.frames import eci_from_teme, rotated
from onorbit.scenario.orbits.reader import read_orbit
from validation.orbit_cases import VANGUARD, farthest

TIMES = np.array([0.0, 3000.0, 90_000.0])


def message(name, number, designator, motion, epoch="2026-01-01T06:00:00.250000"):
    return {
        "OBJECT_NAME": name,
        "OBJECT_ID": designator,
        "EPOCH": epoch,
        "MEAN_MOTION": motion,
        "ECCENTRICITY": 0.002,
        "INCLINATION": 51.6,
        "RA_OF_ASC_NODE": 10.5,
        "ARG_OF_PERICENTER": 20.5,
        "MEAN_ANOMALY": 30.5,
        "EPHEMERIS_TYPE": 0,
        "CLASSIFICATION_TYPE": "U",
        "NORAD_CAT_ID": number,
        "ELEMENT_SET_NO": 999,
        "REV_AT_EPOCH": 1,
        "BSTAR": 3e-4,
        "MEAN_MOTION_DOT": 0,
        "MEAN_MOTION_DDOT": 0,
    }


TUG, DEPOT = message("TUG (A)", 123, "2020-001A", 15.5), message("DEPOT 2", 100_456, "2021-002BC", 2.1)
DEBRIS = [message("DEB", number, f"2019-003{piece}", 14.2) for number, piece in ((7, "C"), (8, "D"))]


def record_of(fields):
    omm.initialize(record := Satrec(), {key: str(value) for key, value in fields.items()})
    return record


def as_csv(messages):
    return "\n".join(",".join(map(str, row)) for row in [messages[0], *(each.values() for each in messages)])


def as_keywords(messages):
    head = "CCSDS_OMM_VERS = 2.0\nCOMMENT EPOCH = 1\nCREATION_DATE =\nMEAN_ELEMENT_THEORY = SGP/SGP4\n"
    text = "\n".join(head + "".join(f"{key:20}= {value}\n" for key, value in each.items()) for each in messages)
    return text.replace("51.6", "51.6 [deg]")


def as_xml(messages):
    def segment(fields):
        tags = [f"<{key}>{value}</{key}>" for key, value in fields.items()]
        data = f"<meanElements>{''.join(tags[2:9])}</meanElements><tleParameters>{''.join(tags[9:])}</tleParameters>"
        return f"<omm><body><segment><metadata>{tags[0]}{tags[1]}</metadata><data>{data}</data></segment></body></omm>"

    return '<ndm xmlns="urn:x">' + "\n".join(map(segment, messages)) + "</ndm>"


def as_tles(messages):
    return "\n".join(
        "\n".join([f"0 {each['OBJECT_NAME']}", *exporter.export_tle(record_of(each))]) for each in messages
    )


FORMS = {"a.csv": as_csv, "a.kvn": as_keywords, "a.xml": as_xml, "a.json": json.dumps, "a.txt": as_tles}


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(tmp_path, notes):
    def read(name, text, key="include", **keys):
        (tmp_path / name).write_text(text)
        return read_orbit(
            Document(tmp_path / "s.yaml", {"orbit": {key: name, **keys}}), ["orbit"], GravityField(), notes
        )

    return read


def miss(setup, fields):
    """Against the sgp4 library's own reading."""
    record = record_of(fields)
    teme = 1000 * np.array([record.sgp4_tsince(time / 60)[1] for time in TIMES])
    return farthest(setup.orbit.states(TIMES).position, rotated(eci_from_teme(setup.orbit.epoch, TIMES), teme))


@pytest.mark.parametrize("name", FORMS)
def test_each_form_alone_and_in_a_list(read, notes, name):
    setup = read(name, FORMS[name]([TUG]))
    assert miss(setup, TUG) < 1e-3
    assert f"{setup.orbit.epoch:%Y-%m-%dT%H:%M:%S.%f}".startswith("2026-01-01T06:00:00.2")
    catalogue = FORMS[name]([TUG, *DEBRIS, DEPOT])
    for wanted in (123, "00123", "tug (a)", "2020-001A", "20001A"):
        assert miss(read(name, catalogue, satellite=wanted), TUG) < 1e-3
    for wanted in (100_456, "A0456", "Depot 2"):
        assert miss(read("gp.php", catalogue, "file", satellite=wanted), DEPOT) < 1e-3
    assert not list(notes)
    for keys, text in (
        ({}, "holds 4 satellites. Set `satellite`"),
        ({"satellite": "DEB"}, "2 satellites named 'DEB'.* 0*7 DEB, 0*8 DEB"),
        ({"satellite": "TUG"}, r"no satellite 'TUG'.*123 TUG \(A\)"),
        ({"satellite": 9}, "no satellite '9'"),
    ):
        with pytest.raises(InputError, match=text):
            read(name, catalogue, **keys)


@pytest.mark.parametrize("name", FORMS)
def test_a_run_keeps_only_the_set_that_it_used(read, tmp_path, name):
    setup = read(name, FORMS[name]([TUG, DEPOT]), satellite="DEPOT 2")
    (tmp_path / name).unlink()
    again = read_orbit(Document(tmp_path / "s.yaml", {"orbit": setup.resolved}), ["orbit"], GravityField(), Notes())
    assert np.array_equal(again.orbit.states(TIMES).position, setup.orbit.states(TIMES).position)
    assert "TUG" not in str(setup.resolved)


def test_what_the_library_refuses_is_not_needed(read, notes):
    fields = {key: TUG[key] for key in list(TUG)[2:9]} | {"NORAD_CAT_ID": 799_500_001, "EPOCH": "2026-001T06:00:00.25Z"}
    assert miss(read("a.json", json.dumps(fields), satellite=799_500_001), TUG | {"BSTAR": 0}) < 1e-3
    assert ["no BSTAR" in note.text for note in notes if note.is_warning] == [True]


def test_json_may_still_hold_keys(read):
    assert miss(read("keys.json", json.dumps({"omm": TUG})), TUG) < 1e-3
    assert read("keys.json", '{"semi_major_axis": 7000}').resolved["type"] == "kepler"


def test_space_tracks_text_values_and_its_tle_lines(read):
    fields = {key: str(value) for key, value in TUG.items()} | {
        "EPHEMERIS_TYPE": 0.0,
        "DECAY_DATE": None,
        "TLE_LINE1": VANGUARD[0],
    }
    assert miss(read("a.json", json.dumps([fields], indent=1)), TUG) < 1e-3


def test_a_history_gives_the_nearest_set_or_the_newest(read, notes):
    history = [TUG | {"EPOCH": f"2026-01-{day:02}T00:00:00.0", "MEAN_ANOMALY": day} for day in (1, 9, 5)]
    assert read("a.csv", as_csv(history), time_start="2026-01-04").resolved["omm"]["MEAN_ANOMALY"] == "5"
    assert not any(note.is_warning for note in notes)
    assert miss(read("a.txt", as_tles(history)), history[1]) < 1e-3
    assert any(note.is_warning and "newest" in note.text for note in notes)


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("a.csv", as_csv([TUG])[:-9], "a.csv:2: has 15 cells"),
        ("a.csv", as_csv([TUG | {"MEAN_MOTION": ""}]), "a.csv:2: has no MEAN_MOTION"),
        ("a.csv", as_csv([TUG | {"EPOCH": "01/02/2026"}]), "a.csv:2: EPOCH: .* is not a date"),
        ("a.csv", as_csv([TUG | {"EPHEMERIS_TYPE": 4}]), "EPHEMERIS_TYPE: '4' is not supported"),
        ("a.csv", as_csv([TUG]).split("\n")[0], "holds no element set"),
        ("a.kvn", as_keywords([TUG]).replace("SGP/SGP4", "DSST"), "MEAN_ELEMENT_THEORY: 'DSST'"),
        ("a.kvn", as_keywords([TUG | {"REF_FRAME": "EME2000"}]), "REF_FRAME: 'EME2000'"),
        ("a.kvn", as_keywords([TUG]).replace("[deg]", "[rad]"), "INCLINATION: is in 'rad'"),
        ("a.kvn", as_keywords([TUG]) + "BSTAR = 1", ":22: BSTAR: is given twice"),
        ("a.xml", as_xml([TUG])[:-9], "is not valid XML"),
        ("a.json", json.dumps([TUG])[:-9], "is not valid JSON"),
        ("a.json", json.dumps([TUG | {"ECCENTRICITY": 1.5}]), r"\[0\].ECCENTRICITY: 1.5 is out of range"),
        ("a.json", json.dumps([TUG | {"MEAN_MOTION": 19}]), "has decayed"),
        ("a.json", "[1]", "is not an OMM"),
        ("a.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[-12:],
)
def test_refusals(read, name, text, error):
    with pytest.raises(InputError, match=error):
        read(name, text)
