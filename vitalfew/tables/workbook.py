"""Workbooks of Excel and LibreOffice."""

import io
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.formats import ZIP
from vitalfew.tables.grid import is_blank, read_rows
from vitalfew.tables.table import Table
from vitalfew.tables.workbook_size import Merged, check_archive, check_sheet

Rows = list[list[Any]]


def read_workbook(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    try:
        merged = check_archive(content, limits) if content.startswith(ZIP) else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name, rows, others = _choose_sheet(book, merged, limits, options)
    except PasswordError:
        raise InputError("The workbook has a password: save it without one.") from None
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine is no Exception
        raise InputError(
            "The workbook is damaged, has a password, or is another kind of document: "
            "save the table again as .xlsx or CSV."
        ) from None
    table = read_rows(rows, limits, options)
    if not others or options.sheet:
        return table
    note = f"Read the sheet {quoted(name)}. The option `sheet` chooses another: {listed(others)}."
    return replace(table, notes=[note, *table.notes])


def _choose_sheet(
    book: CalamineWorkbook, merged: dict[str, Merged] | None, limits: Limits, options: ReadOptions
) -> tuple[str, Rows, list[str]]:
    """The name and rows of the sheet to read, and the names of the others."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
    names = sorted((sheet.name for sheet in sheets), key=hidden.__contains__)
    if options.sheet is not None and options.sheet not in names:
        raise InputError(
            f"There is no sheet {quoted(options.sheet)}. Set `sheet` to one of {listed(names)}."
        )
    best: tuple[int, str, Rows] = (-1, "", [])
    for name in [options.sheet] if options.sheet else names:
        if name in hidden and best[0] > 0:
            break
        rows = _sheet_rows(book, name, None if merged is None else merged[name], limits)
        runs = sum(1 for row in rows[:200] if _could_be_run(row))
        if (merit := runs + any(not is_blank(row) for row in rows)) > best[0]:
            best = (merit, name, rows)
        if runs >= 4:  # more than a cover sheet has
            break
    return best[1], best[2], [name for name in names if name != best[1]]


def _could_be_run(row: list[Any]) -> bool:
    return len(row) - row.count("") > 1 and any(type(cell) in (int, float) for cell in row)


def _sheet_rows(book: CalamineWorkbook, name: str, merged: Merged | None, limits: Limits) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged is None)
    if sheet.end:
        check_sheet(sheet.end[0] + 1, sheet.end[1] + 1, limits)
    found = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows: Rows = [
        [getattr(cell, "value", cell) for cell in row] if _has_error(row) else row for row in found
    ]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merged is None else merged:
        # A level that is merged down over several runs holds for each of them.
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _has_error(row: list[Any]) -> bool:
    return CellError in set(map(type, row))
