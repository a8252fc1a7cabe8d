"""Terms that the data cannot tell apart."""

from collections.abc import Iterator

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.linear.blocks import SPANNED as RANK_TOLERANCE


def substitutes(columns: Floats, start: Ids | Ints, model: list[int]) -> Iterator[tuple[int, int]]:
    """Each (term of the model, other term) whose exchange leaves the fit exactly as it is.

    Term t has the rows `start[t]` to `start[t + 1]` of `columns`, each of length 1 or 0.
    """
    own = [column for term in model for column in range(start[term], start[term + 1])]
    if not own:
        return
    basis, upper = np.linalg.qr(columns[own].T)
    parts = columns @ basis
    norms = np.einsum("ij,ij->i", columns, columns)
    spanned = (norms - np.einsum("ij,ij->i", parts, parts) < RANK_TOLERANCE) & (
        norms > RANK_TOLERANCE
    )
    spanned[own] = False
    if not spanned.any():
        return
    widths = np.diff(start)
    owners = np.repeat(np.arange(len(widths)), widths)
    whole = np.bincount(owners[spanned], minlength=len(widths)) == widths
    for other in np.flatnonzero(whole & (widths > 0)).tolist():
        weights = np.linalg.solve(upper, parts[start[other] : start[other + 1]].T)
        for term in model:
            block = weights[owners[own] == term]
            if len(block) == widths[other] and np.linalg.svd(block, compute_uv=False)[-1] > 1e-6:
                yield term, other
