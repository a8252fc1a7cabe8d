"""A linear model whose terms can be added, removed and tested, with outliers held in check."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from scipy.linalg import qr_delete

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.linear.blocks import orthonormalize
from vitalfew.linear.orthogonal import unique_parts
from vitalfew.linear.tails import calibrated_tail, f_tail
from vitalfew.linear.tolerances import RSS_FLOOR

_CLIP = 2.0
"""Residuals are clipped at this multiple of their 80th percentile: 2.6 σ of normal noise."""


@dataclass(frozen=True, eq=False)
class Effect:
    """A term of the model: the first columns of one variable's block, or a product of two."""

    variables: tuple[int, ...]
    positions: tuple[int, ...]
    """For each variable, the last column of its block that the effect uses."""
    columns: Floats
    weight: float = 1.0
    """The share of a variable's error rate that is spent on this shape."""


@dataclass(frozen=True)
class Ties:
    share: float
    """Of rows that repeat an earlier row's value."""
    commonest: float
    """The share of rows that have the commonest value."""

    @classmethod
    def of(cls, y: Floats) -> "Ties":
        counts = np.unique(y, return_counts=True)[1]
        return cls(1 - len(counts) / len(y), counts.max() / len(y))


@dataclass(frozen=True)
class LinearModel:
    y: Floats
    robust: bool
    ties: Ties
    effects: tuple[Effect, ...]
    basis: Floats
    """Orthonormal rows that span the intercept and the effects, in order."""
    triangle: Floats
    """The R of their QR decomposition."""

    @classmethod
    def empty(cls, y: Floats, intercept: Floats, ties: Ties, robust: bool) -> "LinearModel":
        """`y` and the `intercept`, a row of length 1, are whitened."""
        return cls(y, robust, ties, (), intercept, np.ones((1, 1)))

    @property
    def df(self) -> int:
        return len(self.y) - len(self.basis)

    @cached_property
    def variables(self) -> list[int]:
        return list(dict.fromkeys(j for effect in self.effects for j in effect.variables))

    @cached_property
    def starts(self) -> Ints:
        """Where each effect's columns begin, and where the last one's end."""
        return np.cumsum([1, *(len(effect.columns) for effect in self.effects)])

    @cached_property
    def response(self) -> Floats:
        """`y` with its outliers pulled in towards the fit, as in Huber's M-estimate."""
        response, last_limit = self.y, np.inf
        # Where most responses are 0, say, the others are the data and not outliers.
        rank = int((0.8 + 0.2 * self.ties.commonest) * len(self.y))
        for _ in range(12 if self.robust else 0):
            fitted = self.fitted(response)
            errors = self.y - fitted
            sizes = np.partition(np.abs(errors), (rank, -1))
            limit = _CLIP * sizes[rank]
            if not 1e-5 * sizes[-1] < limit < min(sizes[-1], 0.95 * last_limit):
                break
            response, last_limit = fitted + errors.clip(-limit, limit), limit
        return response

    @cached_property
    def residual(self) -> Floats:
        return self.response - self.fitted(self.response)

    @cached_property
    def floor(self) -> float:
        """An RSS this small is an exact fit."""
        deviations = self.response - (self.basis[0] @ self.response) * self.basis[0]
        return RSS_FLOOR * float(deviations @ deviations)

    @cached_property
    def rss(self) -> float:
        return max(float(self.residual @ self.residual), self.floor)

    def fitted(self, values: Floats) -> Floats:
        return (self.basis @ values) @ self.basis

    def left_out(self) -> tuple[Floats, Floats]:
        """Each run's error when the others predict it, and that error's standard deviation."""
        free = (1 - np.einsum("ij,ij->j", self.basis, self.basis)).clip(1e-9)
        errors = self.y - self.response + self.residual / free
        return errors, np.sqrt(self.rss / self.df / free)

    def plus(self, effect: Effect) -> "LinearModel":
        """With those of the effect's columns that add something."""
        units = effect.columns.copy()
        columns = effect.columns[orthonormalize(units, self.basis)]
        if not len(columns):
            return self
        basis = np.concatenate([self.basis, units[: len(columns)]])
        old = len(self.basis)
        triangle = np.zeros((len(basis), len(basis)))
        triangle[:old, :old] = self.triangle
        triangle[:, old:] = np.triu(basis @ columns.T, -old)
        effects = (*self.effects, replace(effect, columns=columns))
        return replace(self, effects=effects, basis=basis, triangle=triangle)

    def without(self, gone: Collection[Effect]) -> "LinearModel":
        if not gone:
            return self
        q, r = self.basis.T, self.triangle
        for start, effect in reversed(list(zip(self.starts, self.effects, strict=False))):
            if effect in gone:
                deleted = qr_delete(q, r, start, len(effect.columns), "col", check_finite=False)
                q, r = cast(tuple[Floats, Floats], deleted)
        effects = tuple(effect for effect in self.effects if effect not in gone)
        size = r.shape[1]
        basis = np.ascontiguousarray(q.T[:size])
        return replace(self, effects=effects, basis=basis, triangle=r[:size])

    def holds(self, variables: Ints) -> Flags:
        return np.asarray((variables[:, None] == self.variables).any(axis=1))

    def involving(self, variable: int) -> list[Effect]:
        return [effect for effect in self.effects if variable in effect.variables]

    def p_to_add(self, columns: Floats, partner: Floats | None = None) -> float:
        """Tests more columns, which may be another variable's product with `partner`."""
        units = columns.copy()
        units = units[: np.count_nonzero(orthonormalize(units, self.basis))]
        scores = units @ self.residual
        gain, pattern = float(scores @ scores), scores @ units
        explained = gain / max(self.rss, gain + self.floor)
        df, df_left = len(units), self.df - len(units)
        if not self.robust or gain == 0:
            return float(f_tail(explained, df, df_left))
        # If the rows that matter are noisier than the rest, they count as fewer rows.
        noisier = _excess_noise(pattern, self.residual - pattern, self.floor)
        if partner is not None:
            noisier = max(noisier, _excess_noise(partner, self.residual, self.floor, margin=0))
        tied = self.ties.share > 0.5
        return calibrated_tail(explained, df, df_left / noisier, pattern, self.residual, tied)

    def p_to_keep(self) -> Floats:
        """The textbook test of each effect, given all the others."""
        parts = unique_parts(self.triangle, self.basis @ self.response, self.starts)
        gains = np.einsum("ij,ij->i", parts, parts)
        return f_tail(gains / (gains + self.rss), np.diff(self.starts), self.df)


def _excess_noise(pattern: Floats, errors: Floats, floor: float, margin: float = 2) -> float:
    """The errors' variance where `pattern` is large, over their mean variance.

    It is 1 unless it is above 1 by `margin` standard errors.
    """
    weights, squares = pattern * pattern, errors * errors
    total, n = squares.sum(), len(errors)
    if total <= floor:
        return 1.0
    scale = n / (weights.sum() * total)
    ratio = float(scale * (weights @ squares))
    spread = (n * (weights @ weights) / weights.sum() ** 2 - 1) * (
        squares @ squares / total**2 - 1 / n
    )
    return ratio if ratio > 1 + margin * abs(spread) ** 0.5 else 1.0
