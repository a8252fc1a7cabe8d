"""How to read a file, and how it was read."""

from typing import Annotated, Literal

from pydantic import Field

from vitalfew.schema.base import Report, Spec


class ReadOptions(Spec):
    """Settles what a file leaves ambiguous. Most files need none of these."""

    header: bool = True
    """False if the file has no row of column names. They are then called x1, x2 and so on."""
    header_row: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """The line or sheet row that holds the column names, from 1. Default: found by content."""
    last_row: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """The line or sheet row that holds the last run. Default: above any totals or legend."""
    transpose: bool = False
    """True if each row is a variable, named in the first column, and each column is a run."""
    text: list[str] = Field(default_factory=list)
    """Columns to read as labels, even where they hold numbers or NA."""
    missing: list[str] = Field(default_factory=list)
    """More ways in which the file writes an empty cell, such as -999 or 'failed'."""
    encoding: str | None = None
    """The character set of a text file. Default: UTF-8, UTF-16 or Windows-1252."""
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None
    """What separates the cells of a text file. Default: found by content."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. The other one may then group thousands. Default: found by content."""
    sheet: str | None = None
    """The name of a workbook's sheet. Default: the first visible one that holds a table."""


class ColumnInfo(Report):
    name: str
    type: Literal["number", "text"]
    missing: int
    """Empty cells."""
    unit: str | None = None
    """From a row of units, or from a sign that every cell carries."""
    minimum: float | None = None
    maximum: float | None = None
    n_levels: int | None = None
    """How many labels a text column has."""
    levels: list[str] | None = None
    """The first 20 of them, in the order that codes them."""
