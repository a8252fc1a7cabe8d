"""The fit of the selected terms."""

from pydantic import Field

from vitalfew.schema.base import Report, Scale


class TermEstimate(Report):
    """A coded coefficient. Its uncertainty is as if the terms had been chosen before the data."""

    term: str
    estimate: float
    std_error: float | None
    """Null, like the next three, where earlier terms span this one or no run is left for error."""
    low: float | None
    """With `high`, a 95% confidence interval."""
    high: float | None
    p_value: float | None
    aliases: list[str]
    """Terms whose columns are this one's, so that the estimate may be theirs."""


class LackOfFit(Report):
    """What the model leaves, against the spread among runs with identical settings."""

    pure_error: float
    """The standard deviation among such runs."""
    pure_error_df: int
    df: int
    f: float | None
    """Null, like `p_value`, where the model fits every setting or the repeats agree exactly."""
    p_value: float | None


class RandomEffect(Report):
    column: str | None
    """Null for runs with identical settings."""
    n_groups: int
    std_dev: float
    """Of the error that a group's runs share, by restricted maximum likelihood."""


class Fit(Report):
    """The least-squares fit of the selected terms. Every figure is conditional on that selection.

    All but `fitted` and `residuals` are on `scale`, allow for weights and random effects, and leave
    out stray runs.
    """

    scale: Scale = "identity"
    r2: float
    cv_r2: float | None = None
    """R² in runs that are left out in turn. Null where the fit needs every run."""
    rss: float
    std_dev: float | None = None
    """Of a run's own error."""
    intercept: float | None
    coefficients: dict[str, float] | None
    """In the factors' own units. Multiplying out a product can add lower-order terms. Null, like
    `intercept`, where rounding would make this equation mispredict."""
    coded_intercept: float
    coded_coefficients: dict[str, float]
    """For factors coded from -1 to 1."""
    terms: list[TermEstimate] = Field(default_factory=list)
    lack_of_fit: LackOfFit | None = None
    """Null where no runs have identical settings."""
    random_effects: list[RandomEffect] = Field(default_factory=list)
    fitted: list[float]
    """One per row used, in the response's own units, without the random effects."""
    residuals: list[float]
