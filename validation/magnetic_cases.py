"""The magnetic field, dipoles and their control, against ppigrf, ERFA and closed forms."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import erfa
import numpy as np
import ppigrf
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.environment.igrf import field_in_eci
from onorbit.orbit.frames import eci_from_earth_fixed
from tests.scenes import link, robot, simulate
from validation.case import Case

START = datetime(2024, 9, 1, 6)
ORBIT = {"semi_major_axis": 6900, "inclination": 80, "mean_anomaly_ini": 30, "time_start": START.isoformat()}
ONLY_MAGNETIC = {"drag": False, "gravity_gradient": False}
INERTIA = np.array([0.04, 0.05, 0.02])
BUS = robot(link("base", 4, INERTIA))
RODS = [{"name": name, "axis": axis, "max_dipole": 0.5} for name, axis in zip("xyz", np.eye(3), strict=True)]


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def ppigrf_field(date: datetime, positions: Array) -> Array:
    """In T, with both in Earth-fixed axes."""
    radius = np.linalg.norm(positions, axis=1)
    up = positions / radius[:, None]
    east = np.cross([0, 0, 1], up) / np.hypot(up[:, :1], up[:, 1:2])
    angles = np.degrees([np.arccos(up[:, 2]), np.arctan2(up[:, 1], up[:, 0])])
    parts = np.array(ppigrf.igrf_gc(radius / 1000, *angles, date))[:, 0, :, None]
    return 1e-9 * (parts[0] * up + parts[1] * np.cross(east, up) + parts[2] * east)


def oracle_field(times: Array, positions_eci: Array) -> Array:
    """In eci, soon after START. UT1 − UTC was then 0.05 s, and the pole was 0.5″ off, which this leaves out."""
    utc = erfa.dtf2d("UTC", *START.timetuple()[:6])
    days, tt = np.asarray(times) / 86400, erfa.taitt(*erfa.utctai(*utc))
    turn = erfa.c2t06a(tt[0], tt[1] + days, utc[0], utc[1] + days, 0.0, 0.0)
    return erfa.trxp(turn, ppigrf_field(START, erfa.rxp(turn, positions_eci)))


def field_along_orbit(seconds: float) -> CubicSpline:
    times, radius = np.linspace(0, seconds, round(seconds / 10) + 4), 1000 * ORBIT["semi_major_axis"]
    angle, tilt = math.radians(30) + times * math.sqrt(3.986004418e14 / radius**3), math.radians(80)
    places = np.column_stack([np.cos(angle), np.sin(angle) * math.cos(tilt), np.sin(angle) * math.sin(tilt)])
    return CubicSpline(times, oracle_field(times, radius * places))


def igrf() -> Iterator[Case]:
    random, worst = np.random.default_rng(1), 0.0
    for days in (0, *random.uniform(0, 47000, 8), 46500, 47482):
        date = datetime(1900, 1, 1) + timedelta(days=round(days))
        epoch, now = date.replace(tzinfo=UTC), np.zeros(40)
        places = Rotation.random(40, rng=random).apply([0, 0, 1]) * random.uniform(6.36e6, 1e7, (40, 1))
        turn = eci_from_earth_fixed(epoch, now)
        found = erfa.trxp(turn, field_in_eci(epoch, now, erfa.rxp(turn, places)))
        worst = max(worst, np.abs(found - ppigrf_field(date, places)).max())
    yield Case("IGRF-14 at 440 places, from 1900 to 2030", "ppigrf", 1e9 * worst, 1e-6, "nT")


def far_torque() -> Iterator[Case]:
    dipole = np.array([0.3, -0.5, 0.2])
    craft = {"xml": BUS, "magnetorquers": RODS, "position": [2e5, 1.5e6, -4e5], "angular_velocity": [0.1, 0, 0.05]}
    sim = simulate(craft, orbit=ORBIT, environment=ONLY_MAGNETIC, step=0.05)
    sim.device("craft::magnetorquers").set_dipoles(dipole)
    sim.advance(60)
    state = sim.model("craft").state("eci")
    wanted = np.cross(Rotation.from_quat(state.orientation).apply(dipole), oracle_field([60], state.position[None])[0])
    error = np.linalg.norm(sim.link("craft::base").wrenches()["magnetic"].torque - wanted) / np.linalg.norm(wanted)
    yield Case("Torque on a dipole 1,600 km from the reference", "ppigrf and ERFA", error, 3e-5, "")


def detumbling() -> Iterator[Case]:
    """Euler's equations under the sampled B-dot law, one hold at a time."""
    seconds, gain, spin = 300, 1e-4, np.array([0.1, -0.06, 0.08])
    field, state, last = field_along_orbit(seconds), np.array([0, 0, 0, 1, *spin]), None

    def seen(time: float, state: Array) -> Array:
        twice = 2 * np.cross(-state[:3], there := field(time))
        return there + state[3] * twice + np.cross(-state[:3], twice)

    def rates(time: float, state: Array, dipole: Array) -> Array:
        imaginary, real, w = state[:3], state[3], state[4:]
        torque = np.cross(dipole, seen(time, state)) - np.cross(w, INERTIA * w)
        return np.array([*(real * w + np.cross(imaginary, w)) / 2, -imaginary @ w / 2, *(torque / INERTIA)])

    for second in range(seconds):
        now = seen(second, state)
        dipole = np.zeros(3) if last is None else -gain * (now - last) / (now @ now)
        dipole /= max(1, np.abs(dipole).max() / 0.5)
        hold = solve_ivp(rates, (second, second + 1), state, "DOP853", args=(dipole,), first_step=1, rtol=1e-9)
        state, last = hold.y[:, -1], now
    craft = {"xml": BUS, "magnetorquers": RODS, "frame": "world", "angular_velocity": spin}
    control = {"b": {"type": "b_dot", "gain": gain, "rate": 1}}
    sim = simulate(craft, orbit=ORBIT, environment=ONLY_MAGNETIC, step=0.05, control=control)
    sim.advance(seconds)
    end = sim.model("craft").state("world")
    found = Rotation.from_quat(end.orientation).inv().apply(end.angular_velocity)
    error = np.linalg.norm(found - state[4:]) / np.linalg.norm(state[4:])
    yield Case("Spin after 300 s of B-dot", "Euler's equations by SciPy, in ppigrf's field", error, 1e-4, "")


