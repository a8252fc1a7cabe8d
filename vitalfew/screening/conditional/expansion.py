"""Each variable as a block of orthonormal columns, whose first few are its simpler shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.linear.blocks import block_gains, orthonormalize
from vitalfew.screening.conditional.linear_model import Effect, LinearModel, Ties
from vitalfew.screening.conditional.splines import spline_blocks
from vitalfew.screening.encoding import indicators, level_means
from vitalfew.screening.evidence import categorical_flags
from vitalfew.screening.standardize import standardized

SHAPE_WIDTHS = np.array([1, 2, 5, 9])
"""A line, a parabola, and splines with three and seven knots."""
SHAPE_WEIGHTS = np.array([0.5, 0.28, 0.08, 0.04])
"""How a variable's error rate is shared among its shapes. The rest goes to its products."""

_MOST_LEVELS = 128
_MOST_BLOCK_CELLS = 16_000_000
_WIDEST = int(SHAPE_WIDTHS[-1])


Whitening = Callable[[Floats], Floats]
"""Takes columns, one per row of an array, to where the errors are independent and alike."""


class Expansion:
    """Makes the blocks of a sample's `variables` on demand: together they are nine tables.

    Columns come out whitened: by default, for the sample's weights.
    """

    def __init__(self, sample: Sample, variables: Ints, whitening: Whitening | None = None) -> None:
        self.sample, self.variables = sample, variables
        self.n = n = len(sample.y)
        if whitening is None and sample.weights is not None:
            whitening = partial(np.multiply, np.sqrt(sample.weights / sample.weights.mean()))
        self._whitening = whitening
        self.categorical = categorical_flags(sample)
        self._spline_width = _WIDEST if n >= 60 else 5 if n >= 20 else 2
        self._most_levels = min(_MOST_LEVELS, n - 2, max(_MOST_BLOCK_CELLS // n, _WIDEST))
        self.widths = np.full(len(sample.names), self._spline_width)
        """At least as many columns as each block has."""
        self.widths[self.categorical] = [
            min(len(sample.levels[sample.names[j]]), self._most_levels)
            for j in np.flatnonzero(self.categorical)
        ]
        self.intercept = _unit(self.whitened(np.ones((1, n))))

    def whitened(self, columns: Floats) -> Floats:
        if self._whitening is None:
            return columns
        return np.ascontiguousarray(self._whitening(columns))

    def empty_model(self, y: Floats, robust: bool) -> LinearModel:
        return LinearModel.empty(self.whitened(y[None])[0], self.intercept, Ties.of(y), robust)

    def block(self, variable: int, width: int = _WIDEST) -> Floats:
        """A numeric variable's first `width` columns, or all of a categorical one's."""
        if self.categorical[variable]:
            columns = indicators(self.sample.x[variable], self._most_levels)
            return self.orthonormal(self.whitened(columns))
        return self._splines(np.array([variable]), width)[0]

    def blocks(self, variables: Ints, width: int = _WIDEST) -> "Blocks":
        categorical = self.categorical[variables]
        if categorical.any():
            return Blocks.of(variables, categorical, [self.block(j, width) for j in variables])
        return Blocks(variables, categorical, *self._splines(variables, width))

    def column(self, variable: int, position: int) -> Floats:
        return np.asarray(self.block(variable, position + 1)[position])

    def lines(self, variables: Ints) -> Floats:
        """One column of length 1 for each variable: a categorical one's mean responses."""
        x = self.sample.x[variables]
        for row in np.flatnonzero(self.categorical[variables]):
            x[row] = level_means(x[row], self.sample.y)
        if self._whitening is None:
            return standardized(x)
        lines = self.whitened(standardized(x))
        return _unit(lines - (lines @ self.intercept.T) * self.intercept)

    def orthonormal(self, columns: Floats) -> Floats:
        """Overwrites `columns`."""
        return columns[: np.count_nonzero(orthonormalize(columns, self.intercept))]

    def _splines(self, variables: Ints, width: int) -> tuple[Floats, Ints]:
        z = standardized(self.sample.x[variables])
        columns, widths = spline_blocks(z, min(width, self._spline_width))
        if self._whitening is None:
            return columns, widths
        blocks = [*map(self.orthonormal, np.split(self.whitened(columns), widths.cumsum()[:-1]))]
        return np.concatenate(blocks), np.array([*map(len, blocks)])


def _unit(columns: Floats) -> Floats:
    return np.asarray(columns / np.linalg.norm(columns, axis=1, keepdims=True).clip(1e-300))


class Blocks:
    """Some variables' blocks in one array. Tables have a row per block and a column per shape."""

    def __init__(self, variables: Ints, single_shape: Flags, columns: Floats, widths: Ints) -> None:
        self.variables, self.columns, self.widths = variables, columns, widths
        self._single_shape = single_shape
        self.starts = np.append(0, np.cumsum(widths))
        whole = widths[:, None]
        self.depths = np.where(single_shape[:, None], whole, np.minimum(SHAPE_WIDTHS, whole))

    @classmethod
    def of(cls, variables: Ints, single_shape: Flags, blocks: Sequence[Floats]) -> "Blocks":
        return cls(variables, single_shape, np.concatenate(blocks), np.array([*map(len, blocks)]))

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
    def multiplicands(self) -> "Multiplicands":
        """The columns that may enter products: a line and a parabola, or the commonest levels."""
        counts = np.minimum(self.widths, np.where(self._single_shape, 8, 2))
        block, position = np.nonzero(np.arange(8) < counts[:, None])
        numeric = np.where(counts[block] == 1, 1.0, np.where(position == 0, 0.8, 0.2))
        weights = np.where(self._single_shape[block], 1 / counts[block], numeric)
        columns = self.columns[self.starts[block] + position]
        return Multiplicands(self.variables[block], position, weights, columns)


@dataclass(frozen=True)
class Multiplicands:
    variables: Ints
    positions: Ints
    weights: Floats
    columns: Floats

    def product(self, own: int, partners: "Multiplicands", other: int, intercept: Floats) -> Effect:
        """Both columns carry the weights, which dividing by the `intercept` takes out once."""
        column = self.columns[own] * partners.columns[other] / intercept
        return Effect(
            (int(self.variables[own]), int(partners.variables[other])),
            (int(self.positions[own]), int(partners.positions[other])),
            column[None],
            float(self.weights[own] * partners.weights[other]),
        )
