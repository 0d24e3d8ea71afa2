"""Thrust allocation as a linear programme, solved by the simplex method with bounded variables.

minimise  costs · x + penalties · |wanted − Σ x·column|   with   0 ≤ x ≤ limits

Any wrench has an answer. The cheapest thrusts that give it are found wherever the penalties outweigh their cost.
"""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import clear, inlined, routine

ROWS = 6
AT_ZERO, AT_LIMIT, IN_BASIS = range(3)
TOLERANCE = 1e-9  # of a reduced cost or a pivot: columns and costs are of about unit size
MAX_STALLS = 12  # pivots that gain nothing, after which Bland's rule takes over, since it cannot cycle


class Allocation(Block):
    """After the thrusts come twelve more variables: each row's shortfall, and then each row's excess."""

    columns: FloatRows
    costs: Floats
    limits: Floats
    penalties: Floats
    wanted: Floats
    thrusts: Floats  # the answer
    # Scratch, from here on.
    places: Ints
    basis: Ints
    inverse: FloatRows
    values: Floats  # of the basis
    prices: Floats
    direction: Floats


def empty_allocation(count: int) -> Allocation:
    columns = np.vstack([np.zeros((count, ROWS)), np.eye(ROWS), -np.eye(ROWS)])
    return Allocation(
        columns=columns,
        costs=np.ones(len(columns)),
        limits=np.full(len(columns), math.inf),
        penalties=np.ones(ROWS),
        wanted=np.zeros(ROWS),
        thrusts=np.zeros(count),
        places=np.zeros(len(columns), np.int64),
        basis=np.zeros(ROWS, np.int64),
        inverse=np.zeros((ROWS, ROWS)),
        values=np.zeros(ROWS),
        prices=np.zeros(ROWS),
        direction=np.zeros(ROWS),
    )


@routine
def allocate(problem: Allocation) -> None:
    """It starts from no thrust each time, so the answer depends on nothing that went before."""
    count, stalls = problem.thrusts.size, 0
    clear(problem.places)
    clear(problem.inverse)
    for row in range(ROWS):
        problem.costs[count + row] = problem.costs[count + ROWS + row] = problem.penalties[row]
        slack = count + row + (ROWS if problem.wanted[row] < 0.0 else 0)
        problem.basis[row], problem.places[slack] = slack, IN_BASIS
        problem.inverse[row, row], problem.values[row] = problem.columns[slack, row], abs(problem.wanted[row])
    for _ in range(20 * problem.places.size):
        entering = _choose_entering(problem, stalls > MAX_STALLS)
        if entering < 0:
            break
        stalls = 0 if _exchange(problem, entering) > 0.0 else stalls + 1
    for index in range(count):
        problem.thrusts[index] = problem.limits[index] if problem.places[index] == AT_LIMIT else 0.0
    for row in range(ROWS):
        index = problem.basis[row]
        if index < count:
            problem.thrusts[index] = min(max(problem.values[row], 0.0), problem.limits[index])


@inlined
def _product(first: Floats, second: Floats) -> float:
    total = 0.0
    for row in range(ROWS):
        total += first[row] * second[row]
    return total


@routine
def _choose_entering(problem: Allocation, takes_first: bool) -> int:
    prices, best, chosen = problem.prices, TOLERANCE, -1
    clear(prices)
    for row in range(ROWS):
        for part in range(ROWS):
            prices[part] += problem.costs[problem.basis[row]] * problem.inverse[row, part]
    for index in range(problem.places.size):
        if problem.places[index] == IN_BASIS or problem.limits[index] == 0.0:
            continue
        gain = _product(prices, problem.columns[index]) - problem.costs[index]
        gain = gain if problem.places[index] == AT_ZERO else -gain
        if gain > best:
            best, chosen = gain, index
            if takes_first:
                break
    return chosen


@routine
def _exchange(problem: Allocation, entering: int) -> float:
    """Move a variable off its bound until it or one of the basis meets a bound. Return how far it went."""
    basis, values, direction, inverse = problem.basis, problem.values, problem.direction, problem.inverse
    sign, travel, leaving = 1.0 if problem.places[entering] == AT_ZERO else -1.0, problem.limits[entering], -1
    for row in range(ROWS):
        direction[row] = _product(inverse[row], problem.columns[entering])
        fall = sign * direction[row]
        if abs(fall) > TOLERANCE:
            room = max((values[row] if fall > 0.0 else values[row] - problem.limits[basis[row]]) / fall, 0.0)
            if room < travel or (room == travel and leaving >= 0 and basis[row] < basis[leaving]):
                travel, leaving = room, row
    for row in range(ROWS):
        values[row] -= sign * travel * direction[row]
    if leaving < 0:
        problem.places[entering] = AT_LIMIT if sign > 0.0 else AT_ZERO
        return travel
    problem.places[basis[leaving]] = AT_ZERO if sign * direction[leaving] > 0.0 else AT_LIMIT
    problem.places[entering], basis[leaving] = IN_BASIS, entering
    values[leaving] = travel if sign > 0.0 else problem.limits[entering] - travel
    for part in range(ROWS):
        pivot = inverse[leaving, part] / direction[leaving]
        for row in range(ROWS):
            inverse[row, part] = pivot if row == leaving else inverse[row, part] - direction[row] * pivot
    return travel
