"""What a table shows, undeclared, of its blocks, plots, repeats, labels and mixtures."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.nominal import MOST_LEVELS, is_geometric
from vitalfew.data.sample import Sample

_BLOCK = re.compile(
    r"(blocks?|blk|blocs?|bloques?|blocking|reps?|replicates?|replications?|(whole|main)?plots?|wp)"
    r"(id|no|nr|num|number|#)?"
)
_SEPARATORS = str.maketrans("", "", " _.-")
_FEWEST_LABELS = 4
"""With fewer levels, a line and a square fit any labels, and a plot's error cannot be estimated."""
_FEWEST_SETTINGS, _FEWEST_COPIES = 8, 3
"""Fewer copies may agree by rounding, and fewer settings would leave no error to test against."""
_MOST_FACTORS = 60
MOST_GROUPINGS = 3
_AGREEING = 4
"""Times the median gap to the nearest replicate, which is about one standard deviation."""
ROUNDING = 0.02
"""By this share a mixture's sum may vary, as where a third is written 0.33."""


def with_groupings(sample: Sample, spoken_for: Collection[str]) -> Sample:
    """Makes random effects of the columns named as blocks, and of labels nested in a factor."""
    for name in list(sample.names):
        if name in spoken_for or len(sample.names) == 1:
            continue
        if len(sample.random_effects) < MOST_GROUPINGS and (reason := _why_grouping(sample, name)):
            labels = sample.x[sample.names.index(name)]
            rest = sample.keep_variables(np.array(sample.names) != name, reason)
            sample = replace(
                rest,
                random_effects=sample.random_effects | {name: labels},
                other_roles=sample.other_roles | {name: "random_effect"},
                notes=[
                    *sample.notes,
                    f"{name!r} is taken as a random effect ({reason}). To use it as a factor, list "
                    "it in `predictors`.",
                ],
            )
    return sample


def _why_grouping(sample: Sample, name: str) -> str | None:
    named = _BLOCK.fullmatch(name.casefold().translate(_SEPARATORS))
    if not named and len(sample.names) > _MOST_FACTORS:
        return None
    column = sample.x[sample.names.index(name)]
    if not named and name not in sample.levels and not counts_up(column):
        return None
    n_labels = len(np.unique(column))
    if (column != column.round()).any() or n_labels == len(column):
        return None
    if named:
        return "named as a block"
    if n_labels >= _FEWEST_LABELS:
        for other in constant_within(sample, column):
            if len(np.unique(sample.x[other])) < n_labels:
                return f"nested in {sample.names[other]!r}"
    return None


def constant_within(sample: Sample, labels: Floats) -> list[int]:
    """The predictors that never differ between runs with the same label."""
    _, firsts, groups, _ = np.unique_all(labels)
    constant: list[int] = np.flatnonzero(
        (sample.x == sample.x[:, firsts[groups]]).all(axis=1)
    ).tolist()
    return constant


def stepped_columns(sample: Sample) -> list[int]:
    """The numbers that count up, or repeat their values, and so may be labels too."""
    return [at for at in _numbers(sample) if counts_up(sample.x[at]) or _has_steps(sample.x[at])]


def balanced_columns(sample: Sample) -> list[int]:
    """The numbers with three or a few more levels, which are run equally often."""
    counts = {at: np.unique_counts(sample.x[at]).counts for at in _numbers(sample)}
    few = (at for at, each in counts.items() if len(each) <= MOST_LEVELS and is_even(each))
    return [at for at in few if not np.isnan(sample.x[at]).any()]


def is_even(counts: Ints) -> bool:
    """Whether levels were run equally often, and more than once, but for some lost runs."""
    return bool(np.median(counts) > 1 and np.ptp(counts) <= max(1, counts.max() / 6))


def counts_from_one(column: Floats) -> bool:
    """Or from 0."""
    return counts_up(column) and column.min() in (0, 1)


def geometric_columns(sample: Sample) -> list[int]:
    return [at for at in _numbers(sample) if is_geometric(sample.x[at])]


