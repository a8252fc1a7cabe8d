"""How to read a file, and how it was read."""

from typing import Literal

from pydantic import Field

from vitalfew.schema.base import Report, Spec


class ReadOptions(Spec):
    """Settles what a file leaves ambiguous. Most files need none of these."""

    header: bool = True
    """False if the file has no row of column names."""
    text: list[str] = Field(default_factory=list)
    """Columns to read as labels even where they hold numbers."""
    encoding: str | None = None


class ColumnInfo(Report):
    name: str
    type: Literal["number", "text"]
    missing: int
    """Empty cells."""
