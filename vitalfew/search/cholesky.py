"""Fits small models from inner products, by a Cholesky factor that grows a column at a time."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.compiled import kernel
from vitalfew.terms.rules import inlined_kernel, lean_kernel, size_of

RANK_TOLERANCE = 1e-10
"""A column is spanned by others when they leave less than this share of its sum of squares."""

_MEMO_SIZE = 1 << 16


class Design(NamedTuple):
    """Columns and response, centred, scaled to length 1, and then freed of the forced terms."""

    columns: Floats
    y: Floats
    start: Ids
    """Term t has the columns from `start[t]` up to `start[t + 1]`. A forced term has none."""
    gram: Floats
    """Empty where it would be too large. Entries are then computed on demand."""
    cross: Floats
    """Each column's product with `y`."""
    lengths: Floats
    """What each column was divided by."""
    base_rss: float
    floor: float
    """An RSS this small is an exact fit."""
    capacity: int
    """The most columns that a model can have."""


class Factor(NamedTuple):
    """The model that was fitted last. Each thread needs its own."""

    columns: Ints
    lower: Floats
    """The Cholesky factor, with reciprocals on its diagonal."""
    projection: Floats
    rss: Floats
    """After 0, 1, 2... columns."""
    coefficients: Floats
    variances: Floats
    scratch: Floats
    memo_keys: Ints
    memo_values: Floats


def new_factor(design: Design) -> Factor:
    size, memo = design.capacity + 1, 1 if len(design.gram) else _MEMO_SIZE
    return Factor(
        np.zeros(size, np.int64),
        np.zeros((size, size)),
        np.zeros(size),
        np.full(size, design.base_rss),
        *np.zeros((3, size)),
        np.full(memo, -1),
        np.zeros(memo),
    )


@kernel(_nrt=False, fastmath={"reassoc"})
def dot_rows(columns: Floats, first: int, second: int) -> float:
    total = 0.0
    for run in range(columns.shape[1]):
        total += columns[first, run] * columns[second, run]
    return total


@inlined_kernel
def inner_product(design: Design, factor: Factor, first: int, second: int) -> float:
    if len(design.gram):
        return float(design.gram[np.uint64(first), np.uint64(second)])
    # Successive models share most of their columns, so a small memo spares most of the sums.
    key = first * 1_000_000_007 + second
    slot = key & (_MEMO_SIZE - 1)
    if factor.memo_keys[slot] != key:
        factor.memo_keys[slot] = key
        factor.memo_values[slot] = dot_rows(design.columns, first, second)
    return float(factor.memo_values[slot])


@inlined_kernel
def append_term(design: Design, factor: Factor, width: int, term: int) -> int:
    """Adds a term to the first `width` columns. Returns the new width, or -1 for no model."""
    lower = factor.lower
    for column in range(np.int64(design.start[term]), np.int64(design.start[term + 1])):
        if width < 0 or width >= design.capacity:
            return -1
        norm, cross = inner_product(design, factor, column, column), design.cross[column]
        for j in range(width):
            entry = inner_product(design, factor, factor.columns[j], column)
            for k in range(j):
                entry -= lower[width, k] * lower[j, k]
            entry *= lower[j, j]
            lower[width, j] = entry
            norm -= entry * entry
            cross -= entry * factor.projection[j]
        if norm < RANK_TOLERANCE:
            return -1
        lower[width, width] = scale = 1 / sqrt(norm)
        factor.columns[width] = column
        factor.projection[width] = cross * scale
        factor.rss[width + 1] = max(factor.rss[width] - (cross * scale) ** 2, design.floor)
        width += 1
    return width


@lean_kernel
def fit_model(design: Design, factor: Factor, model: Ids, size: int) -> int:
    """Returns the model's width, or -1 if it is rank-deficient. Its RSS is `factor.rss[width]`."""
    width = np.int64(0)
    for at in range(size):
        width = append_term(design, factor, width, model[at])
    return int(width)


@lean_kernel
def estimate(factor: Factor, width: int) -> None:
    """Fills in the fitted model's coefficients, and their variances in units of σ²."""
    lower, inverse = factor.lower, factor.scratch
    for j in range(width):
        inverse[j] = lower[j, j]
        coefficient, variance = inverse[j] * factor.projection[j], inverse[j] ** 2
        for i in range(j + 1, width):
            entry = 0.0
            for k in range(np.uint64(j), np.uint64(i)):
                entry -= lower[i, k] * inverse[k]
            inverse[i] = entry = entry * lower[i, i]
            coefficient += entry * factor.projection[i]
            variance += entry * entry
        factor.coefficients[j], factor.variances[j] = coefficient, variance


@lean_kernel
def refit(design: Design, factor: Factor, models: Ids, effects: Floats, rss: Floats) -> None:
    """Each term's coefficient, and an RSS summed from residuals, which cancels no digits."""
    for row in range(len(models)):
        size = size_of(models[row])
        width = fit_model(design, factor, models[row], size)
        estimate(factor, width)
        rss[row] = 0.0
        for run in range(len(design.y)):
            residual = design.y[run]
            for j in range(width):
                residual -= factor.coefficients[j] * design.columns[factor.columns[j], run]
            rss[row] += residual * residual
        j = 0
        for at in range(size):
            count = design.start[models[row, at] + 1] - design.start[models[row, at]]
            effect = squares = 0.0
            for _ in range(count):
                effect = factor.coefficients[j] / design.lengths[factor.columns[j]]
                squares += effect * effect
                j += 1
            effects[row, at] = effect if count == 1 else sqrt(squares)
