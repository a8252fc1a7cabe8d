"""What a test finds, and how tests walk through a wide table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.model.heredity import merged_groups
from vitalfew.model.term import Term
from vitalfew.plan import Relay, Reporter
from vitalfew.threads import parallel_map

Outcome = TypeVar("Outcome")

_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class Evidence:
    p_values: Floats
    empty_cells: Ints
    """How many each variable has."""
    groups: list[list[int]] = field(default_factory=list)
    """Disjoint sets of variables that make one discovery, with the p-value of the first."""
    terms: list[Term] = field(default_factory=list)
    """Squares and products for the reported fit, should their variables be selected."""
    remarks: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    logarithmic: bool = False
    """Whether the test chose a logarithm of the response."""
    curved: bool = False
    """Whether squares and products may fall short of the response's shape."""
    residuals: tuple[Floats, int] | None = None
    """What the test's model leaves of each row, and how many columns it has."""
    least_importance: float = 0.0
    """The default of `min_importance`."""
    repeats_merged: bool = False
    sampling: str = ""
    """A note on how the runs depend on each other, if the p-values allow for that."""
    excess: float = 1.0
    """How many times `alpha` the false discovery rate can reach."""
    parents: dict[int, list[int]] = field(default_factory=dict)
    """Of each conditional parameter that may be selected: the variables that switch it on."""


def disjoint(sets: list[list[int]]) -> list[list[int]]:
    """Sets that overlap become one."""
    return [group for first, group in merged_groups(sets).items() if first == group[0]]


def map_chunks(
    work: Callable[[slice], Outcome], count: int, cells_each: int, reporter: Reporter
) -> list[Outcome]:
    """Does `work` on slices of `count` variables, small enough to spare memory and to cancel."""
    size = max(1, _CHUNK_CELLS // cells_each)
    chunks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    outcomes = []
    for chunk, outcome in zip(chunks, parallel_map(work, chunks), strict=True):
        outcomes.append(outcome)
        reporter.progress(chunk.stop / count)
    return outcomes


def held(whole: Reporter) -> Reporter:
    """For work of unknown length: it may be canceled, and shows no progress."""
    return Relay(whole, lambda _: whole.check())


def count_empty_cells(sample: Sample) -> Ints:
    return np.asarray(np.isnan(sample.x).sum(axis=1))


def categorical_flags(sample: Sample) -> Flags:
    if not sample.levels:
        return np.zeros(len(sample.names), dtype=bool)
    return np.array([name in sample.levels for name in sample.names])
