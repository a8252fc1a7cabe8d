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
        self.deviations = y - y.mean()
        self.residual = self.deviations.copy()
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
        basis, whole = self.basis, column @ column
        rest = column - (basis @ column) @ basis
        if (length := rest @ rest) < whole / 4:  # Much has cancelled, which magnifies rounding.
            rest -= (basis @ rest) @ basis
            length = rest @ rest
        if self.size == len(self._basis) or length <= _SPANNED * whole:
            return False
        self._basis[self.size] = unit = rest / length**0.5
        self.residual -= (unit @ self.residual) * unit
        self.size += 1
        return True

    def truncate(self, size: int) -> None:
        """Keeps the first `size` columns, the intercept included."""
        self.size = size
        self.residual = self.deviations - (self.basis @ self.deviations) @ self.basis
