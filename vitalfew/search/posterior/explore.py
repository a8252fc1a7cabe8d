"""One search of the whole posterior: over error models, and over the models under each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.scales import TRANSFORMS
from vitalfew.model.variances import whitened_fit
from vitalfew.schema.base import Scale
from vitalfew.search.posterior.error_prior import RATIOS
from vitalfew.search.posterior.pool import Pools
from vitalfew.search.posterior.scoring import Question, Scored, Scorer, Searcher, stacked
from vitalfew.search.regression import Regression

_MOST_POOLS = 12
_LEADERS = 8
_SURE_RATIO = 27
_HOPELESS = 6.0
"""Past `_SURE_RATIO`, larger ratios are tried until the log score is this far below the best."""
_LEAST_SHARE = 0.01
_MASS_SECONDS = 0.006
"""For a space of 200 columns. A larger one gets more."""
_ROOM = 8000

Variant = tuple[Scale, tuple[float, ...]]
"""An error model's scale and ratios."""


@dataclass(frozen=True)
class Explorer:
    question: Question
    check: Callable[[], None]
    seed: int = 0
    effort: float = 1
    """Multiplies the time for the mass around the peak. Above 1, there are random restarts too."""

    def explore(self, seeds: Ids | None = None, among: Sequence[Scored] = ()) -> list[Scored]:
        """Under the error models that count in `among`, or else under all that turn out to."""
        space, pools = self.question.space, Pools(self.question)
        seeds = np.empty((0, 0), np.int32) if seeds is None else seeds
        variants = [(each.errors.scale, each.errors.ratios) for each in weighty(among)]
        errors = weighty(among)[0].errors if among else self.question.error_prior.base
        peak = -np.inf
        for _ in range(_MOST_POOLS):
            residuals = (
                np.zeros(space.n_runs) if pools.holds_all else self._residuals(errors, seeds)
            )
            sweep = _Sweep(self, *pools.around(seeds, residuals))
            searchers = sweep.over(variants) if variants else sweep.by_lines(errors)
            best = max(searchers, key=lambda searcher: searcher.peak)
            if pools.holds_all or best.peak < peak + 0.01:
                break
            peak, errors, seeds = best.peak, best.scorer.errors, best.scored.best(4 * _LEADERS)
        seconds = self.effort * _MASS_SECONDS * np.clip(space.n_columns / 200, 1, 10)
        for searcher, share in zip(searchers, shares([s.scored for s in searchers]), strict=True):
            if share >= _LEAST_SHARE and seconds:
                searcher.find_mass(seconds * share)
        return [searcher.scored for searcher in searchers]

    def _residuals(self, errors: ErrorModel, seeds: Ids) -> Floats:
        """Of the first seed. A stray run in it has none."""
        space = self.question.space
        model = seeds[0][seeds[0] >= 0] if len(seeds) else self.question.start
        errors = errors.without_runs(model[model >= space.n_terms] - space.n_terms)
        y = TRANSFORMS[errors.scale].forward(space.sample.y)
        columns = space.columns(model[model < space.n_terms])
        return whitened_fit(errors, columns, (y - y.mean()) / np.ptp(y)).residuals


class _Sweep:
    """Finds the peak of one pool under several error models. Each starts from the best so far."""

    def __init__(self, explorer: Explorer, pool: Ids, seeds: Ids) -> None:
        self.explorer, self.pool, self.seeds = explorer, pool, seeds
        self.random = np.random.default_rng(explorer.seed)
        self.searchers: dict[Variant, Searcher] = {}
        self._regressions: dict[tuple[float, ...], Regression] = {}

    def over(self, variants: Sequence[Variant]) -> list[Searcher]:
        return [self._searcher(variant) for variant in variants]

    def by_lines(self, start: ErrorModel) -> list[Searcher]:
        """Varies the scale and each ratio in turn, until the best error model stays the best."""
        self._searcher((start.scale, start.ratios))
        count = 0
        while count < len(self.searchers):
            count = len(self.searchers)
            # The largest groups first: smaller ones would take up their variance, and keep it.
            for effect in reversed(range(len(start.ratios))):
                self._vary_ratio(effect)
            ratios = self._best[1]
            self.over([(scale, ratios) for scale in self.explorer.question.error_prior.scales])
        return list(self.searchers.values())

    def _vary_ratio(self, effect: int) -> None:
        scale, ratios = self._best
        for ratio in RATIOS:
            peak = self._searcher((scale, (*ratios[:effect], ratio, *ratios[effect + 1 :]))).peak
            past = ratio >= max(_SURE_RATIO, ratios[effect])
            if past and peak < self.searchers[self._best].peak - _HOPELESS:
                break

    @property
    def _best(self) -> Variant:
        return max(self.searchers, key=lambda variant: self.searchers[variant].peak)

    def _searcher(self, variant: Variant) -> Searcher:
        if variant not in self.searchers:
            explorer, (scale, ratios) = self.explorer, variant
            question = explorer.question
            if ratios not in self._regressions:
                self._regressions[ratios] = question.regression(ratios, self.pool, explorer.check)
            seeds = (
                self.searchers[self._best].scored.best(_LEADERS) if self.searchers else self.seeds
            )
            scorer = Scorer(question, self._regressions[ratios], scale, explorer.check)
            searcher = Searcher(
                scorer, self.pool, seeds.shape[1], int(_ROOM * max(explorer.effort, 1))
            )
            searcher.find_peak(
                np.ascontiguousarray(seeds), self.random, 2 * int(explorer.effort - 1)
            )
            self.searchers[variant] = searcher
        return self.searchers[variant]


def shares(found: Sequence[Scored]) -> Floats:
    """Of the posterior, by error model."""
    masses = np.array([each.log_mass for each in found])
    weights: Floats = np.exp(masses - masses.max(initial=-np.inf))
    return weights / (weights.sum() or 1)


def weighty(found: Sequence[Scored]) -> list[Scored]:
    """Under the error models that count, the most probable first."""
    weights = shares(found)
    return [found[at] for at in np.argsort(-weights, kind="stable") if weights[at] >= _LEAST_SHARE]


def leaders(found: Sequence[Scored], count: int = _LEADERS) -> Ids:
    return stacked(*(each.best(count) for each in weighty(found)))
