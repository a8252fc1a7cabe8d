"""Chooses the runs one by one, then exchanges each for a better one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import Chances, Rivals
from vitalfew.model.term import Term, simplest_first, term_names
from vitalfew.schema.search import Doubt, Run
from vitalfew.search.follow_up.overlap import Pairs
from vitalfew.search.follow_up.region import Region

RIVALS = 60
_BATCH = 6
"""Runs are chosen jointly in batches. A later batch attends to the pairs that are still close."""
_RANDOM_RUNS, _NEARBY_RUNS = 150, 48
_MOST_STEPS = 4
_PASSES = 2
_DOUBTS = 3


class Proposal:
    def __init__(
        self, fitted: FittedModel, chances: Chances, seed: int, check: Callable[[], None]
    ) -> None:
        self.fitted, self.check, self.random = fitted, check, np.random.default_rng(seed)
        errors = fitted.errors
        # Where nothing rivals the answer, the runs at least test it against no effect at all.
        rivals = Rivals(fitted, chances if len(chances) > 1 else {(): 1e-9, **chances})
        self.terms, self.models = rivals.terms, rivals.models
        self.pairs = Pairs(rivals, (1 + sum(errors.ratios)) / errors.typical_weight)
        self.variables = {variable for term in self.terms for variable, _ in term}
        degree = max((degree for term in self.terms for _, degree in term), default=1)
        self.region = Region(fitted.encoding, degree)
        self.dials = self.region.dials_of(self.variables)

    def fields(self, count: int) -> dict[str, Any]:
        batches, weights, distances = [], self.pairs.weights, np.zeros(len(self.pairs.weights))
        for start in range(0, count, _BATCH):
            runs = self._batch(min(_BATCH, count - start), weights, _PASSES * (start == 0))
            overlaps = self.pairs.overlaps(self._columns(runs), len(runs) - 1)
            weights = weights * overlaps.coefficients[:, 0]
            weights /= weights.max(initial=0) or 1
            distances += overlaps.distances[:, 0]
            batches.append(runs)
        return {
            "follow_up": list(map(self.region.named, np.concatenate(batches))),
            "follow_up_labels": [_labels(self.fitted, run) for run in range(count)],
            "follow_up_settles": self._doubts(np.sqrt(distances)),
        }

    def _batch(self, count: int, weights: Floats, passes: int) -> Ints:
        runs = self._at_random(0)
        for _ in range(count):
            runs = np.vstack([runs, self._best_run(runs, self._at_random(_RANDOM_RUNS), weights)])
        for _ in range(passes * count if count > 1 else 0):
            starts = np.vstack([runs[:1], self._at_random(_NEARBY_RUNS)])
            runs = np.vstack([runs[1:], self._best_run(runs[1:], starts, weights)])
        return runs

    def _best_run(self, fixed: Ints, candidates: Ints, weights: Floats) -> Ints:
        """The best candidate, improved by one changed setting at a time."""
        for step in range(_MOST_STEPS + 1):
            self.check()
            columns = self._columns(np.vstack([fixed, candidates]))
            best = int((weights @ self.pairs.overlaps(columns, len(fixed)).coefficients).argmin())
            run: Ints = candidates[best]
            if step and not best:
                break
            candidates = self._nearby(run)
        return run

    def _at_random(self, count: int) -> Ints:
        return self.random.integers(self.region.counts, size=(count, len(self.region.counts)))

    def _nearby(self, run: Ints) -> Ints:
        """The run itself, then some that differ from it in one setting that matters."""
        counts = self.region.counts[self.dials]
        dials = np.repeat(self.dials, counts)
        settings = np.arange(len(dials)) - np.repeat(counts.cumsum() - counts, counts)
        moves = self.random.permutation(np.flatnonzero(settings != run[dials]))[:_NEARBY_RUNS]
        runs = np.tile(run, (len(moves) + 1, 1))
        runs[1 + np.arange(len(moves)), dials[moves]] = settings[moves]
        return runs

    def _columns(self, runs: Ints) -> Floats:
        columns = self.region.coded(runs, self.variables).matrix(self.terms)
        return np.vstack([np.ones(len(runs)), columns])

    def _doubts(self, separations: Floats) -> list[Doubt]:
        def only(model: tuple[Term, ...], other: tuple[Term, ...]) -> list[str]:
            return term_names(
                sorted({*model} - {*other}, key=simplest_first), self.fitted.sample.names
            )

        best, pairs = self.models[0], np.flatnonzero(self.pairs.firsts == 0)[:_DOUBTS]
        rivals = [self.models[at] for at in self.pairs.seconds[pairs]]
        return [
            Doubt(either=only(best, rival), or_else=only(rival, best), separation=separation)
            for rival, separation in zip(rivals, separations[pairs].tolist(), strict=True)
        ]


def _labels(fitted: FittedModel, run: int) -> Run:
    """New runs form one new block, but each is a whole plot of its own."""
    sample, labels = fitted.sample, Run()
    for name, column in sample.random_effects.items():
        number = 1 + run * _is_whole_plot(sample, column)
        text = name in sample.text_columns
        labels[name] = (
            f"after run {sample.row_numbers[-1]} ({number})" if text else column.max() + number
        )
    weights = [name for name, role in sample.other_roles.items() if role == "weights"]
    return labels | dict.fromkeys(weights, fitted.errors.typical_weight)


def _is_whole_plot(sample: Sample, column: Floats) -> bool:
    _, firsts, labels, _ = np.unique_all(column)
    return bool((sample.x == sample.x[:, firsts[labels]]).all(axis=1).any())
