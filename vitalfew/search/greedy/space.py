"""The candidate terms as blocks of columns that enter and leave a model whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.search.greedy.entry import mark_admissible
from vitalfew.terms.coding import Coding
from vitalfew.terms.heredity import Heredity

_CONSTANT = 1e-9
"""A coded column shorter than this, once centred, is constant but for rounding."""
_MOST_TRIES = 200
"""Bounds the search for a term's parents, which exclusions can make arbitrarily hard."""


class SameWidth(NamedTuple):
    """Blocks with equally many columns, stacked to be scored at once."""

    blocks: Ints
    rows: Ints
    grams: Floats


class Space:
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

        self._widths = {term: coding.width(heredity.terms[term]) for term in self.block_of}
        widths = [sum(self._widths[term] for term in block) for block in self.blocks]
        self.starts = np.cumsum([0, *widths])
        self.columns = np.empty((self.starts[-1], len(self.y)))
        """Centred and of length 1, or 0 if constant."""
        row = 0
        for count, term in enumerate(self.block_of):
            columns = coding.columns(heredity.terms[term])
            self.columns[row : row + len(columns)] = columns
            row += len(columns)
            if count % 1000 == 0:
                pause()
        self.columns -= self.columns.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", self.columns, self.columns))
        self.columns /= np.where(lengths > _CONSTANT, lengths, np.inf)[:, None]
        self.wide = self._stack(widths)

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

    def aliases(self, term: int) -> list[int]:
        """The terms, this one too, whose columns span the same space as its own."""
        owners = np.repeat(list(self._widths), list(self._widths.values()))
        axes = orth(self.columns[owners == term].T)
        inside = np.square(self.columns @ axes).sum(axis=1) > 1 - 1e-9
        whole = np.bincount(owners[inside], minlength=len(self._widths))
        width = self._widths[term]
        return [t for t in np.flatnonzero(whole == width).tolist() if self._widths[t] == width]

    def _stack(self, widths: list[int]) -> list[SameWidth]:
        by_width = defaultdict(list)
        for block, width in enumerate(widths):
            if 1 < width <= len(self.y):
                by_width[width].append(block)
        stacks = []
        for width, blocks in by_width.items():
            rows = self.starts[blocks][:, None] + np.arange(width)
            columns = self.columns[rows]
            stacks.append(SameWidth(np.array(blocks), rows, columns @ columns.mT))
        return stacks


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
