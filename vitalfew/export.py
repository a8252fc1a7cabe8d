"""A result's main table as CSV."""

import csv
import io

from vitalfew.schema.base import Result

_FORMULA_STARTS = ("=", "+", "-", "@")


def result_csv(result: Result) -> str:
    """Text is quoted, so it stays one cell even where a spreadsheet splits at semicolons."""
    records = result.records()
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in [*records[:1], *(r.values() for r in records)])
    return output.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
