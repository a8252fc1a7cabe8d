"""The candidate terms as blocks of columns that enter and leave a model whole."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from vitalfew.arrays import Flags
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.heredity import Heredity
from vitalfew.model.problem import orthonormal_blocks
from vitalfew.search.greedy.entry import mark_admissible

_MOST_TRIES = 200
"""Bounds the search for a term's parents, which exclusions can make arbitrarily hard."""


class Candidates:
    """A block is a term, or a `together` group. A categorical term has several columns."""

    def __init__(
        self, encoding: Encoding, heredity: Heredity, errors: ErrorModel, check: Callable[[], None]
    ) -> None:
        """Calls `check` now and then, so that a job can be canceled."""
        self.heredity, self.intercept = heredity, errors.unit_intercept
        y, self.total = errors.standard_response(encoding.sample)
        self.y = y * np.sqrt(self.total)
        groups = (heredity.together.get(term, [term]) for term in range(len(heredity.terms)))
        self.blocks = [group for term, group in enumerate(groups) if term == group[0]]
        self.block_of = {term: at for at, block in enumerate(self.blocks) for term in block}
        self.sizes = np.array([len(block) for block in self.blocks])
        self.forced = self.blocks_of(heredity.forced)
        self._leaders = np.array([block[0] for block in self.blocks], np.int32)
        terms = [heredity.terms[term] for block in self.blocks for term in block]
        widths = np.add.reduceat(encoding.widths(terms), self.sizes.cumsum() - self.sizes)
        self.columns, self.widths, _ = orthonormal_blocks(
            encoding.matrix(terms), widths, errors, check
        )
        if not (varies := np.vecdot(self.columns, self.columns) > 0).all():
            self.columns, self.widths = (
                self.columns[varies],
                self.widths * varies[self.widths.cumsum() - 1],
            )
        self.starts = np.append(0, self.widths.cumsum())
        self.owners = np.repeat(np.arange(len(self.blocks)), self.widths)
        """The block of each column."""

    def rows(self, block: int) -> range:
        return range(self.starts[block], self.starts[block + 1])

    def blocks_of(self, terms: Iterable[int]) -> list[int]:
        return sorted({self.block_of[term] for term in terms})

    def terms_of(self, blocks: Iterable[int]) -> list[int]:
        return [term for block in blocks for term in self.blocks[block]]

    def allows(self, blocks: Iterable[int]) -> bool:
        return self.heredity.allows(self.terms_of(blocks))

    def admissible(self, blocks: Iterable[int], among: Flags) -> Flags:
        """Those `among` the blocks that can join the model as it is."""
        present = np.zeros(len(self.heredity.terms), np.bool_)
        present[self.terms_of(blocks)] = True
        admissible = among.copy()
        mark_admissible(self.heredity.rules, present, self._leaders, admissible)
        return admissible


def completions(heredity: Heredity, terms: Iterable[int]) -> Iterator[set[int]]:
    """The models that have these terms, the forced ones, and only what they need besides."""
    waiting = [heredity.implied_by([*terms, *heredity.forced])]
    for _ in range(_MOST_TRIES):
        if not waiting:
            return
        model = waiting.pop()
        if any(model & heredity.rivals.get(term, set()) for term in model):
            continue
        choices = filter(None, (heredity.parents[term] for term in sorted(model)))
        if parents := next(filter(model.isdisjoint, choices), None):
            waiting += [model | heredity.implied_by([parent]) for parent in reversed(parents)]
        else:
            yield model
