"""What all method settings and all results have in common."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _only_numbers(value: object) -> object:
    if isinstance(value, bool | str):
        raise ValueError("must be a number")
    return value


# Plain `int` and `float` fields take `true` and "3"; strict ones refuse NumPy's numbers.
# Put it last, as in `Annotated[int, Field(ge=1), Numeric]`, so that the bounds reach the schema.
Numeric = BeforeValidator(_only_numbers)
Count = Annotated[int, Field(ge=1, le=2**31 - 1), Numeric]
Proportion = Annotated[float, Field(gt=0, lt=1), Numeric]


class Spec(BaseModel):
    """Something a caller sends. Unknown fields are refused."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class MethodSpec(Spec):
    plan: ClassVar[str]
    """`module:Class` of the method's Plan: named, not imported, to keep numba out of clients."""


class Report(BaseModel):
    """Something a caller gets back. Numbers are finite, or null where there is none."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )


class DroppedRows(Report):
    reason: str
    rows: list[int]
    """Counted from 1, without the header."""


class Rows(Report):
    total: int
    used: int
    dropped: list[DroppedRows]


class ColumnFate(Report):
    name: str
    role: Literal["response", "predictor", "dropped"]
    reason: str | None = None
    """Why the column was dropped, or anything else that was done to it."""


class Fit(Report):
    """The least-squares fit of the selected terms."""

    r2: float
    rss: float
    intercept: float
    coefficients: dict[str, float]
    """In the user's own units. Multiplying out a product can add lower-order terms."""
    coded_intercept: float
    coded_coefficients: dict[str, float]
    """For factors coded from -1 to 1."""
    fitted: list[float]
    """One per row used."""
    residuals: list[float]


class Result(Report):
    response: str
    seed: int
    rows: Rows
    columns: list[ColumnFate]
    """What became of every column of the table."""
    notes: list[str] = Field(default_factory=list)

    def records(self) -> list[dict[str, Any]]:
        """The result's main table, one flat record per row, for CSV and the command line."""
        raise NotImplementedError


class Selection(Result):
    selected: list[str]
    """The active terms; empty when nothing is active."""
    selected_variables: list[str]
    """Every column that a caller must keep: `A:B` keeps both, and so do aliases."""
    groups: list[list[str]]
    """Sets of terms or variables that the data cannot tell apart."""
    fit: Fit
