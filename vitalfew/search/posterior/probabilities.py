"""Probabilities of models and of terms. Both searches hand their models to this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.schema.search import Posterior
from vitalfew.search.cholesky import new_cholesky
from vitalfew.search.posterior.evidence import classify, new_prior, score_models
from vitalfew.search.space import Space

Source = Literal["exact", "leading", "search"]

_LEAST_INCLUSION = 1e-4
_PLAUSIBLE_NOTHING = 0.25
_MOST_FOR_ONE_MORE = 0.5
_PRIOR_OF_NOTHING = 0.24
"""At least, whatever `max_size` is. It leaves four in five noise-only studies with no selection."""


@dataclass(frozen=True)
class Scored:
    """Distinct, full-rank models."""

    models: Ids
    rss: Floats
    scores: Floats
    """Log of prior times evidence."""

    def joined(self, other: "Scored") -> "Scored":
        return Scored(
            np.concatenate([self.models, other.models]),
            np.concatenate([self.rss, other.rss]),
            np.concatenate([self.scores, other.scores]),
        )


def classes(space: Space, models: Ids) -> tuple[Ints, Ints]:
    """Each model's size and number of main effects."""
    sizes, mains = np.zeros((2, len(models)), np.int64)
    classify(space.heredity.rules.is_main, models, sizes, mains)
    return sizes, mains


def log_model_prior(counts: Floats, n_forced: int) -> Floats:
    """Of one model of each class: uniform over sizes, then over main effects, then within."""
    present = counts > 0
    per_size = np.maximum(present.sum(axis=1, keepdims=True), 1)
    # A class that an estimate has missed is taken for as small as any of its size.
    smallest = np.where(present, counts, counts.max(axis=1, keepdims=True)).min(axis=1)
    log_prior: Floats = -np.log(
        np.maximum(np.where(present, counts, smallest[:, None]), 1) * per_size
    )
    # Nearly full models are few, so each would otherwise be likelier than its own parts, and a
    # term that the data can neither support nor refute would be selected.
    for size in range(n_forced + 2, len(counts)):
        parts = np.where(present[size - 1], log_prior[size - 1], -np.inf)
        parts = np.maximum(parts, np.append(-np.inf, parts[:-1]))
        ceiling = np.where(parts > -np.inf, parts + np.log(_MOST_FOR_ONE_MORE), 0)
        log_prior[size] = np.minimum(log_prior[size], ceiling)
    if rest := float((counts * np.exp(log_prior))[n_forced + 1 :].sum()):
        odds = _PRIOR_OF_NOTHING / (1 - _PRIOR_OF_NOTHING)
        log_prior[n_forced] += np.log(
            rest * max(odds, 1 / present[n_forced + 1 :].any(axis=1).sum())
        )
    return log_prior


class Scorer:
    def __init__(self, space: Space, counts: Floats, pause: Callable[[], None]) -> None:
        self.space, self.pause = space, pause
        self.max_size = len(counts) - 1
        self.counts_by_size = counts.sum(axis=1)
        self.log_prior = log_model_prior(counts, len(space.heredity.forced))
        self.cholesky = new_cholesky(space.problem)
        self.prior = new_prior(space.n_runs, space.degrees_of_freedom)

    def score(self, models: Ids) -> Scored:
        rss, scores = np.empty((2, len(models)))
        step = max(1, int(0.03 / self.space.fit_seconds(self.max_size)))
        for start in range(0, len(models), step):
            part = slice(start, start + step)
            score_models(
                self.space.problem, self.cholesky, self.prior, models[part], rss[part], scores[part]
            )
            self.pause()
        scores += self.log_prior[classes(self.space, models)]
        kept = np.isfinite(scores)
        return (
            Scored(models, rss, scores)
            if kept.all()
            else Scored(models[kept], rss[kept], scores[kept])
        )


class Beliefs:
    def __init__(self, scorer: Scorer, scored: Scored, source: Source) -> None:
        self.space, self.scored, self.source = scorer.space, scored, source
        self.sizes, self.mains = classes(self.space, scored.models)
        self.costs: Floats = scored.scores.max() - scored.scores
        """Minus the log probability, up to a constant."""
        self.exact = self._smallest_exact(scorer.counts_by_size)
        if self.exact.any():
            self.costs += np.where(self.exact, -self.costs[self.exact].min(), 1000)
        weights = np.exp(-self.costs)
        self.costs += 1  # Keeps ties for the lead away from 0, where rounding would show.
        self.probabilities: Floats = weights / weights.sum()

    def _smallest_exact(self, counts_by_size: Floats) -> Flags:
        """Without noise there is nothing to weigh: the smallest exact models are the answer."""
        exact = self.scored.rss <= self.space.problem.floor
        if not exact.any():
            return exact
        # Among many nearly saturated models, some fit rounded data exactly by chance.
        spare = self.space.degrees_of_freedom - self.space.model_widths(self.scored.models)
        exact &= (spare > 2) | (counts_by_size[self.sizes] <= 1000)
        smallest: Flags = exact & (self.sizes == self.sizes[exact].min(initial=len(counts_by_size)))
        return smallest

    @cached_property
    def nothing_active(self) -> float:
        return float(self.probabilities[self.sizes == len(self.space.heredity.forced)].sum())

    def ranked(self, costs: Floats, count: int, among: Ints | None = None) -> Ints:
        """The non-empty models of least cost. Rounding and column order decide no tie."""
        rows = np.flatnonzero(self.sizes > 0) if among is None else among
        rounded = costs[rows].astype(np.float32)
        if len(rows) > count:
            leading = rounded <= np.partition(rounded, count)[count]
            rows, rounded = rows[leading], rounded[leading]
        keys = self.space.keys(self.scored.models[rows])
        return rows[np.lexsort((keys, -self.mains[rows], self.sizes[rows], rounded))[:count]]

    def terms(self, row: int) -> list[int]:
        model: list[int] = self.scored.models[row, : self.sizes[row]].tolist()
        return model

    def alike(self, row: int) -> Flags:
        """The models of the same size and fit."""
        rss = self.scored.rss
        same: Flags = np.abs(rss - rss[row]) < 1e-9 * rss[row] + 1e-14
        same &= self.sizes == self.sizes[row]
        return same

    def favours_nothing(self, best: int) -> bool:
        """Whether "nothing is active" is plausible, and beats the best model with its aliases."""
        rival = float(self.probabilities[self.alike(best)].sum())
        return self.nothing_active >= max(rival, _PLAUSIBLE_NOTHING)

    def summary(self) -> Posterior:
        models = self.scored.models
        weights = np.repeat(self.probabilities, models.shape[1])
        inclusion = np.minimum(np.bincount(models.ravel() + 1, weights)[1:], 1)
        return Posterior(
            source=self.source,
            models_scored=len(models),
            nothing_active=min(self.nothing_active, 1),
            inclusion=by_name(self.space, inclusion, _LEAST_INCLUSION),
        )


def by_name(
    space: Space, shares: Floats, least: float, most: int | None = None
) -> dict[str, float]:
    """Each term's share, highest first."""
    terms = np.flatnonzero(shares >= least)
    terms = terms[np.argsort(-shares[terms].astype(np.float32), kind="stable")[:most]]
    return dict(zip(space.names(terms.tolist()), shares[terms].tolist(), strict=True))
