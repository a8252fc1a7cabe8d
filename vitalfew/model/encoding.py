"""From factors to the columns of terms: the one model matrix, for a sample or for new rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, product
from math import prod

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.model.factors import CategoricalFactor, Factor, NumericFactor
from vitalfew.model.term import Term

_CELLS_AT_ONCE = 100_000
"""Products are formed in pieces that stay in the processor's cache."""
_CELLS_LEARNED = 4000
"""Short columns cost more in calls than in cells, so neighbours are learned together."""


class Factors:
    """Coded factors on some rows. A term knows a factor by its index."""

    def __init__(self, factors: dict[int, Factor], n_rows: int) -> None:
        self._factors, self.n_rows = factors, n_rows

    def factor(self, variable: int) -> Factor:
        return self._factors[variable]

    def width(self, term: Term) -> int:
        """How many columns the term has: more than one only with a categorical factor."""
        return prod(self.factor(variable).width for variable, _ in term)

    def widths(self, terms: Sequence[Term]) -> Ints:
        return np.array([min(self.width(term), 1 << 40) for term in terms], np.int64)

    def columns(self, term: Term) -> Floats:
        """The term's columns, one per row. May be the factor's own: never write."""
        columns = self.factor(term[0][0]).columns(term[0][1], len(term) > 1)
        for variable, degree in term[1:]:
            part = self.factor(variable).columns(degree, True)
            columns = (columns[:, None] * part).reshape(-1, self.n_rows)
        return columns

    def column_names(self, term: Term) -> list[str]:
        parts = [self.factor(variable).column_names(degree) for variable, degree in term]
        return [":".join(names) for names in product(*parts)]

    def matrix(self, terms: Sequence[Term]) -> Floats:
        """The columns of each term in turn."""
        widths = self.widths(terms)
        starts = np.append(0, widths.cumsum())
        matrix = np.empty((starts[-1], self.n_rows))
        # Products of two are nearly all of a large family, so they are formed together.
        is_pair = (np.fromiter(map(len, terms), np.int64) == 2) & (widths == 1)
        for at in np.flatnonzero(~is_pair).tolist():
            matrix[starts[at] : starts[at + 1]] = self.columns(terms[at])
        if pairs := [terms[at] for at in np.flatnonzero(is_pair).tolist()]:
            self._fill_pairs(matrix, starts[:-1][is_pair], pairs)
        return matrix

    def _fill_pairs(self, matrix: Floats, rows: Ints, pairs: list[Term]) -> None:
        place = {part: at for at, part in enumerate(dict.fromkeys(chain.from_iterable(pairs)))}
        parts = np.concatenate([self.factor(index).columns(power, True) for index, power in place])
        places = np.fromiter(map(place.__getitem__, chain.from_iterable(pairs)), np.int64)
        step = _CELLS_AT_ONCE // self.n_rows + 1
        for start in range(0, len(rows), step):
            piece = places[2 * start : 2 * (start + step)]
            matrix[rows[start : start + step]] = parts[piece[::2]] * parts[piece[1::2]]


class Encoding(Factors):
    """Learns the code of each of a sample's variables when it is first asked for."""

    def __init__(self, sample: Sample) -> None:
        super().__init__({}, len(sample.y))
        self.sample = sample

    def factor(self, variable: int) -> Factor:
        if variable not in self._factors:
            self._learn(variable)
        return self._factors[variable]

    def widths(self, terms: Sequence[Term]) -> Ints:
        return super().widths(terms) if self._has_wide_factors else np.ones(len(terms), np.int64)

    @cached_property
    def _has_wide_factors(self) -> bool:
        return any(len(labels) != 2 for labels in self.sample.levels.values())

    def _learn(self, variable: int) -> None:
        sample = self.sample
        name, values = sample.names[variable], sample.x[variable]
        if name in sample.levels:
            labels, steps = sample.levels[name], name in sample.steps
            self._factors[variable] = CategoricalFactor.learn(name, values, labels, steps)
        elif name in sample.mixture:
            # Pseudo-components: 0 at a component's least share, and adding up to 1.
            free = sample.mixture_sum - sample.mixture_shares.min(axis=1).sum()
            least = float(values.min())
            self._factors[variable] = NumericFactor.about(name, values, least, float(free))
        elif name in sample.log_axes:
            self._factors[variable] = NumericFactor.on_log_axis(name, values)
        else:
            count = _CELLS_LEARNED // self.n_rows + 1
            block = slice(first := variable - variable % count, first + count)
            learned = NumericFactor.learn(sample.names[block], sample.x[block])
            special = sample.levels, sample.mixture, sample.log_axes
            self._factors |= {
                at: factor
                for at, factor in enumerate(learned, first)
                if not any(factor.name in each for each in special)
            }
