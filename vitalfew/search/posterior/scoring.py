"""Models with their scores under one error model, and the searcher that finds them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.rules import Rules, with_free_terms
from vitalfew.schema.base import Scale
from vitalfew.search.cholesky import new_cholesky
from vitalfew.search.posterior.climb import backward, climb, forward
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.effects import effect_prior
from vitalfew.search.posterior.error_prior import ErrorPrior
from vitalfew.search.posterior.evidence import Judge, score_models
from vitalfew.search.posterior.model_prior import ModelPrior, model_prior
from vitalfew.search.posterior.neighbours import BEST, N_MODELS, WORK, Scratch, Search, Store
from vitalfew.search.regression import Form, Regression
from vitalfew.search.sizes import smallest_model
from vitalfew.search.space import Space

_STEP = 0.05
"""Seconds between chances to cancel."""
_COUNTING_EFFORT = 0.3
_PATH_SECONDS, _LEADER_SECONDS, _PEAK_SECONDS = 0.05, 0.15, 20


@dataclass(frozen=True)
class Scored:
    """Distinct, full-rank models under one error model. A model may end with stray runs."""

    errors: ErrorModel
    models: Ids
    rss: Floats
    """As shares of the total sum of squares."""
    scores: Floats
    """Log of prior times evidence, comparable across error models."""

    @cached_property
    def log_mass(self) -> float:
        peak = self.scores.max(initial=-1e300)
        return float(peak + np.log(np.exp(self.scores - peak).sum() or 1))

    def best(self, count: int) -> Ids:
        return self.models[np.argsort(-self.scores.astype(np.float32), kind="stable")[:count]]


def stacked(*groups: Ids) -> Ids:
    """Models from several arrays in one."""
    models = np.full((sum(map(len, groups)), max(g.shape[1] for g in groups)), -1, np.int32)
    for group, end in zip(groups, np.cumsum([len(group) for group in groups]), strict=True):
        models[end - len(group) : end, : group.shape[1]] = group
    return models


@dataclass(frozen=True)
class Question:
    """All that a posterior is over: the models of a space up to a size, and the error models."""

    space: Space
    max_size: int
    error_prior: ErrorPrior
    stray_rate: float = 0
    form: Form = "plain"

    @cached_property
    def prior(self) -> ModelPrior:
        # Effect sparsity: a design can identify about a term for every three runs.
        sparse_size = len(self.space.heredity.forced) + min(max(self.space.n_runs // 3, 3), 10)
        counter = ModelCounter(self.space.heredity, self.space.n_ordinary, _COUNTING_EFFORT)
        counts = counter.by_class(min(self.max_size, sparse_size))
        return model_prior(self.space, self.max_size, counts, self.stray_rate)

    @cached_property
    def rules(self) -> Rules:
        rules = self.space.heredity.rules
        return with_free_terms(rules, self.space.n_runs) if self.prior.most_strays else rules

    @cached_property
    def start(self) -> Ids:
        return smallest_model(self.space, self.max_size)

    @cached_property
    def whole(self) -> Regression:
        """With every term in its plain form, and with no random effect."""
        return Regression(self.space, self.error_prior.base)

    def regression(
        self, ratios: tuple[float, ...], pool: Ids | None, check: Callable[[], None]
    ) -> Regression:
        """What models are scored on. `pool` defaults to every term."""
        space = self.space
        every = pool is None or np.array_equal(pool, np.arange(space.n_terms))
        if every and not any(ratios) and (self.form == "plain" or space.n_columns == space.n_terms):
            return self.whole
        key = ratios, None if pool is None else pool.tobytes()
        if key not in self._latest:
            errors = replace(self.error_prior.base, ratios=ratios)
            self._latest.clear()
            self._latest[key] = Regression(space, errors, pool, check, self.form)
        return self._latest[key]

    @cached_property
    def _latest(self) -> dict[object, Regression]:
        """The second search usually wants the first one's."""
        return {}


