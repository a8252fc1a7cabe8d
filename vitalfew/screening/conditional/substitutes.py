"""Finds the variables that could take a discovery's place, and so belong in its group."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vitalfew.arrays import Floats, Ints
from vitalfew.linear.tails import f_tail
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Blocks, Expansion
from vitalfew.screening.conditional.linear_model import Effect, LinearModel
from vitalfew.screening.evidence import map_chunks

RELATED = 0.3
"""A variable that correlates less than this with another cannot explain half of it away."""

_CORRELATES_AT_ONCE = 200


def find_correlates(expansion: Expansion, leaders: list[int], reporter: Reporter) -> list[Ints]:
    """For each leader, the variables that are related to it, the closest first."""
    if not leaders:
        return []
    lines = expansion.lines(np.array(leaders, dtype=np.int64))

    def percentages(chunk: slice) -> NDArray[np.int8]:
        """In percent, which takes an eighth of the memory."""
        return np.abs(100 * (lines @ expansion.lines(expansion.variables[chunk]).T)).astype(np.int8)

    correlates = []
    table = np.hstack(
        map_chunks(percentages, len(expansion.variables), expansion.n + len(leaders), reporter)
    )
    for leader, correlations in zip(leaders, table, strict=True):
        related = np.flatnonzero((correlations >= 100 * RELATED) & (expansion.variables != leader))
        correlates.append(
            expansion.variables[related[np.argsort(-correlations[related], kind="stable")]]
        )
    return correlates


def substitutes(
    model: LinearModel,
    expansion: Expansion,
    leader: int,
    correlates: Ints,
    *,
    alpha: float,
    reporter: Reporter,
) -> list[int]:
    """The correlates beside which `leader`, a variable of the model, is no longer needed.

    Were a correlate the true cause, the leader would be inactive and fail this test, so the
    group is a confidence set for the cause.
    """
    effects = model.involving(leader)
    if not effects:
        return []
    reduced = replace(model.without(effects), y=model.response, robust=False)
    df = reduced.df - model.df
    alone = float(f_tail(1 - model.rss / reduced.rss, df, model.df))
    level = max(alpha / 60, 0.2 * np.sqrt(alone))
    found: list[int] = []
    size = max(1, min(_CORRELATES_AT_ONCE, 1_000_000 // (expansion.n * df)))
    for start in range(0, len(correlates), size):
        reporter.check()
        batch = correlates[start : start + size]
        columns = [
            _substitute(expansion, effects, leader, correlate) for correlate in batch.tolist()
        ]
        blocks = Blocks.of(batch, np.ones(len(batch), dtype=bool), columns)
        (with_leader, left), (without, left_without) = _fits(model, blocks), _fits(reduced, blocks)
        beside = f_tail(1 - with_leader / without, left_without - left, left)
        if not (beside > level).any():
            break
        found += batch[beside > level].tolist()
    return found


def _substitute(expansion: Expansion, effects: list[Effect], leader: int, correlate: int) -> Floats:
    """The leader's effects, made of the correlate instead."""
    depth = 1 + max(effect.positions[effect.variables.index(leader)] for effect in effects)
    own = expansion.block(correlate, depth)
    products = [
        own[min(effect.positions[1 - side], len(own) - 1)]
        * expansion.column(partner, position)
        / expansion.intercept[0]
        for effect in effects
        if len(effect.variables) == 2
        for side, (partner, position) in enumerate(
            zip(effect.variables, effect.positions, strict=True)
        )
        if partner != leader
    ]
    return expansion.orthonormal(np.vstack([own, *products])) if products else own


def _fits(model: LinearModel, blocks: Blocks) -> tuple[Floats, Ints]:
    """The RSS and its degrees of freedom with each block added."""
    gains, dfs = blocks.gains(blocks.columns @ model.basis.T, model.residual)
    return np.maximum(model.rss - gains[:, -1], model.floor), model.df - dfs[:, -1]
