"""The settings and result that stepwise regression and LARS have in common."""

import math
from abc import abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from vitalfew.data.empty_cells import empty_cell_remarks
from vitalfew.errors import InputError, LimitError, listed, quoted
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.fit import FittedModel
from vitalfew.model.heredity import read_heredity
from vitalfew.model.rivals import Chances
from vitalfew.model.selection import TermSelection, with_substitutes
from vitalfew.model.term import Term
from vitalfew.plan import Plan, Reporter, ResultType, Task
from vitalfew.schema.greedy import GreedySpec, Step
from vitalfew.search.greedy.candidates import Candidates, completions
from vitalfew.search.greedy.criterion import Criterion, Visit, by_f_test, per_coefficient
from vitalfew.search.greedy.model import Model
from vitalfew.search.greedy.moves import Stepper

SpecType = TypeVar("SpecType", bound=GreedySpec)

_DEFAULT_ALPHA = 0.05
_NEGLIGIBLE = 0.01


class GreedyPlan(Plan[SpecType, ResultType]):
    def __init__(self, task: Task, spec: SpecType, size_cap: int | None = None) -> None:
        """`size_cap` is the default number of terms besides the forced ones."""
        if spec.penalty is not None and spec.alpha is not None:
            raise InputError("Give 'penalty' or 'alpha', not both.")
        if task.sample.random_effects:
            raise InputError(
                f"The method {quoted(spec.name)} cannot allow for `random_effects`. Use 'sams' or "
                "'exhaustive', or fit the groups as 'heredity.blocks'."
            )
        self.errors = ErrorModel.of(task.sample)
        self.errors.standard_response(task.sample)
        self.n_rows = len(task.sample.y)
        self.encoding = Encoding(task.sample)
        self.heredity = read_heredity(self.encoding, spec, task.limits)
        terms = self.heredity.terms
        self.n_columns = int(self.encoding.widths(terms).sum())
        if self.n_columns * self.n_rows > task.limits.max_cells:
            raise LimitError(
                f"'terms' gives {self.n_columns:,} columns of {self.n_rows:,} rows, and the limit "
                f"is {task.limits.max_cells:,} cells. Set 'terms' to 'main', or 'ignore' some "
                "variables, those with many levels first."
            )
        self.starts = self._starts(spec.max_size or len(terms))
        least = min(map(len, self.starts))
        self.max_size = spec.max_size or min(
            len(terms), self.n_rows - 2, least + (size_cap or len(terms))
        )
        alpha = spec.alpha or _DEFAULT_ALPHA if spec.penalty is None else None
        super().__init__(task, spec.model_copy(update={"max_size": self.max_size, "alpha": alpha}))

    @property
    def seconds(self) -> float:
        per_step = 1e-4 + 1e-9 * self.n_rows * self.n_columns
        return 1e-5 * self.n_columns + self.expected_steps * per_step

    @property
    @abstractmethod
    def expected_steps(self) -> int: ...

    def stepper(self, reporter: Reporter, share_alpha: bool = True) -> Stepper:
        """With `share_alpha`, the level of each F-test is divided among the candidates."""
        space = Candidates(self.encoding, self.heredity, self.errors, reporter.check)
        always = Model(space, space.forced).fit.size
        if self.spec.penalty is None:
            rivals = len(space.blocks) - len(space.forced) if share_alpha else 1
            penalty = by_f_test(self.n_rows, always, self.spec.alpha or _DEFAULT_ALPHA, rivals)
        else:
            named = {"aic": 2.0, "bic": math.log(self.n_rows)}
            price = self.spec.penalty
            penalty = per_coefficient(named[price] if isinstance(price, str) else price, always)
        criterion = Criterion(self.n_rows, space.forced, penalty)
        return Stepper(
            space, criterion, self.max_size, _step_counter(reporter, self.expected_steps)
        )

    def first_model(self, stepper: Stepper) -> Visit:
        """The forced terms, with the parents that suit them best."""
        models = [start for start in self.starts if len(start) <= self.max_size]
        return min(map(stepper.visit, models), key=lambda visit: visit.criterion)

    def fields(self, space: Candidates, path: list[Visit], final: Visit) -> dict[str, Any]:
        """What every result of a greedy search has."""
        sample = self.task.sample
        fitted = FittedModel(self.encoding, self._terms(space, final), self.errors)
        selection = TermSelection(fitted, self.heredity)
        chances = with_substitutes(self._chances(space, [*path, final]), selection.substitutes)
        fields = selection.fields(chances)
        return fields | {
            **sample.account(self.task.seed, fields["notes"], empty_cell_remarks(sample)),
            "settings": self.spec,
            "steps": [_step(space, *move) for move in pairwise([Visit([], 0, 0), *path])],
        }

    def _terms(self, space: Candidates, visit: Visit) -> tuple[Term, ...]:
        return tuple(self.heredity.terms[term] for term in sorted(space.terms_of(visit.blocks)))

    def _chances(self, space: Candidates, path: list[Visit]) -> Chances:
        """The models on the path, weighed by a criterion that allows for the choice of terms."""
        always = 1 + int(space.widths[space.forced].sum())
        penalty = by_f_test(self.n_rows, always, _DEFAULT_ALPHA, len(space.blocks))
        criterion = Criterion(self.n_rows, space.forced, penalty)
        costs = np.array(
            [
                criterion.misfit(visit.rss)
                + criterion.price(space.widths[list({*visit.blocks} - criterion.forced)].tolist())
                for visit in path
            ]
        )
        weights = np.nan_to_num(np.exp((np.nanmin(costs) - costs) / 2))
        return {
            self._terms(space, visit): weight
            for visit, weight in zip(path, weights.tolist(), strict=True)
            if weight > _NEGLIGIBLE
        }

    def _starts(self, max_size: int) -> list[set[int]]:
        """The smallest models that hold the forced terms."""
        terms = self.heredity.terms
        starts = list(completions(self.heredity, []))
        forced = listed(self.heredity.names[term] for term in self.heredity.forced)
        if not starts:
            raise InputError(
                f"No model can hold the forced terms, {forced}: 'heredity.exclusive' rules out "
                "the parents that they need. Remove one of the rules."
            )
        if (least := min(map(len, starts))) > max_size:
            raise InputError(f"The forced terms, {forced}, need a 'max_size' of {least} or more.")
        starts = [
            start
            for start in starts
            if len(start) <= max_size
            and sum(self.encoding.width(terms[term]) for term in start) <= self.n_rows - 2
        ]
        if not starts:
            raise InputError(
                f"{self.n_rows} rows are too few to fit the forced terms, {forced}: force fewer."
            )
        return starts


def _step_counter(reporter: Reporter, expected: int) -> Callable[[], None]:
    """How many steps a search takes is not known, so progress only approaches 1."""
    taken = 0

    def count() -> None:
        nonlocal taken
        taken += 1
        reporter.progress(taken / (taken + expected / 2))

    return count


def _step(space: Candidates, before: Visit, after: Visit) -> Step:
    old, new = set(space.terms_of(before.blocks)), set(space.terms_of(after.blocks))
    return Step(
        added=[space.heredity.names[term] for term in sorted(new - old)],
        dropped=[space.heredity.names[term] for term in sorted(old - new)],
        rss=after.rss,
        r2=max(0, 1 - after.rss / space.total),
        criterion=after.criterion,
    )
