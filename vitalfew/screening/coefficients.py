"""Tests each variable's coefficients in one linear fit of them all."""

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError
from vitalfew.linear.blocks import orthonormalize
from vitalfew.linear.orthogonal import unique_parts
from vitalfew.linear.tails import CALIBRATED_BELOW, calibrated_tail, f_tail
from vitalfew.linear.tolerances import RSS_FLOOR, SPANNED
from vitalfew.plan import Reporter
from vitalfew.screening.encoding import indicators
from vitalfew.screening.evidence import Evidence, categorical_flags, count_empty_cells
from vitalfew.screening.standardize import standardized

_PANEL_CELLS = 250_000


def count_coefficients(sample: Sample) -> int:
    """Besides the intercept."""
    levelled = sample.x[categorical_flags(sample)]
    extra = sum(len(np.unique(codes[~np.isnan(codes)])) - 2 for codes in levelled)
    return len(sample.names) + extra


def require_enough_rows(sample: Sample) -> None:
    needed = count_coefficients(sample) + 2
    if len(sample.y) < needed:
        raise InputError(
            f"The test 'coefficients' fits all {len(sample.names):,} variables at once, which "
            f"needs {needed:,} rows, and there are {len(sample.y):,}. Use the test "
            "'conditional', which allows more variables than rows."
        )


def coefficient_evidence(
    sample: Sample, variables: Ints, calibrated: bool, reporter: Reporter
) -> Evidence:
    """The t test of a coefficient, or the F test of a categorical variable's, among `variables`."""
    basis, triangle, owners = _decompose(sample, variables, reporter)
    fitted_variables, firsts = np.unique(owners, return_index=True)
    starts = np.append(firsts, len(owners))
    y = standardized(sample.y[None])[0]
    coordinates = basis @ y
    residual = y - coordinates @ basis
    parts = unique_parts(triangle, coordinates, starts)
    gains = np.einsum("ij,ij->i", parts, parts)
    explained = gains / (gains + max(residual @ residual, RSS_FLOOR))
    widths, df = np.diff(starts), len(y) - 1 - len(basis)
    tails = f_tail(explained, widths, df)
    for block in np.flatnonzero(calibrated & (tails < CALIBRATED_BELOW)):
        own = parts[block] @ basis
        tails[block] = calibrated_tail(explained[block], widths[block], df, own, residual + own)
        reporter.check()
    p_values = np.ones(len(sample.names))
    p_values[fitted_variables] = tails
    spanned = np.setdiff1d(variables, fitted_variables).tolist()
    remark = "not tested: a linear combination of earlier columns"
    return Evidence(
        p_values,
        count_empty_cells(sample),
        remarks=dict.fromkeys(spanned, remark),
        residuals=(residual, len(basis) + 1),
    )


def _decompose(sample: Sample, variables: Ints, reporter: Reporter) -> tuple[Floats, Floats, Ints]:
    """Q's rows, R and each column's variable, leaving out columns that earlier ones span."""
    n, categorical = len(sample.y), categorical_flags(sample)
    blocks = [
        indicators(sample.x[j], n) if categorical[j] else standardized(sample.x[j : j + 1])
        for j in variables
    ]
    owners = np.repeat(variables, [len(block) for block in blocks])
    basis = np.concatenate(blocks)
    del blocks
    triangle = np.zeros((len(basis), len(basis)))
    kept = np.zeros(len(basis), dtype=bool)
    rank, step = 0, min(max(_PANEL_CELLS // n, 8), 64)
    # Panel by panel, in place, so that the job can be canceled in between.
    for start in range(0, len(basis), step):
        columns = basis[start : start + step].copy()
        rest = columns - (columns @ basis[:rank].T) @ basis[:rank]
        rest -= (rest @ basis[:rank].T) @ basis[:rank]
        adds = np.einsum("ij,ij->i", rest, rest) > SPANNED
        kept[start : start + step][adds] = orthonormalize(units := rest[adds], basis[:0])
        columns = columns[kept[start : start + step]]
        basis[rank : rank + len(columns)] = units[: len(columns)]
        rank += len(columns)
        triangle[:rank, rank - len(columns) : rank] = basis[:rank] @ columns.T
        reporter.progress((start / len(basis)) ** 2)
    return basis[:rank], triangle[:rank, :rank], owners[kept]
