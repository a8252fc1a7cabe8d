"""Terms that the data cannot tell apart."""

from collections.abc import Iterator

import numpy as np

from vitalfew.search.cholesky import RANK_TOLERANCE
from vitalfew.search.space import Space


def substitutes(space: Space, model: list[int]) -> Iterator[tuple[int, int]]:
    """Each (term of the model, other term) whose exchange leaves the fit exactly as it is."""
    design = space.design
    own = [column for term in model for column in range(design.start[term], design.start[term + 1])]
    if not own:
        return
    basis, upper = np.linalg.qr(design.columns[own].T)
    parts = design.columns @ basis
    norms = np.einsum("ij,ij->i", design.columns, design.columns)
    spanned = (norms - np.einsum("ij,ij->i", parts, parts) < RANK_TOLERANCE) & (
        norms > RANK_TOLERANCE
    )
    spanned[own] = False
    if not spanned.any():
        return
    widths = np.diff(design.start)
    owners = np.repeat(np.arange(space.n_terms), widths)
    whole = np.bincount(owners[spanned], minlength=space.n_terms) == widths
    for other in np.flatnonzero(whole & (widths > 0)).tolist():
        weights = np.linalg.solve(upper, parts[design.start[other] : design.start[other + 1]].T)
        for term in model:
            block = weights[owners[own] == term]
            if len(block) == widths[other] and np.linalg.svd(block, compute_uv=False)[-1] > 1e-6:
                yield term, other
