from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.cli.lone_orbit import read_orbit_alone
from validation.orbit_cases import LOW, VANGUARD, farthest, orbit_of

TABLE = "time,x,y,z,vx,vy,vz\n0,7000.5,0,0,0,7.5,0\n60,6985.5,450,0,-0.5,7.25,0\n120,6940.5,898,0,,,\n"
STK_REPORT = """Satellite-Tug:  ICRF Position & Velocity

       Time (UTCG)        x (km)    y (km)    z (km)    vx (km/sec)    vy (km/sec)    vz (km/sec)
-----------------------   ------    ------    ------    -----------    -----------    -----------
1 Feb 2024 00:00:00.000   7000.5       0.0       0.0            0.0           7.50            0.0
1 Feb 2024 00:01:00.000   6985.5     450.0       0.0           -0.5           7.25            0.0
1 Feb 2024 00:02:00.000   6940.5     898.0       0.0
"""
EXACT, START = orbit_of(LOW), datetime(2024, 2, 1, tzinfo=UTC)
TIMES = np.linspace(0, 1200, 97)


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(tmp_path, notes):
    def read(text, name="p.oem", **overrides):
        (tmp_path / name).write_text(text)
        return read_orbit_alone(tmp_path / name, overrides, notes)[0]

    return read


def segment(first, last, system="UTC", ahead=0.0, start=START, **metadata):
    times = np.arange(first, last + 1.0, 60)
    rows = np.hstack(EXACT.motion(times)[:2]) / 1000
    dates = [f"{start + timedelta(seconds=time + ahead):%Y-%m-%dT%H:%M:%S.%f}" for time in times]
    metadata = {"OBJECT_ID": "A", "CENTER_NAME": "Earth", "REF_FRAME": "GCRF", "TIME_SYSTEM": system} | metadata
    head = ["META_START", *(f"{key} = {value}" for key, value in metadata.items()), "META_STOP", "COMMENT a = b"]
    return "\n".join(head + [" ".join([date, *map(str, row)]) for date, row in zip(dates, rows, strict=True)]) + "\n"


def oem(*segments):
    return "CCSDS_OEM_VERS = 2.0\nORIGINATOR = TEST\n" + "COVARIANCE_START\nEPOCH = 1\n1.0\nCOVARIANCE_STOP\n".join(
        segments
    )


def miss(orbit):
    return farthest(orbit.states(TIMES).position, EXACT.states(TIMES).position)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        TABLE.replace(",,,", "").replace(",", "  "),
        "My path\n\n# time,x,y,z\n" + TABLE.replace("\n", ",\n\n").replace(",", " , "),
        "# " + TABLE.replace(",,,", ",nan,nan,nan"),
        TABLE.replace("time,x,y,z,vx", '"Time (s)",X [km],pos_y,position.z,vx_km_s'),
        TABLE.replace("time,x,y,z,vx,vy,vz", "EPOCH,X,Y,Z,X_DOT,Y_DOT [km/s],zdot"),
        TABLE.replace("time,x,y,z,vx", '"Time (EpSec)","x (km)","y (km)","z (km)","vx (km/sec)"'),
        STK_REPORT,
        "t_min,vx_m_s,vy_m_s,vz_m_s,x_m,y,z\n0,0,7500,0,7000500,0,0\n1,-500,7250,0,6985500,450,0\n2,,,,6940500,898,0",
        TABLE.replace("\n0,", "\n31 Dec 2016 23:59:00.000,")
        .replace("\n60,", "\n2016-12-31T23:59:60Z,")
        .replace("\n120,", "\n2017/01/01 00:00:59,"),
    ],
)
def test_tables_as_people_write_them(read, text):
    times = np.array([0, 50.0, 110])
    assert np.array_equal(read(text, "p.csv").states(times).position, read(TABLE, "p.csv").states(times).position)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time", "when", ":1: has no header"),
        ("vz", "speed", ":1: has no column vz"),
        (",x,", ",x (ft),", "'ft' is not a unit"),
        ("450", "4S0", ":3: y: '4S0' is not a usable number"),
        ("450", '"450,5"', ":3: y: '450,5'"),
        ("450", "450,5", ":3: has 8 cells"),
        ("7.25", "", ":3: gives only part of its velocity"),
        ("7.25", "7250", ":3: is faster"),
        ("6985.5", "6985500", ":3: is too far"),
        ("6985.5", "600", ":3: is inside the Earth"),
        ("\n60,", "\n0.0007,", ":3: is reached at over 100 km/s"),
        ("120,", "60,", ":4: is not later"),
        ("\n0,", "\n01/02/2024,", ":2: time: '01/02/2024' is not a date"),
    ],
)
def test_refused_tables(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TABLE.replace(old, new), "p.csv")


@pytest.mark.parametrize(("system", "ahead"), [("UTC", 0), ("TAI", 37), ("GPS", 18), ("TT", 69.184), ("TDB", 69.18474)])
def test_time_systems(read, system, ahead):
    orbit = read(oem(segment(0, 1200, system, ahead)))
    assert abs((orbit.epoch - START).total_seconds()) < 5e-5
    assert miss(orbit) < 0.01


@pytest.mark.parametrize("second_start", [480, 600, 600.001, 660])
def test_segments_that_overlap_meet_or_leave_a_step(read, notes, second_start):
    assert miss(read(oem(segment(0, 600), segment(second_start, 1200)))) < 1e-3
    assert not any(note.is_warning for note in notes)


