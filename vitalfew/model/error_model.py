"""The response's scale, and the covariance of the runs' errors on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, LimitError, quoted
from vitalfew.model.scales import TRANSFORMS, given_scale
from vitalfew.schema.base import Scale

_MOST_CROSSED_CELLS = 2_000_000
"""Rows times groups, for each random effect but the one with the most groups."""

_Step = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Grouping:
    """Runs with one label share an error."""

    column: str | None
    """None for runs with identical settings."""
    labels: Ints
    """From 0, with no gaps."""

    @cached_property
    def n_groups(self) -> int:
        return int(self.labels.max()) + 1

    def sums(self, columns: Floats) -> Floats:
        """Of each column, in each group."""
        return np.add.reduceat(columns[..., self._order], self._starts, axis=-1)

    def members(self) -> list[Ints]:
        return np.split(self._order, self._starts[1:])

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.labels, kind="stable")

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.labels[self._order], np.arange(self.n_groups))


@dataclass(frozen=True)
class ErrorModel:
    """Var(y) = σ² (diag(1 / weights) + Σ ratio · ZZᵀ), where Z marks a grouping's groups."""

    scale: Scale
    weights: Floats
    """0 for a stray run."""
    groupings: tuple[Grouping, ...] = ()
    ratios: tuple[float, ...] = ()
    constant: Floats | float = 1.0
    """The intercept's column. A mixture has none, and the sum of its components stands in."""

    @classmethod
    def of(cls, sample: Sample) -> "ErrorModel":
        """As the caller gave it, with every random effect at 0."""
        weights = np.ones(len(sample.y)) if sample.weights is None else sample.weights
        errors = cls(given_scale(sample), weights)
        for name, values in sample.random_effects.items():
            errors = errors.with_grouping(Grouping(name, np.unique_inverse(values)[1]))
        return errors

    def with_grouping(self, grouping: Grouping) -> "ErrorModel":
        groupings = sorted([*self.groupings, grouping], key=lambda each: -each.n_groups)
        if groupings[1:] and groupings[1].n_groups * len(self.weights) > _MOST_CROSSED_CELLS:
            raise LimitError(
                f"The random effect {quoted(groupings[1].column)} has too many labels to go with "
                f"another: labels times rows may be {_MOST_CROSSED_CELLS:,}. Keep one of them."
            )
        return replace(self, groupings=tuple(groupings), ratios=(0.0,) * len(groupings))

    def cells(self, settings: Ints) -> Ints:
        """A label that runs share if they have the same `settings` and are in the same groups."""
        for grouping in self.groupings:
            settings = np.unique_inverse(settings * grouping.n_groups + grouping.labels)[1]
        return settings

    def without_runs(self, rows: Ints | Ids) -> "ErrorModel":
        weights = self.weights.copy()
        weights[rows] = 0
        return replace(self, weights=weights)

    def without_repeats(self) -> "ErrorModel":
        named = [at for at, grouping in enumerate(self.groupings) if grouping.column]
        groupings, ratios = [self.groupings[at] for at in named], [self.ratios[at] for at in named]
        return replace(self, groupings=tuple(groupings), ratios=tuple(ratios))

    @property
    def repeats_ratio(self) -> float:
        pairs = zip(self.groupings, self.ratios, strict=True)
        return sum(ratio for grouping, ratio in pairs if grouping.column is None)

    @cached_property
    def n_runs(self) -> int:
        return int(np.count_nonzero(self.weights))

    @cached_property
    def typical_weight(self) -> float:
        """The ratios, and a new run, refer to a run of this weight."""
        return float(np.median(self.weights[self.weights > 0])) if self._weighted else 1.0

    @cached_property
    def intercept(self) -> Floats:
        """Its whitened column."""
        column: Floats = self.whiten(np.full((1, len(self.weights)), self.constant))[0]
        return column

    @cached_property
    def unit_intercept(self) -> Floats:
        unit: Floats = self.intercept / np.linalg.norm(self.intercept)
        return unit

    @property
    def log_determinant(self) -> float:
        """Of the covariance, less the part that the weights alone give."""
        return sum(part for _, part in self._steps)

    def whiten(self, columns: Floats) -> Floats:
        """Columns, one per row, as they are when errors are independent and alike.

        May be `columns` itself.
        """
        if self._weighted:
            columns = columns * self._roots
        for step, _ in self._steps:
            columns = step(columns)
        return columns

    def standard_response(self, sample: Sample, scale: Scale | None = None) -> tuple[Floats, float]:
        """Whitened, without the intercept, and at length 1; and its sum of squares before."""
        with np.errstate(all="ignore"):
            values = TRANSFORMS[scale or self.scale].forward(sample.y)
            deviations = self.whiten((values - values.mean())[None])[0]
            deviations -= (deviations @ self.unit_intercept) * self.unit_intercept
            total = float(deviations @ deviations)
        if not 1e-280 < total < 1e300:
            raise InputError(
                f"The response {quoted(sample.response)} is too large or too small to square: "
                "rescale it."
            )
        return deviations / np.sqrt(total), total

    @cached_property
    def _weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def _roots(self) -> Floats:
        return np.sqrt(self.weights)

    @cached_property
    def _steps(self) -> list[tuple[_Step, float]]:
        """Each takes one grouping out of the covariance, and has its share of the determinant."""
        steps: list[tuple[_Step, float]] = []
        for grouping, ratio in zip(self.groupings, self.ratios, strict=True):
            if ratio and not steps:
                steps.append(_shrink_groups(grouping, self._roots, ratio / self.typical_weight))
            elif ratio:
                marks = (grouping.labels == np.arange(grouping.n_groups)[:, None]) * self._roots
                for step, _ in steps:
                    marks = step(marks)
                steps.append(_shrink_span(marks, ratio / self.typical_weight))
        return steps


def _shrink_groups(grouping: Grouping, roots: Floats, ratio: float) -> tuple[_Step, float]:
    """The first grouping's marks are orthogonal, so it needs no matrix however large it is."""
    sizes = grouping.sums(roots**2)
    shares = _share_removed(sizes, ratio)

    def step(columns: Floats) -> Floats:
        return columns - (grouping.sums(columns * roots) * shares)[:, grouping.labels] * roots

    return step, float(np.log1p(ratio * sizes).sum())


def _shrink_span(marks: Floats, ratio: float) -> tuple[_Step, float]:
    sizes, rotation = np.linalg.eigh(marks @ marks.T)
    sizes, axes = np.maximum(sizes, 0), rotation.T @ marks
    shares = _share_removed(sizes, ratio)

    def step(columns: Floats) -> Floats:
        shrunk: Floats = columns - (columns @ axes.T * shares) @ axes
        return shrunk

    return step, float(np.log1p(ratio * sizes).sum())


def _share_removed(sizes: Floats, ratio: float) -> Floats:
    """(1 − 1 / √(1 + ratio · size)) / size, in a form that holds at a size of 0."""
    roots = np.sqrt(1 + ratio * sizes)
    shares: Floats = ratio / (roots * (roots + 1))
    return shares