def unloading() -> Iterator[Case]:
    seconds, gain, stored = 1500, 0.002, np.array([0.002, -0.001, 0.0015])
    field = field_along_orbit(seconds)

    def rate(time: float, momentum: Array) -> Array:
        line = field(time) / np.linalg.norm(field(time))
        return -gain * (momentum - line * (line @ momentum))

    wanted = solve_ivp(rate, (0, seconds), stored, rtol=1e-9, atol=1e-14).y[:, -1]
    wheel = {"inertia": 1e-5, "max_torque": 1e-3, "max_speed": 600}
    wheels = [{"name": f"w{i}", "axis": np.eye(3)[i], "speed": stored[i] / 1e-5, **wheel} for i in range(3)]
    craft = {"xml": BUS, "magnetorquers": RODS, "wheels": wheels, "frame": "world"}
    control = {"hold": {"type": "attitude", "target": {"frame": "world"}, "unloading": gain}}
    sim = simulate(craft, orbit=ORBIT, environment=ONLY_MAGNETIC, step=0.05, control=control)
    sim.advance(seconds)
    error = np.linalg.norm(sim.device("craft::wheels").read().momentum - wanted) / np.linalg.norm(wanted)
    yield Case("Wheels' momentum after 1,500 s of magnetic unloading", "ḣ = −k·h⊥ in ppigrf's field", error, 3e-4, "")


def eclipse() -> Iterator[Case]:
    """The middle of the penumbra is where the Sun's centre is on the limb, as for a cylinder of shadow."""
    radius, orbit = 6.9e6, {"semi_major_axis": 6900, "inclination": 50, "time_start": START.isoformat()}
    sensors = {"sun": {"type": "sun_sensor", "field_of_view": math.tau, "shading": False}}
    sim = simulate({"xml": BUS, "sensors": sensors}, orbit=orbit, environment=ONLY_MAGNETIC, step=0.25)
    period, tap = math.tau * math.sqrt(radius**3 / 3.986004418e14), sim.device("craft_sun_sensor").outputs["sun"].tap()
    sim.advance(period)
    utc = erfa.dtf2d("UTC", *START.timetuple()[:6])
    sun = erfa.pn(-erfa.epv00(utc[0], utc[1])[0]["p"])[1]
    beta = math.asin(sun @ [0, -math.sin(math.radians(50)), math.cos(math.radians(50))])
    wanted = period / math.pi * math.acos(math.sqrt(1 - (6378137 / radius) ** 2) / math.cos(beta))
    error = abs(np.sum(tap.drain().status == "eclipse") * sim.step - wanted)
    yield Case("Time for which a sun sensor is eclipsed in one orbit", "the β angle's closed form", error, 1, "s")


CHECKS = (igrf, far_torque, detumbling, unloading, eclipse)
