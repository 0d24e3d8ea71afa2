from datetime import date, timedelta

import numpy as np
import pymsis
import pytest
from pymsis import utils

import onorbit
from onorbit.base.errors import InputError

FIRST, OBSERVED, DAILY = date(2024, 5, 1), 12, 15
TITLES = (
    f"DATE,BSRN,ND,{','.join(f'KP{n}' for n in range(1, 9))},KP_SUM,{','.join(f'AP{n}' for n in range(1, 9))},AP_AVG,"
    "CP,C9,ISN,F10.7_OBS,F10.7_ADJ,F10.7_DATA_TYPE,F10.7_OBS_CENTER81,F10.7_OBS_LAST81,F10.7_ADJ_CENTER81,"
    "F10.7_ADJ_LAST81"
)


def made_up_files():
    """Return the CSV and the text form. 7 May has a radio burst, and monthly predictions follow the 15th."""
    random, table, text = np.random.default_rng(3), [TITLES], ["DATATYPE CssiSpaceWeather", "BEGIN OBSERVED"]
    for index in range(DAILY):
        day, ap, is_observed = FIRST + timedelta(index), random.integers(0, 400, 8), index < OBSERVED
        flux = random.integers(700, 2500, 6) / 10
        flux[0] = 707.6 if index == 6 else flux[0]
        observed, adjusted, *means = flux
        cells = [day, 2601, 1, *[10] * 8, 80, *ap, round(ap.mean()), 0.5, 2, 99, observed, adjusted]
        table.append(",".join(map(str, [*cells, "OBS" if is_observed else "PRD", *means])))
        text += ["END OBSERVED", "", "BEGIN DAILY_PREDICTED"] * (index == OBSERVED)
        row = f"{day:%Y %m %d} 2601  1{' 10' * 8}  80" + "".join(f"{each:4}" for each in (*ap, round(ap.mean())))
        row += f" 0.5 2  99{adjusted:6.1f} {'0' if is_observed else ' '}"
        text.append(row + "".join(f"{each:6.1f}" for each in (*means[2:], observed, *means[:2])))
    text += ["END DAILY_PREDICTED", "BEGIN MONTHLY_PREDICTED"]
    for month, observed, mean in ((6, 100.0, 130.0), (7, 160.0, 190.0)):
        table.append(f"2024-0{month}-01,2602,1{',' * 21}99,{observed},77.0,PRM,{mean},88.0,99.0,111.0")
        text.append(f"2024 0{month} 01 2602  1{' ' * 72}99  77.0    99.0 111.0 {observed} {mean}  88.0")
    return "\n".join(table) + "\n", "\n".join([*text, "END MONTHLY_PREDICTED"])


CSV, TEXT = made_up_files()


@pytest.fixture(autouse=True)
def pymsis_reads_the_csv(tmp_path, monkeypatch):
    (tmp_path / "oracle.csv").write_text(CSV)
    monkeypatch.setattr(utils, "_SPACE_WEATHER", utils._SpaceWeatherState(tmp_path / "oracle.csv"))
    monkeypatch.setattr(utils, "download_f107_ap", lambda: pytest.fail("tried to download"))
    monkeypatch.setattr(pymsis.msis, "get_f107_ap", lambda *_, **__: pytest.fail("looked for indices"))


@pytest.fixture
def fly(tmp_path):
    def fly(start, text=CSV, duration=60, step=1, **keys):
        (tmp_path / "weather.txt").write_text(text)
        (tmp_path / "ball.urdf").write_text(BALL_FILE)
        air = {"type": "nrlmsis", "file": str(tmp_path / "weather.txt"), **keys}
        return onorbit.load(
            {
                "duration": duration,
                "step": step,
                "orbit": {"semi_major_axis": 6778.137, "time_start": start, "atmosphere_angular_velocity": 0},
                "environment": {"atmosphere": air},
                "models": [{"name": "ball", "file": str(tmp_path / "ball.urdf")}],
            }
        )

    return fly


BALL_FILE = """<robot name="ball"><link name="base"><visual><geometry><sphere radius="0.5"/></geometry></visual>
<inertial><mass value="100"/><inertia ixx="9" iyy="9" izz="9" ixy="0" ixz="0" iyz="0"/></inertial></link></robot>"""

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning", "ignore:There is data that was either")


def atmosphere_of(sim):
    return sim._scenario.environment.atmosphere


@pytest.mark.parametrize(
    "text", [CSV, TEXT, CSV.replace(",", ";").replace(".", ",").replace("F10,7", "F10.7"), TEXT.replace("  ", " ")]
)
def test_the_indices_are_those_that_pymsis_finds(fly, text):
    start = np.datetime64("2024-05-03T09:00:00")
    dates = start + np.append(np.random.default_rng(0).integers(0, 12 * 86400, 500), np.arange(100) * 10800)
    found = atmosphere_of(fly(str(start), text)).indices(dates)
    assert found == pytest.approx(np.column_stack(utils.get_f107_ap(dates)), rel=1e-12)


