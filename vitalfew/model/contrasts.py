"""Every effect that an orthogonal two-level design can estimate, for the half-normal plot."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.model.fit import FittedModel
from vitalfew.model.term import Term, main_effect, term_names

_FEWEST_CONTRASTS = 7
_MOST_RUNS = 256
_MOST_PRODUCTS = 2000
_HIGHEST_ORDER = 6


def two_level_contrasts(fitted: FittedModel) -> dict[str, float]:
    """Empty unless they are independent, equally precise, and hold all the selected terms.

    Centre points and the contrasts between blocks are left out. A stray run has its fitted value.
    """
    sample, errors = fitted.sample, fitted.errors
    if max(sample.x.shape) > _MOST_RUNS or sample.weights is not None or sample.mixture:
        return {}
    mains = [main_effect(variable) for variable in range(len(sample.names))]
    if (fitted.encoding.widths(mains) > 1).any():
        return {}
    coded = fitted.encoding.matrix(mains)
    corners = (np.abs(np.abs(coded) - 1) < 1e-9).all(axis=0)
    if corners.sum() <= max(_FEWEST_CONTRASTS, 0.6 * len(corners)):
        return {}
    signs, own = coded[:, corners].round(), fitted.columns[:, corners].round()
    spanning = np.vstack([np.ones(signs.shape[1]), signs, own])
    if not np.isin(np.abs(spanning @ spanning.T), (0, signs.shape[1])).all():
        return {}  # Partly aliased, so a large effect would leak into the others.
    blocks = [np.eye(g.n_groups)[:, g.labels[corners]] for g in errors.groupings if g.column]
    taken, terms = np.vstack([spanning[0], *blocks]), []
    most = len(np.unique(sample.settings[corners])) - 1
    for candidates, columns in _candidates(fitted, own, signs):
        free = ~(columns @ taken.T).any(axis=1)
        places = []
        while free.any():
            places.append(at := int(free.argmax()))
            free &= columns @ columns[at] == 0
        terms += [candidates[at] for at in places]
        taken = np.vstack([taken, columns[places]])
        if len(terms) == most:
            break
    varying = {term for term, column in zip(fitted.terms, own, strict=True) if np.ptp(column)}
    if len(terms) < _FEWEST_CONTRASTS or not varying <= set(terms):
        return {}
    y = np.where(
        errors.weights > 0, fitted.y, fitted.standard[0] + fitted.standard[1:] @ fitted.columns
    )
    values = taken[-len(terms) :] @ y[corners] * (fitted.range / corners.sum())
    return dict(zip(term_names(terms, sample.names), values.tolist(), strict=True))


def _candidates(
    fitted: FittedModel, own: Floats, signs: Floats
) -> Iterator[tuple[list[Term], Floats]]:
    """The selected terms with their columns, and then the products of each order."""
    yield list(fitted.terms), own
    for order in range(1, min(len(signs), _HIGHEST_ORDER) + 1):
        sets = list(islice(combinations(range(len(signs)), order), _MOST_PRODUCTS))
        yield [tuple((at, 1) for at in each) for each in sets], signs[np.array(sets)].prod(axis=1)
