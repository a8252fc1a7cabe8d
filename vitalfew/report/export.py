"""A result's main table as CSV."""

import csv
import io

from vitalfew.schema.base import Result
from vitalfew.schema.search import ExhaustiveResult, RankedModel, SamsModel, SamsResult

_FORMULA_STARTS = ("=", "+", "-", "@")


def result_csv(result: Result) -> str:
    """Text is quoted, so it stays one cell even where a spreadsheet splits at semicolons."""
    records = result.records()
    header = list(records[0]) if records else _header_without_rows(result)
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in [header, *(r.values() for r in records)])
    return output.getvalue()


def _header_without_rows(result: Result) -> list[str]:
    """Only a list of models, or a greedy method's list of terms, can be empty."""
    if isinstance(result, SamsResult | ExhaustiveResult):
        return ["rank", *(SamsModel if result.method == "sams" else RankedModel).model_fields]
    return ["term", "coded_coefficient"]


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
