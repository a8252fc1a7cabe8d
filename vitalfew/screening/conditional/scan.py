"""Passes over all variables, a chunk at a time, so that memory stays small."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Blocks, Expansion
from vitalfew.screening.conditional.linear_model import LinearModel
from vitalfew.screening.conditional.merit import Partners, shape_merits
from vitalfew.screening.evidence import map_chunks
from vitalfew.screening.standardize import project, standardized

_POOL_SIZE = 300
_POOL_CELLS = 4_000_000
_PAIR_CANDIDATES = 6
_ALL_PAIRS_COST = 1e10
"""All pairs of variables are tried while p² (n + 100) is under this."""


@dataclass(frozen=True)
class Scan:
    """What each variable would add to a model: a row each, and a column per shape."""

    explained: Floats
    dfs: Ints
    weights: Floats
    merits: Floats
    """The best of each variable's shapes and products."""


def scan(
    model: LinearModel, expansion: Expansion, partners: Sequence[int], reporter: Reporter
) -> Scan:
    p = len(expansion.variables)
    ready = (
        Partners(model, expansion.blocks(np.array(partners), 2).multiplicands, p)
        if partners
        else None
    )

    def measure(chunk: slice) -> tuple[Floats, Ints, Floats, Floats]:
        blocks = expansion.blocks(expansion.variables[chunk])
        gains, dfs = blocks.gains(blocks.columns @ model.basis.T, model.residual)
        merits = shape_merits(model, blocks, gains, dfs, p).max(axis=1)
        if ready:
            products = ready.merits(blocks.multiplicands).max(axis=1)
            np.maximum.at(
                merits, blocks.variables.searchsorted(blocks.multiplicands.variables), products
            )
        return gains / model.rss, dfs, blocks.weights, merits

    cells = (expansion.n + 4 * len(model.basis)) * int(expansion.widths.max())
    # Each chunk reads the whole model, so a long table still takes a few variables at once.
    parts = map_chunks(
        measure, p, cells // 4 if 10_000 < expansion.n < 300_000 else cells, reporter
    )
    return Scan(*map(np.concatenate, zip(*parts, strict=True)))


def promising(expansion: Expansion, merits: Floats) -> Blocks:
    """The blocks of as many of the best variables as fit in memory."""
    ranked = expansion.variables[np.argsort(-merits, kind="stable")][:_POOL_SIZE]
    budget = max(_POOL_CELLS, expansion.sample.x.size // 2)
    fits = np.cumsum(expansion.widths[ranked]) * expansion.n <= budget
    return expansion.blocks(np.sort(ranked[: max(fits.sum(), 2)]))


def pair_candidates(model: LinearModel, expansion: Expansion, reporter: Reporter) -> list[int]:
    """Variables outside the model that may act through a product with another such variable."""
    p = len(expansion.variables)
    if p**2 * (expansion.n + 100) <= _ALL_PAIRS_COST:
        signs = _best_pairs(model, expansion, reporter)
    else:
        signs = spread_signs([model], expansion, reporter)
    ranked = expansion.variables[np.argsort(-signs, kind="stable")]
    return [int(variable) for variable in ranked[~model.holds(ranked)][:_PAIR_CANDIDATES]]


def _best_pairs(model: LinearModel, expansion: Expansion, reporter: Reporter) -> Floats:
    """For each variable, the most that its product with a later one would explain."""
    p, n = len(expansion.variables), expansion.n
    lines = np.empty((p, n), np.float32)
    map_chunks(
        lambda at: np.copyto(lines[at], expansion.lines(expansion.variables[at])), p, n, reporter
    )
    squares, residual = lines**2, standardized(model.residual[None]).astype(np.float32)

    def best(chunk: slice) -> Floats:
        scores = (lines[chunk] * residual) @ lines[chunk.start :].T
        gains = scores**2 / (squares[chunk] @ squares[chunk.start :].T + np.float32(0.1 / n))
        np.fill_diagonal(gains, 0)
        return np.asarray(gains.max(axis=1), dtype=np.float64)

    return np.concatenate(map_chunks(best, p, 4 * max(p, n), reporter))


def spread_signs(models: list[LinearModel], expansion: Expansion, reporter: Reporter) -> Floats:
    """A product of two variables spreads the residuals wherever either is far from its mean."""
    spreads = np.array([np.abs(model.residual) / np.sqrt(model.rss) for model in models])

    def sign(chunk: slice) -> Floats:
        distances = np.abs(expansion.lines(expansion.variables[chunk]))
        return np.asarray(project(distances, spreads)[0].max(axis=1))

    return np.concatenate(map_chunks(sign, len(expansion.variables), expansion.n, reporter))
