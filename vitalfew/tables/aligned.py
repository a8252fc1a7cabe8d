"""Text that is laid out in columns for the eye, where a space may also be part of a cell."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from vitalfew.tables.spelling import COMMENT, RULE, looks_numeric

Span = tuple[int, int]

_GUTTER = re.compile(r"\s{2,}")


def needs_aligning(lines: Sequence[str]) -> bool:
    """Whether these first lines of a file split otherwise by position than at every space."""
    rows = split_aligned(lines)
    pairs = zip(rows or (), lines, strict=False)
    return any(len(row) > 1 and row != line.split() for row, line in pairs)


def split_aligned(lines: Sequence[str]) -> list[list[str]] | None:
    """The cells of each line, or None if they do not stand in columns under their names."""
    lines = [line.expandtabs().rstrip() for line in lines]
    table, header = _table_lines(lines)
    data = [lines[at] for at in table if at != header]
    if header is None or not any("  " in lines[at] for at in table) or '"' in "".join(data):
        return None
    widths = {len(line.split()) for line in data}
    names = _GUTTER.split(lines[header].strip())
    if widths == {len(names)}:
        return [_split_like(line, len(names), at > header) for at, line in enumerate(lines)]
    spans = _columns([lines[header]], data)
    if len(both := _columns(lines[max(0, header - 1) : header + 1], data)) == len(spans):
        spans = both  # names over their units
    if widths == {len(lines[header].split())} != {len(spans)}:
        return None
    rows = [_cut(line, spans) for line in lines]
    crowded = any(_count_numbers(cell) > 1 for at in table if at != header for cell in rows[at])
    return None if crowded or len(spans) < 2 or not all(rows[header][1:]) else rows


def _table_lines(lines: Sequence[str]) -> tuple[list[int], int | None]:
    """The lines of the runs and of their names, and which of them has the names."""
    counts = [0 if COMMENT.match(line) else _count_numbers(line) for line in lines]
    weights = Counter(counts)
    usual = max(weights, key=lambda count: count * weights[count], default=0)
    pairs = enumerate(pairwise(counts))
    first = next((at for at, pair in pairs if usual and pair == (usual, usual)), None)
    if first is None:
        return [], None
    most_words = 2 * len(lines[first].split())

    def is_run(at: int) -> bool:
        return 2 * counts[at] >= usual and len(lines[at].split()) <= most_words

    above = range(first - 1, -1, -1)
    filled = [at for at in above if lines[at].strip() and not RULE.fullmatch(lines[at])]
    header = next(iter(filled[len([*takewhile(is_run, filled)]) :]), None)
    if header is None:
        return [], None
    return [header, *filter(is_run, range(header + 1, len(lines)))], header


def _count_numbers(text: str) -> int:
    return sum(map(looks_numeric, text.split(maxsplit=200)))


def _split_like(line: str, width: int, may_be_run: bool) -> list[str]:
    if len(cells := _GUTTER.split(line.strip())) == width:
        return cells
    return line.split() if may_be_run and len(line.split()) == width else [line.strip()]


def _columns(headings: Sequence[str], data: Sequence[str]) -> list[Span]:
    """What lies between the gutters. A part with no name or no values joins its neighbour."""
    named, used = _ink(headings), _ink(data)
    spans: list[Span] = []

    def is_whole(start: int, stop: int) -> bool:
        is_index = start == 0 and all(line[:stop].strip().isdigit() for line in data)
        return is_index or ("1" in named[start:stop] and "1" in used[start:stop])

    def starts_column(start: int, stop: int) -> bool:
        """Names that are flush right may be set apart by one space only."""
        name_end = (named.ljust(stop, "0") + "00").index("00", start)
        follows_values = used[start - 2 : start - 1] == "1"
        return is_whole(start, stop) or (follows_values and is_whole(start, name_end))

    for part in re.finditer("1+", _ink([*headings, *data])):
        adjoins = spans and spans[-1][1] + 1 == part.start()
        if adjoins and not (is_whole(*spans[-1]) and starts_column(*part.span())):
            spans[-1] = (spans[-1][0], part.end())
        else:
            spans.append(part.span())
    return spans


def _ink(lines: Sequence[str]) -> str:
    """A 1 for each position at which any line has something."""
    bits = 0
    for line in lines:
        bits |= int("0" + re.sub(r"\s", "0", re.sub(r"\S", "1", line))[::-1], 2)
    return f"{bits:b}"[::-1]


def _cut(line: str, spans: Sequence[Span]) -> list[str]:
    """A line that runs across a gutter, as a title does, stays whole."""
    cells = [line[start:stop].strip() for start, stop in spans]
    return cells if " ".join(cells).split() == line.split() else [line.strip()]
