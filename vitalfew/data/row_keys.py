"""Hashes of rows, by which equal settings are found without comparing them."""

import numpy as np

from vitalfew.arrays import Floats, Ints

_CELLS_AT_ONCE = 30_000
_FIRST_COLUMNS = 4


def cell_keys(values: Floats, variable: int | Ints) -> Ints:
    """Equal for equal values of one variable. Empty cells are equal, and so are 0 and -0."""
    bits = np.fmin(values + 0.0, np.inf).view(np.int64)
    bits += variable
    mixed = bits.view(np.uint64)
    for shift in (32, 29, 32):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(shift)
    return bits


def row_keys(x: Floats, variables: Ints, rows: Ints | slice = slice(None)) -> Ints:
    """The sum of each row's `cell_keys`, from which one variable's part can be subtracted."""
    keys = np.zeros(x.shape[1], np.int64)[rows]
    step = _CELLS_AT_ONCE // max(len(keys), 1) + 1
    for start in range(0, len(variables), step):
        part = variables[start : start + step]
        keys += cell_keys(x[part][:, rows], part[:, None]).sum(axis=0)
    return keys


def row_labels(x: Floats) -> Ints:
    """A label for each row, from 0 in order of first appearance, which equal rows share."""
    keys, tied = np.zeros(x.shape[1], np.int64), np.arange(x.shape[1])
    start, stop = 0, max(_FIRST_COLUMNS, _CELLS_AT_ONCE // 10 // len(tied))
    # A few columns tell most rows apart, which spares a pass over the table.
    while start < len(x):
        keys[tied] += row_keys(x, np.arange(start, min(stop, len(x))), tied)
        order = tied[np.argsort(keys[tied])]
        same = keys[order[1:]] == keys[order[:-1]]
        if not same.any():
            return np.arange(len(keys))
        tied = np.sort(order[np.append(same, False) | np.append(False, same)])
        start, stop = stop, 2 * stop
    _, firsts, labels = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[labels]
