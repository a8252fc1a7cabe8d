"""Passes over all variables, a chunk at a time, so that memory stays small."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.blocks import Blocks, Library
from vitalfew.screening.conditional.merit import Partners, shape_merits
from vitalfew.screening.evidence import map_chunks
from vitalfew.screening.linear_model import LinearModel
from vitalfew.screening.standardize import standardized

_POOL_SIZE = 300
_POOL_CELLS = 4_000_000
_NOMINEES = 6
_FEW_VARIABLES = 16
_ALL_PAIRS_COST = 1e10
"""All pairs of variables are tried while p² (n + 100) is under this."""


@dataclass(frozen=True)
class Survey:
    """What each of the library's variables would add to a model: a row each, a column per shape."""

    explained: Floats
    dfs: Ints
    weights: Floats
    merits: Floats
    """The best of each variable's shapes and products."""


def survey(
    model: LinearModel, library: Library, partners: Sequence[int], reporter: Reporter
) -> Survey:
    p = len(library.variables)
    ready = Partners(model, library.blocks(np.array(partners), 2).factors, p) if partners else None

    def measure(chunk: slice) -> tuple[Floats, Ints, Floats, Floats]:
        blocks = library.blocks(library.variables[chunk])
        gains, dfs = blocks.gains(blocks.columns @ model.basis.T, model.residual)
        merits = shape_merits(model, blocks, gains, dfs, p).max(axis=1)
        if ready:
            products = ready.merits(blocks.factors).max(axis=1)
            np.maximum.at(merits, blocks.variables.searchsorted(blocks.factors.variables), products)
        return gains / model.rss, dfs, blocks.weights, merits

    cells = (library.n + 4 * len(model.basis)) * int(library.widths.max())
    parts = map_chunks(measure, p, cells, reporter)
    return Survey(*map(np.concatenate, zip(*parts, strict=True)))


def promising(library: Library, merits: Floats, partners: Sequence[int]) -> Blocks:
    """The blocks of as many of the best variables as fit in memory."""
    favoured = np.isin(library.variables, partners) & (len(partners) * library.n < _POOL_CELLS / 18)
    ranked = library.variables[np.lexsort((-merits, ~favoured))][:_POOL_SIZE]
    budget = max(_POOL_CELLS, library.sample.x.size // 2)
    fits = np.cumsum(library.widths[ranked]) * library.n <= budget
    return library.blocks(np.sort(ranked[: max(fits.sum(), 2)]))


def nominate(model: LinearModel, library: Library, reporter: Reporter) -> list[int]:
    """Variables outside the model that may act through a product with another such variable."""
    p = len(library.variables)
    if p <= _FEW_VARIABLES:
        return [int(variable) for variable in library.variables]
    affordable = p**2 * (library.n + 100) <= _ALL_PAIRS_COST
    signs = (_best_pairs if affordable else _spread_signs)(model, library, reporter)
    ranked = library.variables[np.argsort(-signs, kind="stable")]
    return [int(variable) for variable in ranked[~model.holds(ranked)][:_NOMINEES]]


def _best_pairs(model: LinearModel, library: Library, reporter: Reporter) -> Floats:
    """For each variable, the most that its product with a later one would explain."""
    p, n = len(library.variables), library.n
    lines = np.empty((p, n), np.float32)
    map_chunks(
        lambda at: np.copyto(lines[at], library.lines(library.variables[at])), p, n, reporter
    )
    squares, residual = lines**2, standardized(model.residual[None]).astype(np.float32)

    def best(chunk: slice) -> Floats:
        scores = (lines[chunk] * residual) @ lines[chunk.start :].T
        gains = scores**2 / (squares[chunk] @ squares[chunk.start :].T + np.float32(0.1 / n))
        np.fill_diagonal(gains, 0)
        return np.asarray(gains.max(axis=1), dtype=np.float64)

    return np.concatenate(map_chunks(best, p, 4 * max(p, n), reporter))


def _spread_signs(model: LinearModel, library: Library, reporter: Reporter) -> Floats:
    """A product of two variables spreads the residuals wherever either is far from its mean."""
    spread = np.abs(model.residual)

    def sign(chunk: slice) -> Floats:
        return standardized(np.abs(library.lines(library.variables[chunk]))) @ spread

    return np.concatenate(map_chunks(sign, len(library.variables), library.n, reporter))
