"""Finds columns that repeat one another, in any units or under any labels."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.plan import Reporter
from vitalfew.sample import Sample
from vitalfew.screening.evidence import categorical_flags, map_chunks
from vitalfew.screening.standardize import project, standardized

_TOLERANCE = 1e-5
"""Distance between standardized columns: a copy saved to six digits is still a copy."""


def find_duplicates(sample: Sample, reporter: Reporter) -> list[list[int]]:
    """Sets of two or more variables, each in column order."""
    n = len(sample.y)
    categorical = categorical_flags(sample)
    probes = np.random.default_rng(0).random((2, n)) - 0.5

    def comparable(variable: int) -> Floats:
        values = sample.x[variable]
        return (_relabelled(values) if categorical[variable] else values)[None]

    def sketch(chunk: slice) -> Floats:
        sketches = project(sample.x[chunk], probes)[0]
        for variable in np.flatnonzero(categorical[chunk]):
            sketches[variable] = project(comparable(chunk.start + variable), probes)[0]
        return np.abs(sketches)

    def same(first: int, second: int) -> bool:
        a, b = standardized(np.concatenate([comparable(first), comparable(second)]))
        if categorical[first] != categorical[second] and len(np.unique(a)) > 2:
            return False
        return bool(np.linalg.norm(a - np.sign(a @ b) * b) < _TOLERANCE)

    sketches = np.concatenate(map_chunks(sketch, len(sample.names), n, reporter))
    order = np.argsort(sketches[:, 0])
    keys, checks = sketches[order].T
    starts = np.searchsorted(keys, keys - 2 * _TOLERANCE)
    sets: dict[int, list[int]] = {}
    founder = np.ones(len(order), dtype=bool)
    for position in np.flatnonzero(starts < np.arange(len(order))):
        near = slice(starts[position], position)
        alike = founder[near] & (np.abs(checks[near] - checks[position]) < 2 * _TOLERANCE)
        for other in order[near][alike].tolist():
            reporter.progress(1.0)
            if same(other, order[position]):
                sets.setdefault(other, [other]).append(int(order[position]))
                founder[position] = False
                break
    return sorted(sorted(members) for members in sets.values())


def _relabelled(codes: Floats) -> Floats:
    """Numbers the levels by the row in which each first appears."""
    _, first_rows, levels = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(np.isnan(codes), np.nan, first_rows[levels])
