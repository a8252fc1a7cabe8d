"""How a Gaussian process sees one variable: as coordinates for distances, and as shapes."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from vitalfew.arrays import Floats

_HIGHEST_DEGREE = 20
_ROWS_PER_DEGREE = 5
_MOST_LEVELS = 32
"""Rarer levels of a categorical variable count as one."""


@dataclass(frozen=True)
class Axis:
    """Learned from a column, and replayed on new values. An empty cell counts as the mean."""

    low: float
    high: float
    mean: float
    degree: int
    logarithmic: bool = False
    levels: tuple[float, ...] = ()
    """The codes of a categorical variable's levels."""

    @classmethod
    def of(cls, values: Floats, categorical: bool) -> "Axis":
        known = values[~np.isnan(values)]
        distinct, counts = np.unique(known, return_counts=True)
        if categorical or not len(known):
            common = distinct[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
            return cls(0, 1, 0, 1, levels=tuple(common.tolist()) or (0.0,))
        low, high, middle = float(distinct[0]), float(distinct[-1]), float(np.median(known))
        degree = max(1, min(_HIGHEST_DEGREE, len(values) // _ROWS_PER_DEGREE, len(distinct) - 1))
        # A parameter that was sampled over decades has its median far below the midrange.
        logarithmic = low > 0 and high > 20 * low and middle - low < 0.2 * (high - low)
        return cls(low, high, float((known / len(known)).sum()), degree, logarithmic)

    def coordinates(self, values: Floats) -> Floats:
        """A row from -1 to 1 over the range that was seen, or a row for each level."""
        if self.levels:
            return np.asarray(values == np.array(self.levels)[:, None], dtype=np.float64)
        values, low, high = np.where(np.isnan(values), self.mean, values), self.low, self.high
        if self.logarithmic:
            values, low, high = np.log(np.maximum(values, low / 10)), np.log(low), np.log(high)
        return np.asarray((values[None] - low) / (high / 2 - low / 2 or 1) - 1)

    def shapes(self, coordinates: Floats) -> Floats:
        """Legendre polynomials. Beyond the range, only the line goes on."""
        if self.levels:
            return coordinates
        shapes = legvander(coordinates[0].clip(-1, 1), self.degree).T[1:]
        shapes[0] = coordinates[0]
        return np.asarray(shapes * np.sqrt(2 * self.degrees + 1)[:, None])

    @property
    def degrees(self) -> Floats:
        return np.ones(len(self.levels)) if self.levels else np.arange(1.0, self.degree + 1)
