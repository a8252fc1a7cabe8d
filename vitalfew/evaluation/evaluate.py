"""Checks selections by how well a metamodel of their variables predicts unseen rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.empty_cells import empty_cell_remarks
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.evaluation.request import check_fixed, check_scales, count_cells, distinct, resolved
from vitalfew.evaluation.validation import (
    as_table,
    draw_folds,
    holdout_response,
    r_squared,
    relative_errors,
    without_fold,
)
from vitalfew.metamodels.fitting import fit_linear, fit_mars
from vitalfew.metamodels.prediction import predict
from vitalfew.plan import SILENT, Plan, Reporter, Task, make_plan
from vitalfew.schema.evaluation import EvaluateResult, EvaluateSpec, Subset, SubsetScore
from vitalfew.schema.metamodel import Metamodel
from vitalfew.threads import parallel_map

_QUICK_TO_COPY = 1_000_000
"""Cells over all folds. Past this, only the first fold's selections are checked on submission."""

Kind = Literal["selected", "fixed", "all", "random"]


@dataclass(frozen=True)
class _Fitted:
    variables: list[str]
    metamodel: Metamodel


class _Share(Reporter):
    """Reports one part of the work as progress of the whole."""

    def __init__(self, whole: Reporter, done: Floats, part: tuple[int, int]) -> None:
        self.whole, self.done, self.part = whole, done, part

    def progress(self, fraction: float) -> None:
        self.done[self.part] = fraction
        self.whole.progress(float(self.done.mean()))


