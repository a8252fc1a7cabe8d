"""Simulated annealing model search: visit many good oversized models, then see what they share."""

from collections.abc import Iterator, Sequence
from threading import Lock
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.errors import InputError, LimitError
from vitalfew.plan import Part, Reporter, SplitPlan, Task
from vitalfew.schema.search import SamsModel, SamsResult, SamsSpec
from vitalfew.search.inquiry import Inquiry
from vitalfew.search.report import Answer
from vitalfew.search.sams.extraction import Extraction
from vitalfew.search.sams.good_set import as_good_as, best_distinct, describe, good_set
from vitalfew.search.sams.walk import Walk, check_sizes, model_size, proposal_seconds

_USUAL_MODELS, _FEWEST_MODELS = 10_000, 200
_WIDE_WALK_SECONDS = 0.4


class SamsPlan(SplitPlan[SamsSpec, SamsResult]):
    parts_share = 0.9

    def __init__(self, task: Task, spec: SamsSpec) -> None:
        super().__init__(task, spec)
        self.inquiry = Inquiry(task, spec)
        space = self.inquiry.given.space
        check_sizes(space, spec)
        each = (spec.kappa + 1) * proposal_seconds(space, model_size(space, spec))
        affordable = int(
            np.clip(round(_WIDE_WALK_SECONDS / each, -2), _FEWEST_MODELS, _USUAL_MODELS)
        )
        self.n_models = spec.n_models or (affordable if space.typical_width > 2 else _USUAL_MODELS)
        self._walk_seconds = self.n_models * each
        self.chains = spec.chains or _default_chains(self.n_models, self._walk_seconds)
        if self.n_models > task.limits.max_models:
            raise LimitError(
                f"'n_models' is {self.n_models:,}, and the limit is {task.limits.max_models:,}."
            )
        if self.chains > self.n_models:
            raise InputError("There are more 'chains' than 'n_models': each chain needs a model.")
        self._lock = Lock()
        self._walk: Walk | None = None

    @property
    def seconds(self) -> float:
        return self._walk_seconds + self.inquiry.seconds

    @property
    def parts(self) -> Sequence[Part]:
        each, extra = divmod(self.n_models, self.chains)
        response = self.task.sample.response
        return [Part(response, each + (chain < extra)) for chain in range(self.chains)]

    def walk(self, reporter: Reporter) -> Walk:
        """Every process that runs a part works it out alike, and threads share it."""
        with self._lock:
            self._walk = self._walk or Walk(self.inquiry, self.spec, reporter.check)
        return self._walk

    def run_part(self, index: int, reporter: Reporter) -> object:
        """Walks one chain, and gives its best distinct models."""

        def visits() -> Iterator[tuple[Ids, Floats]]:
            for batch in walk.batches(self.task.seed, index, length):
                if len(batch.rss):
                    reporter.models(batch)
                reporter.progress((batch.step + len(batch.rss)) / length)
                yield batch.terms, batch.rss

        walk, length = self.walk(reporter), self.parts[index].n_models
        return best_distinct(walk.space, visits(), self.spec.n_good)

    def merge(self, outcomes: Sequence[Any], reporter: Reporter) -> SamsResult:
        walk, spec = self.walk(reporter), self.spec
        question, good = walk.question, good_set(walk.space, outcomes, spec.n_good)
        if self.inquiry.open and not spec.n_good:
            good = as_good_as(good, self.inquiry.pilot(reporter.check))
        found = Extraction(self.inquiry, question, good, reporter.check)
        rows, nothing = found.ranking(spec.n_best)
        answer = Answer(found.posterior, rows, nothing)
        notes = found.notes + answer.space_notes(walk.problem, question.max_size)
        resolved = self.inquiry.resolved(question) | {
            "model_size": len(walk.start),
            "n_models": self.n_models,
            "p_min": walk.schedule.p_min,
            "chains": self.chains,
            "n_good": len(good.models),
        }
        return SamsResult(
            **answer.fields(self.task.seed, notes, found.searches_agree),
            **answer.follow_up(spec.follow_up, self.task.seed, reporter.check),
            settings=spec.model_copy(update=resolved),
            models=[
                SamsModel(**record, frequency=frequency, entropy=entropy)
                for record, frequency, entropy in zip(
                    answer.records(rows), *found.entropies(rows), strict=True
                )
            ],
            models_evaluated=self.n_models,
            good_models=describe(walk.space, good, walk.errors, spec.n_clusters),
        )


def _default_chains(n_models: int, seconds: float) -> int:
    """Several only where each is long enough to be worth a worker, and to forget its start."""
    if seconds < 0.5 or n_models < 40_000:
        return 1
    return 4 if seconds < 4 or n_models < 80_000 else 8
