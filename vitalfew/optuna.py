"""Parameter importances for Optuna, from FDR screening and a MARS metamodel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.importance import BaseImportanceEvaluator
from optuna.search_space import intersection_search_space
from optuna.trial import FrozenTrial, TrialState

from vitalfew.analysis import plan_analysis
from vitalfew.arrays import Floats
from vitalfew.errors import InputError, listed
from vitalfew.linear.least_squares import least_squares
from vitalfew.metamodels import predict
from vitalfew.metamodels.fitting import fit_mars
from vitalfew.schema.analysis import Analysis, parse
from vitalfew.schema.metamodel import Metamodel
from vitalfew.schema.screening import FdrSpec
from vitalfew.tables.table import Table
from vitalfew.threads import single_threaded_blas

_FEWEST_TO_SCREEN = 8
_SHUFFLED_ROWS = 4000


class FDRImportanceEvaluator(BaseImportanceEvaluator):
    """Scores each parameter by the share of the objective's variance that depends on it.

    The parameters that pass FDR screening get their total effect in a MARS metamodel. Each
    parameter also gets what it explains of that model's residuals, which ranks the others, and
    all of them where the trials are too few to screen. Several objectives count equally.

    `settings` are those of the method `fdr`. After a call, `selected` lists the parameters that
    passed. The false discovery rate holds for random or space-filling trials only.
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
        trials, space = _shared_space(study, params)
        self.selected = []
        if not space:
            return {}
        values = np.array([[target(t)] if target else t.values for t in trials], dtype=np.float64)
        scores = dict.fromkeys(space, 0.0)
        for y in values.T:
            finite = [trial for trial, value in zip(trials, y, strict=True) if np.isfinite(value)]
            with single_threaded_blas():
                shares = self._shares(_table(finite, space), y[np.isfinite(y)])
            for name, share in shares.items():
                scores[name] += share / len(values.T)
        return dict(sorted(scores.items(), key=lambda score: -score[1]))

    def _shares(self, table: Table, y: Floats) -> dict[str, float]:
        if not table.names or y.min() == y.max():
            return {}
        y = (y - y.mean()) / y.std()
        if len(y) < _FEWEST_TO_SCREEN:
            return _marginal_variances(table, y)
        model = self._metamodel(table, y)
        effects = _total_effects(model, table, np.random.default_rng(self.seed))
        rest = _marginal_variances(table, y - predict(model, table))
        return {name: effects.get(name, 0) + rest[name] for name in table.names}

    def _metamodel(self, table: Table, y: Floats) -> Metamodel:
        response = max(table.names, key=len) + " (objective)"
        data = replace(table, names=[*table.names, response], values=np.vstack([table.values, y]))
        request = Analysis(
            response=response, predictors=table.names, method=self.method, seed=self.seed
        )
        plan = plan_analysis(data, request)
        selected = plan.run().model_dump(include={"selected_variables"})["selected_variables"]
        self.selected += [name for name in selected if name not in self.selected]
        return fit_mars(plan.task.sample, selected)


def _shared_space(
    study: Study, params: Sequence[str] | None
) -> tuple[list[FrozenTrial], dict[str, BaseDistribution]]:
    """The complete trials that have all of `params`, and the distributions that they share."""
    complete = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    trials = [trial for trial in complete if trial.params.keys() >= set(params or ())]
    space = intersection_search_space(trials)
    if params is None:
        return trials, space
    if unshared := [name for name in params if name not in space]:
        raise InputError(
            f"The complete trials share no one distribution for {listed(unshared)}. Ask only for "
            "parameters that occur together, with ranges that do not change."
        )
    return trials, {name: space[name] for name in params}


def _table(trials: Sequence[FrozenTrial], space: Mapping[str, BaseDistribution]) -> Table:
    """The parameters that the trials say something about, on the scale they were sampled on."""
    columns, levels = {}, {}
    for name, distribution in space.items():
        column = np.array([distribution.to_internal_repr(t.params[name]) for t in trials], float)
        distinct = len(np.unique(column))
        categorical = isinstance(distribution, CategoricalDistribution)
        if distinct > 1 and not (categorical and distinct == len(trials)):
            columns[name] = np.log(column) if getattr(distribution, "log", False) else column
            if categorical:
                levels[name] = [str(index) for index in range(int(column.max()) + 1)]
    return Table(list(columns), np.array(list(columns.values())), levels)


def _total_effects(model: Metamodel, table: Table, random: np.random.Generator) -> dict[str, float]:
    """Jansen's estimate: half the mean squared change when one variable is drawn anew."""
    names = sorted({factor.variable for term in model.terms for factor in term.factors})
    rows = np.resize(np.arange(table.n_rows), max(_SHUFFLED_ROWS, table.n_rows))
    points = table.values[[table.names.index(name) for name in names]][:, rows]
    before = predict(model, Table(names, points, table.levels))
    effects = {}
    for at, name in enumerate(names):
        shuffled = points.copy()
        random.shuffle(shuffled[at])
        after = predict(model, Table(names, shuffled, table.levels))
        effects[name] = float(np.mean((after - before) ** 2) / 2)
    return effects


def _marginal_variances(table: Table, y: Floats) -> dict[str, float]:
    """The variance of `y` that each variable explains by itself, as a line or as level means."""
    variances = {}
    for name, column in zip(table.names, table.values, strict=True):
        coded = column == np.unique(column)[1:, None] if name in table.levels else column[None]
        variances[name] = max(0.0, least_squares(coded.astype(float), y).r2) * float(y.var())
    return variances
