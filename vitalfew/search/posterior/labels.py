"""Whether a column that counts 1, 2, 3 and on is a quantity or a label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.linear.tails import f_tail
from vitalfew.model.scales import TRANSFORMS
from vitalfew.model.variances import whitened_fit
from vitalfew.search.posterior.scoring import Scored
from vitalfew.search.space import Space
from vitalfew.tables.spelling import number_label

LOG_ODDS = -1.0
"""Of labels against a quantity, before the data."""

_WORTH_TRYING = 0.1
_MOST_TRIED = 4


def promising_labels(space: Space, found: Scored, numbered: Sequence[int]) -> list[int]:
    """The columns whose labels explain some of what the best model leaves, alone or together."""
    model = found.best(1)[0]
    y = TRANSFORMS[found.errors.scale].forward(space.sample.y)
    known = space.columns(model[(model >= 0) & (model < space.n_terms)])
    marks = {at: space.sample.x[at] == np.unique(space.sample.x[at])[1:, None] for at in numbered}

    def p_value(variable: int, others: list[Floats]) -> float:
        small, large = (
            whitened_fit(
                found.errors, np.vstack([known, *others, *own]), (y - y.mean()) / np.ptp(y)
            )
            for own in ([], [marks[variable]])
        )
        explained = 1 - large.rss / max(small.rss, 1e-12)
        return float(f_tail(explained, large.rank - small.rank, space.n_runs - 1 - large.rank))

    few = len(numbered) <= _MOST_TRIED
    p_values = {
        at: min(
            p_value(at, []), p_value(at, [marks[other] for other in marks if few and other != at])
        )
        for at in numbered
    }
    best = sorted(numbered, key=p_values.__getitem__)[:_MOST_TRIED]
    return [at for at in best if p_values[at] < _WORTH_TRYING]


def as_labels(sample: Sample, variables: Sequence[int]) -> Sample:
    x, levels, remarks = sample.x.copy(), dict(sample.levels), dict(sample.remarks)
    for at in variables:
        numbers, x[at] = np.unique_inverse(x[at])
        levels[sample.names[at]] = list(map(number_label, numbers))
        remarks[sample.names[at]] = "taken as labels, which fit better than a quantity"
    return replace(sample, x=x, levels=levels, remarks=remarks)
