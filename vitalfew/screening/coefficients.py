"""Tests each variable's coefficients in one linear fit of them all."""

from itertools import islice

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError
from vitalfew.linear.orthogonal import OrthogonalFit, unique_parts
from vitalfew.linear.tails import CALIBRATED_BELOW, calibrated_tail, f_tail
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
    fit, triangle, owners = _decompose(sample, variables, reporter)
    basis, residual = fit.basis[1:], fit.residual
    fitted_variables, firsts = np.unique(owners, return_index=True)
    starts = np.append(firsts, len(owners))
    parts = unique_parts(triangle, basis @ fit.deviations, starts)
    gains = np.einsum("ij,ij->i", parts, parts)
    explained = gains / (gains + fit.rss)
    widths, df = np.diff(starts), len(residual) - fit.size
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
        residuals=(residual, fit.size),
    )


def _decompose(
    sample: Sample, variables: Ints, reporter: Reporter
) -> tuple[OrthogonalFit, Floats, Ints]:
    """The fit, its R and each column's variable, leaving out columns that earlier ones span."""
    n, categorical, count = len(sample.y), categorical_flags(sample), count_coefficients(sample)
    fit = OrthogonalFit(standardized(sample.y[None])[0], count)
    triangle, owners = np.zeros((count, count)), np.empty(count, np.int64)
    pending = (
        (j, column)
        for j in variables.tolist()
        for column in (
            indicators(sample.x[j], n) if categorical[j] else standardized(sample.x[j : j + 1])
        )
    )
    # Panel by panel, so that the job can be canceled in between.
    while panel := list(islice(pending, min(max(_PANEL_CELLS // n, 8), 64))):
        panel_owners, columns = map(np.array, zip(*panel, strict=True))
        kept = fit.add_all(columns)
        rank = fit.size - 1
        added = slice(rank - kept.sum(), rank)
        owners[added], triangle[:rank, added] = panel_owners[kept], fit.basis[1:] @ columns[kept].T
        reporter.progress((rank / count) ** 2)
    return fit, triangle[:rank, :rank], owners[:rank]
