"""The parts of a result that both searches share."""

from typing import Any

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.empty_cells import empty_cell_remarks
from vitalfew.errors import listed
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.fit import FittedModel
from vitalfew.model.selection import TermSelection
from vitalfew.search.criteria import information_criteria
from vitalfew.search.posterior.probabilities import Beliefs
from vitalfew.search.space import Space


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
    fitted = FittedModel(space.encoding, [heredity.terms[term] for term in selected])
    fields = TermSelection(fitted, heredity).fields({})
    notes = notes + fields["notes"] + _inestimable_notes(space)
    return (
        fields
        | space.sample.account(seed, notes, empty_cell_remarks(space.sample))
        | {"posterior": beliefs.summary()}
    )


def _inestimable_notes(space: Space) -> list[str]:
    problem = space.problem
    empty = np.flatnonzero(np.einsum("ij,ij->i", problem.columns, problem.columns) < SPANNED)
    if not len(empty):
        return []
    terms = np.unique(np.searchsorted(problem.start, empty, side="right") - 1)
    return [
        f"No model holds {listed(space.names(terms.tolist()))}: such a term is constant in these "
        "rows, is confounded with the forced terms, or has too many levels."
    ]
