"""n·ln(RSS/n) plus a penalty: what the greedy searches minimize."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from vitalfew.search.greedy.model import Model

Penalty = Callable[[tuple[int, ...]], float]
"""Of the number of coefficients in each block that is not forced, largest first."""


class Visit(NamedTuple):
    """A model on a search's path."""

    blocks: list[int]
    rss: float
    criterion: float


class Criterion:
    def __init__(self, n_rows: int, forced: Iterable[int], penalty: Penalty) -> None:
        self.n_rows, self.forced, self.penalty = n_rows, set(forced), cache(penalty)

    def ranks(self, model: Model) -> list[int]:
        return [rank for block, rank in model.ranks.items() if block not in self.forced]

    def misfit(self, rss: float) -> float:
        return self.n_rows * math.log(rss / self.n_rows)

    def rss_at(self, misfit: float) -> float:
        return self.n_rows * math.exp(min(misfit / self.n_rows, 700))

    def price(self, ranks: Iterable[int]) -> float:
        return self.penalty(tuple(sorted(filter(None, ranks), reverse=True)))

    def visit(self, model: Model) -> Visit:
        rss = model.fit.rss
        return Visit(list(model.ranks), rss, self.misfit(rss) + self.price(self.ranks(model)))


def per_coefficient(price: float, always: int) -> Penalty:
    """As in AIC and BIC. `always` counts the intercept and the forced coefficients."""
    return lambda ranks: price * (always + sum(ranks))


def by_f_test(n_rows: int, always: int, alpha: float, n_candidates: int = 1) -> Penalty:
    """A block pays its way if its F-test passes at `alpha`, shared among the candidates left.

    A fixed price would not do: as the residual degrees of freedom run out, noise can pay any.
    """

    def penalty(ranks: tuple[int, ...]) -> float:
        freedom = n_rows - always - np.cumsum(ranks)
        levels = alpha / np.maximum(n_candidates - np.arange(len(ranks)), 1)
        # Under the null, the share of the RSS that a block leaves has a beta distribution.
        left = betaincinv(freedom / 2, np.array(ranks) / 2, levels)
        return float(-n_rows * np.log(np.maximum(left, 1e-300)).sum())

    return penalty
