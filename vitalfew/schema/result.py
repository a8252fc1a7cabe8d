"""What all results have in common."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from vitalfew.errors import InputError, listed
from vitalfew.schema.base import Report
from vitalfew.schema.fit import Fit
from vitalfew.schema.model import Prediction, PredictiveModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SHOWN = 8


class _More:
    """The rest of a long list, which a `repr` only counts."""

    def __init__(self, rest: list[str]) -> None:
        self.count = len(rest)

    def __repr__(self) -> str:
        return f"... {self.count:,} more"


class DroppedRows(Report):
    reason: str
    rows: list[int]
    """Counted from 1, without the header."""


class Outlier(Report):
    row: int
    """Counted from 1, without the header."""
    probability: float


class Rows(Report):
    total: int
    used: int
    dropped: list[DroppedRows]
    outliers: list[Outlier] = Field(default_factory=list)
    """Stray runs. They count as used and have fitted values, but the fit gives them no weight."""


class ColumnFate(Report):
    name: str
    role: Literal["response", "predictor", "random_effect", "weights", "dropped"]
    reason: str | None = None
    """Why the column was dropped, or anything else that was done to it."""


class Presentable(Report):
    """What every result offers. The code is named and not imported, to keep clients light."""

    def records(self) -> list[dict[str, Any]]:
        """The result's main table, one flat record per row, for CSV and the command line."""
        raise NotImplementedError

    def record_fields(self) -> list[str]:
        """That table's header. A method whose table can be empty gives its own."""
        return list(self.records()[0])

    def summary(self) -> str:
        """The answer in plain words, with its tables, as the command line prints it."""
        text: str = resolve_name("vitalfew.report.summary:summary")(self)
        return text

    def plot(self, kind: str | None = None, response: str | None = None) -> "Figure":
        """Draws a matplotlib figure.

        Args:
            kind: Such as "effects" or "raster". Default: the first plot of the report.
            response: Which of several responses. Default: the first.
        """
        figure: Figure = resolve_name("vitalfew.plots.catalog:draw_plot")(self, kind, response)
        return figure

    def predict(self, data: Any, response: str | None = None) -> Prediction:
        """Predicts new runs.

        Args:
            data: A path, a data frame, a list of records, a mapping of columns, or one run's
                settings. It needs the columns that the selected terms use.
            response: Which of several responses. Default: the first.

        Returns:
            `values`, `low`, `high` and `outside`, each with an entry for each row.

        Raises:
            InputError: A column is missing, or holds a label that the data did not have.
        """
        model = self.model_of(response)
        table = resolve_name("vitalfew.tables.runs:load_runs")(data, model.factors)
        return model.predict(table)

    def model_of(self, response: str | None) -> PredictiveModel:
        raise NotImplementedError

    def __repr_args__(self) -> Iterator[tuple[str, object]]:
        for name in ("response", "selected" if hasattr(self, "selected") else "selected_variables"):
            if (value := getattr(self, name, None)) is not None:
                long = isinstance(value, list) and len(value) > _MOST_SHOWN + 1
                yield name, [*value[:_MOST_SHOWN], _More(value[_MOST_SHOWN:])] if long else value


class Result(Presentable):
    response: str
    seed: int
    rows: Rows
    columns: list[ColumnFate]
    """What became of every column of the table."""
    notes: list[str] = Field(default_factory=list)
    model: PredictiveModel | None = None
    """What `predict` uses."""

    def model_of(self, response: str | None) -> PredictiveModel:
        if response not in (None, self.response):
            raise InputError(f"There is no response {listed([response])}, only {self.response!r}.")
        if self.model is None:
            raise InputError("This result holds no model to predict with. Run its job again.")
        return self.model


class Selection(Result):
    selected: list[str]
    """The active terms; empty when nothing is active."""
    selected_variables: list[str]
    """Every column that a caller must keep: `A:B` keeps both, and so do aliases."""
    groups: list[list[str]]
    """Sets of terms or variables that the data cannot tell apart."""
    fit: Fit

    def records(self) -> list[dict[str, Any]]:
        return [
            {"term": term, "coded_coefficient": coefficient}
            for term, coefficient in self.fit.coded_coefficients.items()
        ]

    def record_fields(self) -> list[str]:
        return list(next(iter(self.records()), ("term", "coded_coefficient")))


class TermResult(Selection):
    """Of a method that builds a model from candidate terms."""

    forced: list[str] = Field(default_factory=list)
    """The selected terms that every model had to hold, which says nothing of their effect."""
    contrasts: dict[str, float] = Field(default_factory=dict)
    """Of an orthogonal two-level design: the coded coefficient of every effect that it can
    estimate, on `fit.scale`, under the name of a selected term or else of its simplest alias."""