class EvaluatePlan(Plan[EvaluateSpec, EvaluateResult]):
    def __init__(self, task: Task, spec: EvaluateSpec) -> None:
        super().__init__(task, resolved(task, spec))
        sample, random = task.sample, np.random.default_rng(task.seed)
        self.shuffled = [sample.names[index] for index in random.permutation(len(sample.names))]
        self.folds = draw_folds(sample, self.spec.folds, random) if self.spec.folds else []
        self.y = sample.y if task.validation is None else holdout_response(sample, task.validation)
        self.cells = count_cells(task)
        check_scales(sample, self.spec.degree or 1)
        for subset in self.spec.subsets:
            check_fixed(task, subset)
        self.selection_seconds = self._plan_selections(sample, "")
        quick = sample.x.size * len(self.folds) <= _QUICK_TO_COPY
        for fold in self.folds if quick else self.folds[:1]:
            if rest := without_fold(sample, fold):
                self._plan_selections(rest, " in a fold of the cross-validation")

    @property
    def seconds(self) -> float:
        if self.spec.degree is None:
            fit = 1e-3 + 2e-10 * self.cells * min(self.task.sample.x.shape)
        else:
            fit = (5e-3 + 1e-7 * self.cells) * self.spec.degree**2
        fits = fit * (1 + 0.3 * len(self.spec.subsets))
        return float(self.selection_seconds + fits) * (1 + len(self.folds))

    def run(self, reporter: Reporter = SILENT) -> EvaluateResult:
        subsets, sample = self.spec.subsets, self.task.sample
        done = np.zeros((1 + len(self.folds), 2 * len(subsets) + 2))

        def share(stage: int, part: int) -> Reporter:
            return _Share(reporter, done, (stage, part))

        final = self._select_and_fit(sample, self.spec.random_size, partial(share, 0))
        random_size = len(final[-1].variables)
        predictions = np.empty((len(final), len(self.y)))
        fold_sizes = np.zeros((len(final), len(self.folds)), np.int64)
        if self.task.validation is not None:
            predictions[:] = [predict(fit.metamodel, self.task.validation) for fit in final]
        for at, fold in enumerate(self.folds):
            if (rest := without_fold(sample, fold)) is None:
                predictions[:, fold] = np.delete(sample.y, fold).mean()
                continue
            fits = self._select_and_fit(rest, random_size, partial(share, at + 1))
            held_out = as_table(sample, fold)
            predictions[:, fold] = [predict(fit.metamodel, held_out) for fit in fits]
            fold_sizes[:, at] = [len(fit.variables) for fit in fits]
        return EvaluateResult(
            **sample.account(self.task.seed, self._notes(), empty_cell_remarks(sample, "no level")),
            settings=self.spec.model_copy(update={"random_size": random_size}),
            validation="cross_validation" if self.folds else "holdout",
            validation_rows=int(np.isfinite(self.y).sum()),
            subsets=list(map(self._score, self._labels(), final, predictions, fold_sizes)),
        )

    def _plan_selections(self, sample: Sample, where: str) -> float:
        """Refuses a method that cannot work on these rows. Returns the cost of them all."""
        seconds = 0.0
        for subset in self.spec.subsets:
            try:
                if subset.method:
                    seconds += make_plan(self._task(sample), subset.method).seconds
            except InputError as error:
                raise type(error)(f"Subset {quoted(subset.name)}{where}: {error}") from None
        return seconds

    def _task(self, sample: Sample) -> Task:
        return replace(self.task, sample=sample, validation=None)

    def _select_and_fit(
        self, sample: Sample, random_size: int | None, share: Callable[[int], Reporter]
    ) -> list[_Fitted]:
        """The subsets asked for, all variables and the random subset, from these rows alone."""
        chosen = [
            self._select(sample, subset, share(part))
            for part, subset in enumerate(self.spec.subsets)
        ]
        smallest = min(filter(None, map(len, chosen)), default=1)
        lottery = set(self.shuffled[: random_size or smallest])
        chosen += [sample.names, [name for name in self.task.sample.names if name in lottery]]

        def fit(part: int) -> _Fitted:
            reporter = share(len(self.spec.subsets) + part)
            metamodel = self._fit(sample, chosen[part], reporter)
            reporter.progress(1)
            return _Fitted(chosen[part], metamodel)

        return list(parallel_map(fit, range(len(chosen))))

    def _select(self, sample: Sample, subset: Subset, reporter: Reporter) -> list[str]:
        variables = subset.variables or []
        if subset.method:
            plan = make_plan(self._task(sample), subset.method)
            variables = plan.run(reporter).selected_variables
        reporter.progress(1)
        return list(dict.fromkeys(variables))

    def _fit(self, sample: Sample, variables: list[str], reporter: Reporter) -> Metamodel:
        if self.spec.degree is None or self.spec.max_terms is None:
            return fit_linear(sample, variables)
        return fit_mars(sample, variables, self.spec.degree, self.spec.max_terms, reporter.progress)

    def _labels(self) -> list[tuple[str, Kind]]:
        names = [str(subset.name) for subset in self.spec.subsets]
        kinds: list[Kind] = ["selected" if s.method else "fixed" for s in self.spec.subsets]
        return list(
            zip(distinct([*names, "all", "random"]), [*kinds, "all", "random"], strict=True)
        )

    def _score(
        self, label: tuple[str, Kind], fit: _Fitted, predictions: Floats, fold_sizes: Ints
    ) -> SubsetScore:
        sample, known = self.task.sample, np.isfinite(self.y)
        y, predictions = self.y[known], predictions[known]
        return SubsetScore(
            name=label[0],
            kind=label[1],
            variables=fit.variables,
            n_variables=len(fit.variables),
            fold_sizes=fold_sizes.tolist() or None,
            r2=r_squared(y, predictions),
            rmse=np.sqrt(np.mean((y - predictions) ** 2)),
            relative_error=relative_errors(y, predictions, np.abs(sample.y).mean()),
            training_r2=r_squared(sample.y, predict(fit.metamodel, as_table(sample))) or 0,
            metamodel=fit.metamodel,
        )

    def _notes(self) -> list[str]:
        notes = []
        if failed := (np.flatnonzero(np.isnan(self.y)) + 1).tolist():
            notes.append(f"Validation rows with no response were left out: {listed(failed)}.")
        if zeros := int((self.y == 0).sum()):
            notes.append(
                f"The response is 0 in {zeros:,} of the validation rows. There the error is "
                "relative to the response's mean absolute value."
            )
        return notes
