"""The regression that every search solves, once the error model is taken out of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.linear.blocks import orthonormalize
from vitalfew.linear.tolerances import CONSTANT
from vitalfew.model.error_model import ErrorModel

_CELLS_AT_ONCE = 100_000


class Problem(NamedTuple):
    """Columns and response: whitened, centred, at length 1, and then freed of the forced terms."""

    columns: Floats
    y: Floats
    start: Ids
    """Term t has the columns from `start[t]` up to `start[t + 1]`. A forced term has none."""
    gram: Floats
    """Empty where it would be too large. Entries are then computed on demand."""
    cross: Floats
    """Each column's product with `y`."""
    lengths: Floats
    """What turns a column's coefficient into its term's coded effect."""
    base_rss: float
    floor: float
    """An RSS this small is an exact fit."""
    capacity: int
    """The most columns that a model can have."""
    total: float
    """The response's sum of squares, of which every RSS here is a share."""
    freedom: int
    """The degrees of freedom that the intercept and the forced terms leave."""


class Blocks(NamedTuple):
    """For each block of columns, an orthonormal basis of what they add to the intercept."""

    columns: Floats
    widths: Ints
    """A block that adds nothing keeps one column, of zeros."""
    lengths: Floats


def orthonormal_blocks(
    matrix: Floats, widths: Ints | Sequence[int], errors: ErrorModel, check: Callable[[], None]
) -> Blocks:
    """From coded columns, which it overwrites. `check` is called now and then."""
    unit, n_rows = errors.unit_intercept, matrix.shape[1]
    lengths = np.empty(len(matrix))
    step = _CELLS_AT_ONCE // n_rows + 1
    for start in range(0, len(matrix), step):
        piece = errors.whiten(matrix[start : start + step])
        levels = piece @ unit
        piece -= levels[:, None] * unit
        squares = np.vecdot(piece, piece)
        varies = squares > CONSTANT * (levels**2 + errors.typical_weight)
        lengths[start : start + step] = own = np.sqrt(np.where(varies, squares, np.inf))
        np.divide(piece, own[:, None], out=matrix[start : start + step])
        check()
    ranks, kept = np.array(widths, np.int64), np.ones(len(matrix), np.bool_)
    ends = ranks.cumsum()
    for block in np.flatnonzero(ranks > 1).tolist():
        rows = slice(ends[block] - ranks[block], ends[block])
        ranks[block] = max(orthonormalize(matrix[rows], matrix[:0]).sum(), 1)
        kept[rows.start + ranks[block] : rows.stop] = False
        lengths[rows] = np.linalg.norm(errors.intercept)
        check()
    if kept.all():
        return Blocks(matrix, ranks, lengths)
    return Blocks(matrix[kept], ranks, lengths[kept])
