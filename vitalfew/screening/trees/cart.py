"""Variable importance from a regression tree, with credit for surrogate splits."""

from collections.abc import Iterator

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.failures import split_failures
from vitalfew.data.sample import Sample
from vitalfew.model.scales import given_scale, on_given_scale
from vitalfew.model.term import main_effect
from vitalfew.plan import SILENT, Plan, Reporter, Task, span
from vitalfew.schema.screening import CartResult, CartSpec
from vitalfew.screening.duplicates import find_duplicates
from vitalfew.screening.evidence import count_empty_cells, held
from vitalfew.screening.selection import (
    Account,
    TermFit,
    refuse_error_model,
    require_leaf_room,
    selection_fields,
)
from vitalfew.screening.trees.tree import Node, Tree, default_min_leaf

_MOST_DEPTH = 30
_NOTE = "Importance has no error rate: a tree also scores variables in pure noise."


class CartPlan(Plan[CartSpec, CartResult]):
    def __init__(self, task: Task, spec: CartSpec) -> None:
        self._failures = split_failures(task.sample)
        refuse_error_model(task.sample, "The method 'cart'")
        given_scale(self._failures.successes)
        n = len(self._failures.successes.y)
        self._min_leaf = spec.min_leaf or default_min_leaf(n, 3)
        require_leaf_room(n, self._min_leaf, 2)
        super().__init__(task, spec.model_copy(update={"min_leaf": self._min_leaf}))

    @property
    def seconds(self) -> float:
        return 0.005 + 1.5e-7 * self.task.sample.x.size

    def run(self, reporter: Reporter = SILENT) -> CartResult:
        failures, spec = self._failures, self.spec
        sample, successes = failures.widest, failures.successes
        duplicates = find_duplicates(sample, span(reporter, 0, 0.05))
        scores, places = np.zeros(len(sample.names)), failures.places(successes)
        scores[places], n_leaves = self._scores(on_given_scale(successes), held(reporter))
        if failures.outcome:
            scores = np.maximum(scores, self._scores(failures.outcome, held(reporter))[0])
        for members in duplicates:
            scores[members] = scores[members].max()
        selected = scores > spec.threshold
        account = Account(sample, {}, [_NOTE])
        account.add_duplicates(duplicates)
        account.add_empty_cells(count_empty_cells(sample), "Their rows follow surrogate splits.")
        copies = [copy for _, *others in duplicates for copy in others]
        fitted = np.flatnonzero(selected[places] & ~np.isin(places, copies))
        ranked = fitted[np.argsort(-scores[places][fitted], kind="stable")].tolist()
        fit = TermFit(successes, list(map(main_effect, ranked)))
        return CartResult(
            **selection_fields(self.task.seed, selected, fit, duplicates, account),
            settings=spec,
            variables=[
                {"name": name, "importance": score, "selected": score > spec.threshold}
                for name, score in zip(sample.names, scores.tolist(), strict=True)
            ],
            n_leaves=n_leaves,
        )

    def _scores(self, sample: Sample, reporter: Reporter) -> tuple[Floats, int]:
        """The importances in one tree, and how many leaves it has."""
        tree = Tree(sample, self._min_leaf, self.spec.surrogates, reporter)
        self._grow(tree, tree.root, depth=0)
        splits, scores = list(_splits(tree.root)), np.zeros(len(sample.names))
        for node in splits:
            for variable, credit in ({node.variable: 1.0} | node.surrogates).items():
                scores[variable] += credit * node.gain
        return 100 * (scores / (scores.max() or 1)), len(splits) + 1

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
