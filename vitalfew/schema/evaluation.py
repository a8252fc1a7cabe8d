"""Settings and results of the check of a selection by a metamodel."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vitalfew.schema.base import Method, MethodSpec, Numeric, Report, Spec
from vitalfew.schema.metamodel import Metamodel
from vitalfew.schema.result import Result
from vitalfew.schema.screening import FdrSpec
from vitalfew.schema.selection import SelectionSpec

Selector = Annotated[SelectionSpec, Field(discriminator="name")]


class Subset(Spec):
    """The variables that a method selects, or fixed ones."""

    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """Its label in the result. Default: the method's name, or `fixed`."""
    method: Selector | None = None
    variables: list[str] | None = None
    """Column names. They need validation data, since they may have been chosen on these rows."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.method is None) == (self.variables is None):
            raise ValueError("give a subset either 'method' or 'variables'")
        return self


def _as_subset(value: object) -> object:
    if isinstance(value, list | tuple):
        return {"variables": value}
    if isinstance(value, MethodSpec):
        return {"method": value}
    if isinstance(value, Subset):
        return dict(value)
    if isinstance(value, Mapping) and not {"method", "variables"} & value.keys():
        return {"method": value}
    return value


def _as_subsets(value: object) -> object:
    """Brings each accepted spelling to a list of subsets."""
    if isinstance(value, Mapping) and not isinstance(value.get("name"), str):
        return [_labelled(label, _as_subset(subset)) for label, subset in value.items()]
    if isinstance(value, list | tuple) and not all(isinstance(item, str) for item in value):
        return [_as_subset(subset) for subset in value]
    return [_as_subset(value)] if value else value


def _labelled(label: object, subset: object) -> object:
    if not isinstance(subset, Mapping):
        raise ValueError("each subset is a method, such as {'name': 'fdr'}, or a list of columns")
    return {**subset, "name": label}


_Spelling = Subset | Selector | list[str]
Subsets = Annotated[
    list[Subset],
    Field(max_length=50),
    BeforeValidator(
        _as_subsets, json_schema_input_type=dict[str, _Spelling] | list[_Spelling] | _Spelling
    ),
]


class EvaluateSpec(MethodSpec):
    """Fits a metamodel to each subset, to all variables and to a random subset, and scores it."""

    method = Method(
        title="Check of a selection",
        plan="vitalfew.evaluation.evaluate:EvaluatePlan",
        verdict="vitalfew.report.screening:evaluation",
        plots="vitalfew.plots.catalog:EVALUATION",
        warm_up=[{"subsets": {"name": "stepwise"}, "folds": 2}],
    )

    name: Literal["evaluate"] = "evaluate"
    subsets: Subsets = Field(default_factory=lambda: [Subset(method=FdrSpec())])
    """Each is a selection method or a list of column names. Give an object to label them, a list,
    or a single one. Default: `fdr` with its defaults."""
    metamodel: Literal["mars", "linear"] = "mars"
    """`linear` is least squares, or ridge regression where the rows are too few for it."""
    degree: Annotated[int, Field(ge=1, le=5), Numeric] | None = None
    """MARS: the most variables in one term. Default: 2."""
    max_terms: Annotated[int, Field(ge=1, le=500), Numeric] | None = None
    """MARS: the most terms in the forward pass, which also stops by itself. Default: 100."""
    folds: Annotated[int, Field(ge=2, le=100), Numeric] | None = None
    """For cross-validation, which runs when there is no validation data. Default: 5."""
    random_size: Annotated[int, Field(ge=1, le=2**31 - 1), Numeric] | None = None
    """Variables in the random subset. Default: as many as in the smallest non-empty subset."""


class ErrorQuantiles(Report):
    """Of |y − prediction| / |y| over the validation rows. Where y is 0, the mean of |y| over the
    fitted rows is the divisor."""

    min: float
    q05: float
    q25: float
    median: float
    q75: float
    q95: float
    max: float


class SubsetScore(Report):
    name: str
    kind: Literal["selected", "fixed", "all", "random"]
    variables: list[str]
    """For a method, what it selects from all the fitted rows."""
    n_variables: int
    fold_sizes: list[int] | None
    """How many variables each fold of a cross-validation used."""
    r2: float | None
    """On rows that neither the selection nor the fit saw. Null if their response is constant."""
    rmse: float
    relative_error: ErrorQuantiles
    training_r2: float
    metamodel: Metamodel
    """Fitted to all the fitted rows."""


def best_subset(subsets: list[SubsetScore]) -> SubsetScore:
    """Of those that were asked for, if any were. The result predicts with its metamodel."""
    asked = [subset for subset in subsets if subset.kind in ("selected", "fixed")]
    return min(asked or subsets, key=lambda subset: subset.rmse)


class EvaluateResult(Result):
    method: Literal["evaluate"] = "evaluate"
    settings: EvaluateSpec
    validation: Literal["holdout", "cross_validation"]
    validation_rows: int
    subsets: list[SubsetScore]
    """Those asked for, then all variables, then the random subset."""

    def records(self) -> list[dict[str, Any]]:
        return [
            {
                "subset": subset.name,
                "n_variables": subset.n_variables,
                "r2": subset.r2,
                "rmse": subset.rmse,
                "median_relative_error": subset.relative_error.median,
                "q95_relative_error": subset.relative_error.q95,
                "max_relative_error": subset.relative_error.max,
            }
            for subset in self.subsets
        ]
