"""Chooses the runs one by one, then exchanges each for a better one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.structure import constant_within
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import Chances, Rivals
from vitalfew.model.term import Term, simplest_first, term_names
from vitalfew.schema.search import Doubt, Run
from vitalfew.search.follow_up.information import Information
from vitalfew.search.follow_up.region import Region

RIVALS = 250
_RANDOM_RUNS, _NEARBY_RUNS = 200, 100
_MOST_STEPS = 8
_MOST_EXCHANGES = 12
_DOUBTS = 3
_OVERREACH = 1e4
"""The price of leaving the region of the runs, which no gain can pay."""


class Proposal:
    def __init__(
        self, fitted: FittedModel, chances: Chances, seed: int, check: Callable[[], None]
    ) -> None:
        self.fitted, self.check, self.random = fitted, check, np.random.default_rng(seed)
        # Where nothing rivals the answer, the runs at least test it against no effect at all.
        rivals = Rivals(fitted, chances if len(chances) > 1 else {(): 1e-9, **chances})
        self.terms, self.models = rivals.terms, rivals.models
        self.information = Information(fitted, rivals)
        self.variables = {variable for term in self.terms for variable, _ in term}
        degree = max((degree for term in self.terms for _, degree in term), default=1)
        self.region = Region(fitted.encoding, degree)
        self.dials = self.region.dials_of(self.variables)

    def fields(self, count: int) -> dict[str, Any]:
        runs = self._at_random(0)
        for _ in range(count):
            runs = np.vstack([runs, self._best_run(runs, self._at_random(_RANDOM_RUNS))])
        for _ in range(min(2 * count, _MOST_EXCHANGES)):
            starts = np.vstack([runs[:1], self._at_random(_RANDOM_RUNS)])
            runs = np.vstack([runs[1:], self._best_run(runs[1:], starts)])
        return {
            "follow_up": list(map(self.region.named, runs)),
            "follow_up_labels": [_labels(self.fitted, run) for run in range(count)],
            "follow_up_settles": self._doubts(self._columns(runs)),
        }

    def _best_run(self, fixed: Ints, candidates: Ints) -> Ints:
        """The best candidate, improved by one changed setting at a time."""
        for step in range(_MOST_STEPS + 1):
            self.check()
            columns = self._columns(np.vstack([fixed, candidates]))
            gains = self.information.gains(columns, len(fixed))
            gains = gains - _OVERREACH * self.region.overreach(candidates)
            best = int(gains.astype(np.float32).argmax())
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

    def _doubts(self, columns: Floats) -> list[Doubt]:
        def only(model: tuple[Term, ...], other: tuple[Term, ...]) -> list[str]:
            return term_names(
                sorted({*model} - {*other}, key=simplest_first), self.fitted.sample.names
            )

        best = self.models[0]
        return [
            Doubt(
                either=only(best, rival),
                or_else=only(rival, best),
                separation=self.information.separation(columns, at),
            )
            for at, rival in enumerate(self.models[1 : _DOUBTS + 1], 1)
        ]


def _labels(fitted: FittedModel, run: int) -> Run:
    """New runs form one new block, but each is a whole plot of its own."""
    sample, labels = fitted.sample, Run()
    for name, column in sample.random_effects.items():
        if name not in sample.other_roles:
            continue  # It follows from the other columns.
        number = 1 + run * bool(constant_within(sample, column))
        text = name in sample.text_columns
        labels[name] = (
            f"after run {sample.row_numbers[-1]} ({number})" if text else column.max() + number
        )
    weights = [name for name, role in sample.other_roles.items() if role == "weights"]
    return labels | dict.fromkeys(weights, fitted.errors.typical_weight)
