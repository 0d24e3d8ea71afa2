"""Reads a gravity field from a file in the format of the International Centre for Global Earth Models."""

import math
import reprlib
from pathlib import Path

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.orbit.constants import EARTH_RADIUS, MU

EGM2008 = Path(__file__).with_name("egm2008.gfc")
MAX_DEGREE = 360
MAX_FILE_BYTES = 300_000_000  # the whole of EGM2008 fits
LARGEST = 2e-3  # of a normalised coefficient. The Earth's flattening is the largest, at 4.8e-4
EARTHS_C20 = -4.8417e-4

_STEADY, _VARYING = ("gfc", "gfct"), ("trnd", "dot", "asin", "acos")
_AGAIN = "Fetch the file again."


def read_icgem(
    path: Path, degree: int | None, order: int | None, asked_at: Location, notes: Notes
) -> tuple[float, float, Array]:
    """Return μ, the radius, and the fully normalised C and S as (degree + 1, order + 1, 2)."""
    lines = enumerate(read_text(path, MAX_FILE_BYTES, notes).split("\n"), 1)
    head: dict[str, tuple[str, Location]] = {}
    for number, line in lines:
        key, *rest = line.lower().split() or [""]
        if key.startswith("end_of_head"):
            break
        if key.startswith("begin_of_head"):
            head.clear()
        head[key.removeprefix("earth_")] = rest[0] if rest else "", Location(path, number)
    else:
        raise InputError("has no line end_of_head", Location(path), "Give a gravity field in ICGEM's format (.gfc).")
    mu, radius = _near(head, "gravity_constant", MU, path), _near(head, "radius", EARTH_RADIUS, path)
    most = int(_stated(head, "max_degree", path))
    norm, norm_at = head.get("norm", ("fully_normalized", Location(path)))
    if norm not in ("fully_normalized", "unnormalized"):
        raise InputError(f"norm is {reprlib.repr(norm)}", norm_at, "Write fully_normalized or unnormalized.")
    if not 0 <= (degree := most if degree is None else degree) <= min(most, MAX_DEGREE):
        whose = (
            "onorbit's limit is"
            if degree <= most
            else f"{'the built-in EGM2008' if path == EGM2008 else path.name} ends at"
        )
        mend = "Give a lower `degree`" + ", or an ICGEM `file` that goes higher" * (degree <= MAX_DEGREE)
        raise InputError(f"degree {degree} is too high: {whose} {min(most, MAX_DEGREE)}", asked_at, f"{mend}.")

    found = np.full((degree + 1, min(degree, degree if order is None else order) + 1, 2), np.nan)
    last_line, varying_line = 0, 0
    for number, line in lines:
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        if (
            (key := words[0].lower()) not in (*_STEADY, *_VARYING)
            or len(words) < 5
            or not (words[1] + words[2]).isdecimal()
        ):
            raise InputError(f"{reprlib.repr(line)} is no row like `gfc 2 0 -4.8e-4 0`", Location(path, number), _AGAIN)
        n, m, last_line = int(words[1][:9]), int(words[2][:9]), number
        if m > n:
            raise InputError(f"order {m} is above degree {n}", Location(path, number), "The degree comes first.")
        if n > degree or m >= found.shape[1]:
            continue
        varying_line = varying_line or number * (key != "gfc")
        if key in _STEADY:
            where = Location(path, number)
            if not math.isnan(found[n, m, 0]):
                raise InputError(
                    f"degree {n} and order {m} come twice", where, "Give a static field, or one period's rows."
                )
            scale = _normalising(n, m) if norm == "unnormalized" else 1.0
            found[n, m] = c, s = scale * _number(words[3], where), scale * _number(words[4], where)
            if not (max(abs(c), abs(s)) < LARGEST if n else abs(c - 1) < LARGEST):
                raise InputError(f"a coefficient of degree {n} and order {m} cannot be the Earth's", where, _AGAIN)
    if varying_line:
        notes.add("warning", "the field's change with time is ignored", Location(path, varying_line))
    _check_whole(found, Location(path, last_line or None), notes)
    found = np.nan_to_num(found)
    if degree >= 2 and abs(found[2, 0, 0] / EARTHS_C20 - 1) > 0.01:
        notes.add("warning", f"C20 is {found[2, 0, 0]:.5g}, and the Earth's is {EARTHS_C20}. Check `norm`", norm_at)
    return mu * (float(found[0, 0, 0]) or 1.0), radius, found


def _number(text: str, where: Location) -> float:
    try:
        if math.isfinite(number := float(text.lower().replace("d", "e"))):  # Fortran writes 1.0D-6
            return number
    except ValueError:
        pass
    raise InputError(f"{reprlib.repr(text)} is not a number", where, _AGAIN)


def _stated(head: dict[str, tuple[str, Location]], key: str, path: Path) -> float:
    if key not in head:
        raise InputError(f"its head has no {'earth_' * key.startswith('gravity')}{key}", Location(path), _AGAIN)
    return _number(*head[key])


def _near(head: dict[str, tuple[str, Location]], key: str, earths: float, path: Path) -> float:
    if abs((value := _stated(head, key, path)) / earths - 1) > 0.01:
        raise InputError(
            f"{key} is {value:g}, and the Earth's is {earths:g}", head[key][1], "Give its field, in SI units."
        )
    return value


def _normalising(n: int, m: int) -> float:
    return math.exp(min(math.lgamma(n + m + 1) - math.lgamma(n - m + 1), 1400) / 2) / math.sqrt(
        (2 * n + 1) * (1 + (m > 0))
    )


def _check_whole(found: Array, end: Location, notes: Notes) -> None:
    """Degrees 0 and 1 are often left out."""
    missing = np.tril(np.isnan(found[:, :, 0]))
    missing[:2] = False
    if len(found) > 2 and np.isnan(found[-1]).all():
        raise InputError(f"ends with no row of degree {len(found) - 1}", end, f"It may be cut short. {_AGAIN}")
    if missing.any():
        n, m = np.argwhere(missing)[0]
        text = f"may be cut short: {missing.sum()} missing rows count as zeros, the first of degree {n} and order {m}"
        notes.add("warning", text, end)
