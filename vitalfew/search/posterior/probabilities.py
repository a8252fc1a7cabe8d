"""Probabilities of models and of terms, summed over error models and stray runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.rivals import Chances
from vitalfew.schema.base import Scale
from vitalfew.schema.search import Posterior
from vitalfew.search.posterior.model_prior import classes
from vitalfew.search.posterior.scoring import Scored, stacked
from vitalfew.search.space import Space

Source = Literal["exact", "leading", "search"]

_LEAST_INCLUSION = 1e-4
_PLAUSIBLE_NOTHING = 0.25
_PLAUSIBLE_EXACT = 5.0
"""Rounded data fit some model exactly by chance. Such a fit is further below the best log score."""


class Probabilities:
    """A state is a model with its error model and its stray runs. Each counts once."""

    def __init__(self, space: Space, found: Sequence[Scored], source: Source = "search") -> None:
        self.space, self.source = space, source
        variants = {(each.errors.scale, each.errors.ratios): each.errors for each in found}
        self._errors = list(variants.values())
        places = [list(variants).index((each.errors.scale, each.errors.ratios)) for each in found]
        variant = np.repeat(places, [len(each.scores) for each in found])
        states = stacked(*(each.models for each in found))
        rss, scores = (
            np.concatenate([getattr(each, name) for each in found]) for name in ("rss", "scores")
        )
        if len(variants) < len(found):
            once = np.unique(space.keys(states) + variant.astype(np.uint64), return_index=True)[1]
            states, variant, rss, scores = states[once], variant[once], rss[once], scores[once]
        self._states, self._variant = states, variant
        scores = scores - scores.max()
        exact = (rss <= RSS_FLOOR) & (scores > -_PLAUSIBLE_EXACT)
        if exact.any():
            # Without noise there is nothing to weigh: the smallest exact models are the answer.
            lengths = (states >= 0).sum(axis=1)
            exact &= lengths == lengths[exact].min()
            scores = np.where(exact, scores - scores[exact].max(), scores - 1000)
        self._weights = np.exp(scores) / np.exp(scores).sum()

        terms = np.where(states < space.n_terms, states, np.int32(-1))
        keys = space.keys(terms)
        order = (
            np.lexsort((-scores, keys))
            if len(found) > 1 or (terms != states).any()
            else np.argsort(keys)
        )
        starts = np.append(True, keys[order[1:]] != keys[order[:-1]])
        self._owners = np.empty(len(order), np.int64)
        self._owners[order] = starts.cumsum() - 1
        best = order[starts]
        self.models: Ids = terms[best]
        """Distinct, and without stray runs. A row of it is what the methods below take."""
        self.rss: Floats = rss[best]
        """Of each model's most probable state."""
        self.exact: Flags = exact[best]
        self.sizes, self.mains = classes(space, self.models)
        self.probabilities: Floats = _sums(self._owners, self._weights)
        sums = np.bincount(self._owners, np.exp(scores - scores[best][self._owners]))
        self.costs: Floats = -scores[best] - np.log(sums)
        """Minus the log probability, up to a constant."""
        self.costs += (
            1 - self.costs.min()
        )  # Keeps ties for the lead away from 0, where rounding shows.

    @cached_property
    def nothing_active(self) -> float:
        return float(self.probabilities[self.sizes == len(self.space.heredity.forced)].sum())

    @cached_property
    def inclusion(self) -> Floats:
        weights = np.repeat(self.probabilities, self.models.shape[1])
        return np.minimum(
            np.bincount(self.models.ravel() + 1, weights, self.space.n_terms + 1)[1:], 1
        )

    def ranked(self, costs: Floats, count: int, among: Ints | None = None) -> Ints:
        """The non-empty models of least cost. Rounding and column order decide no tie."""
        rows = np.flatnonzero(self.sizes > 0) if among is None else among
        rounded = costs[rows].astype(np.float32)
        if len(rows) > count:
            leading = rounded <= np.partition(rounded, count)[count]
            rows, rounded = rows[leading], rounded[leading]
        # The rows are in the order of their keys.
        return rows[np.lexsort((rows, -self.mains[rows], self.sizes[rows], rounded))[:count]]

    def terms(self, row: int) -> list[int]:
        model: list[int] = self.models[row, : self.sizes[row]].tolist()
        return model

    def alike(self, row: int) -> Flags:
        """The models of the same size and fit."""
        same: Flags = np.abs(self.rss - self.rss[row]) < 1e-9 * self.rss[row] + 1e-14
        same &= self.sizes == self.sizes[row]
        return same

    def favours_nothing(self, best: int) -> bool:
        """Whether "nothing is active" is plausible, and beats the best model with its aliases."""
        rival = float(self.probabilities[self.alike(best)].sum())
        return self.nothing_active >= max(rival, _PLAUSIBLE_NOTHING)

    def errors_of(self, rows: Flags) -> tuple[ErrorModel, dict[int, float]]:
        """The error model that suits these models best, and its stray runs with their probability.

        Runs with identical settings are a random effect only if that is more likely than not.
        """
        weights = self._weights * rows[self._owners]
        masses = _sums(self._variant, weights, len(self._errors))
        scales = self._by_scale(masses)
        scale = max(scales, key=scales.__getitem__)
        on_scale = np.array([errors.scale == scale for errors in self._errors])
        masses, weights = masses * on_scale, weights * on_scale[self._variant]
        errors = self._errors[int(np.argmax(masses + on_scale))]
        for at, grouping in enumerate(errors.groupings):
            shared = sum(m for m, each in zip(masses, self._errors, strict=True) if each.ratios[at])
            if grouping.column is None and shared <= masses.sum() / 2:
                errors = errors.without_repeats()
                break
        chances = np.minimum(self._by_run(self._weights), 1)
        strays = np.flatnonzero((self._by_run(weights) > weights.sum() / 2) & (chances > 0.5))
        # Where all the other runs agree exactly, there would be nothing left to fit.
        unweighted = strays if np.ptp(np.delete(self.space.sample.y, strays)) else strays[:0]
        errors = replace(errors, scale=scale).without_runs(unweighted)
        return errors, dict(zip(strays.tolist(), chances[strays].tolist(), strict=True))

    def draw(self, count: int) -> Chances:
        """Models that stand for the whole posterior, by systematic sampling."""
        rows = np.flatnonzero(self.probabilities > 0.25 / count / len(self.costs))
        order = rows[np.argsort(self.costs[rows].astype(np.float32), kind="stable")]
        places = np.searchsorted(
            self.probabilities[order].cumsum(), (np.arange(count) + 0.5) / count
        )
        rows, counts = np.unique_counts(order[places])
        models = map(self.space.terms, self.models[rows].tolist())
        return dict(zip(models, (counts / count).tolist(), strict=True))

    def leading(self, count: int) -> Chances:
        """The most probable models, the empty one too. Even a hopeless rival keeps a chance."""
        rows = self.ranked(self.costs, count, np.arange(len(self.costs)))
        chances = np.maximum(self.probabilities[rows], 1e-12).tolist()
        return dict(zip(map(self.space.terms, self.models[rows].tolist()), chances, strict=True))

    def summary(self, searches_agree: bool) -> Posterior:
        scales = self._by_scale(_sums(self._variant, self._weights, len(self._errors)))
        return Posterior(
            source=self.source,
            models_scored=len(self.models),
            nothing_active=min(self.nothing_active, 1),
            inclusion=by_name(self.space, self.inclusion, _LEAST_INCLUSION),
            scales={scale: min(chance, 1) for scale, chance in scales.items()},
            searches_agree=searches_agree,
        )

    def _by_scale(self, masses: Floats) -> dict[Scale, float]:
        scales: dict[Scale, float] = {}
        for errors, mass in zip(self._errors, masses.tolist(), strict=True):
            scales[errors.scale] = scales.get(errors.scale, 0) + mass
        return scales

    def _by_run(self, weights: Floats) -> Floats:
        states, runs = self._strays
        return _sums(runs, weights[states], self.space.n_runs)

    @cached_property
    def _strays(self) -> tuple[Ints, Ids]:
        """The state and the run of each."""
        cells = np.flatnonzero(self._states.ravel() >= self.space.n_terms)
        return cells // self._states.shape[1], self._states.ravel()[cells] - self.space.n_terms


def _sums(labels: Ints | Ids, weights: Floats, count: int = 0) -> Floats:
    return np.bincount(labels, weights, count).astype(np.float64, copy=False)


def by_name(
    space: Space, shares: Floats, least: float, most: int | None = None
) -> dict[str, float]:
    """Each term's share, highest first."""
    terms = np.flatnonzero(shares >= least)
    terms = terms[np.argsort(-shares[terms].astype(np.float32), kind="stable")[:most]]
    return dict(zip(space.names(terms.tolist()), shares[terms].tolist(), strict=True))
