"""Kernels that find each variable's best cut within a node of a regression tree.

Row j of `order` lists the node's rows by ascending `x[j]`, with empty cells last. A cut after
position i sends the rows `order[j, : i + 1]` to the low side.
"""

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.compiled import kernel, unsigned


@kernel
def best_cuts(x: Floats, order: Ids, y: Floats, min_leaf: int) -> tuple[Floats, Ints]:
    """The largest fall in the sum of squares, and the position of that cut."""
    gains, positions = np.zeros(len(x)), np.zeros(len(x), np.int64)
    whole = 0.0
    for row in order[0]:
        whole += y[row]
    for column in range(len(x)):
        values, rows = x[column], order[column]
        filled, total = _count_filled(values, rows), whole
        for row in rows[filled:]:
            total -= y[row]
        mean, low_sum, best = total / max(filled, 1), 0.0, 0.0
        for position in range(filled - min_leaf):
            low_sum += y[unsigned(rows[position])] - mean
            low = position + 1
            # Few cuts beat the best so far, so only those are divided out and checked for a tie.
            better = low_sum * low_sum > best * (low * (filled - low))
            if better and low >= min_leaf and values[rows[position]] < values[rows[low]]:
                best = low_sum * low_sum / (low * (filled - low))
                gains[column], positions[column] = best * filled, position
    return gains, positions


@kernel
def best_mimics(x: Floats, order: Ids, sides: Floats) -> tuple[Floats, Ints]:
    """The most rows that a cut sends the same way as `sides`, and the position of that cut.

    `sides` is -1 for low, 1 for high and 0 for unknown. The count is negative if the cut's own
    sides must be swapped. Like rpart, it considers cuts with two rows or more on each side.
    """
    agreements, positions = np.zeros(len(x)), np.zeros(len(x), np.int64)
    all_known = all_high = 0.0
    for row in order[0]:
        all_known += abs(sides[row])
        all_high += sides[row] > 0
    for column in range(len(x)):
        values, rows = x[column], order[column]
        filled, known, agreeing = _count_filled(values, rows), all_known, all_high
        for row in rows[filled:]:
            known -= abs(sides[row])
            agreeing -= sides[row] > 0
        passed = most = 0.0
        for position in range(filled - 1):
            side = sides[unsigned(rows[position])]
            agreeing -= side
            passed += abs(side)
            better = max(agreeing, known - agreeing) > most and 2 <= passed <= known - 2
            if better and values[rows[position]] < values[rows[position + 1]]:
                most = max(agreeing, known - agreeing)
                agreements[column] = most if most == agreeing else -most
                positions[column] = position
    return agreements, positions


@kernel
def partition(order: Ids, is_high: Flags, low: Ids, high: Ids) -> None:
    """Fills in the orders of both children."""
    # Each row goes to both, and only one moves on: a branch would be guessed wrong half the time.
    lows, highs = np.empty(order.shape[1], np.int32), np.empty(order.shape[1], np.int32)
    for column in range(len(order)):
        n_low = n_high = unsigned(0)
        for row in order[column]:
            lows[n_low] = highs[n_high] = row
            n_high += unsigned(is_high[unsigned(row)])
            n_low += unsigned(not is_high[unsigned(row)])
        for at in range(low.shape[1]):
            low[column, at] = lows[at]
        for at in range(high.shape[1]):
            high[column, at] = highs[at]


@kernel
def _count_filled(values: Floats, rows: Ids) -> int:
    count = len(rows)
    while count and np.isnan(values[rows[count - 1]]):
        count -= 1
    return count
