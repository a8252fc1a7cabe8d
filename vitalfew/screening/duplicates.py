"""Finds columns that repeat one another, in any units or under any labels.

Copies have equal projections on a random direction, so sorting by one brings them together.
"""

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.plan import Reporter
from vitalfew.screening.evidence import categorical_flags, map_chunks
from vitalfew.screening.standardize import project, standardized

_TOLERANCE = 1e-5
"""Distance between standardized columns: a copy saved to six digits is still a copy."""
_GLANCE_ROWS = 128


def find_duplicates(sample: Sample, reporter: Reporter) -> list[list[int]]:
    """Sets of two or more variables, each in column order."""
    categorical = categorical_flags(sample)
    suspects = np.arange(len(sample.names))
    # The first rows clear most columns, which saves a pass over the table.
    for rows in (_GLANCE_ROWS, len(sample.y)):
        sketches = _sketches(sample.x[:, :rows], suspects, categorical, reporter)
        order = np.argsort(sketches[:, 0])
        close = np.diff(sketches[order, 0]) < 2 * _TOLERANCE
        order = order[np.append(close, False) | np.append(False, close)]
        suspects, (keys, checks) = suspects[order], sketches[order].T
        if not len(suspects):
            return []
    starts = np.searchsorted(keys, keys - 2 * _TOLERANCE)
    sets: dict[int, list[int]] = {}
    founder = np.ones(len(suspects), dtype=bool)
    for position, variable in enumerate(suspects.tolist()):
        reporter.check()
        near = slice(starts[position], position)
        alike = founder[near] & (np.abs(checks[near] - checks[position]) < 2 * _TOLERANCE)
        for other in suspects[near][alike].tolist():
            if _same(sample.x[[other, variable]], categorical[[other, variable]]):
                sets.setdefault(other, [other]).append(variable)
                founder[position] = False
                break
    return sorted(sorted(members) for members in sets.values())


def _sketches(x: Floats, variables: Ints, categorical: Flags, reporter: Reporter) -> Floats:
    """Two projections of each variable."""
    probes = np.random.default_rng(0).random((2, x.shape[1])) - 0.5

    def sketch(chunk: slice) -> Floats:
        columns = _relabelled(x[variables[chunk]], categorical[variables[chunk]])
        return np.abs(project(columns, probes)[0])

    return np.concatenate(map_chunks(sketch, len(variables), x.shape[1], reporter))


def _same(pair: Floats, categorical: Flags) -> bool:
    a, b = standardized(_relabelled(pair, categorical))
    if categorical[0] != categorical[1] and len(np.unique(a)) > 2:
        return False
    return bool(np.linalg.norm(a - np.copysign(1, a @ b) * b) < _TOLERANCE)


def _relabelled(columns: Floats, categorical: Flags) -> Floats:
    """Overwrites each categorical column's levels with the rows in which they first appear."""
    for column in np.flatnonzero(categorical):
        codes = columns[column]
        _, first_rows, levels = np.unique(codes, return_index=True, return_inverse=True)
        columns[column] = np.where(np.isnan(codes), np.nan, first_rows[levels])
    return np.ascontiguousarray(columns)
