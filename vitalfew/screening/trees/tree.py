"""Regression trees (Breiman, Friedman, Olshen and Stone 1984), with surrogate splits."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from vitalfew.arrays import Floats, Ids, Ints
from vitalfew.data.sample import Sample
from vitalfew.plan import Reporter
from vitalfew.screening.encoding import level_means
from vitalfew.screening.evidence import categorical_flags, map_chunks
from vitalfew.screening.standardize import standardized
from vitalfew.screening.trees.split_search import best_cuts, best_mimics, partition

_NO_GAIN = 1e-12


@dataclass(eq=False)
class Node:
    rows: Ints
    order: Ids | None
    """The rows sorted by each variable, until the node is split."""
    variable: int
    """Whose cut is best, if `gain` is not 0."""
    position: int
    gain: float
    """As a share of the whole response's sum of squares, like `variation`."""
    variation: float
    children: tuple["Node", ...] = ()
    sides: Floats = field(default_factory=lambda: np.empty(0))
    """For each of `rows`: -1 or 1 as the cut sends it, or 0 if its cell is empty."""
    surrogates: dict[int, float] = field(default_factory=dict)
    """For each surrogate, how far it gets from guessing the larger side (0) to agreeing (1)."""


def default_min_leaf(n_rows: int, n_leaves: int) -> int:
    return max(1, min(7, n_rows // (2 * n_leaves)))


class Tree:
    """Starts as one leaf, `root`. The caller decides which leaves to `split`."""

    def __init__(self, sample: Sample, min_leaf: int, surrogates: int, reporter: Reporter) -> None:
        self._x, self._min_leaf, self._surrogates = sample.x, min_leaf, surrogates
        self._reporter = reporter
        self.y = standardized(sample.y[None])[0]
        self.categorical = categorical_flags(sample)
        order = np.empty(sample.x.shape, np.int32)
        self._each(lambda chunk: np.copyto(order[chunk], self._x[chunk].argsort()), len(self.y))
        self.root = self._leaf(np.arange(len(self.y)), order)

    def split(self, node: Node) -> tuple[Node, ...]:
        order = node.order
        assert order is not None
        sides = self._sides(order, node.variable, node.position, self.y)
        node.sides = sides[node.rows]
        # A row with an empty cell follows the best surrogate that it has, or else the majority.
        target = sides.copy()
        for variable, position, direction in self._find_surrogates(node, order, target):
            if sides[node.rows].all():
                break
            mimicked = direction * self._sides(order, variable, position, target)
            sides = np.where(sides == 0, mimicked, sides)
        high = sides > 0 if node.sides.sum() <= 0 else sides >= 0
        rows = node.rows[~high[node.rows]], node.rows[high[node.rows]]
        lows, highs = (np.empty((len(order), len(own)), np.int32) for own in rows)
        self._each(lambda at: partition(order[at], high, lows[at], highs[at]), len(node.rows))
        node.children, node.order = tuple(map(self._leaf, rows, (lows, highs))), None
        return node.children

    def _leaf(self, rows: Ints, order: Ids) -> Node:
        gains, positions = self._scan(
            lambda x, ranked: best_cuts(x, ranked, self.y, self._min_leaf), order, self.y
        )
        # Cuts that differ only by rounding are tied, and the first column wins.
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        gain = float(gains[best]) if gains[best] > _NO_GAIN else 0.0
        return Node(rows, order, best, positions[best], gain, float(self.y[rows].var() * len(rows)))

    def _find_surrogates(self, node: Node, order: Ids, sides: Floats) -> list[tuple[int, int, int]]:
        """Records them in `node`, and returns each one's variable, position and direction."""
        signed, positions = self._scan(
            lambda x, ranked: best_mimics(x, ranked, sides), order, sides
        )
        known = np.count_nonzero(node.sides)
        majority = (known + abs(node.sides.sum())) / 2
        skill = (np.abs(signed) - majority) / (known - majority)
        skill[node.variable] = 0
        best = np.argsort(-skill, kind="stable")[: self._surrogates].tolist()
        node.surrogates = {j: float(skill[j]) for j in best if skill[j] > 0}
        return [(j, positions[j], np.sign(signed[j])) for j in node.surrogates]

    def _scan(
        self, search: Callable[[Floats, Ids], tuple[Floats, Ints]], order: Ids, target: Floats
    ) -> tuple[Floats, Ints]:
        scores, positions = np.empty(len(order)), np.empty(len(order), np.int64)

        def scan(chunk: slice) -> None:
            scores[chunk], positions[chunk] = search(self._x[chunk], order[chunk])
            for j in chunk.start + np.flatnonzero(self.categorical[chunk]):
                values, ranked = self._ordered(order, j, target)
                (scores[j],), (positions[j],) = search(values[None], ranked[None])

        self._each(scan, order.shape[1])
        return scores, positions

    def _ordered(self, order: Ids, variable: int, target: Floats) -> tuple[Floats, Ids]:
        """A variable's values and the node's rows in their order. Levels rank by mean `target`."""
        values, rows = self._x[variable], order[variable]
        if not self.categorical[variable]:
            return values, rows
        means = np.full(len(values), np.nan)
        means[rows] = level_means(values[rows], target[rows])
        return means, rows[np.argsort(means[rows], kind="stable")]

    def _sides(self, order: Ids, variable: int, position: int, target: Floats) -> Floats:
        values, rows = self._ordered(order, variable, target)
        cut, sides = values[rows[position]], np.zeros(len(values))
        sides[rows] = 1.0 * (values[rows] > cut) - (values[rows] <= cut)
        return sides

    def _each(self, work: Callable[[slice], None], n_rows: int) -> None:
        map_chunks(work, len(self._x), n_rows, self._reporter)