class Scorer:
    def __init__(
        self, question: Question, regression: Regression, scale: Scale, check: Callable[[], None]
    ) -> None:
        self.question, self.space, self.check = question, question.space, check
        self.errors = errors = replace(regression.errors, scale=scale)
        self.problem = problem = regression.problem(scale)
        rounding = question.error_prior.rounding(scale) * errors.typical_weight / problem.total
        self.judge = Judge(
            problem=problem,
            cholesky=new_cholesky(problem),
            rules=question.rules,
            models=question.prior,
            effects=effect_prior(errors.n_runs, problem.freedom, rounding),
            present=np.zeros(len(question.rules.forced), np.bool_),
            estimates=np.empty((question.max_size + question.prior.most_strays, 3)),
        )
        self.offset = (
            question.error_prior.log_weight(errors, problem.freedom)
            - regression.log_volume
            - problem.freedom / 2 * np.log(problem.total)
        )

    def score(self, models: Ids) -> Scored:
        figures, models = np.empty((len(models), 2)), np.ascontiguousarray(models)
        step = int(_STEP / (2e-6 + 2 * self.space.fit_seconds(models.shape[1]))) + 1
        best = -np.inf
        for part in (slice(start, start + step) for start in range(0, len(models), step)):
            best = score_models(self.judge, models[part], figures[part], best)
            self.check()
        kept = np.isfinite(figures[:, 1])
        return Scored(self.errors, models[kept], figures[kept, 0], figures[kept, 1] + self.offset)


class Searcher:
    """Searches a pool of terms. Seconds are estimated from the work, so that results repeat."""

    def __init__(self, scorer: Scorer, pool: Ids, longest_seed: int, room: int) -> None:
        self.scorer, self.pool = scorer, pool
        question, problem = scorer.question, scorer.problem
        length = question.max_size + question.prior.most_strays
        self.store = Store(
            term_keys=question.space.term_keys,
            seen=np.zeros(1 << (2 * room).bit_length(), np.uint64),
            models=np.empty((room, length), np.int32),
            rss=np.empty(room),
            scores=np.empty(room),
            waiting=np.empty(room),
            leaders=np.full(question.max_size + 1, -1),
            counts=np.zeros(4, np.int64),
        )
        scratch = Scratch(
            pool=pool,
            present=scorer.judge.present,
            base=np.zeros(max(length, longest_seed), np.int32),
            draft=np.zeros(max(length, longest_seed), np.int32),
            promise=np.empty(len(pool)),
            rows=np.empty((problem.capacity, len(problem.cross))),
            remainders=np.empty((2, len(problem.cross))),
        )
        self.search = Search(scorer.judge, self.store, scratch)

    def find_peak(self, seeds: Ids, random: np.random.Generator, restarts: int) -> None:
        """From inside the seeds, from forward selection, and from `restarts` at random."""
        question, check = self.scorer.question, self.scorer.check
        step = (
            int(_STEP / (2 * seeds.shape[1] * question.space.fit_seconds(seeds.shape[1]) or 1)) + 1
        )
        for start in range(0, len(seeds), step):
            backward(self.search, seeds[start : start + step])
            check()
        # A product that is partly aliased with several main effects can lead selection astray.
        is_main, is_run = question.rules.is_main[self.pool], self.pool >= question.space.n_terms
        paths = [np.zeros(len(self.pool)), np.where(is_main, 0, np.inf)]
        paths += [np.where(is_main | is_run, 0, np.inf)] * bool(is_run.any())
        paths += [random.exponential(4, len(self.pool)) * (2 - is_main) for _ in range(restarts)]
        for handicaps in paths:
            forward(self.search, question.start, handicaps, int(1e9 * _PATH_SECONDS))
            check()
        self._climb(False, _LEADER_SECONDS * (1 + restarts / 4))

    def find_mass(self, seconds: float) -> None:
        count = self.store.counts[N_MODELS]
        self.store.waiting[:count] = self.store.scores[:count]
        self._climb(True, seconds)

    @property
    def peak(self) -> float:
        found = self.store.counts[N_MODELS] > 0
        return self.store.scores[self.store.counts[BEST]] + self.scorer.offset if found else -np.inf

    @property
    def scored(self) -> Scored:
        store, count = self.store, self.store.counts[N_MODELS]
        length = np.flatnonzero(store.leaders >= 0).max(initial=1)
        models = store.models[:count, : length + self.scorer.question.prior.most_strays]
        scores = store.scores[:count] + self.scorer.offset
        return Scored(self.scorer.errors, models, store.rss[:count], scores)

    def _climb(self, thorough: bool, seconds: float) -> None:
        """Goes on past its time for as long as the best model is a new one."""
        counts = self.store.counts
        started = counts[WORK]
        while (spent := 1e-9 * (counts[WORK] - started)) < _PEAK_SECONDS:
            if spent >= seconds and self.store.waiting[counts[BEST]] == -np.inf:
                return
            if climb(self.search, thorough, int(1e9 * np.clip(seconds - spent, 1e-9, _STEP)) + 1):
                return
            self.scorer.check()
