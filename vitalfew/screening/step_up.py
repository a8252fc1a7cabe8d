"""The step-up procedures, which turn p-values into discoveries at a false discovery rate."""

from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.schema.screening import FdrSpec

_STOREY_CUT = 0.5


@dataclass(frozen=True)
class Decisions:
    q_values: Floats
    selected: Flags
    pi0: float
    line_slope: float


def step_up(p_values: Floats, spec: FdrSpec) -> Decisions:
    """Selects up to the last rank i with p ≤ i·α / (m·π0) (Benjamini and Hochberg 1995).

    Benjamini and Yekutieli (2001) divide that line by 1 + 1/2 + … + 1/m.
    """
    ranks = np.arange(1, len(p_values) + 1)
    pi0 = _storey(p_values) if spec.pi0 == "storey" else spec.pi0
    nulls = pi0 * len(ranks) * (float(np.sum(1 / ranks)) if spec.procedure == "by" else 1.0)
    order = np.argsort(p_values)
    ratios = p_values[order] * (nulls / ranks)
    if spec.pi0 == "storey":
        # The estimate counts these as inactive, and the promise holds only if they stay so.
        ratios[p_values[order] > _STOREY_CUT] = 1
    q_values = np.empty(len(ranks))
    q_values[order] = np.minimum.accumulate(ratios[::-1])[::-1].clip(max=1)
    q_values[p_values == 1] = 1
    return Decisions(q_values, q_values <= spec.alpha, pi0, spec.alpha / max(nulls, spec.alpha))


def _storey(p_values: Floats) -> float:
    """The finite-sample estimate of Storey, Taylor and Siegmund (2004), which is never 0."""
    above = int((p_values > _STOREY_CUT).sum())
    return min(1.0, (above + 1) / ((1 - _STOREY_CUT) * len(p_values)))
