"""The account of empty cells, for methods that keep their rows."""

import numpy as np

from vitalfew.data.sample import Sample


def empty_cell_remarks(sample: Sample, for_levels: str = "the mean") -> dict[str, str]:
    """For each predictor with empty cells, how many there are and what stood in for them."""
    counts = np.isnan(sample.x).sum(axis=1)
    return {
        name: f"{count} empty, taken as {for_levels if name in sample.levels else 'the mean'}"
        for name, count in zip(sample.names, counts.tolist(), strict=True)
        if count
    }
