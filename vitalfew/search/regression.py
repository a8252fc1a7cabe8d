"""A space's terms under one covariance, as the numbers that the kernels run on."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Literal

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.linear.spans import centred_span
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.problem import Problem, orthonormal_blocks
from vitalfew.model.term import natural_parents
from vitalfew.model.variances import whitened_fit
from vitalfew.schema.base import Scale
from vitalfew.search.cholesky import new_cholesky, refit
from vitalfew.search.space import LARGEST_GRAM, Space
from vitalfew.search.sums import model_sums

Form = Literal["plain", "pure", "unforced"]
"""Forced terms are projected out, except in `unforced`, which keeps them for their effects.

In `pure`, a product of several columns holds only what it adds to its parents. Uneven or empty
cells then neither inflate the effects nor cost a model its rank.
"""


class Regression:
    """It holds a pool of terms: by default, all. No kernel may be given another.

    Term `n_terms` + i is the indicator of run i, whose coefficient makes that run a stray one.
    """

    def __init__(
        self,
        space: Space,
        errors: ErrorModel,
        pool: Ids | None = None,
        check: Callable[[], None] = lambda: None,
        form: Form = "plain",
    ) -> None:
        self.space, self.errors = space, errors
        pool = np.arange(space.n_terms, dtype=np.int32) if pool is None else pool
        forced = [] if form == "unforced" else space.heredity.forced
        terms = pool[pool < space.n_terms]
        if forced:
            terms = terms[~np.isin(terms, forced)]
        runs = pool[pool >= space.n_terms] - space.n_terms
        matrix, widths = _coded(space, terms, runs)
        if form == "pure":
            _purify(space, terms, matrix, widths)
        self.columns, ranks, self.lengths = orthonormal_blocks(matrix, widths, errors, check)
        counts = np.zeros(space.n_terms + (space.n_runs if len(runs) else 0) + 1, np.int32)
        counts[1 + np.append(terms, space.n_terms + runs)] = ranks
        self.start = counts.cumsum(dtype=np.int32)

        self.forced_basis, pivots = self.columns[:0], np.linalg.norm([errors.intercept], axis=1)
        if forced:
            held = chain.from_iterable(map(space.held_terms, forced))
            fixed = whitened_fit(errors, space.columns(held), np.zeros(space.n_runs))
            self.forced_basis, pivots = fixed.basis[1:], np.abs(np.diag(fixed.triangle))
            self.columns -= (self.columns @ self.forced_basis.T) @ self.forced_basis
        self.log_volume = errors.log_determinant / 2 + np.log(pivots).sum()
        """What the covariance, the intercept and the forced terms take from every log evidence."""
        has_gram = len(self.columns) <= LARGEST_GRAM
        self.gram = self.columns @ self.columns.T if has_gram else np.empty((0, 0))

    def problem(self, scale: Scale | None = None) -> Problem:
        errors, basis = self.errors, self.forced_basis
        y, total = errors.standard_response(self.space.sample, scale)
        y -= (basis @ y) @ basis
        freedom = errors.n_runs - 1 - len(basis)
        return Problem(
            columns=self.columns,
            y=y,
            start=self.start,
            gram=self.gram,
            cross=self.columns @ y,
            lengths=self.lengths,
            base_rss=max(float(y @ y), RSS_FLOOR),
            floor=RSS_FLOOR,
            capacity=max(min(self.space.widest - len(basis), freedom - 1, len(self.columns)), 0),
            total=total,
            freedom=freedom,
        )


def _coded(space: Space, terms: Ids, runs: Ids) -> tuple[Floats, Ints]:
    """The columns that the terms hold, then the runs' indicators; and how many each has."""
    widths: Sequence[int] | Ints
    if space.joint:
        held = list(map(space.held_terms, terms.tolist()))
        matrix = space.columns(chain.from_iterable(held))
        widths = [space.widths[each].sum() for each in held]
    else:
        matrix, widths = space.columns(terms), space.widths[terms]
    if len(runs):
        matrix = np.vstack([matrix, runs[:, None] == np.arange(space.n_runs)])
    return matrix, np.append(widths, np.ones(len(runs))).astype(np.int64)


def _purify(space: Space, terms: Ids, matrix: Floats, widths: Ints) -> None:
    ends = widths.cumsum()
    for at in np.flatnonzero(widths > 1).tolist():
        parents = natural_parents(space.heredity.terms[terms[at]])
        if parents:
            lower = {*parents, *chain.from_iterable(map(natural_parents, parents))}
            basis = centred_span(space.encoding.matrix(sorted(lower)))
            own = matrix[ends[at] - widths[at] : ends[at]]
            own -= own @ basis.T @ basis


def terms_in(models: Ids) -> Ids:
    terms: Ids = np.flatnonzero(np.bincount(models.ravel() + 1, minlength=1)[1:]).astype(np.int32)
    return terms


def model_widths(problem: Problem, models: Ids) -> Ints:
    """Each model's number of columns, apart from the forced ones."""
    return model_sums(np.diff(problem.start), models)


def effects_and_rss(problem: Problem, models: Ids) -> tuple[Floats, Floats]:
    """In the response's units, and to full precision. The RSS is NaN without full rank.

    Effects are coded. A term of several columns gets the root mean square of its effect.
    """
    effects, rss = np.zeros(models.shape), np.zeros(len(models))
    refit(problem, new_cholesky(problem), np.ascontiguousarray(models), effects, rss)
    return effects * np.sqrt(problem.total), rss * problem.total
