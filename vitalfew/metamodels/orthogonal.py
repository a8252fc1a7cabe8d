"""A least-squares fit that grows one column at a time, by Gram–Schmidt."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.metamodels.least_squares import RSS_FLOOR

_SPANNED = 1e-12
"""A column with under this share of its squared length outside the model adds nothing."""


class OrthogonalFit:
    """Starts with the intercept, and has room for `capacity` more columns."""

    def __init__(self, y: Floats, capacity: int) -> None:
        self._basis = np.empty((capacity + 1, len(y)))
        self._basis[0] = 1 / np.sqrt(len(y))
        self.size = 1
        self.residual = y - y.mean()
        self.total = float(self.residual @ self.residual)

    @property
    def basis(self) -> Floats:
        """Orthonormal, one vector per row."""
        return self._basis[: self.size]

    @property
    def rss(self) -> float:
        return max(float(self.residual @ self.residual), RSS_FLOOR * self.total)

    def add(self, column: Floats) -> bool:
        """False, and no change, if there is no room or the model spans the column already."""
        rest = column - (self.basis @ column) @ self.basis
        rest -= (self.basis @ rest) @ self.basis  # The second pass removes the first's rounding.
        length = rest @ rest
        if self.size == len(self._basis) or length <= _SPANNED * (column @ column):
            return False
        self._basis[self.size] = unit = rest / np.sqrt(length)
        self.residual -= (unit @ self.residual) * unit
        self.size += 1
        return True
