"""What a test finds, and how tests walk through a wide table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.model.term import Term
from vitalfew.plan import Reporter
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


class Stage(Reporter):
    """Reports a part of a run as that span of the whole. With no span, it only allows a cancel."""

    def __init__(self, whole: Reporter, start: float, stop: float | None = None) -> None:
        self._whole, self._start = whole, start
        self._span = 0.0 if stop is None else stop - start

    def progress(self, fraction: float) -> None:
        self._whole.progress(self._start + self._span * fraction)


def count_empty_cells(sample: Sample) -> Ints:
    return np.asarray(np.isnan(sample.x).sum(axis=1))


def categorical_flags(sample: Sample) -> Flags:
    if not sample.levels:
        return np.zeros(len(sample.names), dtype=bool)
    return np.array([name in sample.levels for name in sample.names])
