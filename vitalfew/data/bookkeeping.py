"""Recognises the columns that keep track of runs, and so are no predictors."""

import re

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.tables.table import Table

_NUMBER = r"(order|ord|roder|number|num|no|nr|id|index|#)"
_RUN = r"(run|trial|exp|expt|experiment|obs|observation|eval|row|case|sim|simulation|test|sample)"
_COUNTER = re.compile(
    rf"({_RUN}|std|standard){_NUMBER}(instdorder)?|run|corrida|essai|versuch|ordencorrida|ordenest"
)
_PERHAPS_COUNTER = re.compile(rf"{_RUN}|{_NUMBER}|std|idx|n°|nº")
_MARKERS = {
    "centerpt": "marks the centre points",
    "centrept": "marks the centre points",
    **dict.fromkeys(("pttype", "pointtype", "spacetype", "buildtype"), "marks the kind of run"),
    "incl/excl": "marks the runs to include",
    "runnostdrp": "run counter",
}
"""What Minitab, Design-Expert, MODDE and R's DoE.base add to a design."""
_SEPARATORS = str.maketrans("", "", " _.-%[]")
_KNOWN_START = re.compile(
    r"[%_ \[]*(r[uo]|t[re]|e[xvs]|o|c[aeo]|ve|s[iatp]|n|i|#|p[to]|bu)", re.IGNORECASE
)
_PATTERN = re.compile(r"[-−+0aA]+")
_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}\b.*|\d\d?:\d\d.*|\w{3,9} \d\d?, \d{4}")
_DATE_NAMES = ("date", "day", "datum", "fecha", "timestamp", "datetime")
_SERIAL_DATES = (32_874, 54_789)
"""How a spreadsheet counts the days from 1990 to 2050."""
_MOST_DATES = 12
"""Up to so many dates may be blocks."""


def bookkeeping_columns(table: Table) -> dict[str, str]:
    """Name to reason."""
    reasons = {}
    for at, name in enumerate(table.names):
        key = name.casefold().translate(_SEPARATORS) if _KNOWN_START.match(name) else ""
        if key in _MARKERS:
            reasons[name] = _MARKERS[key]
        elif name in table.levels:
            if reason := _text_reason(table, at):
                reasons[name] = reason
        elif key and _counts_runs(key, table.values[at]):
            reasons[name] = "run counter"
        elif name.lower().endswith(_DATE_NAMES) and _holds_serial_dates(table.values[at]):
            reasons[name] = "dates or times"
    if "[run number]" in table.names:
        reasons["[run number]"] = "run counter"  # however few runs have their steps listed
        reasons |= {
            name: "NetLogo's clock" for name in ("[step]", "[steps]") if name in table.names
        }
    if table.row_names is not None:
        reasons[table.row_names] = "row names"
    return reasons


def is_dakota(table: Table) -> bool:
    return table.names[0] in ("eval_id", "%eval_id")


def _counts_runs(key: str, column: Floats) -> bool:
    """Needs name and values: a column of an integer Latin hypercube also runs from 1 to n."""
    certain = _COUNTER.fullmatch(key)
    if not certain and not _PERHAPS_COUNTER.fullmatch(key):
        return False
    values = column[~np.isnan(column)]
    if len(values) == 0 or values.min() < 0 or (values != values.round()).any():
        return False
    n_distinct = len(np.unique(values))
    if certain:  # it may start again in each block or replicate
        return n_distinct >= min(4, len(values))
    in_order = (np.diff(values) > 0).all() and key != "order"
    return n_distinct == len(values) and bool(in_order or np.ptp(values) < 1.25 * len(values))


def _holds_serial_dates(column: Floats) -> bool:
    values = column[~np.isnan(column)]
    too_many = len(np.unique(values)) > min(_MOST_DATES, max(4, len(values) / 2))
    return too_many and bool(_SERIAL_DATES[0] <= values.min() <= values.max() < _SERIAL_DATES[1])


def _text_reason(table: Table, at: int) -> str | None:
    labels = table.levels[table.names[at]]
    if table.names[at] == "interface" and is_dakota(table):
        return "Dakota's interface name"
    if table.names[at] == "Pattern" and all(map(_PATTERN.fullmatch, labels)):
        return "JMP's pattern of the factors' levels"
    n_filled = np.count_nonzero(~np.isnan(table.values[at]))
    mostly_distinct = len(labels) > max(4, n_filled / 2)
    if (mostly_distinct or len(labels) > _MOST_DATES) and all(map(_DATE.fullmatch, labels[:50])):
        return "dates or times"
    if mostly_distinct or len(labels) == n_filled > 2:
        return "identifier: most rows have a label of their own"
    if 2 * len(labels) > n_filled and 2 * n_filled < table.n_rows:
        return "remarks: most rows have none, and few are alike"
    return None
