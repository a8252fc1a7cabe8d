"""The exhaustive search: the certified best models of each size."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.errors import LimitError
from vitalfew.plan import SILENT, Plan, Reporter, Task
from vitalfew.schema.search import ExhaustiveResult, ExhaustiveSpec
from vitalfew.search.census import model_seconds, take_census
from vitalfew.search.counting import ModelCounter
from vitalfew.search.posterior import Beliefs
from vitalfew.search.report import information_criteria, model_records, selection_fields
from vitalfew.search.sizes import (
    default_max_size,
    example_models,
    pilot_size,
    refuse_too_large,
)
from vitalfew.search.space import Space

_QUICK_SECONDS = 2
"""The default `max_size` stays within this time, unless the data plainly need more terms."""
_PATIENT_SECONDS = 120


class ExhaustivePlan(Plan[ExhaustiveSpec, ExhaustiveResult]):
    def __init__(self, task: Task, spec: ExhaustiveSpec) -> None:
        self.space = space = Space(task, spec)
        refuse_too_large(space, "max_size", spec.max_size)
        needed = spec.max_size or pilot_size(space)
        wanted = min(spec.max_size or default_max_size(space, needed), space.largest)
        smallest = min(size for size in example_models(space, wanted) if size)
        counts = ModelCounter(space.heredity).by_class(wanted).sum(axis=1).cumsum()
        seconds = counts * [model_seconds(space, size) for size in range(wanted + 1)]
        needed = min(max(needed, smallest), wanted)
        self.max_size = max(needed, int((seconds <= _QUICK_SECONDS).sum()) - 1)
        self.expected = float(counts[self.max_size])
        allowed = min(task.limits.max_run_seconds, np.inf if spec.max_size else _PATIENT_SECONDS)
        if seconds[self.max_size] > allowed:
            cause = "'max_size' allows" if spec.max_size else "These data call for"
            raise LimitError(
                f"{cause} models of up to {self.max_size} terms. There are about "
                f"{self.expected:.2g} of them, too many to fit one by one. Use the method 'sams', "
                f"or a 'max_size' of at most {int((seconds <= allowed).sum()) - 1}."
            )
        super().__init__(task, spec.model_copy(update={"max_size": self.max_size}))

    @property
    def seconds(self) -> float:
        scoring = min(self.expected, 300_000) * 4 * self.space.fit_seconds(self.max_size)
        scanning = self.expected * model_seconds(self.space, self.max_size)
        return self.space.setup_seconds + scanning + scoring

    def run(self, reporter: Reporter = SILENT) -> ExhaustiveResult:
        def fitted(count: int) -> None:
            reporter.progress(count / max(self.expected, count, 1))

        beliefs, count = take_census(self.space, self.max_size, fitted)
        costs = self._costs(beliefs)
        rows = beliefs.ranked(costs, self.spec.n_best)
        by_size = [
            beliefs.ranked(costs, 1, np.flatnonzero(beliefs.sizes == size))
            for size in range(1, self.max_size + 1)
        ]
        if self.spec.criterion == "posterior":
            nothing = beliefs.favours_nothing(rows[0])
        else:
            nothing = bool((costs[beliefs.sizes == 0] <= costs[rows[0]]).any())
        return ExhaustiveResult(
            **selection_fields(beliefs, rows, nothing, self.task.seed, []),
            settings=self.spec,
            models=model_records(beliefs, rows),
            best_by_size=model_records(beliefs, np.concatenate(by_size)),
            models_evaluated=count,
        )

    def _costs(self, beliefs: Beliefs) -> Floats:
        scored, criterion = beliefs.scored, self.spec.criterion
        if criterion == "posterior":
            return beliefs.costs
        if criterion == "rss":
            return scored.rss
        costs = information_criteria(self.space, scored.models, scored.rss)[criterion]
        # An exact fit wins, even where it leaves AICc no degrees of freedom.
        return np.where(scored.rss <= self.space.design.floor, 1e12 * (beliefs.sizes - 1000), costs)
