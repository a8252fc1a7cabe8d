"""The exhaustive search: the certified best models of each size."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.errors import InputError, LimitError
from vitalfew.plan import SILENT, Plan, Reporter, Task
from vitalfew.schema.search import ExhaustiveResult, ExhaustiveSpec
from vitalfew.search.criteria import information_criteria
from vitalfew.search.exhaustive.census import model_seconds
from vitalfew.search.exhaustive.posterior import open_posterior, plain_posterior
from vitalfew.search.inquiry import Inquiry
from vitalfew.search.posterior.counting import ModelCounter
from vitalfew.search.posterior.probabilities import Probabilities
from vitalfew.search.posterior.scoring import Question
from vitalfew.search.report import Answer
from vitalfew.search.sizes import example_models, usual_size
from vitalfew.search.space import Space

_QUICK_SECONDS = 2
"""The default scan stays within this time, unless the data seem to need more terms."""
_PATIENT_SECONDS = 60
"""Only a criterion with no search beyond the scan waits this long."""


class ExhaustivePlan(Plan[ExhaustiveSpec, ExhaustiveResult]):
    def __init__(self, task: Task, spec: ExhaustiveSpec) -> None:
        super().__init__(task, spec)
        self.inquiry = Inquiry(task, spec)
        if spec.scan_size and spec.max_size and spec.scan_size > spec.max_size:
            raise InputError("'scan_size' is above 'max_size': lower it.")
        self.asked = (
            spec.scan_size or spec.max_size
            if self.inquiry.open
            else spec.max_size or spec.scan_size
        )
        self.scan_size, self.expected = self._reach(self.inquiry.given.space, pilot=0)

    @property
    def seconds(self) -> float:
        space = self.inquiry.given.space
        scoring = min(self.expected, 300_000) * (2e-6 + 2 * space.fit_seconds(self.scan_size))
        scanning = self.expected * model_seconds(space, self.scan_size)
        return scanning + scoring + self.inquiry.seconds

    def run(self, reporter: Reporter = SILENT) -> ExhaustiveResult:
        inquiry, spec = self.inquiry, self.spec
        question, size, expected, agree = inquiry.given, self.scan_size, self.expected, True
        if inquiry.open or not self.asked:
            question = inquiry.first_search(reporter.check)[0]
            size, expected = self._reach(question.space, len(inquiry.pilot(reporter.check)))

        def fitted(count: int) -> None:
            reporter.progress(count / max(expected, count, 1))

        if inquiry.open:
            posterior, count, agree = open_posterior(inquiry, size, fitted, reporter.check)
        else:
            question = inquiry.bounded(size)
            posterior, count = plain_posterior(question, spec.criterion, fitted)
        costs = self._costs(question, posterior)
        rows = posterior.ranked(costs, spec.n_best)
        by_size = [
            posterior.ranked(costs, 1, np.flatnonzero(posterior.sizes == each))
            for each in range(1, max(size, posterior.sizes[rows[0]]) + 1)
        ]
        if inquiry.open:
            nothing = posterior.favours_nothing(rows[0])
        else:
            nothing = bool((costs[posterior.sizes == 0] <= costs[rows[0]]).any())
        answer = Answer(posterior, rows, nothing)
        notes = answer.space_notes(question.whole.problem(), question.max_size)
        return ExhaustiveResult(
            **answer.fields(self.task.seed, notes, agree),
            **answer.follow_up(spec.follow_up, self.task.seed, reporter.check),
            settings=spec.model_copy(update=inquiry.resolved(question) | {"scan_size": size}),
            models=answer.records(rows),
            best_by_size=answer.records(np.concatenate(by_size)),
            models_evaluated=count,
        )

    def _costs(self, question: Question, posterior: Probabilities) -> Floats:
        criterion = self.spec.criterion
        if criterion == "posterior":
            return posterior.costs
        if criterion == "rss":
            return posterior.rss
        figures = question.whole.problem(), question.space.n_runs, posterior.models, posterior.rss
        # An exact fit wins, even where it leaves AICc no degrees of freedom.
        costs = np.minimum(information_criteria(*figures)[criterion], 1e30)
        return np.where(posterior.exact, 0, costs - costs.min() + 1)

    def _reach(self, space: Space, pilot: int) -> tuple[int, float]:
        """The size up to which every model is fitted, and about how many models that makes."""
        asked, limit = self.asked, self.task.limits.max_run_seconds
        wanted = min(asked or usual_size(space, pilot), space.largest)
        smallest = max(example_models(space, asked or space.largest, enough=1))
        wanted = max(wanted, smallest)
        counts = ModelCounter(space.heredity).by_class(wanted).sum(axis=1).cumsum()
        seconds = counts * [model_seconds(space, size) for size in range(wanted + 1)]

        def within(time: float) -> int:
            return int((seconds <= min(time, limit)).sum()) - 1

        needed, reach = wanted if asked else smallest, within(limit)
        if needed > reach:
            raise LimitError(
                f"This asks for every model of up to {needed} terms. There are about "
                f"{counts[needed]:.2g}, too many to fit them all. Use the method 'sams', or set "
                f"'max_size' to {reach}."
            )
        patient = 0 if self.inquiry.open else min(pilot, within(_PATIENT_SECONDS))
        size = max(needed, within(_QUICK_SECONDS), patient)
        return size, float(counts[size])
