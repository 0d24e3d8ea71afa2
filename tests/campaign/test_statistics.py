import numpy as np
import pytest
from scipy import stats

from onorbit.campaign.reporting.sensitivities import Factor, Response, ranked
from onorbit.campaign.reporting.statistics import envelope, sensitivity, success_interval


@pytest.mark.parametrize("successes", [0, 1, 137, 200])
def test_the_interval_is_the_exact_binomial_one(successes):
    assert success_interval(successes, 200) == pytest.approx(tuple(stats.binomtest(successes, 200).proportion_ci()))


def test_inputs_are_ranked_even_where_their_effect_is_symmetric():
    random = np.random.default_rng(1)
    even, steady, idle = random.uniform(-1, 1, (3, 4000))
    causes = [Factor("idle", idle), Factor("steady", steady), Factor("even", even)]
    found = ranked(Response("", 4 * np.abs(even) - steady), causes, is_drawn=True)
    assert [cause.name for cause, _ in found] == ["even", "steady"]
    assert [one.share for _, one in found] == pytest.approx([0.8, 0.2], abs=0.07)  # the terms' variances
    assert found[1][1].correlation < 0


def test_noise_is_seldom_blamed_on_an_input():
    random = np.random.default_rng(2)
    causes = [Factor("", values) for values in random.normal(size=(5, 100))]
    assert sum(bool(ranked(Response("", noise), causes, True)) for noise in random.normal(size=(100, 100))) <= 10


def test_groups_are_compared_as_scipy_does():
    random = np.random.default_rng(3)
    group = random.integers(3, size=60).astype(float)
    effect = np.round(random.normal(group == 1))
    expected = stats.kruskal(*(effect[group == level] for level in range(3))).pvalue
    assert sensitivity(group, effect, is_ordered=False).chance == pytest.approx(expected)


def test_an_envelope_counts_the_runs_that_are_left_and_keeps_a_spike():
    times = [np.linspace(0, end, 301) for end in (1.0, 2.3, 2.3)]
    curves = [np.full(301, level) for level in (1.0, 2.0, 4.0)]
    curves[0][77] = 50
    grid, bands = envelope(times, curves)
    assert (grid[-1], bands[2, 0], bands[2, -1], bands[0, 0], bands[0, -1], bands[4].max()) == (2.3, 2, 3, 1, 2, 50)
