"""Compares each variable between the leaves of a small regression tree."""

import numpy as np
from scipy.special import ndtri

from vitalfew.arrays import Floats
from vitalfew.plan import Reporter
from vitalfew.sample import Sample
from vitalfew.screening.evidence import Evidence, Stage
from vitalfew.screening.marginal import anova, grouped_p_values
from vitalfew.screening.tree import Node, Tree

_SURROGATES = 5


def tree_evidence(
    sample: Sample, n_leaves: int, min_leaf: int, calibrated: bool, reporter: Reporter
) -> Evidence:
    gaps = bool(np.isnan(sample.x).any())
    tree = Tree(sample, min_leaf, _SURROGATES if gaps else 0, Stage(reporter, 0))
    leaves, cut = [tree.root], []
    while len(leaves) < n_leaves and (best := max(leaves, key=lambda leaf: leaf.gain)).gain:
        leaves.remove(best)
        leaves += tree.split(best)
        cut.append(best)
    groups = np.empty(len(sample.y), np.int64)
    for group, leaf in enumerate(leaves):
        groups[leaf.rows] = group
    p_values = grouped_p_values(sample, groups, calibrated, Stage(reporter, 0.5, 1))
    if calibrated:
        # The leaves differ in a variable that they were cut on, whether or not it is active.
        p_values[[node.variable for node in cut]] = 1
        for node in cut:
            corrected = _cut_p_value(sample, tree, node, min_leaf) * (2 * len(cut) - 1)
            p_values[node.variable] = min(p_values[node.variable], corrected)
    short = (
        f"The tree has {len(leaves)} of the {n_leaves} leaves asked for: none can be cut further."
    )
    return Evidence(p_values, notes=[short] if len(leaves) < n_leaves else [])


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