@pytest.mark.parametrize(("keys", "mode"), [({}, -1), ({"ap_history": False}, 1)])
def test_the_density_is_that_of_pymsis(fly, keys, mode):
    sim, moment = fly("2024-05-10T12:00:00", **keys), np.datetime64("2024-05-10T12:00:00")
    # Greenwich is then at right ascension 48.77° of date, and the craft at 0.31°, 0.14° north.
    wanted = pymsis.calculate(moment, 0.31 - 48.77, 0.14, 400, *utils.get_f107_ap(moment), geomagnetic_activity=mode)
    assert sim.orbit.air_density == pytest.approx(wanted[0, 0], rel=1e-3, abs=0)


def test_drag_follows_a_step_of_the_indices_at_once(fly):
    sim, densities = fly("2024-05-09T23:59:50.5"), []
    for _ in range(20):
        sim.advance(1)
        densities.append(sim.orbit.air_density)
        wanted = 0.5 * densities[-1] * 2.2 * np.pi / 4 * np.sum(np.square(sim.orbit.velocity))
        assert np.linalg.norm(sim.link("ball::base").wrenches()["drag"].force) == pytest.approx(wanted, rel=3e-3)
    assert abs(densities[9] / densities[8] - 1) > 0.1


@pytest.mark.parametrize("text", [CSV, TEXT])
def test_monthly_predictions_are_interpolated_and_take_the_given_ap(fly, text):
    sim = fly("2024-06-17T06:00:00", text, ap=15)
    assert atmosphere_of(sim).indices(np.array(["2024-06-17T06"], "datetime64[s]"))[0] == pytest.approx(
        [130, 162, *[15] * 7]
    )
    assert any(note.is_warning and "predicted" in note.text for note in sim.notes)


def test_what_was_not_observed_warns_only_where_the_run_meets_it(fly):
    def warned(start, duration):
        return " ".join(note.text for note in fly(start, duration=duration).notes if note.is_warning)

    assert not warned("2024-05-07", 86399)
    assert "2024-05-07 is a radio burst" in warned("2024-05-07", 86401)
    assert "from 2024-05-13 on, the indices are predicted" in warned("2024-05-12", 86401)


@pytest.mark.parametrize("step", [1, "auto"])
def test_a_run_stops_where_the_file_ends_and_its_snapshot_needs_no_file(fly, tmp_path, step):
    sim = fly("2024-05-15T23:30:00", step=step)
    sim.advance(100)
    sim.snapshot().save(tmp_path / "saved")
    (tmp_path / "weather.txt").unlink()
    again = onorbit.load_snapshot(tmp_path / "saved")
    for each in (sim, again):
        each.advance(4000)
        assert each.time == pytest.approx(1800)
        assert "space-weather file's indices ended, on 2024-05-16 at 00:00" in each.stop_reason
    assert np.array_equal(sim.model("ball").state().position, again.model("ball").state().position)


@pytest.mark.parametrize(
    ("start", "keys", "message"),
    [
        ("2000-01-01", {}, "runs from 2024-05-01 to 2024-07-01, but the run starts on 2000-01-01"),
        ("2024-05-03T08:59", {}, "do not cover the run's start, 2024-05-03 08:59. .*3 days before"),
        ("2024-05-15", {"duration": 86401}, "only until 2024-05-16 00:00. Add `ap`"),
        ("2024-06-15", {}, "do not cover the run's start.* Add `ap`"),
        ("2024-06-30", {"duration": 3e5, "ap": 9}, "only until 2024-07-02 00:00. Give a file"),
        ("2024-05-05", {"duration": 3e5, "text": CSV.replace("2024-05-07", "# ")}, "only until 2024-05-07 00:00"),
        ("2024-05-05", {"text": CSV[:-20]}, ":18: has 28 cells"),
        ("2024-05-05", {"text": TEXT[:-30]}, ":24: is cut short"),
        ("2024-05-05", {"text": CSV.replace("707.6", "7O7.6")}, ":8: F10.7_OBS: '7O7.6' is not a number"),
        ("2024-05-05", {"text": CSV.replace("2024-05-07", "05/07/2024")}, ":8: '05/07/2024' is not a date"),
        ("2024-05-05", {"text": CSV.replace("2024-05-07", "2024-05-06")}, ":8: is not later"),
        ("2024-05-05", {"text": CSV.replace("AP3", "X")}, ":1: needs one column AP3"),
        ("2024-05-05", {"text": TITLES}, "has no days"),
        ("2024-05-05", {"text": "<html>"}, "is not a CelesTrak space-weather file"),
        ("2024-05-05", {"f107": 150}, "f107: cannot go with `file`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(fly, start, keys, message):
    with pytest.raises(InputError, match=message):
        fly(start, **keys)
