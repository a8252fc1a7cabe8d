"""Each variable as a block of orthonormal columns, whose first few are its simpler shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.sample import Sample
from vitalfew.screening.block_algebra import block_gains, orthonormalize, spline_block
from vitalfew.screening.encoding import indicators, level_means
from vitalfew.screening.evidence import categorical_flags
from vitalfew.screening.linear_model import Effect
from vitalfew.screening.standardize import standardized

SHAPE_WIDTHS = np.array([1, 2, 5, 9])
"""A line, a parabola, and splines with three and seven knots."""
SHAPE_WEIGHTS = np.array([0.5, 0.28, 0.08, 0.04])
"""How a variable's error rate is shared among its shapes. The rest goes to its products."""

_MOST_LEVELS = 128
_CACHED_CELLS = 4_000_000


class Library:
    """Makes the blocks of a sample's `variables`, and keeps them only if they are small."""

    def __init__(self, sample: Sample, variables: Ints) -> None:
        self.sample, self.variables = sample, variables
        self.n = n = len(sample.y)
        self.categorical = categorical_flags(sample)
        self._spline_width = 9 if n >= 60 else 5 if n >= 20 else 2
        self._most_levels = min(_MOST_LEVELS, n - 2)
        self.widths = np.full(len(sample.names), self._spline_width)
        """At least as many columns as each block has."""
        self.widths[self.categorical] = [
            min(len(sample.levels[sample.names[j]]), self._most_levels)
            for j in np.flatnonzero(self.categorical)
        ]
        self._small = self.widths.sum() * n <= _CACHED_CELLS
        self._cache: dict[int, Floats] = {}
        self._intercept = np.full((1, n), n**-0.5)

    def block(self, variable: int, width: int = 9) -> Floats:
        """A numeric variable's first `width` columns, or all of a categorical one's."""
        if self._small and variable not in self._cache:
            self._cache[variable] = self._make(variable, self._spline_width)
        if self._small:
            return self._cache[variable][: None if self.categorical[variable] else width]
        return self._make(variable, min(width, self._spline_width))

    def blocks(self, variables: Ints, width: int = 9) -> "Blocks":
        blocks = [self.block(variable, width) for variable in variables.tolist()]
        return Blocks(variables, self.categorical[variables], blocks)

    def factor(self, variable: int, position: int) -> Floats:
        return np.asarray(self.block(variable, position + 1)[position])

    def lines(self, variables: Ints) -> Floats:
        """One standardized column for each variable: a categorical one's mean responses."""
        x = self.sample.x[variables]
        for row in np.flatnonzero(self.categorical[variables]):
            x[row] = level_means(x[row], self.sample.y)
        return standardized(x)

    def orthonormal(self, columns: Floats) -> Floats:
        """Overwrites `columns`."""
        return columns[: np.count_nonzero(orthonormalize(columns, self._intercept))]

    def _make(self, variable: int, width: int) -> Floats:
        values = self.sample.x[variable]
        if self.categorical[variable]:
            return self.orthonormal(indicators(values, self._most_levels))
        return self.orthonormal(spline_block(standardized(values[None])[0], width))


class Blocks:
    """The blocks of some variables in one array. Tables have a row per block, a column per shape."""

    def __init__(self, variables: Ints, categorical: Flags, blocks: Sequence[Floats]) -> None:
        self.variables, self.categorical = variables, categorical
        self.columns = np.concatenate(blocks)
        self.widths = np.array([len(block) for block in blocks])
        self.starts = np.append(0, np.cumsum(self.widths))
        whole = self.widths[:, None]
        self.depths = np.where(categorical[:, None], whole, np.minimum(SHAPE_WIDTHS, whole))

    @cached_property
    def weights(self) -> Floats:
        """Shapes that come to the same columns, as all do for a 0/1 variable, pool their weight."""
        weights: Floats = (self.depths[:, :, None] == self.depths[:, None, :]) @ SHAPE_WEIGHTS
        return weights

    def gains(self, overlaps: Floats, residual: Floats) -> tuple[Floats, Ints]:
        """Tables of the fall in RSS and its df, where `overlaps` is `columns @ basis.T`."""
        gains, dfs = block_gains(overlaps, self.columns @ residual, self.starts)
        ends = self.starts[:-1, None] + self.depths - 1
        return gains[ends], dfs[ends]

    def effect(self, block: int, shape: int) -> Effect:
        start, depth = self.starts[block], int(self.depths[block, shape])
        columns = self.columns[start : start + depth].copy()
        variable = int(self.variables[block])
        return Effect((variable,), (depth - 1,), columns, float(self.weights[block, shape]))

    @cached_property
    def factors(self) -> "Factors":
        """The columns that may enter products: a line and a parabola, or the commonest levels."""
        counts = np.minimum(self.widths, np.where(self.categorical, 8, 2))
        block, position = np.nonzero(np.arange(8) < counts[:, None])
        numeric = np.where(counts[block] == 1, 1.0, np.where(position == 0, 0.8, 0.2))
        weights = np.where(self.categorical[block], 1 / counts[block], numeric)
        columns = self.columns[self.starts[block] + position]
        return Factors(self.variables[block], position, weights, columns)


@dataclass(frozen=True)
class Factors:
    variables: Ints
    positions: Ints
    weights: Floats
    columns: Floats

    def product(self, own: int, partners: "Factors", other: int) -> Effect:
        column = self.columns[own] * partners.columns[other] * np.sqrt(self.columns.shape[1])
        return Effect(
            (int(self.variables[own]), int(partners.variables[other])),
            (int(self.positions[own]), int(partners.positions[other])),
            column[None],
            float(self.weights[own] * partners.weights[other]),
        )
