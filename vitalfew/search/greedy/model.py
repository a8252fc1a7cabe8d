"""A least-squares model of whole blocks, and what each addition or removal would do to it."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg.lapack import dtrtri

from vitalfew.arrays import Floats, Ints
from vitalfew.metamodels.orthogonal import OrthogonalFit
from vitalfew.search.greedy.space import Space

SPANNED = 1e-10
"""A candidate column with less squared length than this outside the model adds nothing."""


class Model:
    """Only grows: to drop a block, build another. It always leaves a degree of freedom."""

    def __init__(self, space: Space, blocks: Iterable[int]) -> None:
        self.space = space
        self.capacity = min(len(space.y) - 2, len(space.columns))
        self.fit = OrthogonalFit(space.y, self.capacity)
        self.ranks: dict[int, int] = {}
        """The blocks in order of entry, and how many independent columns each brought."""
        self.n_terms = 0
        self._rows: list[int] = []
        self._overlaps = np.empty((self.capacity, len(space.columns)))
        self._outside = np.ones(len(space.columns))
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

    def spans(self, block: int) -> bool:
        self._measure()
        return bool(self._outside[self.space.rows(block)].max() <= SPANNED)

    def without(self, block: int) -> "Model":
        return Model(self.space, (other for other in self.ranks if other != block))

    def gains(self) -> tuple[Floats, Ints]:
        """For each block, the fall in RSS if it were added, and the coefficients that it costs."""
        space, overlaps = self.space, self._measure()
        reach = space.columns @ self.fit.residual
        first = space.starts[:-1]
        free = (self._outside[first] > SPANNED) & (space.starts[1:] - first == 1)
        gains = free * reach[first] ** 2 / np.maximum(self._outside[first], SPANNED)
        ranks = free.astype(np.int64)
        for blocks, rows, grams in space.wide:
            inside = overlaps.T[rows]
            lengths, axes = np.linalg.eigh(grams - inside @ inside.mT)
            along, free = np.vecmat(reach[rows], axes), lengths > SPANNED
            gains[blocks] = (free * along**2 / np.maximum(lengths, SPANNED)).sum(axis=1)
            ranks[blocks] = free.sum(axis=1)
        return gains, ranks

    def losses(self) -> list[float]:
        """For each block in the model, the rise in RSS if it were dropped."""
        if not self._rows:
            return [0.0] * len(self.ranks)
        # A row of the triangle's inverse is the direction that only that column adds.
        duals = dtrtri(np.triu(self._measure()[:, self._rows]))[0]
        projection = self.fit.basis[1:] @ (self.space.y - self.space.y.mean())
        alone = ((duals @ projection) ** 2 / np.vecdot(duals, duals)).tolist()
        losses, row = [], 0
        for rank in self.ranks.values():
            if rank == 1:
                losses.append(alone[row])
            else:
                axes = np.linalg.qr(duals[row : row + rank].T).Q
                losses.append(float(np.sum((projection @ axes) ** 2)))
            row += rank
        return losses

    def _measure(self) -> Floats:
        """The product of each of the model's orthonormal columns with each candidate column."""
        done, size = self._measured, len(self._rows)
        if done < size:
            new = self._overlaps[done:size]
            np.matmul(self.fit.basis[1 + done :], self.space.columns.T, out=new)
            self._outside -= np.einsum("ij,ij->j", new, new)
            self._measured = size
        return self._overlaps[:size]
