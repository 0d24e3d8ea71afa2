"""Compiled indexing, loops and calls against the same function run by Python."""

import itertools

import numpy as np
import pytest
from numba.core import config
from numba.core.caching import NullCache

from onorbit.base import kernel as kernels
from onorbit.base.kernel import kernel, routine


@pytest.fixture
def ours(monkeypatch):
    """Makes a test's function pass for one of the package's, which alone get its compiler."""
    monkeypatch.setattr(kernels, "cache_for", lambda _: NullCache())

    def adopt(function):
        function.__module__ = "onorbit.tested"
        return function

    return adopt


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int32, np.uint8])
def test_indexing_counts_from_either_end(ours, kind):
    def shuffle(table, out, i, j, k):
        plane, row = table[i], table[i, j]
        out[0], out[1], out[2], out[3] = table[i, j, k], plane[j, k], plane[j][k], row[-1]
        out[4], out[5], out[-1] = plane.size, row.size + 10 * plane.shape[0], table[:, j][i, k]
        out[6], out[7] = row[np.uint8(1)], plane[1:, 1:][0, 0] + plane.strides[0]
        table[j, i, k] = row[0]
        row[k] = 7

    compiled, rng = kernel(ours(shuffle)), np.random.default_rng(0)
    for i, j, k in rng.integers(-3, 3, (40, 3)).tolist():
        table = rng.integers(0, 100, (3, 4, 5)).astype(kind)
        expected, found = (table.copy(), np.zeros(9)), (table.copy(), np.zeros(9))
        shuffle(*expected, i, j, k)
        compiled(*found, i, j, k)
        assert all(map(np.array_equal, found, expected))


def test_slices_and_extremes_are_pythons(ours):
    def cut(row, start, stop, out):
        part = row[start:stop]
        out[0], out[1], out[2] = part.size, len(row[start:]), row[:stop].size
        out[3] = part[0] + 100 * part[-1] if len(part) else -1
        out[4], out[5], out[6] = max(start, stop, 2), min(start, 0.5), max(np.nan, stop)
        out[7] = min(stop, np.nan, start)

    compiled, row = kernel(ours(cut)), np.arange(5.0)
    for start, stop in itertools.product(range(-7, 8), repeat=2):
        cut(row, start, stop, expected := np.zeros(8))
        compiled(row, start, stop, found := np.zeros(8))
        np.testing.assert_array_equal(found, expected)


def test_ranges_run_up_and_down(ours):
    def digest(start, stop, step):
        total, last = 0, -99
        for last in range(start, stop, step):
            for inner in range(last % 3):
                total = (31 * total + 5 * last + inner) % 10_007
        return total + 100_000 * last

    compiled = kernel(ours(digest))
    for bounds in np.random.default_rng(1).integers(-9, 10, (300, 3)).tolist():
        if bounds[2]:
            assert compiled(*bounds) == digest(*bounds)


def test_an_exception_in_a_routine_reaches_python(ours):
    @routine
    @ours
    def pick(place):
        return (1.5, 2.5)[place], place

    @kernel
    @ours
    def twice(place):
        return 2 * pick(place)[0]

    assert twice(1) == 5
    with pytest.raises(IndexError):
        twice(2)


def test_numbas_switches_for_debugging_change_no_result(ours, monkeypatch):
    monkeypatch.setattr(config, "DEBUGINFO_DEFAULT", 1)
    monkeypatch.setattr(config, "BOUNDSCHECK", 1)

    @kernel
    @ours
    def scaled(row, at):
        return row[at] * at + 2

    assert scaled(np.arange(4.0), 3) == 11
    with pytest.raises(IndexError):
        scaled(np.arange(4.0), 4)
