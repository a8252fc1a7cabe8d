"""Kernels on blocks: the few columns, one per row of an array, that stand for one term."""

import math

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.compiled import ANY_ORDER, kernel
from vitalfew.linear.tolerances import SPANNED


@kernel(fastmath=ANY_ORDER)
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@kernel
def orthonormalize(columns: Floats, basis: Floats) -> Flags:
    """Gram–Schmidt in place, against an orthonormal `basis` too.

    The columns that add something move to the front. Returns which they were.
    """
    kept = np.zeros(len(columns), np.bool_)
    count = 0
    for index in range(len(columns)):
        column = columns[index]
        before = after = dot(column, column)
        for _ in range(2):
            start = after
            for other in range(len(basis) + count):
                unit = basis[other] if other < len(basis) else columns[other - len(basis)]
                overlap = dot(unit, column)
                for row in range(len(column)):
                    column[row] -= overlap * unit[row]
            after = dot(column, column)
            if after > 1e-4 * start:  # Else rounding matters, and a second pass removes it.
                break
        if after > SPANNED * before:
            scale = 1 / math.sqrt(after)
            for row in range(len(column)):
                column[row] *= scale
            for row in range(len(column) if count < index else 0):
                columns[count, row] = column[row]
            kept[index] = True
            count += 1
    return kept


@kernel
def block_gains(overlaps: Floats, scores: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """The fall in RSS, and its degrees of freedom, from adding a block up to each of its columns.

    Blocks are orthonormal and begin at `starts`. `overlaps` holds each column's products with the
    model's basis, and `scores` its product with the residual.
    """
    gains, dfs = np.empty(len(scores)), np.empty(len(scores), np.int64)
    widest = 0
    for block in range(len(starts) - 1):
        widest = max(widest, starts[block + 1] - starts[block])
    factor, solved = np.empty((widest, widest)), np.empty(widest)
    members = np.empty(widest, np.int64)
    for block in range(len(starts) - 1):
        gain, rank = 0.0, 0
        for column in range(starts[block], starts[block + 1]):
            # One more row of the Cholesky factor of I - overlaps @ overlaps.T.
            left, score = 1 - dot(overlaps[column], overlaps[column]), scores[column]
            for earlier in range(rank):
                entry = -dot(overlaps[column], overlaps[members[earlier]])
                for inner in range(earlier):
                    entry -= factor[rank, inner] * factor[earlier, inner]
                factor[rank, earlier] = entry = entry / factor[earlier, earlier]
                left -= entry * entry
                score -= entry * solved[earlier]
            if left > 10 * SPANNED:
                factor[rank, rank] = math.sqrt(left)
                solved[rank], members[rank] = score / factor[rank, rank], column
                gain += solved[rank] ** 2
                rank += 1
            gains[column], dfs[column] = gain, rank
    return gains, dfs
