"""Fits small models from inner products, by a Cholesky factor that grows a column at a time."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.compiled import inlined_kernel, inner_kernel, kernel, lean_kernel, signed, unsigned
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.problem import Problem
from vitalfew.model.rules import Indices, size_of

_MEMO_SIZE = 65_536
_LONG = unsigned(16)
"""From this length on, a sum is worth the vector instructions."""


class Cholesky(NamedTuple):
    """The model that was fitted last, as L D Lᵀ. Each thread needs its own."""

    columns: Indices
    lower: Floats
    """L, with 1 / D on its diagonal."""
    vectors: Floats
    """A row for each of the names below."""
    block: Floats
    """The model's own Gram matrix, where the design has none."""
    places: Indices
    """0, 1, 2...: where the model's columns are in `block`."""
    memo: Floats
    """Keys and values of recent inner products."""


RSS, COEFFICIENTS, VARIANCES, PROJECTION, _SCRATCH = range(5)
"""`RSS` is after 0, 1, 2... columns."""


def new_cholesky(problem: Problem) -> Cholesky:
    size = problem.capacity + 1
    return Cholesky(
        np.zeros(size, np.uint32),
        np.zeros((size, size)),
        np.full((5, size), problem.base_rss),
        np.zeros((size, size)),
        np.arange(size, dtype=np.uint32),
        np.full((1 if len(problem.gram) else _MEMO_SIZE, 2), -1.0),
    )


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def dot_rows(columns: Floats, first: int, second: int) -> float:
    total = 0.0
    for run in range(columns.shape[1]):
        total += columns[first, run] * columns[second, run]
    return total


@kernel(_nrt=False, fastmath={"reassoc", "contract"}, no_cpython_wrapper=True)
def _long_sum(vectors: Floats, lower: Floats, row: int, start: int, end: int) -> float:
    total = 0.0
    for k in range(start, end):
        total += vectors[_SCRATCH, k] * lower[row, k]
    return total


@inner_kernel
def _fill_block(data: Floats, cholesky: Cholesky, start: int, end: int) -> None:
    """Successive models share most of their columns, so a small memo spares most of the sums."""
    for i in range(start, end):
        for j in range(i + 1):
            first, second = signed(cholesky.columns[i]), signed(cholesky.columns[j])
            key = first * 100_000_007 + second
            known = cholesky.memo[key % _MEMO_SIZE]
            if known[0] != key:
                known[0], known[1] = key, dot_rows(data, first, second)
            cholesky.block[i, j] = known[1]


@inlined_kernel
def _factorise(problem: Problem, cholesky: Cholesky, start: int, end: int) -> int:
    """Adds the rows of the listed columns from `start` on. Returns `end`, or -1 for no model."""
    lower, vectors = cholesky.lower, cholesky.vectors
    gram, places = problem.gram, cholesky.columns
    if not len(gram):
        _fill_block(problem.columns, cholesky, start, end)
        gram, places = cholesky.block, cholesky.places
    for i in range(unsigned(start), unsigned(end)):
        place = places[i]
        norm, cross = gram[place, place], problem.cross[cholesky.columns[i]]
        for j in range(i):
            entry = gram[place, places[j]]
            if j < _LONG:
                for k in range(j):
                    entry -= vectors[_SCRATCH, k] * lower[j, k]
            else:
                entry -= _long_sum(vectors, lower, j, unsigned(0), j)
            vectors[_SCRATCH, j] = entry
            lower[i, j] = scaled = entry * lower[j, j]
            norm -= entry * scaled
            cross -= scaled * vectors[PROJECTION, j]
        if norm < SPANNED:
            return -1
        lower[i, i] = reciprocal = 1 / norm
        vectors[PROJECTION, i] = cross
        rss = vectors[RSS, i] - cross * cross * reciprocal
        vectors[RSS, i + unsigned(1)] = max(rss, problem.floor)
    return end


@inlined_kernel
def _list_columns(problem: Problem, cholesky: Cholesky, width: int, term: int) -> int:
    """Returns the new width, which is past the capacity if the term does not fit."""
    for column in range(problem.start[unsigned(term)], problem.start[unsigned(term + 1)]):
        cholesky.columns[unsigned(min(width, problem.capacity))] = column
        width += 1
    return width


@inlined_kernel
def fit_model(problem: Problem, cholesky: Cholesky, model: Ids, size: int) -> int:
    """Returns the model's width, or -1 if it is rank-deficient."""
    width = start = signed(0)
    for at in range(size):
        width = _list_columns(problem, cholesky, width, signed(model[at]))
    return _factorise(problem, cholesky, start, width) if width <= problem.capacity else -1


@inner_kernel
def refactor(problem: Problem, cholesky: Cholesky, model: Ids, size: int) -> int:
    """`fit_model`, compiled once for the kernels that are not the walk."""
    return fit_model(problem, cholesky, model, size)


@inner_kernel
def estimate(cholesky: Cholesky, width: int) -> None:
    """Fills in the fitted model's coefficients, and their variances in units of σ²."""
    lower, vectors, end = cholesky.lower, cholesky.vectors, unsigned(max(width, 0))
    for j in range(end):
        # Column j of the inverse of L, entry by entry.
        vectors[_SCRATCH, j] = 1.0
        coefficient, variance = lower[j, j] * vectors[PROJECTION, j], lower[j, j]
        for i in range(j + unsigned(1), end):
            entry = 0.0
            if i < j + _LONG:
                for k in range(j, i):
                    entry -= lower[i, k] * vectors[_SCRATCH, k]
            else:
                entry -= _long_sum(vectors, lower, i, j, i)
            vectors[_SCRATCH, i] = entry
            coefficient += entry * lower[i, i] * vectors[PROJECTION, i]
            variance += entry * entry * lower[i, i]
        vectors[COEFFICIENTS, j], vectors[VARIANCES, j] = coefficient, variance


@lean_kernel
def refit(problem: Problem, cholesky: Cholesky, models: Ids, effects: Floats, rss: Floats) -> None:
    """Each term's coefficient, and an RSS summed from residuals, which cancels no digits."""
    for row in range(len(models)):
        size = size_of(models[row])
        width = refactor(problem, cholesky, models[row], size)
        if width < 0:  # Its columns were not all listed, so none may be read.
            rss[row] = np.nan
            continue
        estimate(cholesky, width)
        rss[row] = 0.0
        for run in range(len(problem.y)):
            residual = problem.y[run]
            for j in range(width):
                residual -= (
                    cholesky.vectors[COEFFICIENTS, j] * problem.columns[cholesky.columns[j], run]
                )
            rss[row] += residual * residual
        j = 0
        for at in range(size):
            count = problem.start[models[row, at] + 1] - problem.start[models[row, at]]
            effect = squares = 0.0
            for _ in range(count):
                effect = cholesky.vectors[COEFFICIENTS, j] / problem.lengths[cholesky.columns[j]]
                squares += effect * effect
                j += 1
            effects[row, at] = effect if count == 1 else sqrt(squares)
