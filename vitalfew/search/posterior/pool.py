"""Which terms and runs a search looks at. A large space is searched a pool at a time."""

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.data.structure import confirmed_runs
from vitalfew.search.posterior.scoring import Question
from vitalfew.search.regression import terms_in
from vitalfew.search.space import LARGEST_GRAM

_MOST_COLUMNS = 1000
_GRAM_COST = 2e9
"""Rows times squared columns."""
_ALL_RUNS, _WORST_RUNS = 150, 48
"""Of more runs than the first, only the worst fitted may be stray ones."""
_ORPHAN_SPACING = 8
"""A term whose parents are in no leading model needs this much better a rank."""


class Pools:
    def __init__(self, question: Question) -> None:
        self.question, self.space = question, question.space
        affordable = min(_MOST_COLUMNS, (_GRAM_COST / self.space.n_runs) ** 0.5)
        self.room = max(int(affordable), 100)
        n_runs = self.space.n_runs if self.space.n_runs <= _ALL_RUNS else _WORST_RUNS
        self.n_runs = n_runs if question.prior.most_strays else 0
        self.holds_all = self.space.n_columns <= self.room and self.n_runs in (0, self.space.n_runs)
        self._confirmed = confirmed_runs(self.space.sample)

    def around(self, models: Ids, residuals: Floats) -> tuple[Ids, Ids]:
        """A pool with the terms that best explain the residuals, and the models that it holds."""
        space = self.space
        worst = np.argsort(-np.abs(residuals), kind="stable")
        runs = space.n_terms + worst[~self._confirmed[worst]][: self.n_runs]
        if space.n_columns <= self.room:
            terms = np.arange(space.n_terms)
        else:
            models = self._affordable(models)
            known = [*self.question.start.tolist(), *terms_in(models).tolist()]
            terms = self._with_best([term for term in known if term < space.n_terms], residuals)
        return np.unique(np.concatenate([terms, runs, terms_in(models)])).astype(np.int32), models

    def _affordable(self, models: Ids) -> Ids:
        """The first models, as far as their terms fill half of a pool, and at least one."""
        terms, firsts = np.unique(models, return_index=True)
        inside = (terms >= 0) & (terms < self.space.n_terms)
        rows = firsts[inside] // models.shape[1]
        widths = np.bincount(rows, self.space.widths[terms[inside]], len(models)).cumsum()
        return models[: max(int((widths <= self.room // 2).sum()), 1)]

    def _with_best(self, known: list[int], residuals: Floats) -> Ints:
        heredity, widths = self.space.heredity, self.space.widths
        pool: set[int] = set(known)
        width = used = int(widths[list(pool)].sum())
        for term in [*known, *self._ranked(known, residuals).tolist()]:
            if width >= max(self.room, used + self.room // 2):
                break
            waiting, added = [term, *heredity.parents[term]], set()
            while waiting:
                if (other := waiting.pop()) not in pool and other not in added:
                    added.add(other)
                    waiting += heredity.parents[other] + heredity.together.get(other, [])
            if width + (extra := int(widths[list(added)].sum())) <= LARGEST_GRAM - 2 * _ALL_RUNS:
                pool |= added
                width += extra
        return np.array(list(pool), np.int64)

    def _ranked(self, known: list[int], residuals: Floats) -> Ints:
        """Main effects, the terms that the known ones admit, and the rest take turns."""
        problem, rules = self.question.whole.problem(), self.space.heredity.rules
        widths = np.diff(problem.start)
        squares = np.append(0, ((problem.columns @ residuals) ** 2).cumsum())[problem.start]
        chi_squares = np.diff(squares) * problem.freedom / max(residuals @ residuals, 1e-300)
        order = np.argsort((widths - chi_squares) / np.sqrt(widths.clip(1)))
        present = np.zeros(self.space.n_terms, np.bool_)
        present[known] = True
        admitted = (rules.needed == 0) | present[rules.shortcuts[:, :2]].any(axis=1)
        kinds = np.where(rules.is_main, 0, np.where(admitted, 1, 2))[order]
        queues = [order[kinds == kind][: self.room] for kind in range(3)]
        turns = [
            widths[queue].cumsum() * gap
            for queue, gap in zip(queues, (1, 1, _ORPHAN_SPACING), strict=True)
        ]
        ranked: Ints = np.concatenate(queues)[np.argsort(np.concatenate(turns), kind="stable")]
        return ranked
