"""A result's main table, and its follow-up runs, as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from vitalfew.errors import InputError
from vitalfew.schema.analysis import AnyResult, result_for
from vitalfew.schema.result import Presentable
from vitalfew.schema.search import SearchResult

_FORMULA_STARTS = ("=", "+", "-", "@")


def result_csv(result: Presentable) -> str:
    return _csv(result.record_fields(), result.records())


def follow_up_csv(result: AnyResult, response: str | None = None) -> str:
    """With the response's column empty. `response` picks one of several. Default: the first."""
    result = result_for(result, response)
    if not (isinstance(result, SearchResult) and result.follow_up):
        raise InputError(
            "This result proposes no runs. Ask 'sams' or 'exhaustive' for some with 'follow_up'."
        )
    records = result.follow_up_records()
    return _csv(list(records[0]), records)


def _csv(header: Sequence[str], records: Sequence[Mapping[str, object]]) -> str:
    """Text is quoted, so it stays one cell even where a spreadsheet splits at semicolons."""
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in [header, *(r.values() for r in records)])
    return output.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads.

    Signs alone are a factor's level, and run nothing.
    """
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) and cell.strip("+-"):
        return f"'{cell}"
    return cell
