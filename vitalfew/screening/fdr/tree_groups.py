"""Compares each variable between the leaves of a small regression tree."""

import numpy as np
from scipy.special import ndtri

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.plan import Reporter, span
from vitalfew.screening.evidence import Evidence, held
from vitalfew.screening.fdr.marginal import anova, grouped_evidence
from vitalfew.screening.standardize import project, standardized
from vitalfew.screening.trees.tree import Node, Tree

_SURROGATES = 5
_CUT_WEIGHT = 0.25
"""The share of a variable's error rate that is spent on its cuts. The rest is for the leaves."""
_RELATED_Z = 2.5


def tree_evidence(
    sample: Sample, n_leaves: int, min_leaf: int, calibrated: bool, reporter: Reporter
) -> Evidence:
    gaps = bool(np.isnan(sample.x).any())
    tree = Tree(sample, min_leaf, _SURROGATES if gaps else 0, held(reporter))
    leaves, cut = [tree.root], []
    while len(leaves) < n_leaves and (best := max(leaves, key=lambda leaf: leaf.gain)).gain:
        leaves.remove(best)
        leaves += tree.split(best)
        cut.append(best)
    groups = np.empty(len(sample.y), np.int64)
    for group, leaf in enumerate(leaves):
        groups[leaf.rows] = group
    evidence = grouped_evidence(sample, groups, calibrated, span(reporter, 0.5, 1))
    p_values = evidence.p_values
    if calibrated:
        p_values = _allowing_for_cuts(
            sample, tree, cut, min_leaf=min_leaf, between_leaves=p_values, reporter=reporter
        )
    short = (
        f"The tree has {len(leaves)} of the {n_leaves} leaves asked for: none can be cut further."
    )
    return Evidence(p_values, evidence.empty_cells, notes=[short] if len(leaves) < n_leaves else [])


def _allowing_for_cuts(
    sample: Sample,
    tree: Tree,
    nodes: list[Node],
    *,
    min_leaf: int,
    between_leaves: Floats,
    reporter: Reporter,
) -> Floats:
    """Leaves differ in a variable that they were cut on, active or not, and in its relatives."""
    searched = 2 * len(nodes) - 1
    cuts: dict[int, float] = {}
    for node in nodes:
        corrected = _cut_p_value(sample, tree, node, min_leaf) * searched / _CUT_WEIGHT
        cuts[node.variable] = min(cuts.get(node.variable, 1.0), corrected)
    p_values = between_leaves / (1 - _CUT_WEIGHT)
    for variable, p_value in cuts.items():
        reporter.check()
        correlations = project(sample.x, standardized(sample.x[[variable]]))[0][:, 0]
        related = correlations**2 * len(sample.y) > _RELATED_Z**2
        p_values[related] = np.maximum(p_values[related], p_value * len(sample.names))
    p_values[list(cuts)] = list(cuts.values())
    return p_values.clip(max=1)


def _cut_p_value(sample: Sample, tree: Tree, node: Node, min_leaf: int) -> float:
    """The chance of so good a best cut if the response were shuffled within the node."""
    filled = node.sides != 0
    values, y = sample.x[node.variable, node.rows[filled]], tree.y[node.rows[filled]]
    if tree.categorical[node.variable]:
        return anova(y, values.astype(np.int64), calibrated=True)
    p_value = anova(y, (node.sides[filled] > 0).astype(np.int64), calibrated=True)
    return p_value * _effective_cuts(values, min_leaf, -float(ndtri(max(p_value, 1e-300) / 2)))


def _effective_cuts(values: Floats, min_leaf: int, z: float) -> float:
    """Hunter's (1976) bound: neighbouring cuts share most rows, so each counts as a fraction."""
    n = len(values)
    sizes = np.cumsum(np.unique(values, return_counts=True)[1])
    sizes = sizes[(sizes >= min_leaf) & (sizes <= n - min_leaf)]
    odds = sizes / (n - sizes)
    angles = np.arccos(np.sqrt(odds[:-1] / odds[1:]))
    return 1 + float(np.minimum(angles * (z + 1 / max(z, 1)) / np.sqrt(2 * np.pi), 1).sum())
