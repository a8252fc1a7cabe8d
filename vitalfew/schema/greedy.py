"""Settings and results of the methods that follow one path of models."""

from typing import Annotated, Literal

from pydantic import Field

from vitalfew.schema.base import Count, Method, MethodSpec, Numeric, Proportion, Report
from vitalfew.schema.result import TermResult
from vitalfew.schema.terms import TermSettings, TermsSetting

Penalty = Annotated[float, Field(ge=0, le=1e6), Numeric] | Literal["aic", "bic"]


class GreedySpec(TermSettings, MethodSpec):
    max_size: Count | None = None
    """The most terms in a model, forced ones included. Default: as many as the rows allow;
    for `hamada_wu`, a third of the rows, up to 20, besides the forced terms."""
    penalty: Penalty | None = None
    """The k in n·ln(RSS/n) + k·coefficients, as in R's `step`: `aic` is 2 and `bic` is ln n.
    Default: a penalty set by `alpha`, which allows for the number of candidates and of rows."""
    alpha: Proportion | None = None
    """Without `penalty`, about the chance of selecting anything from pure noise. For
    `hamada_wu`, the level of each F-test. Default: 0.05."""


class Step(Report):
    """One move, and the model after it."""

    added: list[str]
    dropped: list[str]
    rss: float
    r2: float
    criterion: float
    """n·ln(RSS/n) plus the penalty. Lower is better."""


class GreedyResult(TermResult):
    n_terms: int
    """Candidate terms."""
    steps: list[Step]
    """The path of models. The first step adds the forced terms, if any, to the intercept."""


class StepwiseSpec(GreedySpec):
    """Adds and drops one term at a time."""

    method = Method(
        title="Stepwise selection",
        plan="vitalfew.search.greedy.stepwise:StepwisePlan",
        verdict="vitalfew.report.verdict:greedy",
        plots="vitalfew.plots.catalog:GREEDY",
    )

    name: Literal["stepwise"] = "stepwise"
    variant: Literal["forward_backward", "hamada_wu"] = "forward_backward"
    """`hamada_wu` alternates between main effects and interactions, for screening designs."""
    terms: TermsSetting | None = None  # type: ignore[assignment]
    """The candidates: `main`, `interactions`, `quadratic`, `factorial` or a list of terms.
    Default: `main`, or `quadratic` for `hamada_wu`."""


class StepwiseResult(GreedyResult):
    method: Literal["stepwise"] = "stepwise"
    settings: StepwiseSpec


class LarsSpec(GreedySpec):
    """Least angle regression over groups of terms that keep to the heredity rule."""

    method = Method(
        title="Least angle regression",
        plan="vitalfew.search.greedy.lars:LarsPlan",
        verdict="vitalfew.report.verdict:greedy",
        plots="vitalfew.plots.catalog:GREEDY",
    )

    name: Literal["lars"] = "lars"


class LarsResult(GreedyResult):
    method: Literal["lars"] = "lars"
    settings: LarsSpec
    correlations: list[float]
    """For each step after the first, the root mean square product of the LARS residual with the
    unit-length columns already in, at the moment when that step's terms joined them."""
