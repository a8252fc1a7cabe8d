"""Whitens a table that is too long for a Gaussian process, by way of neighbouring runs."""

from dataclasses import replace

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.covariance import Points
from vitalfew.metamodels.process import Process
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Whitening

_LEAF = 128


def local_whitening(
    process: Process, x: Floats, precisions: Floats, reporter: Reporter
) -> Whitening:
    """Under the process's covariance within each leaf of a k-d tree, and none between leaves."""
    axes = process.points.axes
    coordinates = np.vstack([x[:0], *map(Axis.coordinates, axes, x)])
    stretched = replace(process.points, coordinates=coordinates).stretched(process.parameters)
    leaves = _leaves(stretched, np.arange(len(precisions)))
    roots = []
    for rows in leaves:
        reporter.check()
        local = replace(process, points=Points.of(axes, x[:, rows]), precisions=precisions[rows])
        roots.append(local.whiten(np.eye(len(rows))))

    def whiten(columns: Floats) -> Floats:
        return np.hstack([columns[:, at] @ root for at, root in zip(leaves, roots, strict=True)])

    return whiten


def _leaves(coordinates: Floats, rows: Ints) -> list[Ints]:
    if len(rows) <= _LEAF:
        return [rows]
    if len(coordinates):
        own = coordinates[:, rows]
        rows = rows[np.argsort(own[own.var(axis=1).argmax()], kind="stable")]
    return [leaf for half in np.array_split(rows, 2) for leaf in _leaves(coordinates, half)]
