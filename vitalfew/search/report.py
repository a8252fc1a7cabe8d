"""The parts of a result that both searches share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.empty_cells import empty_cell_remarks
from vitalfew.errors import listed
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.fit import FittedModel
from vitalfew.model.problem import Problem
from vitalfew.model.selection import TermSelection
from vitalfew.model.variances import whitened_fit
from vitalfew.search.criteria import information_criteria
from vitalfew.search.follow_up.proposal import RIVALS, Proposal
from vitalfew.search.posterior.probabilities import Probabilities
from vitalfew.search.regression import Regression, effects_and_rss, terms_in
from vitalfew.search.space import Space

_RIVALS = 64


class Answer:
    """The first of the ranked models or, if nothing is active, only the forced terms."""

    def __init__(self, posterior: Probabilities, rows: Ints, nothing: bool) -> None:
        self.posterior, self.space = posterior, posterior.space
        forced = self.space.heredity.forced
        self.selected = forced if nothing else posterior.terms(rows[0])
        chosen = posterior.sizes == len(forced) if nothing else posterior.alike(rows[0])
        errors, self.strays = posterior.errors_of(chosen)
        self.fitted = FittedModel(self.space.encoding, self.space.terms(self.selected), errors)

    def records(self, rows: Ints) -> list[dict[str, Any]]:
        """Each model's fit is under the selected model's scale, random effects and stray runs."""
        space, fitted, models = self.space, self.fitted, self.posterior.models[rows]
        errors = fitted.errors
        problem = Regression(space, errors, terms_in(models)).problem()
        rss = effects_and_rss(problem, models)[1]
        for row in np.flatnonzero(np.isnan(rss)):  # It lacks full rank, as without a stray run.
            columns = space.encoding.matrix(space.terms(models[row]))
            rss[row] = whitened_fit(errors, columns, fitted.y).rss * fitted.range**2
        criteria = information_criteria(problem, errors.n_runs, models, rss / problem.total)
        fields = {
            "terms": [space.names(model) for model in models.tolist()],
            "rss": rss.tolist(),
            "r2": (1 - rss / problem.total).tolist(),
            "probability": np.minimum(self.posterior.probabilities[rows], 1).tolist(),
            "aicc": [value if value < np.inf else None for value in criteria["aicc"].tolist()],
            "bic": criteria["bic"].tolist(),
        }
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]

    def fields(self, seed: int, notes: list[str], searches_agree: bool = True) -> dict[str, Any]:
        sample = self.space.sample
        fields = TermSelection(self.fitted, self.space.heredity).fields(
            self.posterior.draw(_RIVALS)
        )
        notes = notes + fields["notes"]
        if not searches_agree:
            notes.append(
                "Independent searches still disagree after searching longer, so the probabilities "
                "are rough. Many models fit about as well: add runs, or narrow 'terms'."
            )
        account = sample.account(seed, notes, empty_cell_remarks(sample))
        account["rows"]["outliers"] = [
            {"row": sample.row_numbers[run], "probability": chance}
            for run, chance in self.strays.items()
        ]
        return fields | account | {"posterior": self.posterior.summary(searches_agree)}

    def follow_up(self, count: int, seed: int, check: Callable[[], None]) -> dict[str, Any]:
        if not count:
            return {}
        return Proposal(self.fitted, self.posterior.leading(RIVALS), seed, check).fields(count)

    def space_notes(self, whole: Problem, max_size: int) -> list[str]:
        """On what no model could hold."""
        notes = _inestimable_notes(self.space, whole)
        if len(self.selected) == max_size < self.space.largest:
            notes.append("The selected model has 'max_size' terms, so a larger one may be better.")
        return notes


def _inestimable_notes(space: Space, whole: Problem) -> list[str]:
    empty = np.flatnonzero(np.vecdot(whole.columns, whole.columns) < SPANNED)
    terms = np.unique(np.searchsorted(whole.start, empty, side="right") - 1)
    terms = terms[terms < space.n_ordinary]
    if not len(terms):
        return []
    return [
        f"No model holds {listed(space.names(terms.tolist()))}: such a term is constant in these "
        "rows, is confounded with the forced terms, or has too many levels."
    ]
