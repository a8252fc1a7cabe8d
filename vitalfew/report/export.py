"""A result's main table as CSV."""

import csv
import io

from vitalfew.schema.result import Presentable

_FORMULA_STARTS = ("=", "+", "-", "@")


def result_csv(result: Presentable) -> str:
    """Text is quoted, so it stays one cell even where a spreadsheet splits at semicolons."""
    records = result.records()
    header = result.record_fields()
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in [header, *(r.values() for r in records)])
    return output.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
