"""Kernels that score every knot of every variable under one parent term b of a MARS model.

A variable x comes sorted, largest first, and scaled so that its smallest value is 0. Its
candidates are the line l = b·x and a hinge h = b·max(0, x − t) for each knot t. One sweep down x
gives a vector's product with all of them. The kernels keep l·l, h·h and l·h for the parts that the
model does not span yet, so a step of the forward pass only has to subtract its own new columns.
"""

from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.compiled import kernel

LANES = 4
"""Vectors in one sweep: up to three new orthonormal columns, then the residual."""

_SPANNED = 1e-10
"""A candidate with under this share of the line's squared length left is rounding error."""


class Scan(NamedTuple):
    """The candidates under one parent, with a row for each of `variables`."""

    variables: Ints
    positions: Ints
    """Where the knots are in the sorted order. The last is the last row, where a hinge is l."""
    line: Floats
    """l·l, and the least squared length that is not rounding error."""
    hinge: Floats
    """h·h and l·h for each knot."""
    gains: Floats
    """The fall in RSS from the line, and the further fall from the best hinge."""
    best: Ints
    """The position of that hinge."""


@kernel
def start_scan(scan: Scan, order: Ids, values: Floats, parent: Floats, end_span: int) -> None:
    """Measures the candidates. A hinge needs `end_span` of the parent's rows on either side."""
    support = 0
    for weight in parent:
        support += weight != 0
    for slot, variable in enumerate(scan.variables):
        rows, x = order[variable], values[variable]
        total = first = second = 0.0  # The moments of x so far, weighted by b².
        passed = above = start = 0
        for k, stop in enumerate(scan.positions):
            knot = x[stop]
            for i in range(np.uint64(start), np.uint64(stop)):
                weight = parent[np.uint32(rows[i])] ** 2
                total += weight
                first += weight * x[i]
                second += weight * x[i] * x[i]
                passed += weight != 0
                above = passed if x[i] > knot else above
            start = stop
            allowed = end_span <= above <= support - end_span
            scan.hinge[slot, k, 0] = second - knot * (2 * first - knot * total) if allowed else 0
            scan.hinge[slot, k, 1] = second - knot * first
            if knot == 0:
                break
        scan.line[slot, 0] = second
        scan.line[slot, 1] = _SPANNED * second


@kernel
def advance_scan(scan: Scan, order: Ids, values: Floats, lanes: Floats) -> None:
    """Takes the model's new columns out of the candidates, and scores them on the residual.

    `lanes` has a row per run: the `LANES` vectors, each times the parent.
    """
    products = np.empty((len(scan.positions), LANES))
    for slot, variable in enumerate(scan.variables):
        last = _sweep(order[variable], values[variable], scan.positions, lanes, products)
        l0, l1, l2 = products[last, 0], products[last, 1], products[last, 2]
        scan.line[slot, 0] -= l0 * l0 + l1 * l1 + l2 * l2
        floor = scan.line[slot, 1]
        inverse = 1 / scan.line[slot, 0] if scan.line[slot, 0] > floor else 0.0
        slope = products[last, 3] * inverse
        best_gain = 0.0
        for k in range(last):
            h0, h1, h2 = products[k, 0], products[k, 1], products[k, 2]
            scan.hinge[slot, k, 0] -= h0 * h0 + h1 * h1 + h2 * h2
            scan.hinge[slot, k, 1] -= h0 * l0 + h1 * l1 + h2 * l2
            overlap = scan.hinge[slot, k, 1]
            length = scan.hinge[slot, k, 0] - overlap * overlap * inverse
            reach = (products[k, 3] - overlap * slope) ** 2
            if length > floor and reach > best_gain * length:
                best_gain = reach / length
                scan.best[slot] = scan.positions[k]
        scan.gains[slot, 0] = slope * products[last, 3]
        scan.gains[slot, 1] = best_gain


@kernel(inline="always")
def _sweep(rows: Ids, x: Floats, positions: Ints, lanes: Floats, products: Floats) -> int:
    """Fills in each hinge's product with each lane, up to the line, whose index it returns."""
    # Scalars stay in registers, and unsigned indices spare a test for negative ones.
    s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
    start = 0
    for k, stop in enumerate(positions):
        for i in range(np.uint64(start), np.uint64(stop)):
            row, value = np.uint32(rows[i]), x[i]
            z0, z1, z2, z3 = lanes[row, 0], lanes[row, 1], lanes[row, 2], lanes[row, 3]
            s0, s1, s2, s3 = s0 + z0, s1 + z1, s2 + z2, s3 + z3
            t0, t1, t2, t3 = t0 + z0 * value, t1 + z1 * value, t2 + z2 * value, t3 + z3 * value
        start, knot = stop, x[stop]
        products[k, 0], products[k, 1] = t0 - knot * s0, t1 - knot * s1
        products[k, 2], products[k, 3] = t2 - knot * s2, t3 - knot * s3
        if knot == 0:
            return k
    return len(positions) - 1
