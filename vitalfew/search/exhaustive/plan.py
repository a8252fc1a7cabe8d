"""The exhaustive search: the certified best models of each size."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.errors import LimitError
from vitalfew.plan import SILENT, Plan, Reporter, Task
from vitalfew.schema.search import ExhaustiveResult, ExhaustiveSpec
from vitalfew.search.criteria import information_criteria
from vitalfew.search.exhaustive.census import model_seconds, take_census
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.probabilities import Beliefs
from vitalfew.search.report import model_records, selection_fields
from vitalfew.search.sizes import (
    default_max_size,
    example_models,
    pilot_size,
    refuse_too_large,
)
from vitalfew.search.space import Space

_QUICK_SECONDS = 2
"""The default `max_size` stays within this time, unless the data seem to need more terms."""
_PATIENT_SECONDS = 60


class ExhaustivePlan(Plan[ExhaustiveSpec, ExhaustiveResult]):
    def __init__(self, task: Task, spec: ExhaustiveSpec) -> None:
        self.space = Space(task, spec)
        self.max_size, self.expected = _reach(
            self.space, spec.max_size, task.limits.max_run_seconds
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

        leaders = "bic" if self.spec.criterion == "posterior" else self.spec.criterion
        beliefs, count = take_census(self.space, self.max_size, leaders, fitted)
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
        costs = np.minimum(costs, 1e30)
        return np.where(beliefs.exact, 0, costs - costs.min() + 1)


def _reach(space: Space, asked: int | None, limit: float) -> tuple[int, float]:
    """`max_size`, and about how many models that allows."""
    refuse_too_large(space, "max_size", asked)
    hint = asked or pilot_size(space)
    wanted = min(asked or default_max_size(space, hint), space.largest)
    smallest = min(size for size in example_models(space, wanted) if size)
    counts = ModelCounter(space.heredity).by_class(wanted).sum(axis=1).cumsum()
    seconds = counts * [model_seconds(space, size) for size in range(wanted + 1)]

    def within(time: float) -> int:
        return int((seconds <= min(time, limit)).sum()) - 1

    # With few rows for each term the pilot overfits, so it may lengthen a search but not stop one.
    needed = min(asked or max(min(hint, space.n_runs // 4), smallest), wanted)
    reach = within(limit if asked else _PATIENT_SECONDS)
    if needed > reach:
        cause = "'max_size' allows" if asked else "These data call for"
        raise LimitError(
            f"{cause} models of up to {needed} terms. There are about {counts[needed]:.2g}, "
            f"too many to fit them all. Use the method 'sams', or set 'max_size' to {reach}."
        )
    size = max(needed, within(_QUICK_SECONDS), min(hint, reach))
    return size, float(counts[size])
