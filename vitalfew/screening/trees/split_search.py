"""Kernels that find each variable's best cut within a node of a regression tree.

Row j of `order` lists the node's rows by ascending `x[j]`, with empty cells last. A cut after
position i sends the rows `order[j, : i + 1]` to the low side.
"""

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.compiled import kernel


@kernel
def best_cuts(x: Floats, order: Ids, y: Floats, min_leaf: int) -> tuple[Floats, Ints]:
    """The largest fall in the sum of squares, and the position of that cut."""
    gains, positions = np.zeros(len(x)), np.zeros(len(x), np.int64)
    for column in range(len(x)):
        values, rows = x[column], order[column]
        filled, total = 0, 0.0
        for row in rows:
            if values[row] == values[row]:
                filled += 1
                total += y[row]
        mean, low_sum = total / max(filled, 1), 0.0
        for position in range(filled - min_leaf):
            low_sum += y[rows[position]] - mean
            low = position + 1
            if low >= min_leaf and values[rows[position]] < values[rows[low]]:
                gain = low_sum * low_sum * filled / (low * (filled - low))
                if gain > gains[column]:
                    gains[column], positions[column] = gain, position
    return gains, positions


@kernel
def best_mimics(x: Floats, order: Ids, sides: Floats) -> tuple[Floats, Ints]:
    """The most rows that a cut sends the same way as `sides`, and the position of that cut.

    `sides` is -1 for low, 1 for high and 0 for unknown. The count is negative if the cut's own
    sides must be swapped. Like rpart, it considers cuts with two rows or more on each side.
    """
    agreements, positions = np.zeros(len(x)), np.zeros(len(x), np.int64)
    for column in range(len(x)):
        values, rows = x[column], order[column]
        known = agreeing = 0.0
        for row in rows:
            if values[row] == values[row]:
                known += abs(sides[row])
                agreeing += sides[row] > 0
        passed = 0.0
        for position in range(len(rows) - 1):
            agreeing -= sides[rows[position]]
            passed += abs(sides[rows[position]])
            if 2 <= passed <= known - 2 and values[rows[position]] < values[rows[position + 1]]:
                best = agreeing if 2 * agreeing >= known else agreeing - known
                if abs(best) > abs(agreements[column]):
                    agreements[column], positions[column] = best, position
    return agreements, positions
