"""Excel workbooks. calamine lays out a whole sheet in memory, so its size is checked first."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_expansion, check_shape
from vitalfew.tables.grid import is_blank, read_rows
from vitalfew.tables.table import Table

Rows = list[list[Any]]

_CHUNK = 1 << 22
_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*\s)??r\s*=\s*["'](\w+)[^<>]*+(?<!/)>""")
_EMPTY_CELL = re.compile(rb"""<(?:\w+:)?c r="\w+"[^<>]*+(?<=/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\sr\s*=\s*["'](\d{1,15}))?""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s>]")
_PROMISED_STRINGS = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,20})""")


def read_workbook(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    try:
        _check_archive(content, limits)
        name, rows, others = _choose_sheet(
            CalamineWorkbook.from_filelike(io.BytesIO(content)), options
        )
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine is no Exception
        raise InputError("The workbook is damaged: save it again as .xlsx or CSV.") from None
    table = read_rows(rows, limits, options)
    if not others or options.sheet:
        return table
    note = f"Read the sheet {quoted(name)}. The option `sheet` chooses another: {listed(others)}."
    return replace(table, notes=[note, *table.notes])


def _choose_sheet(book: CalamineWorkbook, options: ReadOptions) -> tuple[str, Rows, list[str]]:
    """The name and rows of the sheet to read, and the names of the others."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]
    if options.sheet is not None and options.sheet not in names:
        raise InputError(
            f"There is no sheet {quoted(options.sheet)}. Set `sheet` to one of {listed(names)}."
        )
    best: tuple[int, str, Rows] = (-1, "", [])
    for name in [options.sheet] if options.sheet else names:
        rows = _sheet_rows(book, name)
        runs = sum(1 for row in rows[:200] if _could_be_run(row))
        if (merit := runs + any(not is_blank(row) for row in rows)) > best[0]:
            best = (merit, name, rows)
        if runs >= 4:  # more than a cover sheet has
            break
    return best[1], best[2], [name for name in names if name != best[1]]


def _could_be_run(row: list[Any]) -> bool:
    return len(row) - row.count("") > 1 and any(type(cell) in (int, float) for cell in row)


def _sheet_rows(book: CalamineWorkbook, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    found = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows: Rows = [
        [getattr(cell, "value", cell) for cell in row] if _has_error(row) else row for row in found
    ]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        # A level that is merged down over several runs holds for each of them.
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _has_error(row: list[Any]) -> bool:
    return CellError in set(map(type, row))


def _check_archive(content: bytes, limits: Limits) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = {name.lower() for name in archive.namelist()}
        if "xl/workbook.xml" not in names or names & {"content.xml", "xl/workbook.bin"}:
            raise InputError("This archive is no .xlsx workbook: send the table as .xlsx or CSV.")
        check_expansion(sum(member.file_size for member in archive.infolist()), limits)
        extents = [_measure(archive, member, limits) for member in archive.infolist()]
    # Each cell gets its own copy of the shared string that it points to.
    longest = max(extent.longest_string for extent in extents)
    check_expansion(longest * max(extent.n_strings for extent in extents), limits)


@dataclass
class _Extent:
    height: int = 0
    width: int = 0
    n_rows: int = 0
    n_strings: int = 0
    longest_string: int = 0


def _measure(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: Limits) -> _Extent:
    extent, open_string = _Extent(), 0
    for xml in _chunks(archive, member):
        _add_cells(extent, xml)
        cure = "Delete stray cells far below or to the right of the data."
        check_shape(extent.height - 1, extent.width, limits, cure)
        extent.n_strings += xml.count(b'"s"') + xml.count(b"'s'")
        if "sharedstrings" in member.filename.lower():
            check_expansion(24 * max(map(int, _PROMISED_STRINGS.findall(xml)), default=0), limits)
            sizes = [len(part) for part in _SHARED_STRING.split(xml)]
            sizes[0] += open_string
            extent.longest_string, open_string = max(extent.longest_string, *sizes), sizes[-1]
    return extent


def _add_cells(extent: _Extent, xml: bytes) -> None:
    """Widens the extent to the cells in a piece of a sheet. Formatted empty cells do not count."""
    places = _FILLED_CELL.findall(xml)
    joined = b" ".join(places).upper()
    rows = set(joined.translate(None, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ_").split())
    columns = set(joined.translate(None, b"0123456789_").split())
    width = max(map(_column_number, columns), default=0)
    extent.height = max([extent.height, *map(int, rows)])
    if len(_CELL.findall(xml)) > len(places) + len(_EMPTY_CELL.findall(xml)):
        # Cells that name no place follow the one before, and so do rows.
        numbers = _ROW.findall(xml)
        extent.n_rows = max([extent.n_rows, *(int(n) for n in numbers if n)]) + numbers.count(b"")
        extent.height = max(extent.height, extent.n_rows)
        width += max(len(_CELL.findall(row)) for row in _ROW.split(xml)[::2])
    extent.width = max(extent.width, width)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[:8][::-1]))


def _chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member in pieces that split no tag. Reading it also proves its declared size."""
    with archive.open(member) as stream:
        rest = b""
        while chunk := stream.read(_CHUNK):
            whole, bracket, tail = (rest + chunk).rpartition(b">")
            rest = tail[-_CHUNK:]
            yield whole + bracket
