"""Other ways to read a table's columns, for the evidence to choose among."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.nominal import at_nominal_levels
from vitalfew.data.row_keys import row_labels
from vitalfew.data.sample import Sample
from vitalfew.data.structure import (
    MOST_GROUPINGS,
    balanced_columns,
    counts_from_one,
    geometric_columns,
    on_log_axis,
    stepped_columns,
)
from vitalfew.linear.tails import f_tail
from vitalfew.model.scales import TRANSFORMS
from vitalfew.model.variances import whitened_fit
from vitalfew.search.posterior.scoring import Scored
from vitalfew.search.space import Space
from vitalfew.tables.spelling import number_label

_NUMBERED, _STEPPED, _LOG_AXIS, _PLOTS = -1.0, -3.0, -0.5, -2.0
"""Log odds before the data: labels for 1, 2, 3 and on, labels for other steps, and so on."""

_WORTH_TRYING = 0.1
_MOST_TRIED, _MOST_LOG_AXES = 4, 8
_MOST_PLOT_FACTORS, _MOST_PLOT_CELLS = 8, 200_000
_MOST_MARKS = 2_000_000
"""Labels times rows."""


@dataclass(frozen=True, eq=False)
class Reading:
    apply: Callable[[Sample], Sample]
    log_odds: float


def promising_readings(space: Space, found: Scored, named: Collection[str]) -> list[Reading]:
    """Those that may beat the plain one, the least likely first. `named` columns stay plain."""
    sample, misfit = space.sample, _Misfit(space, found)
    stepped = [at for at in stepped_columns(sample) if sample.names[at] not in named]
    stepped = [at for at in stepped if _may_be_treatment(sample, sample.x[at])]
    labels = [
        Reading(partial(_as_labels, [at]), _NUMBERED if counts_from_one(sample.x[at]) else _STEPPED)
        for at in _promising_labels(sample, stepped, misfit)
    ]
    # In a general factorial, what looks like an error for each setting may be an interaction.
    balanced = balanced_columns(sample) if found.errors.repeats_ratio else []
    if crossed := [at for at in balanced if sample.names[at] not in named]:
        labels.append(Reading(partial(_as_labels, crossed), _NUMBERED))
    axes = [Reading(partial(on_log_axis, at), _LOG_AXIS) for at in geometric_columns(sample)]
    return [*labels, *_promising_plots(sample, misfit), *axes[:_MOST_LOG_AXES]]


@dataclass(frozen=True)
class _Misfit:
    """What the best model leaves. An error for each setting would hide it, and is left out."""

    space: Space
    found: Scored

    def p_value(self, columns: Floats, given: list[Floats]) -> float:
        space, errors = self.space, self.found.errors.without_repeats()
        model = self.found.best(1)[0]
        y = TRANSFORMS[errors.scale].forward(space.sample.y)
        known = space.columns(model[(model >= 0) & (model < space.n_terms)])
        small, large = (
            whitened_fit(errors, np.vstack([known, *given, *own]), (y - y.mean()) / np.ptp(y))
            for own in ([], [columns])
        )
        explained = 1 - large.rss / max(small.rss, 1e-12)
        return float(f_tail(explained, large.rank - small.rank, space.n_runs - 1 - large.rank))


def _marks(*columns: Floats) -> Floats:
    """An indicator for each combination of the columns' values, but the first."""
    labels = row_labels(np.array(columns))
    return np.asarray(labels == np.arange(1, labels.max() + 1)[:, None], np.float64)


def _may_be_treatment(sample: Sample, column: Floats) -> bool:
    """Not if each value is in one block only, as where each plot reached its level differently."""
    count = len(np.unique(column))
    crossed = (row_labels(np.vstack([column, each])) for each in sample.random_effects.values())
    recurs = counts_from_one(column) or all(cells.max() + 1 > 1.5 * count for cells in crossed)
    return recurs and count * len(column) <= _MOST_MARKS


def _promising_labels(sample: Sample, stepped: list[int], misfit: _Misfit) -> list[int]:
    """The columns whose labels explain some of the misfit, alone or together."""
    marks = {at: _marks(sample.x[at]) for at in stepped}
    p_values = {at: misfit.p_value(marks[at], []) for at in stepped}
    for at in stepped if 1 < len(stepped) <= _MOST_TRIED else ():
        others = [marks[other] for other in stepped if other != at]
        p_values[at] = min(p_values[at], misfit.p_value(marks[at], others))
    best = sorted(stepped, key=p_values.__getitem__)[:_MOST_TRIED]
    return [at for at in reversed(best) if p_values[at] < _WORTH_TRYING]


def _promising_plots(sample: Sample, misfit: _Misfit) -> Iterator[Reading]:
    """A split-plot's table often names only its blocks, each of which holds every whole plot."""
    if not 0 < len(sample.random_effects) < MOST_GROUPINGS or len(sample.x) > _MOST_PLOT_FACTORS:
        return
    n, x = len(sample.y), at_nominal_levels(sample.x)
    block, blocks = next(iter(sample.random_effects.items()))
    taken = {len(np.unique(labels)) for labels in sample.random_effects.values()}
    p_values = {}
    for size in range(1, min(len(x), 3)):
        for factors in map(list, combinations(range(len(x)), size)):
            n_plots = int(row_labels(np.vstack([blocks, x[factors]])).max()) + 1
            if n_plots not in taken and n_plots <= min(n / 2, _MOST_PLOT_CELLS / n):
                levels = _marks(*x[factors])
                given = [_marks(blocks), *[levels] * (2 * len(levels) < n_plots)]
                p_values[*factors] = misfit.p_value(_marks(blocks, *x[factors]), given)
    if p_values and min(p_values.values()) < _WORTH_TRYING / len(p_values):
        best = list(min(p_values, key=p_values.__getitem__))
        name = " × ".join([block, *(sample.names[at] for at in best)])
        yield Reading(partial(_in_plots, name, row_labels(np.vstack([blocks, x[best]]))), _PLOTS)


def _as_labels(variables: list[int], sample: Sample) -> Sample:
    x, levels, remarks = sample.x.copy(), dict(sample.levels), dict(sample.remarks)
    for at in variables:
        if (name := sample.names[at]) not in levels:
            numbers, x[at] = np.unique_inverse(x[at])
            levels[name] = list(map(number_label, numbers))
            remarks[name] = "taken as labels, which fit better than a quantity"
    steps = sample.steps | (levels.keys() - sample.levels.keys())
    return replace(sample, x=x, levels=levels, steps=steps, remarks=remarks)


def _in_plots(name: str, labels: Ints, sample: Sample) -> Sample:
    return replace(
        sample,
        random_effects=sample.random_effects | {name: labels.astype(np.float64)},
        notes=[*sample.notes, f"Runs with the same {name} share an error, as whole plots do."],
    )
