"""Text files whose cells are set apart by commas, semicolons, tabs, pipes or spaces."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from vitalfew.errors import InputError
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.aligned import needs_aligning, split_aligned
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.grid import Grid, is_blank, is_rule, read_rows
from vitalfew.tables.layout import HEAD_ROWS
from vitalfew.tables.spelling import COMMENT, looks_numeric
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map, thread_count

if TYPE_CHECKING:
    from vitalfew.tables.bulk import BulkReader

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
BLOCK_BYTES = 1 << 20
SMALLEST_BLOCK = 1 << 16
"""Below this, the `csv` module is done before pyarrow is imported."""

_LARGEST_BLOCK = 1 << 25
_BYTES_PER_COLUMN = 16_000
"""A wide table needs larger blocks, since pyarrow sets up each column anew for each."""
_HEAD_BYTES = 1 << 17
_ALIGNED_BYTES = 1 << 14
_MOST_COMMENTS = 1000
_WINDOW = 1 << 12
_LINE_END = re.compile(rb"\r\n?|\n")
_LINE_START = re.compile(rb"\S[^\r\n]{0,1000}")
_QUOTED = re.compile(r'"[^"]*("|$)')
_DECLARED_DELIMITER = re.compile(rb'"?sep=([\t;|,])"?[\r\n]')

_Record = tuple[int, int, list[str]]
"""Its first byte, its line and its cells."""


def read_delimited(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    """`content` is UTF-8."""
    if b"\n" not in content and b"\r" not in content and content.strip():
        raise InputError(
            "The file has one line only: send column names and a row for each run. With curl, "
            "use `--data-binary @FILE`, since `-d` removes the line breaks."
        )
    text = _Text(content, limits, options)
    if not options.delimiter and (rows := text.aligned_rows()):
        return read_rows(rows, limits, options, text.delimiter)
    head = text.head()
    grid = Grid([(line, row) for _, line, row in head], limits, options, text.delimiter)
    text.check_size(grid.width, head[-1][0])
    if data := head[grid.layout.first_data :]:
        text.position, text.line, _ = data[0]
    if not data or text.end - text.position <= SMALLEST_BLOCK:
        text.add_rows(grid, text.end)
        return grid.table()
    from vitalfew.tables.bulk import BulkReader, release_memory

    spelled_blanks = any(content.find(letter, text.position) >= 0 for letter in b"Nn")  # NA, null
    bulk = BulkReader(grid, text.delimiter, [row for *_, row in data[:4]], spelled_blanks)
    size = min(max(BLOCK_BYTES, _BYTES_PER_COLUMN * grid.width), _LARGEST_BLOCK)
    n_blocks = thread_count() * math.ceil(text.end / size / thread_count())
    try:
        _read_blocks(text, bulk, text.end, max(SMALLEST_BLOCK, text.end // n_blocks))
        return grid.table()
    finally:
        release_memory()


def _read_blocks(text: "_Text", bulk: "BulkReader", stop: int, size: int) -> None:
    """A block that is declined is tried in parts, so that one odd line slows only those near it."""
    if size < max(SMALLEST_BLOCK, 4 * bulk.grid.width):
        text.add_rows(bulk.grid, stop)
        return
    cuts = [text.position]
    while cuts[-1] < stop:
        cuts.append(min(stop, text.line_end(cuts[-1] + size)))
    blocks = parallel_map(lambda span: bulk.parse(text.whole_lines(*span)), pairwise(cuts))
    for (start, end), block in zip(pairwise(cuts), blocks, strict=True):
        if block and start == text.position:
            bulk.add(block, text.line)
            text.position, text.line = end, text.line + len(block.filled)
        else:
            _read_blocks(text, bulk, end, size // 8)


class _Text:
    """A file, a position in it, and the number of the line that starts there."""

    def __init__(self, content: bytes, limits: Limits, options: ReadOptions) -> None:
        self.content, self.limits = content, limits
        self.end = len(content) - content.endswith(b"\x1a")
        if options.last_row:
            ends = islice(_LINE_END.finditer(content), options.last_row - 1, None)
            self.end = next((end.end() for end in ends), self.end)
        declared = _DECLARED_DELIMITER.match(self.content)
        self.position, self.line = 0, 1
        for end in islice(
            _LINE_END.finditer(content), (options.header_row or 1 + bool(declared)) - 1
        ):
            self.position, self.line = end.end(), self.line + 1
        if options.delimiter:
            self.delimiter = DELIMITERS[options.delimiter]
        else:
            self.delimiter = declared[1].decode() if declared else _guess_delimiter(self._sample())
        self._empty_lines = re.compile(rb"[ \t\r\n%s]*[\r\n]" % self.delimiter.encode())

    def records(self, stop: int | None = None) -> Iterator[_Record]:
        """Those that start before `stop` and are not empty."""
        stop = stop or self.end
        reader = csv.reader(
            self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=False
        )
        while True:
            if empty := self._empty_lines.match(self.content, self.position, stop):
                self.position = empty.end()
                self.line += sum(map(empty[0].count, b"\r\n")) - empty[0].count(b"\r\n")
            start, line = self.position, self.line
            if start >= stop:
                return
            try:
                row = next(reader)
            except csv.Error:
                row = None
            if row is None or self.position > self.end:
                raise InputError(
                    f"A cell on line {line} never ends: close its quotation mark, or set the "
                    "option `delimiter`."
                )
            if not is_blank(row):
                yield start, line, row

    def add_rows(self, grid: Grid, stop: int) -> None:
        for _, line, row in self.records(stop):
            grid.add_row(line, row)

    def head(self) -> list[_Record]:
        """The first records, fewer if they are long. Comments do not count, up to a point."""
        head: list[_Record] = []
        n_plain = 0
        for record in islice(self.records(), _MOST_COMMENTS):
            if not is_rule(record[2]):
                head.append(record)
                n_plain += not COMMENT.match(record[2][0])
            if n_plain >= HEAD_ROWS or (len(head) >= 8 and record[0] - head[0][0] > _HEAD_BYTES):
                break
        return head

    def aligned_rows(self) -> list[list[str]] | None:
        """For every line, its cells: if they stand in columns, and spaces alone would mislead."""
        if self.delimiter != " ":
            return None
        start = self.content[self.position : min(self.end, self.position + _ALIGNED_BYTES)]
        lines = [line.decode(errors="replace") for line in start.splitlines()]
        if not needs_aligning(lines[: -1 if len(start) == _ALIGNED_BYTES else None]):
            return None
        self.check_size(len(lines[len(lines) // 2].split()), self.position - 1)
        rest = self.content[self.position : self.end].splitlines()
        rows = split_aligned([line.decode(errors="replace") for line in rest])
        return rows and [*[[]] * (self.line - 1), *rows]

    def whole_lines(self, start: int, stop: int) -> memoryview:
        """With a line break at the end, which a quotation that is left open then holds."""
        lines = memoryview(self.content)[start:stop]
        return lines if lines[-1] in b"\r\n" else memoryview(bytes(lines) + b"\n")

    def line_end(self, position: int) -> int:
        for start in range(position, self.end, _WINDOW):  # `find` is far quicker than a pattern
            ends = [self.content.find(end, start, start + _WINDOW) for end in b"\r\n"]
            if found := [at for at in ends if at >= 0]:
                return min(found) + 1 + self.content.startswith(b"\r\n", min(found))
        return self.end

    def check_size(self, width: int, last_start: int) -> None:
        """Refuses a file that is plainly too large, before any of it is stored.

        Lines are counted only if more of them like the last one read would pass the limit.
        """
        if self.end * width > self.limits.max_cells * (self.position - last_start):
            n_rows = max(self.content.count(b"\n"), self.content.count(b"\r"))
            if width > 1:  # many lines may be empty
                n_rows = min(n_rows, self.content.count(self.delimiter.encode()) // (width - 1))
            if (n_rows - HEAD_ROWS) * width > self.limits.max_cells:
                check_shape(n_rows - 1, width, self.limits)

    def _lines(self) -> Iterator[str]:
        while (start := self.position) < self.end:
            self.position, self.line = self.line_end(start), self.line + 1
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
        while len(lines) < HEAD_ROWS and (
            match := _LINE_START.search(self.content, position, self.end)
        ):
            if len(lines) >= 8 and position - self.position > _HEAD_BYTES:
                break
            if not COMMENT.match(line := match[0].decode(errors="replace")) or len(lines) < 8:
                lines.append(_QUOTED.sub("q", line)[:200])
            position = self.line_end(match.end())
        return lines


def _guess_delimiter(lines: list[str]) -> str:
    """Of those that most lines have, the one that sets the most numbers free."""
    plain = [line for line in lines if not COMMENT.match(line)] or lines
    # Runs hold more digits than letters, unlike the prose above and under them.
    runs = [line for line in plain if sum(map(str.isdigit, line)) > sum(map(str.isalpha, line))]
    last = (runs if len(runs) > 2 else plain)[-12:]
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
