import numpy as np
import pytest
from scipy.optimize import linprog

from onorbit.base.kernel import kernel
from onorbit.control.base.allocators.simplex import allocate, empty_allocation
from tests.base_craft import rockets


@kernel
def solve(problem):
    allocate(problem)


def columns_of(places, directions):
    return np.hstack([directions, np.cross(places, directions)])


CUBE = columns_of([one["position"] for one in rockets()], [one["direction"] for one in rockets()])


def thrusts_for(columns, limits, wanted, costs=1.0):
    problem, count = empty_allocation(len(columns)), len(columns)
    problem.columns[:count], problem.limits[:count], problem.costs[:count] = columns, limits, costs
    problem.wanted[:], problem.penalties[:] = wanted, [30, 30, 30, 300, 300, 300]
    solve(problem)
    return problem.thrusts.copy(), problem


@pytest.mark.parametrize("layout", ["scattered", "cube", "planar"])
def test_it_is_as_cheap_as_scipys_answer_and_keeps_its_bounds(layout):
    random = np.random.default_rng(len(layout))
    for _ in range(100):
        count = len(CUBE) if layout == "cube" else random.integers(1, 30)
        places, directions = random.normal(size=(2, count, 3)) * [1, 1, layout != "planar"]
        columns = (
            CUBE if layout == "cube" else columns_of(places, directions / np.linalg.norm(directions, axis=1)[:, None])
        )
        limits = np.where(random.random(count) < 0.15, 0.0, random.choice([1.0, 5.0], count))
        wanted = random.normal(size=6) * (random.random(6) < 0.6) * 10 ** random.uniform(-2, 2)
        costs = 1.0 if layout == "cube" else random.uniform(0.5, 1, count)
        thrusts, problem = thrusts_for(columns, limits, wanted, costs)
        assert (thrusts >= 0).all()
        assert (thrusts <= limits).all()
        cost = (costs * thrusts).sum() + problem.penalties @ np.abs(wanted - thrusts @ columns)
        best = linprog(problem.costs, A_eq=problem.columns.T, b_eq=wanted, bounds=[(0, top) for top in problem.limits])
        assert cost == pytest.approx(best.fun, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("size", [1e-12, 1e-6, 1.0])
def test_any_one_thruster_may_be_dead(size):
    random = np.random.default_rng(3)
    for dead in range(len(CUBE)):
        wanted = size * random.uniform(-1, 1, 6)
        thrusts, _ = thrusts_for(CUBE, 5.0 * (np.arange(len(CUBE)) != dead), wanted)
        assert thrusts[dead] == 0
        np.testing.assert_allclose(thrusts @ CUBE, wanted, atol=1e-12 * size)


def test_torque_comes_before_force():
    thrusts, _ = thrusts_for(CUBE, 5.0, [1000, 0, 0, 0, 0, 4])
    np.testing.assert_allclose((thrusts @ CUBE)[1:], [0, 0, 0, 0, 4], atol=1e-12)


def test_no_wrench_takes_no_thrust():
    assert not thrusts_for(CUBE, 5.0, np.zeros(6))[0].any()
