"""Least squares by QR, for everything that is reported."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import norm, qr, solve_triangular

from vitalfew.arrays import Flags, Floats
from vitalfew.linear.blocks import orthonormalize
from vitalfew.linear.tolerances import CONSTANT, SPANNED


@dataclass(frozen=True)
class LinearFit:
    intercept: float
    coefficients: Floats
    """0 for a column that the earlier ones span."""
    residuals: Floats
    rss: float
    r2: float
    kept: Flags
    """The columns that add something."""
    basis: Floats
    """Q, a vector per row: orthonormal, and spanning the intercept and the kept columns."""
    triangle: Floats
    """R, with the intercept first."""

    @property
    def rank(self) -> int:
        return len(self.basis) - 1

    @cached_property
    def covariance_root(self) -> Floats:
        """A row for the intercept and each column. Their products are covariances over σ²."""
        root = np.zeros((len(self.kept) + 1, len(self.triangle)))
        root[np.append(True, self.kept)] = solve_triangular(
            self.triangle, np.eye(len(self.triangle)), check_finite=False
        )
        return root


def least_squares(columns: Floats, y: Floats, intercept: Floats | None = None) -> LinearFit:
    """Fits `y` on `columns`, one per row, and on the intercept's column: by default, ones."""
    ones = np.ones(len(y)) if intercept is None else intercept
    length = float(np.sqrt(ones @ ones))
    unit = ones / length
    levels, level = columns @ unit, y @ unit
    centred, deviations = columns - levels[:, None] * unit, y - level * unit
    q, r, kept = _factorised(centred, levels)
    projection = q @ deviations
    coefficients = np.zeros(len(columns))
    coefficients[kept] = solve_triangular(r, projection, check_finite=False)
    residuals = deviations - projection @ q
    # Lengths stay in range in units where sums of squares vanish.
    left, total = (float(norm(part, check_finite=False)) for part in (residuals, deviations))
    triangle = np.zeros((len(r) + 1, len(r) + 1))
    triangle[0, 0], triangle[0, 1:], triangle[1:, 1:] = length, levels[kept], r
    return LinearFit(
        intercept=float(level - levels @ coefficients) / length,
        coefficients=coefficients,
        residuals=residuals,
        rss=float(residuals @ residuals),
        r2=1 - (left / total) ** 2 if total else 0,
        kept=kept,
        basis=np.vstack([unit, q]),
        triangle=triangle,
    )


def _factorised(centred: Floats, levels: Floats) -> tuple[Floats, Floats, Flags]:
    squares = np.vecdot(centred, centred)
    kept = squares > CONSTANT * levels**2
    q, r = qr(centred[kept].T, mode="economic", check_finite=False)
    if len(r) < kept.sum() or (np.diag(r) ** 2 < SPANNED * squares[kept]).any():
        # Past the first spanned column, QR's diagonal says nothing of the rest.
        kept[kept] = orthonormalize(centred[kept], np.empty((0, centred.shape[1])))
        q, r = qr(centred[kept].T, mode="economic", check_finite=False)
    return q.T, r, kept
