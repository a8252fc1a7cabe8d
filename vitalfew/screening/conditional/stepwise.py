"""Forward and backward selection within a pool of promising variables."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Blocks, Expansion, Multiplicands
from vitalfew.screening.conditional.linear_model import Effect, LinearModel
from vitalfew.screening.conditional.merit import Partners, chances, shape_merits

_ENTRY_LEVEL = 0.3
"""How many effects luck alone may add to a model, on average."""
_PATIENCE = 3.5
"""The loss of merit at which looking ahead is given up."""
_LEAP = 6.0
"""The merit by which effects that are too weak one by one must prove themselves together."""
_CLEAR_MERIT = 25.0
_TRIED = 3
_MOST_PARTNERS = 24
_MOST_COLUMNS = 400
_MOST_CELLS = 6_000_000

Offer = tuple[float, Effect, Floats | None]
"""An approximate merit, the effect, and the partner's column if it is a product."""


def grow(
    model: LinearModel,
    expansion: Expansion,
    pool: Blocks,
    paired: Sequence[int],
    reporter: Reporter,
) -> LinearModel:
    """Adds effects while they pay, and a few more in case they unmask each other, then prunes."""
    p = len(expansion.variables)
    overlaps = pool.columns @ model.basis.T
    best, balance, looking_ahead = model, 0.0, False
    multiplicands = lru_cache(1)(
        lambda *variables: expansion.blocks(np.array(variables), 2).multiplicands
    )
    while balance > -_PATIENCE and model.rss > model.floor and room(model):
        reporter.check()
        gains, dfs = pool.gains(overlaps, model.residual)
        merits = shape_merits(model, pool, gains, dfs, p)
        merits[dfs > room(model)] = -np.inf
        offers: list[Offer] = [(merits[at], pool.effect(*at), None) for at in _highest(merits)]
        if merits.max() < _CLEAR_MERIT and (partners := partner_variables(model, paired, p)):
            offers += _product_offers(
                pool.multiplicands, Partners(model, multiplicands(*partners), p), model.basis[0]
            )
        merit, effect = _best_offer(model, offers, p)
        if effect is None or (larger := model.plus(effect)) is model:
            break
        overlaps = np.hstack([overlaps, pool.columns @ larger.basis[len(model.basis) :].T])
        if not looking_ahead and merit + math.log(_entry_level(model)) > 0:
            best = larger
        else:
            balance += merit + math.log(_ENTRY_LEVEL)
            looking_ahead = balance <= _LEAP
            if not looking_ahead:
                best, balance = larger, 0.0
        model = larger
    return prune(best, p, reporter)


def prune(model: LinearModel, p: int, reporter: Reporter) -> LinearModel:
    """Drops the weakest effect until each of the rest has earned its place."""
    while model.effects:
        reporter.check()
        weakness = model.p_to_keep() * _chances_in_order(model, p)
        if weakness.max() < _entry_level(model):
            break
        model = model.without([model.effects[weakness.argmax()]])
    return model


def model_cost(model: LinearModel, p: int) -> float:
    """What finding the model's effects is worth, in log-likelihood."""
    extra_columns = len(model.basis) - len(model.effects)
    orderings = math.lgamma(len(model.variables) + 1)
    return float(np.log(_chances_in_order(model, p)).sum()) - orderings + extra_columns


def unsupported(model: LinearModel, p: int) -> dict[Effect, float]:
    """The effects that have not earned their place, and how many like each had a chance."""
    rivals = _chances_in_order(model, p)
    weak = np.flatnonzero(model.p_to_keep() * rivals >= _entry_level(model))
    return {model.effects[index]: rivals[index] for index in weak}


def partner_variables(model: LinearModel, paired: Sequence[int], p: int) -> list[int]:
    """The variables whose products with all others are tried."""
    return sorted({*model.variables[:_MOST_PARTNERS], *paired}) if p > 1 else []


def room(model: LinearModel) -> int:
    """How many more columns the model may take."""
    n = len(model.y)
    most = min(n - max(2, n // 4), _MOST_COLUMNS, max(_MOST_CELLS // n, 30))
    return max(most - len(model.basis), 0)


def _product_offers(own: Multiplicands, partners: Partners, intercept: Floats) -> list[Offer]:
    merits, others = partners.merits(own), partners.multiplicands
    return [
        (merits[row, column], own.product(row, others, column, intercept), others.columns[column])
        for row, column in _highest(merits)
    ]


def _best_offer(model: LinearModel, offers: list[Offer], p: int) -> tuple[float, Effect | None]:
    """Tests offers in full, which outliers can only make less flattering, until one holds up."""
    best: tuple[float, Effect | None] = -np.inf, None
    for estimate, effect, partner in sorted(offers, key=lambda offer: -offer[0]):
        if best[0] > min(estimate - 1, _CLEAR_MERIT):
            break
        p_value = max(model.p_to_add(effect.columns, partner), 1e-300)
        merit = -math.log(p_value * chances(effect, model.variables, p))
        if merit > best[0]:
            best = merit, effect
    return best


def _highest(merits: Floats) -> list[tuple[int, int]]:
    """The best column in each of the best few rows."""
    columns, tops = merits.argmax(axis=1), merits.max(axis=1)
    rows = np.argsort(-tops, kind="stable")[:_TRIED]
    return [(row, columns[row]) for row in rows.tolist() if tops[row] > -np.inf]


def _entry_level(model: LinearModel) -> float:
    """Rises as the step-up line does, so that the model holds what is likely to be selected."""
    return max(_ENTRY_LEVEL, 0.05 * len(model.variables))


def _chances_in_order(model: LinearModel, p: int) -> Floats:
    known: set[int] = set()
    counts = []
    for effect in model.effects:
        counts.append(chances(effect, known, p))
        known.update(effect.variables)
    return np.array(counts)
