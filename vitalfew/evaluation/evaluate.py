"""Checks selections by how well a metamodel of their variables predicts unseen rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from vitalfew.arrays import Floats, Ints
from vitalfew.data.empty_cells import empty_cell_remarks
from vitalfew.data.failures import without_codes
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.evaluation.request import check_fixed, check_scales, count_cells, distinct, resolved
from vitalfew.evaluation.validation import (
    as_table,
    draw_folds,
    holdout_response,
    margin,
    mean_square,
    r_squared,
    relative_errors,
    run_labels,
    without_fold,
)
from vitalfew.metamodels.fitting import fit_linear, fit_mars
from vitalfew.metamodels.prediction import predict
from vitalfew.model.encoding import Encoding
from vitalfew.model.scales import given_scale
from vitalfew.plan import Part, Reporter, SplitPlan, Task, make_plan, shares
from vitalfew.schema.base import Scale
from vitalfew.schema.evaluation import (
    EvaluateResult,
    EvaluateSpec,
    Subset,
    SubsetScore,
    best_subset,
)
from vitalfew.schema.metamodel import Metamodel
from vitalfew.schema.model import ValidatedModel
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map

_QUICK_TO_COPY = 1_000_000
"""Cells over all folds. Past this, only the first fold's selections are checked on submission."""

_FARTHEST = 1000

Kind = Literal["selected", "fixed", "all", "random"]


class _Fitted(BaseModel):
    variables: list[str]
    metamodel: Metamodel


class EvaluatePlan(SplitPlan[EvaluateSpec, EvaluateResult]):
    """A part fits to all rows, and one to the rows that each fold leaves."""

    parts_share = 0.9

    def __init__(self, task: Task, spec: EvaluateSpec) -> None:
        task = replace(task, sample=without_codes(task.sample))
        super().__init__(task, resolved(task, spec))
        given_scale(task.sample)
        sample, random = task.sample, np.random.default_rng(task.seed)
        self.shuffled = [sample.names[index] for index in random.permutation(len(sample.names))]
        count = self.spec.folds
        self.folds = draw_folds(run_labels(sample), count, random) if count else []
        self.weights = sample.weights if count else None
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

    @property
    def parts(self) -> Sequence[Part]:
        return [Part(self.task.sample.response)] * (1 + len(self.folds))

    def run_part(self, index: int, reporter: Reporter) -> list[_Fitted]:
        """The subsets asked for and all variables, selected and fitted on the part's rows alone."""
        if (sample := self._rows_of(index)) is None:
            return []
        subsets = self.spec.subsets
        reporters = shares(reporter, 2 * len(subsets) + 1)
        selections = list(map(partial(self._select, sample), subsets, reporters))
        chosen = [*(variables for variables, _ in selections), sample.names]
        if scales := [scale for _, scale in selections if scale]:
            sample = replace(sample, scale=scales[0])

        def fit(at: int) -> _Fitted:
            return self._fit(sample, chosen[at], reporters[len(subsets) + at])

        return list(parallel_map(fit, range(len(chosen))))

    def merge(self, outcomes: Sequence[Any], reporter: Reporter) -> EvaluateResult:
        sample = self.task.sample
        final, *by_fold = ([_Fitted.model_validate(fit) for fit in fits] for fits in outcomes)
        smallest = min(filter(None, (len(fit.variables) for fit in final[:-1])), default=1)
        random_size = self.spec.random_size or smallest
        lottery = set(self.shuffled[:random_size])
        drawn = [name for name in sample.names if name in lottery]
        for index, share in enumerate(shares(reporter, len(outcomes))):
            if rows := self._rows_of(index):
                fits = [final, *by_fold][index]
                fits.append(self._fit(replace(rows, scale=fits[0].metamodel.scale), drawn, share))
        predictions = np.empty((len(final), len(self.y)))
        fold_sizes = np.zeros((len(final), len(self.folds)), np.int64)
        if self.task.validation is not None:
            predictions[:] = [self._predict(fit, self.task.validation) for fit in final]
        for at, (fold, fits) in enumerate(zip(self.folds, by_fold, strict=True)):
            if not fits:
                predictions[:, fold] = np.delete(sample.y, fold).mean()
                continue
            held_out = as_table(sample, fold)
            predictions[:, fold] = [self._predict(fit, held_out) for fit in fits]
            fold_sizes[:, at] = [len(fit.variables) for fit in fits]
        scores = list(map(self._score, self._labels(), final, predictions, fold_sizes))
        best = best_subset(scores)
        return EvaluateResult(
            **sample.account(self.task.seed, self._notes(), empty_cell_remarks(sample, "no level")),
            settings=self.spec.model_copy(update={"random_size": random_size}),
            validation="cross_validation" if self.folds else "holdout",
            validation_rows=int(np.isfinite(self.y).sum()),
            subsets=scores,
            model=self._model(best, predictions[scores.index(best)]),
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

    def _rows_of(self, part: int) -> Sample | None:
        return without_fold(self.task.sample, self.folds[part - 1]) if part else self.task.sample

    def _select(
        self, sample: Sample, subset: Subset, reporter: Reporter
    ) -> tuple[list[str], Scale | None]:
        """The variables, and the scale that a method chose for the response."""
        variables, scale = subset.variables or [], None
        if subset.method:
            result = make_plan(self._task(sample), subset.method).run(reporter)
            variables, scale = result.selected_variables, result.fit.scale
        reporter.progress(1)
        return list(dict.fromkeys(variables)), None if scale == "identity" else scale

    def _predict(self, fit: _Fitted, table: Table) -> Floats:
        """Back from a scale, a far point can have no value, or one that overflows the scores."""
        values, y = predict(fit.metamodel, table), self.task.sample.y
        if fit.metamodel.scale == "identity":
            return values
        return np.asarray(np.fmin(values, y.max() + _FARTHEST * np.ptp(y)))

    def _model(self, best: SubsetScore, predictions: Floats) -> ValidatedModel:
        sample, known = self.task.sample, np.isfinite(self.y)
        used, encoding = set(best.variables), Encoding(sample)
        return ValidatedModel(
            bounds=sample.bounds,
            factors=[
                encoding.factor(at).code(1) for at, name in enumerate(sample.names) if name in used
            ],
            metamodel=best.metamodel,
            margin=margin(self.y[known], predictions[known], best.metamodel.scale),
        )

    def _fit(self, sample: Sample, variables: list[str], reporter: Reporter) -> _Fitted:
        degree, max_terms = self.spec.degree, self.spec.max_terms
        if degree is None or max_terms is None:
            metamodel = fit_linear(sample, variables)
        else:
            metamodel = fit_mars(sample, variables, degree, max_terms, reporter.progress)
        reporter.progress(1)
        return _Fitted(variables=variables, metamodel=metamodel)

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
            r2=r_squared(y, predictions, self.weights),
            rmse=np.sqrt(mean_square(y - predictions, self.weights)),
            relative_error=relative_errors(y, predictions, np.abs(sample.y).mean()),
            training_r2=r_squared(sample.y, self._predict(fit, as_table(sample)), sample.weights)
            or 0,
            metamodel=fit.metamodel,
        )

    def _notes(self) -> list[str]:
        notes = []
        if failed := (np.flatnonzero(np.isnan(self.y)) + 1).tolist():
            notes.append(
                f"Validation rows that failed or have no response were left out: {listed(failed)}."
            )
        if zeros := int((self.y == 0).sum()):
            notes.append(
                f"The response is 0 in {zeros:,} of the validation rows. There the error is "
                "relative to the response's mean absolute value."
            )
        return notes
