"""Fits small models from inner products, by a Cholesky factor that grows a column at a time."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.compiled import inlined_kernel, inner_kernel, kernel, lean_kernel, signed, unsigned
from vitalfew.model.rules import Indices, size_of

RANK_TOLERANCE = 1e-10
"""A column is spanned by others when they leave less than this share of its sum of squares."""

_MEMO_SIZE = 65_536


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


RSS, COEFFICIENTS, VARIANCES, _PROJECTION, _SCRATCH = range(5)
"""`RSS` is after 0, 1, 2... columns."""


def new_factor(design: Design) -> Factor:
    size = design.capacity + 1
    return Factor(
        np.zeros(size, np.uint32),
        np.zeros((size, size)),
        np.full((5, size), design.base_rss),
        np.zeros((size, size)),
        np.arange(size, dtype=np.uint32),
        np.full((1 if len(design.gram) else _MEMO_SIZE, 2), -1.0),
    )


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def dot_rows(columns: Floats, first: int, second: int) -> float:
    total = 0.0
    for run in range(columns.shape[1]):
        total += columns[first, run] * columns[second, run]
    return total


@inner_kernel
def _fill_block(data: Floats, factor: Factor, start: int, end: int) -> None:
    """Successive models share most of their columns, so a small memo spares most of the sums."""
    for i in range(start, end):
        for j in range(i + 1):
            first, second = signed(factor.columns[i]), signed(factor.columns[j])
            key = first * 100_000_007 + second
            known = factor.memo[key % _MEMO_SIZE]
            if known[0] != key:
                known[0], known[1] = key, dot_rows(data, first, second)
            factor.block[i, j] = known[1]


@inlined_kernel
def _factorise(design: Design, factor: Factor, start: int, end: int) -> int:
    """Adds the rows of the listed columns from `start` on. Returns `end`, or -1 for no model."""
    lower, vectors = factor.lower, factor.vectors
    gram, places = design.gram, factor.columns
    if not len(gram):
        _fill_block(design.columns, factor, start, end)
        gram, places = factor.block, factor.places
    for i in range(unsigned(start), unsigned(end)):
        place = places[i]
        norm, cross = gram[place, place], design.cross[factor.columns[i]]
        for j in range(i):
            entry = gram[place, places[j]]
            for k in range(j):
                entry -= vectors[_SCRATCH, k] * lower[j, k]
            vectors[_SCRATCH, j] = entry
            lower[i, j] = scaled = entry * lower[j, j]
            norm -= entry * scaled
            cross -= scaled * vectors[_PROJECTION, j]
        if norm < RANK_TOLERANCE:
            return -1
        lower[i, i] = reciprocal = 1 / norm
        vectors[_PROJECTION, i] = cross
        rss = vectors[RSS, i] - cross * cross * reciprocal
        vectors[RSS, i + unsigned(1)] = max(rss, design.floor)
    return end


@inlined_kernel
def _list_columns(design: Design, factor: Factor, width: int, term: int) -> int:
    """Returns the new width, which is past the capacity if the term does not fit."""
    for column in range(design.start[unsigned(term)], design.start[unsigned(term + 1)]):
        factor.columns[unsigned(min(width, design.capacity))] = column
        width += 1
    return width


@inlined_kernel
def append_term(design: Design, factor: Factor, width: int, term: int) -> int:
    """Adds a term to the first `width` columns. Returns the new width, or -1 for no model."""
    grown = _list_columns(design, factor, width, term)
    return _factorise(design, factor, width, grown) if grown <= design.capacity else -1


@inlined_kernel
def fit_model(design: Design, factor: Factor, model: Ids, size: int) -> int:
    """Returns the model's width, or -1 if it is rank-deficient."""
    width = start = signed(0)
    for at in range(size):
        width = _list_columns(design, factor, width, signed(model[at]))
    return _factorise(design, factor, start, width) if width <= design.capacity else -1


@inner_kernel
def fit_and_estimate(design: Design, factor: Factor, model: Ids, size: int) -> int:
    """Also fills in the coefficients, and their variances in units of σ²."""
    width = fit_model(design, factor, model, size)
    lower, vectors, end = factor.lower, factor.vectors, unsigned(max(width, 0))
    for j in range(end):
        # Column j of the inverse of L, entry by entry.
        vectors[_SCRATCH, j] = 1.0
        coefficient, variance = lower[j, j] * vectors[_PROJECTION, j], lower[j, j]
        for i in range(j + unsigned(1), end):
            entry = 0.0
            for k in range(j, i):
                entry -= lower[i, k] * vectors[_SCRATCH, k]
            vectors[_SCRATCH, i] = entry
            coefficient += entry * lower[i, i] * vectors[_PROJECTION, i]
            variance += entry * entry * lower[i, i]
        vectors[COEFFICIENTS, j], vectors[VARIANCES, j] = coefficient, variance
    return width


@lean_kernel
def refit(design: Design, factor: Factor, models: Ids, effects: Floats, rss: Floats) -> None:
    """Each term's coefficient, and an RSS summed from residuals, which cancels no digits."""
    for row in range(len(models)):
        size = size_of(models[row])
        width = fit_and_estimate(design, factor, models[row], size)
        rss[row] = 0.0
        for run in range(len(design.y)):
            residual = design.y[run]
            for j in range(width):
                residual -= factor.vectors[COEFFICIENTS, j] * design.columns[factor.columns[j], run]
            rss[row] += residual * residual
        j = 0
        for at in range(size):
            count = design.start[models[row, at] + 1] - design.start[models[row, at]]
            effect = squares = 0.0
            for _ in range(count):
                effect = factor.vectors[COEFFICIENTS, j] / design.lengths[factor.columns[j]]
                squares += effect * effect
                j += 1
            effects[row, at] = effect if count == 1 else sqrt(squares)
