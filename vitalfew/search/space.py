"""The models that a search can choose from."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import blake2b
from itertools import chain

import numpy as np

from vitalfew.arrays import Bits, Floats, Ids
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, LimitError, listed
from vitalfew.limits import Limits
from vitalfew.linear.spans import centred_span
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.heredity import read_heredity
from vitalfew.model.term import Term, degree_of
from vitalfew.schema.search import LARGEST_MODEL
from vitalfew.schema.terms import TermSettings
from vitalfew.search.sums import model_sums

LARGEST_GRAM = 2500
_WIDEST_MODEL = 1000


class Space:
    """A model is a row of ascending indices into `heredity.terms`, padded with -1.

    It is quick to make, and needs no kernel, since the API makes one to check a request.
    """

    def __init__(self, sample: Sample, settings: TermSettings, limits: Limits) -> None:
        self.sample, self.n_runs = sample, len(sample.y)
        ErrorModel.of(sample).standard_response(sample)  # Refuses a response that cannot be fitted.
        self.encoding = Encoding(sample)
        self.heredity = read_heredity(self.encoding, settings, limits)
        self.n_terms = len(self.heredity.terms)
        self.widest = min(self.n_runs - 2, _WIDEST_MODEL)
        """The most columns in a model: the intercept and the error each need a run."""
        self.largest = min(self.n_terms, self.widest, LARGEST_MODEL)
        """No model has more terms."""
        widths = self.encoding.widths(self.heredity.terms)
        self.too_wide = widths > self.widest
        if self.too_wide.all():
            raise InputError(
                f"{listed(sample.levels)} have too many levels for {self.n_runs} rows."
            )
        self.widths = np.where(self.too_wide, 1, widths)
        """A term that is too wide for any model has one column, of zeros."""
        self.n_columns = int(self.widths.sum())
        if self.n_columns * self.n_runs > limits.max_cells:
            raise LimitError(
                f"{self.n_terms:,} candidate terms on {self.n_runs:,} rows are past the limit of "
                f"{limits.max_cells:,} cells. Set 'terms' to 'main' or to a list, or screen "
                "with 'fdr' first."
            )
        self.examples: dict[tuple[int, int | None], dict[int, Ids]] = {}
        """What `example_models` has found."""
        self.n_ordinary = self.n_terms
        """The three-factor interactions that `auto` adds come after this many terms."""
        while settings.terms == "auto" and degree_of(self.heredity.terms[self.n_ordinary - 1]) > 2:
            self.n_ordinary -= 1

    @property
    def has_gram(self) -> bool:
        return self.n_columns <= LARGEST_GRAM

    @cached_property
    def joint(self) -> dict[int, list[int]]:
        """Groups of main effects that are one factor, as a one-hot set or a mixture is.

        The first of such a group holds the columns of all, and the others hold none.
        """
        holders: dict[int, list[int]] = {}
        for group in self.heredity.groups:
            mains = [term for term in group if self.heredity.rules.is_main[term]]
            if not 1 < self.widths[mains].sum() <= self.n_runs:
                continue
            if len(centred_span(self.columns(mains))) < self.widths[mains].sum() or self._mixed(
                mains
            ):
                holders |= {term: [] for term in mains} | {mains[0]: mains}
        return holders

    def columns(self, terms: Iterable[int]) -> Floats:
        """The coded columns of each term in turn."""
        ids = np.fromiter(terms, np.int64)
        wide = self.too_wide[ids]
        columns = self.encoding.matrix(self.terms(ids[~wide].tolist()))
        if not wide.any():
            return columns
        return np.insert(columns, (self.widths[ids] * ~wide).cumsum()[wide], 0, axis=0)

    def held_terms(self, term: int) -> list[int]:
        """Those whose columns it holds. A mixture's last component follows from the others."""
        held = self.joint.get(term, [term])
        return held[:-1] if self._mixed(held) else held

    def basis(self, term: int) -> Floats:
        """An orthonormal basis of the centred columns that a term holds."""
        held = self.terms(self.held_terms(term))
        return centred_span(np.concatenate(list(map(self.encoding.columns, held))))

    @cached_property
    def term_keys(self) -> Bits:
        """Hashes of the terms, then of the runs.

        A term's does not depend on the order of the columns.
        """
        terms, names = self.heredity.terms, self.sample.names
        own = {
            (index, degree): blake2b(f"{degree} {names[index]}".encode(), digest_size=7).digest()
            for index, degree in set(chain.from_iterable(terms))
        }
        numbers = {part: int.from_bytes(digest) for part, digest in own.items()}
        parts = np.fromiter(map(numbers.__getitem__, chain.from_iterable(terms)), np.uint64)
        sizes = np.fromiter(map(len, terms), np.int64)
        keys = np.append(
            np.add.reduceat(parts, sizes.cumsum() - sizes),
            np.arange(1, self.n_runs + 1, dtype=np.uint64),
        )
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
            keys = (keys ^ keys >> np.uint64(29)) * np.uint64(multiplier)
        return keys

    def keys(self, models: Ids) -> Bits:
        """A hash of each model, which tells models apart and breaks ties among them."""
        return model_sums(self.term_keys.view(np.int64), models).view(np.uint64)

    def terms(self, model: Iterable[int]) -> tuple[Term, ...]:
        return tuple([self.heredity.terms[term] for term in model if term >= 0])

    def names(self, model: Iterable[int]) -> list[str]:
        return [self.heredity.names[term] for term in model if term >= 0]

    @cached_property
    def typical_width(self) -> float:
        """Of a term in a model that fits well. Wide terms fit more, and so are chosen more."""
        return float(self.widths @ self.widths / self.n_columns)

    def fit_seconds(self, size: int) -> float:
        """Rough time to fit one model."""
        width = min(self.widest, size * self.typical_width)
        on_demand = 0 if self.has_gram else 2 * width * self.typical_width * self.n_runs
        return 1e-7 + 2e-9 * width**2 + 4e-11 * width**3 + 2e-10 * on_demand

    @property
    def setup_seconds(self) -> float:
        gram = self.n_columns**2 if self.has_gram else 0
        return 5e-6 * self.n_terms + self.n_runs * (1e-8 * self.n_columns + 3e-11 * gram)

    def _mixed(self, terms: list[int]) -> bool:
        names = (self.sample.names[self.heredity.terms[term][0][0]] for term in terms)
        return bool(self.sample.mixture) and set(names) == set(self.sample.mixture)
