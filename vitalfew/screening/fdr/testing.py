"""Runs the chosen test on one response, on its scale and with its repeats as one run."""

from dataclasses import replace

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.sample import Sample
from vitalfew.model.scales import on_given_scale
from vitalfew.plan import Reporter, span
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.coefficients import coefficient_evidence
from vitalfew.screening.conditional.inference import conditional_evidence
from vitalfew.screening.evidence import Evidence, count_empty_cells
from vitalfew.screening.fdr.marginal import grouped_evidence, inverse_evidence, response_groups
from vitalfew.screening.fdr.tree_groups import tree_evidence
from vitalfew.screening.repeats import merged_repeats, share_an_error
from vitalfew.screening.standardize import standardized

JOINT_TESTS = ("conditional", "coefficients")


def gather_evidence(sample: Sample, distinct: Ints, spec: FdrSpec, reporter: Reporter) -> Evidence:
    """The joint tests look only at the `distinct` variables, which have no earlier copy."""
    sample = on_given_scale(sample)
    if spec.p_values == "textbook" or not sample.has_repeats:
        return _test(sample, distinct, spec, reporter)
    runs = merged_repeats(sample)
    if np.ptp(runs.y) == 0:
        return Evidence(np.ones(len(sample.names)), count_empty_cells(sample))
    if len(np.unique(sample.settings + 1j * sample.y)) > len(runs.y):  # Else they are copies.
        evidence = _test(sample, distinct, spec, span(reporter, 0, 0.5))
        if not share_an_error(sample, *evidence.residuals or (standardized(sample.y[None])[0], 1)):
            return evidence
    evidence = _test(runs, distinct, spec, span(reporter, 0.5, 1))
    note = f"Rows with equal inputs may share an error, so they count as {len(runs.y):,} runs."
    return replace(
        evidence,
        empty_cells=count_empty_cells(sample),
        notes=[note, *evidence.notes],
        repeats_merged=True,
    )


def _test(sample: Sample, distinct: Ints, spec: FdrSpec, reporter: Reporter) -> Evidence:
    if spec.test == "conditional":
        return conditional_evidence(sample, distinct, spec, reporter)
    calibrated = spec.p_values == "calibrated"
    if spec.test == "coefficients":
        return coefficient_evidence(sample, distinct, calibrated, reporter)
    if spec.split:
        return grouped_evidence(sample, response_groups(sample.y, spec.split), calibrated, reporter)
    assert spec.n_groups
    if spec.min_leaf:
        return tree_evidence(sample, spec.n_groups, spec.min_leaf, calibrated, reporter)
    return inverse_evidence(sample, spec.n_groups, calibrated, reporter)
