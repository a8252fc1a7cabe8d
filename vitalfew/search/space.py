"""The models that a search can choose from, and the numbers that it runs on."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b

import numpy as np

from vitalfew.arrays import Bits, Floats, Ids, Ints
from vitalfew.errors import InputError, LimitError, listed
from vitalfew.linear.tolerances import RSS_FLOOR, SPANNED
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.heredity import read_heredity
from vitalfew.model.problem import Problem
from vitalfew.plan import Task
from vitalfew.schema.terms import TermSettings
from vitalfew.search.cholesky import new_cholesky, refit

_LARGEST_GRAM = 2500
_WIDEST_MODEL = 1000


class Space:
    """A model is a row of ascending indices into `heredity.terms`, padded with -1.

    Inside a search, every RSS is a share of the total sum of squares.
    """

    def __init__(self, task: Task, settings: TermSettings) -> None:
        self.sample = task.sample
        self.n_runs = len(self.sample.y)
        self.encoding = Encoding(self.sample)
        self.heredity = read_heredity(self.encoding, settings, task.limits)
        self.n_terms = len(self.heredity.terms)
        self.widest = min(self.n_runs - 2, _WIDEST_MODEL)
        """The most columns in a model: the intercept and the error each need a run."""
        self.errors = ErrorModel.of(self.sample)
        self.y, self.total = self.errors.standard_response(self.sample)
        self.widths = self._widths()
        self.n_columns = int(np.where(self.widths <= self.widest, self.widths, 1).sum())
        self.has_gram = self.n_columns <= _LARGEST_GRAM
        self.largest = min(self.n_terms, self.widest)
        """No model has more terms."""
        if self.n_columns * self.n_runs > task.limits.max_cells:
            raise LimitError(
                f"{self.n_terms:,} candidate terms on {self.n_runs:,} rows are past the limit of "
                f"{task.limits.max_cells:,} cells. Set 'terms' to 'main' or to a list, or screen "
                "with 'fdr' first."
            )

    @cached_property
    def problem(self) -> Problem:
        return self._design(self.heredity.forced)

    @cached_property
    def degrees_of_freedom(self) -> int:
        """What the intercept and the forced terms leave."""
        return self.n_runs - 1 - len(self._basis(self.heredity.forced))

    @cached_property
    def term_keys(self) -> Bits:
        """Hashes that do not depend on the order of the columns. The padding, -1, gets 0."""
        names = self.sample.names
        digests = (
            blake2b(repr(sorted([(names[i], d) for i, d in term])).encode(), digest_size=8).digest()
            for term in self.heredity.terms
        )
        return np.frombuffer(b"".join(digests) + bytes(8), "<u8").astype(np.uint64)

    def keys(self, models: Ids) -> Bits:
        """A hash of each model, which tells models apart and breaks ties among them."""
        keys: Bits = self.term_keys.take(models) @ np.ones(models.shape[1], np.uint64)
        return keys

    def model_widths(self, models: Ids) -> Ints:
        """Each model's number of columns, apart from the forced ones."""
        widths: Ints = np.append(np.diff(self.problem.start), 0).take(models).sum(axis=1)
        return widths

    def names(self, model: Iterable[int]) -> list[str]:
        return [self.heredity.names[term] for term in model if term >= 0]

    def fit_seconds(self, size: int) -> float:
        """Rough time to fit one model."""
        width = min(self.widest, size * max(1, self.n_columns / self.n_terms))
        on_demand = 0 if self.has_gram else 2 * width * self.n_runs
        return 1e-7 + 2e-9 * width**2 + 2e-10 * (width**3 + on_demand)

    @property
    def setup_seconds(self) -> float:
        gram = self.n_columns**2 if self.has_gram else 0
        return 1e-5 * self.n_terms + self.n_runs * (1e-8 * self.n_columns + 3e-11 * gram)

    def rss(self, models: Ids) -> Floats:
        """To full precision, in the response's units."""
        return self._refit(self.problem, models)[1] * self.total

    def coefficients(self, models: Ids) -> Floats:
        """Coded. A term of several columns gets the root mean square of its effect."""
        problem = self._design([]) if self.heredity.forced else self.problem
        effects: Floats = self._refit(problem, models)[0] * np.sqrt(self.total)
        return effects

    def unit_columns(self, term: int) -> Floats:
        """An orthonormal basis of a term's centred columns, or one column of zeros."""
        return _standardised(self._raw_columns(term))[0]

    def _raw_columns(self, term: int) -> Floats:
        if self.widths[term] > self.widest:
            return np.zeros((1, self.n_runs))
        columns = self.encoding.columns(self.heredity.terms[term])
        if len(columns) == 1:
            return columns
        # Any coding of a category's levels gives this same span, and empty cells narrow it.
        _, values, basis = np.linalg.svd(columns - columns.mean(axis=1)[:, None], False)
        kept: Floats = basis[values**2 > SPANNED] * np.sqrt(self.n_runs)
        return kept if len(kept) else np.zeros((1, self.n_runs))

    def _basis(self, terms: Sequence[int]) -> Floats:
        if not terms:
            return np.empty((0, self.n_runs))
        return np.linalg.qr(np.concatenate([self.unit_columns(term) for term in terms]).T)[0].T

    def _design(self, removed: Sequence[int]) -> Problem:
        columns = np.empty((self.n_columns, self.n_runs))
        start, skipped = [0], set(removed)
        for term in range(self.n_terms):
            block = columns[:0] if term in skipped else self._raw_columns(term)
            start.append(start[-1] + len(block))
            columns[start[-2] : start[-1]] = block
        columns, lengths = _standardised(columns[: start[-1]], in_place=True)
        basis, y = self._basis(removed), self.y.copy()
        if removed:
            y -= (basis @ y) @ basis
            columns -= (columns @ basis.T) @ basis
        return Problem(
            columns,
            y,
            np.array(start, np.int32),
            columns @ columns.T if self.has_gram else np.empty((0, 0)),
            columns @ y,
            lengths,
            max(float(y @ y), RSS_FLOOR),
            RSS_FLOOR,
            min(self.widest - len(basis), len(columns)),
        )

    @staticmethod
    def _refit(problem: Problem, models: Ids) -> tuple[Floats, Floats]:
        effects, rss = np.zeros(models.shape), np.zeros(len(models))
        refit(problem, new_cholesky(problem), np.ascontiguousarray(models), effects, rss)
        return effects, rss

    def _widths(self) -> Ids:
        if not self.sample.levels:
            return np.ones(self.n_terms, np.int32)
        widths = [min(self.encoding.width(term), self.n_runs) for term in self.heredity.terms]
        if min(widths) > self.widest:
            raise InputError(
                f"{listed(self.sample.levels)} have too many levels for {self.n_runs} rows."
            )
        return np.array(widths, np.int32)


def _standardised(columns: Floats, in_place: bool = False) -> tuple[Floats, Floats]:
    """Centred columns of length 1, and their lengths before. A constant one becomes zeros."""
    means = columns.mean(axis=1, keepdims=True)
    centred = np.subtract(columns, means, out=columns if in_place else None)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    lengths[lengths < 1e-9] = np.inf
    centred /= lengths[:, None]
    return centred, lengths