def on_log_axis(variable: int, sample: Sample) -> Sample:
    if (name := sample.names[variable]) in sample.levels:
        return sample
    return replace(
        sample,
        log_axes=sample.log_axes | {name},
        remarks=sample.remarks | {name: "coded by its logarithm, which fits better"},
    )


def _numbers(sample: Sample) -> list[int]:
    """The ordinary ones with three values or more, unless the table is wide."""
    if len(sample.names) > _MOST_FACTORS:
        return []
    x, special = sample.x, {*sample.levels, *sample.mixture}
    inner = (x > np.fmin.reduce(x, axis=1)[:, None]) & (x < np.fmax.reduce(x, axis=1)[:, None])
    varied: list[int] = np.flatnonzero(inner.any(axis=1)).tolist()
    return [at for at in varied if sample.names[at] not in special]


def _has_steps(column: Floats) -> bool:
    counts = np.unique_counts(column).counts
    repeated = counts.min() > 1 if len(counts) <= MOST_LEVELS else is_even(counts)
    return len(counts) >= _FEWEST_LABELS and bool(repeated) and not np.isnan(column).any()


def counts_up(column: Floats) -> bool:
    """Whether it holds consecutive whole numbers, most of them more than once."""
    count = np.ptp(column) + 1
    if not _FEWEST_LABELS <= count <= 0.55 * len(column) or (column != column.round()).any():
        return False
    return bool(len(np.unique(column)) == count)


def without_copies(sample: Sample) -> Sample:
    """Where all repeats agree exactly, as in a simulation, they say nothing of the error."""
    n_settings = sample.settings.max() + 1
    if (
        sample.random_effects
        or not _FEWEST_SETTINGS <= n_settings <= len(sample.y) - _FEWEST_COPIES
    ):
        return sample
    _, firsts, labels, _ = np.unique_all(sample.settings)
    if (sample.y != sample.y[firsts[labels]]).any():
        return sample
    return sample.keep_rows(firsts[labels] == np.arange(len(labels)), "a copy of an earlier row")


def confirmed_runs(sample: Sample) -> Flags:
    """Those that a replicate agrees with about as well as replicates do. They are not stray."""
    y, settings = sample.y, sample.settings
    if settings.max() + 1 == len(y):
        return np.zeros(len(y), np.bool_)
    for labels in sample.random_effects.values():
        groups = np.unique_inverse(labels).inverse_indices
        y = y - (np.bincount(groups, y) / np.bincount(groups))[groups]
    order = np.lexsort((y, settings))
    steps = np.where(np.diff(settings[order]) == 0, np.diff(y[order]), np.inf)
    gaps = np.empty(len(y))
    gaps[order] = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    return np.asarray(gaps <= _AGREEING * np.median(gaps[gaps < np.inf]))


def with_mixture(sample: Sample) -> Sample:
    """Marks the shares of a constant sum, unless each run is all of one, as in a one-hot set."""
    parts = constant_sum(sample)
    if ((sample.x[parts] > 0).sum(axis=0) <= 1).all():
        return sample
    return replace(sample, mixture=tuple(sample.names[at] for at in parts))


def constant_sum(sample: Sample) -> list[int]:
    """Three or more number columns, never below 0, that add up to the same in every run."""
    if len(sample.names) > _MOST_FACTORS:
        return []
    numbers = np.array([name not in sample.levels for name in sample.names])
    shares = np.flatnonzero(numbers & (sample.x.min(axis=1) >= 0))
    if not 3 <= len(shares) < len(sample.y):
        return []
    x = sample.x[shares]
    # In a fit of a constant, the columns that add up to one share the weight. The others get none.
    weights = np.linalg.lstsq((x / x.max(axis=1, keepdims=True)).T, np.ones(x.shape[1]))[0]
    inside = weights > ROUNDING / 4
    if inside.sum() < 3:
        return []
    sums, ranges = x[inside].sum(axis=0), np.ptp(x[inside], axis=1)
    slack = min(ROUNDING * sums.mean(), 2 * ROUNDING * ranges.max(), ranges.min() / 4)
    parts: list[int] = shares[inside].tolist()
    return parts if np.ptp(sums) <= slack * (1 + 1e-9) else []
