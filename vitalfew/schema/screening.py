"""Settings and results of FDR screening and CART importance."""

from typing import Annotated, Any, Literal

from pydantic import Field

from vitalfew.schema.base import Count, Method, MethodSpec, Numeric, Proportion, Report
from vitalfew.schema.result import Selection


class FdrSpec(MethodSpec):
    """Tests each variable, and selects so that false discoveries stay at a stated rate."""

    method = Method(
        title="False discovery rate screening",
        plan="vitalfew.screening.fdr.plan:FdrPlan",
        verdict="vitalfew.report.screening:fdr",
        plots="vitalfew.plots.catalog:FDR",
        warm_up=[{}, {"test": "inverse"}],
    )

    name: Literal["fdr"] = "fdr"
    test: Literal["conditional", "inverse", "response_split", "tree_groups", "coefficients"] = (
        "conditional"
    )
    """`conditional` tests a variable given a sparse model of the others. `inverse` compares the
    response between groups of the variable. `response_split` and `tree_groups` compare the
    variable between groups of runs: high and low responses, or the leaves of a regression tree.
    `coefficients` tests a linear fit of all variables, and needs more rows than variables."""
    alpha: Proportion = 0.05
    """The false discovery rate: the expected share of discoveries that are false."""
    n_groups: Annotated[int, Field(ge=2, le=1000), Numeric] | None = None
    """Groups of each variable for `inverse`, or leaves for `tree_groups`. Default: 3."""
    split: Literal["median", "mean"] | None = None
    """Where `response_split` cuts the response. Default: `median`."""
    min_leaf: Count | None = None
    """The fewest rows in a leaf of `tree_groups`. Default: 7, or fewer in a small table."""
    procedure: Literal["bh", "by"] = "bh"
    """Benjamini–Hochberg, or the stricter Benjamini–Yekutieli, which allows any dependence."""
    pi0: Annotated[float, Field(gt=0, le=1), Numeric] | Literal["storey"] = 1.0
    """The share of variables that are inactive, or `storey` to estimate it. 1 is always safe."""
    p_values: Literal["calibrated", "textbook"] = "calibrated"
    """`textbook` takes plain t and F tails, which overstate the evidence for sparse columns,
    skewed responses and the variables that a tree was cut on."""
    min_importance: Annotated[float, Field(ge=0, lt=1), Numeric] | None = None
    """A variable with a smaller share of the variance is not selected. Default: 0.0005 where the
    test `conditional` uses a Gaussian process or meets Sobol points, and otherwise 0."""


class VariableTest(Report):
    name: str
    p_value: float
    """The members of a group share their group's p-value and q-value."""
    q_value: float
    """The smallest `alpha` at which these p-values select the variable."""
    selected: bool
    group: int | None = None
    """Index into `groups`, if the variable is in one."""
    importance: float | None = None
    """The share of the response's variance that depends on it, interactions included. 0 unless
    selected."""
    failure_importance: float | None = None
    """Likewise for the variance of whether a run fails. Null unless failure was screened."""


class FailedRuns(Report):
    rows: list[int]
    """Those whose response is empty, or a code such as -1 or 1e6."""
    variables: list[str]
    """The selected variables that decide which runs fail."""


class FdrResult(Selection):
    method: Literal["fdr"] = "fdr"
    settings: FdrSpec
    variables: list[VariableTest]
    """Every predictor, in column order."""
    n_tests: int
    """How many hypotheses the procedure allowed for."""
    n_discoveries: int
    """Selected variables, where a group that was tested as one counts once."""
    pi0: float
    """The share of inactive variables, as given or estimated."""
    line_slope: float
    """The FDR line: the p-value of rank i is compared with i times this."""
    p_threshold: float
    """Variables are selected up to this p-value, the line's height at the last discovery."""
    fdr_bound: float | None = None
    """The false discovery rate that holds on this sample: `alpha`, or twice that on Sobol points.
    Null for textbook p-values."""
    failed_runs: FailedRuns | None = None

    def records(self) -> list[dict[str, Any]]:
        return [test.model_dump() for test in sorted(self.variables, key=lambda v: v.p_value)]


class CartSpec(MethodSpec):
    """Scores variables by what they contribute to a regression tree. Promises no error rate."""

    method = Method(
        title="Regression tree importance",
        plan="vitalfew.screening.trees.cart:CartPlan",
        verdict="vitalfew.report.screening:cart",
        plots="vitalfew.plots.catalog:CART",
    )

    name: Literal["cart"] = "cart"
    threshold: Annotated[float, Field(ge=0, lt=100), Numeric] = 0.0
    """Variables whose importance is above this are selected."""
    min_leaf: Count | None = None
    """The fewest rows in a leaf. Default: 7, or fewer in a small table."""
    complexity: Annotated[float, Field(ge=1e-4, lt=1), Numeric] = 0.01
    """The share of the total sum of squares that a split must explain to survive pruning."""
    surrogates: Annotated[int, Field(ge=0, le=100), Numeric] = 5
    """How many surrogates of each split earn importance."""


class VariableImportance(Report):
    name: str
    importance: float
    """From 0 to 100, which is the score of the most important variable."""
    selected: bool


class CartResult(Selection):
    method: Literal["cart"] = "cart"
    settings: CartSpec
    variables: list[VariableImportance]
    """Every predictor, in column order."""
    n_leaves: int

    def records(self) -> list[dict[str, Any]]:
        return [score.model_dump() for score in sorted(self.variables, key=lambda v: -v.importance)]
