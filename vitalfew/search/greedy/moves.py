"""The forward-backward search: add or drop the block that most lowers the criterion."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.search.greedy.candidates import Candidates
from vitalfew.search.greedy.criterion import Criterion, Visit
from vitalfew.search.greedy.model import Model

TIE = 1e-10
"""Gains this close, as a share of the RSS, differ by rounding: the earlier term is taken."""
BETTER = 1e-7
"""The least fall in the criterion that counts, as in R's `step`."""


class _Move(NamedTuple):
    criterion: float
    block: int


@dataclass(frozen=True)
class Stepper:
    space: Candidates
    criterion: Criterion
    max_size: int
    check: Callable[[], None]

    def visit(self, terms: Iterable[int]) -> Visit:
        return self.criterion.visit(Model(self.space, self.space.blocks_of(terms)))

    def descend(self, start: Visit, pool: Flags) -> list[Visit]:
        """The models after `start`, until no move improves. Only blocks in the `pool` may enter."""
        model = Model(self.space, start.blocks)
        path: list[Visit] = []
        while True:
            self.check()
            bar = (path[-1] if path else start).criterion - BETTER
            moves = [*self._additions(model, pool), *self._removal(model, bar)]
            if not moves or (move := min(moves)).criterion >= bar:
                return path
            if move.block in model.ranks:
                model.drop(move.block)
            else:
                model.add(move.block)
            if (visit := self.criterion.visit(model)).criterion >= bar:
                return path  # The move's promise was rounding error.
            path.append(visit)

    def look_ahead(self, start: Visit, pool: Flags, steps: int) -> list[Visit]:
        """Adds blocks up to the first model that beats `start`. Empty if there is none.

        Effects of like size hide each other, so that none is significant until most are in.
        """
        model = Model(self.space, start.blocks)
        path: list[Visit] = []
        while len(path) < steps and (moves := list(self._additions(model, pool))):
            self.check()
            model.add(min(moves).block)
            path.append(self.criterion.visit(model))
            if path[-1].criterion < start.criterion - BETTER:
                return path
        return []

    def _additions(self, model: Model, pool: Flags) -> Iterator[_Move]:
        """The best block to add, for each number of coefficients."""
        rss, floor = model.fit.rss, RSS_FLOOR * model.fit.total
        if model.n_terms >= self.max_size or rss <= floor:
            return
        gains, ranks = model.gains()
        small = self.space.sizes <= self.max_size - model.n_terms
        ranks *= self.space.admissible(model.ranks, pool & small & (ranks <= model.room))
        present = self.criterion.ranks(model)
        for rank in filter(None, np.bincount(ranks).nonzero()[0].tolist()):
            offers = np.where(ranks == rank, gains, -np.inf)
            block = int((offers >= offers.max() - TIE * rss).argmax())
            left = max(rss - gains[block], floor)
            yield _Move(self.criterion.misfit(left) + self.criterion.price([*present, rank]), block)

    def _removal(self, model: Model, bar: float) -> Iterator[_Move]:
        """The best block to drop, if that brings the criterion under the bar."""
        present = self.criterion.ranks(model)
        if len(present) < 2:  # That would lead back to the start.
            return
        rss, floor = model.fit.residual @ model.fit.residual, RSS_FLOOR * model.fit.total
        prices = {rank: self.criterion.price(_less(present, rank)) for rank in set(present)}
        most = {rank: self.criterion.rss_at(bar - price) for rank, price in prices.items()}
        losses = {block: part.dot(part) for block, part in model.unique_parts().items()}
        moves = [
            _Move(self.criterion.misfit(max(rss + loss, floor)) + prices[model.ranks[block]], block)
            for block, loss in losses.items()
            if block not in self.criterion.forced and rss + loss < most[model.ranks[block]]
        ]
        for move in sorted(moves):
            if self.space.allows(_less(model.ranks, move.block)):
                yield move
                return


def _less(items: Iterable[int], item: int) -> list[int]:
    rest = list(items)
    rest.remove(item)
    return rest
