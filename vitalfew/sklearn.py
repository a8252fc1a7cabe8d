"""FDR screening and SAMS as scikit-learn estimators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import (
    Tags,
    assert_all_finite,
    check_consistent_length,
    check_random_state,
    column_or_1d,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from vitalfew.analysis import plan_analysis
from vitalfew.arrays import Flags, Floats
from vitalfew.data.sample import FEWEST_ROWS
from vitalfew.errors import InputError, listed
from vitalfew.model.new_runs import NewRuns
from vitalfew.model.prediction import predict
from vitalfew.schema.analysis import Analysis, parse
from vitalfew.schema.model import LabelCode, RegressionModel
from vitalfew.tables.load import load_table
from vitalfew.tables.table import Table
from vitalfew.threads import single_threaded_blas

RandomState = int | np.random.RandomState | None


def _holds_text(X: Any) -> bool:
    objects = isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 2
    return objects and any(isinstance(cell, str) for cell in X.flat)


def _is_frame_without_columns(X: Any) -> bool:
    """What a selector passes on if it keeps nothing. scikit-learn has such an array refused."""
    return hasattr(X, "columns") and len(X.columns) == 0


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Its parameters, but for `categorical`, `scale` and `random_state`, are settings."""

    categorical: Sequence[str | int] | None
    random_state: RandomState

    def _analyze(self, method: str, X: Any, y: Any) -> None:
        """Sets `result_`."""
        table = self._table(X, reset=True)
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        response = "y" if "y" not in table.names else max(table.names, key=len) + " (y)"
        y = column_or_1d(y, dtype=np.float64, warn=True)
        check_consistent_length(table.values.T, y)
        assert_all_finite(y, input_name="y")
        settings = self.get_params(deep=False)
        del settings["categorical"], settings["random_state"]
        request = {
            "response": response,
            "predictors": table.names,
            "categorical": self._categorical_names(),
            "seed": self._seed(),
            "scale": settings.pop("scale", "auto"),
            "method": {"name": method, **settings},
        }
        data = replace(table, names=[*table.names, response], values=np.vstack([table.values, y]))
        with single_threaded_blas():
            self.result_: Any = plan_analysis(data, parse(Analysis, request)).run()

    def _table(self, X: Any, reset: bool) -> Table:
        """A data frame may hold text, and so may the array that a selector makes of one."""
        is_frame = hasattr(X, "columns")
        if is_frame or _holds_text(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            table = load_table(
                X if is_frame else dict(zip(self._names(), X.T.tolist(), strict=True))
            )
            renamed = dict(zip(table.names, self._names(), strict=True))
            levels = {renamed[name]: labels for name, labels in table.levels.items()}
            return Table(self._names(), table.values, levels)
        numbers = validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=FEWEST_ROWS if reset else 1,
        )
        return Table(self._names(), np.array(numbers.T, order="C"))

    def _names(self) -> list[str]:
        unnamed = (f"x{index}" for index in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _categorical_names(self) -> list[str]:
        names = self._names()
        known = dict(enumerate(names)) | {name: name for name in names}
        columns = [] if self.categorical is None else list(self.categorical)
        if unknown := [column for column in columns if column not in known]:
            raise InputError(
                f"'categorical' has {listed(unknown)}: give columns' names or indices."
            )
        return [known[column] for column in columns]

    def _seed(self) -> int:
        """An integer is the seed itself, so that results equal those of `vitalfew.analyze`."""
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _support(self) -> Flags:
        return np.isin(self._names(), self.result_.selected_variables)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


class FDRSelector(SelectorMixin, _Estimator):  # type: ignore[misc]
    """Keeps the variables that the method `fdr` selects, at a false discovery rate of `alpha`.

    `categorical` names, or numbers from 0, the number columns whose values are labels.

    Attributes:
        pvalues_, qvalues_: One per column. 1 for a constant column.
        scores_: −log10 of the p-values.
        feature_importances_: Each column's total share of the variance.
        groups_: Sets of selected variables that the data cannot tell apart.
        result_: The whole `FdrResult`.
    """

    def __init__(
        self,
        alpha: float = 0.05,
        *,
        test: str = "conditional",
        n_groups: int | None = None,
        split: str | None = None,
        min_leaf: int | None = None,
        procedure: str = "bh",
        pi0: float | str = 1.0,
        p_values: str = "calibrated",
        min_importance: float | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.alpha = alpha
        self.test = test
        self.n_groups = n_groups
        self.split = split
        self.min_leaf = min_leaf
        self.procedure = procedure
        self.pi0 = pi0
        self.p_values = p_values
        self.min_importance = min_importance
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._analyze("fdr", X, y)
        tests = {test.name: (test.p_value, test.q_value) for test in self.result_.variables}
        self.pvalues_, self.qvalues_ = np.array([tests.get(n, (1.0, 1.0)) for n in self._names()]).T
        self.scores_ = -np.log10(np.maximum(self.pvalues_, np.finfo(float).tiny))
        shares = {test.name: test.importance for test in self.result_.variables}
        self.feature_importances_ = np.array([shares.get(name, 0.0) for name in self._names()])
        self.groups_ = self.result_.groups
        self.support_ = self._support()
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class SAMSRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Least squares on the terms that the method `sams` selects; the mean if it selects none.

    Terms are named after a data frame's columns, or `x0`, `x1`, … for an array. `categorical`
    names, or numbers from 0, the number columns whose values are labels.

    Attributes:
        terms_: The selected terms.
        support_: Whether each column is needed.
        coefficients_, intercept_: The equation in the columns' own units, on `result_.fit.scale`.
        result_: The whole `SamsResult`, with the rival models. None for a frame with no column.
    """

    def __init__(
        self,
        *,
        terms: str | list[str] = "auto",
        heredity: str | dict[str, Any] = "weak",
        max_size: int | None = None,
        model_size: int | None = None,
        n_models: int | None = None,
        criterion: str = "posterior",
        rho: float = 0.95,
        kappa: float = 4,
        p_min: float | None = None,
        chains: int | None = None,
        scale: str = "auto",
        categorical: Sequence[str | int] | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.terms = terms
        self.heredity = heredity
        self.max_size = max_size
        self.model_size = model_size
        self.n_models = n_models
        self.criterion = criterion
        self.rho = rho
        self.kappa = kappa
        self.p_min = p_min
        self.chains = chains
        self.scale = scale
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if _is_frame_without_columns(X):
            return self._fit_mean(X, y)
        self._analyze("sams", X, y)
        self.terms_ = self.result_.selected
        self.support_ = self._support()
        self.coefficients_ = self.result_.fit.coefficients
        self.intercept_ = self.result_.fit.intercept
        return self

    def _fit_mean(self, X: Any, y: Any) -> Self:
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(X, y)
        assert_all_finite(y := column_or_1d(y, dtype=np.float64, warn=True), input_name="y")
        self.terms_, self.coefficients_, self.support_ = [], {}, np.zeros(0, np.bool_)
        self.intercept_, self.result_ = float(y.mean()), None
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self.result_ is None:
            return np.full(len(X), self.intercept_)
        return np.array(
            predict(*_with_unseen_levels(self.result_.model, self._table(X, reset=False))).values,
            np.float64,
        )


def _with_unseen_levels(model: RegressionModel, table: Table) -> tuple[RegressionModel, Table]:
    """A fold may lack a rare level, which then counts as the average over the levels."""
    values, factors = table.values.copy(), list(model.factors)
    for at, code in enumerate(factors):
        if isinstance(code, LabelCode) and not code.steps:
            factors[at] = code.model_copy(update={"fill": [0.0] * len(code.fill)})
            values[table.names.index(code.name), NewRuns([code], table, ()).outside] = np.nan
    return model.model_copy(update={"factors": factors}), replace(table, values=values)
