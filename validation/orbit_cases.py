"""Orbit sources, the atmosphere and the Sun against closed forms and published figures."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.environment.atmosphere import Ussa76
from onorbit.environment.gravity import NAMED_FIELDS
from onorbit.environment.sun import sun_position, sunlit_fraction
from onorbit.orbit.constants import EARTH_RADIUS, J2, MU
from onorbit.orbit.elements import elements_from_state
from onorbit.orbit.frames import eci_from_teme, eci_from_true_of_date, rotated
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.orbits.reader import read_orbit
from validation.case import Case

USSA76_TABLE = {  # km: kg/m³
    0: 1.225, 86: 6.958e-6, 100: 5.604e-7, 110: 9.708e-8, 120: 2.222e-8, 130: 8.152e-9, 150: 2.076e-9,
    180: 5.194e-10, 200: 2.541e-10, 250: 6.073e-11, 300: 1.916e-11, 350: 7.014e-12, 400: 2.803e-12,
    450: 1.184e-12, 500: 5.215e-13, 600: 1.137e-13, 700: 3.070e-14, 800: 1.136e-14, 900: 5.759e-15,
    1000: 3.561e-15,
}  # fmt: skip
VANGUARD = [
    "1 00005U 58002B   00179.78495062  .00000023  00000-0  28098-4 0  4753",
    "2 00005  34.2682 348.7242 1859667 331.7664  19.3264 10.82419157413667",
]
LOW = {"semi_major_axis": 6928.137, "eccentricity": 0.01, "inclination": 51.6, "right_ascension_ini": 40}
MOLNIYA = {"semi_major_axis": 26600, "eccentricity": 0.72, "inclination": 63.4, "argument_of_perigee_ini": 270}


def orbit_of(keys: dict[str, Any], gravity: str = "point_mass") -> ReferenceOrbit:
    return read_orbit(Document(Path("orbit.yaml"), keys), (), NAMED_FIELDS[gravity], Notes()).orbit


def farthest(got: ArrayLike, wanted: ArrayLike) -> float:
    return float(np.linalg.norm(np.subtract(got, wanted), axis=-1).max())


def cases() -> Iterator[Case]:
    for group in (_kepler, _numerical, _gmat, _tle, _path, _atmosphere, _sun):
        yield from group()


def _kepler() -> Iterator[Case]:
    times, orbit = np.linspace(0, 43200, 500), orbit_of(MOLNIYA)
    states = orbit.states(times)

    def rate(time: float, state: np.ndarray) -> np.ndarray:
        return np.append(state[3:], -MU * state[:3] / np.linalg.norm(state[:3]) ** 3)

    start = np.append(states.position[0], states.velocity[0])
    integrated = solve_ivp(rate, (0, times[-1]), start, "DOP853", times, rtol=3e-14, atol=1e-12).y[:3].T
    source = "Newton's law under SciPy's DOP853"
    yield Case("kepler: position over a Molniya orbit", source, farthest(states.position, integrated), 1e-3, "m")

    keys = {"semi_major_axis": 7078.137, "inclination": 98.188, "rate_of_right_ascension": "j2"}
    later = orbit_of(keys).states(np.array([365.2422 * 86400 / 4]))
    node = math.degrees(elements_from_state(later.position, later.velocity).right_ascension[0])
    source = "a Sun-synchronous orbit (700 km, 98.188°) turns 90°"
    yield Case("kepler: J2 turn of the node in a quarter year", source, abs(node - 90), 0.05, "deg")


def _numerical() -> Iterator[Case]:
    for name, keys, duration in (("a low orbit", LOW, 5740), ("a Molniya orbit", MOLNIYA, 43200)):
        times = np.linspace(0, duration, 500)
        integrated, exact = (orbit_of(keys | {"type": kind}).states(times).position for kind in ("numerical", "kepler"))
        yield Case(f"numerical: position over {name}", "Kepler's closed form", farthest(integrated, exact), 1e-3, "m")
    states = orbit_of(LOW | {"type": "numerical"}, "j2").states(np.linspace(0, 86400, 500))
    radius = np.linalg.norm(states.position, axis=1)
    legendre = 1.5 * (states.position[:, 2] / radius) ** 2 - 0.5
    energy = (states.velocity**2).sum(axis=1) / 2 - MU / radius * (1 - J2 * (EARTH_RADIUS / radius) ** 2 * legendre)
    drift = float(np.abs(energy / energy[0] - 1).max())
    yield Case("numerical: energy over a day with J2", "conservation in the J2 potential", drift, 1e-11, "relative")


def _gmat() -> Iterator[Case]:
    keys = {"type": "numerical", "semi_major_axis": 7047.5, "inclination": 98.1916, "right_ascension_ini": 244.1444}
    keys |= {"argument_of_perigee_ini": 185.6352, "mean_anomaly_ini": 174.4674}
    position = orbit_of(keys, "j2").states(np.arange(15001.0)).position
    source = "GMAT, as published by OnOrbitROS"
    error = 100 * np.abs(position.max(axis=0) / [3195e3, 6352e3, 6966e3] - 1).max()
    yield Case("numerical: largest x, y and z in 15,000 s with J2", source, float(error), 0.2, "%")
    heights = altitude(position) / 1000
    error = max(abs(heights.min() - 663), abs(heights.max() - 684))
    yield Case("numerical: lowest and highest altitude in 15,000 s with J2", source, float(error), 1.0, "km")


def _tle() -> Iterator[Case]:
    orbit, times = orbit_of({"lines": VANGUARD}), np.array([0.0, 360 * 60])
    teme = rotated(eci_from_teme(orbit.epoch, times).mT, orbit.states(times).position)
    published = [[7022465.29266, -1400082.96755, 39.95155], [-7154031.20202, -3783176.82504, -3536194.12294]]
    source = "the SGP4 verification set of Vallado et al. (2006), satellite 5"
    yield Case("tle: position in TEME at 0 and 360 min", source, farthest(teme, published), 1e-3, "m")

    lines = [
        "1 28895U 05042F   24108.35401664  .00006071  00000-0  10830-2 0  9995",
        "2 28895  98.1916 244.1444 0015992 185.6352 174.4674 14.67269849985536",
    ]
    position = orbit_of({"lines": lines}).states(np.array([0.0, 15000.0])).position
    skyfield = [[-3114305.892, -6338376.254, 7553.602], [3210572.041, 5933828.330, -2016993.296]]
    yield Case("tle: position in GCRF at 0 and 15,000 s", "Skyfield", farthest(position, skyfield), 0.2, "m")


def _path() -> Iterator[Case]:
    exact, knots, times = orbit_of(LOW), np.arange(0, 6001.0, 60), np.linspace(0, 6000, 2001)
    states = exact.states(knots)
    for name, parts, limit in (("positions", ["position"], 0.05), ("states", ["position", "velocity"], 0.005)):
        points = [
            {"time": time} | {part: (getattr(states, part)[index] / 1000).tolist() for part in parts}
            for index, time in enumerate(knots.tolist())
        ]
        error = farthest(orbit_of({"points": points}).states(times).position, exact.states(times).position)
        yield Case(f"path: a low orbit from {name} 60 s apart", "Kepler's closed form", error, limit, "m")


def _atmosphere() -> Iterator[Case]:
    density = Ussa76().density_at(1000.0 * np.array(list(USSA76_TABLE)))
    error = 100 * float(np.abs(density / list(USSA76_TABLE.values()) - 1).max())
    yield Case("USSA76: density at 20 altitudes from 0 to 1000 km", "the standard's table", error, 0.5, "%")


def _sun() -> Iterator[Case]:
    equinox, now = datetime(2024, 3, 20, 3, 6, tzinfo=UTC), np.zeros(1)
    sun = rotated(eci_from_true_of_date(equinox, now).mT, sun_position(equinox, now))
    error = 3600 * math.degrees(farthest(sun / np.linalg.norm(sun), [1, 0, 0]))
    source = "the equinox of 2024-03-20 03:06 UTC, known to the minute"
    yield Case("Sun: direction", source, error, 2.0, "arcsec")

    angles, radius = np.linspace(0, math.tau, 100_000, endpoint=False), 6778137.0
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    dark = 1 - sunlit_fraction(circle, np.tile([1.496e11, 0, 0], (len(angles), 1))).mean()
    error = 100 * abs(dark * math.pi / math.asin(EARTH_RADIUS / radius) - 1)
    yield Case("Sun: time in shadow at 400 km", "a cylindrical shadow's closed form", float(error), 0.01, "%")
