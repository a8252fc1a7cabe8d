"""The search for the variable and knot that best extend a term of a MARS model."""

import math
from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.linear.orthogonal import OrthogonalFit
from vitalfew.metamodels.knot_scan import LANES, Scan, advance_scan, start_scan

_COARSE_KNOTS = 32
_SHORTLIST = 32
"""Variables that are followed step by step under each parent, besides those in the model."""


@dataclass
class Parent:
    """A column of the model, and the scores of its products with other variables."""

    column: Floats
    scan: Scan
    absorbed: int = 0
    """How many of the model's columns the scan has allowed for."""


class KnotSearch:
    """Compares variables on a coarse grid of knots, then places the winner's knot finely."""

    def __init__(self, x: Floats, fit: OrthogonalFit) -> None:
        n_variables, n_rows = x.shape
        self.x, self.fit = x, fit
        self.order = np.empty(x.shape, np.int32)
        self.values = np.empty(x.shape)
        for row, order, values in zip(x, self.order, self.values, strict=True):
            order[:] = np.argsort(row)[::-1]
            row.take(order, out=values)
        lowest = self.values[:, -1:].copy()
        self.values -= lowest
        self.values /= self.values[:, :1].copy()
        # Friedman's (1991) equation 45 keeps a hinge from chasing a run of errors at one end.
        self.end_span = max(1, min(round(3 + math.log2(20 * n_variables)), n_rows // 10))
        self.fine = np.arange(1, n_rows)
        count = min(_COARSE_KNOTS, max(8, n_rows // 8))
        inner = np.linspace(self.end_span, n_rows - 1 - self.end_span, count).astype(np.int64)
        self.coarse = np.union1d(inner, [n_rows - 1])

    @property
    def shortlists(self) -> bool:
        return len(self.x) > 2 * _SHORTLIST

    def follow(self, column: Floats, variables: Ints) -> Parent:
        return Parent(column, self._start(column, variables, self.coarse))

    def promising(self, column: Floats, variables: Ints, favoured: Ints) -> Ints:
        """The `favoured` variables, and those whose products with `column` fit the residual."""
        if not self.shortlists:
            return variables
        rough = self.follow(column, variables)
        self._advance(rough, (column / np.linalg.norm(column))[None])
        return self.leaders(rough, np.flatnonzero(np.isin(variables, favoured))).scan.variables

    def leaders(self, parent: Parent, favoured: Ints) -> Parent:
        """A copy that follows only the `favoured` rows of the scan, and those that score best."""
        scan = parent.scan
        slots = np.union1d(
            np.argsort(-scan.gains.sum(axis=1), kind="stable")[:_SHORTLIST], favoured
        )
        rows = scan.line[slots], scan.hinge[slots], scan.gains[slots], scan.best[slots]
        return replace(parent, scan=Scan(scan.variables[slots], scan.positions, *rows))

    def update(self, parent: Parent) -> None:
        """Brings the scores up to date with the model."""
        while parent.absorbed < self.fit.size:
            columns = self.fit.basis[parent.absorbed :][: LANES - 1]
            self._advance(parent, columns)
            parent.absorbed += len(columns)

    def best_knot(self, column: Floats, variable: int) -> float:
        """In the variable's own units."""
        parent = Parent(column, self._start(column, np.array([variable]), self.fine))
        self.update(parent)
        return float(self.x[variable, self.order[variable, parent.scan.best[0]]])

    def _start(self, column: Floats, variables: Ints, positions: Ints) -> Scan:
        count = len(variables)
        scan = Scan(
            variables,
            positions,
            line=np.empty((count, 2)),
            hinge=np.empty((count, len(positions), 2)),
            gains=np.empty((count, 2)),
            best=np.zeros(count, np.int64),
        )
        start_scan(scan, self.order, self.values, column, self.end_span)
        return scan

    def _advance(self, parent: Parent, columns: Floats) -> None:
        lanes = np.zeros((len(parent.column), LANES))
        np.multiply(columns, parent.column, out=lanes.T[: len(columns)])
        np.multiply(self.fit.residual, parent.column, out=lanes[:, -1])
        advance_scan(parent.scan, self.order, self.values, lanes)
