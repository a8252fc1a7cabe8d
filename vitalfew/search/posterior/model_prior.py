"""The prior on models. It mixes two kinds of experiment.

In the sparse kind few terms are active, and every small size is equally likely. In the dense kind
main effects are active at one unknown rate, and the other terms at another.
"""

from math import log
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.compiled import inlined_kernel
from vitalfew.model.rules import Rules
from vitalfew.search.space import Space
from vitalfew.search.sums import model_sums

DENSE_SHARE = 0.13, 0.8
"""From a design with far more terms than runs, to one that can estimate them all."""
ADDITIVE_SHARE = 0.5, 0.1
"""Likewise, the share of the dense kind that has next to nothing but main effects."""
NOTHING = 0.24, 0.15
"""Likewise, the chance that nothing is active. Four in five noise-only studies select nothing."""
MISSING_PARENT = 0.3
"""In the dense kind, each inactive parent multiplies a term's odds by this."""
HIGHER_ORDER = 0.3
"""And so does a degree above two."""
HIGHEST_ODDS = 3.0
"""Of each rate. Below this, the log odds are uniform."""

_MOST_FOR_ONE_MORE = 0.5
_RATES = 10


class ModelPrior(NamedTuple):
    """Log probabilities. A group that enters together is one unit, and a forced term is none."""

    sparse: Floats
    """By size and by number of main effects."""
    dense_mains: Floats
    """By units that are main effects."""
    dense_others: Floats
    """By main effects, and by other units, if these have all their parents."""
    weights: Floats
    """By term: what its degree adds in the dense kind."""
    missing_parent: float
    rough: Floats
    """Both kinds, by size and by number of main effects. It only steers a search."""
    n_ordinary: int
    """The sparse kind has no term from here on."""
    stray: float
    """What each stray run adds. A run's indicator comes after the terms."""
    most_strays: int


