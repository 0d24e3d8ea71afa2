import numpy as np
import pytest
from scenes import link, robot, simulate
from scipy.integrate import solve_ivp

from onorbit.base.notes import Notes
from onorbit.cli.lone_orbit import read_orbit_alone

MU, RADIUS, SPIN = 398600.4418, 6378.137, np.array([0, 0, 7.292115e-5])  # km and s
HEAD = "CCSDS_OEM_VERS = 2.0\nMETA_START\nCENTER_NAME = EARTH\nREF_FRAME = GCRF\nTIME_SYSTEM = UTC\nMETA_STOP\n"


def flown(times, radius=6778.0, speed=1.0, j2=1.08263e-3, thrust=0.0, burn=(0, np.inf)):
    """Rows of time, position and velocity. `thrust` is in m/s² along the track."""

    def derivative(time, state):
        position, velocity, r = state[:3], state[3:], np.linalg.norm(state[:3])
        oblate = 1.5 * j2 * (RADIUS / r) ** 2 * (np.array([1, 1, 3]) - 5 * (position[2] / r) ** 2)
        push = thrust / 1000 * (burn[0] <= time < burn[1]) * velocity / np.linalg.norm(velocity)
        return np.append(velocity, push - MU * position / r**3 * (1 + oblate))

    start = np.append([radius, 0, 0], speed * np.sqrt(MU / radius) * np.array([0, 0.6, 0.8]))
    longest = min(burn[1] - burn[0], 1e9)
    path = solve_ivp(derivative, times[[0, -1]], start, "DOP853", times, rtol=1e-11, atol=1e-9, max_step=longest)
    return np.column_stack([times, path.y.T])


def as_oem(rows, digits=9):
    dates = np.datetime64("2025-01-01T00:00:00") + rows[:, 0].astype(int)
    return HEAD + "\n".join(
        f"{date} {' '.join(map(str, row[1:].round(digits)))}" for date, row in zip(dates, rows, strict=True)
    )


def as_csv(rows):
    titles = ",".join(["time", "x", "y", "z", "vx", "vy", "vz"][: rows.shape[1]])
    return "\n".join([titles, *(",".join(map(str, row)) for row in rows)])


@pytest.fixture
def read(tmp_path):
    def read(text, **overrides):
        (tmp_path / "path.txt").write_text(text)
        orbit = read_orbit_alone(tmp_path / "path.txt", overrides, notes := Notes())[0]
        return orbit.powered, " ".join(note.text for note in notes if note.is_warning)

    return read


MINUTES = np.arange(0, 6001.0, 60)


@pytest.mark.parametrize("seed", range(12))
def test_any_ballistic_oem_coasts_whatever_the_gravity(read, seed):
    random = np.random.default_rng(seed)
    radius, step = random.choice([6600, 7200, 26_560, 42_164]), random.choice([1, 30, 240])
    rows = flown(np.arange(400.0) * step, radius, random.choice([1, 1.1, 1.3]), random.choice([0, 1.08263e-3]))
    gravity = {"environment.gravity": str(random.choice(["point_mass", "j2"]))}
    assert read(as_oem(rows, digits=random.choice([5, 9])), **gravity) == (False, "")


def test_a_body_at_rest_stays_with_a_ballistic_oem_unless_told_otherwise(tmp_path):
    (tmp_path / "p.oem").write_text(as_oem(flown(MINUTES)))
    for keys, drift in (
        ({}, 0),
        ({"free_fall": False}, 1.5 * 1.08263e-3 * 1000 * MU * RADIUS**2 / 6778**4 * 20**2 / 2),
    ):
        sim = simulate(robot(link("base")), orbit={"file": str(tmp_path / "p.oem"), **keys}, step=1)
        sim.advance(20)
        assert np.linalg.norm(next(iter(sim.models.values())).state().position) == pytest.approx(drift, 0.01, 1e-6)


def test_a_brief_burn_is_named_and_a_long_one_keeps_the_path_powered(read):
    powered, warning = read(as_oem(flown(np.arange(0, 40_000.0, 60), thrust=0.02, burn=(3000, 3100))))
    assert not powered
    assert float(warning.partition("burns (")[2].split()[0]) == pytest.approx(2, abs=0.02)
    assert 2880 <= float(warning.partition("first after ")[2].split()[0]) <= 3000
    powered, warning = read(as_oem(flown(MINUTES, thrust=0.5, burn=(3000, 3100))))
    assert powered
    assert "looks ballistic" in warning


@pytest.mark.parametrize(("radius", "thrust"), [(6778, 1e-4), (6778, -3e-3), (42_164, -1e-4)])
def test_steady_low_thrust_is_powered(read, radius, thrust):
    assert read(as_oem(flown(np.arange(0, 30_000.0, 120), radius, thrust=thrust)))[0]


@pytest.mark.parametrize("columns", [4, 7])
def test_a_ballistic_table_stays_powered_and_warns_until_told(read, columns):
    text = as_csv(flown(MINUTES)[::4, :columns].round(3))
    powered, warning = read(text)
    assert powered
    assert "free_fall" in warning
    assert (read(text, free_fall=True), read(text, free_fall=False)) == ((False, ""), (True, ""))


def test_paths_that_are_plainly_powered_do_not_warn(read):
    assert read(as_csv(flown(MINUTES, thrust=0.3))) == (True, "")
    assert read("time,x,y,z,vx,vy,vz\n0,7000,0,0,0,1,0\n600,7000,600,0,0,1,0") == (True, "")
    at_rest = "time,x,y,z,vx,vy,vz,qx,qy,qz,qw\n0,7000,0,0,0,0,0,0,0,0,1\n600,7000,5,0,0,0,0,0,0,0,1"
    assert read(at_rest) == (True, "")


@pytest.mark.parametrize("step", [1, 60, 240])
@pytest.mark.parametrize("fault", ["milliseconds", "earth-fixed", "swapped", "late point", None])
def test_velocities_that_contradict_the_positions_warn(read, step, fault):
    rows = flown(np.arange(20.0) * step, thrust=5, burn=(5.1 * step, 5.2 * step)).round(6)
    if fault == "milliseconds":
        rows[:, 0] *= 1000
    elif fault == "earth-fixed":
        rows[:, 4:] -= np.cross(SPIN, rows[:, 1:4])
    elif fault == "swapped":
        rows[:, 5:] = rows[:, :4:-1]
    elif fault:
        rows[10, 0] += step / 20
    assert ("velocities contradict" in read(as_csv(rows), free_fall=False)[1]) == bool(fault)


def test_an_earth_fixed_table_and_a_sparse_orbit_warn(read):
    rows = flown(MINUTES)
    assert "0.22 orbits apart" in read(as_oem(rows[::20]))[1]
    rows[:, 4:] -= np.cross(SPIN, rows[:, 1:4])
    for x in (1, 4):
        turned = (rows[:, x] + 1j * rows[:, x + 1]) * np.exp(-1j * SPIN[2] * MINUTES)
        rows[:, x], rows[:, x + 1] = turned.real, turned.imag
    assert "Earth-fixed" in read(as_csv(rows), free_fall=True)[1]
