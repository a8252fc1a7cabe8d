"""Columns that record how a run ended. One would pass for the cause of failure, and hide it.

A switch that fails at one level also tells which runs failed, so that alone drops no column.
"""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import beta

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.codes import FEWEST_TO_EXPLAIN, is_code
from vitalfew.data.nominal import MOST_LEVELS
from vitalfew.errors import quoted
from vitalfew.tables.spelling import number_label
from vitalfew.tables.table import Table

_SUCCEEDED = re.compile(
    r"ok(ay)?|completed?|finished|done|succe(ss|ssful|eded)|converged|terminated|pass(ed)?"
)
_FAILED = re.compile(
    r"fail|error|exception|crash|timeout|timedout|diverge|abort|abandon|killed|cancel|infeasible"
    r"|(not|non|un)(converge|success)"
)
_PENDING = re.compile(r"running|waiting|pending|queued|staged|candidate")
_CUT_SHORT = re.compile(r"pruned|(early)?stopped|killed|crashed|preempted")
_STATUS = re.compile(r"(run|trial|job|exit|solver)?(state|status)")
_OUTCOME = re.compile(
    r".*(status|(exit|return|error|err|ret)(code|flag)|message|msg|reason|exception|traceback)"
    r"|(is|has)?(error|err|fail|failed|failure|crashed|success|succeeded|ok|converged|valid"
    r"|feasible|completed|finished|done)|exit|rc|outcome|stderr"
)
_FALSE_ALARM = 0.001
_MOST_NOTES = 8


def status_columns(table: Table) -> list[str]:
    """By name and labels, whether or not a run failed: a `state` may also be solid or liquid."""
    return [
        name
        for name, labels in table.levels.items()
        if _STATUS.fullmatch(_key(name)) and _tell_of_outcomes(list(map(_key, labels)))
    ]


def unfinished_runs(table: Table, statuses: Sequence[str], y: Floats) -> dict[str, Flags]:
    """By reason, the runs that did not fail, and yet have no final response."""
    unfinished = {}
    for name in statuses:
        for code, label in enumerate(table.levels[name]):
            if (pending := _PENDING.fullmatch(_key(label))) or _CUT_SHORT.fullmatch(_key(label)):
                rows = table.values[table.names.index(name)] == code
                unfinished[f"not finished: {label}"] = rows if pending else rows & ~np.isnan(y)
    return unfinished


def outcome_columns(
    table: Table, candidates: Sequence[int], responses: Sequence[int], inputs: set[str]
) -> tuple[list[int], list[int]]:
    """The candidates that record failure, and those that may. None is among the `inputs`."""
    records: set[int] = set()
    doubtful: set[int] = set()
    for response, failed in _failures(table, responses):
        found = _records_of(table, np.array(candidates), response, failed, inputs)
        records.update(found[0])
        doubtful.update(found[1])
    return sorted(records), sorted(doubtful - records)


def switch_notes(table: Table, predictors: Sequence[int], responses: Sequence[int]) -> list[str]:
    """Most methods see only the runs that succeeded, in which such a switch may be constant."""
    notes = []
    for response, failed in _failures(table, responses):
        settings = table.values[:, failed.argmax()]
        parts = ((table.values == settings[:, None]) == failed).all(axis=1)
        for at in np.intersect1d(np.flatnonzero(parts), predictors).tolist():
            name, value = table.names[at], settings[at]
            labels = table.levels.get(name)
            level = quoted(labels[int(value)]) if labels else number_label(value)
            notes.append(
                f"The runs with no result for {quoted(table.names[response])} are exactly "
                f"those with {quoted(name)} at {level}."
            )
    return notes[:_MOST_NOTES]


def _failures(table: Table, responses: Sequence[int]) -> Iterator[tuple[int, Flags]]:
    """Of each response with enough of them to ask why."""
    for at in responses:
        y = table.values[at]
        if FEWEST_TO_EXPLAIN <= (failed := np.isnan(y) | is_code(y)).sum() < len(y):
            yield at, failed


