"""Finds the variables that a Gaussian process needs, and a p-value for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.metamodels.relevance import Subset, most_relevant
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.p_values import best_shape

_IDLE = 1.5
"""A variable that is worth less log-likelihood than this is not worth a test."""
_LEADING = (3, 4, 6)
"""Fresh starts take this many of the runs' first variables, which are the likeliest."""
_MOST_RELEVANT = 8
_OFFERS = 3
_ROUNDS = 4
_SHAPE_SHARE = 0.7
"""Of a variable's error rate, for its own shapes. The rest is for the likelihood ratio."""


@dataclass(frozen=True)
class ProcessSearch:
    sample: Sample
    """The rows and variables of the processes."""
    level: float
    """The p-value that a first discovery needs."""
    reporter: Reporter

    def price(self, count: int) -> float:
        """Minus the log of the p-value that one of `count` discoveries needs."""
        return -math.log(min(self.level * max(count, 1), 0.5))

    def merit(self, subset: Subset) -> float:
        return subset.log_likelihood - self.cost(subset)

    def cost(self, subset: Subset) -> float:
        """What finding its variables is worth, in log-likelihood."""
        return sum(self.price(count + 1) for count in range(len(subset.variables)))

    def thinned(self, subset: Subset) -> Subset:
        """Without its idle variables, and with the others in order, the weakest last."""
        losses = {}
        for variable in subset.variables[::-1]:
            self.reporter.check()
            rest = subset.without(variable)
            losses[variable] = subset.log_likelihood - rest.log_likelihood
            if losses[variable] < _IDLE:
                subset = rest
        return subset.ordered(sorted(subset.variables, key=lambda variable: -losses[variable]))

    def restarted(self, first: Subset, spreading: Sequence[int]) -> Subset:
        """The best of `first` and of fresh starts: false variables can stand in for a true one."""
        runs, best = first.runs, first
        starts = [range(count) for count in _LEADING if count < len(first.variables)]
        for variables in [*starts, spreading, most_relevant(runs, _MOST_RELEVANT, self.reporter)]:
            if variables in starts or not set(variables) <= set(best.variables):
                fresh = self.thinned(Subset.start(runs, variables).fitted(self.reporter))
                best = max(best, fresh, key=self.merit)
        return best

    def settled(self, subset: Subset) -> tuple[Subset, dict[int, float]]:
        """Drops and adds variables until all are discoveries. Also gives their p-values."""
        subset, p_values = self._pruned(subset)
        for _ in range(_ROUNDS):
            if (larger := self._extended(subset)) is subset:
                break
            before = set(subset.variables)
            subset, p_values = self._pruned(larger)
            if set(subset.variables) == before:
                break
        if rest := self._without_flukes(subset, p_values):
            return self._pruned(rest)
        return subset, p_values

    def shape_p_values(self, given: Subset, tested: Sequence[int]) -> Floats:
        """The first stage's tests of other variables, by generalized least squares."""
        whitened = Expansion(self.sample, np.arange(len(self.sample.x)), given.process.whiten)
        model = whitened.empty_model(given.runs.y, robust=True)
        p_values = np.array([best_shape(model, whitened, variable)[0] for variable in tested])
        return np.asarray(np.minimum(p_values / _SHAPE_SHARE, 1))

    def _pruned(self, subset: Subset) -> tuple[Subset, dict[int, float]]:
        subset = self.thinned(subset).fitted(self.reporter)
        p_values: dict[int, float] = {}
        while untested := [j for j in subset.variables if j not in p_values]:
            variable, price = untested[-1], self.price(len(subset.variables))
            rest = subset.refitted_without([variable], price, self.reporter)
            p_values[variable] = self._p_value(subset, rest, variable)
            if p_values[variable] > math.exp(-price):
                subset = rest.fitted(self.reporter)
                p_values = {j: p for j, p in p_values.items() if p < math.exp(-2 * price)}
        return subset, p_values

    def _extended(self, subset: Subset) -> Subset:
        for variable, parameters in subset.offers(_OFFERS):
            price, before = self.price(len(subset.variables) + 1), subset.log_likelihood
            larger = subset.plus(variable, parameters).fitted(self.reporter, goal=before + price)
            if larger.log_likelihood > before + _IDLE:
                larger = larger.fitted(self.reporter)
                if self._p_value(larger, subset, variable) < math.exp(-price):
                    subset = larger
        return subset

    def _p_value(self, subset: Subset, rest: Subset, variable: int) -> float:
        """By its shapes, or by the likelihood that it gains, whose tail is close to exp(-gain)."""
        ratio = math.exp(-min(_evidence(subset, rest), 690)) / (1 - _SHAPE_SHARE)
        return min(ratio, float(self.shape_p_values(rest, [variable])[0]))

    def _without_flukes(self, subset: Subset, p_values: dict[int, float]) -> Subset | None:
        """A lucky interaction is lost with any one of its variables, but must pay for them all."""
        count = len(subset.variables)
        weak = [j for j, p in p_values.items() if p > math.exp(-3 * self.price(count))]
        if len(weak) < 2:
            return None
        price = sum(self.price(count - at) for at in range(len(weak)))
        rest = subset.refitted_without(weak, price, self.reporter)
        return rest.fitted(self.reporter) if _evidence(subset, rest) < price else None


def _evidence(subset: Subset, rest: Subset) -> float:
    """The gain in log-likelihood, with Box's (1953) correction for errors that have long tails.

    At a step or a rare event, a few runs have all the error, and any variable can part them.
    """
    squares = [np.divide(*one.process.left_out()) ** 2 for one in (subset, rest)]
    kurtosis = min(np.mean(each**2) / max(np.mean(each) ** 2, 1e-300) for each in squares)
    return max(subset.log_likelihood - rest.log_likelihood, 0) / max(float(kurtosis - 1) / 2, 1)
