"""Stepwise regression: forward-backward, or Hamada and Wu's variant."""

import numpy as np

from vitalfew.plan import SILENT, Reporter, Task
from vitalfew.schema.greedy import StepwiseResult, StepwiseSpec
from vitalfew.search.greedy.criterion import Visit
from vitalfew.search.greedy.flukes import drop_flukes
from vitalfew.search.greedy.hamada_wu import hamada_wu
from vitalfew.search.greedy.moves import Stepper
from vitalfew.search.greedy.plan import GreedyPlan

_LOOK_AHEAD = 25
_MOST_SCREENED = 20
"""Hamada and Wu's tests ignore the number of candidates, so among many only size stops them."""


class StepwisePlan(GreedyPlan[StepwiseSpec, StepwiseResult]):
    def __init__(self, task: Task, spec: StepwiseSpec) -> None:
        self.alternates = spec.variant == "hamada_wu"
        terms = spec.terms or ("quadratic" if self.alternates else "main")
        size_cap = min(len(task.sample.y) // 3, _MOST_SCREENED) if self.alternates else None
        super().__init__(task, spec.model_copy(update={"terms": terms}), size_cap)

    @property
    def expected_steps(self) -> int:
        if self.alternates:
            return 3 * len(self.task.sample.names) + self.max_size
        liberal = self.n_columns // 4 if self.spec.penalty is not None else 0
        return min(self.max_size, 2 * _LOOK_AHEAD + liberal)

    def run(self, reporter: Reporter = SILENT) -> StepwiseResult:
        stepper = self.stepper(reporter, share_alpha=not self.alternates)
        start = self.first_model(stepper)
        if self.alternates:
            path = hamada_wu(stepper, start)
        elif self.spec.alpha is None:
            path = _forward_backward(stepper, start, look_ahead=0)
        else:
            path = _forward_backward(stepper, start, _LOOK_AHEAD)
            path += drop_flukes(stepper, path[-1], self.spec.alpha)
        return StepwiseResult(**self.fields(stepper.space, path, path[-1]))


def _forward_backward(stepper: Stepper, start: Visit, look_ahead: int) -> list[Visit]:
    everything = np.ones(len(stepper.space.blocks), np.bool_)
    path = [start]
    while True:
        path += stepper.descend(path[-1], everything)
        if not (further := stepper.look_ahead(path[-1], everything, look_ahead)):
            return path
        path += further