def test_ccsds_titles_of_the_acceleration(read):
    titles = "EPOCH,X,Y,Z,X_DDOT [km/s**2],Y_DDOT,Z_DDOT (m/sec^2)\n"
    orbit = read(titles + "0,7000,0,0,-0.008,0.001,2\n60,6985,450,0,,,", "p.csv")
    assert orbit.motion(np.zeros(1))[2][0] == pytest.approx([-8, 1, 2])


def test_a_report_in_another_frame_warns(read, notes):
    read(STK_REPORT.replace("ICRF", "TEMEOfDate"), "p.txt")
    assert any("names the frame TEMEOfDate" in note.text and note.is_warning for note in notes)


def test_one_object_of_several(read):
    text = oem(segment(0, 600, ahead=9), segment(0, 1200, OBJECT_ID="1998-067-A", OBJECT_NAME="ISS"))
    assert all(miss(read(text, satellite=name)) < 1e-3 for name in ("iss", "1998-067A"))
    with pytest.raises(InputError, match="satellite: picks from an OEM"):
        read(TABLE, "p.csv", satellite="ISS")


def test_usable_span_and_chosen_start(read):
    usable = {"USEABLE_START_TIME": "2024-032T00:00:00", "USEABLE_STOP_TIME": "2024-032T00:20:00"}
    orbit = read(oem(segment(-120, 1320, **usable)))
    assert (orbit.epoch, orbit.end(0, 1e4).time) == (START, 1200)
    assert miss(orbit) < 1e-3
    assert miss(read(oem(segment(-600, 1200)), time_start="2024-02-01")) < 1e-3


def test_a_jump_between_segments_warns(read, notes):
    read(oem(segment(0, 600), segment(660, 1200, ahead=-60)))
    assert any("jumps" in note.text and note.is_warning for note in notes)


@pytest.mark.parametrize(
    ("frame", "position", "velocity"),
    [  # Vallado's worked example of the reductions, without measured corrections to the nutation
        ("EME2000", "5102.5096 6123.01152 6378.1363", "-4.7432196 0.7905366 5.53375619"),
        ("MOD", "5094.0290167 6127.8709363 6380.2478885", "-4.746262495 0.786014149 5.531791025"),
        ("TOD", "5094.5147804 6127.3664612 6380.3445328", "-4.746088567 0.786077222 5.531931288"),
        ("TEME", "5094.18016210 6127.64465950 6380.34453270", "-4.746131487 0.785818041 5.531931288"),
        ("ITRF2000", "-1033.4793830 7901.2952754 6380.3565958", "-3.225636520 -2.872451450 5.531924446"),
    ],
)
def test_frames(read, frame, position, velocity):
    later = " ".join(map(str, np.array(position.split(), float) + np.array(velocity.split(), float)))
    text = f"META_START\nCENTER_NAME = EARTH\nREF_FRAME = {frame}\nTIME_SYSTEM = UTC\nMETA_STOP\n"
    text += f"2004-04-06T07:51:28.386009 {position} {velocity}\n2004-04-06T07:51:29.386009 {later} {velocity}"
    states = read(oem(text)).states(np.zeros(1))
    assert farthest(states.position, [5102508.958, 6123011.401, 6378136.928]) < 1
    assert farthest(states.velocity, [-4743.22016, 790.53650, 5533.75528]) < 1e-3


def test_text_files_are_told_by_their_content(read):
    assert miss(read(oem(segment(0, 1200)), "ephemeris.txt")) < 1e-3
    assert read("\n".join(["VANGUARD 1", *VANGUARD]), "set.txt").epoch.year == 2000


def test_xml_form(read):
    names = ("EPOCH", "X", "Y", "Z", "X_DOT", "Y_DOT", "Z_DOT")
    rows = [zip(names, line.split(), strict=True) for line in segment(0, 1200).splitlines() if line[0] == "2"]
    vectors = "".join(f"<stateVector>{''.join(f'<{n}>{v}</{n}>' for n, v in row)}</stateVector>" for row in rows)
    metadata = "<CENTER_NAME>EARTH</CENTER_NAME><REF_FRAME>ICRF</REF_FRAME><TIME_SYSTEM>UTC</TIME_SYSTEM>"
    body = f"<segment><metadata>{metadata}</metadata><data>{vectors}</data></segment>"
    assert miss(read(f'<oem xmlns="urn:x" id="CCSDS_OEM_VERS"><body>{body}</body></oem>', "p.xml")) < 1e-3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (oem(segment(0, 60, CENTER_NAME="MARS")), ":5: CENTER_NAME: 'MARS' is not supported"),
        (oem(segment(0, 60, REF_FRAME="RTN")), "REF_FRAME: 'RTN'"),
        (oem(segment(0, 60, "MET")), "TIME_SYSTEM: 'MET'"),
        (oem(segment(0, 60), segment(60, 120, OBJECT_ID="B")), "holds 2 satellites. Set `satellite`"),
        (oem(segment(0, 60), segment(600, 660)), "540 s are missing"),
        (oem(segment(600, 660), segment(0, 60)), "does not follow"),
        (oem(segment(0, 60))[:-50], ":11: has . fields"),
        (oem(), "no segment"),
    ],
    ids=lambda value: value[-20:],
)
def test_refused_messages(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
