"""Parameter importances for Optuna, from FDR screening."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import CategoricalDistribution
from optuna.importance import BaseImportanceEvaluator
from optuna.trial import FrozenTrial, TrialState

from vitalfew.arrays import Floats
from vitalfew.data.codes import is_code
from vitalfew.data.sample import select_samples
from vitalfew.errors import InputError, listed
from vitalfew.linear.least_squares import least_squares
from vitalfew.plan import Task
from vitalfew.schema.analysis import Roles, parse
from vitalfew.schema.screening import FdrResult, FdrSpec
from vitalfew.screening.fdr.plan import FdrPlan
from vitalfew.tables.table import Table
from vitalfew.threads import single_threaded_blas

_FEWEST_TO_SCREEN = 8


class FDRImportanceEvaluator(BaseImportanceEvaluator):
    """Scores each parameter by the share of the objective's variance that depends on it.

    A parameter that passes FDR screening gets the `importance` of the method `fdr`, or its
    `failure_importance` if that is larger. Each also gets what it explains of that model's
    residuals, which ranks the others, and all of them where the trials are too few to screen.
    Several objectives count equally.

    `settings` are those of the method `fdr`. After a call, `selected` lists the parameters that
    passed.
    """

    def __init__(self, *, seed: int = 0, **settings: Any) -> None:
        self.seed = seed
        self.method = parse(FdrSpec, settings)
        self.selected: list[str] = []

    def evaluate(
        self,
        study: Study,
        params: list[str] | None = None,
        *,
        target: Callable[[FrozenTrial], float] | None = None,
    ) -> dict[str, float]:
        trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        names = sorted({name for trial in trials for name in trial.params})
        if unknown := [name for name in params or () if name not in names]:
            raise InputError(f"No complete trial has {listed(unknown)}: take it out of `params`.")
        self.selected = []
        scores = dict.fromkeys(names if params is None else params, 0.0)
        if not scores:
            return {}
        values = np.array([[target(t)] if target else t.values for t in trials], dtype=np.float64)
        for y in np.where(np.isfinite(values), values, np.nan).T:
            with single_threaded_blas():
                shares = self._shares(_table(trials, names), y)
            for name in scores:
                scores[name] += shares.get(name, 0) / len(values.T)
        self.selected = [name for name in dict.fromkeys(self.selected) if name in scores]
        return dict(sorted(scores.items(), key=lambda score: -score[1]))

    def _shares(self, table: Table, y: Floats) -> dict[str, float]:
        """`y` is NaN where a trial has no finite value."""
        good = ~np.isnan(y) & ~is_code(y)
        if len(np.unique(y[good])) < 2:
            return {}
        left, shares = y - y[good].mean(), {}
        successes = replace(table, values=table.values[:, good])
        if (varied := _varied(successes)) and good.sum() >= _FEWEST_TO_SCREEN:
            result = self._screen(table, y)
            self.selected += result.selected
            shares = {
                test.name: max(test.importance or 0.0, test.failure_importance or 0.0)
                for test in result.variables
            }
            left[good] = y[good] - np.array(result.predict(successes).values, np.float64)
        rest = np.nan_to_num(left[good] / y[good].std())
        alone = {name: _explained(successes, name, rest) for name in varied}
        return {name: shares.get(name, 0) + alone.get(name, 0) for name in table.names}

    def _screen(self, table: Table, y: Floats) -> FdrResult:
        """With every trial, however many parameters it lacks."""
        response = max(table.names, key=len) + " (objective)"
        data = replace(table, names=[*table.names, response], values=np.vstack([table.values, y]))
        [sample] = select_samples(data, Roles(response=response, predictors=_varied(table)))
        return FdrPlan(Task(sample, self.seed), self.method).run()


def _table(trials: Sequence[FrozenTrial], names: list[str]) -> Table:
    """On the scale that each parameter was sampled on, and empty where a trial lacks it."""
    values, levels = np.full((len(names), len(trials)), np.nan), {}
    for name, column in zip(names, values, strict=True):
        rows = [at for at, trial in enumerate(trials) if name in trial.params]
        settings = [trials[at].params[name] for at in rows]
        distributions = {trials[at].distributions[name] for at in rows}
        if any(isinstance(each, CategoricalDistribution) for each in distributions):
            labels, column[rows] = np.unique(list(map(repr, settings)), return_inverse=True)
            levels[name] = [str(index) for index in range(len(labels))]
        else:
            log = any(getattr(each, "log", False) for each in distributions) and min(settings) > 0
            column[rows] = np.log(np.array(settings, np.float64)) if log else settings
    return Table(names, values, levels)


def _varied(table: Table) -> list[str]:
    """The parameters that the trials say something about."""
    counts = (len(np.unique(column[~np.isnan(column)])) for column in table.values)
    return [
        name
        for name, count in zip(table.names, counts, strict=True)
        if count > 1 and not (name in table.levels and count == table.n_rows)
    ]


def _explained(table: Table, name: str, y: Floats) -> float:
    """The variance of `y` that a parameter explains by itself, as a line or as level means."""
    column = table.values[table.names.index(name)]
    column, y_known = column[known := ~np.isnan(column)], y[known]
    coded = column == np.unique(column)[1:, None] if name in table.levels else column[None]
    r2 = least_squares(coded.astype(np.float64), y_known).r2
    return max(r2, 0.0) * float(y_known.var() * known.mean())
