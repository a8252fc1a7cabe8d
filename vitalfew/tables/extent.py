"""Tells a table from the comments among its rows, and from what stands beside and under it."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from vitalfew.arrays import Flags
from vitalfew.errors import listed, quoted
from vitalfew.tables.cells import as_text
from vitalfew.tables.footer import count_runs, doubtful_run
from vitalfew.tables.sheet import Sheet
from vitalfew.tables.spelling import COMMENT, RULE
from vitalfew.tables.summaries import is_sum

_SUBTOTAL = re.compile(r"(?i)\b(sub-?)?total\b")


def find_table(
    sheet: Sheet, headings: Sequence[Sequence[str]], unit: str, find_end: bool
) -> tuple[Sheet, list[str]]:
    """The table, and notes on all that it leaves out. `unit` is what the file calls a row."""
    notes = []
    if len(lines := sheet.lines[inserted := _inserted_rows(sheet, headings)]):
        sheet = sheet.with_rows(~inserted)
        notes.append(f"Skipped comments, headings or subtotals: {unit} {_numbered(lines)}.")
    if "" in sheet.header and (beside := _columns_beside(sheet)):
        notes.append(_beside_note(sheet.with_columns(beside)))
        sheet = _without_empty_rows(sheet, sorted({*range(len(sheet.header))} - {*beside}))
    if find_end and (end := count_runs(sheet)) < sheet.n_rows:
        start = next((as_text(cell) for cell in sheet.row(end) if cell is not None), "")
        notes.append(
            f"Skipped {unit} {sheet.lines[end]}, which starts {quoted(start)}, and all under it: "
            "totals or remarks, not runs. The option `last_row` sets where the table ends."
        )
        sheet = sheet.with_rows(slice(end))
    if find_end and (doubtful := doubtful_run(sheet)) is not None:
        notes.append(
            f"Kept {unit} {sheet.lines[doubtful]} as a run, though it equals the sums or means of "
            f"the runs above it. If it is no run, set `last_row` to {sheet.lines[doubtful - 1]}."
        )
    return sheet.without_unused_columns(), notes


def _numbered(places: Iterable[int]) -> str:
    return listed(places).replace("'", "")


def _inserted_rows(sheet: Sheet, headings: Sequence[Sequence[str]]) -> Flags:
    """Comments, ruled lines, subtotals, and the names or units once more."""
    inserted = np.zeros(sheet.n_rows, np.bool_)
    lead = next((at for at, name in enumerate(sheet.header) if name), 0)
    starts = {heading[lead] for heading in headings if lead < len(heading)}
    suspects = sheet.rows_where(lead, lambda word: word in starts or RULE.fullmatch(word))
    n_words = sheet.is_word[:, suspects].sum(axis=0)
    n_filled = np.count_nonzero(~np.isnan(sheet.values[:, suspects]), axis=0)
    for at in suspects[2 * n_words > n_filled].tolist():
        cells = [as_text(cell) for cell in sheet.row(at)]
        inserted[at] = cells in headings or RULE.fullmatch(" ".join(cells)) is not None
    comments = sheet.rows_where(0, COMMENT.match)
    if (
        np.count_nonzero(sheet.is_word[0] & ~inserted) > len(comments)
        or len(comments) == sheet.n_rows
    ):
        # Among labels, '#2' and '%NaCl' may be labels too.
        numbers = ~sheet.is_word[:, comments] & ~np.isnan(sheet.values[:, comments])
        spaced = [sheet.words[int(code)][1:2] == " " for code in sheet.values[0, comments]]
        is_rare = np.array(spaced, np.bool_) & (2 * len(comments) < sheet.n_rows)
        comments = comments[is_rare | ~numbers.any(axis=0)]
    inserted[comments] = True
    start = 0
    for at in sheet.rows_where(lead, _SUBTOTAL.search).tolist():
        if not is_sum(sheet, at, slice(start, at)):
            break
        inserted[at], start = True, at + 1
    return inserted


def _columns_beside(sheet: Sheet) -> list[int]:
    """Empty columns divide a sheet into panels. The fullest is the table, or part of it."""
    counts = np.count_nonzero(~np.isnan(sheet.values), axis=1)
    is_part = [
        bool(name) or 2 * count > counts.max()
        for name, count in zip(sheet.header, counts, strict=True)
    ]
    panels = [[*ats] for part, ats in groupby(range(len(counts)), is_part.__getitem__) if part]
    if not panels:
        return []
    main = max(panels, key=lambda panel: counts[panel].sum())
    core = _without_empty_rows(sheet, main)
    end = count_runs(core)
    # With the row under the runs, which shows whether a panel goes on alone.
    under = core.lines[end - 1] + 1 if end else 0
    overhang = (sheet.lines == under) & ~sheet.filled(main)
    runs = sheet.with_rows(np.isin(sheet.lines, core.lines[:end]) | overhang)
    kept = [
        at for panel in panels if panel is main or _continues(runs, panel, main) for at in panel
    ]
    others = sorted({*range(len(counts))} - {*kept})
    inside = range(kept[0], kept[-1])
    return [
        at for at in others if sheet.header[at] or (at not in inside and runs.filled([at]).any())
    ]


def _continues(runs: Sheet, panel: list[int], main: list[int]) -> bool:
    """Whether a panel has more columns of the same runs, and is no summary or legend."""
    filled = runs.filled(panel)
    if (filled == runs.filled(main)).all() or not filled.any():
        return True
    labels = runs.values[panel[0], runs.is_word[panel[0]]]
    is_list = len(np.unique(labels)) == filled.sum()
    ends_early = not filled[len(filled) // 2 :].any()
    return all(runs.header[at] for at in panel) and not is_list and not ends_early


def _without_empty_rows(sheet: Sheet, columns: list[int]) -> Sheet:
    return sheet.with_columns(columns).with_rows(sheet.filled(columns))


def _beside_note(beside: Sheet) -> str:
    cells = [
        *beside.header,
        *(cell for at in range(min(9, beside.n_rows)) for cell in beside.row(at)),
    ]
    shown = [as_text(cell) for cell in cells if cell not in ("", None)]
    numbers = _numbered(at + 1 for at in beside.positions)
    return f"Skipped what stands beside the table, in column {numbers}: {listed(shown[:3])}."
