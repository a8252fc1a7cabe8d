"""A run whose setting alone lies far beyond the factor's others, as after a typo."""

from dataclasses import replace

import numpy as np

from vitalfew.data.nominal import is_geometric
from vitalfew.data.sample import Sample
from vitalfew.errors import listed, quoted
from vitalfew.tables.spelling import number_label

_RUNS_FOR_EACH = 8
_FAR = 1.5
"""In ranges of the other settings. A star point whose mirror image was lost stays under 1."""
_FAR_IF_SLIPPED = 0.6
"""Where moving its decimal point would bring a setting among the others."""


def without_lone_settings(sample: Sample) -> Sample:
    """Were the setting right, its run would still fit only itself, and bend the factor's effect."""
    if len(sample.y) < _RUNS_FOR_EACH or not (lone := _lone_runs(sample)):
        return sample
    keep = np.ones(len(sample.y), np.bool_)
    keep[list(lone.values())] = False
    if (~keep).sum() > len(keep) / _RUNS_FOR_EACH or not np.ptp(sample.y[keep]):
        return sample
    notes = [
        f"Row {sample.row_numbers[run]} is left out: its {quoted(sample.names[at])} of "
        f"{number_label(sample.x[at, run])} is far beyond all the others, as after a typo. Correct "
        "it; or, if it is right, set 'stray_rate' to 0."
        for at, run in lone.items()
    ]
    rest = sample.keep_rows(keep, f"a far setting of {listed(sample.names[at] for at in lone)}")
    return replace(rest, notes=[*rest.notes, *notes])


def _lone_runs(sample: Sample) -> dict[int, int]:
    """By variable. In a skewed column, as of doses or steps from a base, far settings are usual."""
    x = np.concatenate([sample.x, -sample.x])  # Each end in turn is the top.
    others, top = np.split(np.sort(x), [-1], axis=1)
    low, high = others[:, :1], others[:, -1:]
    span, middle = high - low, (low + high) / 2
    even = np.abs(others.mean(axis=1, keepdims=True) - middle) < span / 4
    among = np.abs(top * [0.01, 0.1, 10, 100] - middle) < 0.55 * span
    # Settings about 0, as coded ones are, would take in any number's hundredth.
    slipped = among.any(axis=1, keepdims=True) & (low * high > 0)
    far = top - high > span * np.where(slipped, _FAR_IF_SLIPPED, _FAR)
    found = {at % len(sample.x): int(x[at].argmax()) for at in np.flatnonzero(even & far).tolist()}
    return {
        at: run
        for at, run in found.items()
        if sample.names[at] not in sample.levels and not is_geometric(np.delete(sample.x[at], run))
    }
