"""Variable importance from a regression tree, with credit for surrogate splits."""

from collections.abc import Iterator

import numpy as np

from vitalfew.plan import SILENT, Plan, Reporter, Task
from vitalfew.schema.screening import CartResult, CartSpec, VariableImportance
from vitalfew.screening.duplicates import find_duplicates
from vitalfew.screening.evidence import Stage, count_empty_cells
from vitalfew.screening.selection import Account, require_leaf_room, selection_fields
from vitalfew.screening.trees.tree import Node, Tree, default_min_leaf

_MOST_DEPTH = 30
_NOTE = "Importance has no error rate: a tree also scores variables in pure noise."


class CartPlan(Plan[CartSpec, CartResult]):
    def __init__(self, task: Task, spec: CartSpec) -> None:
        n = len(task.sample.y)
        self._min_leaf = spec.min_leaf or default_min_leaf(n, 3)
        require_leaf_room(n, self._min_leaf, 2)
        super().__init__(task, spec.model_copy(update={"min_leaf": self._min_leaf}))

    @property
    def seconds(self) -> float:
        return 0.005 + 1.5e-7 * self.task.sample.x.size

    def run(self, reporter: Reporter = SILENT) -> CartResult:
        sample, spec = self.task.sample, self.spec
        duplicates = find_duplicates(sample, Stage(reporter, 0, 0.05))
        tree = Tree(sample, self._min_leaf, spec.surrogates, Stage(reporter, 0.1))
        self._grow(tree, tree.root, depth=0)
        splits = list(_splits(tree.root))
        scores = np.zeros(len(sample.names))
        for node in splits:
            for variable, credit in ({node.variable: 1.0} | node.surrogates).items():
                scores[variable] += credit * node.gain
        for members in duplicates:
            scores[members] = scores[members].max()
        scores = 100 * (scores / (scores.max() or 1))
        selected = scores > spec.threshold
        account = Account({}, [_NOTE])
        account.add_duplicates(sample, duplicates)
        account.add_empty_cells(count_empty_cells(sample), "Their rows follow surrogate splits.")
        copies = {copy for _, *others in duplicates for copy in others}
        ranked = np.argsort(-scores, kind="stable")[: selected.sum()].tolist()
        terms = [((variable, 1),) for variable in ranked if variable not in copies]
        return CartResult(
            **selection_fields(self.task, selected, terms, duplicates, account),
            settings=spec,
            variables=[
                VariableImportance(name=name, importance=score, selected=score > spec.threshold)
                for name, score in zip(sample.names, scores.tolist(), strict=True)
            ],
            n_leaves=len(splits) + 1,
        )

    def _grow(self, tree: Tree, node: Node, depth: int) -> float:
        """Grows and prunes a branch. Returns its leaves' variation plus the price of its splits."""
        price = self.spec.complexity
        # As in rpart, a node needs three leaves' worth of rows to be split.
        large = len(node.rows) >= 3 * self._min_leaf - 1 or node is tree.root
        if node.gain and large and node.variation > price and depth < _MOST_DEPTH:
            cost = price + sum(self._grow(tree, child, depth + 1) for child in tree.split(node))
            if cost < node.variation:
                return cost
        node.children = ()
        return node.variation


def _splits(node: Node) -> Iterator[Node]:
    if node.children:
        yield node
        for child in node.children:
            yield from _splits(child)
