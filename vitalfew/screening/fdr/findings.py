"""A table with failed runs asks two things: what moves the response, and what makes a run fail."""

from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.screening.evidence import Evidence, disjoint

FAILURE_SHARE = 0.25
"""Of the error rate, for the causes of failure."""


@dataclass(frozen=True)
class Finding:
    """One question's evidence. The other question may have more variables."""

    sample: Sample
    evidence: Evidence
    places: Ints
    """Of its variables, among those of both."""
    share: float
    """Of the error rate."""

    @property
    def p_values(self) -> Floats:
        return np.minimum(self.evidence.p_values / self.share, 1)

    def own(self, variables: Ints, threshold: float) -> list[int]:
        """Those of the shared `variables` that this evidence selects, by their places here."""
        here = np.searchsorted(self.places, variables).clip(max=len(self.places) - 1)
        passed = self.p_values[here] <= threshold * (1 + 1e-9)
        chosen: list[int] = here[(self.places[here] == variables) & passed].tolist()
        return chosen


def combined(findings: list[Finding]) -> Evidence:
    """The response's finding comes first, and the last one has every variable."""
    main, whole = findings[0], findings[-1]
    if main is whole:
        return main.evidence
    p_values, places = whole.p_values, main.places.tolist()
    p_values[places] = np.minimum(p_values[places], main.p_values)
    groups = [[places[j] for j in group] for group in main.evidence.groups]
    return Evidence(
        p_values,
        whole.evidence.empty_cells,
        groups=[
            sorted(group, key=p_values.__getitem__)
            for group in disjoint(groups + whole.evidence.groups)
        ],
        terms=[tuple((places[j], power) for j, power in term) for term in main.evidence.terms],
        remarks={places[j]: remark for j, remark in main.evidence.remarks.items()},
        notes=main.evidence.notes,
        sampling=whole.evidence.sampling or main.evidence.sampling,
    )
