"""A least-squares model of whole blocks, and what each addition or removal would do to it."""

from collections.abc import Iterable

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.linear.blocks import block_gains
from vitalfew.linear.orthogonal import OrthogonalFit, unique_parts
from vitalfew.search.greedy.candidates import Candidates


class Model:
    """It always leaves a residual degree of freedom."""

    def __init__(self, space: Candidates, blocks: Iterable[int]) -> None:
        self.space = space
        self.capacity = min(len(space.y) - 2, len(space.columns))
        self.fit = OrthogonalFit(space.y, self.capacity, space.intercept)
        self.ranks: dict[int, int] = {}
        """The blocks in order of entry, and how many independent columns each brought."""
        self.n_terms = 0
        self._rows: list[int] = []
        self._overlaps = np.empty((self.capacity, len(space.columns)))
        self._measured = 0
        for block in blocks:
            self.add(block)

    @property
    def room(self) -> int:
        return self.capacity - len(self._rows)

    def add(self, block: int) -> None:
        added = [row for row in self.space.rows(block) if self.fit.add(self.space.columns[row])]
        self._rows += added
        self.ranks[block] = len(added)
        self.n_terms += len(self.space.blocks[block])

    def drop(self, block: int) -> None:
        """Goes back to before the block entered, and adds the later ones again."""
        blocks = list(self.ranks)
        undone = blocks[blocks.index(block) :]
        kept = len(self._rows) - sum(map(self.ranks.pop, undone))
        del self._rows[kept:]
        self.n_terms -= len(self.space.terms_of(undone))
        self.fit.truncate(1 + kept)
        self._measured = min(kept, self._measured)
        for later in undone[1:]:
            self.add(later)

    def gains(self) -> tuple[Floats, Ints]:
        """For each block, the fall in RSS if it were added, and the coefficients that it costs."""
        space, overlaps = self.space, np.ascontiguousarray(self._measure().T)
        gains, ranks = block_gains(overlaps, space.columns @ self.fit.residual, space.starts)
        last = np.where(space.widths > 0, space.starts[1:], 0)
        return np.append(0, gains)[last], np.append(0, ranks)[last]

    def unique_parts(self) -> dict[int, Floats]:
        """What the fit would lose without each block, in the coordinates of its basis."""
        ranks = {block: rank for block, rank in self.ranks.items() if rank}
        if not ranks:
            return {}
        parts = unique_parts(
            self._measure().take(self._rows, axis=1),
            self.fit.basis[1:] @ self.fit.deviations,
            np.cumsum([0, *ranks.values()]),
        )
        return dict(zip(ranks, parts, strict=True))

    def _measure(self) -> Floats:
        """The product of each of the model's orthonormal columns with each candidate column."""
        done, size = self._measured, len(self._rows)
        np.matmul(self.fit.basis[1 + done :], self.space.columns.T, out=self._overlaps[done:size])
        self._measured = size
        return self._overlaps[:size]
