"""The parts of a result that both searches share."""

from typing import Any

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import listed, quoted
from vitalfew.linear.tails import f_tail
from vitalfew.model.aliases import substitutes
from vitalfew.model.fit import fit_terms
from vitalfew.model.heredity import merged_groups
from vitalfew.model.term import variable_names
from vitalfew.schema.base import Fit
from vitalfew.search.cholesky import RANK_TOLERANCE
from vitalfew.search.criteria import information_criteria
from vitalfew.search.posterior.probabilities import Beliefs
from vitalfew.search.space import Space

_MODELS_CHECKED_FOR_ALIASES = 3
_LACK_OF_FIT_LEVEL = 0.001


def model_records(beliefs: Beliefs, rows: Ints) -> list[dict[str, Any]]:
    space, models = beliefs.space, beliefs.scored.models[rows]
    rss = space.rss(models)
    criteria = information_criteria(space, models, rss / space.total)
    columns = {
        "terms": [space.names(model) for model in models.tolist()],
        "rss": rss.tolist(),
        "r2": (1 - rss / space.total).tolist(),
        "probability": beliefs.probabilities[rows].tolist(),
        "aicc": [value if value < np.inf else None for value in criteria["aicc"].tolist()],
        "bic": criteria["bic"].tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def selection_fields(
    beliefs: Beliefs, rows: Ints, nothing: bool, seed: int, notes: list[str]
) -> dict[str, Any]:
    """Selects the first of the ranked rows or, if `nothing` is active, only the forced terms."""
    space, heredity = beliefs.space, beliefs.space.heredity
    selected = heredity.forced if nothing else beliefs.terms(rows[0])
    groups, alias_notes = _alias_groups(beliefs, rows[:_MODELS_CHECKED_FOR_ALIASES])
    kept = {alias for term in selected for alias in groups.get(term, [term])}
    if len(selected) == beliefs.scored.models.shape[1] < space.largest:
        notes = [*notes, "The selected model has 'max_size' terms, so a larger one may be better."]
    fit = fit_terms(space.sample, [heredity.terms[term] for term in selected])
    notes = notes + alias_notes + _inestimable_notes(space) + _lack_of_fit_notes(space.sample, fit)
    return {
        **space.sample.account(seed, notes),
        "selected": space.names(selected),
        "selected_variables": variable_names([heredity.terms[t] for t in kept], space.sample.names),
        "groups": [
            space.names(group) for term, group in sorted(groups.items()) if term == group[0]
        ],
        "fit": fit,
        "n_terms": space.n_terms,
        "posterior": beliefs.summary(),
    }


def _alias_groups(beliefs: Beliefs, rows: Ints) -> tuple[dict[int, list[int]], list[str]]:
    """The group of each term that has aliases, and notes on aliases that heredity rules out."""
    space, heredity = beliefs.space, beliefs.space.heredity
    allowed: dict[int, set[int]] = {}
    ruled_out: dict[int, list[int]] = {}
    for row in rows:
        model = beliefs.terms(row)
        for term, other in substitutes(space.design.columns, space.design.start, model):
            # An exchange may be possible only along with another, as of a parent and its child.
            if (
                heredity.allows({*model, other} - {term})
                or heredity.rules.is_main[other]
                or other in beliefs.scored.models[beliefs.alike(row)]
            ):
                allowed.setdefault(term, {term}).add(other)
            elif row == rows[0]:
                ruled_out.setdefault(term, []).append(other)
    groups = merged_groups([sorted(group) for group in allowed.values()])
    notes = [
        f"{quoted(space.heredity.names[term])} is also aliased with {listed(space.names(rest))}, "
        "which heredity rules out."
        for term, others in sorted(ruled_out.items())
        if (rest := [other for other in others if other not in groups.get(term, ())])
    ]
    return groups, notes


def _lack_of_fit_notes(sample: Sample, fit: Fit) -> list[str]:
    """Replicates measure the noise, so they can show that something is active and not selected."""
    settings: dict[bytes, int] = {}
    groups = np.array([settings.setdefault(run.tobytes(), len(settings)) for run in sample.x.T])
    residuals = np.array(fit.residuals)
    means = np.bincount(groups, residuals) / np.bincount(groups)
    unfitted = float(means[groups] @ means[groups])
    freedom = len(settings) - 1 - len(fit.coded_coefficients), len(groups) - len(settings)
    if fit.r2 > 1 - 1e-9 or f_tail(unfitted / fit.rss, *freedom) > _LACK_OF_FIT_LEVEL:
        return []
    return [
        "Replicated runs agree far better than this model fits, so it misses an effect. List "
        "further 'terms', such as products of three factors, or raise 'max_size'."
    ]


def _inestimable_notes(space: Space) -> list[str]:
    design = space.design
    empty = np.flatnonzero(np.einsum("ij,ij->i", design.columns, design.columns) < RANK_TOLERANCE)
    if not len(empty):
        return []
    terms = np.unique(np.searchsorted(design.start, empty, side="right") - 1)
    return [
        f"No model holds {listed(space.names(terms.tolist()))}: such a term is constant in these "
        "rows, is confounded with the forced terms, or has too many levels."
    ]