def _records_of(
    table: Table, columns: Ints, response: int, failed: Flags, inputs: set[str]
) -> tuple[list[int], list[int]]:
    good, bad = (table.values[np.ix_(columns, np.flatnonzero(rows))] for rows in (~failed, failed))
    varies = np.fmin.reduce(good, axis=1) < np.fmax.reduce(good, axis=1)
    # Where failed runs lack all their settings too, an empty cell marks no output.
    logged = not np.isnan(bad[varies]).all()
    no_bad, no_good = np.isnan(bad).all(axis=1), np.isnan(good).all(axis=1)
    by_gaps = (no_bad & logged & ~np.isnan(good).any(axis=1)) | (no_good & ~no_bad)
    by_value = (_has_own_value(good, bad) | _has_own_value(bad, good)) & ~no_bad & ~no_good
    free = np.array([table.names[at] not in inputs for at in columns.tolist()])
    named = np.zeros(len(columns), np.bool_)
    for at in np.flatnonzero(free & (by_gaps | by_value)).tolist():
        named[at] = _reads_as_outcome(table, table.names[columns[at]], good[at, 0], bad[at])
    switches = by_value & ~named
    if not switches.any():  # Else a switch explains the gaps, as of its conditional parameters.
        return columns[named | (by_gaps & free)].tolist(), []
    others = varies & ~by_value & ~by_gaps
    # Inputs stand on one side of the response, and a switch has few levels.
    apart = ~np.isin(columns > response, columns[others] > response) & others.any()
    n_levels = np.array([len(np.unique(each)) for each in good[switches]])
    apart[switches] |= n_levels > max(MOST_LEVELS, good.shape[1] / 2)
    doubtful = switches & free & (apart | _limits_part(good[others], bad[others]))
    return columns[named].tolist(), columns[doubtful].tolist()


def _has_own_value(runs: Floats, rest: Floats) -> Flags:
    """For each column, whether the `runs` all have one value, which none of the `rest` has."""
    return np.asarray((runs == runs[:, :1]).all(axis=1) & (rest != runs[:, :1]).all(axis=1))


def _reads_as_outcome(table: Table, name: str, good: float, bad: Floats) -> bool:
    """`good` and `bad` are its values in the runs that succeeded and failed."""
    if _OUTCOME.fullmatch(_key(name)):
        return True
    if not (labels := table.levels.get(name)):
        return False
    if not np.isnan(good) and _SUCCEEDED.fullmatch(_key(labels[int(good)])):
        return True
    codes = np.unique(bad[~np.isnan(bad)]).astype(int).tolist()
    return bool(codes) and all(_FAILED.search(_key(labels[code])) for code in codes)


def _limits_part(good: Floats, bad: Floats) -> bool:
    """Whether limits on one or two columns part the failed runs from the rest, beyond chance.

    To correlate with failure is too little, as a switch does so when an optimizer converges.
    """
    low, high = (end.reduce(good, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
    if not len(outside := (bad < low) | (bad > high)):
        return False
    left = ~outside[outside.sum(axis=1).argmax()]
    n_bad, n_limits = bad.shape[1], 4 if left.any() else 2
    ways = len(bad) ** (n_limits // 2) * math.comb(n_bad + n_limits - 1, n_limits - 1)
    chance = ways * good.shape[1] * beta(n_bad + 1, good.shape[1])
    return bool(chance < _FALSE_ALARM and outside[:, left].all(axis=1).any())


def _tell_of_outcomes(keys: list[str]) -> bool:
    others = [key for key in keys if not _SUCCEEDED.fullmatch(key)]
    return len(others) < len(keys) and all(
        _FAILED.search(key) or _PENDING.fullmatch(key) or _CUT_SHORT.fullmatch(key)
        for key in others
    )


def _key(text: str) -> str:
    """Optuna's states may be written `TrialState.COMPLETE`."""
    return re.sub(r"^trialsta(te|tus)\.|[\W_]", "", text.casefold())
