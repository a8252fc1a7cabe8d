"""Data sets, jobs and errors, as the service and its client exchange them."""

from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeVar

import orjson
from pydantic import ConfigDict, Field, SkipValidation, model_validator

from vitalfew.errors import InputError
from vitalfew.schema.analysis import Analysis, AnyResult
from vitalfew.schema.base import OneOrMore, Report, Spec
from vitalfew.schema.tables import ColumnInfo

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Cell = float | str | bool | None
# The table reader checks cells much faster than pydantic, and names the row at fault.
Columns = SkipValidation[dict[str, list[Cell]] | list[dict[str, Cell]] | None]
Item = TypeVar("Item")

EXAMPLE_DATA = {
    "A": [-1, 1, -1, 1, -1, 1, -1, 1],
    "B": [-1, -1, 1, 1, -1, -1, 1, 1],
    "C": [-1, -1, -1, -1, 1, 1, 1, 1],
    "y": [9.1, 10.9, 5.0, 15.2, 8.8, 11.1, 5.1, 14.9],
}


class JobRequest(Analysis):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"data": EXAMPLE_DATA, "response": "y", "method": {"name": name}, "seed": 1}  # type: ignore[dict-item]
                for name in ("sams", "fdr")
            ]
        }
    )

    dataset: OneOrMore | None = None
    """The id of an uploaded data set, or a list of ids whose rows are stacked by column name."""
    data: Columns = None
    """The table itself, as columns or records, in place of `dataset`."""
    validation_dataset: str | None = None
    """For `evaluate`: the id of a data set on which to test the metamodels."""
    validation_data: Columns = None
    """The validation table itself, in place of `validation_dataset`."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """Anything of yours, up to 16 kB. It comes back with the job."""

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        if (self.dataset is None) == (self.data is None):
            raise ValueError("give either 'dataset' (an id) or 'data' (columns), and not both")
        if isinstance(self.dataset, list) and len(set(self.dataset)) < len(self.dataset):
            raise ValueError("'dataset' names an id twice, which would count its runs twice")
        if self.validation_dataset is not None and self.validation_data is not None:
            raise ValueError("give 'validation_dataset' or 'validation_data', not both")
        for field in ("data", "validation_data"):
            if (data := getattr(self, field)) is not None:
                _check_is_table(field, data)
        return self


class PredictRequest(Spec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"data": {"A": [0.5, 1], "B": [1, 1], "C": [0, -1]}}]}
    )

    data: SkipValidation[dict[str, list[Cell] | Cell] | list[dict[str, Cell]]]
    """The new runs, as columns or records. It needs the columns that the selected terms use."""
    response: str | None = None
    """Which of the job's responses. Default: the first."""

    @model_validator(mode="after")
    def _is_table(self) -> Self:
        _check_is_table("data", self.data)
        return self


def _check_is_table(field: str, data: object) -> None:
    """Above all not text, which the library would take for a path."""
    if not isinstance(data, dict | list):
        raise ValueError(f"'{field}' must be an object of columns or a list of records")


def metadata_json(metadata: object) -> bytes:
    try:
        return orjson.dumps(metadata, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise InputError(f"'metadata' cannot be kept: {error}. Send that part as text.") from None


class Problem(Report):
    """An error, in the form of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The column, row or setting at fault, and the cure."""


class DatasetSummary(Report):
    id: str
    name: str | None
    created_at: datetime
    rows: int
    n_columns: int


class Dataset(DatasetSummary):
    columns: list[ColumnInfo]
    notes: list[str]
    """What the reader skipped or decided."""


class JobSummary(Report):
    id: str
    status: Status = "queued"
    progress: float = 0
    """From 0 to 1."""
    method: str
    response: str | list[str]
    dataset: str | list[str] | None
    metadata: dict[str, Any]
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    restarts: int = 0
    """How often work was handed to another worker because its own had died."""
    error: Problem | None = None

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")


class Job(JobSummary):
    result: AnyResult | None = None


class Page(Report, Generic[Item]):
    items: list[Item]
    """Newest first."""
    next: str | None
    """Pass it as `after` for the next page. Null on the last."""
