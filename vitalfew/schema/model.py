"""The model that a result predicts with, as plain data."""

from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from vitalfew.schema.base import Report, Scale
from vitalfew.schema.metamodel import Metamodel


class NumberCode(Report):
    """A value x is coded as (x − centre) / half_range."""

    kind: Literal["number"] = "number"
    name: str
    low: float
    high: float
    centre: float
    half_range: float
    logarithmic: bool = False
    """If so, ln(x) stands for x, and `centre` and `half_range` are of that. An x under a tenth
    of `low` counts as that tenth."""
    fill: float
    """The coded value of an empty cell."""
    power_means: list[float]
    """What the square, the cube and so on lose when they are part of a product."""


class LabelCode(Report):
    """A column for each label but the first: 1 at that label, −1 at the first, else 0."""

    kind: Literal["label"] = "label"
    name: str
    labels: list[str]
    fill: list[float]
    """Each column's value at an empty cell."""
    steps: bool = False
    """Whether the labels are ascending numbers. Between two, the columns go in a straight line,
    and beyond the ends they stay level."""


FactorCode = Annotated[NumberCode | LabelCode, Field(discriminator="kind")]


class _Predictive(Report):
    predictor: ClassVar[str]

    bounds: tuple[float, float] | None = None
    """Predictions and their intervals are kept between these: 0 and 1 for a pass or fail."""
    has_interval: bool = True
    """False where the runs cannot show how far off a prediction may be."""

    def predict(self, table: Any) -> "Prediction":
        found: Prediction = resolve_name(self.predictor)(self, table)
        if not self.has_interval:
            found.low, found.high = [None] * len(found.low), [None] * len(found.high)
        if self.bounds:
            least, most = self.bounds
            for ends in (found.values, found.low, found.high):
                ends[:] = [end if end is None else min(max(end, least), most) for end in ends]
        return found


class RegressionModel(_Predictive):
    """With x a 1 followed by the terms' columns, it predicts x · `coefficients` on `scale`."""

    predictor: ClassVar[str] = "vitalfew.model.prediction:predict"

    kind: Literal["regression"] = "regression"
    scale: Scale
    factors: list[FactorCode]
    terms: list[list[int]]
    """Each is the product of these `factors`: [0, 0, 2] is the first one's square times the third.
    The selected terms come first. The rest are from rival models, and only widen the interval."""
    coefficients: list[float]
    """For the 1 and the columns of the selected terms."""
    mixture: list[str] = Field(default_factory=list)
    """The components of a mixture, which add up to `mixture_sum`."""
    mixture_sum: float = 0
    least_margin: float
    margin_root: list[list[float]]
    """The rows of an upper triangle R, from the diagonal on. The 95% interval for a new run has the
    half-width √(`least_margin`² + |R x|²), where x ends with R's last column."""


class ProcessModel(_Predictive):
    """A Gaussian process of the response on `scale`, less `level` and over `spread`."""

    predictor: ClassVar[str] = "vitalfew.metamodels.process_model:predict"

    kind: Literal["process"] = "process"
    scale: Scale
    factors: list[FactorCode]
    inputs: list[int]
    """The `factors` that it depends on."""
    runs: list[list[float | None]]
    """Each input's values in the runs that it was fitted to. A label is given by its place."""
    y: list[float]
    weights: list[float]
    parameters: list[float]
    """Of its covariance."""
    level: float
    spread: float
    quantile: float
    least_margin: float
    """The 95% interval has the half-width √(`least_margin`² + (`quantile` × its deviation)²)."""


class ValidatedModel(_Predictive):
    """A metamodel, with the errors that it made on rows that it had not seen."""

    predictor: ClassVar[str] = "vitalfew.metamodels.prediction:predict_with_margin"

    kind: Literal["metamodel"] = "metamodel"
    factors: list[FactorCode]
    metamodel: Metamodel
    margin: float
    """The half-width of the 95% interval, on the metamodel's scale."""


PredictiveModel = Annotated[
    RegressionModel | ProcessModel | ValidatedModel, Field(discriminator="kind")
]
"""Each kind names its `predictor`: a function of the model and a table that gives a Prediction."""


class Prediction(Report):
    """An entry for each row, in the response's own units. Null where a scale has no such value."""

    values: list[float | None]
    low: list[float | None]
    """With `high`, a 95% interval for a new run. Null if the model has none."""
    high: list[float | None]
    outside: list[bool]
    """Whether the row lies beyond the data's ranges, where the interval may not hold."""
