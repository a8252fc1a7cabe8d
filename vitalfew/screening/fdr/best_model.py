"""The model of the selected variables that predicts best, and each variable's share in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from vitalfew.arrays import Floats, Ints, nullable
from vitalfew.data.sample import Sample
from vitalfew.linear.least_squares import least_squares
from vitalfew.linear.tolerances import SPANNED
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.covariance import Points
from vitalfew.metamodels.importance import total_shares
from vitalfew.metamodels.process_model import inputs_of
from vitalfew.metamodels.relevance import Runs, Subset, clustered_rows
from vitalfew.model.error_model import ErrorModel, Grouping
from vitalfew.model.fit import FittedModel
from vitalfew.model.scales import TRANSFORMS
from vitalfew.model.term import Term
from vitalfew.plan import Reporter
from vitalfew.schema.model import ProcessModel, RegressionModel
from vitalfew.screening.dependence import hides_interactions
from vitalfew.screening.evidence import Evidence
from vitalfew.screening.repeats import merged_repeats
from vitalfew.screening.selection import TermFit
from vitalfew.screening.standardize import standardized

_FEWEST_RUNS = 12
_MOST_INPUTS = 40
_LEAST_EXPLAINED = 0.01
_NORMAL = 1.96
_UNCHECKED_NOTE = (
    "The runs cannot show how far off the model is at other settings, so it states no intervals."
)


class BestModel(TermFit):
    """Least squares on `terms`, or a Gaussian process if that predicts left-out runs better."""

    def __init__(
        self, sample: Sample, terms: Sequence[Term], evidence: Evidence, reporter: Reporter
    ) -> None:
        errors = ErrorModel.of(sample)
        if evidence.logarithmic and sample.y.min() > 0:
            errors = replace(errors, scale="log")
        if evidence.repeats_merged:
            errors = errors.with_grouping(Grouping(None, sample.settings))
        super().__init__(sample, terms, errors)
        fitted, self.importances = self.fitted, np.zeros(len(sample.names))
        variables = sorted({variable for term in fitted.terms for variable, _ in term})
        if not variables:
            return
        x = inputs_of(list(map(fitted.encoding.factor, variables)))
        variations = partial(_regression_variations, fitted, variables)
        if evidence.curved and len(variables) <= _MOST_INPUTS:
            process = _Process(fitted, variables, x, reporter)
            if process.is_better():
                assert isinstance(self.model, RegressionModel)
                self.model, self.fit.cv_r2 = process.stored(self.model), process.cv_r2
                variations = partial(process.variations, reporter)

        def in_own_units(first: Ints, second: Ints) -> Floats:
            values = variations(first, second)
            if errors.scale != "identity":  # Else a stray corner would have all the variance.
                values = values.clip(fitted.y.min(), fitted.y.max())
                values = TRANSFORMS[errors.scale].back(fitted.level + fitted.range * values)
            return values

        exact = self.fit.cv_r2 is None and self.fit.r2 > 1 - SPANNED
        if exact or hides_interactions(x):
            self._withhold_errors()
        explained = self.fit.r2 if self.fit.cv_r2 is None else self.fit.cv_r2
        self.importances[variables] = total_shares(x, in_own_units) * max(
            explained, _LEAST_EXPLAINED
        )

    def _withhold_errors(self) -> None:
        self.fit.cv_r2, self.model.has_interval = None, False
        for term in self.fit.terms:
            term.std_error = term.low = term.high = term.p_value = None
        self.notes.append(_UNCHECKED_NOTE)


def _regression_variations(
    fitted: FittedModel, variables: list[int], first: Ints, second: Ints
) -> Floats:
    """Only the terms that hold a variable change with it, so this is quick for many."""
    place, encoding = {variable: at for at, variable in enumerate(variables)}, fitted.encoding
    values = np.zeros((len(variables) + 1, first.shape[1]))
    ends = encoding.widths(fitted.terms).cumsum()
    for term, coefficients in zip(fitted.terms, np.split(fitted.standard[1:], ends), strict=False):
        parts = {place[j]: encoding.factor(j).columns(power, len(term) > 1) for j, power in term}
        drawn = {at: part[:, first[at]] for at, part in parts.items()}
        before = coefficients @ reduce(_crossed, drawn.values())
        values[0] += before
        for at, part in parts.items():
            changed = drawn | {at: part[:, second[at]]}
            values[at + 1] += coefficients @ reduce(_crossed, changed.values()) - before
    values[0] += fitted.standard[0]
    values[1:] += values[0]
    return values


def _crossed(columns: Floats, others: Floats) -> Floats:
    return (columns[:, None] * others).reshape(-1, columns.shape[1])


class _Process:
    """Rows that agree in the `variables` are one run, or they would predict each other."""

    def __init__(
        self, fitted: FittedModel, variables: list[int], x: Floats, reporter: Reporter
    ) -> None:
        self.fitted, self.x, sample = fitted, x, fitted.sample
        self.names = [sample.names[variable] for variable in variables]
        rows = replace(sample, x=x, y=fitted.y)
        runs = merged_repeats(rows)
        spare = max(len(rows.y) - len(runs.y), 1)
        cells = Grouping(None, rows.settings)
        sizes = np.bincount(cells.labels)
        scatter = rows.y - (cells.sums(rows.y) / sizes)[cells.labels]
        self.within = float(scatter @ scatter / spare * (1 - np.mean(1 / sizes)))
        """The variance that a new row has beyond that of a run's mean."""
        self.firsts = np.searchsorted(sample.row_numbers, runs.row_numbers)
        self.run_means, self.spread = runs.y, float(runs.y.std()) or 1.0
        self.rows = clustered_rows(standardized(runs.x))
        weights = np.ones(len(runs.y)) if runs.weights is None else runs.weights
        self.weights = weights / np.median(weights)
        known = np.ascontiguousarray(runs.x[:, self.rows])
        axes = list(map(Axis.of, known, (name in sample.levels for name in self.names)))
        chosen = Runs(known, axes, runs.y[self.rows] / self.spread, self.weights[self.rows])
        self.subset = Subset.start(chosen, range(len(variables))).fitted(reporter)
        self.cv_r2 = self._r2(self.subset.process.left_out()[0] * self.spread)

    def is_better(self) -> bool:
        """Than least squares, on the same runs."""
        if len(self.rows) < _FEWEST_RUNS or np.ptp(self.run_means[self.rows]) == 0:
            return False
        roots = np.sqrt(self.weights)
        columns = self.fitted.columns[:, self.firsts] * roots
        fit = least_squares(columns, self.run_means * roots, roots)
        spare = (1 - np.vecdot(fit.basis.T, fit.basis.T)).clip(SPANNED)
        return self.cv_r2 > self._r2((fit.residuals / spare / roots)[self.rows])

    def variations(self, reporter: Reporter, first: Ints, second: Ints) -> Floats:
        process = self.subset.process
        before, after = (
            [
                Points.of([axis], values[None, at])
                for axis, values, at in zip(process.points.axes, self.x, rows, strict=True)
            ]
            for rows in (first, second)
        )
        values = []
        for changed in range(-1, len(before)):
            reporter.check()
            parts = [after[at] if at == changed else part for at, part in enumerate(before)]
            values.append(process.predict(Points.joined(parts, first.shape[1])))
        return np.array(values) * self.spread

    def stored(self, regression: RegressionModel) -> ProcessModel:
        process, known = self.subset.process, self.subset.runs.x
        errors, deviations = process.left_out()
        # The parameters have seen the left-out runs, which costs as many degrees of freedom.
        optimism = 1 + len(process.parameters) / len(errors)
        place = {code.name: at for at, code in enumerate(regression.factors)}
        return ProcessModel(
            bounds=regression.bounds,
            scale=regression.scale,
            factors=regression.factors,
            inputs=[place[name] for name in self.names],
            runs=nullable(known, ~np.isnan(known)),
            y=process.y.tolist(),
            weights=process.precisions.tolist(),
            parameters=process.parameters.tolist(),
            level=self.fitted.level,
            spread=self.fitted.range * self.spread,
            quantile=max(np.quantile(np.abs(errors) / deviations, 0.95), _NORMAL) * optimism,
            least_margin=_NORMAL * np.sqrt(self.within) / self.spread,
        )

    def _r2(self, errors: Floats) -> float:
        y, weights = self.run_means[self.rows], self.weights[self.rows]
        missed = np.average(errors**2, weights=weights) + self.within
        total = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(1 - missed / (total + self.within or 1))
