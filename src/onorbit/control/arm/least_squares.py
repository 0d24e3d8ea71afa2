"""Damped least squares in two priorities, with some unknowns pinned at their bounds."""

import math

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import clear, copy, inlined, routine
from onorbit.devices.dynamics.cholesky import back_substitute, factor

MAX_SWEEPS = 20
ORTHOGONAL = 1e-13  # the cosine below which two rows are left alone
NEGLIGIBLE = 1e-9  # a singular value, of rows that are of order one


class Problem(Block):
    """Find x in [low, high] with rows·x = wanted, nearest to `preferred`. The `first_count` first rows come first."""

    rows: FloatRows
    wanted: Floats
    first_count: int
    preferred: Floats
    low: Floats
    high: Floats
    solution: Floats
    is_pinned: Ints
    least_singular_value: float = 0.0  # of the later rows, in the room that the first leave, with nothing pinned
    basis: FloatRows  # scratch: the rows, made orthonormal or zero
    residual: Floats
    square: FloatRows  # scratch, as are the next two: a row and a column per unknown
    projector: FloatRows
    column: Floats


def empty_problem(first_count: int, row_count: int, count: int) -> Problem:
    return Problem(
        rows=np.zeros((row_count, count)),
        wanted=np.zeros(row_count),
        first_count=first_count,
        preferred=np.zeros(count),
        low=np.zeros(count),
        high=np.zeros(count),
        solution=np.zeros(count),
        is_pinned=np.zeros(count, np.int64),
        basis=np.zeros((row_count, count)),
        residual=np.zeros(max(row_count, count)),
        square=np.zeros((count, count)),
        projector=np.zeros((count, count)),
        column=np.zeros(count),
    )


@routine
def solve(problem: Problem, first_threshold: float, threshold: float) -> int:
    """Singular values σ below a threshold ε are inverted as σ/ε², which is bounded. Return how many are pinned."""
    x, first, count = problem.solution, problem.first_count, len(problem.rows)
    clear(problem.is_pinned)
    for pinned in range(x.size + 1):
        for joint in range(x.size):
            if not problem.is_pinned[joint]:
                x[joint] = problem.preferred[joint]
        _meet_rows(problem, 0, first, first_threshold)
        least = _meet_rows(problem, first, count, threshold)
        if pinned == 0:
            problem.least_singular_value = least
        worst, excess = -1, 0.0
        for joint in range(x.size):
            beyond = max(x[joint] - problem.high[joint], problem.low[joint] - x[joint])
            if beyond > excess:
                worst, excess = joint, beyond
        if worst < 0:
            return pinned
        x[worst], problem.is_pinned[worst] = min(max(x[worst], problem.low[worst]), problem.high[worst]), True
    return x.size


@inlined
def inner(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(first.size):
        total += first[index] * second[index]
    return total


@routine
def _add(target: Floats, scale: float, source: Floats) -> None:
    for index in range(source.size):
        target[index] += scale * source[index]


@routine
def _meet_rows(problem: Problem, start: int, stop: int, threshold: float) -> float:
    """Move the solution to meet these rows, leaving the earlier ones as they are. Return their least singular value."""
    basis, residual, x = problem.basis, problem.residual, problem.solution
    for row in range(start, stop):
        residual[row] = problem.wanted[row] - inner(problem.rows[row], x)
        for joint in range(x.size):
            basis[row, joint] = 0.0 if problem.is_pinned[joint] else problem.rows[row, joint]
        for earlier in range(start):
            _add(basis[row], -inner(basis[row], basis[earlier]), basis[earlier])
    _orthogonalise(basis, residual, start, stop)
    least = math.inf
    for row in range(start, stop):
        size = math.sqrt(inner(basis[row], basis[row]))
        least = min(least, size)
        _add(x, residual[row] / max(size, threshold) ** 2, basis[row])
        for joint in range(x.size):
            basis[row, joint] = basis[row, joint] / size if size > NEGLIGIBLE else 0.0
    return least


@routine
def _orthogonalise(rows: FloatRows, sides: Floats, start: int, stop: int) -> None:
    """Hestenes's one-sided Jacobi method: turn the equations until each row is a singular value times its vector."""
    for _ in range(MAX_SWEEPS):
        has_turned = False
        for i in range(start, stop):
            for j in range(start, i):
                a, b, both = inner(rows[i], rows[i]), inner(rows[j], rows[j]), inner(rows[i], rows[j])
                if both * both <= ORTHOGONAL**2 * a * b or min(a, b) < (NEGLIGIBLE * 1e-3) ** 2:
                    continue
                has_turned, ratio = True, (b - a) / (2 * both)
                tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(1 + ratio * ratio))
                cosine = 1 / math.sqrt(1 + tangent * tangent)
                sine = cosine * tangent
                sides[i], sides[j] = cosine * sides[i] - sine * sides[j], sine * sides[i] + cosine * sides[j]
                for k in range(rows.shape[1]):
                    first, second = rows[i, k], rows[j, k]
                    rows[i, k], rows[j, k] = cosine * first - sine * second, sine * first + cosine * second
        if not has_turned:
            return


@routine
def minimise_in_metric(problem: Problem, metric: FloatRows) -> None:
    """After `solve`, slide along the null space to where the distance from `preferred` is least in this metric.

    With the mass matrix, that is the dynamically consistent solution: τ = Jᵀ·Λ·a + Nᵀ·τ₀.
    """
    x, projector, square, column = problem.solution, problem.projector, problem.square, problem.column
    count, scale = x.size, 0.0
    clear(projector)
    for i in range(count):
        projector[i, i] = 0.0 if problem.is_pinned[i] else 1.0
        scale += metric[i, i] / count
        for row in range(len(problem.basis)):
            _add(projector[i], -problem.basis[row, i], problem.basis[row])
    pull = problem.residual
    for i in range(count):
        for j in range(count):
            column[j] = inner(metric[j], projector[i])
        for j in range(count):
            # Outside the null space any positive matrix will do, since the right side is zero there.
            square[i, j] = inner(column, projector[j]) + scale * ((i == j) - projector[i, j])
        pull[i] = inner(column, problem.preferred) - inner(column, x)
    factor(square, count, square)
    copy(pull[:count], column)
    back_substitute(square, count, column)
    share = 1.0
    for i in range(count):
        if abs(column[i]) > NEGLIGIBLE and not problem.is_pinned[i]:
            share = min(share, ((problem.high[i] if column[i] > 0 else problem.low[i]) - x[i]) / column[i])
    _add(x, share, column)
