"""Least-squares fits in orthonormal form, which gain or lose a column cheaply."""

import numpy as np
from scipy.linalg import solve_triangular

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.linear.blocks import orthonormalize
from vitalfew.linear.tolerances import RSS_FLOOR, SPANNED


class OrthogonalFit:
    """Starts with the intercept, and has room for `capacity` more columns."""

    def __init__(self, y: Floats, capacity: int, intercept: Floats | None = None) -> None:
        """`intercept` is that column at length 1, where whitening has changed it."""
        self._basis = np.empty((capacity + 1, len(y)))
        self._basis[0] = unit = np.full(len(y), len(y) ** -0.5) if intercept is None else intercept
        self.size = 1
        self.deviations = y - (y @ unit) * unit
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
        if self.size == len(self._basis):
            return False
        self._basis[self.size] = column
        if not orthonormalize(self._basis[self.size : self.size + 1], self.basis)[0]:
            return False
        unit = self._basis[self.size]
        self.residual -= (unit @ self.residual) * unit
        self.size += 1
        return True

    def add_all(self, columns: Floats) -> Flags:
        """Like `add` for each column of length 1, but by matrix products. There must be room."""
        rest = columns - (columns @ self.basis.T) @ self.basis
        rest -= (rest @ self.basis.T) @ self.basis
        kept: Flags = np.vecdot(rest, rest) > SPANNED
        kept[kept] = orthonormalize(rest := rest[kept], self.basis[:0])
        units = self._basis[self.size : self.size + kept.sum()]
        units[:] = rest[: len(units)]
        self.residual -= (units @ self.residual) @ units
        self.size += len(units)
        return kept

    def truncate(self, size: int) -> None:
        """Keeps the first `size` columns, the intercept included."""
        self.size = size
        self.residual = self.deviations - (self.basis @ self.deviations) @ self.basis


def unique_parts(triangle: Floats, coordinates: Floats, starts: Ints) -> Floats:
    """What a QR fit would lose without each block of columns, as a row of Q's coordinates."""
    inverse = solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)
    duals = inverse[starts[:-1]]
    parts: Floats = duals * (duals @ coordinates / np.einsum("ij,ij->i", duals, duals))[:, None]
    for block in np.flatnonzero(np.diff(starts) > 1):
        units = inverse[starts[block] : starts[block + 1]].copy()
        units = units[: orthonormalize(units, np.empty((0, len(triangle)))).sum()]
        parts[block] = (units @ coordinates) @ units
    return parts
