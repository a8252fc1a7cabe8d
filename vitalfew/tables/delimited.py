"""Text files whose cells are set apart by commas, semicolons, tabs, pipes or spaces."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from vitalfew.errors import InputError
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.blocks import BlockReader
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.grid import Grid, is_blank
from vitalfew.tables.layout import HEAD_ROWS
from vitalfew.tables.spelling import looks_numeric
from vitalfew.tables.table import Table

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
BLOCK_BYTES = 1 << 19
"""Small enough for a block and its working arrays to stay in the processor's cache."""
SMALLEST_BLOCK = 1 << 11
"""Below this, NumPy's overhead outweighs its speed."""

_HEAD_BYTES = 1 << 17
_WINDOW = 1 << 12
_LINE_END = re.compile(rb"\r\n?|\n")
_LINE_START = re.compile(rb"\S[^\r\n]{0,1000}")
_QUOTED = re.compile(r'"[^"]*("|$)')
_DECLARED_DELIMITER = re.compile(rb'"?sep=([\t;|,])"?[\r\n]')


def read_delimited(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    """`content` is UTF-8."""
    if content.strip() and b"\n" not in content and b"\r" not in content:
        raise InputError(
            "The file has one line only: send column names and a row for each run. With curl, "
            "use `--data-binary @FILE`, since `-d` removes the line breaks."
        )
    text = _Text(content, limits, options)
    head = text.head()
    grid = Grid(head, limits, options, text.line_of, text.delimiter)
    text.check_size(grid.width, head[-1][0])
    if grid.layout.first_data < len(head):
        text.position = head[grid.layout.first_data][0]
    blocks = BlockReader(grid, text.delimiter)
    while (start := text.position) < text.end:
        stop = text.line_end(start + max(BLOCK_BYTES, 16 * grid.width))
        if stop - start >= SMALLEST_BLOCK and blocks.read(text.content[start:stop], start):
            text.position = stop
        else:
            for origin, row in text.records(stop):
                grid.add_row(origin, row)
    return grid.table()


class _Text:
    """A file, and a position in it. A record's origin is the offset of its first byte."""

    def __init__(self, content: bytes, limits: Limits, options: ReadOptions) -> None:
        self.content, self.limits = content, limits
        self.end = len(content) - content.endswith(b"\x1a")
        declared = _DECLARED_DELIMITER.match(self.content)
        self.position = declared.end() if declared else 0
        if options.header_row:
            ends = islice(_LINE_END.finditer(content), options.header_row - 1)
            self.position = max((end.end() for end in ends), default=0)
        if options.delimiter:
            self.delimiter = DELIMITERS[options.delimiter]
        else:
            self.delimiter = declared[1].decode() if declared else _guess_delimiter(self._sample())
        self._empty_lines = re.compile(rb"[ \t\r\n%s]*[\r\n]" % self.delimiter.encode())

    def records(self, stop: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """Those that start before `stop` and are not empty."""
        reader = csv.reader(
            self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=False
        )
        while True:
            if empty := self._empty_lines.match(self.content, self.position):
                self.position = empty.end()
            if (origin := self.position) >= (stop or self.end):
                return
            try:
                row = next(reader)
            except csv.Error:
                row = None
            if row is None or self.position > self.end:
                raise InputError(
                    f"A cell on line {self.line_of(origin)} never ends: close its quotation "
                    "mark, or set the option `delimiter`."
                )
            if not is_blank(row):
                yield origin, row

    def head(self) -> list[tuple[int, list[str]]]:
        """The first records, fewer if they are long."""
        head: list[tuple[int, list[str]]] = []
        for record in islice(self.records(), HEAD_ROWS):
            head.append(record)
            if len(head) >= 8 and record[0] - head[0][0] > _HEAD_BYTES:
                break
        return head

    def line_end(self, position: int) -> int:
        for start in range(position, self.end, _WINDOW):  # `find` is far quicker than a pattern
            ends = [self.content.find(end, start, start + _WINDOW) for end in b"\r\n"]
            if found := [at for at in ends if at >= 0]:
                return min(found) + 1 + self.content.startswith(b"\r\n", min(found))
        return self.end

    def line_of(self, origin: int) -> int:
        lf, cr, both = (self.content.count(end, 0, origin) for end in (b"\n", b"\r", b"\r\n"))
        return lf + cr - both + 1

    def check_size(self, width: int, last_origin: int) -> None:
        """Refuses a file that is plainly too large, before any of it is stored.

        Lines are counted only if more of them like the last one read would pass the limit.
        """
        if self.end * width > self.limits.max_cells * (self.position - last_origin):
            n_rows = max(self.content.count(b"\n"), self.content.count(b"\r"))
            if width > 1:  # many lines may be empty
                n_rows = min(n_rows, self.content.count(self.delimiter.encode()) // (width - 1))
            if (n_rows - HEAD_ROWS) * width > self.limits.max_cells:
                check_shape(n_rows - 1, width, self.limits)

    def _lines(self) -> Iterator[str]:
        while (start := self.position) < self.end:
            self.position = self.line_end(start)
            line = self.content[start : self.position].decode(errors="replace")
            if self.delimiter == " ":
                line = line.replace("\t", " ").strip() + "\n"
            if len(line) > self.limits.max_columns:
                runs = line.count("  ") * 2 if self.delimiter == " " else 0
                check_shape(1, line.count(self.delimiter) - runs, self.limits)
            yield line
        self.position = self.end + 1  # the reader asked for more, so a quote is still open

    def _sample(self) -> list[str]:
        """How the first lines start, with what is quoted reduced to a letter."""
        lines: list[str] = []
        position = self.position
        while len(lines) < HEAD_ROWS and (match := _LINE_START.search(self.content, position)):
            if len(lines) >= 8 and position - self.position > _HEAD_BYTES:
                break
            lines.append(_QUOTED.sub("q", match[0].decode(errors="replace"))[:200])
            position = self.line_end(match.end())
        return lines


def _guess_delimiter(lines: list[str]) -> str:
    """Of those that most lines have, the one that sets the most numbers free."""
    last = lines[-12:]
    common = [d for d in DELIMITERS.values() if 2 * sum(d in line for line in last) >= len(last)]
    if " " in common and len(common) > 1:
        marked = [word for line in last for word in line.split() if "," in word]
        if common != [",", " "] or not all(map(looks_numeric, marked)):
            common.remove(" ")
    if len(common) < 2:
        return common[0] if common else next((d for d in "\t;|," if d in lines[0]), "\t")

    def merit(delimiter: str) -> tuple[int, int]:
        cells = [cell.strip() for line in last for cell in line.split(delimiter)]
        return sum(map(looks_numeric, cells)), sum(delimiter in line for line in lines)

    return max(common, key=merit)
