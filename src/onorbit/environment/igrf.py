"""The Earth's main magnetic field, by IGRF-14. It is B = −∇V, with a = 6371.2 km and

V = a Σ (a/r)ⁿ⁺¹ (gₙᵐ cos mφ + hₙᵐ sin mφ) Pₙᵐ(cos θ).

The coefficients change linearly between the table's years.
"""

import functools
import math
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Block, FloatRows, Floats, FloatTables
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.kernel import kernel, routine
from onorbit.base.vec import Vec, dot, load, norm, store
from onorbit.orbit.frames import eci_from_earth_fixed, rotated
from onorbit.orbit.time_scales import as_utc

DEGREE = 13
RADIUS = 6_371_200.0  # m
YEARS = range(1900, 2031, 5)
NANOTESLA = 1e-9


class Igrf(Block):
    times: Floats  # of `YEARS`, in s from a run's epoch
    coefficients: FloatTables  # (year, term, g or h) in T, unnormalised. Terms go by order, and then by degree


@functools.lru_cache(maxsize=16)
def igrf_from(epoch: datetime) -> Igrf:
    return Igrf(times=np.array([_time_of(year, epoch) for year in YEARS]), coefficients=_coefficients())


def _time_of(year: int, epoch: datetime) -> float:
    return (datetime(year, 1, 1, tzinfo=UTC) - as_utc(epoch)).total_seconds()


@functools.cache
def _coefficients() -> Array:
    terms = [(degree, order) for order in range(DEGREE + 1) for degree in range(order, DEGREE + 1)]
    table = np.zeros((len(YEARS), len(terms), 2))
    for kind, *numbers in np.loadtxt(Path(__file__).with_name("igrf14.csv"), str, delimiter=",", skiprows=3):
        degree, order, values = int(numbers[0]), int(numbers[1]), np.array(numbers[2:], float)
        schmidt = math.sqrt((2 if order else 1) / math.perm(degree + order, 2 * order))
        table[:, terms.index((degree, order)), "gh".index(kind)] = NANOTESLA * schmidt * values
    return table


def covers(epoch: datetime, first: float, last: float) -> bool:
    return _time_of(YEARS[0], epoch) <= first and last <= _time_of(YEARS[-1], epoch)


def check_dates(epoch: datetime, first: float, last: float, where: Location = NOWHERE) -> None:
    """Refuse a span of a run's time that IGRF does not cover."""
    if not covers(epoch, first, last):
        start = f"{as_utc(epoch):%Y-%m-%d %H:%M}"
        when = f"reaches {last:.10g} s from {start}" if covers(epoch, 0, 0) else f"starts on {start}"
        cause = f"the magnetic field (IGRF-14) is known from {YEARS[0]}-01-01 to {YEARS[-1]}-01-01, but the run {when}"
        raise InputError(cause, where, "Give the orbit a `time_start` that keeps the run between those dates.")


def field_in_eci(epoch: datetime, times: Array, positions_eci: Array) -> Array:
    """Return the field (n, 3) in T."""
    if times.size:
        check_dates(epoch, times.min(), times.max())
    rotation = eci_from_earth_fixed(epoch, times)
    vectors = np.ascontiguousarray(rotated(rotation.mT, positions_eci))
    _fields_in_place(igrf_from(epoch), np.array(times, float), vectors)
    return rotated(rotation, vectors)


@kernel
def _fields_in_place(igrf: Igrf, times: Floats, vectors: FloatRows) -> None:
    for row in range(times.size):
        store(vectors[row], 0, earth_fixed_field(igrf, times[row], load(vectors[row], 0)))


@routine
def earth_fixed_field(igrf: Igrf, time: float, position: Vec) -> Vec:
    """In Pines's form, which has no singularity at the poles.

    For a unit vector (x, y, z), a term is (a/r)ⁿ⁺¹ A(z) (g Re + h Im)(x + iy)ᵐ, with A the m-th derivative of Pₙ.
    """
    year = 0
    while year < igrf.times.size - 2 and time >= igrf.times[year + 1]:
        year += 1
    past = (time - igrf.times[year]) / (igrf.times[year + 1] - igrf.times[year])
    before, after = igrf.coefficients[year], igrf.coefficients[year + 1]
    up, ratio = position / norm(position), RADIUS / norm(position)
    slope, fall = Vec(0, 0, 0), 0.0  # ∂V/∂(x, y, z) / r, and −∂V/∂r
    real, imaginary, lower_real, lower_imaginary = 1.0, 0.0, 0.0, 0.0
    first_value, first_power, term = 1.0, ratio * ratio, 0
    for order in range(DEGREE + 1):
        value, lower, rate, lower_rate, power = first_value, 0.0, 0.0, 0.0, first_power
        for degree in range(order, DEGREE + 1):
            g = power * (before[term, 0] + past * (after[term, 0] - before[term, 0]))
            h = power * (before[term, 1] + past * (after[term, 1] - before[term, 1]))
            wave, across = g * real + h * imaginary, order * value
            along_x, along_y = g * lower_real + h * lower_imaginary, h * lower_real - g * lower_imaginary
            slope += Vec(across * along_x, across * along_y, rate * wave)
            fall += (degree + 1) * value * wave
            rise, drop = (2 * degree + 1) / (degree + 1 - order), (degree + order) / (degree + 1 - order)
            rate, lower_rate = rise * (value + up.z * rate) - drop * lower_rate, rate
            value, lower = rise * up.z * value - drop * lower, value
            power, term = power * ratio, term + 1
        first_value, first_power = first_value * (2 * order + 1), first_power * ratio
        lower_real, lower_imaginary = real, imaginary
        real, imaginary = real * up.x - imaginary * up.y, real * up.y + imaginary * up.x
    return (fall + dot(slope, up)) * up - slope
