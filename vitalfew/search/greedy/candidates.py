"""The candidate terms as blocks of columns that enter and leave a model whole."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.linear.blocks import orthonormalize
from vitalfew.model.aliases import substitutes
from vitalfew.model.encoding import Coding
from vitalfew.model.heredity import Heredity
from vitalfew.model.term import Term
from vitalfew.search.greedy.entry import mark_admissible

_CONSTANT = 1e-18
"""A coded column with less squared length than this, once centred, is constant but for rounding."""
_MOST_TRIES = 200
"""Bounds the search for a term's parents, which exclusions can make arbitrarily hard."""


class Candidates:
    """A block is a term, or a `together` group. A categorical term has several columns."""

    def __init__(self, coding: Coding, heredity: Heredity, pause: Callable[[], None]) -> None:
        """Calls `pause` now and then, so that a job can be canceled."""
        self.heredity, self.y = heredity, coding.sample.y
        self.total = float(self.y.var() * len(self.y))
        groups = (heredity.together.get(term, [term]) for term in range(len(heredity.terms)))
        self.blocks = [group for term, group in enumerate(groups) if term == group[0]]
        self.block_of = {term: at for at, block in enumerate(self.blocks) for term in block}
        self.sizes = np.array([len(block) for block in self.blocks])
        self.forced = self.blocks_of(heredity.forced)
        self._leaders = np.array([block[0] for block in self.blocks], np.int32)
        terms = [[heredity.terms[term] for term in block] for block in self.blocks]
        self.columns, self.widths = _orthonormal_blocks(coding, terms, pause)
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

    def aliases(self, blocks: list[int]) -> list[list[int]]:
        """Each term of a model, with those that heredity allows in its place at the same fit."""
        twins: dict[int, list[int]] = {}
        for block, twin in substitutes(self.columns, self.starts, blocks):
            single = self.sizes[block] == self.sizes[twin] == 1
            if single and self.allows({*blocks, twin} - {block}):
                twins.setdefault(block, [block]).append(twin)
        return [sorted(self.terms_of(group)) for group in twins.values()]


def _orthonormal_blocks(
    coding: Coding, blocks: list[list[Term]], pause: Callable[[], None]
) -> tuple[Floats, Ints]:
    """An orthonormal basis of each block's centred columns, one after another, and their widths."""
    n_rows = len(coding.sample.y)
    starts = np.cumsum([0, *(sum(map(coding.width, terms)) for terms in blocks)])
    columns = np.empty((starts[-1], n_rows))
    for at, terms in enumerate(blocks):
        np.concatenate(list(map(coding.columns, terms)), out=columns[starts[at] : starts[at + 1]])
        if at % 1000 == 0:
            pause()
    columns -= columns.mean(axis=1, keepdims=True)
    squares = np.vecdot(columns, columns)
    kept = squares > _CONSTANT
    columns /= np.sqrt(np.where(kept, squares, np.inf))[:, None]
    for at in np.flatnonzero(np.diff(starts) > 1).tolist():
        pause()
        block = columns[starts[at] : starts[at + 1]]
        rank = orthonormalize(block, block[:0]).sum() if len(block) <= n_rows else 0
        kept[starts[at] : starts[at + 1]] = np.arange(len(block)) < rank
    return columns if kept.all() else columns[kept], np.add.reduceat(
        kept, starts[:-1], dtype=np.int64
    )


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
