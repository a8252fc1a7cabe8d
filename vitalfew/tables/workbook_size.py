"""Measures a workbook before calamine, which lays out a whole sheet in memory, opens it."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.parsers import expat

from vitalfew.errors import InputError
from vitalfew.limits import Limits
from vitalfew.tables.bounds import check_expansion, check_shape

Merged = list[tuple[tuple[int, int], tuple[int, int]]]
"""The row and column of each range's first cell, and of its last."""

_CHUNK = 1 << 22
_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*\s)??r\s*=\s*["'](\w+)[^<>]*+(?<!/)>""")
_EMPTY_CELL = re.compile(rb"""<(?:\w+:)?c r="\w+"[^<>]*+(?<=/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\sr\s*=\s*["'](\d{1,15}))?""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s>]")
_PROMISED_STRINGS = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,20})""")


def check_sheet(height: int, width: int, limits: Limits) -> None:
    cure = "Delete stray cells far below or to the right of the data."
    check_shape(height - 1, width, limits, cure)


def check_archive(content: bytes, limits: Limits) -> dict[str, Merged] | None:
    """Gives the merged cells of each sheet of an .ods file, which calamine does not."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = {name.lower() for name in archive.namelist()}
        kind = names & {"xl/workbook.xml", "content.xml", "xl/workbook.bin"}
        if kind not in ({"xl/workbook.xml"}, {"content.xml"}):
            raise InputError(
                "This zip archive is no .xlsx or .ods workbook: unpack it, or save the table as "
                ".xlsx or CSV."
            )
        check_expansion(sum(member.file_size for member in archive.infolist()), limits)
        if "content.xml" in kind:
            with archive.open("content.xml") as stream:
                (document := _OpenDocument(limits)).parser.ParseFile(stream)
            return document.merged
        extents = [_measure(archive, member, limits) for member in archive.infolist()]
    # Each cell gets its own copy of the shared string that it points to.
    longest = max(extent.longest_string for extent in extents)
    check_expansion(longest * max(extent.n_strings for extent in extents), limits)
    return None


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
        check_sheet(extent.height, extent.width, limits)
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


class _OpenDocument:
    """Follows the cells of an .ods file, where one element can stand for millions of them."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.height = self.width = self.row_repeats = self.column = self.copies = 0
        self.n_bytes = 0
        self.merged: dict[str, Merged] = {}
        self._ranges: Merged = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.CharacterDataHandler = lambda text: self._add_text(len(text))

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.height = self.width = 0
            self._ranges = self.merged[attributes.get("table:name", "")] = []
        elif tag == "table:table-row":
            self.row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.height, self.column = self.height + self.row_repeats, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            down, across = (
                int(attributes.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns")
            )
            if down > 1:
                top, left = self.height - 1, self.column
                self._ranges.append(((top, left), (top + down - 1, left + across - 1)))
            self.column, self.copies = self.column + repeats, 0
            if any(name.startswith(("office:", "table:formula")) for name in attributes):
                self.width, self.copies = max(self.width, self.column), repeats * self.row_repeats
                check_sheet(self.height, self.width, self.limits)
                self._add_text(sum(map(len, attributes.values())))
        elif tag == "text:s":
            self._add_text(abs(int(attributes.get("text:c", 1))))

    def _add_text(self, length: int) -> None:
        self.n_bytes += length * self.copies
        check_expansion(self.n_bytes, self.limits)