def model_prior(space: Space, max_size: int, counts: Floats, stray_rate: float) -> ModelPrior:
    """`counts` are of the sparse kind's models, by size and by number of main effects."""
    rules, n_forced = space.heredity.rules, len(space.heredity.forced)
    sparse = np.full((max_size + 2, max_size + 2), -np.inf)
    reach = min(space.n_runs / space.n_ordinary, 1)
    dense_share, nothing = (
        float(np.interp(reach, [0, 1], ends)) for ends in (DENSE_SHARE, NOTHING)
    )
    sparse[: len(counts), : len(counts)] = _sparse(counts, n_forced, 1 - dense_share, nothing)
    units = (rules.partner >= np.arange(space.n_terms)) & ~rules.forced
    mains, others = _dense(space, units, max_size + 2, reach)
    forced_mains = int((rules.is_main & rules.forced).sum())
    mains += log(dense_share) - np.log1p(-min(np.exp(mains[0] + others[forced_mains, 0]), 0.99))

    size, n_mains = np.indices(sparse.shape)
    n_others = (size - n_mains - (n_forced - forced_mains)).clip(0)
    dense = mains[(n_mains - forced_mains).clip(0)] + others[n_mains, n_others]
    higher = (rules.needed > 0) & ~rules.is_main[rules.shortcuts[:, 1]]
    higher[space.n_ordinary :] = True
    return ModelPrior(
        sparse=sparse,
        dense_mains=mains,
        dense_others=others,
        weights=np.where(higher, log(HIGHER_ORDER), 0),
        missing_parent=log(MISSING_PARENT),
        rough=np.logaddexp(sparse, dense + n_others * log(MISSING_PARENT) / 2),
        n_ordinary=space.n_ordinary,
        stray=log(stray_rate / (1 - stray_rate)) if stray_rate else -np.inf,
        most_strays=min(space.n_runs // 8, 10) if stray_rate else 0,
    )


def _sparse(counts: Floats, n_forced: int, share: float, nothing: float) -> Floats:
    """Of one model of each class: uniform over sizes, then over main effects, then within."""
    present = counts > 0
    per_size = np.maximum(present.sum(axis=1, keepdims=True), 1)
    # A class that an estimate has missed is taken for as small as any of its size.
    smallest = np.where(present, counts, counts.max(axis=1, keepdims=True)).min(axis=1)
    log_prior: Floats = -np.log(
        np.maximum(np.where(present, counts, smallest[:, None]), 1) * per_size
    )
    # Nearly full models are few, so each would otherwise be likelier than its own parts, and a
    # term that the data can neither support nor refute would be selected.
    for size in range(n_forced + 2, len(counts)):
        parts = np.where(present[size - 1], log_prior[size - 1], -np.inf)
        parts = np.maximum(parts, np.append(-np.inf, parts[:-1]))
        ceiling = np.where(parts > -np.inf, parts + np.log(_MOST_FOR_ONE_MORE), 0)
        log_prior[size] = np.minimum(log_prior[size], ceiling)
    rest = float((counts * np.exp(log_prior))[n_forced + 1 :].sum())
    log_prior += log(share / (rest or 1))
    log_prior[n_forced] = log(nothing / (1 - nothing))
    return log_prior


def _dense(space: Space, units: Flags, length: int, reach: float) -> tuple[Floats, Floats]:
    """Each term has independent odds, given its rate. The tables are summed over both rates."""
    rules, counts = space.heredity.rules, np.arange(length)
    n_mains = int((units & rules.is_main).sum())
    odds = _log_steps(min(0.3, 6 / max(n_mains, 1)))
    mains = np.logaddexp.reduce(
        counts[:, None] * np.log(odds) - n_mains * np.log1p(odds), axis=1
    ) - log(_RATES)

    # How many other terms have all their parents, and how many lack one, if factors are alike.
    first_order = (
        units & ~rules.is_main & ((rules.needed == 0) | rules.is_main[rules.shortcuts[:, 1]])
    )
    free, single, double = np.bincount(np.diff(rules.parent_start)[first_order], minlength=3)[:3]
    total = max(int(rules.is_main.sum()), 2)
    share = np.minimum(counts / total, 1)
    both = share * (counts - 1).clip(0, total - 1) / (total - 1)
    whole = free + single * share + double * both
    lacking = double * 2 * (share - both) * (not space.heredity.strong)
    lowest = 1 / max(free + single + double, 4)
    odds = np.append(lowest / 30, _log_steps(lowest))
    additive = np.interp(reach, [0, 1], ADDITIVE_SHARE)
    weights = np.append(additive, np.full(_RATES, (1 - additive) / _RATES))
    none = -np.outer(whole, np.log1p(odds)) - np.outer(lacking, np.log1p(MISSING_PARENT * odds))
    logs = (none + np.log(weights)).T[:, :, None] + np.outer(np.log(odds), counts)[:, None]
    peaks = logs.max(axis=0)
    return mains, peaks + np.log(np.exp(np.maximum(logs - peaks, -50)).sum(axis=0))


def _log_steps(lowest: float) -> Floats:
    odds: Floats = lowest * (HIGHEST_ODDS / lowest) ** (np.arange(_RATES) / (_RATES - 1))
    return odds


@inlined_kernel
def log_priors(
    prior: ModelPrior, rules: Rules, present: Flags, model: Ids, size: int
) -> tuple[float, float]:
    """In the sparse kind and in the dense one, for a model whose terms are marked."""
    n_terms = mains = main_units = other_units = 0
    dense, ordinary = 0.0, True
    for at in range(size):
        term = model[at]
        if term >= len(prior.weights):
            break
        n_terms += 1
        mains += rules.is_main[term]
        ordinary &= term < prior.n_ordinary
        if rules.forced[term] or rules.partner[term] < term:
            continue
        if rules.is_main[term]:
            main_units += 1
            continue
        other_units += 1
        dense += prior.weights[term]
        for place in range(rules.parent_start[term], rules.parent_start[term + 1]):
            dense += 0.0 if present[rules.parents[place]] else prior.missing_parent
    strays = (size - n_terms) * prior.stray if size > n_terms else 0.0
    dense += prior.dense_mains[main_units] + prior.dense_others[mains, other_units]
    return (
        prior.sparse[n_terms, mains] + strays if ordinary else -np.inf,
        dense + strays if n_terms > rules.n_forced else -np.inf,
    )


def classes(space: Space, models: Ids) -> tuple[Ints, Ints]:
    """Each model's size and number of main effects."""
    is_main = space.heredity.rules.is_main
    return model_sums(np.ones_like(is_main), models), model_sums(is_main, models)
