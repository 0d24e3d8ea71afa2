"""What a sweep's runs say taken together."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import spatial, stats

from onorbit.base.arrays import Array

CONFIDENCE = 0.95
MIN_RUNS = 8  # below which no sensitivity is worked out
MAX_GROUPS = 10
MAX_COMPARED = 1000  # runs, in judging a pair of inputs


def percent(share: float) -> str:
    """Only all and none are shown as 100 % and 0 %."""
    return f"{100 * share:.{3 if 0 < min(share, 1 - share) < 0.001 else 1}f} %"


def success_interval(successes: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's interval, which covers the true rate at least as often as it claims."""
    tail = (1 - CONFIDENCE) / 2
    low = stats.beta.ppf(tail, successes, runs - successes + 1) if successes else 0.0
    high = stats.beta.isf(tail, successes + 1, runs - successes) if successes < runs else 1.0
    return float(low), float(high)


def interval_text(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


@dataclass(frozen=True)
class Sensitivity:
    share: float  # of the variance of the output's ranks that the input explains by itself
    correlation: float  # Spearman's; NaN for an input that has no order
    chance: float  # of so strong an effect from an input that has none


def sensitivity(factor: Array, response: Array, is_ordered: bool = True) -> Sensitivity | None:
    """Group the runs by the input, and compare the groups' mean ranks, as Kruskal and Wallis do.

    Unlike a correlation, this also finds an input that does harm on both sides of its nominal value.
    """
    known = np.isfinite(factor) & np.isfinite(response)
    factor, response = factor[known], response[known]
    if (count := len(factor)) < MIN_RUNS or np.ptp(factor) == 0 or np.ptp(response) == 0:
        return None
    ranks, factor_ranks = stats.rankdata(response), stats.rankdata(factor)
    levels, groups = np.unique(factor, return_inverse=True)
    most = min(MAX_GROUPS, max(3, round(math.sqrt(count) / 2)))
    if is_ordered and len(levels) > most:
        groups = np.unique(((factor_ranks - 1) * most / count).astype(int), return_inverse=True)[1]
    sizes = np.bincount(groups)
    if not 1 < len(sizes) < count:
        return None
    explained = float(sizes @ (np.bincount(groups, ranks) / sizes - ranks.mean()) ** 2 / (count * ranks.var()))
    unbiased = 1 - (1 - explained) * (count - 1) / (count - len(sizes))  # chance alone gives zero on average
    chance = float(stats.chi2.sf((count - 1) * explained, len(sizes) - 1))
    if not is_ordered:
        return Sensitivity(max(unbiased, 0.0), math.nan, chance)
    # A steady trend is measured better without groups. Having two tests doubles the chance of a false alarm.
    trend = stats.spearmanr(factor, response)
    steady = 1 - (1 - trend.statistic**2) * (count - 1) / (count - 2)
    return Sensitivity(max(unbiased, steady, 0.0), float(trend.statistic), min(1.0, 2 * chance, 2 * trend.pvalue))


def predictability(factors: list[Array], response: Array) -> float:
    """Return the share of the variance of the output's ranks that each run's nearest neighbours foretell.

    Unlike `sensitivity`, it finds inputs that matter only together.
    """
    known = np.flatnonzero(np.isfinite([*factors, response]).all(axis=0))
    known = np.random.default_rng(0).permutation(known)[:MAX_COMPARED]  # a grid's first runs would be a corner of it
    if len(known) < MIN_RUNS or np.ptp(response[known]) == 0:
        return 0.0
    places, ranks = stats.rankdata(np.transpose(factors)[known], axis=0), stats.rankdata(response[known])
    nearest = spatial.KDTree(places).query(places, 1 + round(math.sqrt(len(known)) / 2 + 1))[1]
    are_others = nearest != np.arange(len(known))[:, None]
    foretold = np.sum(ranks[nearest] * are_others, axis=1) / are_others.sum(axis=1)
    return float(1 - np.mean((foretold - ranks) ** 2) / ranks.var())


def envelope(times: list[Array], curves: list[Array], points: int = 400) -> tuple[Array, Array]:
    """Return times, and rows of the least value, the 5th, 50th and 95th percentiles and the greatest.

    Each time counts the runs that have a value then. The first and last rows keep every run's extremes.
    """
    grid = np.unique(np.concatenate(times))
    if len(grid) > points:
        grid = np.linspace(grid[0], grid[-1], points)
    values = np.array([np.interp(grid, time, curve, np.nan, np.nan) for time, curve in zip(times, curves, strict=True)])
    values[~np.isfinite(values)] = np.nan
    known = ~np.isnan(values).all(axis=0)
    bands = np.full((5, len(grid)), np.nan)
    if known.any():
        bands[:, known] = np.nanpercentile(values[:, known], (0, 5, 50, 95, 100), axis=0)
    every = np.concatenate(curves)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, np.concatenate(times))[np.isfinite(every)]
    np.fmin.at(bands[0], nearest, every[np.isfinite(every)])
    np.fmax.at(bands[4], nearest, every[np.isfinite(every)])
    return grid, bands
