"""Adds up a number for each term over many models."""

import numpy as np

from vitalfew.arrays import Flags, Ids, Ints
from vitalfew.compiled import lean_kernel


def model_sums(of_terms: Ints | Ids | Flags, models: Ids) -> Ints:
    """Padding adds nothing, and sums wrap around."""
    sums = np.empty(len(models), np.int64)
    _add_up(np.append(of_terms, np.int64(0)), np.ascontiguousarray(models), sums)
    return sums


@lean_kernel
def _add_up(of_terms: Ints, models: Ids, sums: Ints) -> None:
    for row in range(len(models)):
        total = 0
        for at in range(models.shape[1]):
            total += of_terms[models[row, at]]
        sums[row] = total
