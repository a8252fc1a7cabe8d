"""The shapes that a variable's effect may take, as a block of orthonormal columns."""

import math

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.compiled import kernel
from vitalfew.linear.blocks import orthonormalize
from vitalfew.screening.quantile_groups import group_tops

_KNOT_ORDER = (3, 1, 5, 0, 2, 4, 6)
"""Octiles, quartiles first, so that a block's first five columns are a coarser spline."""


@kernel
def spline_blocks(z: Floats, width: int) -> tuple[Floats, Ints]:
    """The orthonormal blocks of standardized variables, one after another, and their widths.

    A block has up to `width` columns: a line, a parabola, then ever finer quadratic splines.
    """
    n = z.shape[1]
    columns, widths = np.empty((len(z) * width, n)), np.zeros(len(z), np.int64)
    intercept = np.empty((1, n))
    for row in range(n):
        intercept[0, row] = 1 / math.sqrt(n)
    used = 0
    for variable in range(len(z)):
        count = _fill_spline(z[variable], columns[used : used + width])
        for kept in orthonormalize(columns[used : used + count], intercept):
            widths[variable] += kept
        used += widths[variable]
    return columns[:used], widths


@kernel(inline="always")
def _fill_spline(z: Floats, block: Floats) -> int:
    """Returns how many of the block's columns it filled."""
    for row in range(len(z)):
        block[0, row] = z[row]
    if len(block) == 1:
        return 1
    for row in range(len(z)):
        block[1, row] = z[row] * z[row]
    if len(block) == 2:
        return 2
    tops = group_tops(z, len(_KNOT_ORDER) + 1)
    used = 2
    for position in _KNOT_ORDER:
        if used < len(block) and position < len(tops) - 1:
            knot = tops[position]
            # Bending on the side away from the mean keeps the column unlike the parabola.
            outwards = 1.0 if knot > 0 else -1.0
            for row in range(len(z)):
                gap = outwards * (z[row] - knot)
                block[used, row] = gap * gap if gap > 0 else 0.0
            used += 1
    return used if len(tops) > 2 else 1
